//! What a violation leaves behind: its trace in words, a replay file and a page.

use std::path::{Path, PathBuf};

use cmc_build::{Error, Result, files};
use cmc_engine::replay::{Origin, ReplayFile};
use cmc_engine::{PropertyKind, Stall, Verdict, Violation};
use cmc_trace::{Detail, Story};
use serde::Serialize;

use crate::plan::Subject;
use crate::report::{Event, Trace};
use crate::session::Session;
use crate::shell::counted;
use crate::worker::{self, Programs, ReplayExactly, TellViolation};
use crate::workspace::{Package, shorten};

/// A violation, told and saved. One with no trace has no files.
#[derive(Default)]
pub struct Saved {
    /// The states in the trace that was saved, which may have been shrunk.
    pub trace_len: usize,
    /// The property's reason at the end of that trace.
    pub why: String,
    /// For liveness, why that trace ends where it does.
    pub stall: Option<Stall>,
    pub trace: Option<Trace>,
    pub replay: Option<PathBuf>,
    pub html: Option<PathBuf>,
}

/// The fields of JSON that tell a [`Stall`].
#[derive(Default, Serialize)]
pub struct StallFields {
    stall: Option<&'static str>,
    cycle_len: Option<u32>,
}

impl Saved {
    pub fn stall_fields(&self) -> StallFields {
        let (stall, cycle_len) = match self.stall {
            None => (None, None),
            Some(Stall::Stopped) => (Some("stopped"), None),
            Some(Stall::Cycle(steps)) => (Some("cycle"), Some(steps)),
            Some(Stall::OutOfSteps) => (Some("out-of-steps"), None),
        };
        StallFields { stall, cycle_len }
    }

    /// Copies the replay file to where `--trace-out` says.
    pub fn copy_replay(&self, to: Option<&Path>) -> Result<()> {
        match self.replay.as_ref().zip(to) {
            Some((replay, copy)) => files::write(copy, files::read(replay)?),
            None => Ok(()),
        }
    }

    /// The command that runs the saved trace.
    pub fn command(&self, session: &Session, subject: &Subject) -> Option<String> {
        let bug = subject.bug.map(|bug| bug.name.as_str());
        Some(command(
            session,
            subject.core.package,
            self.replay.as_ref()?,
            bug,
        ))
    }
}

/// Tells where a trace's files are.
pub fn list_files(event: &mut Event, replay: &Option<PathBuf>, page: &Option<PathBuf>) {
    for (kind, path) in [("replay", replay), ("page", page)] {
        if let Some(path) = path {
            event.add_line(format!("{kind}: {}", shorten(path).display()));
        }
    }
}

/// The command that runs a replay file.
pub fn command(session: &Session, package: &Package, file: &Path, bug: Option<&str>) -> String {
    let file = shorten(file).to_string_lossy();
    let bug = bug.into_iter().flat_map(|name| ["--bug", name]);
    let words: Vec<_> = ["replay", &file].into_iter().chain(bug).collect();
    session.repeat.command(package.spec.as_deref(), &words)
}

/// Where a trace's files go, and how fully it is told.
pub struct Destination {
    replay: PathBuf,
    detail: Detail,
}

impl Destination {
    /// Files in the package's folder, named by those of `parts` that are not empty.
    pub fn new(package: &Package, parts: &[&str], detail: Detail) -> Self {
        let parts = parts.iter().filter(|part| !part.is_empty());
        let stem = parts
            .map(|part| file_name_part(part))
            .collect::<Vec<_>>()
            .join(".");
        let replay = package.out_dir.join("traces").join(stem + ".replay");
        Self { replay, detail }
    }

    /// Writes the page, and returns its path with the trace to print.
    pub fn tell(&self, story: Story, command: &str) -> Result<(PathBuf, Trace)> {
        let path = self.replay.with_extension("html");
        files::write(&path, story.page(command))?;
        Ok((path, Trace::Story(story.into(), self.detail)))
    }
}

/// A name in the manifest may be any text. Different names give different files.
fn file_name_part(name: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
    let plain: String = name
        .chars()
        .map(|c| if is_plain(c) { c } else { '_' })
        .take(60)
        .collect();
    if plain == name {
        plain
    } else {
        format!("{plain}+{}", &files::sha256(name)[..6])
    }
}

/// Tells a violation and saves it in the package's folder. `suffix` ends the files' names.
pub fn save(
    session: &Session,
    subject: &Subject,
    programs: &Programs,
    violation: &Violation,
    suffix: &str,
) -> Result<Saved> {
    let bug = subject.bug.map_or("", |bug| &bug.name);
    let parts = [&subject.check.name, bug, suffix];
    let to = Destination::new(subject.core.package, &parts, Detail::Changes);
    save_to(session, subject, programs, violation, &to)
}

/// Tells a violation and saves it. The trace of a walk is shrunk first.
pub fn save_to(
    session: &Session,
    subject: &Subject,
    programs: &Programs,
    violation: &Violation,
    to: &Destination,
) -> Result<Saved> {
    if violation.trace.is_none() {
        return Ok(Saved {
            why: violation.why.clone(),
            ..Saved::default()
        });
    }
    let task = TellViolation {
        model: subject.model.name.clone(),
        setup: subject.setup.clone(),
        origin: Origin {
            package: Some(subject.core.package.name.clone()),
            core: Some(subject.core.core().name.to_string()),
            entry: Some(subject.model.name.clone()),
            check: Some(subject.check.name.to_string()),
            bug: subject.bug.map(|bug| bug.name.to_string()),
        },
        violation: violation.clone(),
    };
    let (story, file, shrunk) = worker::ask(session, programs, &subject.check.name, &task)?;
    let mut saved = Saved {
        trace_len: shrunk.trace_len(),
        why: shrunk.why,
        stall: shrunk.stall,
        replay: Some(to.replay.clone()),
        ..Saved::default()
    };
    let command = saved.command(session, subject).unwrap_or_default();
    (saved.html, saved.trace) = Some(to.tell(story, &command)?).unzip();
    file.save(&to.replay).map_err(Error::new)?;
    Ok(saved)
}

/// The property that fails, if any, when a saved violation is run again on `programs`.
pub fn run_again(
    session: &Session,
    subject: &Subject,
    programs: &Programs,
    saved: &Saved,
) -> Result<Option<String>> {
    let Some(path) = &saved.replay else {
        return Ok(None);
    };
    let task = ReplayExactly {
        model: subject.model.name.clone(),
        file: ReplayFile::load(path).map_err(Error::new)?,
    };
    match worker::ask(session, programs, &subject.check.name, &task)?.verdict {
        Verdict::Violation(again) => Ok(Some(again.property)),
        Verdict::Incomplete(limit) => Err(Error::new(limit)),
        Verdict::Pass | Verdict::Error(_) => Ok(None),
    }
}

/// The property and how soon it fails.
pub fn headline(violation: &Violation, trace_len: usize) -> String {
    let name = &violation.property;
    match (violation.kind, trace_len) {
        (PropertyKind::Witness, 0) => format!("the witness {name} is never reached"),
        (_, 0) => format!("{name} is violated"),
        (_, 1) => format!("{name} is violated in the initial state"),
        (_, states) => format!("{name} is violated after {}", counted(states - 1, "step")),
    }
}
