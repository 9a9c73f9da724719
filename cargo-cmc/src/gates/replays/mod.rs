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
use crate::{interrupt, laws};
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
    // The budgets of a file are its own, whatever the flags make of the checks'.
    let overrides = Overrides {
        max_states: request.overrides.max_states,
        time: request.overrides.time,
        max_memory: request.overrides.max_memory.or_else(|| {
            let side_by_side = session.jobs.count().min(own.len()).max(1);
            Some(super::search::memory() / side_by_side as u64)
        }),
        no_twin: request.overrides.no_twin,
        ..Overrides::default()
    };
    let flags = Flags {
        overrides: &overrides,
        check: None,
        bug: None,
        properties: &[],
        trace_out: None,
    };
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
