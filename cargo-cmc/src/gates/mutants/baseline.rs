//! Running the checks on the shipping code, which must pass them.

use std::path::Path;

use cmc_build::{Error, Result};
use cmc_engine::{Search, Verdict};

use crate::cores::BuiltCore;
use crate::gates::{Request, growth, replays, search};
use crate::plan::{Plan, Subject};
use crate::session::Session;
use crate::worker;
use crate::worker::mutants::{Baseline, Record, Test, Work};

/// The core's tests with their results, the quickest first. Their recordings go in `folder`.
pub(super) fn record(
    session: &Session,
    request: &Request,
    plan: &Plan,
    core: &BuiltCore,
    folder: &Path,
) -> Result<Vec<(Test, Baseline)>> {
    let mut tests = Vec::new();
    let mut add = |name, model, setup, work, mut limits: cmc_engine::Limits| {
        (limits.max_memory).get_or_insert(search::memory() / session.jobs.count() as u64);
        limits.workers.get_or_insert(std::num::NonZeroUsize::MIN);
        let recording = folder.join(tests.len().to_string());
        tests.push(Test {
            name,
            model,
            setup,
            work,
            limits,
            recording,
        });
    };
    // A check that must fail stops at its violation, with or without a mutant.
    let own = plan
        .checks
        .iter()
        .filter(|it| std::ptr::eq(it.core, core) && it.check.violates.is_none());
    for check in own.clone().map(|it| &it.check) {
        let subject = Subject::new(session, core, check, check.budgets, request.overrides)?;
        let search = check
            .simulation
            .map_or(Search::Exhaustive(subject.engine), |it| Search::Simulate {
                seed: it.seed,
                walks: it.walks.get(),
                depth: it.depth.get(),
            });
        add(
            check.name.to_string(),
            subject.model.name.clone(),
            subject.setup,
            Work::Search(search),
            subject.limits,
        );
    }
    if own.count() == 0 {
        let problem = format!(
            "no check could catch a mutant of the core `{}`",
            core.core().name
        );
        return Err(Error::new(problem)
            .with_help("it needs one without `violates`; a slow one needs `--include-slow`"));
    }
    for (name, task) in replays::tasks(session, request, core)? {
        add(
            name,
            task.model,
            task.setup,
            Work::Replay(task.file.into()),
            task.limits,
        );
    }

    let programs = core.shipping.programs(request.wants_twin())?;
    let recorded = session.jobs.map(&tests, |test| {
        let baseline = worker::ask(session, &programs, &test.name, &Record(test.clone()))?;
        require_pass(session, core, test, &baseline).map(|()| (test.clone(), baseline))
    });
    let mut recorded = recorded.into_iter().collect::<Result<Vec<_>>>()?;
    // By counts and not by time, so that the same property catches a mutant on every run.
    recorded.sort_by_key(|(test, it)| {
        (
            matches!(test.work, Work::Replay(_)),
            it.report.counts.generated,
        )
    });
    Ok(recorded)
}

fn require_pass(
    session: &Session,
    core: &BuiltCore,
    test: &Test,
    baseline: &Baseline,
) -> Result<()> {
    let is_check = matches!(test.work, Work::Search(_));
    let problem = match (
        &baseline.report.verdict,
        baseline.report.unevaluated.first(),
    ) {
        (Verdict::Violation(violation), _) => format!("violates {}", violation.property),
        (Verdict::Incomplete(limit), _) => growth::cause(*limit).to_owned(),
        (_, Some(name)) if is_check => format!("never evaluates {name}"),
        _ => return Ok(()),
    };
    let words = ["check", &test.name];
    let command = (session.repeat).budget_command(
        core.package.spec.as_deref(),
        &words[..1 + usize::from(is_check)],
    );
    Err(Error::new(format!(
        "the baseline fails: with no mutant, `{}` {problem}",
        test.name
    ))
    .with_help(format!("`{command}` tells more")))
}
