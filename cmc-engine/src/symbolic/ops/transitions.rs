//! Single transitions of whole worlds, within a slice or out of it.

use super::Sets;
use super::relation::{Arcs, HIDDEN, Relation};
use crate::symbolic::diagram::{Edge, Operation, Set};
use crate::symbolic::model::{Level, Move, Op, Program, Slice};
use crate::transition::Group;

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
        let step = *sets.learnt.step(self);
        let (value, next) = (edge.value, Some(step.next));
        if usize::from(step.level) != level {
            return arcs.push((value, Some(self)));
        }
        match (step.op, sets.learnt.order.levels[level]) {
            (Op::Work(append) | Op::Crash(append), Level::Local(node)) => {
                sets.each_move(node, edge, step.op == Op::Crash(append), |step| {
                    if step.append == append {
                        arcs.push((step.to, Some(step.whole)));
                    }
                });
                if step.next != Self::NOTHING && sets.may_append(append, level + 1, edge.rest) {
                    arcs.push((value, next));
                }
            }
            (Op::FirstReset(peer), Level::Local(node))
                if sets.learnt.is_blocked(node, value, peer.into()) => {}
            (Op::Reset(peer) | Op::FirstReset(peer), Level::Local(node)) => {
                arcs.push((sets.learnt.with_reset(node, value, peer), next));
            }
            (Op::Lose | Op::Repeat, _) => {
                let changed = |value| (value, Some(Self::NOTHING));
                if step.op == Op::Lose {
                    let offers = sets.learnt.offers(value).iter();
                    arcs.extend(offers.map(|offer| changed(offer.without)));
                } else {
                    arcs.extend(sets.learnt.repeats(value).into_iter().map(changed));
                }
                if step.next != Self::NOTHING {
                    arcs.push((value, next));
                }
            }
            _ => {
                let edited = sets.learnt.edit(self, value);
                arcs.extend(edited.map(|(value, rest)| (value, Some(rest))));
            }
        }
    }
}

/// From worlds to what their moves add to the log.
#[derive(Clone, Copy)]
enum Appends {
    OfWork,
    OfCrash(usize),
}

impl Relation for Appends {
    const OPERATION: Operation = Operation::Appends;

    fn detail(self) -> u64 {
        match self {
            Self::OfWork => 0,
            Self::OfCrash(node) => node as u64 + 1,
        }
    }

    fn arcs(self, sets: &mut Sets, level: usize, edge: Edge, arcs: &mut Arcs<Self>) {
        let mut add = |step: Move| arcs.push((step.append, None));
        match (self, sets.learnt.order.levels[level]) {
            (_, Level::Floor) => return,
            (Self::OfCrash(node), here) if here == Level::Local(node) => {
                return sets.each_move(node, edge, true, add);
            }
            (Self::OfWork, Level::Local(node)) => sets.each_move(node, edge, false, |step| {
                if step.append != 0 {
                    add(step);
                }
            }),
            _ => {}
        }
        arcs.push((HIDDEN, Some(self)));
    }
}

impl Sets<'_> {
    /// The work, or the crashes, of the local on an edge.
    fn each_move(&mut self, node: usize, edge: Edge, crashes: bool, mut visit: impl FnMut(Move)) {
        let own = match crashes {
            true => self.learnt.crashes(node, edge.value),
            false => self.learnt.triggers(node, edge.value),
        };
        own.for_each(|number| visit(self.learnt.move_at(number)));
        if !crashes {
            let offers = self.offers(node, self.learnt.order.of_local[node] + 1, edge.rest.node);
            for place in self.forest.visit(offers.node) {
                let message = self.forest.edge(place).value;
                if let Some(step) = self.learnt.delivery(node, edge.value, message) {
                    visit(step);
                }
            }
        }
    }

    fn may_append(&mut self, append: u32, level: usize, set: Set) -> bool {
        append == 0 || {
            let appends = self.image(Appends::OfWork, level, set);
            !self.forest.child(appends, append).is_empty()
        }
    }

    fn appends(&mut self, of: Appends, set: Set) -> Vec<u32> {
        let appends = self.image(of, 0, set);
        let edges = self.forest.edges(appends.node);
        edges.iter().map(|edge| edge.value).collect()
    }

    /// The transitions by which worlds of `set` leave their slice, and the slice each leads to.
    pub fn exits(&mut self, slice: Slice, set: Set) -> Vec<(Program, Slice)> {
        if slice.log.is_none() {
            return Vec::new();
        }
        let mut exits = Vec::new();
        for append in self.appends(Appends::OfWork, set) {
            exits.push((self.learnt.work_program(append), Group::Work, append));
        }
        if slice.left.has(Group::Drop) {
            let programs = self.learnt.drop_programs().into_iter();
            exits.extend(programs.map(|program| (program, Group::Drop, 0)));
        }
        if slice.left.has(Group::Dup) {
            let program = self.learnt.on_any_channel(Op::Repeat);
            exits.extend(program.map(|program| (program, Group::Dup, 0)));
        }
        for node in (0..self.learnt.order.nodes.len()).filter(|_| slice.left.has(Group::Crash)) {
            for append in self.appends(Appends::OfCrash(node), set) {
                let program = self.learnt.crash_program(node, append);
                exits.push((program, Group::Crash, append));
            }
        }
        let place =
            |(program, group, append)| (program, self.learnt.slice_after(slice, group, append));
        exits.into_iter().map(place).collect()
    }

    /// As [`Self::exits`], with the work that stays in the slice.
    pub fn transitions(&mut self, slice: Slice, set: Set) -> Vec<(Program, Slice)> {
        let mut transitions = self.exits(slice, set);
        if slice.log.is_some() {
            transitions.push((self.learnt.work_program(0), slice));
        }
        transitions
    }

    /// The worlds after a transition, which costs `cost`.
    pub fn after(&mut self, program: Program, set: Set, cost: u32) -> Set {
        self.image(program, 0, set).plus(cost)
    }

    pub fn step_cost(&self) -> u32 {
        self.step_cost
    }
}
