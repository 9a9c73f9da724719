//! `cargo cmc replay` of a law's counterexample.

use std::path::Path;
use std::time::Duration;

use cmc_build::Error;
use cmc_svcomp::{Replay, Replayed};
use serde::Serialize;

use super::Laws;
use crate::interrupt;
use crate::report::{Event, Reason, Trace};
use crate::session::Session;
use crate::status::Status;
use crate::workspace::Workspace;

/// CPU time for the run. No search with a usual budget finds a failure that takes longer.
const TIMEOUT: Duration = Duration::from_secs(300);

#[derive(Serialize)]
struct Fields<'a> {
    law: &'a str,
    expected: String,
    result: &'static str,
    needs_failed_allocation: bool,
    failure: Option<String>,
}

pub fn replay(session: &Session, workspace: &Workspace, file: &Path) -> miette::Result<()> {
    let replay = Replay::open(file).map_err(Error::new)?;
    let packages = Laws::of(workspace)?;
    let [selected] = &Laws::named(&packages, std::slice::from_ref(&replay.law))?[..] else {
        return Err(
            Error::new(format!("several packages have a law `{}`", replay.law))
                .with_help("choose one with `-p`")
                .into(),
        );
    };
    let law = selected
        .laws
        .stored
        .law(selected.name)
        .map_err(Error::new)?;
    let replayed = replay
        .run(&law, &selected.laws.builder, TIMEOUT, interrupt::flag())
        .map_err(Error::new)?;

    let mut trace: Vec<_> = (1..)
        .zip(replay.draws())
        .map(|(number, draw)| format!("{number:>4}. {draw}"))
        .collect();
    let (status, message, found) = match &replayed {
        Replayed::Fails {
            counterexample,
            stack,
        } => {
            trace.push(format!("fails: {}", counterexample.failure));
            trace.extend(
                stack
                    .iter()
                    .map(|frame| format!("      in {}", crate::shell::printable(frame))),
            );
            (
                Status::Fail,
                counterexample.to_string(),
                Some(counterexample),
            )
        }
        Replayed::Passes => (Status::Pass, "this input no longer fails".to_owned(), None),
        Replayed::Inconclusive(why) => (Status::Incomplete, why.clone(), None),
    };
    let event = Event::new(
        Reason::Law,
        &selected.package().name,
        &law.name,
        status,
        message,
    );
    session.emit(
        Event {
            trace: Some(Trace::Text(trace.join("\n"))),
            file: Some(law.harness.clone()),
            ..event
        }
        .with_fields(&Fields {
            law: &law.name,
            expected: law.expected.to_string(),
            result: if found.is_some() {
                "counterexample"
            } else {
                "not-found"
            },
            needs_failed_allocation: found.is_some_and(|found| found.needs_failed_allocation()),
            failure: found.map(|found| found.failure.to_string()),
        }),
    );
    Ok(())
}
