//! The searches, and what is done around each before its result can be trusted.

mod depth_first;
pub(crate) mod explicit;
mod guided;
mod memory;
mod ordered;
mod pulse;
mod replay;
pub(crate) mod retrace;
mod shrink;
mod simulate;
mod threads;
mod world_set;

use std::cmp::Reverse;
use std::num::NonZeroUsize;
use std::panic::{self, AssertUnwindSafe};
use std::thread;

pub use memory::default_max_memory;
pub(crate) use pulse::Pulse;
use threads::Threads;

use crate::failure::Failure;
use crate::sandbox::TwinLink;
use crate::store::Exhausted;
use crate::symbolic;
use crate::walk::{Findings, Space};
use crate::{Controls, Coverage, Engine, Growth, Limit, Limits, Progress, PropertyKind};
use crate::{Report, Run, Search, Verdict, Violation, Witness};

/// More would use up the memory maps that a process may have.
const MOST_WORKERS: usize = 1024;

/// What a search is given.
pub(crate) struct Job<'a> {
    pub run: &'a Run,
    pub limits: &'a Limits,
    pub pulse: &'a Pulse<'a>,
    pub twin: Option<&'a TwinLink<'a>>,
    threads: &'a Threads,
    /// How many of them it may use.
    pub workers: usize,
    /// Whether a failure is known to be there, and this search is to find its trace.
    pub retracing: bool,
}

/// How a search ended.
pub(crate) enum Ending {
    Decided(Verdict),
    /// Something fails within this many steps, and the search did not keep how it got there.
    Untraced(Failure, u32),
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

/// What a search gives back.
pub(crate) struct Outcome {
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
        let ending = result.err().unwrap_or(Ending::Decided(Verdict::Pass));
        Self {
            ending,
            engine: Engine::Explicit,
            counts,
            findings,
            walks: 0,
            cut_walks: 0,
            coverage: Vec::new(),
            growth: Vec::new(),
        }
    }

    fn is_violation(&self) -> bool {
        matches!(self.ending, Ending::Decided(Verdict::Violation(_)))
    }
}

impl Run {
    /// Searches the model, and reports what was found.
    pub fn check(&self, search: &Search, limits: &Limits, controls: Controls) -> Report {
        let pulse = Pulse::new(limits, controls);
        let link = controls.twin.map(TwinLink::new);
        let cores = || thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let workers = limits
            .workers
            .map_or_else(cores, NonZeroUsize::get)
            .min(MOST_WORKERS);
        let job = Job {
            run: self,
            limits,
            pulse: &pulse,
            twin: link.as_ref(),
            threads: &Threads::new(workers),
            workers,
            retracing: false,
        };
        if job.workers > 1 {
            self.statics().start_watching();
        }
        let outcome = job.unless_exhausted(|| job.search_and_audit(search));
        job.report(search, outcome)
    }
}

impl<'a> Job<'a> {
    pub fn space(&self) -> Space<'a> {
        Space::new(self.run, self.twin, Some(self.pulse))
    }

    /// Turns a search that could not go on into an incomplete one.
    fn unless_exhausted(&self, search: impl FnOnce() -> Outcome) -> Outcome {
        panic::catch_unwind(AssertUnwindSafe(search)).unwrap_or_else(|payload| {
            if !payload.is::<Exhausted>() {
                panic::resume_unwind(payload);
            }
            let counts = self.pulse.last_counts();
            let limit = self.pulse.check(|| counts).err().unwrap_or(Limit::Memory);
            Outcome::new(Err(limit.into()), counts, Findings::new(self.run))
        })
    }

    /// The outcome of a search for the trace of `failure`, which stands even if none is found.
    pub fn confirm(&self, failure: Failure, search: impl FnOnce() -> Outcome) -> Outcome {
        self.pulse.lift_time_limit();
        confirmed(self.unless_exhausted(search), failure)
    }

    fn search(&self, search: &Search, space: &mut Space<'a>) -> Outcome {
        match *search {
            Search::Exhaustive(Engine::Symbolic) => symbolic::search(self, space),
            Search::Exhaustive(_) if self.retracing || self.limits.coverage => {
                ordered::search(self, space, &[], None)
            }
            Search::Exhaustive(Engine::Explicit) => explicit::search(self, space, &mut |_| true),
            Search::Exhaustive(Engine::Auto) => symbolic::auto(self, space),
            Search::DepthFirst { bound } => depth_first::search(self, space, bound),
            Search::Simulate { seed, walks, depth } => {
                simulate::search(self, space, seed, walks, depth)
            }
            Search::Guided { seed, steps } => guided::search(self, space, seed, steps),
            Search::Replay(ref actions) => replay::search(self, space, actions),
            Search::Continue { ref prefix, steps } => {
                ordered::search(self, space, prefix, Some(steps))
            }
        }
    }

    /// Stops a search that will have to start again on one worker.
    fn check_statics(&self) -> Result<(), Limit> {
        if self.workers > 1 && self.run.statics().are_written() {
            Err(Limit::Interrupted)
        } else {
            Ok(())
        }
    }

    /// Searches, then makes sure that the steps which the search relied on were repeatable.
    fn search_and_audit(&self, search: &Search) -> Outcome {
        let mut space = self.space();
        let mut outcome = self.search(search, &mut space);
        if self.check_statics().is_err() {
            drop(space);
            return Job {
                workers: 1,
                ..*self
            }
            .search_and_audit(search);
        }
        // A space that took the symbolic search may be too large for any other to retrace.
        let search = match outcome.engine {
            Engine::Symbolic => &Search::Exhaustive(Engine::Symbolic),
            _ => search,
        };
        let retrace = Job {
            workers: 1,
            retracing: true,
            ..*self
        };
        let twin_result = || self.twin.map_or(Ok(None), TwinLink::finish);

        if let Ending::Untraced(failure, steps) = &outcome.ending
            && twin_result() == Ok(None)
        {
            outcome = self.confirm(failure.clone(), || retrace::search(self, &space, *steps));
        }
        match (twin_result(), self.twin) {
            (Err(error), _) => outcome.ending = Ending::Decided(Verdict::Error(error)),
            (Ok(Some(difference)), Some(link)) => {
                drop(space);
                let waiting = link.waiting();
                let retrace = Job {
                    twin: Some(&waiting),
                    ..retrace
                };
                outcome = self.confirm(difference.into(), || {
                    retrace.search(search, &mut retrace.space())
                });
            }
            _ if outcome.is_violation() => {}
            _ => match space.recheck() {
                Some(failure) => {
                    outcome = self.confirm(failure, || retrace.search(search, &mut space.afresh()));
                }
                None if matches!(outcome.ending, Ending::Decided(Verdict::Incomplete(_))) => {
                    outcome.growth = space.growth();
                    // Channels are counted from cells, which the symbolic search does not make.
                    let has_cells = outcome.engine != Engine::Symbolic;
                    let is_known =
                        |part: &Growth| has_cells || !matches!(part, Growth::Channel { .. });
                    outcome.growth.retain(is_known);
                }
                None => {}
            },
        }
        outcome
    }

    fn report(&self, search: &Search, mut outcome: Outcome) -> Report {
        let selected = |kind| {
            self.run
                .properties_of(kind)
                .iter()
                .map(|property| property.name.clone())
        };
        let witnesses: Vec<_> = selected(PropertyKind::Witness)
            .zip(&outcome.findings.witnesses)
            .map(|(name, seen)| Witness {
                name,
                reached: seen.is_some(),
                depth: seen.map(|seen| seen.depth).filter(|&depth| depth != 0),
            })
            .collect();
        let mut verdict = match outcome.ending {
            Ending::Decided(verdict) => verdict,
            Ending::Untraced(failure, _) => Verdict::Violation(failure.untraced()),
        };
        let covers_model = !matches!(search, Search::Replay(_) | Search::Continue { .. });
        if let Some(unseen) = witnesses.iter().find(|witness| !witness.reached)
            && covers_model
            && verdict == Verdict::Pass
        {
            let why = "no state that was reached satisfies it".to_owned();
            verdict = Verdict::Violation(
                Failure::new(&unseen.name, PropertyKind::Witness, why).untraced(),
            );
        }
        if let Verdict::Violation(violation) = &verdict
            && violation.trace.is_some()
        {
            outcome.counts.depth =
                Some(violation.fair_from.unwrap_or(violation.trace_len() as u32));
        }
        outcome.growth.sort_by_key(|part| Reverse(part.values()));
        let unevaluated =
            selected(PropertyKind::Quiescent).filter(|_| !outcome.findings.saw_quiescence);
        Report {
            unevaluated: if verdict == Verdict::Pass {
                unevaluated.collect()
            } else {
                Vec::new()
            },
            verdict,
            engine: matches!(search, Search::Exhaustive(_)).then_some(outcome.engine),
            counts: Progress {
                elapsed: self.pulse.elapsed(),
                ..outcome.counts
            },
            walks: outcome.walks,
            cut_walks: outcome.cut_walks,
            witnesses,
            coverage: outcome.coverage,
            growth: outcome.growth,
        }
    }
}

/// Makes `failure` the verdict, unless the search for its trace found one.
pub(crate) fn confirmed(mut outcome: Outcome, failure: Failure) -> Outcome {
    if !outcome.is_violation() {
        let mut violation = failure.untraced();
        violation.why += match outcome.ending {
            Ending::Decided(Verdict::Incomplete(_)) => " (the search for its trace was cut short)",
            _ => " (it did not happen again, so the core or a property is not repeatable)",
        };
        outcome.ending = violation.into();
    }
    outcome
}
