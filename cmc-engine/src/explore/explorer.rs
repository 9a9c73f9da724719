//! What the searches that visit states one by one are written against.

use super::successors::Successors;
use crate::check::{Findings, Moment, View};
use crate::failure::Failure;
use crate::space::{MoveId, SleepSet, World};
use crate::{Action, Effects, Snapshot};

/// The generator that libcmc's walks use.
pub type Random = rand_xoshiro::Xoshiro256StarStar;

/// What some random walks came to.
#[derive(Clone, Copy, Default)]
pub struct WalkTotals {
    pub states: u64,
    pub deepest: u32,
    /// Those that ended at their greatest depth with an action still enabled.
    pub cut: u64,
}

/// An enabled action, as listed for one world.
#[derive(Clone, Copy, Debug)]
pub struct Choice {
    pub action: Action,
    pub(super) step: MoveId,
    /// Whether action properties are already known to hold of it.
    pub(super) judged: bool,
}

/// At most [`super::BATCH`] worlds of one breadth-first level, and how each was reached.
#[derive(Clone, Copy)]
pub struct Batch<'a> {
    pub worlds: &'a [World],
    pub sleep_sets: &'a [SleepSet],
}

pub type BoxedExplorer<'a> = Box<dyn Explorer<'a> + Send + 'a>;

/// One worker's means of exploring a space.
pub trait Explorer<'a> {
    /// Another explorer, which skips the checks that this one has made, and the other way round.
    /// Their findings must be merged.
    fn sibling(&self) -> BoxedExplorer<'a>;

    fn initial(&mut self) -> Result<World, Failure>;

    /// Checks invariants, and notes witnesses.
    fn enter(&mut self, world: &World, moment: Moment) -> Result<(), Failure>;

    /// Appends the enabled actions, in libcmc's order.
    fn list(&mut self, world: &World, choices: &mut Vec<Choice>) -> Result<(), Failure>;

    /// As [`Self::list`], and checks quiescent and then eventually properties.
    fn expand(&mut self, world: &World, choices: &mut Vec<Choice>) -> Result<(), Failure>;

    /// [`Self::enter`], then [`Self::expand`] into an emptied list.
    fn visit(
        &mut self,
        world: &World,
        at: Moment,
        choices: &mut Vec<Choice>,
    ) -> Result<(), Failure> {
        choices.clear();
        self.enter(world, at)?;
        self.expand(world, choices)
    }

    /// Checks eventually properties alone.
    fn check_liveness(&mut self, _world: &World) -> Result<(), Failure> {
        Ok(())
    }

    /// Whether all eventually properties hold.
    fn meets_goal(&mut self, _world: &World) -> Result<bool, Failure> {
        Ok(true)
    }

    fn is_quiescent(&mut self, world: &World) -> Result<bool, Failure> {
        let mut choices = Vec::new();
        self.list(world, &mut choices).map(|()| choices.is_empty())
    }

    /// The world after an action, unless that breaks an engine rule.
    fn apply(&mut self, world: &World, choice: Choice) -> Result<World, Failure>;

    /// Checks action properties.
    fn judge(&mut self, before: &World, choice: Choice, after: &World) -> Result<(), Failure>;

    /// [`Self::apply`], then [`Self::judge`].
    fn take(&mut self, world: &World, choice: Choice) -> Result<World, Failure> {
        let after = self.apply(world, choice)?;
        self.judge(world, choice, &after)?;
        Ok(after)
    }

    /// Enters, expands and takes all actions of worlds of one breadth-first level, and returns
    /// how many actions that was. Any of several failures may be the one returned. Successors
    /// that the level is sure to produce in another way may be left out. `successors` starts empty.
    fn advance(
        &mut self,
        batch: Batch,
        depth: u32,
        successors: &mut Successors,
    ) -> Result<u64, Failure>;

    /// Does what [`Self::advance`] does, by the other methods.
    fn advance_one_by_one(
        &mut self,
        worlds: &[World],
        depth: u32,
        successors: &mut Successors,
    ) -> Result<u64, Failure> {
        let (mut choices, mut generated) = (Vec::new(), 0);
        for (parent, world) in worlds.iter().enumerate() {
            self.visit(world, Moment::at_depth(depth), &mut choices)?;
            generated += choices.len() as u64;
            for &choice in &choices {
                let after = self.take(world, choice)?;
                if after != *world {
                    successors.push_world(parent, world, &after);
                }
            }
        }
        Ok(generated)
    }

    /// All that properties see of a world. In direct mode, each piece of the state is a visible state.
    fn view(&self, world: &World) -> View;

    /// Takes a uniform random walk of at most `depth` states for each generator. Gives up where
    /// a failure, a witness, a limit or anything unusual needs the walks taken in their order,
    /// by the other methods.
    fn walk_in_lockstep(
        &mut self,
        _start: World,
        _randoms: &mut dyn Iterator<Item = Random>,
        _depth: u32,
    ) -> Option<WalkTotals> {
        None
    }

    fn snapshot(&mut self, world: &World) -> Snapshot;

    fn restore(&mut self, snapshot: &Snapshot) -> World;

    fn effects(&mut self, world: &World, action: Action) -> Effects;

    fn findings(&self) -> &Findings;
}
