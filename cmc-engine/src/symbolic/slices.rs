//! Saturates the slices one after another, each once all that leads to it is known.

use std::collections::BTreeMap;

use super::diagram::Set;
use super::encoding::Slice;
use super::meter::Paused;
use super::ops::{Closing, Sets};

/// Worlds of any slices.
#[derive(Clone, Default)]
pub struct Worlds(pub BTreeMap<Slice, Set>);

impl Worlds {
    pub fn get(&self, slice: Slice) -> Set {
        self.0.get(&slice).copied().unwrap_or_default()
    }

    /// Tells whether that changed anything.
    pub fn add(&mut self, sets: &mut Sets, slice: Slice, set: Set) -> bool {
        if set.is_empty() {
            return false;
        }
        let known = self.0.entry(slice).or_default();
        let union = sets.forest.union(*known, set);
        std::mem::replace(known, union) != union
    }

    pub fn least_distance(&self) -> Option<u32> {
        self.0.values().map(|set| set.weight).min()
    }

    pub fn roots(&mut self) -> impl Iterator<Item = &mut Set> {
        self.0.values_mut()
    }
}

pub struct SliceQueue {
    /// The worlds by which each later slice is entered.
    waiting: Worlds,
    current: Option<(Slice, Closing)>,
}

impl SliceQueue {
    pub fn new(start: Worlds) -> Self {
        Self {
            waiting: start,
            current: None,
        }
    }

    /// The next slice, whole. It stays the next until [`Self::leave`] is called.
    pub fn next(&mut self, sets: &mut Sets) -> Result<Option<(Slice, Set)>, Paused> {
        if self.current.is_none() {
            let first = self.waiting.0.pop_first();
            self.current = first.map(|(slice, entry)| (slice, Closing::new(entry)));
        }
        if let Some((_, closing)) = &mut self.current {
            sets.close(closing)?;
        }
        Ok(self.so_far())
    }

    /// As much of the next slice as has been reached.
    pub fn so_far(&self) -> Option<(Slice, Set)> {
        let (slice, closing) = self.current.as_ref()?;
        Some((*slice, closing.reached))
    }

    /// Takes the transitions out of the slice that [`Self::next`] gave, and forgets it.
    pub fn leave(&mut self, sets: &mut Sets) {
        if let Some((slice, closing)) = self.current.take() {
            for (program, to) in sets.exits(slice, closing.reached) {
                let entry = sets.after(program, closing.reached, sets.step_cost);
                self.waiting.add(sets, to, entry);
            }
        }
    }

    /// Forgets the slices that have no world within a distance.
    pub fn skip_beyond(&mut self, distance: u32) {
        self.waiting.0.retain(|_, entry| entry.weight <= distance);
    }

    pub fn roots(&mut self) -> impl Iterator<Item = &mut Set> {
        let current = self.current.iter_mut();
        current
            .flat_map(|(_, closing)| closing.roots())
            .chain(self.waiting.roots())
    }
}
