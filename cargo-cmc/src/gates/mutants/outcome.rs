//! Telling what came of a mutant, and what to do about it.

use std::path::PathBuf;

use cmc_build::Result;
use cmc_mutate::{Genre, Mutant};
use cmc_trace::{Detail, Story};
use serde::Serialize;

use super::judge::{Divergence, Judgement};
use crate::cores::BuiltCore;
use crate::gates::counterexample::{Destination, list_files};
use crate::gates::{Request, twin_shortfall};
use crate::report::{self, Event, Reason};
use crate::session::Session;
use crate::shell::{counted, printable};
use crate::status::Status;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Outcome {
    Caught,
    Missed,
    Same,
    Unviable,
    #[default]
    Incomplete,
}

/// The fields of JSON that say which mutant is meant.
#[derive(Serialize)]
struct Identity<'a> {
    core: &'a str,
    function: &'a str,
    genre: Genre,
    change: &'a str,
    column: usize,
    diff: String,
    accepted: Option<&'a str>,
}

#[derive(Default, Serialize)]
struct Fields {
    outcome: Outcome,
    property: Option<String>,
    /// The check or the replay that the outcome comes from.
    check: Option<String>,
    /// For `same`, whether any step comes to the mutant's code.
    reached: Option<bool>,
    trace_len: Option<usize>,
    html: Option<PathBuf>,
}

impl<'a> Identity<'a> {
    fn of(core: &'a BuiltCore, mutant: &'a Mutant) -> Self {
        Self {
            core: &core.core().name,
            function: &mutant.function,
            genre: mutant.genre,
            change: &mutant.change,
            column: mutant.column(),
            diff: mutant.diff(),
            accepted: mutant.accepted.as_deref(),
        }
    }
}

/// Two cores of a package may share a file.
fn name(core: &BuiltCore, mutant: &Mutant) -> String {
    printable(&match core.package.manifest.cores.len() {
        1 => mutant.name(),
        _ => format!("{} (core {})", mutant.name(), core.core().name),
    })
}

pub(super) fn list(session: &Session, core: &BuiltCore, mutant: &Mutant, with_diff: bool) {
    #[derive(Serialize)]
    #[serde(tag = "reason", rename = "list")]
    struct Item<'a> {
        kind: &'static str,
        package: &'a str,
        name: &'a str,
        file: String,
        line: usize,
        #[serde(flatten)]
        identity: Identity<'a>,
    }
    let item = Item {
        kind: "mutant",
        package: &core.package.name,
        name: &name(core, mutant),
        file: mutant.source.path.display().to_string(),
        line: *mutant.lines().start(),
        identity: Identity::of(core, mutant),
    };
    if session.reporter.is_json() {
        return report::print_json(&session.shell, &item);
    }
    session.shell.out(item.name);
    if with_diff {
        session
            .shell
            .data_out(item.identity.diff.trim_end_matches('\n'));
    }
}

pub(super) fn event(
    session: &Session,
    request: &Request,
    core: &BuiltCore,
    mutant: &Mutant,
    judgement: Result<Judgement>,
) -> Event {
    let (package, name, identity) = (core.package, name(core, mutant), Identity::of(core, mutant));
    let repeat =
        (session.repeat).search_command(package.spec.as_deref(), &["mutants", &mutant.name()]);
    let mut telling = Telling {
        event: Event::new(Reason::Mutant, &package.name, &name, Status::Pass, ""),
        fields: Fields::default(),
        diff: &identity.diff,
    };
    if let Err(error) = judgement.and_then(|it| telling.tell(core, mutant, it, &repeat)) {
        telling.event = package.error(Reason::Mutant, &name, &error);
    }
    let Telling {
        mut event, fields, ..
    } = telling;
    let is_open = matches!(event.status, Status::Fail | Status::Incomplete);
    if let Some(reason) = identity.accepted.filter(|_| is_open) {
        (event.status, event.verb) = (Status::Pass, Some("Accepted"));
        event.add_line(format!("accepted: {reason}"));
    }
    let shortfall =
        twin_shortfall(request.overrides, core).filter(|_| fields.outcome == Outcome::Same);
    if let Some(reason) = shortfall {
        (event.status, event.verb) = (Status::Incomplete, None);
        event.add_line(reason);
    }
    event.file = Some(mutant.source.path.clone());
    event.line = Some(*mutant.lines().start() as u32);
    event.repeat = Some(repeat);
    event.with_fields(&identity).with_fields(&fields)
}

/// A mutant's result, as it takes shape.
struct Telling<'a> {
    event: Event,
    fields: Fields,
    diff: &'a str,
}

impl Telling<'_> {
    fn tell(
        &mut self,
        core: &BuiltCore,
        mutant: &Mutant,
        judgement: Judgement,
        repeat: &str,
    ) -> Result<()> {
        match judgement {
            Judgement::Caught { property, test } => {
                let place = test
                    .as_ref()
                    .map(|it| format!(" in {it}"))
                    .unwrap_or_default();
                self.conclude(Outcome::Caught, &format!("{property} fails{place}"), "");
                (self.fields.property, self.fields.check) = (Some(property), test);
            }
            Judgement::Unviable(reason) => self.conclude(Outcome::Unviable, &reason, ""),
            Judgement::Same(is_reached) => {
                let (finding, remedy) = match is_reached {
                    Some(false) => (
                        "no step comes to this code",
                        "a larger budget or another `cfg` may reach it",
                    ),
                    _ => (
                        "no step within the budgets differs",
                        "a larger budget may tell it apart, unless it means the same",
                    ),
                };
                self.conclude(Outcome::Same, finding, remedy);
                self.fields.reached = is_reached;
            }
            Judgement::Incomplete { test, reason } => {
                let remedy = "it may have no end of states: add a property that bounds them, or set a higher limit";
                self.conclude(Outcome::Incomplete, &format!("{test} {reason}"), remedy);
                self.fields.check = Some(test);
            }
            Judgement::Missed { test, divergence } => {
                let finding = "it behaves differently, and no property objects";
                self.conclude(
                    Outcome::Missed,
                    finding,
                    "it takes a stronger property to catch it",
                );
                match divergence {
                    Some(divergence) => self.show(core, mutant, &test, *divergence, repeat)?,
                    None => self
                        .event
                        .add_line(format!("it changes how the model is set up in {test}")),
                }
                if mutant.accepted.is_none() {
                    let pattern =
                        toml::Value::from(format!("{}: {}", mutant.function, mutant.change));
                    self.event.add_line(format!("if it is harmless, accept it with a `cmc-accept: REASON` comment, or in the manifest as {pattern}"));
                }
                self.fields.check = Some(test);
            }
        }
        Ok(())
    }

    fn conclude(&mut self, outcome: Outcome, finding: &str, remedy: &str) {
        self.fields.outcome = outcome;
        self.event.message = printable(finding);
        (self.event.status, self.event.verb) = match outcome {
            Outcome::Caught => (Status::Pass, Some("Caught")),
            Outcome::Missed => (Status::Fail, Some("Missed")),
            Outcome::Same => (Status::Pass, Some("Same")),
            Outcome::Unviable => (Status::Pass, Some("Unviable")),
            Outcome::Incomplete => (Status::Incomplete, None),
        };
        if !matches!(outcome, Outcome::Caught | Outcome::Unviable) {
            // The event names the file already.
            self.diff
                .lines()
                .skip(2)
                .for_each(|line| self.event.add_line(line));
            self.event.add_line(remedy);
        }
    }

    fn show(
        &mut self,
        core: &BuiltCore,
        mutant: &Mutant,
        test: &str,
        divergence: Divergence,
        repeat: &str,
    ) -> Result<()> {
        let states = divergence.mutant.steps.len();
        self.event.add_line(match states {
            ..=1 => format!("in {test}, the initial state differs"),
            _ => format!(
                "in {test}, the last of these {} differs",
                counted(states - 1, "step")
            ),
        });
        let [theirs, ours] = [&divergence.original, &divergence.mutant].map(last_deeds);
        if theirs == ours {
            (self.event).add_line(
                "the difference is in nothing that a trace shows, such as the order of the outputs",
            );
        }
        for (who, deeds, others) in [("original", &theirs, &ours), ("mutant", &ours, &theirs)] {
            let own = Vec::from_iter(deeds.iter().filter(|it| !others.contains(it)).cloned());
            if !own.is_empty() {
                self.event
                    .add_line(format!("only the {who}: {}", own.join("; ")));
            }
        }
        let to = Destination::new(core.package, &["mutant", &self.event.name], Detail::Changes);
        let (page, trace) = to.tell(divergence.mutant, repeat)?;
        (self.fields.trace_len, self.fields.html) = (Some(states), Some(page));
        self.event.trace = mutant.accepted.is_none().then_some(trace);
        list_files(&mut self.event, &None, &self.fields.html);
        Ok(())
    }
}

/// What the last step changes and sends, and what it leaves pending.
fn last_deeds(story: &Story) -> Vec<String> {
    let Some(step) = story.steps.last() else {
        return Vec::new();
    };
    let pending =
        (step.nodes.get(step.node).map(|it| it.pending.clone())).filter(|it| !it.is_empty());
    let changes = step.changes.iter().map(ToString::to_string);
    changes.chain(step.results.clone()).chain(pending).collect()
}
