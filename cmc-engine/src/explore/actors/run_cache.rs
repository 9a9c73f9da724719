//! Remembers how many steps the fair run from a world took, since most runs soon join an earlier one.

use bytemuck::Zeroable;

use crate::env::GlobalId;
use crate::space::{CellId, World};
use crate::store::{Id, SCATTER};

const FIRST_SLOTS: usize = 1 << 6;
const MOST_SLOTS: usize = 1 << 19;

/// A world of a fair run, with a number of steps.
#[derive(Clone, Copy, Zeroable)]
pub struct Point<const N: usize> {
    cells: [CellId; N],
    global: GlobalId,
    steps: u32,
}

impl<const N: usize> Point<N> {
    #[inline(always)]
    pub fn new(world: &World, steps: u32) -> Self {
        let (cells, global) = (std::array::from_fn(|node| world.cells[node]), world.global);
        Self {
            cells,
            global,
            steps,
        }
    }
}

pub struct RunCache<const N: usize> {
    /// Each with the steps that were left, or 0 in an empty slot.
    slots: Vec<Point<N>>,
    /// The worlds from which the run under way went on as a fresh one would, with its steps so far.
    pub passed: Vec<Point<N>>,
    /// Since the table last grew.
    added: usize,
}

impl<const N: usize> Default for RunCache<N> {
    fn default() -> Self {
        Self {
            slots: bytemuck::zeroed_vec(FIRST_SLOTS),
            passed: Vec::new(),
            added: 0,
        }
    }
}

impl<const N: usize> RunCache<N> {
    #[inline]
    fn place(&self, point: &Point<N>) -> usize {
        let mix =
            |sum: u64, word: u32| (sum.rotate_left(23) ^ u64::from(word)).wrapping_mul(SCATTER);
        let cells = point.cells.iter().map(|cell| cell.number());
        (cells.fold(mix(0, point.global.number()), mix) >> 40) as usize & (self.slots.len() - 1)
    }

    /// The steps of a whole run that passes a point, if they are known and at most `most`.
    #[inline]
    pub fn recall(&self, point: &Point<N>, most: u32) -> Option<u32> {
        let known = &self.slots[self.place(point)];
        let total = point.steps.saturating_add(known.steps);
        let is_same = (known.cells, known.global) == (point.cells, point.global);
        (known.steps != 0 && is_same && total <= most).then_some(total)
    }

    /// Remembers the points of a run that reached its goal.
    pub fn end_run(&mut self, steps: u32) {
        self.added += self.passed.len();
        if self.added > 2 * self.slots.len() && self.slots.len() < MOST_SLOTS {
            // Doubling with a copy leaves each world where it will be looked for.
            self.slots.extend_from_within(..);
            self.added = 0;
        }
        while let Some(mut passed) = self.passed.pop() {
            passed.steps = steps - passed.steps;
            let place = self.place(&passed);
            self.slots[place] = passed;
        }
    }
}
