//! All that a property can see of a world.

use cmc_sys::world::REPLY_SIZE;

use super::steps::StateBuffer;
use super::{Local, Rules};
use crate::run::MAX_NODES;
use crate::sandbox::Judge;
use crate::store::exhausted;

/// Neither a face nor a log has this number.
const NO_FACE: u32 = u32::MAX;

/// A face for each node, which is its state and request count, and the log.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct View {
    pub log: u32,
    /// Zero past the last node.
    pub faces: [u32; MAX_NODES],
}

impl Rules<'_> {
    /// The part of a local that properties see.
    pub fn face(&self, local: Local) -> u32 {
        let face = u64::from(local.state) << self.request_bits() | u64::from(self.requests(local));
        u32::try_from(face)
            .ok()
            .filter(|&face| face != NO_FACE)
            .unwrap_or_else(|| exhausted())
    }

    fn request_bits(&self) -> u32 {
        u8::BITS - self.run.budgets().clients.leading_zeros()
    }
}

/// Spells views out for a [`Judge`], rewriting only what differs from the last.
pub struct Viewer<'a> {
    rules: &'a Rules<'a>,
    pub judge: Judge<'a>,
    shown: [View; 2],
    states: Vec<StateBuffer>,
}

impl<'a> Viewer<'a> {
    pub fn new(rules: &'a Rules<'a>) -> Self {
        Self {
            rules,
            judge: Judge::new(rules.run, rules.oversight),
            shown: [View {
                log: NO_FACE,
                faces: [NO_FACE; MAX_NODES],
            }; 2],
            states: (0..rules.run.nodes())
                .map(|_| StateBuffer::new(rules.run))
                .collect(),
        }
    }

    /// Makes `view` the judge's world, or with `after`, its world after an action.
    pub fn show(&mut self, view: &View, after: bool) -> &mut Judge<'a> {
        let (rules, layout) = (self.rules, self.rules.run.layout());
        let shown = &mut self.shown[usize::from(after)];
        let world = self.judge.world_mut(after);
        let request_bits = rules.request_bits();
        for (node, buffer) in self.states.iter_mut().enumerate() {
            let face = view.faces[node];
            if std::mem::replace(&mut shown.faces[node], face) != face {
                let state = rules.read_state(node, face >> request_bits, buffer);
                world[node * state.len()..][..state.len()].copy_from_slice(state);
                world[layout.requests_at + node] = (face & ((1 << request_bits) - 1)) as u8;
            }
        }
        if std::mem::replace(&mut shown.log, view.log) != view.log {
            let mut replies = 0;
            for entry in rules.log_entries(view.log) {
                if !entry.is_reply() {
                    let slot =
                        usize::from(entry.node) * layout.clients + usize::from(entry.request);
                    world[layout.made_after_at + slot] = replies as u8;
                    continue;
                }
                let slot = &mut world[layout.replies_at + 1 + replies * REPLY_SIZE..];
                slot[0] = entry.node;
                slot[1..REPLY_SIZE].copy_from_slice(&entry.value.to_le_bytes());
                if rules.run.has_request_log() {
                    world[layout.answers_at + replies] = entry.request;
                }
                replies += 1;
            }
            world[layout.replies_at] = replies as u8;
        }
        &mut self.judge
    }
}
