//! `bugs --suggest`: the smallest budgets that catch each bug.

use std::collections::BTreeMap;

use cmc_build::Result;
use cmc_engine::{Budgets, Net, Verdict};
use serde::Serialize;

use super::Request;
use super::bugs::{self, Baselines, Miss, Outcome, Trial};
use crate::plan::{PlannedBug, Subject, environment};
use crate::report::{Event, Reason};
use crate::session::Session;
use crate::status::Status;

const KEYS: [&str; 4] = ["clients", "crashes", "drops", "dups"];
/// How far the sum of the budgets goes past the check's own.
const REACH: u32 = 3;

/// Values for [`KEYS`].
type Amounts = [u8; 4];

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

    let candidates = candidates(&written, checks_amounts(planned));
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
fn candidates(subject: &Subject, own: Amounts) -> Vec<Budgets> {
    let base = subject.setup.budgets;
    if subject.model.is_direct {
        return vec![base];
    }
    let sum = |amounts: Amounts| amounts.into_iter().map(u32::from).sum::<u32>();
    let most = (sum(own) + REACH).min(12) as u8;
    let mut candidates = Vec::new();
    for clients in 0..=most {
        for crashes in 0..=most - clients {
            for drops in 0..=most - clients - crashes {
                for dups in 0..=most - clients - crashes - drops {
                    let budgets = Budgets {
                        clients,
                        crashes,
                        drops,
                        dups,
                        ..base
                    };
                    candidates.extend((base.net == Net::Fifo && dups == 0).then_some(budgets));
                    candidates.push(Budgets {
                        net: Net::Bag,
                        ..budgets
                    });
                }
            }
        }
    }
    // Of equal sums, those that the check allows already come first.
    let excess = |it: Amounts| sum(std::array::from_fn(|key| it[key].saturating_sub(own[key])));
    candidates.sort_by_key(|it| (it.net != base.net, sum(amounts(*it)), excess(amounts(*it))));
    candidates
}

fn amounts(budgets: Budgets) -> Amounts {
    [
        budgets.clients,
        budgets.crashes,
        budgets.drops,
        budgets.dups,
    ]
}

fn checks_amounts(planned: &PlannedBug) -> Amounts {
    amounts(environment(&planned.check.budgets))
}

/// The keys that the bug's check must change, with their values. `None` is `net = "bag"`.
fn raises(planned: &PlannedBug, budgets: Budgets) -> Vec<(&'static str, Option<u8>)> {
    let pairs = amounts(budgets).into_iter().zip(checks_amounts(planned));
    let higher = KEYS
        .into_iter()
        .zip(pairs)
        .filter(|(_, (needed, own))| needed > own);
    let needs_bag =
        budgets.net == Net::Bag && planned.check.budgets.net != cmc_build::manifest::Net::Bag;
    higher
        .map(|(key, (needed, _))| (key, Some(needed)))
        .chain(needs_bag.then_some(("net", None)))
        .collect()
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
                .or_insert(value);
            *highest = value.max(*highest);
        }
        bugs += &heading("bugs", &planned.bug.name);
        let keys = if budgets.net == Net::Bag {
            &KEYS[..]
        } else {
            &KEYS[..3]
        };
        bugs.extend(
            keys.iter()
                .zip(amounts(budgets))
                .map(|(key, value)| format!("{key} = {value}\n")),
        );
    }
    let mut text = String::new();
    for (table, keys) in checks {
        text += &table;
        for (key, value) in keys {
            text += &format!(
                "{key} = {}\n",
                value.map_or("\"bag\"".to_owned(), |it| it.to_string())
            );
        }
    }
    let package = found
        .first()
        .map_or("", |(planned, _)| &planned.core.package.name);
    format!("# {package}{text}{}", bugs.trim_end())
}
