//! Tests each different step against its renamed forms.

use super::rename::place_of;
use super::{Orbit, Place, Symmetry, fill_orbit};
use crate::Action;
use crate::env::parts::{Local, Logged};
use crate::env::transition::{Op, Transition, Trigger};
use crate::env::{Environment, Stepper, renamed_action};
use crate::failure::Broken;
use crate::model::Renaming;

/// An action at a node, with all its outcomes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Step {
    node: u8,
    local: Local,
    trigger: Trigger,
}

/// A part of what a step does, and the test of whether two steps agree on it.
type Aspect = (&'static str, fn(&Transition, &Transition) -> bool);

const ASPECTS: [Aspect; 4] = [
    ("leaves another state", |a, b| {
        a.local.state == b.local.state
    }),
    ("sends other messages", |a, b| {
        // The order of operations matters only on one link.
        let [a, b] = [a, b].map(|it| {
            let mut ops = it.ops.clone();
            ops.sort_by_key(|op| (op.src, op.dst));
            ops
        });
        a == b
    }),
    ("gives other replies", |a, b| {
        a.change.append == b.change.append
    }),
    ("leaves other timers, wakes or writes pending", |a, b| {
        (a.local.pending, a.change.clocks) == (b.local.pending, b.change.clocks)
    }),
];

/// How two lists of outcomes differ, in whatever order each is. A choice of a peer is symmetric.
fn difference(ours: &[Transition], theirs: &[Transition]) -> Option<&'static str> {
    let first_unlike = |a, b| ASPECTS.iter().find(|aspect| !aspect.1(a, b));
    let mut unmatched = Vec::from_iter(theirs);
    if ours.len() != theirs.len() {
        return Some("has another number of outcomes");
    }
    for outcome in ours {
        match (unmatched.iter()).position(|it| first_unlike(outcome, it).is_none()) {
            Some(position) => _ = unmatched.remove(position),
            None => return first_unlike(outcome, unmatched[0]).map(|it| it.0),
        }
    }
    None
}

impl Symmetry<'_> {
    /// Requires an enabled action to do the same under every renaming, unless it breaks another rule.
    /// Afterwards, all that it leaves behind can be renamed.
    pub fn audit(
        &self,
        env: &Environment,
        stepper: &mut Stepper,
        node: usize,
        local: Local,
        (trigger, taken): (Trigger, &Transition),
    ) -> Result<(), Broken> {
        let start = Step {
            node: node as u8,
            local,
            trigger: Trigger {
                outcome: 0,
                ..trigger
            },
        };
        if !trigger.kind.runs_core() || self.audited.lock().contains(&start) {
            return Ok(());
        }
        let (mut orbit, mut outcomes) = (Orbit::default(), Vec::new());
        let rename = |step: &Step, swap: &Renaming| step.renamed(env, swap);
        fill_orbit(&mut orbit, start, self.group.generators(), rename);
        for &step in &orbit {
            let all = env.unaudited(stepper, step.node.into(), step.local, step.trigger);
            let all = match all.into_iter().collect::<Result<Vec<_>, _>>() {
                // The caller comes to that outcome in its turn.
                Err(_) if step == start => return self.learn_all(env, stepper, node, taken),
                all => all.map_err(|why| format!("symmetry: with the nodes renamed, {why}"))?,
            };
            for transition in &all {
                self.learn_all(env, stepper, step.node.into(), transition)?;
            }
            outcomes.push(all);
        }
        for (position, step) in orbit.iter().enumerate() {
            for (swap, renaming) in self.group.swaps.iter().zip(self.group.generators()) {
                let other = orbit.get_index_of(&rename(step, renaming));
                // Each swap is its own inverse.
                let Some(other) = other.filter(|&other| other >= position) else {
                    continue;
                };
                let renamer = env.renamer(renaming);
                let renamed = outcomes[position].iter();
                let renamed = Vec::from_iter(renamed.map(|it| renamer.transition(step.node, it)));
                if let Some(what) = difference(&renamed, &outcomes[other]) {
                    let (action, [a, b]) = (step.action(), swap.nodes);
                    return Err(format!(
                        "symmetry: with nodes {a} and {b} swapped, a step of the form {} {what}; \
                         the core treats those nodes differently, or some id is not renamed",
                        (step.trigger.kind.rule().text)(action, env.run.budgets())
                    ));
                }
            }
        }
        self.audited.lock().extend(orbit);
        Ok(())
    }

    /// Learns the orbits of the states and bodies that a transition makes.
    fn learn_all(
        &self,
        env: &Environment,
        stepper: &mut Stepper,
        node: usize,
        transition: &Transition,
    ) -> Result<(), Broken> {
        let (local, node) = (transition.local, node as u8);
        self.learn_state(env, stepper, node, local.state)?;
        let pending = env.locals.pending(local);
        let records = pending.writes.iter().map(|&it| (Place::Record, it));
        let held = env.steps.outputs.get(pending.held.unwrap_or_default());
        let held = held.iter().filter_map(|it| Some((place_of(it)?, it.body)));
        let messages = transition.ops.iter().filter_map(|it| match it.op {
            Op::Send(body) => Some((Place::Message, body)),
            Op::Clear | Op::Mark(_) => None,
        });
        let logged = env.logs.appends.get(transition.change.append).iter();
        let replies = logged.filter_map(|it| match it.read() {
            Logged::Reply { body, .. } => Some((Place::Reply, body)),
            _ => None,
        });
        let mut bodies = records.chain(held).chain(messages).chain(replies);
        bodies.try_for_each(|(place, body)| self.learn_body(env, place, body))
    }

    /// Requires the environment to offer the nodes of a class the same actions. Afterwards, its first
    /// log can be renamed.
    pub fn audit_setup(&self, env: &Environment) -> Result<(), Broken> {
        for entry in env.logs.logs.get(env.first_log()) {
            if let Logged::History(zeros) = entry.read() {
                self.learn_body(env, Place::History, zeros)?;
            }
        }
        for swap in &self.group.swaps {
            let [a, b] = swap.nodes.map(usize::from);
            let unlike = if env.run.requests_allowed(a) != env.run.requests_allowed(b) {
                "takes requests"
            } else if env.run.is_crashable(a) != env.run.is_crashable(b) {
                "may crash"
            } else {
                continue;
            };
            return Err(format!(
                "symmetry: nodes {a} and {b} are of one class, but only one of them {unlike}"
            ));
        }
        Ok(())
    }
}

impl Step {
    fn action(self) -> Action {
        Action::new(self.trigger.kind, self.node.into(), self.trigger.operand, 0)
    }

    fn renamed(self, env: &Environment, renaming: &Renaming) -> Self {
        let (renamer, mut trigger) = (env.renamer(renaming), self.trigger);
        let action = renamed_action(env.run, self.action(), renaming);
        trigger.operand = action.operand();
        if trigger.kind.has_index() {
            trigger.body = renamer.body(Place::Message, trigger.body);
        }
        Self {
            node: action.node() as u8,
            local: renamer.local(self.node, self.local),
            trigger,
        }
    }
}
