//! The symbolic search, which holds sets of worlds as decision diagrams.
//!
//! `docs/symbolic.md` explains it. From the bottom up: [`diagram`] knows only tuples of numbers,
//! [`encoding`] learns from the environment what the numbers do, and [`ops`] joins the two.

mod attempt;
mod cycles;
mod diagram;
mod encoding;
mod meter;
mod nearest;
mod ops;
mod properties;
mod slices;
mod trace;

use std::rc::Rc;

pub use attempt::MEASURED_STATES;

use crate::check::Findings;
use crate::explore::explorer;
use crate::failure::Failure;
use crate::search::{Ending, Job, Outcome};
use crate::space::{ActorSpace, Space};
use crate::{Engine, Limit, PropertyKind, Verdict};
use attempt::Attempt;
use encoding::{Order, Traffic};
use meter::{Abort, Meter};

fn refusal(what: &str) -> String {
    format!("the symbolic search cannot {what}; use --engine explicit or --engine auto")
}

/// A symbolic search that can be run a little at a time.
pub struct Symbolic<'a> {
    job: &'a Job<'a>,
    space: &'a Space<'a>,
    actors: &'a ActorSpace<'a>,
    pub meter: Rc<Meter<'a>>,
    traffic: Option<Traffic>,
    attempt: Option<Attempt<'a>>,
    /// Something that is known to fail. From then on, the search can only end in a violation.
    pub failure: Option<Failure>,
}

impl<'a> Symbolic<'a> {
    /// Fails with what it cannot do.
    pub fn new(job: &'a Job<'a>, space: &'a Space<'a>) -> Result<Self, String> {
        let Some(actors) = space.cache().map(|cache| &*cache.space) else {
            return Err(refusal(
                "check a direct-action model, whose world has no parts",
            ));
        };
        if job.takes_fair_runs && job.run.checks(PropertyKind::Eventually) {
            return Err(refusal(
                "hold eventually properties to a lowered `live-steps`",
            ));
        } else if job.group.is_some() {
            return Err(refusal("count orbits, as `symmetry` asks"));
        } else if job.limits.coverage {
            return Err(refusal("count coverage"));
        }
        Ok(Self {
            job,
            space,
            actors,
            meter: Rc::new(Meter::new(job.monitor)),
            traffic: None,
            attempt: None,
            failure: None,
        })
    }

    /// Does a little more. Must not be called again once it has ended.
    pub fn take_turn(&mut self) -> Option<Outcome> {
        let result = Abort::catch(|| self.advance());
        if self.failure.is_none() {
            self.failure = self.attempt.as_ref().and_then(Attempt::failure);
        }
        let result = match result {
            Ok(result) => result?,
            Err(Abort::NewChannel { src, dst }) => {
                self.traffic.get_or_insert_default().note(src, dst);
                self.attempt = None;
                return None;
            }
            Err(Abort::Limit(Limit::Time | Limit::Memory))
                if self.attempt.as_ref().is_some_and(Attempt::has_passed) =>
            {
                Ok(())
            }
            Err(Abort::Limit(limit)) => Err(limit.into()),
            Err(Abort::TooManyActions) => Err(Ending::Decided(Verdict::Error(refusal(
                "count so many enabled actions",
            )))),
        };
        let findings = match self.attempt.take() {
            Some(mut attempt) => attempt.findings().clone(),
            None => Findings::new(self.job.run),
        };
        let outcome = Outcome {
            engine: Engine::Symbolic,
            ..Outcome::new(result, self.meter.counts.get(), findings)
        };
        Some(self.with_known_failure(outcome))
    }

    pub fn with_known_failure(&self, outcome: Outcome) -> Outcome {
        match self.failure.clone() {
            Some(failure) => outcome.despite(failure),
            None => outcome,
        }
    }

    fn advance(&mut self) -> Option<Result<(), Ending>> {
        if self.attempt.is_none() {
            let initial = match trace::start(&mut *explorer(self.space)) {
                Ok(world) => world,
                Err(failure) => return Some(Err(failure.reached_by(Vec::new()).into())),
            };
            let sample = || Traffic::sample(self.space, self.actors, initial);
            let order = Order::new(
                self.traffic.get_or_insert_with(sample),
                self.job.run.nodes(),
            );
            let tools = (order, self.meter.clone());
            let attempt = Attempt::new(self.job, self.space, self.actors, tools, &initial);
            self.attempt = Some(attempt);
        }
        self.attempt.as_mut()?.take_turn()
    }
}
