//! Single transitions of whole worlds, within a slice or out of it.

use super::Sets;
use super::relation::{Arcs, HIDDEN, Relation};
use crate::env::{Change, Cost, Op, Reads};
use crate::symbolic::diagram::{Edge, Operation, Set};
use crate::symbolic::encoding::{Class, EncodedMove, Instruction, Level, Program, Slice};

impl Relation for Program {
    const OPERATION: Operation = Operation::Program;

    fn detail(self) -> u64 {
        self.0.into()
    }

    fn is_identity(self) -> bool {
        self == Self::NOTHING
    }

    #[inline]
    fn arcs(self, sets: &mut Sets, level: usize, edge: Edge, arcs: &mut Arcs<Self>) {
        let step = *sets.encoding.step(self);
        let (value, next) = (edge.value, Some(step.next));
        if usize::from(step.level) != level {
            return arcs.push((value, Some(self)));
        }
        match (step.instruction, sets.encoding.order.levels[level]) {
            (Instruction::Act(class), Level::Local(node)) => {
                let cost = sets.encoding.class(class).0.cost;
                sets.each_move(node, edge, cost, |it| {
                    arcs.extend((it.class == class).then_some((it.to, Some(it.whole))));
                });
                if step.next != Self::NOTHING && sets.may_have(class, cost, level + 1, edge.rest) {
                    arcs.push((value, next));
                }
            }
            (Instruction::Link(Op::Reset, peer), Level::Local(node)) => {
                arcs.push((sets.encoding.with_reset(node, value, peer), next));
            }
            (Instruction::Message(fate, None), _) => {
                for position in 0..sets.encoding.offers(value).len() {
                    if let Some(value) = sets.encoding.after_fate(fate, value, position) {
                        step.next.arcs(sets, level, Edge { value, ..edge }, arcs);
                    }
                }
            }
            (Instruction::Anywhere(fate), _) => {
                for position in 0..sets.encoding.offers(value).len() {
                    let after = sets.encoding.after_fate(fate, value, position);
                    arcs.extend(after.map(|value| (value, Some(Self::NOTHING))));
                }
                arcs.extend((step.next != Self::NOTHING).then_some((value, next)));
            }
            _ => {
                let edited = sets.encoding.edit(self, value);
                arcs.extend(edited.map(|(value, rest)| (value, Some(rest))));
            }
        }
    }
}

/// From worlds to the classes of those of their moves that have one cost, and leave the slice.
#[derive(Clone, Copy)]
struct Exits(Cost);

impl Relation for Exits {
    const OPERATION: Operation = Operation::Exits;

    fn detail(self) -> u64 {
        self.0.0.into()
    }

    fn arcs(self, sets: &mut Sets, level: usize, edge: Edge, arcs: &mut Arcs<Self>) {
        match sets.encoding.order.levels[level] {
            Level::Floor => return,
            Level::Local(node) => sets.each_move(node, edge, self.0, |it| {
                arcs.extend((it.class != Class::INNER).then_some((it.class.0, None)));
            }),
            Level::Channel { .. } => {}
        }
        arcs.push((HIDDEN, Some(self)));
    }
}

impl Sets<'_> {
    /// The moves of one cost that the local on an edge has in some tuple of that edge.
    fn each_move(
        &mut self,
        node: usize,
        edge: Edge,
        cost: Cost,
        mut visit: impl FnMut(EncodedMove),
    ) {
        (self.encoding.own_moves(node, edge.value, cost))
            .for_each(|it| visit(self.encoding.move_at(it)));
        for &rule in self
            .encoding
            .env
            .message_rules
            .iter()
            .filter(|rule| rule.cost == cost)
        {
            let offers = self.offers(node, self.encoding.order.of_local[node] + 1, edge.rest.node);
            let mut senders_done = 0u8;
            for place in self.forest.visit(offers.node) {
                let message = self.forest.edge(place).value;
                let sender = 1 << self.encoding.message(node, message).src;
                if senders_done & sender == 0 {
                    let moves = self.encoding.on_message(node, edge.value, message, rule);
                    senders_done |=
                        sender * u8::from(rule.reads != Reads::Body && !moves.is_empty());
                    moves.for_each(|it| visit(self.encoding.move_at(it)));
                }
            }
        }
    }

    fn may_have(&mut self, class: Class, cost: Cost, level: usize, set: Set) -> bool {
        class == Class::INNER || {
            let classes = self.image(Exits(cost), level, set);
            !self.forest.child(classes, class.0).is_empty()
        }
    }

    /// The transitions by which worlds of `set` leave their slice, and the slice each leads to.
    pub fn exits(&mut self, slice: Slice, set: Set) -> Vec<(Program, Slice)> {
        let mut exits = Vec::new();
        for cost in self
            .encoding
            .log_and_mode(slice)
            .into_iter()
            .flat_map(|(_, mode)| mode.costs())
        {
            // Such a rule is the same at every node, so one pass over the channels takes it.
            let rules = &self.encoding.env.message_rules;
            if let Some(rule) = rules
                .iter()
                .find(|it| (it.cost, it.reads) == (cost, Reads::Nothing))
            {
                let after = self.encoding.slice_after(
                    slice,
                    Change {
                        cost,
                        ..Change::default()
                    },
                );
                exits.extend(
                    self.encoding
                        .anywhere(rule.fate)
                        .map(|program| (program, after)),
                );
                continue;
            }
            let classes = self.image(Exits(cost), 0, set);
            for edge in self.forest.edges(classes.node) {
                let (change, program) = self.encoding.class(Class(edge.value));
                exits.push((program, self.encoding.slice_after(slice, change)));
            }
        }
        exits
    }

    /// As [`Self::exits`], with the transitions that stay in the slice.
    pub fn transitions(&mut self, slice: Slice, set: Set) -> Vec<(Program, Slice)> {
        let inner = (self.encoding.class(Class::INNER).1, slice);
        let mut transitions = self.exits(slice, set);
        transitions.extend(self.encoding.log_and_mode(slice).map(|_| inner));
        transitions
    }

    /// The worlds after a transition, each this much further from the start.
    pub fn after(&mut self, program: Program, set: Set, distance: u32) -> Set {
        self.image(program, 0, set).plus(distance)
    }
}
