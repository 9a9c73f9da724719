//! Renames the nodes in the parts of a world, and tests that the core cannot tell the difference.
//!
//! `docs/symmetry.md` explains it. A value's *orbit* is all that renamings make of it. Each step that a
//! search takes is tested on its whole orbit. So renaming is a bisimulation on all that is reached,
//! whatever the core's hooks do.

mod audit;
mod orbits;
mod rename;

use std::hash::Hash;
use std::sync::OnceLock;

use hashbrown::HashSet;
use parking_lot::Mutex;

pub use orbits::{Colours, Place};
pub use rename::Renamer;

use crate::failure::Broken;
use crate::model::{Group, Renaming};
use crate::store::PairCache;

pub type Orbit<T> = indexmap::IndexSet<T, foldhash::fast::FixedState>;

/// What one search has learnt of renamings.
pub struct Symmetry<'a> {
    pub group: &'a Group,
    orbits: orbits::Orbits,
    /// What each renaming makes of each log.
    logs: PairCache,
    audited: Mutex<HashSet<audit::Step>>,
    /// The first step that failed its audit. One that only tests for quiescence is in no trace.
    pub mismatch: OnceLock<Broken>,
}

impl<'a> Symmetry<'a> {
    pub fn new(group: &'a Group) -> Self {
        Self {
            group,
            orbits: orbits::Orbits::default(),
            logs: PairCache::default(),
            audited: Mutex::default(),
            mismatch: OnceLock::new(),
        }
    }
}

/// Makes `orbit` all that some renamings, in any sequence, make of `start`, which comes first.
pub fn fill_orbit<'r, T: Copy + Eq + Hash>(
    orbit: &mut Orbit<T>,
    start: T,
    renamings: impl Iterator<Item = &'r Renaming> + Clone,
    mut rename: impl FnMut(&T, &'r Renaming) -> T,
) {
    orbit.clear();
    orbit.insert(start);
    let mut done = 0;
    while let Some(&member) = orbit.get_index(done) {
        for renaming in renamings.clone() {
            orbit.insert(rename(&member, renaming));
        }
        done += 1;
    }
}
