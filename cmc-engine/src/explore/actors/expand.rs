//! Finds the successors of a batch of worlds of a breadth-first level. A move that is asleep is
//! still counted, and still judged by action properties.
//!
//! The work goes in passes. Each starts the loads that the next one needs, and none has a branch on
//! a sleep set, since no such branch could be predicted.

use std::array::from_fn;
use std::hint::select_unpredictable;

use bytemuck::Zeroable;

use super::batch::{Checks, Known};
use crate::check::Moment;
use crate::explore::explorer::Batch;
use crate::explore::successors::{FieldChange, Successor, Successors};
use crate::failure::Failure;
use crate::model::MAX_NODES;
use crate::space::{Effect, EffectQuery, MoveCache, MoveId, SleepSet, World};
use crate::store::{BranchlessVec, Id, Probe};

/// Some consecutive moves of one node, to take from one world of the batch.
#[repr(align(16))]
#[derive(Clone, Copy, Zeroable)]
struct Task {
    start: u32,
    sleep_mask: SleepSet,
    sleep_reasons: u16,
    len: u16,
    field: u8,
    world: u8,
    /// Under symmetry, that of the world's actor.
    rank: u8,
}

/// A send or a change to the global part, which is not yet applied to a successor.
#[derive(Clone, Copy, Zeroable)]
struct Unapplied {
    effect: Effect,
    successor: u32,
    world: u32,
}

impl Unapplied {
    /// What the effect falls on.
    #[inline(always)]
    fn value(&self, worlds: &[World]) -> u32 {
        worlds[self.world as usize].fields()[self.effect.field()]
    }
}

#[derive(Default)]
pub struct Expander<'a> {
    /// Each is a position among the known worlds, above the three bits of a node.
    picks: BranchlessVec<u16>,
    tasks: BranchlessVec<Task>,
    /// For each move of the tasks, 1 if it is the first of its task.
    firsts: Vec<u8>,
    unapplied: BranchlessVec<Unapplied>,
    probes: Vec<Probe<'a>>,
    queries: BranchlessVec<EffectQuery>,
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

impl<'a> Expander<'a> {
    /// See [`crate::explore::Explorer::advance`].
    pub fn advance<const N: usize>(
        &mut self,
        checks: &mut Checks<'a, N>,
        batch: Batch,
        depth: u32,
        successors: &mut Successors,
    ) -> Result<u64, Failure> {
        let (cache, worlds) = (checks.inspector.reader.cache, batch.worlds);
        checks.summarise(worlds)?;
        let is_symmetric = checks.inspector.reader.is_symmetric;
        match is_symmetric {
            true => self.plan::<N, true>(cache, batch, &checks.known),
            false => self.plan::<N, false>(cache, batch, &checks.known),
        }
        for known in &*checks.known {
            checks.inspector.views.table.prefetch_entry(known.hash);
            if known.summary.is_broken {
                (checks.inspector).take_each(&worlds[usize::from(known.world)])?;
            }
        }
        match is_symmetric {
            true => self.take_tasks::<true>(cache, &mut successors.list),
            false => self.take_tasks::<false>(cache, &mut successors.list),
        }
        self.probe_effects::<N>(cache, worlds);

        let moment = Moment::at_depth(depth);
        let generated = checks.check(worlds, |it, summary| it.enter(&summary.view, moment))?;

        self.recall_effects(worlds, &mut successors.changes);
        checks.inspector.learner.answer(&mut self.queries)?;
        for query in &*self.queries {
            successors.changes.push(FieldChange {
                difference: query.difference,
                field: query.effect.field() as u32,
                successor: query.tag,
            });
        }
        Ok(generated)
    }

    /// Lists the moves that may be awake.
    #[inline(never)]
    fn plan<const N: usize, const SYMMETRIC: bool>(
        &mut self,
        cache: &MoveCache,
        batch: Batch,
        known: &[Known<N>],
    ) {
        self.picks.clear();
        let mut picks = self.picks.fill(known.len() * MAX_NODES);
        for (position, Known { summary, world, .. }) in (0..).zip(known) {
            let (sleep_set, stats) = (batch.sleep_sets[usize::from(*world)], summary.stats);
            let nodes = match SYMMETRIC {
                true => stats.active(),
                false => {
                    sleep_set.awake_nodes(stats.active(), stats.receiving()) | stats.not_plain()
                }
            };
            let (members, count) = &MEMBERS[usize::from(nodes)];
            picks
                .offer_all::<MAX_NODES>(from_fn(|it| members[it] | position << 3), (*count).into());
        }
        drop(picks);
        self.tasks.clear();
        for (task, &pick) in self
            .tasks
            .grow(self.picks.len())
            .iter_mut()
            .zip(&*self.picks)
        {
            let (Known { summary, world, .. }, node) =
                (&known[usize::from(pick >> 3)], usize::from(pick & 7));
            let sleep_set = batch.sleep_sets[usize::from(*world)];
            let span = summary.spans[node.min(N - 1)];
            let only_messages = !SYMMETRIC
                && (sleep_set.below_actor() & !summary.stats.not_plain()) >> node & 1 != 0;
            cache.prefetch_move(span.start);
            *task = Task {
                start: span.start.number(),
                sleep_mask: sleep_set.mask_for(node),
                sleep_reasons: sleep_set.reasons(node),
                len: select_unpredictable(only_messages, span.on_messages, span.len),
                field: 1 + node as u8,
                world: *world,
                rank: sleep_set.rank(),
            };
        }
    }

    /// Makes each move's change to its own cell. One loop runs over the moves of all tasks, since
    /// the end of a loop for each could not be predicted.
    #[inline(never)]
    fn take_tasks<const SYMMETRIC: bool>(
        &mut self,
        cache: &MoveCache,
        successors: &mut BranchlessVec<Successor>,
    ) {
        let total: usize = self.tasks.iter().map(|task| usize::from(task.len)).sum();
        self.firsts.clear();
        self.firsts.resize(total, 0);
        let mut position = 0;
        for task in &mut *self.tasks {
            self.firsts[position] = 1;
            task.start = task.start.wrapping_sub(position as u32);
            position += usize::from(task.len);
        }
        self.unapplied.clear();
        let (mut made, mut unapplied) = (successors.fill(total), self.unapplied.fill(total));
        let (tasks, mut current) = (&*self.tasks, usize::MAX);
        for (position, &is_first) in self.firsts.iter().enumerate() {
            current = current.wrapping_add(is_first.into());
            let task = &tasks[current];
            let step = cache.move_at(MoveId::of(task.start.wrapping_add(position as u32)));
            let (is_taken, sleep_set) = match (SYMMETRIC, step.sleep_set) {
                (true, own) => (own.is_awake_below(task.sleep_reasons, task.rank), own),
                (false, own) => (
                    own.is_awake(task.sleep_reasons),
                    own.within(task.sleep_mask),
                ),
            };
            let (effect, successor, world) = (step.effect, made.len as u32, task.world.into());
            unapplied.offer(
                Unapplied {
                    effect,
                    successor,
                    world,
                },
                is_taken & effect.is_some(),
            );
            let successor = Successor {
                difference: step.difference,
                sleep_set,
                field: task.field,
                parent: task.world,
            };
            made.offer(successor, is_taken);
        }
    }

    /// Starts to look up each effect.
    #[inline(never)]
    fn probe_effects<const N: usize>(&mut self, cache: &'a MoveCache, worlds: &[World]) {
        for position in 0..self.unapplied.len() {
            let list = self.unapplied[position];
            if list.effect.is_list() {
                let [first, later @ ..] = cache.listed(list.effect);
                self.unapplied[position].effect = *first;
                let mut unapplied = self.unapplied.fill(MAX_NODES);
                for &effect in &later[..N - 1] {
                    unapplied.offer(Unapplied { effect, ..list }, effect.is_some());
                }
            }
        }
        self.probes.clear();
        let probe = |it: &Unapplied| cache.probe(it.value(worlds), it.effect).prefetch();
        self.probes.extend(self.unapplied.iter().map(probe));
    }

    /// Applies the effects whose results are cached, and leaves queries for the rest.
    #[inline(never)]
    fn recall_effects(&mut self, worlds: &[World], changes: &mut BranchlessVec<FieldChange>) {
        self.queries.clear();
        let mut changes = changes.fill(self.unapplied.len());
        for (unapplied, probe) in self.unapplied.iter().zip(&self.probes) {
            let (
                (difference, is_known),
                Unapplied {
                    effect, successor, ..
                },
            ) = (probe.peek(), *unapplied);
            let field = effect.field() as u32;
            changes.offer(
                FieldChange {
                    difference,
                    field,
                    successor,
                },
                is_known,
            );
            if !is_known {
                let (value, tag) = (unapplied.value(worlds), successor);
                self.queries.push(EffectQuery {
                    value,
                    effect,
                    tag,
                    difference,
                });
            }
        }
    }
}
