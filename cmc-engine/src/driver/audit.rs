//! Runs a search, then makes sure that the steps which it relied on were repeatable.

use cmc_heap::Identity;

use super::{retrace, turns};
use crate::guard::is_recovering;
use crate::liveness::complete_stall;
use crate::sandbox::TwinLink;
use crate::search::{Ending, Job, Outcome};
use crate::search::{depth_first, explicit, guided, ordered, replay, simulate};
use crate::space::Space;
use crate::{Engine, Growth, Limit, Limits, PropertyKind, Search, Stall, Verdict, Violation};

/// How many random walks follow an exhaustive search that could not finish.
const LAST_WALKS: u64 = 32;
const EARLY_FAULT_STATES: u64 = 1 << 12;

fn unaudited<'a>(job: &Job<'a>, search: &Search, space: &mut Space<'a>) -> Outcome {
    match *search {
        Search::Exhaustive(Engine::Symbolic) => turns::symbolic(job, space),
        // While recovering, each crash costs a process, and this search stops at the first.
        Search::Exhaustive(_) if job.retracing || job.limits.coverage || is_recovering() => {
            ordered::search(job, space, &[], None)
        }
        Search::Exhaustive(Engine::Explicit) => explicit::search(job, space, &mut |_| true),
        Search::Exhaustive(Engine::Auto) => turns::auto(job, space),
        Search::DepthFirst { bound } => depth_first::search(job, space, bound),
        Search::Simulate { seed, walks, depth } => simulate::search(job, space, seed, walks, depth),
        Search::Guided { seed, steps } => guided::search(job, space, seed, steps),
        Search::Replay(ref actions) => replay::search(space, actions),
        Search::Continue { ref prefix, steps } => ordered::search(job, space, prefix, Some(steps)),
    }
}

pub fn search(job: &Job, search: &Search) -> Outcome {
    let mut space = job.space();
    let mut outcome = job.within_limits(|| unaudited(job, search, &mut space));
    if job.identity == Identity::Value && !outcome.is_incomplete() {
        match Limit::catch(|| space.are_merges_sound()) {
            Ok(true) => {}
            Ok(false) => {
                drop(space);
                let identity = Identity::Layout;
                return self::search(&Job { identity, ..*job }, search);
            }
            Err(limit) => cut_short(&mut outcome, limit),
        }
    }
    if job.limits.verdict_only
        && (outcome.is_violation() || matches!(outcome.ending, Ending::Untraced(..)))
    {
        return outcome;
    }
    job.monitor.allow_overtime();
    // A space that took the symbolic search may be too large for any other to retrace.
    let search = match outcome.engine {
        Engine::Symbolic => &Search::Exhaustive(Engine::Symbolic),
        _ => search,
    };
    let (workers, retracing) = (1, true);
    let again = Job {
        workers,
        retracing,
        ..*job
    };
    let twin_result = || Limit::catch(|| job.twin.map_or(Ok(None), TwinLink::finish));

    if let Ending::Untraced(failure, steps) = &outcome.ending
        && twin_result() == Ok(Ok(None))
    {
        outcome = job.confirm(failure.clone(), || retrace::search(job, &space, *steps));
    }
    match (twin_result(), job.twin) {
        (Err(limit), _) => cut_short(&mut outcome, limit),
        (Ok(Err(error)), _) => outcome.ending = Ending::Decided(Verdict::Error(error)),
        (Ok(Ok(Some(difference))), Some(link)) => {
            drop(space);
            let twin = Some(&link.waiting());
            let again = Job { twin, ..again };
            return job.confirm(difference.into(), || {
                unaudited(&again, search, &mut again.space())
            });
        }
        _ if outcome.is_violation() => locate_crash(&again, &mut outcome),
        _ => match Limit::catch(|| space.recheck()) {
            Ok(Some(failure)) => {
                outcome = job.confirm(failure, || {
                    unaudited(&again, search, &mut space.without_cache())
                });
            }
            Ok(None) => {}
            Err(limit) => cut_short(&mut outcome, limit),
        },
    }
    if let Ending::Decided(Verdict::Violation(violation)) = &mut outcome.ending {
        // At a limit, the way to the cycle stands alone.
        let _ = Limit::catch(|| {
            complete_stall(&space, violation);
            prefer_early_faults(job, violation);
        });
    }
    if job.limits.verdict_only {
        return outcome;
    } else if outcome.is_incomplete() {
        walk_fairly(job, &mut outcome);
    }
    if outcome.is_incomplete() {
        outcome.growth = space.growth();
        // Channels are counted from cells, which the symbolic search does not make.
        let has_cells = outcome.engine != Engine::Symbolic;
        (outcome.growth).retain(|part| has_cells || !matches!(part, Growth::Channel { .. }));
    }
    outcome
}

/// Of the shortest ways to stop short of the goal, libcmc gives one whose faults come first. Where
/// that is quickly found, so does this.
fn prefer_early_faults(job: &Job, violation: &mut Violation) {
    if !job.takes_fair_runs && violation.stall == Some(Stall::Stopped) {
        let limits = &Limits {
            max_states: Some(EARLY_FAULT_STATES),
            ..Limits::default()
        };
        let job = Job {
            limits,
            takes_fair_runs: true,
            group: None,
            twin: None,
            ..*job
        };
        let steps = violation.fair_from.map(|depth| depth - 1);
        if let Ending::Decided(Verdict::Violation(other)) =
            ordered::search(&job, &job.space(), &[], steps).ending
            && (other.stall, other.trace_len()) == (violation.stall, violation.trace_len())
        {
            *violation = other;
        }
    }
}

/// Cycles are looked for only in a whole space. A core that counts for ever and never meets its goal
/// has none, but a fair run shows what is wrong with it.
fn walk_fairly(job: &Job, outcome: &mut Outcome) {
    let is_exhausted = matches!(
        outcome.ending,
        Ending::Decided(Verdict::Incomplete(
            Limit::Time | Limit::Memory | Limit::States
        ))
    );
    if is_exhausted && !job.takes_fair_runs && job.run.checks(PropertyKind::Eventually) {
        let job = &Job {
            takes_fair_runs: true,
            group: None,
            twin: None,
            ..*job
        };
        let walked = job.within_limits(|| {
            simulate::search(job, &mut job.space(), 0, LAST_WALKS, Search::DEFAULT_DEPTH)
        });
        if let Ending::Decided(Verdict::Violation(violation)) = walked.ending
            && violation.kind == PropertyKind::Eventually
        {
            outcome.ending = Violation {
                seed: None,
                ..violation
            }
            .into();
        }
    }
}

/// A pass counts only once it has been audited in full.
fn cut_short(outcome: &mut Outcome, limit: Limit) {
    if let Ending::Decided(Verdict::Pass) = outcome.ending {
        outcome.ending = limit.into();
    }
}

/// Lets the twin say on which line the core crashed, if that is the violation.
fn locate_crash(job: &Job, outcome: &mut Outcome) {
    if let Ending::Decided(Verdict::Violation(violation)) = &mut outcome.ending
        && let Some(trace) = &violation.trace
        && let Some(link) = job.twin.filter(|link| link.has_unlocated_crash())
    {
        let twin = Some(&link.waiting());
        let replayed = job.within_limits(|| replay::search(&Job { twin, ..*job }.space(), trace));
        if let Ending::Decided(Verdict::Violation(again)) = replayed.ending
            && (again.kind, &again.trace) == (PropertyKind::Engine, &violation.trace)
        {
            violation.why = again.why;
        }
    }
}
