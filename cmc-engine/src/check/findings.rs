//! What a search learns that is not a failure.

use crate::{PropertyKind, Run};

/// When a state was entered, in an order that does not depend on which worker did it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment {
    pub walk: u64,
    pub depth: u32,
}

impl Moment {
    pub fn at_depth(depth: u32) -> Self {
        Self { walk: 0, depth }
    }
}

#[derive(Clone, Debug)]
pub struct Findings {
    /// When each selected witness was first true.
    pub witnesses: Vec<Option<Moment>>,
    pub saw_quiescence: bool,
}

impl Findings {
    pub fn new(run: &Run) -> Self {
        Self {
            witnesses: vec![None; run.properties_of(PropertyKind::Witness).len()],
            saw_quiescence: false,
        }
    }

    pub fn merge(&mut self, other: &Self) {
        for (ours, theirs) in self.witnesses.iter_mut().zip(&other.witnesses) {
            *ours = ours.iter().chain(theirs).min().copied();
        }
        self.saw_quiescence |= other.saw_quiescence;
    }

    /// Whether there are witnesses, and all have been seen.
    pub fn saw_all_witnesses(&self) -> bool {
        !self.witnesses.is_empty() && self.witnesses.iter().all(Option::is_some)
    }
}
