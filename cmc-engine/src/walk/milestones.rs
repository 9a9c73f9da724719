//! Remembers how many steps the fair run from a world took, since most runs soon join an earlier one.

use bytemuck::Zeroable;

use crate::store::{SCATTER, prefetch};

const FIRST_SLOTS: usize = 1 << 6;
const MOST_SLOTS: usize = 1 << 19;

/// A world as a fair run sees it, in which budgets play no part, with a number of steps.
#[derive(Clone, Copy, Zeroable)]
pub struct Milestone<const N: usize> {
    pub cells: [u32; N],
    pub log: u32,
    pub steps: u32,
}

pub struct Milestones<const N: usize> {
    /// Each with the steps that were left, or 0 in an empty slot.
    slots: Vec<Milestone<N>>,
    /// Those of the run under way, each with the steps so far.
    passed: Vec<Milestone<N>>,
    /// Since the table last grew.
    added: usize,
}

impl<const N: usize> Default for Milestones<N> {
    fn default() -> Self {
        Self {
            slots: bytemuck::zeroed_vec(FIRST_SLOTS),
            passed: Vec::new(),
            added: 0,
        }
    }
}

impl<const N: usize> Milestones<N> {
    #[inline]
    fn place(&self, key: &Milestone<N>) -> usize {
        let mix =
            |sum: u64, &word: &u32| (sum.rotate_left(23) ^ u64::from(word)).wrapping_mul(SCATTER);
        (key.cells.iter().fold(mix(0, &key.log), mix) >> 40) as usize & (self.slots.len() - 1)
    }

    #[inline]
    pub fn prefetch(&self, key: &Milestone<N>) {
        prefetch(&self.slots[self.place(key)]);
    }

    /// The steps of a whole run that passes a milestone, if they are known and at most `most`.
    #[inline]
    pub fn recall(&self, key: &Milestone<N>, most: u32) -> Option<u32> {
        let known = &self.slots[self.place(key)];
        let total = key.steps.saturating_add(known.steps);
        (known.steps != 0 && (known.cells, known.log) == (key.cells, key.log) && total <= most)
            .then_some(total)
    }

    pub fn begin_run(&mut self) {
        self.passed.clear();
    }

    /// Notes a world from which the run goes on as a fresh one would.
    #[inline]
    pub fn pass(&mut self, milestone: Milestone<N>) {
        self.passed.push(milestone);
    }

    /// Remembers the milestones of a run that reached its goal.
    pub fn end_run(&mut self, steps: u32) {
        self.added += self.passed.len();
        if self.added > 2 * self.slots.len() && self.slots.len() < MOST_SLOTS {
            // Doubling with a copy leaves each world where it will be looked for.
            self.slots.extend_from_within(..);
            self.added = 0;
        }
        while let Some(passed) = self.passed.pop() {
            let place = self.place(&passed);
            self.slots[place] = Milestone {
                steps: steps - passed.steps,
                ..passed
            };
        }
    }
}
