//! Fills the cache of moves, for many cells at a time.
//!
//! Where cells seldom recur, each needs a chain of trips to memory. So the work goes in passes,
//! and each pass starts the loads that the next one needs.

use cmc_sys::CMC_MAX_ACTIONS;

use super::cache::{Found, MoveCache, Wanted};
use super::cells::NewCell;
use super::effects::Effect;
use super::labels::INDEX_SHIFT;
use super::local_moves::{Key, LocalMoves};
use super::moves::Move;
use super::stats::Flag;
use super::world::CellId;
use crate::PropertyKind;
use crate::env::{Stepper, bits};
use crate::failure::Broken;
use crate::store::Id;

/// Asks for the bits that an effect changes in a value.
#[derive(Clone, Copy, bytemuck::Zeroable)]
pub struct EffectQuery {
    pub value: u32,
    pub effect: Effect,
    /// For the asker's own use.
    pub tag: u32,
    pub difference: u32,
}

/// One worker's means of filling a [`MoveCache`].
pub struct Learner<'a> {
    cache: &'a MoveCache<'a>,
    pub stepper: Stepper<'a>,
    local_moves: LocalMoves,
    found: Vec<Found>,
    /// Each enabled action, with the position of its message.
    enabled: Vec<(Key, u8)>,
    moves: Vec<Move>,
    next_cells: Vec<NewCell>,
    unanswered: Vec<usize>,
}

impl<'a> Learner<'a> {
    pub fn new(cache: &'a MoveCache<'a>) -> Self {
        Self {
            cache,
            stepper: cache.space.env.steps.stepper(),
            local_moves: LocalMoves::default(),
            found: Vec::new(),
            enabled: Vec::new(),
            moves: Vec::new(),
            next_cells: Vec::new(),
            unanswered: Vec::new(),
        }
    }

    /// Works out the moves of cells, up to the first that has a broken move: that may be a step that
    /// hangs, and each of those takes a second.
    pub fn learn(&mut self, wanted: &[Wanted]) {
        self.found.clear();
        self.enabled.clear();
        self.moves.clear();
        self.next_cells.clear();
        wanted.iter().for_each(|&it| self.list_enabled(it));
        if let Some(broken) = (0..wanted.len()).find(|&it| !self.make_moves(wanted[it], it)) {
            self.found.truncate(broken + 1);
        }
        self.next_cells.truncate(self.moves.len());
        self.cache.space.cells.intern_all(&mut self.next_cells);

        let mut start = 0;
        for (wanted, found) in wanted.iter().zip(&mut self.found) {
            let own = std::mem::replace(&mut start, found.end)..found.end;
            finish(
                wanted.cell,
                &mut self.moves[own.clone()],
                &self.next_cells[own],
                found,
            );
        }
        self.cache.publish(wanted, &self.found, &self.moves);
    }

    /// Starts loading some cells and their channels.
    pub fn prefetch(&self, wanted: &[Wanted]) {
        let (cells, env) = (&self.cache.space.cells, &self.cache.space.env);
        wanted
            .iter()
            .for_each(|it| cells.prefetch(it.node, it.cell));
        for it in wanted {
            let channels = cells.get(it.node, it.cell).channels;
            (channels[..env.run.nodes()].iter()).for_each(|&it| env.channels.prefetch(it));
        }
    }

    /// Lists a cell's actions in their order, each with what its message's fate leaves of the cell.
    fn list_enabled(&mut self, Wanted { node, mode, cell }: Wanted) {
        let env = &self.cache.space.env;
        let (mode, cell) = (
            env.globals.mode(mode),
            self.cache.space.cells.get(node, cell),
        );
        let unchanged = NewCell::new(node, cell);
        let mut add = |trigger, position: usize, changed: Option<(usize, _)>| {
            let key = Key::new(node, cell.local, trigger);
            self.local_moves.prefetch(&key);
            self.enabled.push((key, position as u8));
            // Changed where it lies, as a copy of what was just written would have to wait.
            let next = self.next_cells.push_mut(unchanged);
            if let Some((src, channel)) = changed {
                next.cell.channels[src] = channel;
            }
        };
        let senders = (0..).zip(cell.channels);
        let senders = senders.fold(0, |set, (src, it)| set | u16::from(it.number() != 0) << src);
        let (reception, mut entries_before, mut found) =
            (env.locals.reception(cell.local), 0, Found::default());
        for src in bits(senders).map(usize::from) {
            let channel = cell.channels[src];
            for (position, entry) in env.channels.offered(channel).iter().enumerate() {
                for rule in &env.message_rules {
                    if mode.allows(rule.cost)
                        && rule.applies(reception, src as u8, entry.is_full())
                        && let Ok(rest) = env.after_fate(rule.fate, channel, position)
                    {
                        add(
                            rule.trigger(src as u8, entry.body),
                            entries_before + position,
                            Some((src, rest)),
                        );
                        found.on_messages += 1;
                    }
                }
            }
            entries_before += env.channels.entries(channel).len();
        }
        for (trigger, cost) in env.triggers(node, cell.local) {
            match mode.allows(cost) {
                true => add(trigger, 0, None),
                false if mode.allows(env.globals.payment(cost)) => {}
                false => found.stats.set(Flag::OutOfBudget, !trigger.kind.is_fault()),
            }
            found
                .stats
                .set(Flag::Running, trigger.kind.rule().role.is_progress());
        }
        found.stats.set(Flag::Running, senders != 0);
        found.end = self.enabled.len();
        self.found.push(found);
    }

    /// Makes one cell's enabled actions into moves and next cells. Returns whether none is broken.
    fn make_moves(&mut self, Wanted { node, cell, .. }: Wanted, position: usize) -> bool {
        let (cache, env) = (self.cache, &self.cache.space.env);
        let (first, mut found) = (self.moves.len(), std::mem::take(&mut self.found[position]));
        while self.moves.len() < found.end {
            let at = self.moves.len();
            let known = *self
                .local_moves
                .get(cache, &mut self.stepper, &self.enabled[at].0);
            if known.has_next_outcome {
                std::hint::cold_path();
                let (key, index) = self.enabled[at];
                self.enabled.insert(at + 1, (key.next_outcome(), index));
                self.next_cells.insert(at + 1, self.next_cells[at]);
                self.found[position..]
                    .iter_mut()
                    .for_each(|later| later.end += 1);
                found.on_messages += u16::from(at - first < found.on_messages.into());
                found.end += 1;
            }
            let (step, next) = (
                self.moves.push_mut(known.step),
                &mut self.next_cells[at].cell,
            );
            (step.position, next.local) = (self.enabled[at].1, known.local);
            if known.on_own_cell.is_some()
                && let Err(why) = (cache.space.effects).apply_to_cell(env, next, known.on_own_cell)
            {
                *step = cache.break_move(*step, why);
            } else if at - first == CMC_MAX_ACTIONS as usize {
                // The counts of a cell have no room for many more.
                *step = cache.break_move(
                    *step,
                    format!("more than {CMC_MAX_ACTIONS} actions are enabled"),
                );
                (found.end, found.on_messages) =
                    (at + 1, found.on_messages.min(CMC_MAX_ACTIONS as u16));
            }
            found.stats.add(known.stats);
            found.stats.set(Flag::Broken, step.is_broken());
        }
        self.found[position] = found;
        let stats = &mut self.found[position].stats;
        let is_idle = env.run.checks(PropertyKind::Quiescent)
            && !stats.has(Flag::Working)
            && env.is_idle(
                &mut self.stepper,
                node,
                cache.space.cells.get(node, cell).local,
            );
        stats.set(Flag::Busy, !is_idle);
        !stats.has(Flag::Broken)
    }

    /// Fills in the difference of each query.
    pub fn answer(&mut self, queries: &mut [EffectQuery]) -> Result<(), Broken> {
        let (cache, space) = (self.cache, &*self.cache.space);
        self.unanswered.clear();
        for (position, query) in queries.iter_mut().enumerate() {
            let EffectQuery { value, effect, .. } = *query;
            match (cache.recall(value, effect), effect.field().checked_sub(1)) {
                (Some(difference), _) => query.difference = difference,
                (None, None) => query.difference = cache.learn_difference(value, effect)?,
                (None, Some(node)) => {
                    space.cells.prefetch(node, CellId::of(value));
                    self.unanswered.push(position);
                }
            }
        }
        self.next_cells.clear();
        for &position in &self.unanswered {
            let EffectQuery { value, effect, .. } = queries[position];
            let node = effect.field() - 1;
            let cell = space.cells.get(node, CellId::of(value));
            space.effects.prefetch(&space.env, &cell, effect);
            self.next_cells.push(NewCell::new(node, cell));
        }
        for (&position, next) in self.unanswered.iter().zip(&mut self.next_cells) {
            (space.effects).apply_to_cell(&space.env, &mut next.cell, queries[position].effect)?;
        }
        space.cells.intern_all(&mut self.next_cells);
        for (&position, next) in self.unanswered.iter().zip(&self.next_cells) {
            let query = &mut queries[position];
            query.difference = query.value ^ next.id.number();
            cache.remember(query.value, query.effect, query.difference);
        }
        Ok(())
    }
}

/// Gives a cell's moves their next cells, and gathers their labels.
fn finish(cell: CellId, moves: &mut [Move], next: &[NewCell], found: &mut Found) {
    for (number, (step, next)) in (0..).zip(moves.iter_mut().zip(next)) {
        step.difference = cell.number() ^ next.id.number();
        if step.difference == 0 && !step.effect.is_some() {
            step.sleep_set.always_sleep();
        }
        let is_on_message = u64::from(number < found.on_messages);
        let index = is_on_message.checked_shl(INDEX_SHIFT + u32::from(step.position));
        for bit in [index, 1u64.checked_shl(step.label.into())] {
            found.labels |= bit.unwrap_or(0);
            found.stats.set(Flag::Unlabelled, bit.is_none());
        }
    }
}
