//! How the symbolic search shares its time with the explicit one.
//!
//! Turns are dealt by counts of states and of work, never by the clock, so the same search ends
//! first on every run and with any number of workers.

use super::retrace;
use crate::search::{Ending, Job, Outcome, explicit};
use crate::space::Space;
use crate::symbolic::{MEASURED_STATES, Symbolic};
use crate::{Engine, Limit, Tuning, Verdict};

/// The symbolic search finds states in bursts, between which it checks them. So once it is seen
/// to be the faster, it keeps the lead until it has done this many times the work.
const LEAD_LASTS: u64 = 16;
/// The symbolic search gets one part of the time to this many, until it leads.
const TRIAL_SHARE: u64 = 5;
/// Then the explicit search gets one part to this many, as it is the quicker to a shallow failure.
const SCOUT_SHARE: u64 = 16;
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
            contender.work_until(|it| it.work_for(scout.distinct) * SCOUT_SHARE);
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
        contender.work_until(|contender| contender.allowance(counts.distinct));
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
    /// The work up to which it counts as the faster search.
    leads_until: u64,
    ended: Option<Outcome>,
}

impl<'a> Contender<'a> {
    fn new(symbolic: Symbolic<'a>, tuning: &'a Tuning) -> Self {
        Self {
            symbolic,
            tuning,
            leads_until: 0,
            ended: None,
        }
    }

    fn work_until(&mut self, allowance: impl Fn(&Self) -> u64) {
        let meter = self.symbolic.meter.clone();
        while self.ended.is_none() && meter.work() < allowance(self) {
            self.ended = self.symbolic.take_turn();
            if self.work_for(meter.counts.get().distinct) >= meter.work() {
                self.leads_until = meter.work().saturating_mul(LEAD_LASTS);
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
    fn allowance(&self, explicit_states: u128) -> u64 {
        if explicit_states <= self.tuning.probe_states {
            return 0;
        }
        let explicit_work = self.work_for(explicit_states);
        let least = match self.symbolic.failure {
            Some(_) => explicit_work,
            None => explicit_work / TRIAL_SHARE,
        };
        let most = match explicit_states {
            ..=MEASURED_STATES => explicit_work * SCOUT_SHARE,
            // From here on, scouting would mostly cost memory.
            _ => u64::MAX,
        };
        self.leads_until.clamp(least, most)
    }

    /// The work that counts as some states of the explicit search.
    fn work_for(&self, states: u128) -> u64 {
        u64::try_from(states.saturating_mul(100) / self.tuning.states_per_100_work)
            .unwrap_or(u64::MAX)
    }
}
