//! A *fair run* is one behaviour from a world, with no more faults or requests, which must reach a
//! world in which all eventually properties hold. It is how searches that see only some of a space
//! judge those.

use std::convert::Infallible;

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::inspector::Inspector;
use super::run_cache::{Point, RunCache};
use crate::env::Role;
use crate::failure::Failure;
use crate::space::{Flag, Move, MoveStats, Slot, Wanted, World};
use crate::{Action, ActionKind, Stall};

/// What an explorer keeps between fair runs.
#[derive(Default)]
pub struct FairRuns<const N: usize> {
    cache: RunCache<N>,
    /// With the steps before each.
    round_starts: HashMap<World, u32>,
}

/// Why a run stops.
enum End {
    /// It reached the goal, or a timer that has no budget left, which is no failure of the core.
    Reached,
    Missed(Stall),
    /// Out of steps while draining, which may have starved what would have reached the goal.
    Starved,
    Failed(Failure),
}

impl From<Failure> for End {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

impl<const N: usize> FairRuns<N> {
    /// Checks a world that does not itself meet the goal.
    #[inline(always)]
    pub fn check(&mut self, inspector: &mut Inspector<N>, world: &World) -> Result<(), Failure> {
        let start = inspector.reader.cache.space.without_faults(world);
        let most = inspector.reader.env.run.budgets().live_steps.get();
        match self.cache.recall(&Point::new(&start, 0), most) {
            Some(_) => Ok(()),
            None => {
                let (world, steps, actions) = (start, 0, None);
                FairRun {
                    inspector,
                    runs: self,
                    most,
                    world,
                    steps,
                    actions,
                }
                .check()
            }
        }
    }
}

/// A fair run answers each `cmc_choose` with 0.
fn first_outcomes(moves: &[Move]) -> impl Iterator<Item = &Move> {
    moves
        .chunk_by(|a, b| a.action(0) == b.action(0))
        .map(|outcomes| &outcomes[0])
}

/// A run under way.
struct FairRun<'r, 'a, const N: usize> {
    inspector: &'r mut Inspector<'a, N>,
    runs: &'r mut FairRuns<N>,
    most: u32,
    world: World,
    steps: u32,
    /// Kept only once the run is known to fail.
    actions: Option<Vec<Action>>,
}

impl<'a, const N: usize> FairRun<'_, 'a, N> {
    fn check(mut self) -> Result<(), Failure> {
        let start = self.world;
        self.runs.cache.passed.clear();
        let Err(end) = self.drain_first();
        let steps = std::mem::take(&mut self.steps);
        self.world = start;
        match end {
            End::Reached => self.runs.cache.end_run(steps),
            // It may not work from the worlds that lead here, so nothing may rest on it.
            End::Starved if matches!(self.round_robin(), Err(End::Reached)) => {}
            _ => return Err(self.tell_failure(start)),
        }
        Ok(())
    }

    #[cold]
    fn tell_failure(mut self, start: World) -> Failure {
        (self.world, self.steps, self.actions) = (start, 0, Some(Vec::new()));
        let failure = match (
            self.drain_first(),
            self.inspector.reader.outline(&self.world),
        ) {
            (Err(End::Failed(failure)), _) | (_, Err(failure)) => failure,
            (end, Ok(last)) => {
                let stall = if let Err(End::Missed(stall)) = end {
                    stall
                } else {
                    Stall::OutOfSteps
                };
                (self.inspector.viewer.show(&last.view.view(), false)).missed_goal(stall)
            }
        };
        failure.after_fair_run(self.actions.unwrap_or_default())
    }

    /// libcmc's schedule: finish all work under way, fire each timer, and so on.
    fn drain_first(&mut self) -> Result<Infallible, End> {
        self.runs.round_starts.clear();
        loop {
            let (start, steps) = (self.world, self.steps);
            if let Some(earlier) = self.runs.round_starts.get(&start) {
                return Err(End::Missed(Stall::Cycle(steps - earlier)));
            }
            self.drain(self.actions.is_none())?;
            let moves = (0..N).flat_map(|node| first_outcomes(self.moves(node)));
            let timers = moves.filter(|step| step.kind().rule().role == Role::Timer);
            for timer in SmallVec::<[_; 16]>::from_iter(timers) {
                if self.step_if_enabled(timer)? {
                    self.drain(false)?;
                }
            }
            if self.steps == steps {
                return Err(End::Missed(Stall::Stopped));
            }
            self.runs.round_starts.insert(start, steps);
        }
    }

    /// With `like_fresh`, the rest of the run depends on the world alone.
    fn drain(&mut self, like_fresh: bool) -> Result<(), End> {
        let (first_step, mut marker) = (self.steps, self.world);
        loop {
            let (next, is_out_of_budget) = self.first_work();
            // After its first drain, a run is likely to meet others only at drained worlds.
            if like_fresh && (next.is_none() || first_step == 0) {
                let point = Point::new(&self.world, self.steps);
                if let Some(total) = self.runs.cache.recall(&point, self.most) {
                    self.steps = total;
                    return Err(End::Reached);
                }
                self.runs.cache.passed.push(point);
            }
            let Some(step) = next else {
                return if is_out_of_budget {
                    Err(End::Reached)
                } else {
                    Ok(())
                };
            };
            self.step(step, End::Starved)?;
            // Brent's cycle detection saves running out the steps, unless they are to be shown.
            if self.world == marker && self.actions.is_none() {
                return Err(End::Starved);
            }
            if (self.steps - first_step).is_power_of_two() {
                marker = self.world;
            }
        }
    }

    /// The first listed action that finishes work under way, and whether a timer lacks a budget.
    #[inline(always)]
    fn first_work(&mut self) -> (Option<&'a Move>, bool) {
        let (mut all, mut working) = (MoveStats::default(), 0u8);
        for node in 0..N {
            let stats = self.slot(node).stats();
            all.add(stats);
            working |= u8::from(stats.has(Flag::Working)) << node;
        }
        let nodes = if all.receiving() != 0 {
            all.receiving()
        } else {
            working
        };
        let moves = if nodes != 0 {
            self.moves(nodes.trailing_zeros() as usize)
        } else {
            &[]
        };
        let first = moves.iter().find(|it| it.kind().rule().role == Role::Work);
        (first, all.has(Flag::OutOfBudget))
    }

    /// A schedule in which each channel, write, wake, reset and timer gets a turn in each round.
    fn round_robin(&mut self) -> Result<Infallible, End> {
        let with_role = |role| {
            ActionKind::ALL
                .iter()
                .filter(move |it| it.rule().role == role && !it.has_index())
        };
        self.runs.round_starts.clear();
        while self.runs.round_starts.insert(self.world, 0).is_none() {
            for node in 0..N {
                if self.slot(node).stats().has(Flag::OutOfBudget) {
                    return Err(End::Reached);
                }
                (0..N).try_for_each(|src| self.deliver_each(node, src))?;
                for &kind in with_role(Role::Work).chain(with_role(Role::Timer)) {
                    for step in first_outcomes(self.moves(node)).filter(|it| it.kind() == kind) {
                        self.step_if_enabled(step)?;
                    }
                }
            }
        }
        Err(End::Starved)
    }

    /// Delivers each message that one channel offers now.
    fn deliver_each(&mut self, node: usize, src: usize) -> Result<(), End> {
        let space = &*self.inspector.reader.cache.space;
        let offered = |world: &World| {
            (space.env.channels).offered(space.cells.get(node, world.cells[node]).channels[src])
        };
        for entry in offered(&self.world) {
            let position = offered(&self.world)
                .iter()
                .position(|it| it.body == entry.body);
            let is_from_src = |it: &&Move| it.kind().has_index() && usize::from(it.operand) == src;
            let mut deliveries = first_outcomes(self.moves(node)).filter(is_from_src);
            if let Some(step) = position.and_then(|position| deliveries.nth(position)) {
                self.step(step, End::Missed(Stall::OutOfSteps))?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn slot(&mut self, node: usize) -> &'a Slot {
        let (reader, cell) = (self.inspector.reader, self.world.cells[node]);
        let mode = reader.mode(&self.world);
        if !reader.cache.slots(mode).get(node, cell).is_known() {
            std::hint::cold_path();
            self.inspector.learner.learn(&[Wanted { node, mode, cell }]);
        }
        reader.cache.slots(mode).get(node, cell)
    }

    fn moves(&mut self, node: usize) -> &'a [Move] {
        let span = self.slot(node).span();
        self.inspector.reader.cache.moves(span)
    }

    /// Takes the action of a move that was enabled earlier, if it still is.
    fn step_if_enabled(&mut self, earlier: &Move) -> Result<bool, End> {
        let mut moves = self.moves(earlier.node()).iter();
        let found = moves.find(|it| (it.kind(), it.operand) == (earlier.kind(), earlier.operand));
        found.map_or(Ok(false), |step| {
            self.step(step, End::Missed(Stall::OutOfSteps))
                .map(|()| true)
        })
    }

    #[inline(always)]
    fn step(&mut self, step: &Move, out_of_steps: End) -> Result<(), End> {
        let reader = self.inspector.reader;
        if self.steps == self.most {
            return Err(out_of_steps);
        }
        self.steps += 1;
        if self.steps.is_multiple_of(1 << 12) {
            reader.env.context.enforce_limits();
        }
        if let Some(actions) = &mut self.actions {
            actions.push(step.action(reader.outline(&self.world)?.entries_before[step.node()]));
        }
        self.world = self.inspector.after(&self.world, step)?;
        let (view, entry) = self.inspector.find(&self.world)?;
        match self.inspector.meets_goal(&view, entry)? {
            true => Err(End::Reached),
            false => Ok(()),
        }
    }
}
