//! Single transitions of whole worlds, within a slice or out of it.

use super::relation::{Arcs, HIDDEN, Relation};
use super::{Observation, Projection, Sets, Worlds};
use crate::Action;
use crate::check::{View, Viewer};
use crate::env::{Change, Cost, Op, Reads};
use crate::symbolic::diagram::{Edge, Operation, Set};
use crate::symbolic::encoding::{
    Class, EncodedMove, Instruction, Level, Program, SeenAction, Slice,
};

/// A transition from some worlds of one slice. The set is good until the next task.
#[derive(Clone, Copy)]
pub struct Exit {
    pub program: Program,
    pub from: Set,
    pub to: Slice,
}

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
            (Instruction::Link(Op::Mark(mark), peer), Level::Local(node)) => {
                let value = sets.encoding.with_mark(node, value, peer, mark);
                step.next.arcs(sets, level, Edge { value, ..edge }, arcs);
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

    /// The transitions by which worlds of `set` leave their slice.
    pub fn exits(&mut self, slice: Slice, set: Set) -> Vec<Exit> {
        let (mut exits, env) = (Vec::new(), self.encoding.env);
        let mode = self.encoding.log_and_mode(slice).map(|it| it.1);
        for cost in mode.unwrap_or_default().costs() {
            // Such a rule is the same at every node, so one pass over the channels takes it.
            let mut rules = env.message_rules.iter().filter(|_| !env.run.has_history());
            if let Some(rule) = rules.find(|it| (it.cost, it.reads) == (cost, Reads::Nothing)) {
                let to = self.encoding.slice_after(
                    slice,
                    Change {
                        cost,
                        ..Change::default()
                    },
                );
                exits.extend(self.encoding.anywhere(rule.fate).map(|program| Exit {
                    program,
                    from: set,
                    to,
                }));
                continue;
            }
            let classes = self.image(Exits(cost), 0, set);
            for place in self.forest.places(classes.node) {
                let class = Class(self.forest.edge(place).value);
                let (change, program) = self.encoding.class(class);
                let exit = Exit {
                    program,
                    from: set,
                    to: self.encoding.slice_after(slice, change),
                };
                match self.encoding.seen_of(class) {
                    Some(seen) => exits.extend(self.split_by_history(slice, exit, seen)),
                    None => exits.push(exit),
                }
            }
        }
        exits
    }

    /// A history is worked out from a whole view, so each view may lead to a slice of its own.
    fn split_by_history(
        &mut self,
        slice: Slice,
        exit: Exit,
        (node, seen): (usize, SeenAction),
    ) -> Vec<Exit> {
        let [Some((log, mode)), Some((longer, _))] =
            [slice, exit.to].map(|it| self.encoding.log_and_mode(it))
        else {
            return vec![exit];
        };
        let moved = self.image(exit.program, 0, exit.from);
        let able = self.sources(exit.program, 0, exit.from, moved);
        let projection = Projection::new(self, Observation::Views, mode);
        let (views, mut tuples) = (self.image(projection, 0, able), Vec::new());
        self.forest
            .each_tuple(views, &mut Vec::new(), &mut |it| tuples.push(it.to_vec()));
        let mut views_to = Worlds::default();
        for tuple in tuples {
            let mut before = View {
                log,
                ..View::default()
            };
            for (&node, &visible) in self.encoding.order.nodes.iter().zip(&tuple) {
                before.visible[node] = self.encoding.visible_id(node, visible);
            }
            let mut after = View {
                log: longer,
                ..before
            };
            after.visible[node] = self.encoding.visible_id(node, seen.visible[1]);
            let viewer = self
                .viewer
                .get_or_insert_with(|| Viewer::new(self.encoding.env));
            let log = viewer.log_after(
                &before,
                Action::new(seen.kind, node, seen.operand, 0),
                &after,
            );
            let to = self
                .encoding
                .with_log(exit.to, log.map_err(|it| it.untraced().why));
            let view = self.forest.singleton(&tuple);
            views_to.add(&mut self.forest, to, view);
        }
        let exit_to = |(to, views)| Exit {
            from: self.sources(projection, 0, able, views),
            to,
            ..exit
        };
        views_to.0.into_iter().map(exit_to).collect()
    }

    /// As [`Self::exits`], with the transitions that stay in the slice.
    pub fn transitions(&mut self, slice: Slice, set: Set) -> Vec<Exit> {
        let inner = Exit {
            program: self.encoding.class(Class::INNER).1,
            from: set,
            to: slice,
        };
        let mut transitions = self.exits(slice, set);
        transitions.extend(self.encoding.log_and_mode(slice).map(|_| inner));
        transitions
    }

    /// The worlds after a transition, each this much further from the start.
    pub fn after(&mut self, exit: Exit, distance: u32) -> Set {
        self.image(exit.program, 0, exit.from).plus(distance)
    }

    /// The worlds of `set` that are also in `others`.
    pub fn among(&mut self, set: Set, others: Set) -> Set {
        self.sources(Program::NOTHING, 0, set, others)
    }
}
