//! Numbers the parts of a world.
//!
//! A cell is a node's local with its inbound channels. What a node can do depends on its cell
//! alone, so each cell's moves are worked out once; see [`super::Memo`].

use std::sync::atomic::AtomicU32;

use bytemuck::{Pod, Zeroable};

use super::edges::Edges;
use super::effects::Operations;
use super::{Broken, Local, Rules, Stepper, World};
use crate::run::MAX_NODES;
use crate::store::{Paged, Records, hash, prefetch};

/// A cell, spelt out.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Cell {
    pub local: Local,
    /// By sender.
    pub channels: [u32; MAX_NODES],
}

/// The part of a world that belongs to no node.
#[derive(Clone, Copy)]
pub struct Shared {
    /// What is left of each fault budget, by [`super::Group`]. The first is unused.
    pub left: [u8; 4],
    pub log: u32,
}

/// A cell on its way to a number; see [`Cells::intern_all`].
#[derive(Clone, Copy, Zeroable)]
pub(super) struct Unnumbered {
    pub cell: Cell,
    pub node: usize,
    hash: u64,
    pub number: u32,
}

impl Unnumbered {
    const UNKNOWN: u32 = u32::MAX;

    pub fn new(node: usize, cell: Cell) -> Self {
        Self {
            cell,
            node,
            hash: 0,
            number: Self::UNKNOWN,
        }
    }
}

/// One node's cells.
pub(super) struct NodeCells {
    pub contents: Records,
    /// For each state; see [`Records::intern_at`].
    seats: Paged<AtomicU32>,
}

/// The cells of one search.
pub struct Cells<'a> {
    pub rules: Rules<'a>,
    pub(super) nodes: Vec<NodeCells>,
    pub(super) effects: Operations,
    pub(super) edges: Edges,
    shareds: Records,
}

impl<'a> Cells<'a> {
    pub fn new(rules: Rules<'a>) -> Self {
        let node = |_| NodeCells {
            contents: Records::new(2 + rules.run.nodes()),
            seats: Paged::default(),
        };
        Self {
            nodes: (0..rules.run.nodes()).map(node).collect(),
            rules,
            effects: Operations::default(),
            edges: Edges::default(),
            shareds: Records::new(2),
        }
    }

    pub fn initial(&self, stepper: &mut Stepper) -> Result<World, Broken> {
        let budgets = self.rules.run.budgets();
        let left = [0, budgets.drops, budgets.dups, budgets.crashes];
        let mut world = World {
            shared: self.intern_shared(Shared { left, log: 0 }),
            ..World::default()
        };
        for node in 0..self.nodes.len() {
            let local = self.rules.initial_local(stepper, node)?;
            let channels = [0; MAX_NODES];
            world.cells[node] = self.intern(node, &Cell { local, channels });
        }
        Ok(world)
    }

    /// About how many cells there are, over all nodes.
    pub fn count(&self) -> u64 {
        let counts = self.nodes.iter().map(|node| node.contents.bound());
        counts.map(u64::from).sum()
    }

    #[inline]
    fn words<'c>(&self, cell: &'c Cell) -> &'c [u32] {
        &bytemuck::cast_ref::<_, [u32; 2 + MAX_NODES]>(cell)[..2 + self.nodes.len()]
    }

    pub(super) fn intern(&self, node: usize, cell: &Cell) -> u32 {
        let table = &self.nodes[node];
        let seat = table.seats.at(cell.local.state);
        table.contents.intern_at(seat, self.words(cell))
    }

    /// Numbers many cells, which then wait for memory together and not in turn.
    pub(super) fn intern_all(&self, cells: &mut [Unnumbered]) {
        let table = |cell: &Unnumbered| &self.nodes[cell.node].contents;
        if cells.len() > 1 && self.nodes.iter().any(|node| node.contents.is_large()) {
            for cell in &mut *cells {
                cell.hash = hash(self.words(&cell.cell));
                table(cell).prefetch_place(cell.hash);
            }
            for cell in &mut *cells {
                cell.number = table(cell).guess(cell.hash).unwrap_or(cell.number);
            }
        }
        for cell in cells {
            if cell.number == Unnumbered::UNKNOWN
                || !table(cell).is(cell.number, self.words(&cell.cell))
            {
                cell.number = self.intern(cell.node, &cell.cell);
            }
        }
    }

    #[inline]
    pub(super) fn prefetch(&self, node: usize, number: u32) {
        prefetch(self.nodes[node].contents.get(number));
    }

    /// Starts loading what a cell's words stand for.
    #[inline]
    pub(super) fn prefetch_parts(&self, node: usize, number: u32) {
        for &channel in &self.nodes[node].contents.get(number)[2..] {
            self.rules.channels.prefetch(channel);
        }
    }

    #[inline]
    pub fn cell(&self, node: usize, number: u32) -> Cell {
        let words = self.nodes[node].contents.get(number);
        Cell {
            local: Local {
                state: words[0],
                pending: words[1],
            },
            channels: std::array::from_fn(|src| words.get(2 + src).copied().unwrap_or(0)),
        }
    }

    pub(super) fn intern_shared(&self, shared: Shared) -> u32 {
        self.shareds
            .intern(&[u32::from_le_bytes(shared.left), shared.log])
    }

    #[inline(always)]
    pub fn shared(&self, number: u32) -> Shared {
        let words = self.shareds.get(number);
        Shared {
            left: words[0].to_le_bytes(),
            log: words[1],
        }
    }
}
