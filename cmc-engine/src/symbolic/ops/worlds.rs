//! Sets of worlds across slices.

use std::collections::BTreeMap;

use crate::symbolic::diagram::{Forest, Set};
use crate::symbolic::encoding::Slice;

/// Worlds of any slices.
#[derive(Clone, Default)]
pub struct Worlds(pub BTreeMap<Slice, Set>);

impl Worlds {
    pub fn get(&self, slice: Slice) -> Set {
        self.0.get(&slice).copied().unwrap_or_default()
    }

    /// Tells whether that changed anything.
    pub fn add(&mut self, forest: &mut Forest, slice: Slice, set: Set) -> bool {
        if set.is_empty() {
            return false;
        }
        let known = self.0.entry(slice).or_default();
        let union = forest.union(*known, set);
        std::mem::replace(known, union) != union
    }

    pub fn least_distance(&self) -> Option<u32> {
        self.0.values().map(|set| set.weight).min()
    }

    pub fn roots(&mut self) -> impl Iterator<Item = &mut Set> {
        self.0.values_mut()
    }
}
