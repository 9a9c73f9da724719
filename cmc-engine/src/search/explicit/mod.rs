//! The explicit search: breadth first, a level at a time, on every core.
//!
//! It keeps nothing of a state but its key, so it can tell that something fails, and at which
//! depth, but not how to get there.

mod chunk;
mod explorers;
mod frontier;
mod inserter;
mod keys;
mod level;
mod visited;
mod worker;

use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::{Duration, Instant};

use super::{Ending, Job, Outcome, Stop, require_no_cycle};
use crate::check::Findings;
use crate::space::Space;
use crate::{Limit, Progress};
pub use chunk::Chunk;
use explorers::Explorers;
use frontier::Frontier;
use keys::KeyLayout;
pub use keys::Unpacker;
use level::{Counters, Level};
use visited::Visited;
use worker::Worker;

struct Explicit<'a> {
    job: &'a Job<'a>,
    space: &'a Space<'a>,
    layout: KeyLayout,
    visited: Visited,
    explorers: Explorers<'a>,
    workers: Vec<Worker>,
    counters: Counters,
    /// The counts when the last level was done. Unlike the counters, they never depend on timing.
    settled: Progress,
    findings: Findings,
    last_width: u64,
    /// In the last level.
    time_per_chunk: Duration,
    /// Each level so far, if they are being kept.
    levels: Option<Vec<Vec<Chunk>>>,
}

/// `goes_on` is asked between levels, with counts that do not depend on timing.
pub fn search(job: &Job, space: &Space, goes_on: &mut dyn FnMut(&Progress) -> bool) -> Outcome {
    let mut search = Explicit::new(job, space);
    let result = search.run(goes_on).and_then(|()| {
        let mut unpacker = Unpacker::new(space.cells());
        unpacker.update(&search.layout);
        require_no_cycle(space, |offer| search.visited.for_each(&unpacker, offer))
    });
    Outcome::new(result, search.settled, search.findings)
}

/// The worlds of each level that a search reached.
pub struct Levels {
    pub chunks: Vec<Vec<Chunk>>,
    pub unpacker: Unpacker,
}

/// Searches to a depth, and also returns its levels.
pub fn search_keeping_levels(job: &Job, space: &Space, depth: u32) -> (Outcome, Levels) {
    let mut search = Explicit {
        levels: Some(Vec::new()),
        ..Explicit::new(job, space)
    };
    let result = search.run(&mut |counts| counts.depth < Some(depth));
    let mut unpacker = Unpacker::new(space.cells());
    unpacker.update(&search.layout);
    let levels = Levels {
        chunks: search.levels.unwrap_or_default(),
        unpacker,
    };
    (
        Outcome::new(result, search.settled, search.findings),
        levels,
    )
}

impl<'a> Explicit<'a> {
    fn new(job: &'a Job<'a>, space: &'a Space<'a>) -> Self {
        Self {
            job,
            space,
            layout: KeyLayout::default(),
            visited: Visited::new(job.tuning.first_capacity),
            explorers: Explorers::new(job, space),
            workers: vec![Worker::new(0, space)],
            counters: Counters::default(),
            settled: Progress::default(),
            findings: Findings::new(job.run),
            last_width: 0,
            time_per_chunk: Duration::ZERO,
            levels: None,
        }
    }

    fn run(&mut self, goes_on: &mut dyn FnMut(&Progress) -> bool) -> Result<(), Ending> {
        let start = self
            .explorers
            .initial()
            .map_err(|failure| Ending::Untraced(failure, 0))?;
        self.workers[0].start_at(&start);
        let limits = self.job.limits;
        // Level 0 has no worlds, and the initial one for its only successor.
        let mut frontier = Frontier::default();
        for depth in 0..u32::MAX {
            let distinct = *self.counters.distinct.get_mut();
            let is_last = limits.max_states.is_some_and(|most| distinct > most);
            match self.expand_level(&frontier, depth, is_last) {
                // How much of the next level was found depends on timing, so none of it counts.
                Ok(()) if self.counters.overshoots(self.job) => return Err(Limit::States.into()),
                Ok(()) => {}
                Err(Stop::Failed(failure)) => return Err(Ending::Untraced(failure, depth)),
                Err(Stop::Limit(limit)) => {
                    self.settled = self.counters.counts(depth.saturating_sub(1));
                    return Err(limit.into());
                }
            }
            self.counters.expanded = distinct;
            self.settled = self.counters.counts(depth);
            self.findings.merge(self.explorers.findings());
            frontier = Frontier::new(self.workers.iter_mut().map(Worker::take_next_level));
            if let Some(levels) = &mut self.levels {
                levels.push(frontier.to_vec());
            }
            if is_last {
                return Err(Limit::States.into());
            } else if frontier.len() == 0 {
                return Ok(());
            } else if limits.stop_on_witness && self.findings.saw_all_witnesses() {
                return Err(Limit::Witnesses.into());
            } else if !goes_on(&self.settled) {
                return Err(Limit::Interrupted.into());
            }
        }
        Err(Limit::Depth.into())
    }

    fn expand_level(&mut self, frontier: &Frontier, depth: u32, is_last: bool) -> Result<(), Stop> {
        let (started, chunks) = (Instant::now(), frontier.len());
        let work = self.time_per_chunk.as_nanos() * chunks as u128;
        let worth = work / self.job.tuning.work_per_thread.as_nanos().max(1);
        let threads = self.job.workers.min(chunks).min(worth as usize).max(1);
        while self.workers.len() < threads {
            self.workers
                .push(Worker::new(self.workers.len(), self.space));
        }
        let width = *self.counters.distinct.get_mut() - self.counters.expanded;
        // What is still to come is some levels like this one, and more if they are growing.
        let expected = width
            * match (width * 10).checked_div(self.last_width) {
                Some(..10) => 2,
                Some(10..12) => 6,
                _ => 10,
            };
        self.last_width = width;
        loop {
            let distinct = *self.counters.distinct.get_mut();
            let room = self.visited.capacity() - distinct;
            let allowance = self.explorers.shed(distinct);
            let stops = self.explorers.with(threads, |space, explorers| {
                let level = Level {
                    job: self.job,
                    layout: &self.layout,
                    visited: &self.visited,
                    frontier,
                    counters: &self.counters,
                    depth,
                    alone: threads == 1,
                    is_last,
                    cache: space.cache().map(|cache| (cache, allowance)),
                    room: AtomicU64::new(room).into(),
                    pause: AtomicBool::new(false),
                };
                let mut pairs: Vec<_> = self.workers.iter_mut().zip(explorers).collect();
                self.job.threads.run_each(&mut pairs, |(worker, explorer)| {
                    worker.work(&mut ***explorer, &level)
                })
            });
            let stops = stops.into_iter().filter_map(Result::err);
            if let Some(stop) = stops.min_by_key(|stop| matches!(stop, Stop::Limit(_))) {
                return Err(stop);
            }
            let deferred: usize = self.workers.iter().map(Worker::deferred).sum();
            if deferred != 0 {
                self.make_room(deferred as u64, expected)?;
            } else if frontier.len() == 0 {
                self.time_per_chunk = started
                    .elapsed()
                    .mul_f64(threads as f64 / chunks.max(1) as f64);
                return Ok(());
            }
        }
    }

    /// Widens the keys if they have outgrown their words, and otherwise enlarges the table.
    fn make_room(&mut self, deferred: u64, expected: u64) -> Result<(), Stop> {
        let (capacity, tail) = (self.visited.capacity(), self.layout.tail());
        let held = Visited::bytes_for(capacity, self.visited.tail());
        let affordable = self.job.monitor.memory.room().saturating_add(held);
        let mut wanted = capacity;
        if tail == self.visited.tail() {
            // Erring low costs another pass over the table, and erring high costs memory.
            let more = expected.clamp(capacity / 6, capacity + capacity / 2);
            wanted += more.max(deferred).max(self.job.tuning.first_capacity * 4);
            while wanted > capacity + capacity / 8 && Visited::bytes_for(wanted, tail) > affordable
            {
                wanted -= capacity / 16;
            }
        }
        if Visited::bytes_for(wanted, tail) > affordable || wanted > Visited::MOST_KEYS {
            return Err(Stop::Limit(Limit::Memory));
        } else if wanted == capacity {
            self.visited.widen(tail, self.job.threads, self.job.workers);
        } else {
            self.visited
                .grow(wanted, self.job.threads, self.job.workers);
        }
        Ok(())
    }
}
