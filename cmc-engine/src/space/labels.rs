//! A *label* is all that an action property can see of a move, apart from its network index: the
//! action, its node's visible state before and after, and what it adds to the log.
//!
//! The labels that start from each visible state are numbered, so that one word can hold a set of
//! them. The word's low bits are for labels of actions on messages, the next for the other labels,
//! and the top bits are a set of network indexes.

use std::sync::atomic::{AtomicU32, Ordering};

use crate::env::{AppendId, Trigger, VisibleId};
use crate::model::MAX_NODES;
use crate::store::{Id, Paged, Records};

const FIRST_UNINDEXED: u32 = 28;
/// The bits for labels of actions on messages.
pub const INDEXED_LABELS: u64 = (1 << FIRST_UNINDEXED) - 1;
/// Where the set of network indexes starts.
pub const INDEX_SHIFT: u32 = 44;

pub struct Labels {
    labels: Records,
    bits: Paged<AtomicU32>,
    /// For each node and visible state, how many labels it has on messages, and how many others.
    counts: [Paged<[AtomicU32; 2]>; MAX_NODES],
}

impl Default for Labels {
    fn default() -> Self {
        Self {
            labels: Records::new(4),
            bits: Paged::default(),
            counts: Default::default(),
        }
    }
}

impl Labels {
    /// The position of a label's bit, unless its visible state has too many.
    pub fn bit(
        &self,
        node: usize,
        visible: [VisibleId; 2],
        trigger: Trigger,
        append: AppendId,
    ) -> Option<u8> {
        let action = u32::from_le_bytes([node as u8, trigger.kind as u8, trigger.operand, 0]);
        let [before, after] = visible.map(Id::number);
        let (class, range) = match trigger.kind.has_index() {
            true => (0, 0..FIRST_UNINDEXED),
            false => (1, FIRST_UNINDEXED..INDEX_SHIFT),
        };
        let label = self
            .labels
            .intern_and(&[action, before, after, append.number()], |label| {
                let count = self.counts[node].at(before)[class].fetch_add(1, Ordering::Relaxed);
                (self.bits.at(label)).store(range.start + count, Ordering::Relaxed);
            });
        let bit = self.bits.at(label).load(Ordering::Relaxed);
        range.contains(&bit).then_some(bit as u8)
    }
}
