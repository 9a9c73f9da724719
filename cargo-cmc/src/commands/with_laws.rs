//! Shares a request of `check` or `bugs` between the gates and the laws. Laws run
//! only when named, or with `--laws`.

use std::time::Duration;

use cmc_build::{Error, Result, files, suggest};
use cmc_svcomp::Limits;

use crate::gates::{self, Request};
use crate::laws::{Laws, Purpose, Selected, dealt};
use crate::plan::{Selection, Wanted};
use crate::session::Session;
use crate::workspace::Workspace;

/// What `--time 0` stands for.
const UNLIMITED: Duration = Duration::from_secs(1 << 30);

/// Runs a request of `check` or of `bugs`, some of whose names may be laws'. `every_law` is `--laws`.
pub fn run(
    session: &Session,
    workspace: &Workspace,
    request: Request,
    every_law: bool,
) -> Result<()> {
    let (purpose, wanted) = match request.selection.checks {
        Wanted::None => (Purpose::Bugs, request.selection.bugs),
        checks => (Purpose::Check, checks),
    };
    let is_check = matches!(purpose, Purpose::Check);
    let names = if let Wanted::Named(names) = wanted {
        names
    } else {
        &[]
    };
    let manifests = || workspace.packages.iter().map(|package| &package.manifest);
    let is_law = |name: &str| manifests().any(|manifest| manifest.laws.contains_key(name));
    if !every_law && !names.iter().any(|name| is_law(name)) {
        return gates::run(session, workspace, &request)
            .map_err(|error| point_to_laws(error, workspace, names));
    }

    // A name that is both a law's and a check's or bug's selects both.
    let is_written = |name: &str| {
        manifests().any(|it| match is_check {
            true => it.checks.iter().any(|check| *check.name == name),
            false => it.bugs.iter().any(|bug| *bug.name == name),
        })
    };
    let packages = Laws::of(workspace)?;
    let mut laws = Vec::new();
    for law in Laws::all(&packages) {
        let is_named = names.iter().any(|name| name == law.name);
        if is_named && (is_check || law.is_broken) || every_law && law.is_broken != is_check {
            laws.push(law);
        } else if is_named && !is_written(law.name) {
            return Err(
                Error::new(format!("the law `{}` is not marked broken", law.name))
                    .with_help(format!("`cargo cmc check {}` searches it", law.name)),
            );
        }
    }

    let others: Vec<_> = names
        .iter()
        .filter(|name| !is_law(name) || is_written(name))
        .cloned()
        .collect();
    let has_any = manifests().any(|it| !it.bugs.is_empty() || is_check && !it.cores.is_empty());
    let mut request = request;
    if !others.is_empty() {
        let Selection { checks, bugs } = &mut request.selection;
        *if is_check { checks } else { bugs } = Wanted::Named(&others);
    }
    if !others.is_empty() || names.is_empty() && has_any {
        gates::run(session, workspace, &request)?;
    } else if laws.is_empty() {
        let not = if is_check { "not " } else { "" };
        return Err(Error::new(format!(
            "there is no law that is {not}marked broken"
        )));
    }
    search(session, &request, laws, purpose)
}

/// Where there are only laws, an error about checks or bugs gets help about them.
fn point_to_laws(error: Error, workspace: &Workspace, names: &[String]) -> Error {
    let manifests = || workspace.packages.iter().map(|package| &package.manifest);
    let laws = manifests().flat_map(|manifest| manifest.laws.keys());
    match names.first() {
        _ if manifests().any(|it| !it.cores.is_empty() || it.laws.is_empty()) => error,
        Some(name) => error.with_help(suggest(name, laws)),
        None => error.with_help("laws run only when they are named, or with `--laws`"),
    }
}

fn search(
    session: &Session,
    request: &Request,
    laws: Vec<Selected>,
    purpose: Purpose,
) -> Result<()> {
    let budget = request
        .overrides
        .time
        .map(|time| if time.0.is_zero() { UNLIMITED } else { time.0 });
    let defaults = Limits::default();
    let limits = Limits {
        budget: budget.unwrap_or(defaults.budget),
        seed: request.search.seed.unwrap_or(defaults.seed),
        ..defaults
    };
    // A harness holds the hash of its task's text.
    let identity = |law: &Selected| files::sha256(files::read(&law.harness()).unwrap_or_default());
    session.reporter.add_to_shard(
        request.partition,
        &format!(
            "{limits:?} {:?}",
            laws.iter().map(identity).collect::<Vec<_>>()
        ),
    );

    let verdicts = session.jobs.map(&dealt(laws, request.partition), |law| {
        law.search(session, limits, purpose)
    });
    let saved = verdicts
        .iter()
        .flatten()
        .find_map(|verdict| verdict.replay.as_ref());
    match saved.zip(request.search.trace_out.as_ref()) {
        Some((saved, copy)) => files::write(copy, files::read(saved)?),
        None => Ok(()),
    }
}
