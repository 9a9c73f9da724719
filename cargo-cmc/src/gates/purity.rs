//! The purity gate's results.

use std::time::Instant;

use cmc_build::Result;
use cmc_build::purity::{Finding, Rule};
use serde::Serialize;

use crate::cores::{BuiltCore, Code};
use crate::report::{Event, Reason};
use crate::session::Session;
use crate::shell::{self, counted};
use crate::status::Status;
use crate::worker::{self, ScanModels, ScannedModels};
use crate::workspace::shorten;

#[derive(Serialize)]
struct FindingFields<'a> {
    rule: Rule,
    call_path: &'a [String],
}

#[derive(Serialize)]
struct CoreFields<'a> {
    profile: &'a str,
    object: &'a std::path::Path,
    sha256: &'a str,
}

/// Scans a core's shipping code, reports on it, and says whether it is pure.
pub fn scan_core(session: &Session, core: &BuiltCore) -> Result<bool> {
    let started = Instant::now();
    let findings = core.shipping.scan()?;
    let (package, name) = (core.package, &core.core().name);
    let mut event = report_findings(session, &package.name, name, &findings);

    let (identity, profile) = (core.shipping.identity(), &session.options.profile);
    event.message += &format!("; {profile} build, sha256 {}", identity.sha256);
    if session.shell.is_verbose() {
        event.add_line(shorten(&identity.file).display());
    }
    if findings.is_empty() && core.lacks_sources() {
        (event.status, event.verb) = (Status::Incomplete, None);
        event.add_line(
            "its source rules were not checked: list `sources`, or write `sources = false`",
        );
    }
    event.seconds = started.elapsed().as_secs_f64();
    event.repeat = Some(session.repeat.command(package.spec.as_deref(), &["purity"]));
    let fields = CoreFields {
        profile,
        object: &identity.file,
        sha256: &identity.sha256,
    };
    session.emit(package.locate(event, name).with_fields(&fields));
    Ok(findings.is_empty())
}

/// Scans the callbacks of a core's models, once they are linked with `code`, which is pure.
pub fn scan_callbacks(session: &Session, core: &BuiltCore, code: &Code) -> Result<ScannedModels> {
    let programs = code.programs(false)?;
    let mut scanned = worker::ask(session, &programs, &core.core().name, &ScanModels)?;
    let (findings, root) = (scanned.findings.into_iter(), core.package.manifest.root());
    scanned.findings = findings.map(|it| it.compiled_in(root)).collect();
    Ok(scanned)
}

/// Loads and scans the models of a pure core, reports on them if they are impure, and says whether
/// they are pure.
pub fn scan_models(session: &Session, core: &BuiltCore) -> Result<bool> {
    core.models(session)?;
    let ScannedModels {
        findings,
        stray_step,
        impure_properties,
    } = scan_callbacks(session, core, &core.shipping)?;
    let (package, name) = (core.package, &core.core().name);
    if let Some((model, step)) = stray_step {
        let problem =
            format!("`{step}`, the step of the model `{model}`, is not in the core `{name}`");
        return Err(package.manifest.error(name.span(), problem).with_help(
            "define it in `sources` or `objects`, or have it call a function there: the model's \
             files are neither shipped nor instrumented",
        ));
    }
    for (model, properties) in impure_properties {
        if session.shell.is_verbose() && !properties.is_empty() {
            session.shell.note(format_args!(
                "these properties of `{model}` may share memory, so their calls take turns: {}",
                properties.join(", ")
            ));
        }
    }
    if findings.is_empty() {
        return Ok(true);
    }
    let mut event = report_findings(session, &package.name, &format!("{name}.model"), &findings);
    event.add_line("all that a step or a hook can reach must be pure, in the model's files too");
    event.repeat = Some(session.repeat.command(package.spec.as_deref(), &["check"]));
    session.emit(package.locate(event, name));
    Ok(false)
}

/// Emits each finding, and returns the event for the scan as a whole, which is yet to be emitted.
pub fn report_findings(
    session: &Session,
    package: &str,
    name: &str,
    findings: &[Finding],
) -> Event {
    for finding in findings {
        let event = Event {
            file: finding.file.clone(),
            line: finding.line,
            diagnostic: Some(shell::render(&*finding.report())),
            ..Event::new(
                Reason::Purity,
                package,
                name,
                Status::Fail,
                &finding.message,
            )
        };
        session.emit(event.with_fields(&FindingFields {
            rule: finding.rule,
            call_path: &finding.call_path,
        }));
    }
    let (status, message) = match findings.len() {
        0 => (Status::Pass, "pure".to_owned()),
        count => (
            Status::Fail,
            format!("impure, {}", counted(count, "finding")),
        ),
    };
    Event::new(Reason::Scan, package, name, status, message)
}
