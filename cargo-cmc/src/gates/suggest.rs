//! `bugs --suggest`: the smallest budgets that catch each bug.

use std::collections::BTreeMap;

use cmc_budgets::{Key, Role};
use cmc_build::Result;
use cmc_engine::{Budgets, Disk, Net, PropertyKind, Timing, Verdict};
use serde::Serialize;

use super::Request;
use super::bugs::{self, Baselines, Miss, Outcome, Trial};
use crate::plan::{PlannedBug, Subject};
use crate::report::{Event, Reason};
use crate::session::Session;
use crate::status::Status;

/// How far the sum of the budgets goes past the check's own, and the most that it may be.
const REACH: u32 = 3;
const LARGEST_SUM: u32 = 12;
/// How many kinds of fault that the check lacks are tried together.
const NEW_KINDS: usize = 2;
/// The drifts that are tried, in thousandths.
const DRIFTS: [u16; 9] = [1, 2, 5, 10, 20, 50, 100, 200, 500];

#[derive(Serialize)]
struct Fields<'a> {
    check: &'a str,
    budgets: Option<Budgets>,
    /// Whether the check's own budgets allow these.
    within_check: bool,
}

/// Finds budgets for each bug, and prints them as manifest lines.
pub fn run_all(session: &Session, request: &Request, planned: &[PlannedBug]) {
    let baselines = Baselines::new(Vec::new());
    let found = session.jobs.map_wide(planned, request.width(), |planned| {
        let mut found = None;
        bugs::report(session, planned, || {
            let (event, budgets) = smallest(session, request, planned, &baselines)?;
            found = budgets;
            Ok(event)
        });
        found
    });
    if !session.reporter.is_json() {
        let found: Vec<_> = planned
            .iter()
            .zip(found)
            .filter_map(|(bug, it)| Some((bug, it?)))
            .collect();
        for package in found.chunk_by(|a, b| a.0.core.package.name == b.0.core.package.name) {
            session.shell.out(manifest_lines(package));
        }
    }
}

fn smallest(
    session: &Session,
    request: &Request,
    planned: &PlannedBug,
    baselines: &Baselines,
) -> Result<(Event, Option<Budgets>)> {
    let PlannedBug { core, check, bug } = planned;
    let written = bugs::subject(session, request, planned)?;
    let code = match bugs::plant(session, request, planned)? {
        Ok(code) => code,
        Err(judgement) => return Ok((judgement.event(core.package, bug), None)),
    };
    let event = |status, message: String, budgets: Option<Budgets>| {
        let within_check = budgets.is_some_and(|it| raises(planned, it).is_empty());
        let fields = Fields {
            check: &check.name,
            budgets,
            within_check,
        };
        Event::new(
            Reason::Suggestion,
            &core.package.name,
            &bug.name,
            status,
            message,
        )
        .with_fields(&fields)
    };

    let candidates = candidates(&written, check.budgets.environment);
    let (mut nearest, mut stopped, mut is_reached) = (None, None, false);
    for &budgets in &candidates {
        let mut subject = written.clone();
        subject.setup.budgets = budgets;
        let trial = Trial::new(session, request, &subject, bug, &code)?;
        let searched = trial.search()?;
        match searched.report.verdict {
            Verdict::Violation(_) => {}
            Verdict::Incomplete(limit) => {
                let what = format!("at {}, the search", subject.scope());
                stopped.get_or_insert(Miss::at_limit(limit, &what, "make the space smaller"));
                continue;
            }
            _ => {
                is_reached = is_reached || trial.takes_effect()?;
                continue;
            }
        }
        let judgement = trial.judge_from(&searched, baselines)?;
        if judgement.outcome == Outcome::Caught {
            let mut event = event(
                Status::Pass,
                format!("caught at {}", subject.scope()),
                Some(budgets),
            );
            event.verb = Some("Found");
            if !raises(planned, budgets).is_empty() {
                event.add_line(format!(
                    "the check `{}` must be raised to catch it",
                    check.name
                ));
            }
            return Ok((event, Some(budgets)));
        }
        nearest.get_or_insert(format!("at {}: {}", subject.scope(), judgement.message));
    }
    let mut event = event(
        Status::Fail,
        format!(
            "none of {} settings of the budgets catches it",
            candidates.len()
        ),
        None,
    );
    let miss = stopped.unwrap_or_else(|| Miss::unnoticed(is_reached, &bug.violates));
    event.add_line(nearest.unwrap_or(miss.message));
    Ok((event, None))
}

/// Budgets by their sum, on the check's network, and last on the bag if the check has not tried it.
/// A harsher setting adds 1 to the sum, and is a new kind of fault.
fn candidates(subject: &Subject, own: Budgets) -> Vec<Budgets> {
    let base = subject.setup.budgets;
    if subject.model.is_direct {
        return vec![base];
    }
    let is_of_liveness = [PropertyKind::Eventually, PropertyKind::Quiescent]
        .into_iter()
        .any(|kind| subject.checks(kind));
    let keys = || Key::with_role(Role::Amount);
    let sum = |budgets: &Budgets| {
        keys()
            .map(|key| u32::from(key.amount(budgets)))
            .sum::<u32>()
    };
    let new_kinds = |it: &Budgets| {
        keys()
            .filter(|key| key.amount(&own) == 0 && key.amount(it) != 0)
            .count()
    };
    let most = (sum(&own) + REACH).min(LARGEST_SUM);
    let none = keys().fold(base, |budgets, key| key.with_amount(budgets, 0));
    let mut candidates = vec![none];
    candidates.extend((base.net != Net::Bag).then_some(Budgets {
        net: Net::Bag,
        ..none
    }));
    for key in keys() {
        let amounts = |it: Budgets| {
            (0..=most - sum(&it)).map(move |amount| key.with_amount(it, amount as u8))
        };
        candidates = Vec::from_iter(candidates.into_iter().flat_map(amounts));
        candidates.retain(|it| new_kinds(it) <= NEW_KINDS);
    }
    candidates.retain(|it| it.conflict().is_none());
    let mut harsher = Vec::new();
    for &it in candidates
        .iter()
        .filter(|it| it.net == base.net && new_kinds(it) < NEW_KINDS)
    {
        if it.disk == Disk::Ordered && it.crashes > 0 {
            harsher.push(Budgets {
                disk: Disk::Unordered,
                ..it
            });
        }
        if it.timing == Timing::Timely && is_of_liveness {
            harsher.push(Budgets {
                timing: Timing::Any,
                ..it
            });
        }
    }
    // There are many drifts, so they are tried only with the amounts as they are written.
    let drifts = DRIFTS.into_iter().filter(|&drift| drift > base.drift);
    harsher.extend(drifts.map(|drift| Budgets { drift, ..base }));
    candidates.extend(harsher);
    let is_harsher =
        |it: &Budgets| (it.disk, it.timing, it.drift) != (base.disk, base.timing, base.drift);
    // Of equal sums, those that the check allows already come first, and then those that only
    // let its crashes keep other writes.
    let excess = |it: &Budgets| {
        keys()
            .map(|key| u32::from(key.amount(it).saturating_sub(key.amount(&own))))
            .sum::<u32>()
    };
    candidates.sort_by_cached_key(|it| {
        let setting = u32::from(is_harsher(it));
        (
            it.net != base.net,
            sum(it) + setting,
            excess(it) + setting,
            it.disk == base.disk,
        )
    });
    candidates
}

/// A budget's value in a manifest.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Value {
    Number(u32),
    Word(String),
}

/// The keys that the bug's check must change, with their values.
fn raises(planned: &PlannedBug, budgets: Budgets) -> Vec<(&'static str, Value)> {
    let own = planned.check.budgets.environment;
    let keys = Key::with_role(Role::Amount).chain(Key::with_role(Role::Setting));
    let raised = keys
        .filter(|key| !key.is_within(&budgets, &own))
        .map(|key| {
            let text = key.show(&budgets);
            (
                key.name,
                text.parse().map_or(Value::Word(text), Value::Number),
            )
        });
    raised.collect()
}

fn manifest_lines(found: &[(&PlannedBug, Budgets)]) -> String {
    let heading = |kind: &str, name: &str| {
        let key = toml::Table::from_iter([(name.to_owned(), 0.into())]).to_string();
        format!(
            "\n[package.metadata.cmc.{kind}.{}]\n",
            key.trim_end_matches(" = 0\n")
        )
    };
    let mut checks = BTreeMap::<_, BTreeMap<_, _>>::new();
    let mut bugs = String::new();
    for &(planned, budgets) in found {
        let table = match planned.core.package.manifest.checks.is_empty() {
            true => "\n[package.metadata.cmc.budgets]\n".to_owned(),
            false => heading("checks", &planned.check.name),
        };
        for (key, value) in raises(planned, budgets) {
            let highest = checks
                .entry(table.clone())
                .or_default()
                .entry(key)
                .or_insert(value.clone());
            *highest = value.max(highest.clone());
        }
        bugs += &heading("bugs", &planned.bug.name);
        // A key that is left out would have the check's value.
        let own = planned.check.budgets.environment;
        let mut keys = Vec::from_iter(Key::with_role(Role::Amount));
        keys.retain(|key| key.amount(&own) != 0 || found.iter().any(|it| key.amount(&it.1) != 0));
        keys.sort_by_key(|key| key.name);
        bugs.extend(
            keys.iter()
                .map(|key| format!("{} = {}\n", key.name, key.show(&budgets))),
        );
    }
    let mut text = String::new();
    for (table, keys) in checks {
        text += &table;
        for (key, value) in keys {
            text += &match value {
                Value::Number(number) => format!("{key} = {number}\n"),
                Value::Word(word) => format!("{key} = {word:?}\n"),
            };
        }
    }
    let package = found
        .first()
        .map_or("", |(planned, _)| &planned.core.package.name);
    format!("# {package}{text}{}", bugs.trim_end())
}
