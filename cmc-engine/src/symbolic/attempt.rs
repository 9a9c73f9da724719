//! A whole symbolic search under one order of the levels.

use std::rc::Rc;

use super::cycles::failing_cycles;
use super::diagram::Set;
use super::encoding::{Encoding, Order};
use super::meter::{Meter, Paused};
use super::nearest::{BreadthFirst, BySaturation, Distances};
use super::ops::{Sets, Worlds, add};
use super::properties::SetChecker;
use super::slices::SliceQueue;
use super::trace;
use crate::check::{Findings, Moment};
use crate::explore::explorer;
use crate::failure::Failure;
use crate::search::{Ending, Job};
use crate::space::{ActorSpace, Space, World};
use crate::{Limit, Progress};

/// Depths take a second, slower pass, which is made for spaces of up to this many states.
pub const MEASURED_STATES: u128 = 1 << 24;
const LEAST_TURN: u64 = 1 << 15;
/// Saturation gets this much work for each unit that breadth first gets, until something fails
/// and afterwards. Where both end, breadth first takes ten times as long or more.
const COVERING_SHARE: u64 = 32;
const TRACING_SHARE: u64 = 8;
/// A slice that takes longer than this is checked on the way, in case it has no end.
const FIRST_EARLY_CHECK: u64 = 1 << 22;
/// The work that breadth first does alone once something fails. Most failures are shallow.
const HEAD_START: u64 = 1 << 18;

enum Phase {
    /// Finding all worlds, and checking them.
    Covering(SliceQueue),
    /// Nothing fails. Finding the depth of the space, and of each witness.
    Measuring {
        queue: SliceQueue,
        depth: u32,
        witnesses: Vec<u32>,
    },
    /// Something fails. Finding where it first does.
    Tracing(BySaturation),
}

pub struct Attempt<'a> {
    job: &'a Job<'a>,
    space: &'a Space<'a>,
    sets: Sets<'a>,
    checker: SetChecker<'a>,
    start: Worlds,
    /// If cycles are to be looked for, the slices that are done, with no fault left.
    covered: Worlds,
    phase: Phase,
    /// Runs beside saturation, so that no failure waits for a slice that has no end.
    breadth_first: Option<BreadthFirst>,
    /// The work that it is owed, in units of saturation's.
    owed: i64,
    /// Of the slices that are done.
    counts: Progress,
    /// The work spent on the current slice, and how much will prompt an early check.
    slice_work: u64,
    early_check_at: u64,
}

/// How a search that was not paused came out.
type Verdict = Result<(), Ending>;

impl<'a> Attempt<'a> {
    pub fn new(
        job: &'a Job<'a>,
        space: &'a Space<'a>,
        actors: &'a ActorSpace<'a>,
        (order, meter): (Order, Rc<Meter<'a>>),
        initial: &World,
    ) -> Self {
        let mut encoding = Encoding::new(actors, order, meter.clone());
        let (slice, values) = encoding.encode(initial);
        let mut sets = Sets::new(encoding, meter, job.limits.max_memory);
        let start = Worlds([(slice, sets.forest.singleton(&values))].into());
        Self {
            job,
            space,
            sets,
            checker: SetChecker::new(&actors.env),
            phase: Phase::Covering(SliceQueue::new(start.clone())),
            breadth_first: Some(BreadthFirst::new(start.clone())),
            start,
            covered: Worlds::default(),
            owed: -(FIRST_EARLY_CHECK as i64),
            counts: Progress {
                generated: 1,
                ..Progress::default()
            },
            slice_work: 0,
            early_check_at: FIRST_EARLY_CHECK,
        }
    }

    pub fn findings(&mut self) -> &Findings {
        self.checker.findings()
    }

    /// Whether every world has been checked, and only depths are still to be found.
    pub fn has_passed(&self) -> bool {
        matches!(self.phase, Phase::Measuring { .. })
    }

    /// Something that is known to fail.
    pub fn failure(&self) -> Option<Failure> {
        let broken = || self.sets.encoding.broken.clone().map(Failure::engine);
        self.checker.failure.clone().or_else(broken)
    }

    /// Adds about a sixteenth to the work done.
    pub fn take_turn(&mut self) -> Option<Verdict> {
        let before = self.sets.meter.work();
        let is_tracing = matches!(self.phase, Phase::Tracing(_));
        let goes_by_breadth = self.owed > 0 && self.breadth_first.is_some();
        let share = match (goes_by_breadth, is_tracing) {
            (false, _) => 1,
            (true, false) => COVERING_SHARE,
            (true, true) => TRACING_SHARE,
        };
        self.sets.pause_at = before + LEAST_TURN.max(before / 16 / share);
        let result = match goes_by_breadth {
            true => self.go_by_breadth(),
            false => self.saturate(),
        };
        if let Ok(Some(verdict)) = result {
            return Some(verdict);
        }
        self.tidy();
        let spent = self.sets.meter.work() - before;
        if goes_by_breadth {
            self.owed -= (spent * share) as i64;
        } else {
            self.owed += spent as i64;
            self.slice_work += spent;
        }
        if !is_tracing && self.failure().is_some() {
            self.sets.keep_distances();
            self.phase = Phase::Tracing(BySaturation::new(self.start.clone()));
            self.owed = (HEAD_START * TRACING_SHARE) as i64;
        }
        self.report_progress().err().map(|limit| Err(limit.into()))
    }

    fn report_progress(&mut self) -> Result<(), Limit> {
        let Phase::Covering(queue) = &self.phase else {
            return Ok(());
        };
        let so_far = queue.so_far().map_or(0, |(_, set)| self.sets.count(set));
        self.report_found(self.counts.distinct.saturating_add(so_far));
        let limits = self.job.limits;
        if limits.stop_on_witness && self.checker.findings().saw_all_witnesses() {
            return Err(Limit::Witnesses);
        }
        Ok(())
    }

    /// Actions are counted only in finished slices. But each world took at least one.
    fn report_found(&self, distinct: u128) {
        self.sets.meter.counts.set(Progress {
            distinct,
            generated: self.counts.generated.max(distinct),
            ..self.counts
        });
    }

    fn go_by_breadth(&mut self) -> Result<Option<Verdict>, Paused> {
        let Some(search) = &mut self.breadth_first else {
            return Ok(None);
        };
        let distances = search.advance(&mut self.sets, &mut self.checker)?;
        self.breadth_first = None;
        Ok(self.failure().map(|_| self.trace(distances)))
    }

    fn saturate(&mut self) -> Result<Option<Verdict>, Paused> {
        let (sets, checker) = (&mut self.sets, &mut self.checker);
        match &mut self.phase {
            Phase::Covering(_) => self.cover(),
            Phase::Measuring {
                queue,
                depth,
                witnesses,
            } => {
                while let Some((slice, set)) = queue.next(sets)? {
                    *depth = (*depth).max(sets.forest.farthest(set) + 1);
                    checker.measure_witnesses(sets, slice, set, witnesses);
                    queue.leave(sets);
                }
                for (seen, &depth) in checker.findings().witnesses.iter_mut().zip(&*witnesses) {
                    *seen = seen.map(|_| Moment::at_depth(depth));
                }
                self.counts.depth = Some(*depth);
                sets.meter.counts.set(self.counts);
                Ok(Some(Ok(())))
            }
            Phase::Tracing(search) => {
                let distances = search.advance(sets, checker)?;
                Ok(Some(self.trace(distances)))
            }
        }
    }

    fn cover(&mut self) -> Result<Option<Verdict>, Paused> {
        let (sets, checker) = (&mut self.sets, &mut self.checker);
        let Phase::Covering(queue) = &mut self.phase else {
            return Ok(None);
        };
        let most = self.job.limits.max_states.map_or(u128::MAX, u128::from);
        let is_over_limit = sets.meter.counts.get().distinct > most;
        if (is_over_limit || self.slice_work >= self.early_check_at)
            && let Some((slice, set)) = queue.so_far()
        {
            checker.check_views(sets, slice, set)?;
            self.early_check_at *= 4;
        }
        while sets.encoding.broken.is_none() {
            if is_over_limit || self.counts.distinct > most {
                return Ok(Some(Err(Limit::States.into())));
            }
            let Some((slice, set)) = queue.next(sets)? else {
                let covered = std::mem::take(&mut self.covered);
                let Some((failure, on_cycles)) = failing_cycles(self.space, sets, &covered) else {
                    return Ok(self.start_measuring());
                };
                (checker.failure, checker.on_cycles) = (Some(failure), on_cycles);
                self.breadth_first = Some(BreadthFirst::new(self.start.clone()));
                return Ok(None);
            };
            checker.check(sets, slice, set)?;
            self.counts.distinct = add(self.counts.distinct, sets.count(set), 1);
            if let Some((_, mode)) = sets.encoding.log_and_mode(slice) {
                self.counts.generated =
                    add(self.counts.generated, sets.count_actions(0, set, mode), 1);
            }
            sets.meter.counts.set(self.counts);
            if self.job.run.checks_cycles() {
                let faultless = sets.encoding.without_faults(slice);
                self.covered.add(&mut sets.forest, faultless, set);
            }
            queue.leave(sets);
            (self.slice_work, self.early_check_at) = (0, FIRST_EARLY_CHECK);
        }
        Ok(None)
    }

    fn start_measuring(&mut self) -> Option<Verdict> {
        if self.counts.distinct > MEASURED_STATES {
            return Some(Ok(()));
        }
        self.breadth_first = None;
        self.sets.meter.counts.set(self.counts);
        self.sets.keep_distances();
        let seen = self.checker.findings().witnesses.iter();
        self.phase = Phase::Measuring {
            queue: SliceQueue::new(self.start.clone()),
            depth: 0,
            witnesses: seen.map(|seen| seen.map_or(0, |_| u32::MAX)).collect(),
        };
        None
    }

    /// Ends with the violation or, if the failure does not happen again, with a pass that the
    /// caller must not believe.
    fn trace(&mut self, distances: Distances) -> Verdict {
        let Some(distance) = distances.failing_distance() else {
            return Ok(());
        };
        self.job.monitor.allow_overtime();
        let slices = distances.reached.0.values();
        let found = slices.fold(0, |sum: u128, &set| {
            sum.saturating_add(self.sets.count(set))
        });
        self.report_found(found.max(self.sets.meter.counts.get().distinct));
        let corridor = trace::corridor(&mut self.sets, distances, distance);
        let mut explorer = explorer(self.space);
        trace::follow(&mut self.sets, &mut *explorer, &corridor)
            .map_or(Ok(()), |violation| Err(violation.into()))
    }

    fn tidy(&mut self) {
        let phase: Box<dyn Iterator<Item = &mut Set>> = match &mut self.phase {
            Phase::Covering(queue) | Phase::Measuring { queue, .. } => Box::new(queue.roots()),
            Phase::Tracing(search) => Box::new(search.roots()),
        };
        let breadth_first = self.breadth_first.iter_mut().flat_map(BreadthFirst::roots);
        let others = self
            .start
            .roots()
            .chain(self.covered.roots())
            .chain(self.checker.roots());
        self.sets.tidy(phase.chain(breadth_first).chain(others));
    }
}
