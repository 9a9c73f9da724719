//! JUnit XML: a suite for each package, and a case for each result.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use anstream::adapter::strip_str;
use cmc_build::{Error, Result, files};
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::{Event, Reason, Summary, Trace};
use crate::status::Status;

pub(super) fn write(path: &Path, events: &[Event], summary: &Summary) -> Result<()> {
    // A run cut short between two cases must not read as a clean one.
    let cut_short = crate::interrupt::requested().then(|| {
        Event::new(
            Reason::Error,
            "",
            "",
            Status::Incomplete,
            "the run was interrupted",
        )
    });
    let mut suites = BTreeMap::new();
    for event in events
        .iter()
        .chain(&cut_short)
        .filter(|event| event.reason.is_case())
    {
        let package = if event.package.is_empty() {
            "cargo-cmc"
        } else {
            &event.package
        };
        let suite = suites
            .entry(package)
            .or_insert_with(|| TestSuite::new(package));
        suite.add_test_case(case(package, event));
    }
    let mut report = Report::new("cargo-cmc");
    report
        .set_time(duration(summary.seconds))
        .add_test_suites(suites.into_values());
    let xml = report
        .to_string()
        .map_err(|it| Error::new(format!("cannot write JUnit: {it}")))?;
    files::write(path, xml)
}

fn case(package: &str, event: &Event) -> TestCase {
    let mut status = match event.status {
        Status::Pass => TestCaseStatus::success(),
        Status::Fail => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Status::Incomplete | Status::Error => TestCaseStatus::non_success(NonSuccessKind::Error),
    };
    let trace = event.trace.as_ref().map(Trace::brief);
    let parts = [
        event.diagnostic.as_ref().or(Some(&event.message)),
        trace.as_ref(),
        event
            .repeat
            .as_ref()
            .filter(|_| event.status != Status::Pass),
    ];
    let parts: Vec<_> = parts
        .into_iter()
        .flatten()
        .map(|it| strip_str(it).to_string())
        .collect();
    // XML allows these two nowhere, not even escaped.
    let clean = |text: &str| text.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    let text = clean(&parts.join("\n"));
    status
        .set_message(clean(event.headline()))
        .set_description(&text);

    let name = if event.name.is_empty() {
        event.title()
    } else {
        event.name.clone()
    };
    let mut case = TestCase::new(name, status);
    case.set_classname(format!("{package}.{}", event.reason.name()));
    case.set_time(duration(event.seconds));
    if event.status == Status::Pass {
        case.set_system_out(text);
    }
    case
}

fn duration(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds).unwrap_or_default()
}
