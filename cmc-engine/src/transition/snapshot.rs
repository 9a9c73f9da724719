//! Between numbered worlds and plain data.

use bytemuck::cast_slice;

use super::cells::{Cell, Cells, Shared};
use super::local::Pending;
use super::log::Entry;
use super::steps::{Emitted, StateBuffer};
use super::{Stepper, Trigger, World};
use crate::run::MAX_NODES;

use crate::{Action, ActionKind, Effects, Envelope, Event, NodeSnapshot, Output, Reply, Snapshot};

impl Cells<'_> {
    pub fn snapshot(&self, world: &World) -> Snapshot {
        let rules = &self.rules;
        let Shared {
            left: [_, drops, dups, crashes],
            log,
        } = self.shared(world.shared);
        let mut snapshot = Snapshot {
            drops,
            dups,
            crashes,
            ..Snapshot::default()
        };
        let mut buffer = StateBuffer::new(rules.run);
        for dst in 0..rules.run.nodes() {
            let cell = self.cell(dst, world.cells[dst]);
            let Pending {
                timers,
                wakes,
                resets,
                requests,
                writes,
            } = rules.pending(cell.local);
            snapshot.nodes.push(NodeSnapshot {
                state: rules
                    .read_state(dst, cell.local.state, &mut buffer)
                    .to_vec(),
                timers,
                wakes,
                resets,
                writes: writes
                    .iter()
                    .map(|&record| rules.packet(record).to_vec())
                    .collect(),
                requests,
                made_after: Vec::new(),
            });
            for (src, &channel) in cell.channels.iter().enumerate() {
                snapshot
                    .network
                    .extend(
                        rules
                            .entries(channel)
                            .iter()
                            .map(|&[packet, copies]| Envelope {
                                src,
                                dst,
                                body: rules.packet(packet).to_vec(),
                                copies: copies as u8,
                            }),
                    );
            }
        }
        for entry in rules.log_entries(log) {
            let node = usize::from(entry.node);
            if entry.is_reply() {
                snapshot
                    .replies
                    .push(self.reply(node, entry.request, entry.value));
            } else {
                snapshot.nodes[node]
                    .made_after
                    .push(snapshot.replies.len() as u8);
            }
        }
        snapshot
    }

    fn reply(&self, node: usize, request: u8, value: u32) -> Reply {
        Reply {
            node,
            value,
            request: self.rules.run.has_request_log().then_some(request),
        }
    }

    /// The inverse of [`Self::snapshot`].
    pub fn restore(&self, stepper: &mut Stepper, snapshot: &Snapshot) -> World {
        let rules = &self.rules;
        let mut world = World::default();
        for (dst, node) in snapshot.nodes.iter().enumerate() {
            let &NodeSnapshot {
                timers,
                wakes,
                resets,
                requests,
                ..
            } = node;
            let writes = node
                .writes
                .iter()
                .map(|record| rules.intern_packet(record))
                .collect();
            let pending = Pending {
                timers,
                wakes,
                resets,
                requests,
                writes,
            };
            let local = rules.local(rules.intern_state(stepper, dst, &node.state), &pending);
            let channels: [u32; MAX_NODES] = std::array::from_fn(|src| {
                let on_link = snapshot
                    .network
                    .iter()
                    .filter(|sent| (sent.src, sent.dst) == (src, dst));
                let slots =
                    on_link.map(|sent| [rules.intern_packet(&sent.body), sent.copies.into()]);
                rules.channel(&slots.collect::<Vec<_>>())
            });
            world.cells[dst] = self.intern(dst, &Cell { local, channels });
        }
        let mut entries = Vec::new();
        for position in 0..=snapshot.replies.len() {
            for (node, at_node) in snapshot.nodes.iter().enumerate() {
                let numbered = (0..=u8::MAX).zip(&at_node.made_after);
                let made_here = numbered.filter(|&(_, &after)| usize::from(after) == position);
                entries.extend(made_here.map(|(number, _)| Entry::request(node, number)));
            }
            if let Some(reply) = snapshot.replies.get(position) {
                entries.push(Entry::reply(
                    reply.node,
                    reply.request.unwrap_or(0),
                    reply.value,
                ));
            }
        }
        let left = [0, snapshot.drops, snapshot.dups, snapshot.crashes];
        world.shared = self.intern_shared(Shared {
            left,
            log: rules.logs.intern(cast_slice(&entries)),
        });
        world
    }

    /// What the core sees and does in an enabled action, as far as it gets.
    pub fn effects(&self, stepper: &mut Stepper, world: &World, action: Action) -> Effects {
        let rules = &self.rules;
        let (node, operand) = (action.node(), action.operand());
        let local = self.cell(node, world.cells[node]).local;
        let mut pending = rules.pending(local);
        let mut packet = 0;
        let event = match action.kind() {
            None | Some(ActionKind::Drop | ActionKind::Dup) => return Effects::default(),
            Some(ActionKind::Deliver) => {
                let channels = (0..=node).flat_map(|dst| self.cell(dst, world.cells[dst]).channels);
                let mut network = channels.flat_map(|channel| rules.entries(channel));
                packet = network
                    .nth(action.index() as usize)
                    .map_or(0, |entry| entry[0]);
                Event::Recv(operand.into(), rules.packet(packet).to_vec())
            }
            Some(ActionKind::Fire) => Event::Timer(operand),
            Some(ActionKind::Flush) => Event::Flushed(rules.packet(pending.writes[0]).to_vec()),
            Some(ActionKind::Wake) => Event::Wake(operand),
            Some(ActionKind::Client) => {
                let body = rules.run.request_body(node, pending.requests);
                Event::Client(pending.requests, body.map(<[u8]>::to_vec))
            }
            Some(ActionKind::Crash) => Event::Restart,
            Some(ActionKind::Reset) => Event::ConnReset(operand.into()),
        };
        let outputs = action.kind().and_then(|kind| {
            let trigger = Trigger {
                kind,
                operand,
                packet,
            };
            let input = rules
                .consume(stepper, node, local.state, &mut pending, trigger)
                .ok()?;
            let (_, outputs) = rules.step(stepper, input).ok()?;
            Some(
                outputs
                    .into_iter()
                    .filter_map(|output| self.output(node, output))
                    .collect(),
            )
        });
        Effects {
            event: Some(event),
            outputs: outputs.unwrap_or_default(),
        }
    }

    fn output(&self, node: usize, Emitted { kind, dst, value }: Emitted) -> Option<Output> {
        let body = || self.rules.packet(value).to_vec();
        Some(match kind {
            cmc_sys::CMC_OUT_SEND if usize::from(dst) < self.nodes.len() => {
                Output::Send(dst.into(), body())
            }
            cmc_sys::CMC_OUT_SET_TIMER => Output::SetTimer(value.try_into().ok()?),
            cmc_sys::CMC_OUT_CANCEL_TIMER => Output::CancelTimer(value.try_into().ok()?),
            cmc_sys::CMC_OUT_PERSIST => Output::Persist(body()),
            cmc_sys::CMC_OUT_WAKE => Output::Wake(value.try_into().ok()?),
            cmc_sys::CMC_OUT_REPLY => Output::Reply(self.reply(node, dst, value)),
            _ => return None,
        })
    }
}
