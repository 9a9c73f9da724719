//! Results for a person to read.

use std::collections::BTreeMap;

use anstyle::Style;
use clap_cargo::style::{ERROR, GOOD, LITERAL, WARN};

use super::{Event, Reason, Summary};
use crate::shell::Shell;
use crate::status::Status;

/// Lines of detail start under the text that follows the verb.
const INDENT: &str = "\n             ";

pub(super) fn print(shell: &Shell, event: &Event, name_package: bool, json: bool) {
    // There are hundreds of these, and nothing to do about them.
    let is_routine = outcome(event).is_some_and(|it| it != "same") && !shell.is_verbose();
    if event.status == Status::Pass && (shell.is_quiet() || is_routine) {
        return;
    }
    if let Some(diagnostic) = &event.diagnostic {
        shell.err(diagnostic.trim_end());
        if matches!(event.reason, Reason::Error | Reason::Purity) {
            return;
        }
    }
    let (style, verb) = look(event.status);
    let package = if name_package {
        format!(" ({})", event.package)
    } else {
        String::new()
    };
    let message = match event.diagnostic {
        Some(_) => "stopped by the error above".to_owned(),
        None => event.message.trim_end().replace('\n', INDENT),
    };
    let line = format_args!("{}{package}: {message}", event.title());
    shell.verb(style, event.verb.unwrap_or(verb), line);
    match &event.trace {
        Some(trace) if json => shell.err(trace),
        Some(trace) => shell.out(trace),
        None => {}
    }
}

pub(super) fn print_summary(shell: &Shell, events: &[Event], summary: &Summary) {
    let has_results = events
        .iter()
        .any(|event| !matches!(event.reason, Reason::Error | Reason::Task));
    if !has_results || (summary.status == Status::Pass && shell.is_quiet()) {
        return;
    }
    let (style, _) = look(summary.status);
    if let Some(tally) = tally(events) {
        shell.verb(style, "Mutants", tally);
    }
    shell.verb(
        style,
        "Summary",
        format_args!("{summary} in {:.2}s", summary.seconds),
    );
    let failures = || events.iter().filter(|event| event.status != Status::Pass);
    let repeatable = failures().filter_map(|event| Some((event, event.repeat.as_ref()?)));
    if let Some((event, command)) = repeatable.rev().max_by_key(|(event, _)| event.status) {
        shell.err(format_args!(
            "to repeat {}, run:\n    {LITERAL}{command}{LITERAL:#}",
            event.title()
        ));
    }
}

/// What came of a mutant.
fn outcome(event: &Event) -> Option<String> {
    event
        .field("outcome")
        .filter(|_| event.reason == Reason::Mutant)
}

/// How many mutants had each outcome, if any ran.
fn tally(events: &[Event]) -> Option<String> {
    let mut counts = BTreeMap::new();
    for (event, mut outcome) in events.iter().filter_map(|it| Some((it, outcome(it)?))) {
        if event.status == Status::Pass && ["missed", "incomplete"].contains(&&*outcome) {
            outcome += " and accepted";
        }
        *counts.entry(outcome).or_insert(0) += 1;
    }
    let parts = Vec::from_iter(
        counts
            .iter()
            .map(|(outcome, count)| format!("{count} {outcome}")),
    );
    (!parts.is_empty()).then(|| parts.join(", "))
}

fn look(status: Status) -> (Style, &'static str) {
    match status {
        Status::Pass => (GOOD, "Passed"),
        Status::Incomplete => (WARN, "Incomplete"),
        Status::Fail => (ERROR, "Failed"),
        Status::Error => (ERROR, "Error"),
    }
}
