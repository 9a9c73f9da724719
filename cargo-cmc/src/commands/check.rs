//! `cargo cmc check`, and plain `cargo cmc`, which adds the bug gate to it.

use cmc_build::{Error, Result};

use crate::cli::{CheckFlags, Overrides, SearchFlags, Sharding};
use crate::gates::{self, Request, replays};
use crate::plan::{Selection, Wanted};
use crate::session::Session;
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Args {
    /// The checks or laws to run [default: all that are not slow]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Also search the imported laws that are not marked broken
    #[arg(long, conflicts_with_all = ["bug", "replay"])]
    laws: bool,
    #[command(flatten)]
    flags: Flags,
}

#[derive(clap::Args)]
pub struct Flags {
    /// Run this replay file in place of the checks, as `cargo cmc replay` does
    #[arg(long, value_name = "FILE")]
    #[arg(conflicts_with_all = ["simulate", "dfs", "walks", "depth", "seed", "partition"])]
    replay: Option<std::path::PathBuf>,
    #[command(flatten)]
    checks: CheckFlags,
    #[command(flatten)]
    sharding: Sharding,
    #[command(flatten)]
    overrides: Overrides,
    #[command(flatten)]
    search: SearchFlags,
}

impl Flags {
    fn request<'a>(&'a self, names: &'a [String], bugs: Wanted<'a>) -> Request<'a> {
        let checks = Wanted::new(names, self.checks.include_slow);
        Request {
            selection: Selection { checks, bugs },
            overrides: &self.overrides,
            search: &self.search,
            partition: self.sharding.partition(),
            lcov: self.checks.lcov(),
            suggest: false,
        }
    }
}

/// Every gate or, given a replay or a bug, what `check` does with it.
pub fn every_gate(session: &Session, flags: Flags) -> miette::Result<()> {
    if flags.replay.is_some() || flags.search.bug.is_some() {
        let (names, laws) = (Vec::new(), false);
        return run(session, &Args { names, laws, flags });
    }
    let request = flags.request(&[], Wanted::All { slow: true });
    Ok(gates::run(session, &Workspace::open(session)?, &request)?)
}

pub fn run(session: &Session, args: &Args) -> miette::Result<()> {
    let (flags, search) = (&args.flags, &args.flags.search);
    // Neither runs the shipping code's twin through the checks, so no file would be written.
    if flags.checks.lcov().is_some() && (flags.replay.is_some() || search.bug.is_some()) {
        miette::bail!("`--coverage` cannot be used with `--replay` or `--bug`");
    }
    if let Some(file) = &flags.replay {
        if args.names.len() > 1 {
            miette::bail!("`--replay` runs in one check, and several are named");
        }
        let flags = replays::Flags {
            overrides: &flags.overrides,
            check: args.names.first().map(String::as_str),
            bug: search.bug.as_deref(),
            properties: &search.prop,
            trace_out: search.trace_out.as_deref(),
        };
        return replays::run_one(session, file, flags);
    }
    let mut workspace = Workspace::open(session)?;
    let mut names = args.names.clone();
    if let Some(bug) = &search.bug {
        narrow_to_bug(&mut workspace, bug, &mut names)?;
    }
    let request = flags.request(&names, Wanted::None);
    Ok(super::with_laws::run(
        session, &workspace, request, args.laws,
    )?)
}

/// Keeps the package that has the bug, and selects the bug's own check if none is named.
fn narrow_to_bug(workspace: &mut Workspace, name: &String, checks: &mut Vec<String>) -> Result<()> {
    let all = workspace
        .packages
        .iter()
        .flat_map(|package| &package.manifest.bugs);
    let known: Vec<_> = all.clone().map(|bug| &bug.name).collect();
    Wanted::Named(std::slice::from_ref(name)).require_known("bug", &known)?;
    let [bug] = all
        .filter(|bug| *bug.name == *name)
        .cloned()
        .collect::<Vec<_>>()
        .try_into()
        .map_err(|_| {
            Error::new(format!("several packages have a bug named `{name}`"))
                .with_help("choose one with `-p`")
        })?;
    workspace
        .packages
        .retain(|package| package.manifest.bugs.iter().any(|it| it.name == bug.name));

    let written = workspace
        .packages
        .iter()
        .flat_map(|package| &package.manifest.checks);
    if let Some(check) = written
        .into_iter()
        .find(|it| checks.contains(&it.name) && it.core != bug.core)
    {
        return Err(Error::new(format!(
            "`{name}` is not in the core that `{}` searches",
            check.name
        )));
    }
    if checks.is_empty() {
        checks.extend(bug.check.map(|check| check.to_string()));
    }
    Ok(())
}
