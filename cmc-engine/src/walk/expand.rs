//! Expands a batch of worlds of a breadth-first level. A move that a world's [`Hint`] leaves out
//! is still counted, and still judged by action properties.

use std::array::from_fn;
use std::hint::select_unpredictable;

use bytemuck::Zeroable;

use super::actors::ActorWalker;
use super::batch::{Surveyed, Surveys};
use super::successors::{Change, Successor};
use super::survey::Surveyor;
use super::{Batch, Moment, Pace, Successors, Walker, World};
use crate::failure::Failure;
use crate::run::MAX_NODES;
use crate::store::{Probe, Sieve};
use crate::transition::{Effect, Group, Hint, Memo, Question};

/// A run of one node's moves to take from one world of the batch.
#[repr(align(16))]
#[derive(Clone, Copy, Zeroable)]
struct Task {
    start: u32,
    heritage: Hint,
    field: u8,
    world: u8,
    /// Only moves that have one of these among their own senders are taken.
    senders: u8,
    len: u16,
}

/// Effects that a successor has yet to suffer.
#[derive(Clone, Copy, Zeroable)]
struct Owed {
    effect: Effect,
    successor: u32,
    world: u32,
}

impl Owed {
    /// What the effect falls on.
    #[inline(always)]
    fn value(&self, worlds: &[World]) -> u32 {
        worlds[self.world as usize].fields()[self.effect.field()]
    }
}

/// Each pass over a batch starts the loads that the next one needs, and leaves it a list.
#[derive(Default)]
pub struct Scratch<'a> {
    /// Positions in `surveyed` of the worlds that have faults left.
    faulty: Sieve<u8>,
    /// Each a position in the batch, above the three bits of a node.
    picks: Sieve<u16>,
    tasks: Sieve<Task>,
    /// For each move of the tasks, 1 if it is the first of its task.
    firsts: Vec<u8>,
    owed: Sieve<Owed>,
    probes: Vec<Probe<'a>>,
    questions: Sieve<Question>,
}

/// For each set of nodes, its members and how many they are.
static MEMBERS: [([u16; MAX_NODES], u8); 256] = {
    let mut sets = [([0; MAX_NODES], 0); 256];
    let mut pair = 0;
    while pair < 256 * MAX_NODES {
        let (set, node) = (pair / MAX_NODES, pair % MAX_NODES);
        if set >> node & 1 != 0 {
            let (members, count) = &mut sets[set];
            members[*count as usize] = node as u16;
            *count += 1;
        }
        pair += 1;
    }
    sets
};

impl<'a> Scratch<'a> {
    /// Lists the moves that are not left out. No branch depends on a hint, since none could be
    /// predicted.
    #[inline(never)]
    fn plan<const N: usize>(
        &mut self,
        surveyor: Surveyor<N>,
        batch: Batch,
        surveyed: &[Surveyed<N>],
    ) {
        self.tasks.clear();
        self.faulty.clear();
        let mut faulty = self.faulty.fill(surveyed.len());
        let mut groups = 0;
        for (position, surveyed) in surveyed.iter().enumerate() {
            let left = u32::from_le_bytes(surveyed.survey.left);
            faulty.offer(position as u8, left != 0);
            groups |= left;
        }
        drop(faulty);
        let has = |group: Group| group.is_allowed(groups.to_le_bytes());
        self.plan_group(surveyor, batch, surveyed, Group::Work);
        if has(Group::Drop) {
            self.plan_group(surveyor, batch, surveyed, Group::Drop);
        }
        if has(Group::Dup) {
            self.plan_group(surveyor, batch, surveyed, Group::Dup);
        }
        if has(Group::Crash) {
            self.plan_group(surveyor, batch, surveyed, Group::Crash);
        }
    }

    #[inline(always)]
    fn plan_group<const N: usize>(
        &mut self,
        surveyor: Surveyor<N>,
        batch: Batch,
        surveyed: &[Surveyed<N>],
        group: Group,
    ) {
        self.picks.clear();
        let mut picks = self.picks.fill(surveyed.len() * MAX_NODES);
        let fifo = surveyor.cells.rules.is_fifo();
        let mut pick = |Surveyed { survey, world, .. }: &Surveyed<N>| {
            let allowed = (u8::MAX >> (MAX_NODES - N)) * u8::from(group.is_allowed(survey.left));
            let nodes = batch.hints[usize::from(*world)].nodes(group, survey.work, fifo) & allowed;
            let (members, count) = &MEMBERS[usize::from(nodes)];
            let tag = u16::from(*world) << 3;
            picks.offer_all::<MAX_NODES>(from_fn(|member| members[member] | tag), (*count).into());
        };
        match group {
            Group::Work => surveyed.iter().for_each(pick),
            _ => (self.faulty.iter()).for_each(|&world| pick(&surveyed[usize::from(world)])),
        }
        drop(picks);
        let mut tasks = self.tasks.fill(self.picks.len());
        for &pick in &*self.picks {
            let (world, node) = (usize::from(pick >> 3), usize::from(pick & 7));
            let (hint, cell) = (batch.hints[world], batch.worlds[world].cells[node]);
            let span = surveyor.nodes[node].group(cell, group).span();
            let only_deliveries = group == Group::Work && hint.needs_only_deliveries(node);
            let task = Task {
                start: span.start,
                senders: hint.senders(group, node),
                heritage: hint.heritage(node),
                field: 1 + node as u8,
                world: world as u8,
                len: select_unpredictable(only_deliveries, span.deliveries, span.len),
            };
            surveyor.memo.prefetch_move(span.start);
            tasks.offer(
                task,
                group == Group::Work || (task.len != 0) & (task.senders != 0),
            );
        }
    }

    /// Makes each move's change to its own cell. One loop runs over the moves of all tasks, since
    /// the end of a loop for each could not be predicted.
    #[inline(never)]
    fn take_tasks(&mut self, memo: &Memo, successors: &mut Sieve<Successor>) {
        let total: usize = self.tasks.iter().map(|task| usize::from(task.len)).sum();
        self.firsts.clear();
        self.firsts.resize(total, 0);
        let mut position = 0;
        for task in &mut *self.tasks {
            self.firsts[position] = 1;
            task.start = task.start.wrapping_sub(position as u32);
            position += usize::from(task.len);
        }
        self.owed.clear();
        let (mut made, mut owed) = (successors.fill(total), self.owed.fill(total));
        let (tasks, mut current) = (&*self.tasks, usize::MAX);
        for (position, &is_first) in self.firsts.iter().enumerate() {
            current = current.wrapping_add(is_first.into());
            let task = &tasks[current];
            let step = memo.move_at(task.start.wrapping_add(position as u32));
            let is_taken = step.senders() & task.senders != 0;
            let debt = Owed {
                effect: step.effect,
                successor: made.len as u32,
                world: task.world.into(),
            };
            owed.offer(debt, is_taken & step.effect.is_some());
            let successor = Successor {
                difference: step.difference,
                hint: step.hint.within(task.heritage),
                field: task.field,
                parent: task.world,
            };
            made.offer(successor, is_taken);
        }
    }

    /// Starts to look up each effect that is owed.
    #[inline(never)]
    fn probe_effects<const N: usize>(&mut self, memo: &'a Memo, worlds: &[World]) {
        for position in 0..self.owed.len() {
            let debt = self.owed[position];
            if debt.effect.is_list() {
                let [first, later @ ..] = memo.listed(debt.effect);
                self.owed[position].effect = *first;
                let mut owed = self.owed.fill(MAX_NODES);
                for &effect in &later[..N - 1] {
                    owed.offer(Owed { effect, ..debt }, effect.is_some());
                }
            }
        }
        self.probes.clear();
        let probe = |debt: &Owed| memo.probe(debt.value(worlds), debt.effect).prefetch();
        self.probes.extend(self.owed.iter().map(probe));
    }

    /// Makes the effects that the memo knows, and leaves questions for the rest.
    #[inline(never)]
    fn recall_effects(&mut self, worlds: &[World], changes: &mut Sieve<Change>) {
        self.questions.clear();
        let mut changes = changes.fill(self.owed.len());
        for (debt, probe) in self.owed.iter().zip(&self.probes) {
            let (difference, is_known) = probe.peek();
            let change = Change {
                difference,
                field: debt.effect.field() as u32,
                successor: debt.successor,
            };
            changes.offer(change, is_known);
            if !is_known {
                self.questions.push(Question {
                    value: debt.value(worlds),
                    effect: debt.effect,
                    tag: debt.successor,
                    difference: 0,
                });
            }
        }
    }
}

impl<'a, const N: usize> ActorWalker<'a, N> {
    pub(super) fn advance_batch(
        &mut self,
        batch: Batch,
        pace: Pace,
        (surveys, scratch): &mut (Surveys<N>, Scratch<'a>),
        successors: &mut Successors,
    ) -> Result<u64, Failure> {
        self.survey_batch(batch.worlds, surveys)?;
        let memo = self.surveyor.memo;
        scratch.plan(self.surveyor, batch, &surveys.surveyed);
        for Surveyed {
            survey,
            hash,
            world,
        } in &*surveys.surveyed
        {
            self.views.table.prefetch_entry(*hash);
            if survey.is_broken {
                self.take_each(&batch.worlds[usize::from(*world)])?;
            }
        }
        scratch.take_tasks(memo, &mut successors.list);
        scratch.probe_effects::<N>(memo, batch.worlds);
        let generated = self.check_batch(batch.worlds, pace, surveys)?;
        scratch.recall_effects(batch.worlds, &mut successors.changes);
        self.learner.answer(&mut scratch.questions)?;
        for question in &*scratch.questions {
            successors.changes.push(Change {
                difference: question.difference,
                field: question.effect.field() as u32,
                successor: question.tag,
            });
        }
        Ok(generated)
    }

    /// Checks every property, and counts every move.
    fn check_batch(
        &mut self,
        worlds: &[World],
        pace: Pace,
        surveys: &mut Surveys<N>,
    ) -> Result<u64, Failure> {
        let defers = pace.defers_fair_runs;
        let generated = surveys.sift(self.surveyor, &self.views.table, defers);
        self.finish_fair_runs(worlds, surveys)?;
        for &position in &*surveys.unsettled {
            let Surveyed { survey, world, .. } = &surveys.surveyed[usize::from(position)];
            let world = &worlds[usize::from(*world)];
            let entry = self.enter_view(&survey.faces, Moment::at_depth(pace.depth))?;
            if !self.inspect(world, survey, entry, defers)? {
                self.take_each(world)?;
            }
        }
        // A few worlds get their own fair run all the same, so that a common failure is met early.
        if let Some(world) = worlds.first()
            && defers
            && self.fair_runs.is_time_to_sample()
        {
            self.check_liveness(world)?;
        }
        Ok(generated)
    }

    #[cold]
    pub(super) fn take_each(&mut self, world: &World) -> Result<(), Failure> {
        let mut choices = Vec::with_capacity(32);
        self.list(world, &mut choices)?;
        choices
            .into_iter()
            .try_for_each(|choice| self.take(world, choice).map(drop))
    }
}
