//! Plants many small mistakes in a core, and tells which of them its checks would miss.

mod baseline;
mod judge;
mod outcome;
mod schemata;
mod selection;

use std::time::Instant;

use cmc_build::{Error, Result, files};
use cmc_mutate::Mutant;

pub use selection::Filters;

use super::{Request, prepare};
use crate::cores::BuiltCore;
use crate::interrupt;
use crate::plan::{Dealer, Plan};
use crate::session::Session;
use crate::shell::counted;
use crate::workspace::Workspace;
use judge::Judge;

/// Whether the mutants are run, or only named.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Run,
    List,
    ListWithDiffs,
}

pub fn run(
    session: &Session,
    workspace: &Workspace,
    request: &Request,
    filters: &Filters,
    mode: Mode,
) -> Result<()> {
    let changes = filters.changes(workspace)?;
    let needed = request.selection.cores(workspace)?;
    let cores = session.jobs.map(&needed, |&(package, index)| match mode {
        Mode::Run => prepare(session, workspace, package, index, request.wants_twin()),
        _ => BuiltCore::new(session, workspace, package, index).map(Some),
    });
    let Some(cores) = cores.into_iter().collect::<Result<Option<Vec<_>>>>()? else {
        return match interrupt::requested() {
            true => Ok(()),
            false => Err(Error::new("the baseline fails: a core is impure")),
        };
    };
    let sources = cores.iter().map(|core| filters.sources(workspace, core));
    let sources = sources.collect::<Result<Vec<_>>>()?;
    let mut selected = Vec::new();
    for (core, sources) in cores.iter().zip(&sources) {
        let mut mutants = cmc_mutate::mutants(sources)?;
        filters.accept(session, core, &mut mutants);
        mutants.retain(|it| filters.selects(core, it));
        selected.push(mutants);
    }
    if selected.iter().all(Vec::is_empty) {
        return Err(filters.nothing_to_mutate(sources.iter().flatten()));
    }
    if let Some(changes) = changes {
        (selected.iter_mut()).for_each(|mutants| mutants.retain(|it| changes.touch(it)));
        if selected.iter().all(Vec::is_empty) {
            session
                .shell
                .note("the diff touches no line that has a mutant");
        }
    }

    let all = String::from_iter(selected.iter().flatten().map(Mutant::name));
    let mut dealer = Dealer::new(request.partition);
    for (core, mutants) in cores.iter().zip(&mut selected) {
        mutants.retain(|it| dealer.owns(core.package, "mutant", &it.lasting_name()));
    }
    if mode != Mode::Run {
        for (core, mutants) in cores.iter().zip(&selected) {
            (mutants.iter())
                .for_each(|it| outcome::list(session, core, it, mode == Mode::ListWithDiffs));
        }
        return Ok(());
    }
    let plan = Plan::new(session, &request.selection, &cores, true)?;
    (session.reporter).set_shard(plan.shard(session, &cores, request.partition));
    session.reporter.add_to_shard(request.partition, &all);
    for (core, mutants) in cores.iter().zip(&selected).filter(|(_, it)| !it.is_empty()) {
        match try_all(session, request, &plan, core, mutants) {
            Err(_) if interrupt::requested() => break,
            result => result?,
        }
    }
    Ok(())
}

fn try_all(
    session: &Session,
    request: &Request,
    plan: &Plan,
    core: &BuiltCore,
    mutants: &[Mutant],
) -> Result<()> {
    let (started, name) = (Instant::now(), &core.core().name);
    files::create_dir(&core.package.out_dir)?;
    let recordings = tempfile::tempdir_in(&core.package.out_dir);
    let recordings = recordings.map_err(Error::io("write in", &core.package.out_dir))?;
    let tests = baseline::record(session, request, plan, core, recordings.path())?;
    let (checks, seconds) = (
        counted(tests.len(), "test"),
        started.elapsed().as_secs_f64(),
    );
    (session.shell).status(
        "Recorded",
        format_args!("core {name}: {checks} in {seconds:.2}s"),
    );

    let schemata = session.shell.while_busy("Building", "the mutants", || {
        schemata::build(session, request, core, &tests, mutants)
    })?;
    let (count, seconds) = (
        counted(mutants.len(), "mutant"),
        started.elapsed().as_secs_f64() - seconds,
    );
    (session.shell).status("Compiled", format_args!("{count} in {seconds:.2}s"));
    let judge = Judge {
        session,
        request,
        core,
        tests: &tests,
        schemata: &schemata,
    };
    session.jobs.map(
        &Vec::from_iter(mutants.iter().enumerate()),
        |&(index, mutant)| {
            let started = Instant::now();
            let judgement = (!interrupt::requested()).then(|| judge.judge(index, mutant));
            if let Some(judgement) = judgement.filter(|_| !interrupt::requested()) {
                let mut event = outcome::event(session, request, core, mutant, judgement);
                event.seconds = started.elapsed().as_secs_f64();
                session.emit(event);
            }
        },
    );
    Ok(())
}
