//! Converts between snapshots and the raw worlds that `cmc_apply` works on.

use cmc_sys::world::REPLY_SIZE;

use crate::model::{BODY_SLOT, hidden_part_at};
use crate::{Envelope, NodeSnapshot, Reply, Run, Snapshot, allowances};

/// In place of a length: the body is too long for a raw world, and is kept by number.
const LONG: u8 = u8::MAX;

#[derive(Default)]
pub struct RawWorlds {
    long_bodies: indexmap::IndexSet<Vec<u8>>,
}

impl RawWorlds {
    pub fn write(&mut self, run: &Run, snapshot: &Snapshot, world: &mut [u8]) {
        let layout = run.layout();
        world.fill(0);
        for (number, node) in snapshot.nodes.iter().enumerate() {
            world[number * layout.state_size..][..layout.state_size].copy_from_slice(&node.state);
        }
        if layout.direct {
            return;
        }
        world[layout.replies_at] = snapshot.replies.len() as u8;
        for (index, reply) in snapshot.replies.iter().enumerate() {
            let entry = &mut world[layout.replies_at + 1 + index * REPLY_SIZE..];
            entry[0] = reply.node as u8;
            entry[1..REPLY_SIZE].copy_from_slice(&reply.value().to_le_bytes());
            if let Some(request) = reply.request {
                world[layout.answers_at + index] = request;
            }
        }
        let mut rest = Vec::from_iter(snapshot.left.iter().map(|left| left.amount));
        rest.push(snapshot.network.len() as u8);
        for (number, node) in snapshot.nodes.iter().enumerate() {
            world[layout.requests_at + number] = node.requests;
            for (request, &after) in node.made_after.iter().enumerate() {
                world[layout.made_after_at + number * layout.clients + request] = after;
            }
            rest.extend(node.timers.to_le_bytes());
            rest.extend([node.wakes, node.resets, node.writes.len() as u8]);
            node.writes
                .iter()
                .for_each(|record| rest.extend(self.write_body(record)));
        }
        for sent in &snapshot.network {
            rest.extend([sent.dst as u8, sent.src as u8, sent.copies]);
            rest.extend(self.write_body(&sent.body));
        }
        world[hidden_part_at(layout)..][..rest.len()].copy_from_slice(&rest);
    }

    fn write_body(&mut self, body: &[u8]) -> [u8; BODY_SLOT] {
        let mut slot = [0; BODY_SLOT];
        if body.len() < BODY_SLOT {
            slot[0] = body.len() as u8;
            slot[1..=body.len()].copy_from_slice(body);
        } else {
            let (number, _) = self.long_bodies.insert_full(body.to_vec());
            slot[0] = LONG;
            slot[1..5].copy_from_slice(&(number as u32).to_le_bytes());
        }
        slot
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
                node: node.into(),
                body: value.to_vec(),
                request,
            });
        }
        let rest = &mut &world[hidden_part_at(layout)..];
        snapshot.left = allowances(budgets);
        for left in &mut snapshot.left {
            left.amount = at_most(take::<1>(rest)?[0], left.amount)?;
        }
        let [in_flight] = take(rest)?;
        for (number, node) in snapshot.nodes.iter_mut().enumerate() {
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
                .map(|_| self.read_body(rest))
                .collect::<Option<_>>()?;
        }
        for _ in 0..at_most(in_flight, budgets.net_cap)? {
            let [dst, src, copies] = take(rest).filter(|&[_, _, copies]| copies != 0)?;
            snapshot.network.push(Envelope {
                src: src.into(),
                dst: dst.into(),
                body: self.read_body(rest)?,
                copies,
            });
        }
        Some(snapshot)
    }

    fn read_body(&self, bytes: &mut &[u8]) -> Option<Vec<u8>> {
        let [len, body @ ..] = take::<BODY_SLOT>(bytes)?;
        if len == LONG {
            return self
                .long_bodies
                .get_index(u32::from_le_bytes(take(&mut &body[..])?) as usize)
                .cloned();
        }
        Some(body.get(..len.into())?.to_vec())
    }
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    bytes.split_off(..N)?.try_into().ok()
}
