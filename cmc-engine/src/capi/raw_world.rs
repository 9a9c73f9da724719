//! Converts between snapshots and the raw worlds that `cmc_apply` works on.

use cmc_sys::world::{LONG_REPLY, REPLY_SIZE};
use indexmap::IndexSet;

use crate::model::{BODY_SLOT, hidden_part_at};
use crate::{Envelope, NodeSnapshot, Reply, Run, Snapshot, Zone, allowances};

/// In place of a length: the body is too long for a raw world, which has its offset instead.
const LONG: u8 = u8::MAX;

#[derive(Default)]
pub struct RawWorlds {
    /// The parts of each node for which libcmc has no place, and the zone. A world holds a position in this.
    extras: IndexSet<(Vec<NodeSnapshot>, Zone)>,
}

fn extras_of(node: &NodeSnapshot) -> NodeSnapshot {
    let (state, writes, made_after) = Default::default();
    NodeSnapshot {
        state,
        timers: 0,
        wakes: 0,
        resets: 0,
        writes,
        requests: 0,
        made_after,
        ..node.clone()
    }
}

fn write_body(run: &Run, body: &[u8]) -> [u8; BODY_SLOT] {
    let mut slot = [0; BODY_SLOT];
    if body.len() < BODY_SLOT {
        slot[0] = body.len() as u8;
        slot[1..=body.len()].copy_from_slice(body);
    } else {
        slot[0] = LONG;
        slot[1..5].copy_from_slice(&run.long_bodies.offset_of(run.layout(), body));
    }
    slot
}

fn read_body(run: &Run, bytes: &mut &[u8]) -> Option<Vec<u8>> {
    match take::<BODY_SLOT>(bytes)? {
        [LONG, body @ ..] => run.long_bodies.at(take(&mut &body[..])?),
        [len, body @ ..] => Some(body.get(..len.into())?.to_vec()),
    }
}

impl RawWorlds {
    /// `None` if there are more different extras than a world can tell apart.
    pub fn write(&mut self, run: &Run, snapshot: &Snapshot, world: &mut [u8]) -> Option<()> {
        let layout = run.layout();
        world.fill(0);
        for (number, node) in snapshot.nodes.iter().enumerate() {
            world[number * layout.state_size..][..layout.state_size].copy_from_slice(&node.state);
        }
        if layout.direct {
            return Some(());
        }
        world[layout.replies_at] = snapshot.replies.len() as u8;
        for (index, reply) in snapshot.replies.iter().enumerate() {
            (run.long_bodies).write_reply(layout, world, index, reply.node as u8, &reply.body);
            if let Some(request) = reply.request {
                world[layout.answers_at + index] = request;
            }
        }
        let mut rest = Vec::from_iter(snapshot.left.iter().map(|left| left.amount));
        rest.push(snapshot.network.len() as u8);
        let extras = (
            snapshot.nodes.iter().map(extras_of).collect(),
            snapshot.zone.clone(),
        );
        let position = Some(self.extras.insert_full(extras).0).filter(|it| it >> 24 == 0)?;
        world[layout.history_at..][..layout.history_size].copy_from_slice(&snapshot.history);
        rest.extend(&position.to_le_bytes()[..3]);
        for (number, node) in snapshot.nodes.iter().enumerate() {
            world[layout.requests_at + number] = node.requests;
            if layout.faults_at != 0 {
                world[layout.faults_at] |= u8::from(node.is_down) << number;
                world[layout.faults_at + 1 + number] = node.unreachable.cut;
            }
            for (request, &after) in node.made_after.iter().enumerate() {
                world[layout.made_after_at + number * layout.clients + request] = after;
            }
            rest.extend(node.timers.to_le_bytes());
            rest.extend([node.wakes, node.resets, node.writes.len() as u8]);
            node.writes
                .iter()
                .for_each(|record| rest.extend(write_body(run, record)));
        }
        for sent in &snapshot.network {
            rest.extend([sent.dst as u8, sent.src as u8, sent.copies]);
            rest.extend(write_body(run, &sent.body));
        }
        world[hidden_part_at(layout)..][..rest.len()].copy_from_slice(&rest);
        Some(())
    }

    /// `None` if the bytes are not a world that [`Self::write`] could have made.
    pub fn read(&self, run: &Run, world: &[u8]) -> Option<Snapshot> {
        let layout = run.layout();
        let state = |node| world[node * layout.state_size..][..layout.state_size].to_vec();
        let nodes = (0..layout.nodes).map(|node| NodeSnapshot {
            state: state(node),
            ..NodeSnapshot::default()
        });
        let mut snapshot = Snapshot {
            nodes: nodes.collect(),
            ..Snapshot::default()
        };
        if layout.direct {
            return Some(snapshot);
        }
        let at_most = |count: u8, cap: u8| (count <= cap).then_some(count);
        let budgets = run.budgets();
        for index in 0..usize::from(at_most(world[layout.replies_at], budgets.reply_cap)?) {
            let [node, value @ ..] =
                take::<REPLY_SIZE>(&mut &world[layout.replies_at + 1 + index * REPLY_SIZE..])?;
            let request = run
                .has_request_log()
                .then(|| world[layout.answers_at + index]);
            snapshot.replies.push(Reply {
                node: (node & !LONG_REPLY).into(),
                body: if node & LONG_REPLY == 0 {
                    value.to_vec()
                } else {
                    run.long_bodies.at(value)?
                },
                request,
            });
        }
        let rest = &mut &world[hidden_part_at(layout)..];
        snapshot.left = allowances(budgets);
        for left in &mut snapshot.left {
            left.amount = at_most(take::<1>(rest)?[0], left.amount)?;
        }
        let [in_flight, low, middle, high] = take(rest)?;
        let (extras, zone) = self
            .extras
            .get_index(u32::from_le_bytes([low, middle, high, 0]) as usize)?;
        snapshot.zone = zone.clone();
        snapshot.history = world[layout.history_at..][..layout.history_size].to_vec();
        for (number, node) in snapshot.nodes.iter_mut().enumerate() {
            *node = NodeSnapshot {
                state: state(number),
                ..extras[number].clone()
            };
            node.requests = at_most(world[layout.requests_at + number], budgets.clients)?;
            if run.has_request_log() {
                node.made_after = world[layout.made_after_at + number * layout.clients..]
                    [..node.requests.into()]
                    .to_vec();
            }
            node.timers = u16::from_le_bytes(take(rest)?);
            let writes;
            [node.wakes, node.resets, writes] = take(rest)?;
            node.writes = (0..at_most(writes, budgets.persist_cap)?)
                .map(|_| read_body(run, rest))
                .collect::<Option<_>>()?;
        }
        for _ in 0..at_most(in_flight, budgets.net_cap)? {
            let [dst, src, copies] = take(rest).filter(|&[_, _, copies]| copies != 0)?;
            snapshot.network.push(Envelope {
                src: src.into(),
                dst: dst.into(),
                body: read_body(run, rest)?,
                copies,
            });
        }
        Some(snapshot)
    }
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    bytes.split_off(..N)?.try_into().ok()
}
