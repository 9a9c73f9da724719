//! The rules, applied to the interned values of one search.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use smallvec::SmallVec;

use super::draft::Draft;
use super::global::Globals;
use super::parts::{Bodies, BodyId, ChannelId, Channels, Emitted, Input, Local, Locals, Logs};
use super::parts::{LogId, Logged, Pending, Reception, Stepper, Steps};
use super::rule::{Reads, Role, Subject};
use super::symmetry::{Renamer, Symmetry};
use super::transition::{Change, Cost, Fate, Transition, Trigger};
use crate::failure::Broken;
use crate::model::{History, Renaming};
use crate::sandbox::Context;
use crate::store::{Id, Lists, Paged};
use crate::{ActionKind, Run, Tear};

/// A kind of action that is on a message.
#[derive(Clone, Copy)]
pub struct MessageRule {
    pub kind: ActionKind,
    pub cost: Cost,
    pub fate: Fate,
    pub reads: Reads,
}

impl MessageRule {
    /// Whether it can be on a message from `src`, which may have all the copies that a channel holds.
    #[inline]
    pub fn applies(self, reception: Reception, src: u8, is_full: bool) -> bool {
        reception.resets >> src & 1 == 0
            && (reception.is_ready || self.reads != Reads::Body)
            && (self.fate == Fate::Taken || !is_full)
    }

    #[inline]
    pub fn trigger(self, src: u8, body: BodyId) -> Trigger {
        let body = if self.reads == Reads::Body {
            body
        } else {
            BodyId::default()
        };
        Trigger::new(self.kind, src, body)
    }
}

pub struct Environment<'a> {
    pub run: &'a Run,
    pub context: Context<'a>,
    pub bodies: Arc<Bodies>,
    pub channels: Channels,
    pub locals: Locals,
    pub logs: Logs,
    pub globals: Globals,
    pub steps: Steps<'a>,
    pub symmetry: Option<Symmetry<'a>>,
    /// Those that some world can pay for, in the order in which they are listed.
    pub message_rules: Vec<MessageRule>,
    /// Each trigger as its position in [`ActionKind::ALL`], its operand and its cost.
    trigger_lists: Lists<u32>,
    /// For each node and each value of what is pending, its list plus one.
    triggers: Vec<Paged<AtomicU32>>,
}

fn each_outcome(
    trigger: Trigger,
    mut take: impl FnMut(Trigger) -> Result<Transition, Broken>,
) -> Vec<Result<Transition, Broken>> {
    let (mut all, mut next) = (Vec::new(), Some(trigger));
    while let Some(trigger) = next {
        let transition = all.push_mut(take(trigger)).as_ref();
        next = (transition.is_ok_and(|it| it.has_next_outcome)).then(|| trigger.next_outcome());
    }
    all
}

impl<'a> Environment<'a> {
    pub fn new(run: &'a Run, context: Context<'a>) -> Self {
        let (bodies, globals) = (Arc::new(Bodies::default()), Globals::new(run));
        let on_message = |&kind: &ActionKind| match (&kind.rule().subject, globals.cost(kind, 0)) {
            (Subject::Node { .. }, _) | (_, Cost::NEVER) => None,
            (&Subject::Message { fate, reads }, cost) => Some(MessageRule {
                kind,
                cost,
                fate,
                reads: reads(run.budgets().net),
            }),
        };
        Self {
            run,
            context,
            channels: Channels::new(bodies.clone(), run.budgets()),
            locals: Locals::new(run.budgets()),
            logs: Logs::new(run),
            steps: Steps::new(run, context, bodies.clone()),
            symmetry: context.group.map(Symmetry::new),
            bodies,
            message_rules: ActionKind::ALL.iter().filter_map(on_message).collect(),
            globals,
            trigger_lists: Lists::default(),
            triggers: (0..run.nodes()).map(|_| Paged::default()).collect(),
        }
    }

    /// What a node does before the initial world. A start that makes a choice is left to be an
    /// action, since there is only one initial world.
    pub fn start(&self, stepper: &mut Stepper, node: usize) -> Result<Transition, Broken> {
        let is_unstarted = self.run.model().core.starts;
        let pending = Pending {
            is_unstarted,
            ..Pending::default()
        };
        let local = (self.locals).intern(self.steps.initial_state(stepper, node)?, &pending);
        if let Some(symmetry) = &self.symmetry {
            symmetry.learn_state(self, stepper, node as u8, local.state)?;
        }
        let start = Trigger::new(ActionKind::Start, 0, BodyId::default());
        let started = is_unstarted
            .then(|| self.transition(stepper, node, local, start))
            .transpose()?;
        Ok(started
            .filter(|it| !it.has_next_outcome)
            .unwrap_or(Transition {
                local,
                ops: SmallVec::new(),
                change: Change::default(),
                has_next_outcome: false,
            }))
    }

    /// The transition of each outcome of an enabled action, up to the first that is broken.
    pub fn transitions(
        &self,
        stepper: &mut Stepper,
        node: usize,
        local: Local,
        trigger: Trigger,
    ) -> Vec<Result<Transition, Broken>> {
        each_outcome(trigger, |it| self.transition(stepper, node, local, it))
    }

    /// As [`Self::transitions`], with no test of symmetry.
    pub(super) fn unaudited(
        &self,
        stepper: &mut Stepper,
        node: usize,
        local: Local,
        trigger: Trigger,
    ) -> Vec<Result<Transition, Broken>> {
        each_outcome(trigger, |it| self.take(stepper, node, local, it))
    }

    /// For a search under symmetry.
    #[inline]
    pub fn renamer<'r>(&'r self, renaming: &'r Renaming) -> Renamer<'r> {
        Renamer {
            env: self,
            symmetry: self.symmetry.as_ref().expect("symmetry is on"),
            renaming,
        }
    }

    /// The actions at a node that are on no message, and are enabled if their cost can be paid.
    #[inline]
    pub fn triggers(
        &self,
        node: usize,
        local: Local,
    ) -> impl Iterator<Item = (Trigger, Cost)> + Clone {
        let slot = self.triggers[node].at(local.pending.number());
        let list = (slot.load(Ordering::Acquire).checked_sub(1)).unwrap_or_else(|| {
            let list = self.list_triggers(node, &self.locals.pending(local));
            slot.store(list + 1, Ordering::Release);
            list
        });
        self.trigger_lists.get(list).iter().map(|packed| {
            let [kind, operand, cost, _] = packed.to_le_bytes();
            let (kind, body) = (ActionKind::ALL[usize::from(kind)], BodyId::default());
            (Trigger::new(kind, operand, body), Cost(cost))
        })
    }

    #[cold]
    fn list_triggers(&self, node: usize, pending: &Pending) -> u32 {
        let mut list = Vec::new();
        for (position, &kind) in (0..).zip(ActionKind::ALL) {
            if let Subject::Node {
                operands, enabled, ..
            } = kind.rule().subject
                && !(kind.is_fault() && self.globals.cost(kind, 0) == Cost::NEVER)
            {
                let all = (0..operands).map(|operand| operand as u8);
                let enabled =
                    all.filter(|&operand| enabled(self.run, &self.bodies, node, pending, operand));
                list.extend(enabled.map(|it| {
                    u32::from_le_bytes([position, it, self.cost(node, pending, kind, it).0, 0])
                }));
            }
        }
        self.trigger_lists.intern(&list)
    }

    /// What the global part must allow for an action that is enabled at a node.
    pub fn cost(&self, node: usize, pending: &Pending, kind: ActionKind, operand: u8) -> Cost {
        match kind {
            // It was paid for when it ran out.
            ActionKind::Fire if pending.overdue >> operand & 1 != 0 => Cost::FREE,
            ActionKind::Fire if pending.timed >> operand & 1 != 0 => {
                Cost::of_timed([node as u8, operand])
            }
            _ => self.globals.cost(kind, operand),
        }
    }

    /// The log of the initial world.
    pub fn first_log(&self) -> LogId {
        let zeros = |it: History| Logged::History(self.bodies.intern(&vec![0; it.size])).into();
        self.logs
            .logs
            .intern(self.run.model().history.map(zeros).as_slice())
    }

    /// The channel once an offered entry has met its fate.
    #[inline]
    pub fn after_fate(
        &self,
        fate: Fate,
        channel: ChannelId,
        position: usize,
    ) -> Result<ChannelId, Broken> {
        match fate {
            Fate::Taken => Ok(self.channels.without(channel, position)),
            Fate::Repeated => {
                (self.channels).with(channel, self.channels.entries(channel)[position].body)
            }
        }
    }

    fn draft<'d, 's>(
        &'d self,
        stepper: &'d mut Stepper<'s>,
        node: usize,
        local: Local,
        outcome: u8,
    ) -> Draft<'d, 's> {
        Draft {
            run: self.run,
            bodies: &self.bodies,
            steps: &self.steps,
            stepper,
            node,
            state: local.state,
            pending: self.locals.pending(local),
            outcome,
            has_next_outcome: false,
            ops: SmallVec::new(),
            log: SmallVec::new(),
            fired: None,
            durations: Default::default(),
            tear: None,
            event: None,
            outputs: SmallVec::new(),
        }
    }

    /// What an enabled action does. Only the calls of the core are cached.
    pub fn transition(
        &self,
        stepper: &mut Stepper,
        node: usize,
        local: Local,
        trigger: Trigger,
    ) -> Result<Transition, Broken> {
        let transition = self.take(stepper, node, local, trigger)?;
        if let Some(symmetry) = &self.symmetry {
            let audited = symmetry.audit(self, stepper, node, local, (trigger, &transition));
            audited.inspect_err(|why| _ = symmetry.mismatch.set(why.clone()))?;
        }
        Ok(transition)
    }

    fn take(
        &self,
        stepper: &mut Stepper,
        node: usize,
        local: Local,
        trigger: Trigger,
    ) -> Result<Transition, Broken> {
        let mut draft = self.draft(stepper, node, local, trigger.outcome);
        let cost = self.cost(node, &draft.pending, trigger.kind, trigger.operand);
        let timed = draft.pending.timed;
        (trigger.kind.rule().take)(&mut draft, trigger)?;
        Ok(Transition {
            local: self.locals.intern(draft.state, &draft.pending),
            change: Change {
                cost,
                clocks: self.globals.clocks.ops.intern(&draft.clock_ops(timed)),
                append: self.logs.appends.intern(&draft.log),
            },
            ops: draft.ops,
            has_next_outcome: draft.has_next_outcome,
        })
    }

    /// What the core is told in an enabled action and what it asks for, as far as it gets.
    pub fn exchange(
        &self,
        stepper: &mut Stepper,
        node: usize,
        local: Local,
        trigger: Trigger,
    ) -> (Option<Input>, Vec<Emitted>, Option<Tear>) {
        let mut draft = self.draft(stepper, node, local, trigger.outcome);
        let _ = (trigger.kind.rule().take)(&mut draft, trigger);
        (draft.event, draft.outputs.to_vec(), draft.tear)
    }

    /// Whether a node can do nothing by itself, even with any budget. If that is so of all nodes and the
    /// network is empty, the world has *stopped*.
    pub fn has_stopped(&self, node: usize, local: Local) -> bool {
        !(self.triggers(node, local)).any(|(it, _)| it.kind.rule().role.is_progress())
    }

    /// Whether a node can do nothing by itself but fire timers that change nothing. A world is
    /// *quiescent* if all its nodes are idle and the network is empty.
    ///
    /// Budgets play no part, or a larger one could hide a core that is stuck.
    pub fn is_idle(&self, stepper: &mut Stepper, node: usize, local: Local) -> bool {
        let triggers = self.triggers(node, local).map(|(trigger, _)| trigger);
        let mut triggers = triggers.filter(|trigger| !trigger.kind.is_fault());
        let changes_nothing = |it: Transition| {
            it.local == local && it.ops.is_empty() && it.change.append == Default::default()
        };
        triggers
            .clone()
            .all(|it| it.kind.rule().role == Role::Timer)
            && triggers.all(|it| {
                let outcomes = self.transitions(stepper, node, local, it);
                outcomes.into_iter().all(|it| it.is_ok_and(changes_nothing))
            })
    }
}
