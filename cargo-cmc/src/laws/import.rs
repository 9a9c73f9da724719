//! Importing tasks, and the check that follows.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use cmc_build::{Error, Result, suggest};
use cmc_svcomp::{Builder, Expected, ImportOptions, Imported, Package, TaskReport};
use serde::Serialize;

use crate::interrupt;
use crate::report::{Event, Reason, Trace};
use crate::session::Session;
use crate::shell::counted;
use crate::status::Status;
use crate::workspace::{self, shorten};

/// What is done with each law once it is written.
#[derive(Clone, Copy, PartialEq)]
pub enum AfterImport {
    Nothing,
    Compile,
    /// Link it too, and print its claim.
    Link,
}

#[derive(Default, Serialize)]
struct Fields<'a> {
    task: String,
    law: Option<&'a str>,
    expected: Option<String>,
    refusals: &'a [String],
    /// Undefined functions and globals, if the law was compiled.
    needs: Option<Vec<String>>,
}

pub fn import(
    session: &Session,
    arguments: &[PathBuf],
    options: &ImportOptions,
    after: AfterImport,
    allow_refused: bool,
) -> miette::Result<()> {
    let (tasks, not_found) = cmc_svcomp::find_tasks(arguments);
    if options.law.is_some() && tasks.len() > 1 {
        return Err(Error::new(format!(
            "`--law` names one law, and there are {} tasks",
            tasks.len()
        ))
        .into());
    }
    // With nothing to import, allowing refusals would make a pass of no work.
    let refusal = if allow_refused && !tasks.is_empty() {
        Status::Pass
    } else {
        Status::Error
    };
    for error in &not_found {
        session.emit(Event {
            verb: Some("Refused"),
            ..Event::new(Reason::Task, "", "", refusal, error)
        });
    }

    let mut package = Package::open(&manifest_path(session)?).map_err(Error::new)?;
    // A refusal writes nothing, not even a target directory.
    let scratch = tempfile::tempdir().map_err(Error::io("create", &std::env::temp_dir()))?;
    let builder = Builder::new(scratch.path().to_owned());
    let reports = {
        let (activity, read) = (
            session.shell.activity("Importing", "tasks"),
            AtomicUsize::new(1),
        );
        let progress = || {
            activity.update(format_args!(
                "{} of {}",
                read.fetch_add(1, Ordering::Relaxed),
                tasks.len()
            ))
        };
        cmc_svcomp::import(
            &mut package,
            &tasks,
            options,
            &builder,
            interrupt::flag(),
            &progress,
        )
        .map_err(Error::new)?
    };

    let broken = session.jobs.map(&reports, |report| {
        let mut event = match &report.result {
            Ok(imported) => check(
                session,
                report,
                imported,
                &builder,
                if interrupt::requested() {
                    AfterImport::Nothing
                } else {
                    after
                },
            ),
            Err(reasons) => refused(report, reasons),
        };
        let is_broken = report.result.is_ok() && event.status == Status::Error;
        // A mistyped name is no refusal.
        if report.task.exists() {
            event.status = event.status.min(refusal);
        }
        session.emit(event);
        is_broken
    });
    let imported = reports
        .iter()
        .filter(|report| report.result.is_ok())
        .count();
    let mut totals = format!(
        "{} imported, {} refused",
        counted(imported, "task"),
        reports.len() - imported + not_found.len()
    );
    match broken.iter().filter(|&&is_broken| is_broken).count() {
        0 => {}
        count => totals += &format!(", {count} did not build"),
    }
    session.shell.status("Finished", totals);
    Ok(())
}

/// The package that Cargo would act on. Outside any, the manifest to make in the current folder.
fn manifest_path(session: &Session) -> Result<PathBuf> {
    let options = &session.options;
    match (&options.package[..], options.workspace) {
        ([], false) => {}
        ([name], false) => {
            let members = workspace::metadata(session)?.packages;
            let found = members
                .iter()
                .find(|member| member.name == name)
                .map(|member| member.manifest_path.clone().into());
            let names = members.iter().map(|member| member.name.as_str());
            return found.ok_or_else(|| {
                Error::new(format!("the workspace has no package `{name}`"))
                    .with_help(suggest(name, names))
            });
        }
        _ => {
            return Err(Error::new("tasks are imported into one package")
                .with_help("name it with one `-p`"));
        }
    }
    let here = std::env::current_dir().map_err(Error::io("find", Path::new(".")))?;
    let nearest = || {
        here.ancestors()
            .map(|folder| folder.join("Cargo.toml"))
            .find(|manifest| manifest.exists())
    };
    Ok(options
        .manifest_path
        .clone()
        .or_else(nearest)
        .unwrap_or(here.join("Cargo.toml")))
}

fn refused(report: &TaskReport, reasons: &[String]) -> Event {
    let task = report.task.display().to_string();
    let event = Event::new(Reason::Task, "", &task, Status::Error, reasons.join("\n"));
    Event {
        verb: Some("Refused"),
        file: Some(report.task.clone()),
        ..event
    }
    .with_fields(&Fields {
        task,
        refusals: reasons,
        ..Fields::default()
    })
}

fn check(
    session: &Session,
    report: &TaskReport,
    imported: &Imported,
    builder: &Builder,
    after: AfterImport,
) -> Event {
    let Imported {
        law,
        name_taken,
        changed,
    } = imported;
    let task = report.task.display().to_string();
    let broken = if law.expected == Expected::False {
        ", so marked broken"
    } else {
        ""
    };
    let headline = format!(
        "law {} in {}, for {}, expected {}{broken}",
        law.name,
        shorten(&law.harness).display(),
        law.property,
        law.expected
    );
    let mut event = Event::new(Reason::Task, "", &task, Status::Pass, headline);
    event.verb = Some(if *changed { "Imported" } else { "Unchanged" });
    if let Some(taken) = name_taken {
        event.add_line(format_args!(
            "it has a suffix, because the law {taken} is from another task or property"
        ));
    }

    let mut needs = None;
    match (after != AfterImport::Nothing).then(|| builder.check(law, after == AfterImport::Link)) {
        None => {}
        Some(Err(error)) => {
            (event.status, event.verb, event.file) =
                (Status::Error, Some("Unbuilt"), Some(law.harness.clone()));
            event.add_line(error);
        }
        Some(Ok(found)) => {
            if !found.available.is_empty() {
                event.add_line(format_args!(
                    "it needs from the C library: {}",
                    found.available.join(", ")
                ));
            }
            if !found.unavailable.is_empty() {
                event.add_line(format_args!(
                    "it needs, and cannot be run with: {}",
                    found.unavailable.join(", ")
                ));
            }
            needs = Some([found.available, found.unavailable].concat());
            if after == AfterImport::Link {
                let clauses: String = law
                    .claim()
                    .iter()
                    .map(|clause| format!("  - {clause}\n"))
                    .collect();
                let claim = format!(
                    "Law {} claims that {}, no execution\n{clauses}It builds and links, which proves nothing.",
                    law.name,
                    law.scope()
                );
                // The claim is what was asked for, so `-q` does not hide it.
                if session.shell.is_quiet() && !session.reporter.is_json() {
                    session.shell.out(claim);
                } else {
                    event.trace = Some(Trace::Text(claim));
                }
            }
        }
    }
    event.with_fields(&Fields {
        task,
        law: Some(&law.name),
        expected: Some(law.expected.to_string()),
        needs,
        refusals: &[],
    })
}
