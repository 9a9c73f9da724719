//! Saturates the slices one stage after another, each once all that leads to it is known.

use super::diagram::Set;
use super::encoding::Slice;
use super::meter::Paused;
use super::ops::{Closing, Sets, Worlds};

pub struct SliceQueue {
    /// The worlds by which each slice is entered, and that it has yet to be closed over.
    waiting: Worlds,
    current: Option<(Slice, Closing)>,
    /// The slices of one stage. A zone or a history can come back, so each may be closed many times.
    closed: Worlds,
}

impl SliceQueue {
    pub fn new(start: Worlds) -> Self {
        Self {
            waiting: start,
            current: None,
            closed: Worlds::default(),
        }
    }

    /// The next slice, whole. It stays the next until [`Self::leave`] is called.
    pub fn next(&mut self, sets: &mut Sets) -> Result<Option<(Slice, Set)>, Paused> {
        loop {
            if let Some((slice, closing)) = &mut self.current {
                sets.close(closing)?;
                let (slice, set) = (*slice, closing.reached);
                self.current = None;
                self.closed.0.insert(slice, set);
                self.take_exits(sets, slice, set, true);
            }
            let stage = self.closed.0.keys().next().map(|it| it.stage);
            let first = self
                .waiting
                .0
                .first_entry()
                .filter(|it| stage.is_none_or(|stage| it.key().stage == stage));
            let Some((slice, entry)) = first.map(|it| it.remove_entry()) else {
                return Ok(self.so_far());
            };
            let known = self.closed.get(slice);
            let more = sets.forest.union(known, entry);
            self.current = (more != known).then(|| (slice, Closing::new(more)));
        }
    }

    /// As much of the next slice as has been reached.
    pub fn so_far(&self) -> Option<(Slice, Set)> {
        let current = self
            .current
            .as_ref()
            .map(|(slice, closing)| (*slice, closing.reached));
        current.or_else(|| {
            self.closed
                .0
                .first_key_value()
                .map(|(&slice, &set)| (slice, set))
        })
    }

    /// Takes the transitions out of the slice that [`Self::next`] gave, and forgets it.
    pub fn leave(&mut self, sets: &mut Sets) {
        if let Some((slice, set)) = self.closed.0.pop_first() {
            self.take_exits(sets, slice, set, false);
        }
    }

    fn take_exits(&mut self, sets: &mut Sets, slice: Slice, set: Set, within_stage: bool) {
        for exit in sets.exits(slice, set) {
            if (exit.to.stage == slice.stage) == within_stage {
                let entry = sets.after(exit, sets.step_cost);
                self.waiting.add(&mut sets.forest, exit.to, entry);
            }
        }
    }

    /// Forgets the slices that have no world within a distance.
    pub fn skip_beyond(&mut self, distance: u32) {
        self.waiting.0.retain(|_, entry| entry.weight <= distance);
    }

    pub fn roots(&mut self) -> impl Iterator<Item = &mut Set> {
        let current = self
            .current
            .iter_mut()
            .flat_map(|(_, closing)| closing.roots());
        current
            .chain(self.waiting.roots())
            .chain(self.closed.roots())
    }
}
