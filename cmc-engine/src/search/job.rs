//! What every search is given, and what it gives back.

use cmc_heap::Identity;

use super::threads::Threads;
use crate::check::Findings;
use crate::failure::Failure;
use crate::liveness::{Recurrence, find_cycles};
use crate::model::Group;
use crate::monitor::Monitor;
use crate::sandbox::{Context, TwinLink};
use crate::space::{Space, World};
use crate::{
    Action, Coverage, Engine, Growth, Limit, Limits, Progress, Run, Tuning, Verdict, Violation,
};

#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub run: &'a Run,
    pub limits: &'a Limits,
    pub tuning: &'a Tuning,
    pub monitor: &'a Monitor<'a>,
    pub twin: Option<&'a TwinLink<'a>>,
    pub threads: &'a Threads,
    /// How many of them it may use.
    pub workers: usize,
    /// Whether a failure is known to be there, and this search is to find its trace.
    pub retracing: bool,
    /// When two nodes with heaps are in one state.
    pub identity: Identity,
    /// Whether each world that misses the goal gets a fair run.
    pub takes_fair_runs: bool,
    /// The renamings that the search tests, and under which it keeps one world of each orbit.
    pub group: Option<&'a Group>,
    /// As in [`Context`].
    pub compares_mutant: bool,
}

impl<'a> Job<'a> {
    /// A new space, in which nothing is known.
    pub fn space(&self) -> Space<'a> {
        let (monitor, twin, tuning) = (Some(self.monitor), self.twin, self.tuning);
        Space::new(
            self.run,
            Context {
                monitor,
                twin,
                tuning,
                identity: self.identity,
                takes_fair_runs: self.takes_fair_runs,
                group: self.group,
                compares_mutant: self.compares_mutant,
            },
        )
    }

    /// Turns a search that could not go on into an incomplete one.
    pub fn within_limits(&self, search: impl FnOnce() -> Outcome) -> Outcome {
        Limit::catch(search).unwrap_or_else(|limit| {
            Outcome::new(
                Err(limit.into()),
                self.monitor.last_counts(),
                Findings::new(self.run),
            )
        })
    }

    /// The outcome of a search for the trace of `failure`, which stands even if none is found.
    pub fn confirm(&self, failure: Failure, search: impl FnOnce() -> Outcome) -> Outcome {
        self.monitor.allow_overtime();
        self.within_limits(search).despite(failure)
    }

    /// Holds a search on one thread to the limit on states.
    pub fn check_states(&self, states: usize) -> Result<(), Limit> {
        match self.limits.max_states {
            Some(most) if states as u64 > most && !self.retracing => Err(Limit::States),
            _ => Ok(()),
        }
    }

    /// The outcome of a search that cannot be made.
    pub fn refuse(&self, why: impl Into<String>) -> Outcome {
        let error = Ending::Decided(Verdict::Error(why.into()));
        Outcome::new(Err(error), Progress::default(), Findings::new(self.run))
    }
}

/// For a search that has found nothing wrong with any world, and can show each to a function.
pub fn require_no_cycle(
    space: &Space,
    worlds: impl FnOnce(&mut dyn FnMut(&World)),
) -> Result<(), Ending> {
    let Some(recurrence) = Recurrence::of(space) else {
        return Ok(());
    };
    find_cycles(space, &recurrence, worlds).map_err(|failure| Ending::Untraced(failure, u32::MAX))
}

/// Why a search cannot go on.
pub enum Stop {
    Failed(Failure),
    Limit(Limit),
}

impl Stop {
    /// The ending, given the actions that led here.
    pub fn after(self, actions: Vec<Action>) -> Ending {
        match self {
            Self::Failed(failure) => failure.reached_by(actions).into(),
            Self::Limit(limit) => limit.into(),
        }
    }
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

impl From<Limit> for Stop {
    fn from(limit: Limit) -> Self {
        Self::Limit(limit)
    }
}

/// How a search ended.
pub enum Ending {
    Decided(Verdict),
    /// Something fails within this many steps, and the search did not keep how it got there.
    Untraced(Failure, u32),
}

impl Ending {
    /// Says which seed repeats it, if it is a violation.
    pub fn of_seed(mut self, seed: u64) -> Self {
        if let Self::Decided(Verdict::Violation(violation)) = &mut self {
            violation.seed = Some(seed);
        }
        self
    }
}

impl From<Limit> for Ending {
    fn from(limit: Limit) -> Self {
        Self::Decided(Verdict::Incomplete(limit))
    }
}

impl From<Violation> for Ending {
    fn from(violation: Violation) -> Self {
        Self::Decided(Verdict::Violation(violation))
    }
}

pub struct Outcome {
    pub ending: Ending,
    /// Which exhaustive search it was, if it was one.
    pub engine: Engine,
    pub counts: Progress,
    pub findings: Findings,
    pub walks: u64,
    pub cut_walks: u64,
    pub coverage: Vec<Coverage>,
    pub growth: Vec<Growth>,
}

impl Outcome {
    pub fn new(result: Result<(), Ending>, counts: Progress, findings: Findings) -> Self {
        Self {
            ending: result.err().unwrap_or(Ending::Decided(Verdict::Pass)),
            engine: Engine::Explicit,
            counts,
            findings,
            walks: 0,
            cut_walks: 0,
            coverage: Vec::new(),
            growth: Vec::new(),
        }
    }

    pub fn is_violation(&self) -> bool {
        matches!(self.ending, Ending::Decided(Verdict::Violation(_)))
    }

    pub fn is_incomplete(&self) -> bool {
        matches!(self.ending, Ending::Decided(Verdict::Incomplete(_)))
    }

    /// Makes a failure that is known to be there the verdict, unless this found its trace.
    pub fn despite(mut self, failure: Failure) -> Self {
        if !self.is_violation() {
            let mut violation = failure.untraced();
            let note = match self.is_incomplete() {
                true => "the search for its trace was cut short",
                false => "it did not happen again, so the core or a property is not repeatable",
            };
            violation.why = format!("{} ({note})", violation.why)
                .trim_start()
                .to_owned();
            self.ending = violation.into();
        }
        self
    }
}
