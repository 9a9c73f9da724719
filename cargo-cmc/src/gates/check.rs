//! Searching a check, and saying what the result covers.

use std::path::PathBuf;
use std::time::Instant;

use cmc_build::manifest::{Allowances, Check, Simulation};
use cmc_build::{Error, Result};
use cmc_engine::{Budgets, Engine, Limit, PropertyKind, Search, Timing, Verdict, Violation};
use serde::Serialize;

use super::bugs::Pass;
use super::counterexample::{self, StallFields};
use super::{Request, assumptions, growth, search::search, twin_shortfall, variant};
use crate::cores::Code;
use crate::interrupt;
use crate::partition::Partition;
use crate::plan::{PlannedCheck, Subject};
use crate::report::{Event, Reason};
use crate::session::Session;
use crate::shell::{counted, printable, thousands};
use crate::status::Status;
use crate::worker::{Explored, Programs};
use crate::workspace::Package;

/// The property that fails when a search finds another count than the check's `states`.
const STATES_PROPERTY: &str = "cmc:states";

#[derive(Clone, Copy, Default, Serialize)]
#[serde(rename_all = "lowercase")]
enum CheckVerdict {
    Pass,
    Violation,
    Incomplete,
    Sampled,
    #[default]
    Error,
}

#[derive(Default, Serialize)]
struct Fields {
    verdict: CheckVerdict,
    property: Option<String>,
    why: Option<String>,
    #[serde(flatten)]
    stall: StallFields,
    distinct: Option<u128>,
    generated: Option<u128>,
    depth: Option<u32>,
    trace_len: Option<usize>,
    replay: Option<PathBuf>,
    html: Option<PathBuf>,
    limit: Option<Limit>,
    engine: Option<Engine>,
    /// Whether `distinct` counts orbits.
    symmetry: bool,
    walks: Option<u64>,
    /// The walks that ended at `depth` with an action still enabled.
    cut_walks: Option<u64>,
    /// A string, since many readers round large numbers.
    seed: Option<String>,
    /// Properties that this shard's walks left open, for `merge` to judge.
    unreached: Vec<String>,
    /// The quiescent properties that no state evaluated.
    unevaluated: Vec<String>,
    model: Option<String>,
    bug: Option<String>,
    cfg: Option<String>,
    budgets: Option<Budgets>,
    /// After a pass, the kinds of fault that the budgets leave out.
    untried: Vec<&'static str>,
    /// After a pass that judged liveness on every fair schedule, the timing that it assumed.
    timing: Option<Timing>,
    properties: Vec<String>,
    /// The property that must fail for the check to pass.
    violates: Option<String>,
    replaced: Vec<String>,
    ignored: Vec<String>,
    allow_leaks: bool,
}

/// Runs the checks side by side, and returns those that passed exhaustively.
pub fn run_all(session: &Session, request: &Request, checks: &[PlannedCheck]) -> Vec<Pass> {
    // A variant is built once, however many checks search it.
    let variant = checks.first().zip(request.search.bug.as_ref());
    let variant = variant
        .map(|(first, name)| variant::named(session, first.core, name, request.wants_twin()));
    let passes = session.jobs.map_wide(checks, request.width(), |planned| {
        let (package, check) = (planned.core.package, &planned.check);
        let started = Instant::now();
        let mut run = CheckRun {
            session,
            request,
            event: Event::new(Reason::Check, &package.name, &check.name, Status::Pass, ""),
            fields: Fields::default(),
        };
        let result = match &variant {
            _ if interrupt::requested() => Err(Error::new("interrupted")),
            Some(Ok(Some(code))) => run.check(planned, code),
            Some(Ok(None)) => return None,
            Some(Err(error)) => Err(error.clone()),
            None => run.check(planned, &planned.core.shipping),
        };
        match &result {
            Err(_) if interrupt::requested() => {
                run.conclude(CheckVerdict::Incomplete, "interrupted")
            }
            Err(error) => {
                run.event = package.error(Reason::Check, &check.name, error);
                run.fields.verdict = CheckVerdict::Error;
            }
            Ok(_) => {}
        }
        let mut event = package
            .locate(run.event, &check.name)
            .with_fields(&run.fields);
        event.seconds = started.elapsed().as_secs_f64();
        let again = || {
            session
                .repeat
                .search_command(package.spec.as_deref(), &["check", &check.name])
        };
        event.repeat.get_or_insert_with(again);
        session.emit(event);
        result.ok().flatten()
    });
    passes.into_iter().flatten().collect()
}

/// The event for a check whose core did not build.
pub fn not_run(package: &Package, check: &Check, message: &str) -> Event {
    Event::new(
        Reason::Check,
        &package.name,
        &check.name,
        Status::Error,
        message,
    )
    .with_fields(&Fields::default())
}

/// The line that says how many of some walks were cut short, if any were.
pub fn cut_walks(cut: u64, walks: u64) -> Option<String> {
    let share = match cut {
        0 => return None,
        _ if cut == walks => "every walk was".to_owned(),
        1 => "1 walk was".to_owned(),
        _ => format!("{} walks were", thousands(cut)),
    };
    Some(format!(
        "{share} cut at `depth` with more to do; raise it to see what comes later"
    ))
}

/// The line that says where the check departs from the shipping code or the usual rules, if it does.
fn departures(allowances: &Allowances) -> Option<String> {
    let lists = [
        ("replaced", &allowances.replace),
        ("ignored", &allowances.ignore),
    ];
    let lists = lists.into_iter().filter(|(_, names)| !names.is_empty());
    let lists = lists.map(|(what, names)| format!("{what}: {}", names.join(", ")));
    let leaks = allowances
        .allow_leaks
        .then(|| "leaks are allowed".to_owned());
    Some(Vec::from_iter(lists.chain(leaks)).join("; ")).filter(|line| !line.is_empty())
}

/// One check's result, as it takes shape.
struct CheckRun<'a> {
    session: &'a Session,
    request: &'a Request<'a>,
    event: Event,
    fields: Fields,
}

impl CheckRun<'_> {
    fn check(&mut self, planned: &PlannedCheck, code: &Code) -> Result<Option<Pass>> {
        let (PlannedCheck { core, check }, flags) = (planned, self.request.search);
        let mut subject = Subject::new(
            self.session,
            core,
            check,
            check.budgets,
            self.request.overrides,
        )?;
        subject.bug = core
            .package
            .manifest
            .bugs
            .iter()
            .find(|bug| Some(&*bug.name) == flags.bug.as_ref());
        if !flags.prop.is_empty() {
            subject.select(&flags.prop)?;
        }
        self.fields.model = Some(subject.model.name.clone());
        self.fields.bug = flags.bug.clone();
        self.fields.cfg = Some(subject.setup.cfg.clone());
        self.fields.budgets = Some(subject.setup.budgets).filter(|_| !subject.model.is_direct);
        self.fields.properties = subject.properties().into_iter().map(String::from).collect();
        self.fields.violates = subject.expected_violation().map(String::from);
        let allowances = subject.allowances();
        self.fields.replaced = allowances.replace;
        self.fields.ignored = allowances.ignore;
        self.fields.allow_leaks = allowances.allow_leaks;

        let kind = match (flags.simulation(check), flags.dfs) {
            (Some(simulation), _) => self.own_walks(check, simulation),
            (None, Some(bound)) => Search::DepthFirst { bound: bound.get() },
            (None, None) if flags.shapes_walks() => {
                return Err(Error::new(
                    "`--walks`, `--depth` and `--seed` have no effect on an exhaustive check",
                )
                .with_help("add `--simulate`"));
            }
            (None, None) => Search::Exhaustive(subject.engine),
        };
        if let Search::Simulate { walks: 0, .. } = kind {
            self.fields.unreached = self.fields.properties.clone();
            self.conclude_sampled(check, "its walks are all in other shards".to_owned());
            return Ok(None);
        }
        let programs = code.programs(self.request.wants_twin())?;
        let explored = search(
            self.session,
            &programs,
            &check.name,
            &subject.explore(kind.clone()),
        )?;
        self.judge(&subject, &programs, &kind, &explored)?;

        let is_proof = self.event.status == Status::Pass
            && explored.report.verdict == Verdict::Pass
            && matches!(kind, Search::Exhaustive(_));
        Ok((is_proof && subject.bug.is_none()).then(|| Pass::of(&subject)))
    }

    /// How a check's walks are shared out.
    fn partition(&self, check: &Check) -> Partition {
        match check.shares_walks() {
            true => self.request.partition,
            false => Partition::default(),
        }
    }

    fn own_walks(&mut self, check: &Check, simulation: Simulation) -> Search {
        let own = self.partition(check).walks(simulation.walks.get());
        let seed = simulation.seed.wrapping_add(own.start);
        self.fields.seed = Some(seed.to_string());
        Search::Simulate {
            seed,
            walks: own.end - own.start,
            depth: simulation.depth.get(),
        }
    }

    fn judge(
        &mut self,
        subject: &Subject,
        programs: &Programs,
        kind: &Search,
        explored: &Explored,
    ) -> Result<()> {
        let (report, counts) = (&explored.report, explored.report.counts);
        let is_sample = matches!(kind, Search::Simulate { .. });
        self.fields.distinct = Some(counts.distinct);
        self.fields.generated = Some(counts.generated);
        self.fields.depth = counts.depth;
        self.fields.engine = report.engine;
        self.fields.symmetry = subject.setup.symmetry && !is_sample;
        self.fields.unevaluated.clone_from(&report.unevaluated);
        self.fields.walks = is_sample.then_some(report.walks);
        self.fields.cut_walks = is_sample.then_some(report.cut_walks);

        let mut extent = match is_sample {
            true => format!(
                "{}, {}",
                counted(report.walks, "walk"),
                counted(counts.generated, "step")
            ),
            false => format!(
                "{}, {}",
                counted(counts.distinct, "state"),
                counted(counts.generated, "transition")
            ),
        };
        extent.extend(counts.depth.map(|depth| format!(", depth {depth}")));
        let reduced = if self.fields.symmetry {
            " with symmetry"
        } else {
            ""
        };
        let engine = (report.engine).map(|engine| format!("{engine} search{reduced}, "));
        extent += &format!(
            " ({}{:.2}s)",
            engine.unwrap_or_default(),
            counts.elapsed.as_secs_f64()
        );

        // Another shard's walks may reach what these did not.
        let is_part = is_sample && self.partition(subject.check).count > 1;
        let pinned = subject
            .check
            .states
            .as_deref()
            .filter(|_| !is_sample && subject.is_as_written());
        match &report.verdict {
            Verdict::Violation(violation)
                if !(is_part && violation.kind == PropertyKind::Witness) =>
            {
                return self.violated(subject, programs, violation);
            }
            Verdict::Incomplete(limit) => {
                self.fields.limit = Some(*limit);
                self.conclude(
                    CheckVerdict::Incomplete,
                    format!("{} after {extent}", growth::cause(*limit)),
                );
                growth::explain(kind, *limit, explored)
                    .iter()
                    .for_each(|line| self.event.add_line(line));
            }
            _ if pinned.is_some_and(|&states| u128::from(states) != counts.distinct) => {
                let expected = thousands(pinned.copied().unwrap_or_default());
                self.fields.property = Some(STATES_PROPERTY.to_owned());
                self.conclude(
                    CheckVerdict::Violation,
                    format!("expected {expected} states, and found {extent}"),
                );
                self.event.add_line(format!(
                    "if the change is meant, write `states = {}`",
                    counts.distinct
                ));
            }
            _ if is_sample => self.conclude_sampled(subject.check, extent),
            _ => self.conclude(CheckVerdict::Pass, extent),
        }
        if let Some(name) = subject.expected_violation()
            && self.event.status == Status::Pass
        {
            let found = std::mem::take(&mut self.event.message);
            (self.event.status, self.event.verb) = (Status::Fail, None);
            self.event.message =
                printable(&format!("{name} should fail, but nothing does in {found}"));
            self.event
                .add_line("if the bug is fixed, remove `violates`");
        }

        if let Some(line) = cut_walks(report.cut_walks, report.walks) {
            self.event.add_line(line);
        }
        if is_part {
            let unseen = report.witnesses.iter().filter(|witness| !witness.reached);
            self.fields.unreached = unseen
                .map(|it| &it.name)
                .chain(&report.unevaluated)
                .cloned()
                .collect();
            for name in &self.fields.unreached {
                self.event.add_line(format!(
                    "these walks did not reach {name}; `cargo cmc merge` judges it"
                ));
            }
        } else if self.fields.limit.is_none() {
            for name in &report.unevaluated {
                self.fall_short(format!(
                    "{name} was never evaluated, since no state is quiescent"
                ));
            }
        }
        self.require_twin(subject);
        self.tell_scope(subject);
        if self.event.status == Status::Pass && !subject.model.is_direct {
            self.tell_assumptions(subject, is_sample);
        }
        self.event
            .add_line(format!("properties: {}", self.fields.properties.join(", ")));
        Ok(())
    }

    fn violated(
        &mut self,
        subject: &Subject,
        programs: &Programs,
        violation: &Violation,
    ) -> Result<()> {
        let saved = counterexample::save(self.session, subject, programs, violation, "")?;
        self.conclude(
            CheckVerdict::Violation,
            counterexample::headline(violation, saved.trace_len),
        );
        if !saved.why.is_empty() {
            self.event.add_line(&saved.why);
        }
        let is_expected = subject.expected_violation() == Some(&violation.property);
        if is_expected {
            self.event.status = Status::Pass;
            self.event.message.insert_str(0, "as expected, ");
            self.require_twin(subject);
        } else if let Some(name) = subject.expected_violation() {
            self.event
                .add_line(format!("the check expects {name} to fail, and no other"));
        }
        self.tell_scope(subject);
        counterexample::list_files(&mut self.event, &saved.replay, &saved.html);
        saved.copy_replay(self.request.search.trace_out.as_deref())?;
        self.event.repeat = saved.command(self.session, subject);
        self.fields.stall = saved.stall_fields();
        self.event.trace = saved.trace.filter(|_| !is_expected);
        self.fields.property = Some(violation.property.clone());
        self.fields.why = Some(saved.why.clone());
        self.fields.seed = violation.seed.map(|seed| seed.to_string());
        self.fields.trace_len = Some(saved.trace_len);
        (self.fields.replay, self.fields.html) = (saved.replay, saved.html);
        Ok(())
    }

    fn require_twin(&mut self, subject: &Subject) {
        if let Some(reason) = twin_shortfall(self.request.overrides, subject.core) {
            self.fall_short(reason.to_owned());
        }
    }

    fn tell_scope(&mut self, subject: &Subject) {
        self.event.add_line(format!("budgets: {}", subject.scope()));
        if let Some(line) = departures(&subject.allowances()) {
            self.event.add_line(line);
        }
    }

    fn tell_assumptions(&mut self, subject: &Subject, is_sample: bool) {
        self.fields.untried = assumptions::untried_faults(&subject.setup.budgets);
        if !self.fields.untried.is_empty() {
            (self.event).add_line(format!(
                "faults not tried: {}",
                self.fields.untried.join(", ")
            ));
        }
        if let Some((line, timing)) = assumptions::liveness(subject, is_sample) {
            self.event.add_line(format!("liveness: {line}"));
            self.fields.timing = timing;
        }
    }

    fn conclude(&mut self, verdict: CheckVerdict, message: impl AsRef<str>) {
        self.fields.verdict = verdict;
        self.event.message = printable(message.as_ref());
        self.event.status = match verdict {
            CheckVerdict::Pass | CheckVerdict::Sampled => Status::Pass,
            CheckVerdict::Incomplete => Status::Incomplete,
            CheckVerdict::Violation => Status::Fail,
            CheckVerdict::Error => Status::Error,
        };
    }

    fn conclude_sampled(&mut self, check: &Check, extent: String) {
        self.conclude(CheckVerdict::Sampled, format!("{extent}; not exhaustive"));
        self.event.verb = Some("Sampled");
        if check.simulation.is_none() {
            self.event.status = Status::Incomplete;
            self.event
                .add_line("walks pass only where the check says `exhaustive = false`");
        }
    }

    /// Keeps a result that found nothing from counting as a pass.
    fn fall_short(&mut self, reason: String) {
        if self.event.status == Status::Pass {
            (self.event.status, self.event.verb) = (Status::Incomplete, None);
            self.fields.verdict = CheckVerdict::Incomplete;
        }
        self.event.add_line(reason);
    }
}
