//! Running replay files: the one that a command names, and those committed as regression tests.

mod judge;
mod target;

use std::path::{Path, PathBuf};

use cmc_build::{Error, Result};
use cmc_engine::replay::{FileError, ReplayFile};
use cmc_trace::Detail;

use super::{Request, prepare};
use crate::cli::Overrides;
use crate::cores::BuiltCore;
use crate::partition::Partition;
use crate::plan::{Dealer, Wanted};
use crate::report::{Event, Reason};
use crate::session::Session;
use crate::workspace::{Package, Workspace, shorten};
use crate::{interrupt, laws, worker};
use judge::Trial;

/// Where a package keeps the replays that `check` runs.
const FOLDER: &str = "tests/replays";

/// What a command asks of one replay file.
#[derive(Clone, Copy)]
pub struct Flags<'a> {
    pub overrides: &'a Overrides,
    /// The check whose model and limits to use, in place of the one that the file names.
    pub check: Option<&'a str>,
    pub bug: Option<&'a str>,
    /// Properties to check in place of the file's.
    pub properties: &'a [String],
    pub trace_out: Option<&'a Path>,
}

impl<'a> Flags<'a> {
    fn of_committed(overrides: &'a Overrides) -> Self {
        Self {
            overrides,
            check: None,
            bug: None,
            properties: &[],
            trace_out: None,
        }
    }
}

/// The budgets of a committed file are its own, whatever the flags make of the checks'.
fn limits_of(overrides: &Overrides, side_by_side: usize) -> Overrides {
    let share = || super::search::memory() / side_by_side.max(1) as u64;
    Overrides {
        max_states: overrides.max_states,
        time: overrides.time,
        max_memory: overrides.max_memory.or_else(|| Some(share())),
        no_twin: overrides.no_twin,
        ..Overrides::default()
    }
}

/// The tasks that run a core's committed files of the selected checks, each with its file's name.
/// Those that show a known bug are left out.
pub fn tasks(
    session: &Session,
    request: &Request,
    core: &BuiltCore,
) -> Result<Vec<(String, worker::Replay)>> {
    let (package, overrides) = (
        core.package,
        limits_of(request.overrides, session.jobs.count()),
    );
    let mut tasks = Vec::new();
    for (name, path) in committed(package)? {
        let Some(file) = load(&path)? else { continue };
        let (cores, check) = (
            target::possible_cores(package, &file, None),
            target::check_name(&file),
        );
        if !cores.contains(&core.index)
            || !request
                .selection
                .checks
                .includes(check.unwrap_or_default(), false)
        {
            continue;
        }
        let trial = Trial {
            session,
            package,
            path: &path,
            name: &name,
            flags: Flags::of_committed(&overrides),
            detail: Detail::Changes,
            is_committed: true,
        };
        match trial.task(&file, core) {
            // It is for another core's model.
            Err(_) if cores.len() > 1 => {}
            task => tasks.extend(task?.map(|task| (name, task))),
        }
    }
    Ok(tasks)
}

/// Runs one file, printing every state.
pub fn run_one(session: &Session, path: &Path, flags: Flags) -> miette::Result<()> {
    let Some(file) = load(path)? else {
        if flags.check.or(flags.bug).is_some() {
            miette::bail!("the file is a law's counterexample, which runs with no check or bug");
        }
        return laws::replay(session, &Workspace::open(session)?, path);
    };
    let workspace = Workspace::open(session)?;
    let package = target::package(&workspace, path, &file)?;
    let mut cores = Vec::new();
    for index in target::possible_cores(package, &file, flags.check) {
        let with_twin = !flags.overrides.no_twin && flags.bug.is_none();
        match prepare(session, &workspace, package, index, with_twin)? {
            Some(core) => cores.push(core),
            None => return Ok(()),
        }
    }
    let name = shorten(path).to_string_lossy();
    let trial = Trial {
        session,
        package,
        path,
        name: &name,
        flags,
        detail: Detail::EveryState,
        is_committed: false,
    };
    trial.report(&file, &cores.iter().collect::<Vec<_>>());
    Ok(())
}

/// Makes the committed files part of the work that all shards must agree on. Otherwise one that
/// its own shard's checkout lacks would be run by none.
pub fn add_to_shard(session: &Session, workspace: &Workspace, partition: Partition) -> Result<()> {
    for package in &workspace.packages {
        for (name, _) in committed(package)? {
            let work = format!("{} replay {name}", package.name);
            session.reporter.add_to_shard(partition, &work);
        }
    }
    Ok(())
}

/// Runs this shard's part of the committed files of the selected checks. `cores` are those of the
/// request that were built and found pure.
pub fn run_committed(
    session: &Session,
    workspace: &Workspace,
    request: &Request,
    cores: &[BuiltCore],
) -> Result<()> {
    let mut dealer = Dealer::new(request.partition);
    let mut own = Vec::new();
    for package in &workspace.packages {
        let files = committed(package)?.into_iter();
        let files = files.filter(|(name, _)| dealer.owns(package, "replay", name));
        own.extend(files.map(|(name, path)| (package, name, path)));
    }
    let overrides = limits_of(request.overrides, session.jobs.count().min(own.len()));
    let flags = Flags::of_committed(&overrides);
    let checks = request.selection.checks;

    session.jobs.map(&own, |(package, name, path)| {
        let fail = |error: &dyn miette::Diagnostic| {
            session.emit(Event::error(Reason::Replay, &package.name, name, error));
        };
        match load(path) {
            _ if interrupt::requested() => {}
            Err(error) => fail(&error),
            Ok(None) if matches!(checks, Wanted::All { .. }) => {
                laws::replay(session, workspace, path).unwrap_or_else(|error| fail(&*error));
            }
            Ok(Some(file))
                if checks.includes(target::check_name(&file).unwrap_or_default(), false) =>
            {
                let built = |index| {
                    let is_it =
                        |it: &&BuiltCore| it.package.name == package.name && it.index == index;
                    cores.iter().find(is_it)
                };
                let possible = target::possible_cores(package, &file, None)
                    .into_iter()
                    .map(built);
                // A core that did not build, or is impure, has failed the run already.
                if let Some(cores) = possible.collect::<Option<Vec<_>>>() {
                    let detail = Detail::Changes;
                    Trial {
                        session,
                        package,
                        path,
                        name,
                        flags,
                        detail,
                        is_committed: true,
                    }
                    .report(&file, &cores);
                }
            }
            Ok(_) => {}
        }
    });
    Ok(())
}

/// A package's committed files in order, each with its name in reports.
///
/// A replay that was skipped for its name would be a test of nothing, so only hidden files,
/// notes and pages are.
pub fn committed(package: &Package) -> Result<Vec<(String, PathBuf)>> {
    let root = package.manifest.root();
    let folder = root.join(FOLDER);
    if folder.symlink_metadata().is_err() {
        return Ok(Vec::new());
    }
    let is_replay = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy().to_lowercase();
        let is_other = name.starts_with('.') || name == "readme" || name == "readme.txt";
        !is_other && ![".md", ".html", "~"].iter().any(|end| name.ends_with(end))
    };
    let walk = walkdir::WalkDir::new(folder)
        .follow_links(true)
        .sort_by_file_name();
    let mut files = Vec::new();
    for entry in walk.into_iter().filter_entry(is_replay) {
        let entry =
            entry.map_err(|cause| Error::new(format!("cannot list the replays: {cause}")))?;
        if !entry.file_type().is_dir() {
            let name = entry.path().strip_prefix(root).unwrap_or(entry.path());
            files.push((name.to_string_lossy().into_owned(), entry.into_path()));
        }
    }
    Ok(files)
}

/// `None` for the counterexample of a law, which has a format of its own.
fn load(path: &Path) -> Result<Option<ReplayFile>> {
    match ReplayFile::load(shorten(path)) {
        Ok(file) => Ok(Some(file)),
        Err(FileError::Garbled(..)) if cmc_svcomp::Replay::recognises(path) => Ok(None),
        Err(error) => Err(Error::new(error)),
    }
}
