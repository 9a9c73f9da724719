//! Finds a file's steps among the actions that the code, as it is now, enables.

use std::fmt::{self, Display, Formatter};

use serde::{Deserialize, Serialize};

use super::print::{Env, comment};
use super::record::MessageNamer;
use super::{ReplayFile, Step};
use crate::env::{Subject, names_a_message};
use crate::{Action, Budgets, Cursor, Envelope, Net, PropertyKind, Run, Setup, Snapshot};

/// How far a saved behaviour can still be followed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Resolved {
    /// The actions that can be taken, with the network's present indexes.
    pub actions: Vec<Action>,
    /// What stops the rest, if any steps are left.
    pub blocked: Option<Blocked>,
}

/// A saved step that cannot be taken any more.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Blocked {
    /// Which step, counted from 1.
    pub step: usize,
    /// The steps not taken, this one included.
    pub steps_left: usize,
    /// Why it cannot be taken.
    pub why: String,
}

impl Display for Blocked {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { step, why, .. } = self;
        let total = step + self.steps_left - 1;
        write!(f, "the trace cannot go on at step {step} of {total}: {why}")
    }
}

impl ReplayFile {
    /// Follows the steps for as long as they are enabled. It checks no property.
    ///
    /// An error means that the file could test nothing with this run.
    pub fn resolve(&self, run: &Run) -> Result<Resolved, String> {
        if self.budgets.is_none() != run.is_direct() {
            return Err(match self.budgets {
                Some(_) => {
                    "the replay was recorded with an environment, and the model has direct actions"
                }
                None => "the replay was recorded with no `env` line, which this model needs",
            }
            .to_owned());
        }
        if self.steps.is_empty() && self.context.is_none() {
            return Err("the replay has no steps, and names no property that fails at once".into());
        }
        let mut actions = Vec::with_capacity(self.steps.len());
        let blocked = |actions: Vec<Action>, why| {
            let (step, steps_left) = (actions.len() + 1, self.steps.len() - actions.len());
            let blocked = Some(Blocked {
                step,
                steps_left,
                why,
            });
            Ok(Resolved { actions, blocked })
        };
        // A search of the actions so far meets a broken rule again, and reports it in full.
        let mut cursor = match Cursor::new(run) {
            Ok(cursor) => cursor,
            Err(broken) => return blocked(actions, broken.to_string()),
        };
        for step in &self.steps {
            let enabled = match cursor.enabled() {
                Ok(enabled) => enabled,
                Err(broken) => return blocked(actions, broken.to_string()),
            };
            let world = cursor.snapshot();
            let Some(action) = find(run, step, &enabled, &world) else {
                return blocked(actions, explain(run, step, &enabled, &world));
            };
            actions.push(action);
            if actions.len() < self.steps.len()
                && let Err(broken) = cursor.take(action)
            {
                return blocked(actions, broken.to_string());
            }
        }
        Ok(Resolved {
            actions,
            blocked: None,
        })
    }

    /// Requires the model, configuration and budgets that it was recorded with, as libcmc does.
    pub fn require_same_run(&self, run: &Run) -> Result<(), String> {
        let (model, setup) = (run.model(), run.setup());
        let differs = |what: &str, then: &dyn Display, now: &dyn Display| {
            Err(format!(
                "the replay was recorded with {what} `{then}`, and this run has `{now}`"
            ))
        };
        if self.model != model.name() {
            return differs("the model", &self.model, &model.name());
        }
        if self.cfg != setup.cfg {
            let then = Run::new(
                model,
                &Setup {
                    cfg: self.cfg.clone(),
                    ..setup.clone()
                },
            );
            if !then.is_ok_and(|then| then.cfg_bytes() == run.cfg_bytes()) {
                return differs("the cfg", &self.cfg, &setup.cfg);
            }
        }
        let Some(then) = self.budgets.filter(|_| !run.is_direct()) else {
            return Ok(());
        };
        let fair = run.checks(PropertyKind::Eventually);
        let live_steps = if fair {
            setup.budgets.live_steps
        } else {
            then.live_steps
        };
        if then
            != (Budgets {
                live_steps,
                ..setup.budgets
            })
        {
            return differs("the env", &Env(&then), &Env(&setup.budgets));
        }
        Ok(())
    }
}

fn find(run: &Run, step: &Step, enabled: &[Action], world: &Snapshot) -> Option<Action> {
    let saved = step.action;
    // In libcmc's files, only its index tells one message of a bag from another.
    let by_index = step.message.is_none() && run.setup().budgets.net == Net::Bag;
    if by_index || !names_a_message(run, saved) {
        return enabled.contains(&saved).then_some(saved);
    }
    let mut offered = enabled
        .iter()
        .copied()
        .filter(|&it| it.without_index() == saved.without_index());
    let Some(message) = &step.message else {
        return offered.next();
    };
    offered.find(|action| world.network[action.index() as usize].body == message.body)
}

fn explain(run: &Run, step: &Step, enabled: &[Action], world: &Snapshot) -> String {
    let action = step.action;
    let Some(kind) = action.kind().filter(|_| !run.is_direct()) else {
        return format!("the model does not offer `{}`", comment(&step.text));
    };
    match kind.rule().subject {
        _ if action.node() >= world.nodes.len() => format!("there is no node {}", action.node()),
        _ if action.outcome() != 0
            && find(
                run,
                &Step {
                    action: action.with_outcome(0),
                    ..step.clone()
                },
                enabled,
                world,
            )
            .is_some() =>
        {
            "the step's choices can no longer go that way".to_owned()
        }
        _ if world.nodes[action.node()].held.is_some() && !kind.is_fault() => {
            format!("node {} is waiting for a write", action.node())
        }
        Subject::Message { .. } => explain_message(run, step, world),
        Subject::Node { obstacle, .. } => obstacle(action),
    }
}

fn explain_message(run: &Run, step: &Step, world: &Snapshot) -> String {
    let (src, dst) = (usize::from(step.action.operand()), step.action.node());
    let mut namer = MessageNamer::new(run);
    let wanted = match &step.message {
        Some(message) => message_name(&message.text, &message.body),
        None if run.setup().budgets.net == Net::Bag => format!("message #{}", step.action.index()),
        None => "a message".to_owned(),
    };
    let on_route = |entry: &&Envelope| (entry.src, entry.dst) == (src, dst);
    let mut name = |entry: &Envelope| {
        message_name(
            &namer.describe(&entry.body).unwrap_or_default(),
            &entry.body,
        )
    };
    let in_flight: Vec<_> = world
        .network
        .iter()
        .filter(on_route)
        .map(&mut name)
        .collect();
    let obstacle = match (run.setup().budgets.net, in_flight.first()) {
        (_, None) => "nothing is in flight that way".to_owned(),
        (Net::Bag, Some(_)) => format!("in flight that way is only {}", in_flight.join(", ")),
        (Net::Fifo, Some(_)) if world.nodes[dst].resets >> src & 1 == 1 => {
            format!("node {dst} has yet to learn that their connection was reset")
        }
        (Net::Fifo, Some(next)) => format!("the next one is {next}"),
    };
    format!("it needs {wanted} from node {src} to node {dst}, but {obstacle}")
}

/// With the bytes too, since two messages that differ may be described alike.
fn message_name(text: &str, body: &[u8]) -> String {
    let name = format!("{} [{}]", comment(text), hex::encode(body));
    name.trim_start().to_owned()
}
