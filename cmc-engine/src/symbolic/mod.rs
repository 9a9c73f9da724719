//! The symbolic search, which holds sets of worlds as decision diagrams.
//!
//! `docs/symbolic.md` explains it. From the bottom up: [`diagram`] knows only tuples of numbers,
//! [`model`] learns what the numbers do from the transition layer, and [`ops`] joins the two.

mod attempt;
mod diagram;
mod meter;
mod model;
mod nearest;
mod ops;
mod properties;
mod sweep;
mod trace;
mod turns;

use std::rc::Rc;

pub use turns::{auto, search};

use crate::failure::Failure;
use crate::search::{Ending, Job, Outcome, confirmed};
use crate::transition::cells::Cells;
use crate::walk::{Findings, Space};
use crate::{Engine, Limit, PropertyKind, Verdict};
use attempt::Attempt;
use meter::{Abort, Meter};
use model::{Order, Traffic};

fn refusal(why: &str) -> Ending {
    Ending::Decided(Verdict::Error(format!(
        "the symbolic search cannot {why}; use --engine explicit or --engine auto"
    )))
}

/// A symbolic search that can be run a little at a time.
struct Symbolic<'a> {
    job: &'a Job<'a>,
    space: &'a Space<'a>,
    cells: &'a Cells<'a>,
    meter: Rc<Meter<'a>>,
    traffic: Option<Traffic>,
    attempt: Option<Attempt<'a>>,
    /// Something that is known to fail. From then on, the search can only end in a violation.
    failure: Option<Failure>,
}

impl<'a> Symbolic<'a> {
    /// Fails with what it cannot do.
    fn new(job: &'a Job<'a>, space: &'a Space<'a>) -> Result<Self, String> {
        let Some(cells) = space.memo().map(|memo| &*memo.cells) else {
            return Err("check a direct-action model, whose world has no parts".to_owned());
        };
        let eventually = job.run.properties_of(PropertyKind::Eventually);
        if !eventually.is_empty() {
            let names = Vec::from_iter(eventually.iter().map(|property| &*property.name));
            return Err(format!(
                "check eventually properties ({})",
                names.join(", ")
            ));
        } else if job.limits.coverage {
            return Err("count coverage".to_owned());
        }
        Ok(Self {
            job,
            space,
            cells,
            meter: Rc::new(Meter::new(job.monitor)),
            traffic: None,
            attempt: None,
            failure: None,
        })
    }

    /// Does a little more. Must not be called again once it has ended.
    fn take_turn(&mut self) -> Option<Outcome> {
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
            Err(Abort::TooManyActions) => Err(refusal("count so many enabled actions")),
        };
        let findings = match self.attempt.take() {
            Some(attempt) => attempt.findings().clone(),
            None => Findings::new(self.job.run),
        };
        let outcome = Outcome {
            engine: Engine::Symbolic,
            ..Outcome::new(result, self.meter.counts.get(), findings)
        };
        Some(self.with_known_failure(outcome))
    }

    fn with_known_failure(&self, outcome: Outcome) -> Outcome {
        match self.failure.clone() {
            Some(failure) => confirmed(outcome, failure),
            None => outcome,
        }
    }

    fn advance(&mut self) -> Option<Result<(), Ending>> {
        if self.attempt.is_none() {
            let initial = match trace::start(&mut *self.space.walker()) {
                Ok(world) => world,
                Err(failure) => return Some(Err(failure.reached_by(Vec::new()).into())),
            };
            let sample = || Traffic::sample(self.space, self.cells, initial);
            let order = Order::new(
                self.traffic.get_or_insert_with(sample),
                self.job.run.nodes(),
            );
            let tools = (order, self.meter.clone());
            let attempt = Attempt::new(self.job, self.space, self.cells, tools, &initial);
            self.attempt = Some(attempt);
        }
        self.attempt.as_mut()?.take_turn()
    }
}
