//! The locals of each node, and their moves. A move is learnt only once some world can make it.

use std::ops::Range;

use cmc_sys::CMC_MAX_ACTIONS;
use hashbrown::HashMap;

use super::program::{ClassKey, Listing};
use super::{Class, Encoding, Instruction, Message, Numbered, Program, SeenAction, number};
use crate::ActionKind;
use crate::env::{
    Change, Cost, Local, Mark, MessageRule, Reads, Reception, Subject, Transition, Trigger,
    VisibleId,
};
use crate::failure::Broken;
use crate::symbolic::meter::{Abort, FAILED_CALL};

pub const POISONED_LOCAL: u32 = 0;
/// The work of asking the environment for a transition.
const TRANSITION_COST: u64 = 48;

/// What a trigger makes of a local, and of the levels below.
#[derive(Clone, Copy)]
pub struct EncodedMove {
    pub kind: ActionKind,
    pub operand: u8,
    pub to: u32,
    pub class: Class,
    /// All that happens below.
    pub whole: Program,
    /// The same, but for the fate of its message.
    pub ops: Program,
}

#[derive(Clone, Default)]
struct Facts {
    visible: u32,
    reception: Reception,
    is_idle: Option<bool>,
    /// Those that are on no message.
    free_moves: Option<Range<u32>>,
}

pub(super) struct Locals {
    ids: Numbered<Option<Local>>,
    facts: Vec<Facts>,
    visible: Numbered<VisibleId>,
    paid_moves: HashMap<(u32, Cost), Range<u32>>,
    /// By local, message and kind of action.
    on_messages: HashMap<(u32, u32, ActionKind), Range<u32>>,
    /// By local and peer.
    marks: HashMap<(u32, u8, Mark), u32>,
    /// The different locals that each one's free moves are known to lead to.
    successors: Vec<Vec<u32>>,
    links: usize,
    most_actions: usize,
    /// The most that choices have added to the moves of one local, and to those on one message.
    most_own_outcomes: usize,
    most_message_outcomes: usize,
}

impl Default for Locals {
    fn default() -> Self {
        let reception = Reception {
            resets: u8::MAX,
            is_ready: false,
        };
        let poisoned = Facts {
            reception,
            ..Facts::default()
        };
        Self {
            ids: Numbered::from_iter([None]),
            facts: vec![poisoned],
            visible: Numbered::default(),
            paid_moves: HashMap::new(),
            on_messages: HashMap::new(),
            marks: HashMap::new(),
            successors: vec![Vec::new()],
            links: 0,
            most_actions: 0,
            most_own_outcomes: 0,
            most_message_outcomes: 0,
        }
    }
}

impl Encoding<'_> {
    pub(super) fn local_number(&mut self, node: usize, local: Local) -> u32 {
        let (env, locals) = (self.env, &mut self.locals[node]);
        let (value, is_new) = locals.ids.insert_full(Some(local));
        if is_new {
            locals.facts.push(Facts {
                visible: number(&mut locals.visible, env.locals.visible(local)),
                reception: env.locals.reception(local),
                ..Facts::default()
            });
            locals.successors.push(Vec::new());
            locals.most_actions = locals.most_actions.max(env.triggers(node, local).count());
            self.bound_actions();
        }
        value as u32
    }

    /// It takes many pending writes or outcomes at each of many nodes to come near the limit.
    fn bound_actions(&self) {
        let most = |locals: &Locals| locals.most_actions + locals.most_own_outcomes;
        let on_message = self
            .locals
            .iter()
            .map(|it| it.most_message_outcomes)
            .max()
            .unwrap_or(0);
        let offered = match self.env.run.budgets() {
            budgets if budgets.net == crate::Net::Bag => budgets.net_cap.into(),
            budgets => self.order.channels().len().min(budgets.net_cap.into()),
        };
        let on_messages = (self.env.message_rules.len() + on_message) * offered;
        if self.locals.iter().map(most).sum::<usize>() + on_messages > CMC_MAX_ACTIONS as usize {
            Abort::TooManyActions.raise();
        }
    }

    #[inline]
    fn facts(&self, node: usize, value: u32) -> &Facts {
        &self.locals[node].facts[value as usize]
    }

    #[inline]
    pub fn visible(&self, node: usize, value: u32) -> u32 {
        self.facts(node, value).visible
    }

    #[inline]
    pub fn visible_id(&self, node: usize, visible: u32) -> VisibleId {
        self.locals[node].visible[visible as usize]
    }

    /// Unless it is poisoned.
    pub fn local(&self, node: usize, value: u32) -> Option<Local> {
        self.locals[node].ids[value as usize]
    }

    pub fn with_mark(&mut self, node: usize, value: u32, peer: u8, mark: Mark) -> u32 {
        let Some(local) = self.local(node, value) else {
            return value;
        };
        if let Some(&known) = self.locals[node].marks.get(&(value, peer, mark)) {
            return known;
        }
        let marked = self.local_number(node, self.env.locals.with_mark(local, peer.into(), mark));
        self.locals[node].marks.insert((value, peer, mark), marked);
        marked
    }

    #[inline]
    pub fn move_at(&self, number: u32) -> EncodedMove {
        self.moves[number as usize]
    }

    /// The moves of one cost that are on no message.
    #[inline]
    pub fn own_moves(&mut self, node: usize, value: u32, cost: Cost) -> Range<u32> {
        let known = match cost {
            Cost::FREE => self.facts(node, value).free_moves.as_ref(),
            _ => self.locals[node].paid_moves.get(&(value, cost)),
        };
        (known.cloned()).unwrap_or_else(|| self.learn_own_moves(node, value, cost))
    }

    #[cold]
    fn learn_own_moves(&mut self, node: usize, value: u32, cost: Cost) -> Range<u32> {
        let first = self.moves.len() as u32;
        if let Some(local) = self.locals[node].ids[value as usize] {
            let triggers = self.env.triggers(node, local).filter(|it| it.1 == cost);
            let more: usize = triggers
                .map(|(it, _)| self.learn(node, value, it, cost).len() - 1)
                .sum();
            let most = &mut self.locals[node].most_own_outcomes;
            *most = (more * (1 + self.env.globals.allowances.len())).max(*most);
            self.bound_actions();
        }
        let (moves, locals) = (first..self.moves.len() as u32, &mut self.locals[node]);
        match cost {
            Cost::FREE => locals.facts[value as usize].free_moves = Some(moves.clone()),
            _ => drop(locals.paid_moves.insert((value, cost), moves.clone())),
        }
        moves
    }

    /// A rule's moves on a message that is offered. If the rule reads no body, they are on any
    /// message from the same sender.
    #[inline]
    pub fn on_message(
        &mut self,
        node: usize,
        value: u32,
        mut number: u32,
        rule: MessageRule,
    ) -> Range<u32> {
        let Message { src, body, is_full } = self.message(node, number);
        if !rule.applies(self.facts(node, value).reception, src, is_full) {
            return 0..0;
        } else if rule.reads != Reads::Body {
            number = src.into();
        }
        if let Some(known) = self.locals[node]
            .on_messages
            .get(&(value, number, rule.kind))
        {
            return known.clone();
        }
        let learnt = self.learn(node, value, rule.trigger(src, body), rule.cost);
        let locals = &mut self.locals[node];
        locals
            .on_messages
            .insert((value, number, rule.kind), learnt.clone());
        if learnt.len() - 1 > locals.most_message_outcomes {
            locals.most_message_outcomes = learnt.len() - 1;
            self.bound_actions();
        }
        learnt
    }

    /// See [`crate::env::Environment::is_idle`].
    pub fn is_idle(&mut self, node: usize, value: u32) -> bool {
        let locals = &mut self.locals[node];
        let is_idle = |local| self.env.is_idle(&mut self.stepper, node, local);
        *(locals.facts[value as usize].is_idle)
            .get_or_insert_with(|| locals.ids[value as usize].is_some_and(is_idle))
    }

    /// Adds a move for each outcome.
    #[cold]
    fn learn(&mut self, node: usize, value: u32, trigger: Trigger, cost: Cost) -> Range<u32> {
        let local = self.locals[node].ids[value as usize].expect("a poisoned local has no moves");
        let first = self.moves.len() as u32;
        for transition in self
            .env
            .transitions(&mut self.stepper, node, local, trigger)
        {
            let encoded = self.encode_move(node, value, (trigger, cost), transition);
            self.moves.push(encoded);
        }
        first..self.moves.len() as u32
    }

    fn encode_move(
        &mut self,
        node: usize,
        value: u32,
        (trigger, cost): (Trigger, Cost),
        transition: Result<Transition, Broken>,
    ) -> EncodedMove {
        let Trigger {
            kind,
            operand,
            body,
            ..
        } = trigger;
        let level = self.order.of_local[node];
        let (to, change, ops) = match transition {
            Ok(transition) => {
                assert!(
                    cost != Cost::FREE || transition.is_plain(node, trigger),
                    "saturation cannot take a {kind:?}"
                );
                let ops = Listing::from_iter(transition.ops.iter().filter_map(|it| self.place(it)));
                (
                    self.local_number(node, transition.local),
                    transition.change,
                    ops,
                )
            }
            Err(why) => {
                self.broken.get_or_insert(why);
                self.meter.charge(FAILED_CALL);
                (
                    POISONED_LOCAL,
                    Change {
                        cost,
                        ..Change::default()
                    },
                    Listing::new(),
                )
            }
        };
        self.meter.charge(TRANSITION_COST);
        let seen = (self.env.run.has_history() && to != POISONED_LOCAL).then(|| SeenAction {
            visible: [value, to].map(|it| self.visible(node, it)),
            kind,
            operand,
            append: change.append,
        });
        let locals = &mut self.locals[node];
        let successors = &mut locals.successors[value as usize];
        if cost == Cost::FREE && to != value && !successors.contains(&to) {
            successors.push(to);
            locals.links += 1;
        }
        let (above, mut below): (Listing, Listing) = ops.into_iter().partition(|it| it.0 < level);
        let (programs, order) = (&mut self.programs, &self.order);
        let ops = programs.program(order, below.clone());
        if let Subject::Message { fate, reads } = kind.rule().subject {
            let channel = order
                .of_channel(operand.into(), node)
                .expect("it offers a message");
            below.insert(
                0,
                (
                    channel,
                    Instruction::Message(
                        fate,
                        (reads(self.env.run.budgets().net) == Reads::Body).then_some(body),
                    ),
                ),
            );
        }
        let class = programs.class(
            order,
            ClassKey {
                change,
                above,
                seen,
                level: Some(level),
            },
        );
        let whole = programs.program(order, below);
        EncodedMove {
            kind,
            operand,
            to,
            class,
            whole,
            ops,
        }
    }

    /// For each of a node's locals, those that its free moves are known to lead to.
    pub fn successors(&self, node: usize) -> &[Vec<u32>] {
        &self.locals[node].successors
    }

    /// How many successors there are in all.
    #[inline]
    pub fn links(&self, node: usize) -> usize {
        self.locals[node].links
    }
}
