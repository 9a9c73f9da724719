//! The walker for nodes in an environment. It is compiled for each number of nodes, so that its
//! loops unroll and a world stays in registers.

use std::array::from_fn;

use bytemuck::Zeroable;
use cmc_sys::CMC_MAX_ACTIONS;
use smallvec::SmallVec;

use super::batch::Surveys;
use super::expand::Scratch;
use super::fair::FairRuns;
use super::survey::{Survey, Surveyor};
use super::views::{self, Faces, Views};
use super::{
    Batch, BoxedWalker, Choice, Findings, Moment, Pace, Random, Strolled, Successors, Walker, World,
};
use crate::failure::Failure;
use crate::transition::{Learner, Memo, View, Viewer};
use crate::{Action, Effects, PropertyKind, Run, Snapshot};

pub struct ActorWalker<'a, const N: usize> {
    pub(super) run: &'a Run,
    pub(super) surveyor: Surveyor<'a, N>,
    pub(super) learner: Learner<'a>,
    pub(super) viewer: Viewer<'a>,
    pub(super) views: Views<N>,
    pub(super) fair_runs: FairRuns<N>,
    pub(super) scratch: (Surveys<N>, Scratch<'a>),
    pub(super) findings: Findings,
}

impl<'a, const N: usize> ActorWalker<'a, N> {
    pub fn new(memo: &'a Memo<'a>) -> Self {
        Self::with_views(
            Surveyor::new(memo),
            Views::new(memo.cells.rules.run.checks(PropertyKind::Action)),
        )
    }

    fn with_views(surveyor: Surveyor<'a, N>, views: Views<N>) -> Self {
        let rules = &surveyor.cells.rules;
        Self {
            run: rules.run,
            surveyor,
            learner: Learner::new(surveyor.memo),
            viewer: Viewer::new(rules),
            views,
            fair_runs: FairRuns::default(),
            scratch: Default::default(),
            findings: Findings::new(rules.run),
        }
    }

    /// Works out what is not yet known of a world, and holds it to the caps.
    pub(super) fn survey(&mut self, world: &World) -> Result<Survey<N>, Failure> {
        let mut survey = Survey::zeroed();
        while !self.surveyor.survey(world, &mut survey) {
            self.surveyor.outline(world)?;
            let mut requests = SmallVec::<[_; 8]>::new();
            self.surveyor
                .find_unknown(world, |request| requests.push(request));
            self.learner.learn(&requests);
        }
        self.surveyor
            .cells
            .rules
            .check_net_cap(survey.work.in_flight())?;
        if survey.is_broken && survey.count > CMC_MAX_ACTIONS {
            return Err(format!("more than {CMC_MAX_ACTIONS} actions are enabled").into());
        }
        Ok(survey)
    }

    /// Checks invariants and notes witnesses, and returns the view's entry.
    pub(super) fn enter_view(
        &mut self,
        faces: &Faces<N>,
        moment: Moment,
    ) -> Result<usize, Failure> {
        let entry = self.views.find(faces);
        if self.views.table.flags(entry) & views::ENTERED == 0 {
            self.findings
                .enter(self.run, self.viewer.show(&faces.view(), false), moment)?;
            self.views.table.add_flags(entry, views::ENTERED);
        }
        Ok(entry)
    }

    /// Checks quiescent and eventually properties, and returns whether action properties are
    /// known to hold of every enabled action. See [`Pace`] for `defers`.
    pub(super) fn inspect(
        &mut self,
        world: &World,
        survey: &Survey<N>,
        entry: usize,
        defers: bool,
    ) -> Result<bool, Failure> {
        if survey.is_quiescent() {
            self.check_quiescent(survey.faces, entry)?;
        }
        let judged = !self.surveyor.checks_actions || self.judge_edges(world, survey, entry);
        if self.surveyor.checks_liveness
            && !self.meets_goal(&survey.faces, entry)?
            && !survey.is_deferred(defers)
        {
            self.check_fair_run(world)?;
        }
        Ok(judged)
    }

    fn check_quiescent(&mut self, faces: Faces<N>, entry: usize) -> Result<(), Failure> {
        self.findings.saw_quiescence = true;
        if self.views.table.flags(entry) & views::QUIESCENT_HOLDS == 0 {
            self.viewer
                .show(&faces.view(), false)
                .require(PropertyKind::Quiescent, Action::default())?;
            self.views.table.add_flags(entry, views::QUIESCENT_HOLDS);
        }
        Ok(())
    }

    /// Lists the moves of a world that has a survey. Whether they have been judged is for the
    /// caller to say.
    fn list_moves(
        &self,
        world: &World,
        judged: bool,
        choices: &mut Vec<Choice>,
    ) -> Result<(), Failure> {
        let memo = self.surveyor.memo;
        let before = self.surveyor.outline(world)?.entries_before;
        let mut add = |node: usize, step: u32| {
            choices.push(Choice {
                action: memo.move_at(step).action(before[node]),
                step,
                judged,
            });
        };
        let [work, drops, dups, crashes] = self.surveyor.spans(world);
        for node in 0..N {
            let (mut drops, mut dups) = (drops[node].numbers(), dups[node].numbers().peekable());
            // There is a drop for each delivery, and a dup for each but a full entry.
            for delivery in work[node].numbers().take(work[node].deliveries.into()) {
                let is_its_dup =
                    |&dup: &u32| memo.move_at(dup).position == memo.move_at(delivery).position;
                for step in [Some(delivery), drops.next(), dups.next_if(is_its_dup)]
                    .into_iter()
                    .flatten()
                {
                    add(node, step);
                }
            }
        }
        for node in 0..N {
            let at_node = work[node].numbers().skip(work[node].deliveries.into());
            at_node
                .chain(crashes[node].numbers())
                .for_each(|step| add(node, step));
        }
        Ok(())
    }
}

impl<'a, const N: usize> Walker<'a> for ActorWalker<'a, N> {
    fn teammate(&self) -> BoxedWalker<'a> {
        Box::new(Self::with_views(self.surveyor, self.views.clone()))
    }

    fn initial(&mut self) -> Result<World, Failure> {
        Ok(self.surveyor.cells.initial(&mut self.learner.stepper)?)
    }

    fn enter(&mut self, world: &World, moment: Moment) -> Result<(), Failure> {
        self.views.lookups += 1;
        let faces = self.surveyor.outline(world)?.faces;
        self.enter_view(&faces, moment).map(drop)
    }

    fn list(&mut self, world: &World, choices: &mut Vec<Choice>) -> Result<(), Failure> {
        self.survey(world)?;
        self.list_moves(world, !self.surveyor.checks_actions, choices)
    }

    fn expand(&mut self, world: &World, choices: &mut Vec<Choice>) -> Result<(), Failure> {
        let survey = self.survey(world)?;
        let entry = self.views.find(&survey.faces);
        let judged = self.inspect(world, &survey, entry, false)?;
        self.list_moves(world, judged, choices)
    }

    fn check_liveness(&mut self, world: &World) -> Result<(), Failure> {
        if self.surveyor.checks_liveness && !self.world_meets_goal(world)? {
            self.check_fair_run(world)?;
        }
        Ok(())
    }

    fn apply(&mut self, world: &World, choice: Choice) -> Result<World, Failure> {
        let (memo, mut after) = (self.surveyor.memo, *world);
        memo.apply(&mut after, memo.move_at(choice.step))?;
        self.surveyor.outline(&after)?;
        Ok(after)
    }

    fn judge(&mut self, before: &World, choice: Choice, after: &World) -> Result<(), Failure> {
        if choice.judged {
            return Ok(());
        }
        self.viewer.show(&self.view(before), false);
        self.viewer
            .show(&self.view(after), true)
            .require(PropertyKind::Action, choice.action)
    }

    fn advance(
        &mut self,
        batch: Batch,
        pace: Pace,
        successors: &mut Successors,
    ) -> Result<u64, Failure> {
        let mut scratch = std::mem::take(&mut self.scratch);
        let generated = self.advance_batch(batch, pace, &mut scratch, successors);
        self.scratch = scratch;
        generated
    }

    fn view(&self, world: &World) -> View {
        let Surveyor { memo, cells, .. } = self.surveyor;
        Faces::<N> {
            log: cells.shared(world.shared).log,
            faces: from_fn(|node| memo.summary(node, world.cells[node]).face),
        }
        .view()
    }

    fn stroll(
        &mut self,
        start: World,
        randoms: &mut dyn Iterator<Item = Random>,
        depth: u32,
    ) -> Option<Strolled> {
        let mut surveys = std::mem::take(&mut self.scratch.0);
        let strolled = self.walk_at_random(start, randoms, depth, &mut surveys);
        self.scratch.0 = surveys;
        strolled
    }

    fn snapshot(&mut self, world: &World) -> Snapshot {
        self.surveyor.cells.snapshot(world)
    }

    fn restore(&mut self, snapshot: &Snapshot) -> World {
        let stepper = &mut self.learner.stepper;
        self.surveyor.cells.restore(stepper, snapshot)
    }

    fn effects(&mut self, world: &World, action: Action) -> Effects {
        let stepper = &mut self.learner.stepper;
        self.surveyor.cells.effects(stepper, world, action)
    }

    fn findings(&self) -> &Findings {
        &self.findings
    }
}
