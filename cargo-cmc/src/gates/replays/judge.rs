//! Running one replay file, and saying what came of it.

use std::path::{Path, PathBuf};
use std::time::Instant;

use cmc_build::{Error, Result};
use cmc_engine::replay::{ReplayFile, Replayed};
use cmc_engine::{ENGINE_PROPERTY, Verdict, Violation};
use cmc_trace::Detail;
use serde::Serialize;

use super::{Flags, target};
use crate::cores::BuiltCore;
use crate::gates::counterexample::{self, Destination, StallFields};
use crate::gates::{growth, twin_shortfall, variant};
use crate::interrupt;
use crate::plan::Subject;
use crate::report::{Event, Reason};
use crate::session::Session;
use crate::shell::counted;
use crate::status::Status;
use crate::worker::{self, Programs};
use crate::workspace::Package;

#[derive(Default, Serialize)]
struct Fields {
    verdict: &'static str,
    check: Option<String>,
    bug: Option<String>,
    property: Option<String>,
    why: Option<String>,
    #[serde(flatten)]
    stall: StallFields,
    /// The property that must fail for the replay to pass.
    violates: Option<String>,
    /// In the file.
    steps: usize,
    /// The first that cannot be taken any more.
    blocked_at: Option<usize>,
    blocked_why: Option<String>,
    /// How many further steps were searched in every way.
    continued: u32,
    distinct: Option<u128>,
    trace_len: Option<usize>,
    replay: Option<PathBuf>,
    html: Option<PathBuf>,
}

/// One file, and how to run and report it.
pub struct Trial<'a> {
    pub session: &'a Session,
    pub package: &'a Package,
    pub path: &'a Path,
    pub name: &'a str,
    pub flags: Flags<'a>,
    pub detail: Detail,
    /// Whether it runs as a regression test, and not because a command names it.
    pub is_committed: bool,
}

impl Trial<'_> {
    /// Runs the file on whichever of `cores` has its model, and emits the result.
    pub fn report(&self, file: &ReplayFile, cores: &[&BuiltCore]) {
        let started = Instant::now();
        let mut fields = Fields {
            check: self
                .flags
                .check
                .or(target::check_name(file))
                .map(str::to_owned),
            bug: self.flags.bug.map(str::to_owned),
            steps: file.steps.len(),
            ..Fields::default()
        };
        let mut event = match self.run(file, cores, &mut fields) {
            Ok(Some(event)) => event,
            Ok(None) => return,
            Err(_) if interrupt::requested() => self.event(Status::Incomplete, "interrupted"),
            Err(error) => self.package.error(Reason::Replay, self.name, &error),
        };
        fields.verdict = match event.status {
            Status::Pass | Status::Fail if fields.property.is_some() => "violation",
            Status::Pass | Status::Fail => "pass",
            Status::Incomplete => "incomplete",
            Status::Error => "error",
        };
        event
            .file
            .get_or_insert_with(|| std::path::absolute(self.path).unwrap_or_default());
        event.repeat.get_or_insert_with(|| self.command());
        event.seconds = started.elapsed().as_secs_f64();
        self.session.emit(event.with_fields(&fields));
    }

    fn event(&self, status: Status, message: impl std::fmt::Display) -> Event {
        Event::new(
            Reason::Replay,
            &self.package.name,
            self.name,
            status,
            message,
        )
    }

    /// Named after the file, with any subfolder of the committed ones.
    fn destination(&self) -> Destination {
        let file_name = self.path.file_name().unwrap_or_default().to_string_lossy();
        let name = self.name.strip_prefix(super::FOLDER).unwrap_or(&file_name);
        let stem = name.strip_suffix(".replay").unwrap_or(name);
        let parts: Vec<_> = ["replayed"]
            .into_iter()
            .chain(stem.split(['/', '.']))
            .collect();
        Destination::new(self.package, &parts, self.detail)
    }

    fn command(&self) -> String {
        counterexample::command(self.session, self.package, self.path, self.flags.bug)
    }

    /// The task that runs the file on a core, unless it shows a known bug.
    pub fn task(&self, file: &ReplayFile, core: &BuiltCore) -> Result<Option<worker::Replay>> {
        let (core, check) = target::check(self.session, file, &[core], None)?;
        let mut subject = Subject::new(
            self.session,
            core,
            &check,
            check.budgets,
            self.flags.overrides,
        )?;
        self.take_setup(&mut subject, file)?;
        Ok(self.known_bug(file).is_none().then(|| task(&subject, file)))
    }

    /// `None` if the variant is impure, which has then been reported.
    fn run(
        &self,
        file: &ReplayFile,
        cores: &[&BuiltCore],
        fields: &mut Fields,
    ) -> Result<Option<Event>> {
        let (session, flags) = (self.session, self.flags);
        let (core, check) = target::check(session, file, cores, flags.check)?;
        let mut subject = Subject::new(session, core, &check, check.budgets, flags.overrides)?;
        self.take_setup(&mut subject, file)?;

        let variant = match flags
            .bug
            .map(|name| variant::named(session, core, name, !flags.overrides.no_twin))
            .transpose()?
        {
            Some(None) => return Ok(None),
            variant => variant.flatten(),
        };
        let bugs = &self.package.manifest.bugs;
        subject.bug = bugs.iter().find(|bug| Some(bug.name.as_str()) == flags.bug);
        let code = variant.as_ref().unwrap_or(&core.shipping);
        let programs = code.programs(!flags.overrides.no_twin)?;

        let mut replayed = worker::ask(session, &programs, self.name, &task(&subject, file))?;
        let to = self.destination();
        let mut event = match &replayed.report.verdict {
            Verdict::Error(reason) => return Err(Error::new(reason)),
            Verdict::Violation(violation) => {
                // What would have stopped the trace later on is beside the point.
                let followed = replayed.resolved.actions.len();
                let chosen = violation
                    .fair_from
                    .map_or(violation.trace_len(), |it| it as usize);
                if chosen <= followed + 1 {
                    (replayed.resolved.blocked, replayed.continued) = (None, 0);
                }
                self.violated(&subject, &programs, violation, &to, fields)?
            }
            _ => self.clean(&subject, &programs, file, &replayed, &to, fields)?,
        };
        if let Some(name) = self.known_bug(file) {
            expect_violation(&mut event, name, fields);
        }
        if let Some(blocked) = replayed.resolved.blocked {
            event.add_line(&blocked);
            (fields.blocked_at, fields.blocked_why) = (Some(blocked.step), Some(blocked.why));
        }
        if replayed.continued > 0 {
            let (steps, states) = (replayed.continued, replayed.report.counts.distinct);
            let (steps, states) = (counted(steps, "step"), counted(states, "state"));
            let which = if replayed.report.verdict == Verdict::Pass {
                "every continuation"
            } else {
                "continuations"
            };
            event.add_line(format!(
                "searched {which} from there, up to {steps}: {states}"
            ));
            fields.distinct = Some(replayed.report.counts.distinct);
        }
        fields.continued = replayed.continued;
        let planted = file.context.as_ref().and_then(|it| it.origin.bug.as_ref());
        if let (Some(bug), None, Detail::EveryState) = (planted, flags.bug, self.detail) {
            event.add_line(format!(
                "it was recorded with the bug `{bug}` planted: see that with `--bug`"
            ));
        }
        counterexample::list_files(&mut event, &fields.replay, &fields.html);
        Ok(Some(event))
    }

    /// The property that a committed file must break, since it shows what its check `violates`.
    fn known_bug<'f>(&self, file: &'f ReplayFile) -> Option<&'f str> {
        let origin = &file.context.as_ref()?.origin;
        let mut checks = self.package.manifest.checks.iter();
        let check = checks.find(|it| Some(&*it.name) == origin.check.as_ref())?;
        let expected = check.violates.as_ref()?.as_str();
        (file.violates())
            .filter(|&name| self.is_committed && origin.bug.is_none() && name == expected)
    }

    /// Gives `subject` the file's setup, with the determinism gate on.
    fn take_setup(&self, subject: &mut Subject, file: &ReplayFile) -> Result<()> {
        let (recorded, overrides) = (file.setup(), self.flags.overrides);
        let other_cfg = overrides.cfg.iter().any(|(key, value)| {
            !recorded
                .cfg
                .split(',')
                .any(|it| it.split_once('=') == Some((key, value)))
        });
        let other_budgets = recorded.budgets.with(&overrides.environment.0) != recorded.budgets;
        if other_cfg || other_budgets && file.budgets.is_some() {
            let scope = crate::plan::scope(file.budgets, &file.cfg);
            return Err(Error::new(format!("the replay was recorded with {scope}"))
                .with_help("it runs with its own budgets and cfg: leave those flags out"));
        }
        (subject.setup.cfg, subject.setup.budgets) = (recorded.cfg, recorded.budgets);
        if !self.flags.properties.is_empty() {
            return subject.select(self.flags.properties);
        }
        // Other properties may come and go. Without the one that failed, the file tests nothing.
        let is_known = |name: &String| subject.model.properties.iter().any(|it| it.name == *name);
        let kept = recorded
            .properties
            .map(|names| names.into_iter().filter(is_known).collect::<Vec<_>>());
        let failed = file
            .violates()
            .filter(|name| *name != ENGINE_PROPERTY)
            .map(str::to_owned);
        subject.select(failed.as_slice()).map_err(|error| {
            error.with_help(
                "the replay is a test of it: edit its `violates` line, or delete the file",
            )
        })?;
        subject.setup.properties = kept.map(|kept| kept.into_iter().chain(failed).collect());
        Ok(())
    }

    fn violated(
        &self,
        subject: &Subject,
        programs: &Programs,
        violation: &Violation,
        to: &Destination,
        fields: &mut Fields,
    ) -> Result<Event> {
        let saved = counterexample::save_to(self.session, subject, programs, violation, to)?;
        let mut event = self.event(
            Status::Fail,
            counterexample::headline(violation, saved.trace_len),
        );
        if !saved.why.is_empty() {
            event.add_line(&saved.why);
        }
        saved.copy_replay(self.flags.trace_out)?;
        // Other properties were asked for, which only the new file records.
        event.repeat = saved
            .command(self.session, subject)
            .filter(|_| !self.flags.properties.is_empty());
        fields.stall = saved.stall_fields();
        event.trace = saved.trace;
        fields.property = Some(violation.property.clone());
        fields.why = Some(saved.why.clone());
        fields.trace_len = Some(saved.trace_len);
        (fields.replay, fields.html) = (saved.replay, saved.html);
        Ok(event)
    }

    fn clean(
        &self,
        subject: &Subject,
        programs: &Programs,
        file: &ReplayFile,
        Replayed {
            resolved, report, ..
        }: &Replayed,
        to: &Destination,
        fields: &mut Fields,
    ) -> Result<Event> {
        let unevaluated = file
            .violates()
            .filter(|name| report.unevaluated.iter().any(|it| it == name));
        let shortfall = match (&report.verdict, unevaluated) {
            (Verdict::Incomplete(limit), _) => Some(growth::cause(*limit).to_owned()),
            (_, Some(name)) => Some(format!(
                "{name} was never evaluated, since no state is quiescent"
            )),
            _ => twin_shortfall(self.flags.overrides, subject.core).map(str::to_owned),
        };
        let followed = counted(resolved.actions.len(), "step");
        let mut event = match shortfall {
            Some(reason) => self.event(Status::Incomplete, reason),
            None if resolved.blocked.is_some() => self.event(
                Status::Pass,
                format!("nothing fails, and it stops after {followed}"),
            ),
            None => self.event(Status::Pass, format!("nothing fails in its {followed}")),
        };
        fields.trace_len = Some(resolved.actions.len() + 1);
        if self.detail == Detail::EveryState && !interrupt::requested() {
            let task = worker::Tell {
                model: subject.model.name.clone(),
                setup: subject.setup.clone(),
                trace: resolved.actions.clone(),
            };
            let story = worker::ask(self.session, programs, self.name, &task)?;
            (fields.html, event.trace) = Some(to.tell(story, &self.command())?).unzip();
        }
        Ok(event)
    }
}

fn task(subject: &Subject, file: &ReplayFile) -> worker::Replay {
    worker::Replay {
        model: subject.model.name.clone(),
        setup: subject.setup.clone(),
        file: file.clone(),
        limits: subject.limits.clone(),
    }
}

/// Turns the result round, for a file in which `property` must fail.
fn expect_violation(event: &mut Event, property: &str, fields: &mut Fields) {
    fields.violates = Some(property.to_owned());
    if fields.property.as_deref() == Some(property) {
        (event.status, event.trace) = (Status::Pass, None);
        event.message.insert_str(0, "as expected, ");
    } else if event.status == Status::Pass {
        event.status = Status::Fail;
        event.add_line(format!(
            "its check expects {property} to fail; if the bug is fixed, remove `violates`"
        ));
    }
}
