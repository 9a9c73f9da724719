//! Searching one law, and judging the result for the command that asked.

use std::path::Path;
use std::time::{Duration, Instant};

use cmc_svcomp::verdicts::{Conclusion, Verdict};
use cmc_svcomp::{Examination, Expected, Finding, Limits, Opinion, examine, second_opinion};
use serde::Serialize;

use super::Selected;
use crate::interrupt;
use crate::report::{Event, Reason};
use crate::session::Session;
use crate::status::Status;
use crate::workspace::shorten;

/// What is wanted of a law.
#[derive(Clone, Copy)]
pub enum Purpose {
    /// That it holds.
    Check,
    /// A counterexample.
    Bugs,
    /// That it does not contradict its task.
    Verdict(SecondChecker),
}

#[derive(Clone, Copy)]
pub struct SecondChecker {
    pub attempts: u32,
    pub timeout: Duration,
}

#[derive(Serialize)]
struct Fields<'a> {
    law: &'a str,
    expected: String,
    result: &'static str,
    needs_failed_allocation: bool,
    conclusion: String,
    failure: Option<String>,
    replay: Option<&'a Path>,
    runs: u64,
    failed: u64,
    timed_out: u64,
    discarded: u64,
    reached_end: u64,
    search_cpu_seconds: f64,
    second_checker: String,
}

impl Selected<'_> {
    /// Searches the law, saves its counterexample and reports. Nothing, once work should stop.
    pub fn search(&self, session: &Session, limits: Limits, purpose: Purpose) -> Option<Verdict> {
        if interrupt::requested() {
            return None;
        }
        let started = Instant::now();
        let mut verdict = self.verdict(limits);
        if let (Purpose::Verdict(second), Some(law), Ok(_), false) = (
            purpose,
            &verdict.law,
            &verdict.examination,
            interrupt::requested(),
        ) {
            // No precision can prove a law that has a counterexample.
            let attempts = if verdict.is_refuted() {
                second.attempts.min(1)
            } else {
                second.attempts
            };
            verdict.opinion = second_opinion(law, &self.laws.builder, attempts, second.timeout);
        }
        session.emit(Event {
            seconds: started.elapsed().as_secs_f64(),
            ..self.event(session, &verdict, purpose)
        });
        Some(verdict)
    }

    fn verdict(&self, limits: Limits) -> Verdict {
        let mut replay = None;
        let opened = self.laws.stored.law(self.name);
        let law = opened.as_ref().ok().cloned();
        // What an earlier search saved would pass for this one's.
        _ = std::fs::remove_dir_all(self.folder());
        let examination = opened.and_then(|law| {
            let examination = examine(&law, &self.laws.builder, limits, interrupt::flag())?;
            if let Finding::Counterexample(found) = &examination.finding {
                replay = Some(found.save(&law, &self.folder())?);
            }
            Ok(examination)
        });
        Verdict {
            name: self.name.to_owned(),
            law,
            examination,
            replay,
            opinion: Opinion::NotAsked,
        }
    }

    fn event(&self, session: &Session, verdict: &Verdict, purpose: Purpose) -> Event {
        let (status, verb) = judge(verdict, purpose);
        let package = self.package();
        let mut event = Event::new(
            Reason::Law,
            &package.name,
            self.name,
            status,
            verdict.summary(),
        );
        (event.verb, event.file) = (verb, verdict.law.as_ref().map(|law| law.harness.clone()));
        if matches!(purpose, Purpose::Check) && verdict.needs_failed_allocation() {
            event
                .add_line("importing it with `--malloc never-fails` leaves failed allocations out");
        }
        if contradicts_task(verdict) {
            event.add_line(
                "the task is expected to be false, so either its verdict or this proof is wrong",
            );
        }
        if verdict.opinion != Opinion::NotAsked {
            event.add_line(format_args!("Frama-C's Eva: {}", verdict.opinion));
        }
        if let Some(path) = &verdict.replay {
            let path = shorten(path).to_string_lossy();
            event.add_line(format_args!("saved as {path}"));
            event.repeat = Some(
                session
                    .repeat
                    .command(package.spec.as_deref(), &["replay", &path]),
            );
        }
        let tally = verdict
            .examination
            .as_ref()
            .map(|Examination { tally, .. }| *tally)
            .unwrap_or_default();
        event.with_fields(&Fields {
            law: self.name,
            expected: verdict.expected().to_string(),
            result: verdict.result(),
            needs_failed_allocation: verdict.needs_failed_allocation(),
            conclusion: verdict.conclusion().to_string(),
            failure: verdict
                .counterexample()
                .map(|found| found.failure.to_string()),
            replay: verdict.replay.as_deref(),
            runs: tally.runs,
            failed: tally.failed,
            timed_out: tally.timed_out,
            discarded: tally.discarded,
            reached_end: tally.reached_end,
            search_cpu_seconds: tally.cpu.as_secs_f64(),
            second_checker: verdict.opinion.to_string(),
        })
    }
}

/// Whether the law was proved although its task is expected to be false.
fn contradicts_task(verdict: &Verdict) -> bool {
    verdict.expected() == Expected::False && verdict.conclusion() == Conclusion::Disagrees
}

fn judge(verdict: &Verdict, purpose: Purpose) -> (Status, Option<&'static str>) {
    let Some(finding) = verdict.finding() else {
        return (Status::Error, None);
    };
    match (purpose, finding) {
        _ if contradicts_task(verdict) && !matches!(purpose, Purpose::Bugs) => {
            (Status::Fail, Some("Disagrees"))
        }
        (Purpose::Check, Finding::Counterexample(_)) => (Status::Fail, None),
        (Purpose::Check, Finding::Holds { .. }) => (Status::Pass, Some("Holds")),
        (Purpose::Check, Finding::NotFound { .. }) => (Status::Incomplete, None),
        (Purpose::Bugs, _) if verdict.is_refuted() => (Status::Pass, Some("Caught")),
        (_, Finding::NotFound { .. }) if interrupt::requested() => (Status::Incomplete, None),
        (Purpose::Bugs, _) => (Status::Fail, Some("Missed")),
        (Purpose::Verdict(_), _) => match verdict.conclusion() {
            Conclusion::Agrees => (Status::Pass, Some("Agrees")),
            Conclusion::NotConfirmed => (Status::Pass, Some("Unconfirmed")),
            Conclusion::NoVerdict => (Status::Pass, Some("Searched")),
            Conclusion::Disagrees => (Status::Fail, Some("Disagrees")),
        },
    }
}
