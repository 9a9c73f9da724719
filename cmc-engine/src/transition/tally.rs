//! What a search asks of every world, in a form that one addition for each node sums up.

use std::ops::Add;

use bytemuck::{Pod, Zeroable};

/// Counts and sets about a group of moves, of one cell or of all cells of a world. Each part has
/// room for its sum over all nodes. It is never 0 for a group that is known.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
pub struct Tally(pub(super) u64);

/// Something that is true of some move.
#[derive(Clone, Copy)]
pub enum Trait {
    /// It breaks an engine rule.
    Broken,
    /// It is anything but a timer that changes nothing.
    Busy,
    /// It is a flush, a wake or a reset.
    Drains,
    /// It has no place in the set of edges.
    Unnumbered,
}

const COUNT_BITS: u32 = 12;
const MOVES: u32 = COUNT_BITS;
const ACTIVE: u32 = MOVES + COUNT_BITS;
const DELIVERING: u32 = ACTIVE + 8;
const TRAITS: u32 = DELIVERING + 8;
const CELLS: u32 = 60;

impl Trait {
    /// Its bit in a set of traits.
    #[inline(always)]
    pub(super) const fn bit(self) -> u16 {
        1 << (4 * self as u32)
    }
}

impl Tally {
    /// Of one cell, which is within the net cap.
    pub(super) fn new(
        node: usize,
        in_flight: u32,
        moves: u16,
        delivers: bool,
        traits: u16,
    ) -> Self {
        let sets = u64::from(moves != 0) << ACTIVE | u64::from(delivers) << DELIVERING;
        let counts = u64::from(in_flight) | u64::from(moves) << MOVES;
        Self(1 << CELLS | u64::from(traits) << TRAITS | sets << node | counts)
    }

    /// How many cells' groups are known.
    #[inline(always)]
    pub fn cells(self) -> usize {
        (self.0 >> CELLS) as usize
    }

    /// Entries in the inbound channels.
    #[inline(always)]
    pub fn in_flight(self) -> u32 {
        self.0 as u32 % (1 << COUNT_BITS)
    }

    #[inline(always)]
    pub fn moves(self) -> u32 {
        (self.0 >> MOVES) as u32 % (1 << COUNT_BITS)
    }

    /// The nodes that have a move.
    #[inline(always)]
    pub fn active(self) -> u8 {
        (self.0 >> ACTIVE) as u8
    }

    /// The nodes that have a delivery.
    #[inline(always)]
    pub fn delivering(self) -> u8 {
        (self.0 >> DELIVERING) as u8
    }

    #[inline(always)]
    pub fn has(self, wanted: Trait) -> bool {
        self.0 & (0xf * u64::from(wanted.bit())) << TRAITS != 0
    }

    /// Whether some move only finishes work that is under way.
    #[inline(always)]
    pub fn has_drain(self) -> bool {
        (self.delivering() != 0) | self.has(Trait::Drains)
    }
}

impl Add for Tally {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}
