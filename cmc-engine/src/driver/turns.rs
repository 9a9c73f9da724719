//! How the symbolic search shares its time with the explicit one.
//!
//! Turns are dealt by counts of states and of work, never by the clock, so the same search ends
//! first on every run and with any number of workers.

use super::retrace;
use crate::search::{Ending, Job, Outcome, explicit};
use crate::space::Space;
use crate::symbolic::{MEASURED_STATES, Symbolic};
use crate::{Engine, Limit, Progress, Tuning, Verdict};

/// The two searches share the time equally when the symbolic one finds states at this fraction of
/// the other's speed, as it tends to speed up. Its share goes with the cube of that speed.
const EVEN_SPEED: f64 = 0.7;
/// Each search gets at least one part of the time to this many. The explicit search is the quicker
/// to a shallow failure, and the symbolic search may only be slow to start.
const LEAST_SHARE: u64 = 16;
/// The symbolic search's least share once the explicit one is taking much memory.
const LATE_SHARE: u64 = 4;
/// Less work than this says little about speed.
const FIRST_JUDGED_WORK: u64 = 1 << 17;
/// When the symbolic search was asked for, the explicit one goes no further than this many states.
const SCOUTED_STATES: u128 = 1 << 21;

/// Searches symbolically, or says why it cannot. The explicit search only scouts for shallow
/// failures, which saturation can take long to come to.
pub fn symbolic(job: &Job, space: &Space) -> Outcome {
    let mut contender = match Symbolic::new(job, space) {
        Ok(symbolic) => Contender::new(symbolic, job.tuning),
        Err(why) => return job.refuse(why),
    };
    contender.work_until(|_| job.tuning.work_before_scouting);
    if contender.ended.is_none() && !job.limits.depend_on_order() {
        let scouted = explicit::search(job, space, &mut |scout| {
            contender.work_until(|it| it.explicit_work(scout) * LEAST_SHARE);
            contender.ended.is_none() && scout.distinct < SCOUTED_STATES
        });
        if let Ending::Untraced(failure, steps) = scouted.ending {
            return Outcome {
                engine: Engine::Symbolic,
                ..job.confirm(failure, || retrace::search(job, space, steps))
            };
        }
    }
    contender.finish()
}

/// Runs both searches, and gives most of the time to the one that finds states faster.
pub fn auto(job: &Job, space: &Space) -> Outcome {
    let (Ok(symbolic), false) = (Symbolic::new(job, space), job.limits.depend_on_order()) else {
        return explicit::search(job, space, &mut |_| true);
    };
    let mut contender = Contender::new(symbolic, job.tuning);
    let by_states = explicit::search(job, space, &mut |counts| {
        contender.work_until(|contender| contender.allowance(counts));
        !contender.ended.as_ref().is_some_and(is_final)
    });
    if let Ending::Decided(Verdict::Incomplete(Limit::Memory)) = by_states.ending {
        contender.work_until(|_| u64::MAX);
    }
    match contender.ended {
        Some(by_sets) if is_final(&by_sets) => by_sets,
        Some(by_sets)
            if by_states.is_incomplete()
                && by_sets.is_incomplete()
                && by_sets.counts.distinct > by_states.counts.distinct =>
        {
            by_sets
        }
        _ if matches!(by_states.ending, Ending::Untraced(..)) => by_states,
        _ => contender.symbolic.with_known_failure(by_states),
    }
}

/// Whether the explicit search could add nothing to it.
fn is_final(outcome: &Outcome) -> bool {
    match &outcome.ending {
        Ending::Decided(Verdict::Pass) => true,
        Ending::Decided(Verdict::Violation(violation)) => violation.trace.is_some(),
        _ => false,
    }
}

/// The symbolic search, with how it has done so far.
struct Contender<'a> {
    symbolic: Symbolic<'a>,
    tuning: &'a Tuning,
    /// The most that its states have come to, over the square root of its work. It finds states in
    /// bursts and checks them in between, so a burst is remembered, and fades as it works on.
    best_burst: f64,
    ended: Option<Outcome>,
}

impl<'a> Contender<'a> {
    fn new(symbolic: Symbolic<'a>, tuning: &'a Tuning) -> Self {
        Self {
            symbolic,
            tuning,
            best_burst: 0.0,
            ended: None,
        }
    }

    fn work_until(&mut self, allowance: impl Fn(&Self) -> u64) {
        let meter = self.symbolic.meter.clone();
        while self.ended.is_none() && meter.work() < allowance(self) {
            self.ended = self.symbolic.take_turn();
            if meter.work() >= FIRST_JUDGED_WORK {
                let burst = meter.counts.get().distinct as f64 / (meter.work() as f64).sqrt();
                self.best_burst = self.best_burst.max(burst);
            }
        }
    }

    fn finish(mut self) -> Outcome {
        loop {
            if let Some(outcome) = self.ended.take().or_else(|| self.symbolic.take_turn()) {
                return outcome;
            }
        }
    }

    /// The work that the symbolic search may have done by now.
    fn allowance(&self, explicit: &Progress) -> u64 {
        if explicit.distinct <= self.tuning.probe_states {
            return 0;
        }
        let work = self.explicit_work(explicit);
        let states_per_work = self.best_burst / (self.symbolic.meter.work() as f64 + 1.0).sqrt();
        let speed = states_per_work * work as f64 / explicit.distinct as f64 / EVEN_SPEED;
        let (least, most) = match explicit.distinct {
            ..=MEASURED_STATES => (work / LEAST_SHARE, work * LEAST_SHARE),
            _ => (work / LATE_SHARE, u64::MAX),
        };
        let least = self.symbolic.failure.as_ref().map_or(least, |_| work);
        ((work as f64 * speed * speed * speed) as u64).clamp(least, most)
    }

    /// What the explicit search has done, in the units of the symbolic one.
    fn explicit_work(&self, counts: &Progress) -> u64 {
        counts.generated as u64 + counts.distinct as u64 * self.tuning.work_per_state
    }
}
