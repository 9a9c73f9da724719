//! Closes a set under all work that stays in its slice, from the bottom level up.
//!
//! A node of a diagram is *closed* if the work of every local at or below its level leads to no
//! tuple that it lacks. Only closed nodes are ever combined, and they are far fewer and smaller
//! than those of a breadth-first search.
//!
//! The method is the saturation of Ciardo, Lüttgen and Siminiceanu (2001), with the distances on
//! edges of Ciardo and Siminiceanu (2002). Their events touch levels that are fixed beforehand.
//! Here a move's sends depend on its message, so messages are first passed up to the local's level.

use super::Sets;
use super::worklist::Worklist;
use crate::env::Cost;
use crate::symbolic::diagram::{Key, Operation, Set};
use crate::symbolic::encoding::{Class, EncodedMove, Level, Program};
use crate::symbolic::meter::Paused;

/// A saturation of whole worlds, which can be left and taken up again.
#[derive(Default)]
pub struct Closing {
    /// What it started from, until the levels below the top have been closed.
    entry: Set,
    pub reached: Set,
    pending: Set,
}

impl Closing {
    pub fn new(entry: Set) -> Self {
        Self {
            entry,
            ..Self::default()
        }
    }

    pub fn roots(&mut self) -> [&mut Set; 3] {
        [&mut self.entry, &mut self.reached, &mut self.pending]
    }
}

impl Sets<'_> {
    /// Goes on until `closing.reached` is closed.
    pub fn close(&mut self, closing: &mut Closing) -> Result<(), Paused> {
        if !closing.entry.is_empty() {
            let start = self.forest.begin();
            for place in self.forest.places(closing.entry.node) {
                self.start_task()?;
                let edge = self.forest.edge(place);
                let rest = self.saturate(1, edge.rest)?;
                self.forest.push(edge.value, rest);
            }
            closing.reached = self.forest.finish(start).plus(closing.entry.weight);
            (closing.entry, closing.pending) = (Set::EMPTY, closing.reached);
        }
        if closing.pending.is_empty() {
            return Ok(());
        }
        let result;
        (result, closing.reached, closing.pending) =
            self.fixpoint(0, closing.reached, closing.pending);
        result
    }

    fn saturate(&mut self, level: usize, set: Set) -> Result<Set, Paused> {
        if level == self.encoding.order.levels.len() {
            return Ok(set);
        } else if let Some(closure) = self.forest.closure(set) {
            return Ok(closure);
        }
        let start = self.forest.begin();
        for place in self.forest.visit(set.node) {
            let edge = self.forest.edge(place);
            let rest = self.saturate(level + 1, edge.rest)?;
            self.forest.push(edge.value, rest);
        }
        let closed_below = self.forest.finish(start);
        let closed = match self.encoding.order.levels[level] {
            Level::Local(_) => self.close_level(level, closed_below)?,
            _ => closed_below,
        };
        self.forest.set_closure(closed.node, closed.node);
        self.forest.set_closure(set.node, closed.node);
        Ok(closed.plus(set.weight))
    }

    /// Closes a set whose children are closed, at the level of a local.
    fn close_level(&mut self, level: usize, set: Set) -> Result<Set, Paused> {
        if let Some(closure) = self.forest.closure(set) {
            return Ok(closure);
        }
        let (result, closed, _) = self.fixpoint(level, set, set);
        result?;
        self.forest.set_closure(set.node, closed.node);
        Ok(closed)
    }

    /// Returns what was reached and what of that is still pending, even if it has to pause.
    fn fixpoint(
        &mut self,
        level: usize,
        reached: Set,
        pending: Set,
    ) -> (Result<(), Paused>, Set, Set) {
        let Level::Local(node) = self.encoding.order.levels[level] else {
            unreachable!("only locals do work")
        };
        let mut list = self.worklists[node].take().unwrap_or_default();
        for place in self.forest.places(reached.node) {
            let edge = self.forest.edge(place);
            list.reach(&mut self.forest, edge.value, edge.rest.plus(reached.weight));
        }
        for place in self.forest.places(pending.node) {
            let edge = self.forest.edge(place);
            list.postpone(&mut self.forest, edge.value, edge.rest.plus(pending.weight));
        }
        let mut result = Ok(());
        while result.is_ok()
            && let Some((local, set)) = list.pop()
        {
            result = if level == 0 {
                self.start_task()
            } else {
                self.go_on()
            };
            result = result.and_then(|()| self.expand(&mut list, node, local, set));
            if result.is_err() {
                list.postpone(&mut self.forest, local, set);
            }
            let links = self.encoding.links(node);
            if list.is_stale(links) {
                list.rerank(self.encoding.successors(node), links);
            }
        }
        let (reached, pending) = list.drain(&mut self.forest);
        self.worklists[node] = Some(list);
        (result, reached, pending)
    }

    /// Takes each move of a local, with `set` below it.
    fn expand(
        &mut self,
        list: &mut Worklist,
        node: usize,
        local: u32,
        set: Set,
    ) -> Result<(), Paused> {
        let below = self.encoding.order.of_local[node] + 1;
        let mut take = |sets: &mut Self, step: EncodedMove, set: Set| {
            sets.meter.charge(1);
            if step.class == Class::INNER {
                let after = sets.fire(step.ops, below, set)?.plus(sets.step_cost);
                list.add(&mut sets.forest, step.to, after);
            }
            Ok(())
        };
        for number in self.encoding.own_moves(node, local, Cost::FREE) {
            take(self, self.encoding.move_at(number), set)?;
        }
        let offers = self.offers(node, below, set.node).plus(set.weight);
        for &rule in self
            .encoding
            .env
            .message_rules
            .iter()
            .filter(|it| it.cost == Cost::FREE)
        {
            for place in self.forest.places(offers.node) {
                let offer = self.forest.edge(place);
                for number in self.encoding.on_message(node, local, offer.value, rule) {
                    take(
                        self,
                        self.encoding.move_at(number),
                        offer.rest.plus(offers.weight),
                    )?;
                }
            }
        }
        Ok(())
    }

    /// Makes some sends in a closed set, and closes the result.
    #[inline]
    fn fire(&mut self, sends: Program, level: usize, set: Set) -> Result<Set, Paused> {
        if sends == Program::NOTHING {
            return Ok(set);
        }
        let key = Key::new(Operation::Fire, 0, set.node, sends.0);
        let fired = match self.forest.recall(key) {
            Some(known) => known,
            None => {
                let fired = self.fire_node(sends, level, set.node)?;
                self.forest.remember(key, fired)
            }
        };
        Ok(fired.plus(set.weight))
    }

    fn fire_node(&mut self, sends: Program, level: usize, node: u32) -> Result<Set, Paused> {
        let step = *self.encoding.step(sends);
        let start = self.forest.begin();
        for place in self.forest.visit(node) {
            let edge = self.forest.edge(place);
            let edited = match usize::from(step.level) == level {
                true => self.encoding.edit(sends, edge.value),
                false => Some((edge.value, sends)),
            };
            if let Some((value, sends)) = edited {
                let rest = self.fire(sends, level + 1, edge.rest)?;
                self.forest.push(value, rest);
            }
        }
        let mut fired = self.forest.finish_unordered(start);
        // A node that hears neither from the sender nor from below has nothing new to do.
        if let Level::Local(node) = self.encoding.order.levels[level]
            && (step.receivers & 1 << node != 0 || self.encoding.order.talks_down[node])
        {
            fired = self.close_level(level, fired)?;
        }
        self.forest.set_closure(fired.node, fired.node);
        Ok(fired)
    }
}
