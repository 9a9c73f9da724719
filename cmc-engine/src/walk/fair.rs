//! Eventually properties: from each world, a run with no more faults or requests must reach a
//! world in which all of them hold.

use hashbrown::HashSet;
use smallvec::SmallVec;

use super::World;
use super::actors::ActorWalker;
use super::milestones::{Milestone, Milestones};
use super::survey::each_node;
use super::views::{self, Faces};
use crate::failure::Failure;
use crate::transition::{Group, GroupSlot, Move, Request, Tally};
use crate::{Action, ActionKind, PropertyKind};

/// What a walker keeps between fair runs.
#[derive(Default)]
pub struct FairRuns<const N: usize> {
    milestones: Milestones<N>,
    round_starts: HashSet<World>,
    batches: u32,
}

/// A run under way.
struct FairRun {
    world: World,
    steps: u32,
    /// Kept only once the run is known to fail.
    actions: Option<Vec<Action>>,
}

/// Why a run stops.
enum End {
    Reached,
    Missed,
    /// Out of steps while draining, which may have starved what would have reached the goal.
    Starved,
    Failed(Failure),
}

impl From<Failure> for End {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

type Never = std::convert::Infallible;

impl<const N: usize> FairRuns<N> {
    /// True for one batch in four.
    pub fn is_time_to_sample(&mut self) -> bool {
        self.batches = (self.batches + 1) % 4;
        self.batches == 1
    }
}

impl<'a, const N: usize> ActorWalker<'a, N> {
    #[inline(always)]
    pub(super) fn meets_goal(&mut self, faces: &Faces<N>, entry: usize) -> Result<bool, Failure> {
        match self.views.table.flags(entry) {
            flags if flags & views::GOAL_KNOWN != 0 => Ok(flags & views::GOAL_MET != 0),
            _ => self.judge_goal(*faces, entry),
        }
    }

    #[cold]
    fn judge_goal(&mut self, faces: Faces<N>, entry: usize) -> Result<bool, Failure> {
        let judge = self.viewer.show(&faces.view(), false);
        let is_met = judge
            .first_false(PropertyKind::Eventually, Action::default())?
            .is_none();
        let met = if is_met { views::GOAL_MET } else { 0 };
        self.views.table.add_flags(entry, views::GOAL_KNOWN | met);
        Ok(is_met)
    }

    #[inline(always)]
    pub(super) fn world_meets_goal(&mut self, world: &World) -> Result<bool, Failure> {
        let faces = self.surveyor.outline(world)?.faces;
        self.views.lookups += 1;
        let entry = self.views.find(&faces);
        self.meets_goal(&faces, entry)
    }

    #[inline(always)]
    fn milestone(&self, world: &World, steps: u32) -> Milestone<N> {
        Milestone {
            cells: *world.cells.first_chunk().expect("N nodes have cells"),
            log: self.surveyor.cells.shared(world.shared).log,
            steps,
        }
    }

    /// Starts loading what [`Self::check_fair_run`] will need first.
    #[inline(always)]
    pub(super) fn prefetch_fair_run(&self, world: &World) {
        self.fair_runs
            .milestones
            .prefetch(&self.milestone(world, 0));
    }

    /// Checks a world that does not itself meet the goal.
    #[inline(always)]
    pub(super) fn check_fair_run(&mut self, world: &World) -> Result<(), Failure> {
        let key = self.milestone(world, 0);
        match self
            .fair_runs
            .milestones
            .recall(&key, self.run.budgets().live_steps)
        {
            Some(_) => Ok(()),
            None => self.make_fair_run(world),
        }
    }

    fn make_fair_run(&mut self, world: &World) -> Result<(), Failure> {
        let start = |actions| FairRun {
            world: *world,
            steps: 0,
            actions,
        };

        let mut run = start(None);
        self.fair_runs.milestones.begin_run();
        let Err(end) = self.drain_first(&mut run);
        match end {
            End::Reached => {
                self.findings.longest_fair_run = self.findings.longest_fair_run.max(run.steps);
                self.fair_runs.milestones.end_run(run.steps);
                return Ok(());
            }
            End::Starved if matches!(self.round_robin(&mut start(None)), Err(End::Reached)) => {
                // It may not work from the worlds that lead here, so nothing may rest on it.
                self.findings.longest_fair_run = u32::MAX;
                return Ok(());
            }
            _ => {}
        }

        let mut run = start(Some(Vec::new()));
        let failure = match self.drain_first(&mut run) {
            Err(End::Failed(failure)) => failure,
            Err(_) => {
                let view = self.surveyor.outline(&run.world)?.faces.view();
                let goal = self
                    .viewer
                    .show(&view, false)
                    .require(PropertyKind::Eventually, Action::default());
                goal.err().unwrap_or_else(|| {
                    Failure::engine(
                        "an eventually property gave two answers for one world".to_owned(),
                    )
                })
            }
        };
        Err(failure.after_fair_run(run.actions.unwrap_or_default()))
    }

    /// libcmc's schedule: finish all work under way, fire each timer, and so on.
    fn drain_first(&mut self, run: &mut FairRun) -> Result<Never, End> {
        self.fair_runs.round_starts.clear();
        loop {
            let (start, steps) = (run.world, run.steps);
            if self.fair_runs.round_starts.contains(&start) {
                return Err(End::Missed);
            }
            self.drain(run, run.actions.is_none())?;
            let mut timers = SmallVec::<[(usize, u8); 16]>::new();
            for node in 0..N {
                let fires = self
                    .work(run, node)
                    .iter()
                    .filter(|step| step.is(ActionKind::Fire));
                timers.extend(fires.map(|step| (node, step.operand)));
            }
            for (node, timer) in timers {
                if self.step_if_enabled(run, node, ActionKind::Fire, timer)? {
                    self.drain(run, false)?;
                }
            }
            if run.steps == steps {
                return Err(End::Missed);
            }
            self.fair_runs.round_starts.insert(start);
        }
    }

    /// With `like_fresh`, the rest of the run depends on the world alone.
    fn drain(&mut self, run: &mut FairRun, like_fresh: bool) -> Result<(), End> {
        let (first_step, mut marker) = (run.steps, run.world);
        loop {
            // After its first drain, a run is likely to meet others only at drained worlds.
            let next = self.first_drain(run);
            if like_fresh && (next.is_none() || first_step == 0) {
                let key = self.milestone(&run.world, run.steps);
                if let Some(total) = self
                    .fair_runs
                    .milestones
                    .recall(&key, self.run.budgets().live_steps)
                {
                    run.steps = total;
                    return Err(End::Reached);
                }
                self.fair_runs.milestones.pass(key);
            }
            let Some(step) = next else {
                return Ok(());
            };
            self.step(run, step, End::Starved)?;
            // Brent's cycle detection saves running out the steps, unless they are to be shown.
            if run.world == marker && run.actions.is_none() {
                return Err(End::Starved);
            }
            if (run.steps - first_step).is_power_of_two() {
                marker = run.world;
            }
        }
    }

    #[inline(always)]
    fn first_drain(&mut self, run: &FairRun) -> Option<&'a Move> {
        let memo = self.surveyor.memo;
        let mut work = Tally::default();
        each_node::<N>(
            #[inline(always)]
            |node| work = work + self.work_slot(run, node).tally(),
        );
        if work.delivering() != 0 {
            let slot = self.work_slot(run, work.delivering().trailing_zeros() as usize);
            return Some(memo.move_at(slot.span().start));
        } else if !work.has_drain() {
            return None;
        }
        let node = (0..N).find(|&node| self.work_slot(run, node).tally().has_drain())?;
        self.work(run, node)
            .iter()
            .find(|step| step.kind().is_drain())
    }

    /// A schedule in which each channel, write, wake, reset and timer gets a turn in each round.
    fn round_robin(&mut self, run: &mut FairRun) -> Result<Never, End> {
        self.fair_runs.round_starts.clear();
        while self.fair_runs.round_starts.insert(run.world) {
            for node in 0..N {
                for src in 0..N {
                    self.deliver_each(run, node, src)?;
                }
                for kind in [
                    ActionKind::Flush,
                    ActionKind::Wake,
                    ActionKind::Reset,
                    ActionKind::Fire,
                ] {
                    for step in self.work(run, node).iter().filter(|step| step.is(kind)) {
                        self.step_if_enabled(run, node, kind, step.operand)?;
                    }
                }
            }
        }
        Err(End::Missed)
    }

    /// Delivers each message that one channel offers now.
    fn deliver_each(&mut self, run: &mut FairRun, node: usize, src: usize) -> Result<(), End> {
        let cells = self.surveyor.cells;
        let offered = |run: &FairRun| {
            cells
                .rules
                .offered(cells.cell(node, run.world.cells[node]).channels[src])
        };
        for &[packet, _] in offered(run) {
            let position = offered(run).iter().position(|entry| entry[0] == packet);
            let is_from_src =
                |step: &&Move| step.is(ActionKind::Deliver) && usize::from(step.operand) == src;
            let mut deliveries = self.work(run, node).iter().filter(is_from_src);
            if let Some(step) = position.and_then(|position| deliveries.nth(position)) {
                self.step(run, step, End::Missed)?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn work_slot(&mut self, run: &FairRun, node: usize) -> &'a GroupSlot {
        let slot = &self.surveyor.nodes[node].record(run.world.cells[node]).work;
        if slot.is_known() {
            return slot;
        }
        self.learn_work(run, node)
    }

    #[cold]
    fn learn_work(&mut self, run: &FairRun, node: usize) -> &'a GroupSlot {
        let (cell, group) = (run.world.cells[node], Group::Work);
        self.learner.learn(&[Request {
            node: node as u8,
            group,
            cell,
        }]);
        self.surveyor.nodes[node].group(cell, group)
    }

    fn work(&mut self, run: &FairRun, node: usize) -> &'a [Move] {
        self.surveyor.memo.moves(self.work_slot(run, node).span())
    }

    fn step_if_enabled(
        &mut self,
        run: &mut FairRun,
        node: usize,
        kind: ActionKind,
        operand: u8,
    ) -> Result<bool, End> {
        let found = self
            .work(run, node)
            .iter()
            .find(|step| step.is(kind) && step.operand == operand);
        found.map_or(Ok(false), |step| {
            self.step(run, step, End::Missed).map(|()| true)
        })
    }

    #[inline(always)]
    fn step(&mut self, run: &mut FairRun, step: &Move, out_of_steps: End) -> Result<(), End> {
        if run.steps == self.run.budgets().live_steps {
            return Err(out_of_steps);
        }
        run.steps += 1;
        if run.steps.is_multiple_of(1 << 12) {
            self.surveyor.cells.rules.oversight.enforce_limits();
        }
        if let Some(actions) = &mut run.actions {
            let outline = self.surveyor.outline(&run.world)?;
            actions.push(step.action(outline.entries_before[step.node()]));
        }
        self.surveyor
            .memo
            .apply(&mut run.world, step)
            .map_err(Failure::engine)?;
        if self.world_meets_goal(&run.world)? {
            Err(End::Reached)
        } else {
            Ok(())
        }
    }
}
