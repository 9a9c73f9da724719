//! The gates, and the order in which they run.

mod assumptions;
pub mod bugs;
pub mod check;
pub mod counterexample;
mod coverage;
mod growth;
pub mod mutants;
pub mod purity;
pub mod replays;
mod search;
mod suggest;
mod variant;

use std::path::Path;

use cmc_build::{Error, Result};

use crate::cli::{Overrides, SearchFlags};
use crate::cores::BuiltCore;
use crate::interrupt;
use crate::partition::Partition;
use crate::plan::{Plan, Selection, Wanted, unused_models};
use crate::report::Reason;
use crate::session::Session;
use crate::workspace::{Package, Workspace};

/// What a command asks of the gates.
pub struct Request<'a> {
    pub selection: Selection<'a>,
    pub overrides: &'a Overrides,
    pub search: &'a SearchFlags,
    pub partition: Partition,
    /// Where to write line coverage, if anywhere: a file, or else the default place.
    pub lcov: Option<Option<&'a Path>>,
    /// Whether to look for the smallest budgets that catch each bug, in place of the bug gate.
    pub suggest: bool,
}

impl Request<'_> {
    fn wants_twin(&self) -> bool {
        !self.overrides.no_twin
    }

    /// The threads that each search takes for itself.
    fn width(&self) -> usize {
        self.overrides.workers.map_or(1, usize::from)
    }
}

/// Why finding nothing is not a pass, if the instrumented twin did not run.
fn twin_shortfall(overrides: &Overrides, core: &BuiltCore) -> Option<&'static str> {
    if overrides.no_twin {
        Some("the instrumented twin was left out")
    } else if core.lacks_sources() {
        Some("there is no instrumented twin: list `sources`, or write `sources = false`")
    } else {
        None
    }
}

/// Scans the cores that the request needs, then runs its checks, their replays and its bugs.
pub fn run(session: &Session, workspace: &Workspace, request: &Request) -> Result<()> {
    let selection = &request.selection;
    let needed = selection.cores(workspace)?;
    let searches_shipping =
        !matches!(selection.checks, Wanted::None) && request.search.bug.is_none();
    let with_twin = request.wants_twin() && searches_shipping;
    let cores = session.jobs.map(&needed, |&(package, index)| {
        prepare(session, workspace, package, index, with_twin).unwrap_or_else(|error| {
            report_unbuilt(session, selection, package, index, &error);
            None
        })
    });
    let cores: Vec<_> = cores.into_iter().flatten().collect();
    let complete = cores.len() == needed.len();
    if interrupt::requested() {
        return Ok(());
    }

    let mut plan = Plan::new(session, selection, &cores, complete)?;
    if searches_shipping {
        for core in &cores {
            name_unused_models(session, core)?;
        }
    }
    if complete {
        require_work(session, selection, &plan, &cores)?;
    }
    session
        .reporter
        .set_shard(plan.shard(session, &cores, request.partition));
    if searches_shipping {
        replays::add_to_shard(session, workspace, request.partition)?;
    }
    plan.restrict(request.partition, |check| {
        request.search.simulation(check).is_some() && check.shares_walks()
    });

    let passes = check::run_all(session, request, &plan.checks);
    if searches_shipping && !interrupt::requested() {
        replays::run_committed(session, workspace, request, &cores)?;
        coverage::report(session, workspace, request, &cores, &plan.checks)?;
    }
    if request.suggest {
        suggest::run_all(session, request, &plan.bugs);
    } else {
        bugs::run_all(session, request, &plan.bugs, passes);
    }
    Ok(())
}

/// Builds, scans and loads a core. `None` if it is impure, which the engine's caches cannot bear.
pub fn prepare<'a>(
    session: &Session,
    workspace: &Workspace,
    package: &'a Package,
    index: usize,
    with_twin: bool,
) -> Result<Option<BuiltCore<'a>>> {
    if interrupt::requested() {
        return Ok(None);
    }
    let core = BuiltCore::new(session, workspace, package, index)?;
    let is_pure = core.shipping.while_building_twin(session, with_twin, || {
        Result::<_>::Ok(purity::scan_core(session, &core)? && purity::scan_models(session, &core)?)
    })?;
    if is_pure {
        core.shipping.programs(with_twin)?;
    }
    Ok(is_pure.then_some(core))
}

/// Each piece of work on a core that did not build is an error, never a silence.
fn report_unbuilt(
    session: &Session,
    selection: &Selection,
    package: &Package,
    index: usize,
    error: &Error,
) {
    // Ctrl-C reaches the compiler too.
    if interrupt::requested() {
        return;
    }
    let name = &package.manifest.cores[index].name;
    session.emit(package.locate(package.error(Reason::Error, name, error), name));
    let message = format!("not run, since the core `{name}` did not build");
    for check in selection.written_checks(package, index) {
        session.emit(package.locate(check::not_run(package, check, &message), &check.name));
    }
    for bug in selection.written_bugs(package, index) {
        session.emit(package.locate(bugs::not_run(package, bug, &message), &bug.name));
    }
}

fn name_unused_models(session: &Session, core: &BuiltCore) -> Result<()> {
    for model in unused_models(session, core)? {
        let (model, core) = (&model.name, &core.core().name);
        session.shell.warn(format_args!(
            "no check searches the model `{model}` of the core `{core}`"
        ));
    }
    Ok(())
}

/// Status 0 must not come of having nothing to do.
fn require_work(
    session: &Session,
    selection: &Selection,
    plan: &Plan,
    cores: &[BuiltCore],
) -> Result<()> {
    let nothing = |problem: &str, help: &str| Err(Error::new(problem).with_help(help));
    match (selection.checks, selection.bugs) {
        (Wanted::None, _) if plan.bugs.is_empty() => {
            let help = "plant one, and describe it in a `[package.metadata.cmc.bugs.NAME]` table";
            return nothing("there are no planted bugs", help);
        }
        (Wanted::All { .. }, _) if cores.is_empty() => {
            let help = "add a `[package.metadata.cmc.cores.NAME]` table, or run `cargo cmc init`";
            return nothing("there is no core to check", help);
        }
        (Wanted::All { .. }, _) if plan.checks.is_empty() => {
            return nothing("every check is slow", "name one, or pass `--include-slow`");
        }
        (Wanted::All { .. }, bugs) => {
            for core in cores {
                let (name, manifest) = (&core.core().name, &core.package.manifest);
                if plan
                    .checks
                    .iter()
                    .all(|check| !std::ptr::eq(check.core, core))
                {
                    session.shell.warn(format_args!(
                        "no check of this run searches the core `{name}`"
                    ));
                } else if matches!(bugs, Wanted::All { .. })
                    && manifest.bugs_of(core.core()).next().is_none()
                    && (manifest.checks.iter())
                        .all(|it| it.core != core.index || it.violates.is_none())
                {
                    session.shell.warn(format_args!(
                        "the core `{name}` has no planted bug, so nothing shows that its checks can fail"
                    ));
                }
            }
        }
        _ => {}
    }
    Ok(())
}
