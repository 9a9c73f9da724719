//! Two ways to find the failures nearest to the start.
//!
//! Saturation with distances is fast however deep they lie, but must finish whole slices, and a
//! broken core may have no end of states. Breadth first, the search goes no deeper than it must.

use std::collections::BTreeSet;

use super::diagram::Set;
use super::encoding::Slice;
use super::meter::Paused;
use super::ops::{Sets, Worlds};
use super::properties::SetChecker;
use super::slices::SliceQueue;

/// Worlds with their distances from the start, and those of them in which something fails.
#[derive(Default)]
pub struct Distances {
    pub reached: Worlds,
    pub on_entry: Worlds,
    pub on_expansion: Worlds,
}

impl Distances {
    fn check(
        &mut self,
        sets: &mut Sets,
        checker: &mut SetChecker,
        slice: Slice,
    ) -> Result<(), Paused> {
        let failing = checker.check(sets, slice, self.reached.get(slice))?;
        self.on_entry.add(&mut sets.forest, slice, failing.on_entry);
        self.on_expansion
            .add(&mut sets.forest, slice, failing.on_expansion);
        Ok(())
    }

    /// The least distance of a world whose expansion, with all its steps, meets a failure.
    pub fn failing_distance(&self) -> Option<u32> {
        let entered = self.on_entry.least_distance();
        let before_entry = entered.map(|distance| distance.saturating_sub(1));
        let expanded = self.on_expansion.least_distance();
        before_entry.into_iter().chain(expanded).min()
    }

    pub fn roots(&mut self) -> impl Iterator<Item = &mut Set> {
        [
            &mut self.reached,
            &mut self.on_entry,
            &mut self.on_expansion,
        ]
        .into_iter()
        .flat_map(Worlds::roots)
    }
}

pub struct BySaturation {
    queue: SliceQueue,
    distances: Distances,
}

impl BySaturation {
    pub fn new(start: Worlds) -> Self {
        Self {
            queue: SliceQueue::new(start),
            distances: Distances::default(),
        }
    }

    pub fn advance(
        &mut self,
        sets: &mut Sets,
        checker: &mut SetChecker,
    ) -> Result<Distances, Paused> {
        while let Some((slice, set)) = self.queue.next(sets)? {
            self.distances.reached.0.insert(slice, set);
            self.distances.check(sets, checker, slice)?;
            self.queue.leave(sets);
            if let Some(distance) = self.distances.failing_distance() {
                self.queue.skip_beyond(distance + 1);
            }
        }
        Ok(std::mem::take(&mut self.distances))
    }

    pub fn roots(&mut self) -> impl Iterator<Item = &mut Set> {
        self.queue.roots().chain(self.distances.roots())
    }
}

pub struct BreadthFirst {
    /// Complete up to `distance`.
    distances: Distances,
    distance: u32,
    /// The slices that have worlds at that distance, and are yet to be checked or expanded.
    unchecked: BTreeSet<Slice>,
    unexpanded: BTreeSet<Slice>,
    successors: Worlds,
}

impl BreadthFirst {
    pub fn new(start: Worlds) -> Self {
        Self {
            distances: Distances::default(),
            distance: 0,
            unchecked: BTreeSet::new(),
            unexpanded: BTreeSet::new(),
            successors: start,
        }
    }

    pub fn advance(
        &mut self,
        sets: &mut Sets,
        checker: &mut SetChecker,
    ) -> Result<Distances, Paused> {
        loop {
            while let Some(&slice) = self.unchecked.first() {
                self.distances.check(sets, checker, slice)?;
                self.unchecked.remove(&slice);
                self.unexpanded.insert(slice);
            }
            let failing = self.distances.failing_distance();
            if failing.is_some_and(|failing| failing < self.distance) {
                break;
            }
            while let Some(&slice) = self.unexpanded.first() {
                sets.start_task()?;
                let set = self.distances.reached.get(slice);
                for exit in sets.transitions(slice, set) {
                    let after = sets.after(exit, 1);
                    self.successors.add(&mut sets.forest, exit.to, after);
                }
                self.unexpanded.remove(&slice);
            }
            self.distance += u32::from(!self.distances.reached.0.is_empty());
            for (slice, set) in std::mem::take(&mut self.successors.0) {
                if self.distances.reached.add(&mut sets.forest, slice, set) {
                    self.unchecked.insert(slice);
                }
            }
            if self.unchecked.is_empty() {
                break;
            }
        }
        Ok(std::mem::take(&mut self.distances))
    }

    pub fn roots(&mut self) -> impl Iterator<Item = &mut Set> {
        self.distances.roots().chain(self.successors.roots())
    }
}
