//! Chooses a search and holds it to its limits, and audits its result before that is believed.

mod audit;
mod retrace;
mod shrink;
mod turns;

use std::cmp::Reverse;
use std::num::NonZeroUsize;
use std::sync::atomic::AtomicBool;

use cmc_heap::Identity;
pub use shrink::shrink;

use crate::failure::Failure;
use crate::guard::{earlier_crash, is_recovering};
use crate::monitor::{Monitor, OnProgress};
use crate::sandbox::{OTHER_HEADER, Twin, TwinLink};
use crate::search::{Ending, Job, Outcome, Threads};
use crate::{Limits, Progress, PropertyKind, Report, Run, Search, Tuning, Verdict, Witness};

/// More would use up the memory maps that a process may have.
const MOST_WORKERS: usize = 1024;

/// How a caller watches a search and takes part in it.
#[derive(Clone, Copy, Default)]
pub struct Controls<'a> {
    /// Once set, the search ends as incomplete.
    pub stop: Option<&'a AtomicBool>,
    /// Called about ten times a second.
    pub progress: Option<&'a OnProgress<'a>>,
    /// A second build of the core, which must agree on each different call.
    pub twin: Option<&'a dyn Twin>,
    /// Whether a call fails if it leaves another heap than it does without the selected mutant.
    /// A twin cannot tell, as it compares only the outputs of a core that has a heap.
    pub compares_mutant: bool,
    /// In place of [`Tuning::DEFAULT`].
    pub tuning: Option<&'a Tuning>,
}

/// Searches a model, and reports what was found.
pub fn check(run: &Run, search: &Search, limits: &Limits, controls: Controls) -> Report {
    let monitor = Monitor::new(limits, controls.stop, controls.progress);
    let link = controls.twin.map(|twin| TwinLink::new(twin, &monitor));
    let workers = (limits.workers).or_else(|| std::thread::available_parallelism().ok());
    let is_alone = is_recovering() || run.heaps.as_ref().is_some_and(|it| it.includes_engine);
    let workers = workers.filter(|_| !is_alone).map_or(1, NonZeroUsize::get);
    let workers = workers.min(MOST_WORKERS);
    // A replay reduces nothing, but must meet a false claim of symmetry again.
    let group = run.group.as_ref().filter(|_| {
        matches!(
            search,
            Search::Exhaustive(_) | Search::DepthFirst { .. } | Search::Replay(_)
        )
    });
    let job = Job {
        run,
        limits,
        tuning: controls.tuning.unwrap_or(&Tuning::DEFAULT),
        monitor: &monitor,
        twin: link.as_ref(),
        threads: &Threads::new(workers),
        workers,
        retracing: false,
        takes_fair_runs: !matches!(search, Search::Exhaustive(_))
            || run.budgets().lowers_live_steps(),
        group,
        compares_mutant: controls.compares_mutant,
        identity: match search {
            Search::Exhaustive(_) | Search::DepthFirst { .. } => Identity::Value,
            // A renamed heap has the same values, and may have another layout.
            _ if group.is_some() => Identity::Value,
            // These meet few states twice, so finer ones cost them less than an audit would.
            _ => Identity::Layout,
        },
    };
    let mut outcome = job.within_limits(|| audit::search(&job, search));
    if let Some(fault) = earlier_crash() {
        outcome = outcome.despite(Failure::engine(format!("a callback {fault}")));
    }
    report(&job, search, outcome)
}

fn report(job: &Job, search: &Search, mut outcome: Outcome) -> Report {
    let selected = |kind| job.run.properties_of(kind).iter().map(|it| it.name.clone());
    let witnesses = selected(PropertyKind::Witness).zip(&outcome.findings.witnesses);
    let witnesses = Vec::from_iter(witnesses.map(|(name, seen)| Witness {
        name,
        reached: seen.is_some(),
        depth: seen.map(|seen| seen.depth).filter(|&depth| depth != 0),
    }));
    let mut verdict = match outcome.ending {
        Ending::Decided(verdict) => verdict,
        Ending::Untraced(failure, _) => Verdict::Violation(failure.untraced()),
    };
    if let Verdict::Violation(violation) = &verdict
        && violation.kind == PropertyKind::Engine
        && violation.why.contains(OTHER_HEADER)
    {
        verdict = Verdict::Error(format!("the core {OTHER_HEADER}"));
    }
    if let Some(unseen) = witnesses.iter().find(|witness| !witness.reached)
        && !matches!(search, Search::Replay(_) | Search::Continue { .. })
        && verdict == Verdict::Pass
    {
        let why = "no state that was reached satisfies it".to_owned();
        let failure = Failure::new(&unseen.name, PropertyKind::Witness, why);
        verdict = Verdict::Violation(failure.untraced());
    }
    if let Verdict::Violation(violation) = &verdict
        && violation.trace.is_some()
    {
        outcome.counts.depth = Some(violation.fair_from.unwrap_or(violation.trace_len() as u32));
    }
    outcome.growth.sort_by_key(|part| Reverse(part.values()));
    let never_rested = verdict == Verdict::Pass && !outcome.findings.saw_quiescence;
    Report {
        unevaluated: Vec::from_iter(selected(PropertyKind::Quiescent).filter(|_| never_rested)),
        verdict,
        engine: matches!(search, Search::Exhaustive(_)).then_some(outcome.engine),
        counts: Progress {
            elapsed: job.monitor.elapsed(),
            ..outcome.counts
        },
        walks: outcome.walks,
        cut_walks: outcome.cut_walks,
        witnesses,
        coverage: outcome.coverage,
        growth: outcome.growth,
    }
}
