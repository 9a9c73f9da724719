//! The explorer for nodes in an environment. It is compiled for each number of nodes, so that its
//! loops unroll and a world stays in registers.

mod actions;
mod batch;
mod expand;
mod fair;
mod inspector;
mod lockstep;
mod reduce;
mod run_cache;
mod summary;

use super::explorer::{Batch, BoxedExplorer, Choice, Explorer, Random, WalkTotals};
use super::successors::Successors;
use crate::check::view_cache::ViewCache;
use crate::check::{Findings, Moment, View};
use crate::failure::Failure;
use crate::space::{ActorSpace, MoveCache, World, snapshot};
use crate::{Action, Effects, Snapshot};
use batch::Checks;
use expand::Expander;
use inspector::Inspector;
use reduce::Reduction;
use summary::Reader;

pub struct ActorExplorer<'a, const N: usize> {
    space: &'a ActorSpace<'a>,
    checks: Checks<'a, N>,
    expander: Expander<'a>,
    reduction: Reduction,
}

impl<'a, const N: usize> ActorExplorer<'a, N> {
    pub fn new(cache: &'a MoveCache<'a>) -> Self {
        let reader = Reader::new(cache);
        Self::with_views(reader, ViewCache::new(reader.checks_actions))
    }

    fn with_views(reader: Reader<'a, N>, views: ViewCache<N>) -> Self {
        Self {
            space: &reader.cache.space,
            checks: Checks::new(Inspector::new(reader, views)),
            expander: Expander::default(),
            reduction: Reduction::default(),
        }
    }
}

impl<'a, const N: usize> Explorer<'a> for ActorExplorer<'a, N> {
    fn sibling(&self) -> BoxedExplorer<'a> {
        let Inspector { reader, views, .. } = &self.checks.inspector;
        Box::new(Self::with_views(*reader, views.clone()))
    }

    fn initial(&mut self) -> Result<World, Failure> {
        let Inspector {
            reader, learner, ..
        } = &mut self.checks.inspector;
        let world = self.space.initial(&mut learner.stepper)?;
        if let Some(reducer) = reader.cache.reducer() {
            reducer.audit_start(&world)?;
        }
        Ok(world)
    }

    fn enter(&mut self, world: &World, moment: Moment) -> Result<(), Failure> {
        let (view, _) = self.checks.inspector.find(world)?;
        self.checks.inspector.enter(&view, moment).map(drop)
    }

    fn list(&mut self, world: &World, choices: &mut Vec<Choice>) -> Result<(), Failure> {
        let inspector = &mut self.checks.inspector;
        inspector.summarise(world)?;
        inspector.list(world, !inspector.reader.checks_actions, choices);
        Ok(())
    }

    fn expand(&mut self, world: &World, choices: &mut Vec<Choice>) -> Result<(), Failure> {
        let summary = self.checks.inspector.summarise(world)?;
        let entry = self.checks.inspector.views.find(&summary.view);
        let judged = self.checks.leave(world, &summary, entry)?;
        self.checks.inspector.list(world, judged, choices);
        Ok(())
    }

    fn check_liveness(&mut self, world: &World) -> Result<(), Failure> {
        self.checks.check_liveness(world)
    }

    fn meets_goal(&mut self, world: &World) -> Result<bool, Failure> {
        let (view, entry) = self.checks.inspector.find(world)?;
        self.checks.inspector.meets_goal(&view, entry)
    }

    fn is_quiescent(&mut self, world: &World) -> Result<bool, Failure> {
        Ok(self.checks.inspector.summarise(world)?.is_quiescent())
    }

    fn apply(&mut self, world: &World, choice: Choice) -> Result<World, Failure> {
        self.checks.inspector.apply(world, choice)
    }

    fn judge(&mut self, before: &World, choice: Choice, after: &World) -> Result<(), Failure> {
        self.checks.inspector.judge(before, choice, after)
    }

    fn advance(
        &mut self,
        batch: Batch,
        depth: u32,
        successors: &mut Successors,
    ) -> Result<u64, Failure> {
        let generated = match self.space.env.run.has_history() {
            // It depends on the whole view, so no move says what an action does to it.
            true => self.advance_one_by_one(batch.worlds, depth, successors),
            false => (self.expander).advance(&mut self.checks, batch, depth, successors),
        }?;
        if let Some(reducer) = self.checks.inspector.reader.cache.reducer() {
            (self.reduction).reduce::<N>(reducer, batch.worlds, successors);
        }
        Ok(generated)
    }

    fn view(&self, world: &World) -> View {
        let cache = self.checks.inspector.reader.cache;
        let visible = |node| (node < N).then(|| cache.outline(node, world.cells[node]).visible());
        View {
            log: self.space.env.globals.log_and_mode(world.global).0,
            visible: std::array::from_fn(|node| visible(node).unwrap_or_default()),
        }
    }

    fn walk_in_lockstep(
        &mut self,
        start: World,
        randoms: &mut dyn Iterator<Item = Random>,
        depth: u32,
    ) -> Option<WalkTotals> {
        let has_history = self.space.env.run.has_history();
        (!has_history).then(|| lockstep::walk(&mut self.checks, start, randoms, depth))?
    }

    fn snapshot(&mut self, world: &World) -> Snapshot {
        snapshot::take(self.space, world)
    }

    fn restore(&mut self, snapshot: &Snapshot) -> World {
        snapshot::restore(self.space, snapshot)
    }

    fn effects(&mut self, world: &World, action: Action) -> Effects {
        let stepper = &mut self.checks.inspector.learner.stepper;
        snapshot::effects(self.space, stepper, world, action)
    }

    fn findings(&self) -> &Findings {
        &self.checks.inspector.viewer.checker.findings
    }
}
