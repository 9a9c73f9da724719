//! What the workers share while they expand one level.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use crossbeam_utils::CachePadded;

use super::{Chunk, Frontier, KeyLayout, Visited};
use crate::search::Job;
use crate::space::MoveCache;
use crate::{Limit, Progress};

/// How far past the limit on states a level may grow, so that it can be checked whole.
const OVERSHOOT: u64 = 1 << 22;

pub struct Level<'a> {
    pub job: &'a Job<'a>,
    pub layout: &'a KeyLayout,
    pub visited: &'a Visited,
    pub frontier: &'a Frontier,
    pub counters: &'a Counters,
    pub depth: u32,
    /// Whether it has one thread.
    pub alone: bool,
    /// Whether the limit on states has been passed.
    pub is_last: bool,
    /// The cache, and the bytes past which the workers should pause for a new one.
    pub cache: Option<(&'a MoveCache<'a>, u64)>,
    /// Places in the visited set that no worker has reserved.
    pub room: CachePadded<AtomicU64>,
    pub pause: AtomicBool,
}

#[derive(Default)]
pub struct Counters {
    pub distinct: AtomicU64,
    pub generated: AtomicU64,
    /// The states of all levels before this one.
    pub expanded: u64,
}

impl Counters {
    pub fn overshoots(&self, job: &Job) -> bool {
        let passes =
            |most: u64| self.distinct.load(Ordering::Relaxed) > most.saturating_add(OVERSHOOT);
        job.limits.max_states.is_some_and(passes)
    }

    pub fn counts(&self, depth: u32) -> Progress {
        let distinct = self.distinct.load(Ordering::Relaxed);
        Progress {
            distinct: distinct.into(),
            generated: u128::from(self.generated.load(Ordering::Relaxed)) + 1,
            left: distinct - self.expanded,
            depth: Some(depth),
            ..Progress::default()
        }
    }
}

impl Level<'_> {
    pub fn claim(&self, worker: usize) -> Option<Chunk> {
        let is_bloated = self.cache.is_some_and(|(cache, most)| cache.bytes() > most);
        if is_bloated || self.pause.load(Ordering::Relaxed) {
            return None;
        }
        self.frontier.claim(worker)
    }

    pub fn reserve(&self, places: u64) -> bool {
        let take = |room: u64| room.checked_sub(places);
        (self
            .room
            .fetch_update(Ordering::Relaxed, Ordering::Relaxed, take))
        .is_ok()
    }

    pub fn check(&self) -> Result<(), Limit> {
        let depth = self.depth.saturating_sub(1);
        self.job.monitor.check(|| self.counters.counts(depth))
    }

    pub fn add(&self, distinct: u64, generated: u64) {
        (self.counters.generated).fetch_add(generated, Ordering::Relaxed);
        (self.counters.distinct).fetch_add(distinct, Ordering::Relaxed);
    }

    /// Whether the rest of the level is only to be checked, and its successors dropped.
    pub fn drops_successors(&self) -> bool {
        self.is_last || self.counters.overshoots(self.job)
    }
}
