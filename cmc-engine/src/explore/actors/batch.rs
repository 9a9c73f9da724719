//! Summarises and checks many worlds at a time, so that they wait for memory together.

use bytemuck::Zeroable;

use super::actions::judge_actions;
use super::fair::FairRuns;
use super::inspector::Inspector;
use super::summary::{Reader, Summary};
use crate::check::view_cache::{ENTERED, GOAL_KNOWN, GOAL_MET, QUIESCENT_HOLDS, Table};
use crate::failure::Failure;
use crate::space::{Flag, Wanted, World};
use crate::store::{BranchlessVec, Id, prefetch};

/// Wanted cells are remembered in this many places, as neighbouring worlds share most cells.
const RECENT_CELLS: usize = 512;
/// A larger cache of moves is worth prefetching from.
const CACHED_BYTES: u64 = 3 << 19;

/// A world of the batch whose moves are all known.
#[derive(Clone, Copy, Zeroable)]
pub struct Known<const N: usize> {
    pub summary: Summary<N>,
    pub hash: u32,
    /// Its position in the batch.
    pub world: u8,
}

/// One worker's means of checking worlds.
pub struct Checks<'a, const N: usize> {
    pub inspector: Inspector<'a, N>,
    pub fair_runs: FairRuns<N>,
    pub known: BranchlessVec<Known<N>>,
    /// Positions in the batch: the worlds to summarise, and those that were tried in vain.
    waiting: BranchlessVec<u8>,
    unknown: BranchlessVec<u8>,
    wanted: Vec<Wanted>,
    recent: Vec<Option<Wanted>>,
    /// Positions in `known` of the worlds whose views lack some judgement.
    unjudged: BranchlessVec<u8>,
    /// Positions in the batch of the worlds that need nothing but to be shown live.
    short_of_goal: BranchlessVec<u8>,
}

impl<'a, const N: usize> Checks<'a, N> {
    pub fn new(inspector: Inspector<'a, N>) -> Self {
        Self {
            inspector,
            fair_runs: FairRuns::default(),
            known: BranchlessVec::default(),
            waiting: BranchlessVec::default(),
            unknown: BranchlessVec::default(),
            wanted: Vec::new(),
            recent: vec![None; RECENT_CELLS],
            unjudged: BranchlessVec::default(),
            short_of_goal: BranchlessVec::default(),
        }
    }

    /// Checks quiescent and eventually properties on one world, and returns whether action
    /// properties are known to hold of every enabled action.
    pub fn leave(
        &mut self,
        world: &World,
        summary: &Summary<N>,
        entry: usize,
    ) -> Result<bool, Failure> {
        let inspector = &mut self.inspector;
        if summary.is_quiescent() {
            inspector.rest(&summary.view, entry)?;
        }
        let judged =
            !inspector.reader.checks_actions || judge_actions(inspector, world, summary, entry);
        if inspector.reader.checks_liveness && !inspector.meets_goal(&summary.view, entry)? {
            self.require_progress(world)?;
        }
        let failure = self.inspector.reader.cache.failure_of_cycle(world);
        failure.map_or(Ok(judged), |it| Err(it.clone()))
    }

    /// Checks eventually properties alone.
    pub fn check_liveness(&mut self, world: &World) -> Result<(), Failure> {
        if self.inspector.reader.checks_liveness {
            let (view, entry) = self.inspector.find(world)?;
            if !self.inspector.meets_goal(&view, entry)? {
                self.require_progress(world)?;
            }
        }
        Ok(())
    }

    /// For a world that does not meet the goal. Without a fair run, cycles are left until later.
    #[inline(always)]
    fn require_progress(&mut self, world: &World) -> Result<(), Failure> {
        let inspector = &mut self.inspector;
        if inspector.reader.env.context.takes_fair_runs {
            return self.fair_runs.check(inspector, world);
        }
        let Summary { stats, view, .. } = inspector.summarise(world)?;
        match stats.has(Flag::Running) {
            true => Ok(()),
            false => inspector.viewer.show(&view.view(), false).stop(),
        }
    }

    /// Fills `known`, in any order. Any failure of the worlds or their moves may be returned.
    pub fn summarise(&mut self, worlds: &[World]) -> Result<(), Failure> {
        let reader = self.inspector.reader;
        self.inspector.views.lookups += worlds.len() as u64;
        if reader.cache.bytes() > CACHED_BYTES {
            for world in worlds {
                reader
                    .slots(world, reader.mode(world))
                    .into_iter()
                    .for_each(prefetch);
            }
        }
        self.known.clear();
        self.unknown.clear();
        (0..)
            .zip(self.unknown.grow(worlds.len()))
            .for_each(|(position, it)| *it = position as u8);
        if self.summarise_unknown(reader, worlds) {
            return Ok(());
        }
        self.wanted.clear();
        for wanted in (self.unknown.iter()).flat_map(|&it| reader.unknown(&worlds[usize::from(it)]))
        {
            let place =
                (wanted.cell.number() ^ wanted.mode.number() << 5) as usize * N + wanted.node;
            if self.recent[place % RECENT_CELLS].replace(wanted) != Some(wanted) {
                self.wanted.push(wanted);
            }
        }
        self.inspector.learner.prefetch(&self.wanted);
        for &world in &*self.unknown {
            reader.outline(&worlds[usize::from(world)])?;
        }
        self.inspector.learner.learn(&self.wanted);
        while !self.summarise_unknown(reader, worlds) {
            // Learning stopped at a broken move, or left a cell to an earlier batch that did.
            (worlds.iter()).try_for_each(|world| self.inspector.take_each(world))?;
        }
        Ok(())
    }

    /// Tries each unknown world again, and returns whether none is left.
    #[inline(never)]
    fn summarise_unknown(&mut self, reader: Reader<N>, worlds: &[World]) -> bool {
        std::mem::swap(&mut self.waiting, &mut self.unknown);
        self.unknown.clear();
        let (count, views) = (self.waiting.len(), &*self.inspector.views.table);
        let (mut known, mut unknown) = (self.known.fill(count), self.unknown.fill(count));
        for &world in &*self.waiting {
            let next = known.next();
            let is_known = reader.summarise(&worlds[usize::from(world)], &mut next.summary);
            (next.hash, next.world) = (next.summary.view.hash(), world);
            views.prefetch_slot(next.hash);
            known.len += usize::from(is_known);
            unknown.offer(world, !is_known);
        }
        unknown.len == 0
    }

    /// Checks every property on the known worlds and their actions, and counts those actions.
    /// `enter` is given each view that may not have been entered, and returns its entry.
    #[inline]
    pub fn check(
        &mut self,
        worlds: &[World],
        mut enter: impl FnMut(&mut Inspector<N>, &Summary<N>) -> Result<usize, Failure>,
    ) -> Result<u64, Failure> {
        let generated = self.find_unjudged();
        for position in 0..self.short_of_goal.len() {
            self.require_progress(&worlds[usize::from(self.short_of_goal[position])])?;
        }
        for position in 0..self.unjudged.len() {
            let Known { summary, world, .. } = self.known[usize::from(self.unjudged[position])];
            let (world, entry) = (
                &worlds[usize::from(world)],
                enter(&mut self.inspector, &summary)?,
            );
            if !self.leave(world, &summary, entry)? || summary.is_broken {
                self.inspector.take_each(world)?;
            }
        }
        Ok(generated)
    }

    /// Finds the worlds that need a closer look, and returns the number of moves of all.
    #[inline(never)]
    fn find_unjudged(&mut self) -> u64 {
        let (reader, views) = (self.inspector.reader, &*self.inspector.views.table);
        self.unjudged.clear();
        self.short_of_goal.clear();
        let mut unjudged = self.unjudged.fill(self.known.len());
        let mut short_of_goal = self.short_of_goal.fill(self.known.len());
        let (mut generated, takes_fair_runs) = (0, reader.env.context.takes_fair_runs);
        let trusts_views = u8::from(reader.cache.space.cycles.get().is_none());
        for (position, known) in self.known.iter().enumerate() {
            let flags = flags_if_judged(reader, views, known) * trusts_views;
            let is_deferred = !takes_fair_runs & known.summary.stats.has(Flag::Running);
            unjudged.offer(position as u8, flags == 0);
            short_of_goal.offer(
                known.world,
                (flags & (GOAL_KNOWN | GOAL_MET) == GOAL_KNOWN) & !is_deferred,
            );
            generated += u64::from(known.summary.stats.moves());
        }
        generated
    }
}

/// The flags of a world's view, or 0 unless it has had all that [`Checks::leave`] would judge.
#[inline(always)]
fn flags_if_judged<const N: usize>(
    reader: Reader<N>,
    views: &Table<N>,
    Known { summary, hash, .. }: &Known<N>,
) -> u8 {
    let Some(entry) = views.get(&summary.view, *hash) else {
        return 0;
    };
    let needed = ENTERED
        | (QUIESCENT_HOLDS * u8::from(summary.is_quiescent()))
        | (GOAL_KNOWN * u8::from(reader.checks_liveness));
    let flags = views.flags(entry);
    let is_judged = (needed & !flags == 0)
        & !summary.is_broken
        & (!reader.checks_actions || summary.has_only(views.judged(entry)));
    flags * u8::from(is_judged)
}
