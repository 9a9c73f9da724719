//! Counts and flags about the moves of one cell, packed in a word. Combining those of a world's
//! cells gives the world's totals.

use bytemuck::{Pod, Zeroable};

const MOVES: u32 = 12;
const CELLS: u32 = 28;

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct MoveStats {
    /// From the lowest bit: entries in the inbound channels, moves, and cells.
    counts: u32,
    /// Three sets of nodes, then the [`Flag`]s.
    sets: u32,
}

/// Something that is true of some cell.
#[derive(Clone, Copy)]
pub enum Flag {
    /// It has a move that breaks an engine rule.
    Broken = 1 << 24,
    /// It keeps its world from being quiescent.
    Busy = 1 << 25,
    /// It has a move that finishes work under way.
    Working = 1 << 26,
    /// It has a move that does not fit a set of labels.
    Unlabelled = 1 << 27,
    /// It would have a move that is no fault, if the budget for that were not spent.
    OutOfBudget = 1 << 28,
    /// It keeps its world from having stopped.
    Running = 1 << 29,
}

impl MoveStats {
    /// Of one cell, which is within the net cap. It must be combined with those of its moves.
    pub(super) fn of_cell(in_flight: u32) -> Self {
        Self {
            counts: 1 << CELLS | in_flight,
            sets: 0,
        }
    }

    pub(super) fn of_move(node: usize, is_on_message: bool, is_plain: bool) -> Self {
        let sets = u32::from_le_bytes([1, is_on_message.into(), (!is_plain).into(), 0]);
        Self {
            counts: 1 << MOVES,
            sets: sets << node,
        }
    }

    pub(super) fn set(&mut self, flag: Flag, is_set: bool) {
        self.sets |= flag as u32 * u32::from(is_set);
    }

    #[inline(always)]
    pub fn add(&mut self, other: Self) {
        self.counts += other.counts;
        self.sets |= other.sets;
    }

    /// How many cells it covers, which is 0 for a cell whose moves are not known.
    #[inline(always)]
    pub fn cells(self) -> usize {
        (self.counts >> CELLS) as usize
    }

    #[inline(always)]
    pub fn in_flight(self) -> u32 {
        self.counts % (1 << MOVES)
    }

    #[inline(always)]
    pub fn moves(self) -> u32 {
        (self.counts % (1 << CELLS)) >> MOVES
    }

    /// The nodes that have a move.
    #[inline(always)]
    pub fn active(self) -> u8 {
        self.sets as u8
    }

    /// The nodes that have a move on a message.
    #[inline(always)]
    pub fn receiving(self) -> u8 {
        (self.sets >> 8) as u8
    }

    /// The nodes that have a move which is not plain.
    #[inline(always)]
    pub fn not_plain(self) -> u8 {
        (self.sets >> 16) as u8
    }

    #[inline(always)]
    pub fn has(self, flag: Flag) -> bool {
        self.sets & flag as u32 != 0
    }
}
