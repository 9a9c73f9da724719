//! A *cell* is a node's local together with its inbound channels.
//!
//! What a node can do depends only on its cell and on the budgets left, so it is worked out once.

use std::sync::atomic::AtomicU32;

use bytemuck::{Pod, Zeroable};

use super::world::CellId;
use crate::env::{ChannelId, Local};
use crate::model::MAX_NODES;
use crate::store::{Id, Paged, Records, hash, prefetch};

const LOCAL_WORDS: usize = size_of::<Local>() / size_of::<u32>();
type Words = [u32; LOCAL_WORDS + MAX_NODES];

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Cell {
    pub local: Local,
    /// By sender.
    pub channels: [ChannelId; MAX_NODES],
}

/// A cell that is waiting for [`Cells::intern_all`].
#[derive(Clone, Copy)]
pub struct NewCell {
    pub cell: Cell,
    node: usize,
    hash: u64,
    guess: Option<CellId>,
    pub id: CellId,
}

impl NewCell {
    pub fn new(node: usize, cell: Cell) -> Self {
        Self {
            cell,
            node,
            hash: 0,
            guess: None,
            id: CellId::default(),
        }
    }
}

pub struct Cells {
    /// For each node.
    pub(super) tables: Vec<Records<CellId>>,
    /// For each node and state.
    inline_slots: Vec<Paged<AtomicU32>>,
}

impl Cells {
    pub fn new(nodes: usize) -> Self {
        Self {
            tables: (0..nodes)
                .map(|_| Records::new(LOCAL_WORDS + nodes))
                .collect(),
            inline_slots: (0..nodes).map(|_| Paged::default()).collect(),
        }
    }

    /// About how many there are, over all nodes.
    pub fn count(&self) -> u64 {
        self.tables.iter().map(|it| u64::from(it.len())).sum()
    }

    #[inline]
    fn words<'c>(&self, cell: &'c Cell) -> &'c [u32] {
        &bytemuck::cast_ref::<_, Words>(cell)[..LOCAL_WORDS + self.tables.len()]
    }

    pub fn intern(&self, node: usize, cell: &Cell) -> CellId {
        let slot = self.inline_slots[node].at(cell.local.state.number());
        self.tables[node].intern_inline(slot, self.words(cell))
    }

    /// Interns many cells, which then wait for memory together and not in turn.
    pub fn intern_all(&self, cells: &mut [NewCell]) {
        let table = |new: &NewCell| &self.tables[new.node];
        if cells.len() > 1 && self.tables.iter().any(Records::is_large) {
            for new in &mut *cells {
                new.hash = hash(self.words(&new.cell));
                table(new).prefetch_place(new.hash);
            }
            for new in &mut *cells {
                new.guess = table(new).guess(new.hash);
            }
        }
        for new in cells {
            let guess = new
                .guess
                .filter(|&id| table(new).is(id, self.words(&new.cell)));
            new.id = guess.unwrap_or_else(|| self.intern(new.node, &new.cell));
        }
    }

    #[inline]
    pub fn prefetch(&self, node: usize, id: CellId) {
        prefetch(self.tables[node].get(id));
    }

    #[inline]
    pub fn get(&self, node: usize, id: CellId) -> Cell {
        let words = self.tables[node].get(id);
        bytemuck::cast::<Words, _>(std::array::from_fn(|at| {
            words.get(at).copied().unwrap_or(0)
        }))
    }
}
