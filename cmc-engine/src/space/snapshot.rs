//! Between worlds of ids and plain data.

use super::actors::ActorSpace;
use super::cells::Cell;
use super::world::World;
use crate::env::{BodyId, Emitted, Entry, Environment, Input, LogEntry, Pending, Stepper, Trigger};
use crate::sandbox::CHOICE;
use crate::store::ValueBuffer;
use crate::{Action, Allowance, Effects, Envelope, Event, NodeSnapshot, Output, Reply, Snapshot};

fn reply(env: &Environment, node: usize, request: u8, body: BodyId) -> Reply {
    Reply {
        node,
        body: env.bodies.get(body).to_vec(),
        request: env.run.has_request_log().then_some(request),
    }
}

pub fn take(ActorSpace { env, cells, .. }: &ActorSpace, world: &World) -> Snapshot {
    let (mut snapshot, mut buffer) = (Snapshot::default(), ValueBuffer::default());
    let bytes = |body| env.bodies.get(body).to_vec();
    for dst in 0..env.run.nodes() {
        let Cell { local, channels } = cells.get(dst, world.cells[dst]);
        let Pending {
            timers,
            wakes,
            resets,
            requests,
            writes,
            durable_writes,
            held,
            is_unstarted,
        } = env.locals.pending(local);
        snapshot.nodes.push(NodeSnapshot {
            state: env.steps.states[dst]
                .read(local.state, &mut buffer)
                .to_vec(),
            timers,
            wakes,
            resets,
            writes: writes.into_iter().map(bytes).collect(),
            requests,
            made_after: Vec::new(),
            durable_writes,
            held: held.map(|held| outputs(env, dst, env.steps.outputs.get(held))),
            is_unstarted,
        });
        for (src, channel) in channels.into_iter().enumerate() {
            for entry in env.channels.entries(channel) {
                let (body, copies) = (bytes(entry.body), entry.copies as u8);
                snapshot.network.push(Envelope {
                    src,
                    dst,
                    body,
                    copies,
                });
            }
        }
    }
    for entry in env.logs.logs.get(env.globals.log_and_mode(world.global).0) {
        let (node, replies) = (usize::from(entry.node), &mut snapshot.replies);
        match entry.is_reply() {
            true => replies.push(reply(env, node, entry.request, entry.body)),
            false => snapshot.nodes[node].made_after.push(replies.len() as u8),
        }
    }
    let left = env
        .globals
        .allowances
        .iter()
        .zip(env.globals.left(world.global));
    snapshot.left = left
        .map(|(&it, &amount)| Allowance { amount, ..it })
        .collect();
    snapshot
}

/// The inverse of [`take`].
pub fn restore(ActorSpace { env, cells, .. }: &ActorSpace, snapshot: &Snapshot) -> World {
    let (mut world, mut buffer) = (World::default(), ValueBuffer::default());
    for (dst, node) in snapshot.nodes.iter().enumerate() {
        let pending = Pending {
            timers: node.timers,
            wakes: node.wakes,
            resets: node.resets,
            requests: node.requests,
            durable_writes: node.durable_writes,
            held: node.held.as_ref().map(|held| {
                (env.steps.outputs).intern(&Vec::from_iter(held.iter().map(|it| emitted(env, it))))
            }),
            is_unstarted: node.is_unstarted,
            writes: node.writes.iter().map(|it| env.bodies.intern(it)).collect(),
        };
        let state = env.steps.states[dst].intern(&node.state, &mut buffer);
        let channels = std::array::from_fn(|src| {
            let on_link = snapshot
                .network
                .iter()
                .filter(|it| (it.src, it.dst) == (src, dst));
            let entries = on_link.map(|it| Entry {
                body: env.bodies.intern(&it.body),
                copies: it.copies.into(),
            });
            env.channels.intern(&Vec::from_iter(entries))
        });
        let local = env.locals.intern(state, &pending);
        world.cells[dst] = cells.intern(dst, &Cell { local, channels });
    }
    let mut entries = Vec::new();
    for position in 0..=snapshot.replies.len() {
        for (node, at_node) in snapshot.nodes.iter().enumerate() {
            let numbered = (0..=u8::MAX).zip(&at_node.made_after);
            let made_here = numbered.filter(|&(_, &after)| usize::from(after) == position);
            entries.extend(made_here.map(|(number, _)| LogEntry::new(node, number, None)));
        }
        if let Some(Reply {
            node,
            body,
            request,
        }) = snapshot.replies.get(position)
        {
            entries.push(LogEntry::new(
                *node,
                request.unwrap_or(0),
                Some(env.bodies.intern(body)),
            ));
        }
    }
    let left = Vec::from_iter(snapshot.left.iter().map(|it| it.amount));
    world.global = env.globals.intern(env.logs.logs.intern(&entries), &left);
    world
}

/// What the core sees and does in an enabled action, as far as it gets.
pub fn effects(
    space: &ActorSpace,
    stepper: &mut Stepper,
    world: &World,
    action: Action,
) -> Effects {
    let (env, node) = (&space.env, action.node());
    let Some(kind) = action.kind() else {
        return Effects::default();
    };
    let cell = |node| space.cells.get(node, world.cells[node]);
    let channels = (0..=node).flat_map(|dst| cell(dst).channels);
    let entry = channels
        .flat_map(|it| env.channels.entries(it))
        .nth(action.index() as usize);
    let trigger = Trigger {
        kind,
        operand: action.operand(),
        outcome: action.outcome(),
        body: entry.map(|it| it.body).unwrap_or_default(),
    };
    let (input, emitted) = env.exchange(stepper, node, cell(node).local, trigger);
    Effects {
        event: input.and_then(|input| event(env, input)),
        outputs: outputs(env, node, &emitted),
    }
}

fn event(env: &Environment, input: Input) -> Option<Event> {
    let body = input.body().map(|body| env.bodies.get(body).to_vec());
    Some(match input.kind.into() {
        cmc_sys::CMC_EV_RECV => Event::Recv(input.src().into(), body?),
        cmc_sys::CMC_EV_TIMER => Event::Timer(input.arg),
        cmc_sys::CMC_EV_FLUSHED => Event::Flushed(body?),
        cmc_sys::CMC_EV_WAKE => Event::Wake(input.arg),
        cmc_sys::CMC_EV_CLIENT => Event::Client(input.arg, body),
        cmc_sys::CMC_EV_START => Event::Start,
        cmc_sys::CMC_EV_RESTART => Event::Restart,
        cmc_sys::CMC_EV_CONN_RESET => Event::ConnReset(input.src().into()),
        _ => return None,
    })
}

fn output(
    env: &Environment,
    node: usize,
    Emitted {
        kind,
        dst,
        arg,
        body,
    }: Emitted,
) -> Option<Output> {
    let bytes = || env.bodies.get(body).to_vec();
    Some(match kind.into() {
        cmc_sys::CMC_OUT_SEND if usize::from(dst) < env.run.nodes() => {
            Output::Send(dst.into(), bytes())
        }
        cmc_sys::CMC_OUT_SET_TIMER => Output::SetTimer(arg.try_into().ok()?),
        cmc_sys::CMC_OUT_CANCEL_TIMER => Output::CancelTimer(arg.try_into().ok()?),
        cmc_sys::CMC_OUT_PERSIST => Output::Persist(bytes()),
        cmc_sys::CMC_OUT_PERSIST_SYNC => Output::PersistSync(bytes()),
        _ if kind as u8 == CHOICE => Output::Chose(dst as u8, arg as u16),
        cmc_sys::CMC_OUT_WAKE => Output::Wake(arg.try_into().ok()?),
        cmc_sys::CMC_OUT_REPLY => Output::Reply(reply(env, node, dst as u8, body)),
        _ => return None,
    })
}

fn outputs(env: &Environment, node: usize, emitted: &[Emitted]) -> Vec<Output> {
    emitted
        .iter()
        .filter_map(|&it| output(env, node, it))
        .collect()
}

/// The inverse of [`output`].
fn emitted(env: &Environment, output: &Output) -> Emitted {
    let (kind, dst, arg, body): (_, _, u16, &[u8]) = match *output {
        Output::Send(dst, ref body) => (cmc_sys::CMC_OUT_SEND, dst as u8, 0, body),
        Output::SetTimer(timer) => (cmc_sys::CMC_OUT_SET_TIMER, 0, timer.into(), &[]),
        Output::CancelTimer(timer) => (cmc_sys::CMC_OUT_CANCEL_TIMER, 0, timer.into(), &[]),
        Output::Persist(ref record) => (cmc_sys::CMC_OUT_PERSIST, 0, 0, record),
        Output::PersistSync(ref record) => (cmc_sys::CMC_OUT_PERSIST_SYNC, 0, 0, record),
        Output::Wake(waiter) => (cmc_sys::CMC_OUT_WAKE, 0, waiter.into(), &[]),
        Output::Reply(ref reply) => (
            cmc_sys::CMC_OUT_REPLY,
            reply.request.unwrap_or(0),
            0,
            &reply.body,
        ),
        Output::Chose(answer, answers) => (CHOICE.into(), answer, answers, &[]),
    };
    Emitted {
        kind: kind as u16,
        dst: dst.into(),
        arg: arg.into(),
        body: env.bodies.intern(body),
    }
}
