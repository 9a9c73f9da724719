//! The bug gate: each planted bug must be caught, or the checks have a hole.

mod baseline;
mod miss;
mod trial;

use std::path::PathBuf;
use std::time::Instant;

use cmc_build::manifest::Bug;
use cmc_build::{Error, Result};
use serde::Serialize;

pub use baseline::{Baselines, Pass};
pub use miss::Miss;
pub use trial::Trial;

use super::variant::{SPELLING, Variant};
use super::{Request, twin_shortfall};
use crate::cores::Code;
use crate::interrupt;
use crate::plan::{PlannedBug, Subject};
use crate::report::{Event, Reason, Trace};
use crate::session::Session;
use crate::status::Status;
use crate::workspace::Package;

/// What fails first in a variant that is impure.
pub(super) const PURITY_PROPERTY: &str = "cmc:purity";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Caught,
    Missed,
    WrongProperty,
    NotPlanted,
    BaselineFailed,
    /// The run was stopped before there was one.
    Interrupted,
    #[default]
    Error,
}

/// How a bug fared. Except for the message, these are the fields of its JSON.
#[derive(Default, Serialize)]
pub struct Judgement {
    pub outcome: Outcome,
    #[serde(skip)]
    pub message: String,
    /// The trace of a failure that nobody planted.
    #[serde(skip)]
    pub trace: Option<Trace>,
    /// The property that failed or, if none did, the one that should have.
    pub property: String,
    pub violates: String,
    pub check: Option<String>,
    /// `search` or `simulation`.
    pub missed_by: Option<&'static str>,
    /// Why it was missed.
    pub cause: Option<miss::Cause>,
    pub distinct: Option<u128>,
    pub trace_len: Option<usize>,
    /// The steps that the simulation took; `None` if it did not run.
    pub sim_steps: Option<u128>,
    pub replay: Option<PathBuf>,
    pub html: Option<PathBuf>,
}

impl Judgement {
    fn new(bug: &Bug, outcome: Outcome, message: impl Into<String>) -> Self {
        Self {
            outcome,
            message: message.into(),
            property: bug.violates.to_string(),
            violates: bug.violates.to_string(),
            check: bug.check.as_ref().map(ToString::to_string),
            ..Self::default()
        }
    }

    /// `half` is `search` or `simulation`.
    fn missed(bug: &Bug, half: &'static str, miss: Miss) -> Self {
        Self {
            missed_by: Some(half),
            cause: Some(miss.cause),
            ..Self::new(bug, Outcome::Missed, miss.message)
        }
    }

    pub fn event(mut self, package: &Package, bug: &Bug) -> Event {
        let (status, verb, name) = match self.outcome {
            Outcome::Caught => (Status::Pass, Some("Caught"), ""),
            Outcome::Missed => (Status::Fail, None, "missed: "),
            Outcome::WrongProperty => (Status::Fail, None, "wrong-property: "),
            Outcome::NotPlanted => (Status::Fail, None, "not-planted: "),
            Outcome::BaselineFailed => (Status::Fail, None, "baseline-failed: "),
            Outcome::Interrupted => (Status::Incomplete, None, ""),
            Outcome::Error => (Status::Error, None, ""),
        };
        let event = Event::new(
            Reason::Bug,
            &package.name,
            &bug.name,
            status,
            format!("{name}{}", self.message),
        );
        Event {
            verb,
            trace: self.trace.take(),
            ..event
        }
        .with_fields(&self)
    }
}

/// Judges the bugs side by side. `passes` are searches of the shipping code that need no repeat.
pub fn run_all(session: &Session, request: &Request, bugs: &[PlannedBug], passes: Vec<Pass>) {
    let baselines = Baselines::new(passes);
    session.jobs.map_wide(bugs, request.width(), |planned| {
        report(session, planned, || {
            let subject = subject(session, request, planned)?;
            let judgement = match plant(session, request, planned)? {
                Ok(code) => {
                    Trial::new(session, request, &subject, planned.bug, &code)?.judge(&baselines)?
                }
                Err(judgement) => *judgement,
            };
            let mut event = judgement.event(planned.core.package, planned.bug);
            // The twin might have shown that the variant breaks a rule of the engine first.
            let shortfall = twin_shortfall(request.overrides, planned.core);
            if let (Status::Pass, Some(reason)) = (event.status, shortfall) {
                (event.status, event.verb) = (Status::Incomplete, None);
                event.add_line(reason);
            }
            Ok(event)
        });
    });
}

/// Emits the event that `work` gives for a bug, or else its error.
pub fn report(session: &Session, planned: &PlannedBug, work: impl FnOnce() -> Result<Event>) {
    let (package, bug) = (planned.core.package, planned.bug);
    let started = Instant::now();
    let result = if interrupt::requested() {
        Err(Error::new("interrupted"))
    } else {
        work()
    };
    let mut event = result.unwrap_or_else(|error| {
        if interrupt::requested() {
            return Judgement::new(bug, Outcome::Interrupted, "interrupted").event(package, bug);
        }
        let event = package.error(Reason::Bug, &bug.name, &error);
        event.with_fields(&Judgement::new(bug, Outcome::Error, ""))
    });
    event.seconds = started.elapsed().as_secs_f64();
    event.repeat = Some(
        session
            .repeat
            .budget_command(package.spec.as_deref(), &["bugs", &bug.name]),
    );
    session.emit(package.locate(event, &bug.name));
}

/// The event for a bug whose core did not build.
pub fn not_run(package: &Package, bug: &Bug, message: &str) -> Event {
    Judgement::new(bug, Outcome::Error, message).event(package, bug)
}

/// A bug's check, narrowed to the property that the bug must break.
pub fn subject<'a>(
    session: &Session,
    request: &Request,
    planned: &'a PlannedBug,
) -> Result<Subject<'a>> {
    let PlannedBug { core, check, bug } = planned;
    let mut subject = Subject::new(session, core, check, bug.budgets, request.overrides)?;
    let (manifest, checked) = (&core.package.manifest, subject.properties());
    if !checked.contains(&bug.violates.as_str()) {
        if subject
            .model
            .properties
            .iter()
            .all(|it| it.name != *bug.violates)
        {
            return Err(manifest.unknown("property", &bug.violates, checked));
        }
        let problem = format!(
            "the check `{}` does not check `{}`",
            check.name, bug.violates
        );
        return Err(manifest
            .error(bug.violates.span(), problem)
            .with_help("add it to the check's `properties`"));
    }
    subject.setup.properties = Some(vec![bug.violates.to_string()]);
    subject.bug = Some(bug);
    Ok(subject)
}

/// Builds a variant. One that equals the shipping code or is impure is judged without a search.
pub fn plant(
    session: &Session,
    request: &Request,
    planned: &PlannedBug,
) -> Result<Result<Code, Box<Judgement>>> {
    let PlannedBug { core, bug, .. } = planned;
    Ok(
        match Variant::build(session, core, bug, request.wants_twin())? {
            Variant::Pure(code) => Ok(*code),
            Variant::NotPlanted => {
                let message = format!("the variant's code equals the shipping code\n{SPELLING}");
                Err(Judgement::new(bug, Outcome::NotPlanted, message).into())
            }
            Variant::Impure(scan) => {
                let message = format!("the variant is {}", scan.message);
                Err(Box::new(Judgement {
                    property: PURITY_PROPERTY.to_owned(),
                    ..Judgement::new(bug, Outcome::WrongProperty, message)
                }))
            }
        },
    )
}
