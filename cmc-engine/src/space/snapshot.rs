//! Between worlds of ids and plain data.

use super::actors::ActorSpace;
use super::cells::Cell;
use super::world::World;
use crate::env::{
    BodyId, Emitted, Entry, Environment, Input, Logged, Pending, Stepper, Trigger, bits,
};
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
            timed,
            overdue,
            is_down,
            unreachable,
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
            timed,
            overdue,
            is_down,
            unreachable,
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
        let replies = &mut snapshot.replies;
        match entry.read() {
            Logged::Reply { node, number, body } => {
                replies.push(reply(env, node.into(), number, body))
            }
            Logged::Request { node, .. } => snapshot.nodes[usize::from(node)]
                .made_after
                .push(replies.len() as u8),
            Logged::History(body) => snapshot.history = bytes(body),
            Logged::Down { .. } | Logged::Cut { .. } => {}
        }
    }
    snapshot.zone = env.globals.clocks.zone(env.globals.zone(world.global));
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
            timed: node.timed,
            overdue: node.overdue,
            is_down: node.is_down,
            unreachable: node.unreachable,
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
    let left = Vec::from_iter(snapshot.left.iter().map(|it| it.amount));
    let log = Vec::from_iter(log_of(env, snapshot).into_iter().map(Into::into));
    world.global = (env.globals).intern(
        env.logs.logs.intern(&log),
        env.globals.clocks.intern(&snapshot.zone),
        &left,
    );
    world
}

fn log_of(env: &Environment, snapshot: &Snapshot) -> Vec<Logged> {
    let nodes = || (0..).zip(&snapshot.nodes);
    let history = || Logged::History(env.bodies.intern(&snapshot.history));
    let mut log = Vec::from_iter(env.run.has_history().then(history));
    log.extend(
        nodes()
            .filter(|it| it.1.is_down)
            .map(|(node, _)| Logged::Down { node }),
    );
    log.extend(nodes().flat_map(|(node, it)| {
        bits(it.unreachable.cut).map(move |peer| Logged::Cut { node, peer })
    }));
    for position in 0..=snapshot.replies.len() {
        for (node, at_node) in nodes() {
            let numbered = (0..=u8::MAX).zip(&at_node.made_after);
            let made_here = numbered.filter(|&(_, &after)| usize::from(after) == position);
            log.extend(made_here.map(|(number, _)| Logged::Request { node, number }));
        }
        log.extend(snapshot.replies.get(position).map(|it| Logged::Reply {
            node: it.node as u8,
            number: it.request.unwrap_or(0),
            body: env.bodies.intern(&it.body),
        }));
    }
    log
}

/// The message that an enabled action is on, if it is on one.
pub fn message_of(space: &ActorSpace, world: &World, action: Action) -> Option<BodyId> {
    action.kind().filter(|kind| kind.has_index())?;
    let channels =
        (0..=action.node()).flat_map(|dst| space.cells.get(dst, world.cells[dst]).channels);
    let mut entries = channels.flat_map(|it| space.env.channels.entries(it));
    Some(entries.nth(action.index() as usize)?.body)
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
    let trigger = Trigger {
        kind,
        operand: action.operand(),
        outcome: action.outcome(),
        body: message_of(space, world, action).unwrap_or_default(),
    };
    let local = space.cells.get(node, world.cells[node]).local;
    let (input, emitted, tear) = env.exchange(stepper, node, local, trigger);
    Effects {
        tear,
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
        cmc_sys::CMC_EV_WRITE_FAILED => Event::WriteFailed(body?),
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
        cmc_sys::CMC_OUT_SET_TIMER => {
            Output::SetTimer(arg.try_into().ok()?, env.bodies.duration(body))
        }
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
        Output::SetTimer(timer, 0) => (cmc_sys::CMC_OUT_SET_TIMER, 0, timer.into(), &[]),
        Output::SetTimer(timer, ref duration) => (
            cmc_sys::CMC_OUT_SET_TIMER,
            0,
            timer.into(),
            bytemuck::bytes_of(duration),
        ),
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
