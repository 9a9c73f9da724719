//! The searches, and what is done around each before its result can be trusted.

mod depth_first;
pub(crate) mod explicit;
mod guided;
mod ordered;
mod replay;
pub(crate) mod retrace;
mod shrink;
mod simulate;
mod threads;
mod world_set;

use std::cmp::Reverse;
use std::num::NonZeroUsize;
use std::thread;

use threads::Threads;

use crate::failure::Failure;
use crate::monitor::Monitor;
use crate::sandbox::{self, Oversight, TwinLink};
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
    pub monitor: &'a Monitor<'a>,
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

    /// A pass counts only once it has been audited in full.
    fn cut_audit_short(&mut self, limit: Limit) {
        if let Ending::Decided(Verdict::Pass) = self.ending {
            self.ending = limit.into();
        }
    }

    fn is_violation(&self) -> bool {
        matches!(self.ending, Ending::Decided(Verdict::Violation(_)))
    }
}

impl Run {
    /// Searches the model, and reports what was found.
    pub fn check(&self, search: &Search, limits: &Limits, controls: Controls) -> Report {
        let monitor = Monitor::new(limits, controls);
        let link = controls.twin.map(|twin| TwinLink::new(twin, &monitor));
        let cores = || thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let workers =
            limits
                .workers
                .map_or_else(cores, NonZeroUsize::get)
                .min(if sandbox::is_recovering() {
                    1
                } else {
                    MOST_WORKERS
                });
        let job = Job {
            run: self,
            limits,
            monitor: &monitor,
            twin: link.as_ref(),
            threads: &Threads::new(workers),
            workers,
            retracing: false,
        };
        let mut outcome = job.within_limits(|| job.search_and_audit(search));
        if let Some(fault) = sandbox::earlier_crash() {
            outcome = confirmed(outcome, Failure::engine(format!("a callback {fault}")));
        }
        job.report(search, outcome)
    }
}

impl<'a> Job<'a> {
    pub fn space(&self) -> Space<'a> {
        let (monitor, twin) = (Some(self.monitor), self.twin);
        Space::new(self.run, Oversight { monitor, twin })
    }

    /// Turns a search that could not go on into an incomplete one.
    fn within_limits(&self, search: impl FnOnce() -> Outcome) -> Outcome {
        Limit::catch(search).unwrap_or_else(|limit| {
            let counts = self.monitor.last_counts();
            Outcome::new(Err(limit.into()), counts, Findings::new(self.run))
        })
    }

    /// The outcome of a search for the trace of `failure`, which stands even if none is found.
    pub fn confirm(&self, failure: Failure, search: impl FnOnce() -> Outcome) -> Outcome {
        self.monitor.allow_overtime();
        confirmed(self.within_limits(search), failure)
    }

    fn search(&self, search: &Search, space: &mut Space<'a>) -> Outcome {
        match *search {
            Search::Exhaustive(Engine::Symbolic) => symbolic::search(self, space),
            Search::Exhaustive(_) if self.retracing || self.limits.coverage => {
                ordered::search(self, space, &[], None)
            }
            // Each crash then costs a process, and this search stops at the first.
            Search::Exhaustive(_) if sandbox::is_recovering() => {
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

    /// Searches, then makes sure that the steps which the search relied on were repeatable.
    fn search_and_audit(&self, search: &Search) -> Outcome {
        let mut space = self.space();
        let mut outcome = self.within_limits(|| self.search(search, &mut space));
        self.monitor.allow_overtime();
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
        let twin_result = || Limit::catch(|| self.twin.map_or(Ok(None), TwinLink::finish));

        if let Ending::Untraced(failure, steps) = &outcome.ending
            && twin_result() == Ok(Ok(None))
        {
            outcome = self.confirm(failure.clone(), || retrace::search(self, &space, *steps));
        }
        match (twin_result(), self.twin) {
            (Err(limit), _) => outcome.cut_audit_short(limit),
            (Ok(Err(error)), _) => outcome.ending = Ending::Decided(Verdict::Error(error)),
            (Ok(Ok(Some(difference))), Some(link)) => {
                drop(space);
                let waiting = link.waiting();
                let retrace = Job {
                    twin: Some(&waiting),
                    ..retrace
                };
                return self.confirm(difference.into(), || {
                    retrace.search(search, &mut retrace.space())
                });
            }
            _ if outcome.is_violation() => retrace.locate_crash(&mut outcome),
            _ => match Limit::catch(|| space.recheck()) {
                Ok(Some(failure)) => {
                    outcome = self.confirm(failure, || retrace.search(search, &mut space.afresh()));
                }
                Ok(None) => {}
                Err(limit) => outcome.cut_audit_short(limit),
            },
        }
        if matches!(outcome.ending, Ending::Decided(Verdict::Incomplete(_))) {
            outcome.growth = space.growth();
            // Channels are counted from cells, which the symbolic search does not make.
            let has_cells = outcome.engine != Engine::Symbolic;
            let is_known = |part: &Growth| has_cells || !matches!(part, Growth::Channel { .. });
            outcome.growth.retain(is_known);
        }
        outcome
    }

    /// Lets the twin say on which line the core crashed, if that is the violation.
    fn locate_crash(&self, outcome: &mut Outcome) {
        if let Ending::Decided(Verdict::Violation(violation)) = &mut outcome.ending
            && let Some(trace) = &violation.trace
            && let Some(link) = self.twin.filter(|link| link.has_unlocated_crash())
        {
            let waiting = link.waiting();
            let job = Job {
                twin: Some(&waiting),
                ..*self
            };
            let replayed = job.within_limits(|| replay::search(&job, &job.space(), trace));
            if let Ending::Decided(Verdict::Violation(again)) = replayed.ending
                && (again.kind, &again.trace) == (PropertyKind::Engine, &violation.trace)
            {
                violation.why = again.why;
            }
        }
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
                elapsed: self.monitor.elapsed(),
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
