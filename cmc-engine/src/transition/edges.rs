//! Sets of the moves that an action property can tell apart, as single words.

use std::sync::atomic::{AtomicU32, Ordering};

use super::Trigger;

use crate::run::MAX_NODES;
use crate::store::{Paged, Records};

/// Bits of a set of edges that stand for actions with a network index.
pub const EDGE_INDEXED: u64 = (1 << FIRST_PLAIN_EDGE) - 1;
const FIRST_PLAIN_EDGE: u32 = 28;
/// From here up, a set of edges holds the network indexes that it has.
pub const EDGE_INDEX_SHIFT: u32 = 44;

/// Numbers, for each face, the moves that an action property can tell apart, leaving the
/// network index aside. A word then says which of them a cell has, or a view has been judged on.
pub(super) struct Edges {
    edges: Records,
    numbers: Paged<AtomicU32>,
    /// For each node and face, how many indexed edges it has, and how many others.
    counts: [Paged<[AtomicU32; 2]>; MAX_NODES],
}

impl Default for Edges {
    fn default() -> Self {
        Self {
            edges: Records::new(4),
            numbers: Paged::default(),
            counts: Default::default(),
        }
    }
}

impl Edges {
    /// The edge of an action that takes a node between two faces, unless there are too many.
    pub fn number(
        &self,
        node: usize,
        faces: [u32; 2],
        trigger: Trigger,
        append: u32,
    ) -> Option<u8> {
        let action = u32::from_le_bytes([node as u8, trigger.kind as u8, trigger.operand, 0]);
        let (class, range) = match trigger.kind.has_index() {
            true => (0, 0..FIRST_PLAIN_EDGE),
            false => (1, FIRST_PLAIN_EDGE..EDGE_INDEX_SHIFT),
        };
        let edge = self
            .edges
            .intern_and(&[action, faces[0], faces[1], append], |edge| {
                let count = self.counts[node].at(faces[0])[class].fetch_add(1, Ordering::Relaxed);
                self.numbers
                    .at(edge)
                    .store(range.start + count, Ordering::Relaxed);
            });
        let number = self.numbers.at(edge).load(Ordering::Relaxed);
        range.contains(&number).then_some(number as u8)
    }
}
