//! Moving through a model's worlds, and checking properties on the way. Each search that visits
//! states one by one is written against [`Walker`].

mod actors;
mod batch;
mod direct;
mod edges;
mod expand;
mod fair;
mod findings;
mod lanes;
mod milestones;
mod stroll;
mod successors;
mod survey;
mod views;

use std::sync::Arc;

pub use findings::{Findings, Moment};
pub use successors::{BATCH, Successors};

pub use crate::transition::World;

use crate::failure::Failure;
use crate::run::MAX_NODES;
use crate::sandbox::Oversight;
use crate::transition::cells::Cells;
use crate::transition::{Hint, Memo, Rules, View};
use crate::{Action, Effects, Growth, Run, Snapshot};
use actors::ActorWalker;
use direct::{DirectSpace, DirectWalker};

/// The generator that libcmc's walks use.
pub type Random = rand_xoshiro::Xoshiro256StarStar;

/// What some walks came to.
#[derive(Clone, Copy, Default)]
pub struct Strolled {
    pub states: u64,
    pub deepest: u32,
    pub cut: u64,
}

/// An enabled action, as listed for one world.
#[derive(Clone, Copy, Debug)]
pub struct Choice {
    pub action: Action,
    step: u32,
    /// Whether action properties are already known to hold of it.
    judged: bool,
}

/// At most [`BATCH`] worlds of one breadth-first level, and how each was reached.
#[derive(Clone, Copy)]
pub struct Batch<'a> {
    pub worlds: &'a [World],
    pub hints: &'a [Hint],
}

/// How [`Walker::advance`] treats a level.
#[derive(Clone, Copy)]
pub struct Pace {
    pub depth: u32,
    /// Whether a world with work under way may go without its fair run. That run is one step
    /// followed by the run of another world, which the search will reach, so the caller need
    /// only show that such work always ends, and soon enough.
    pub defers_fair_runs: bool,
}

pub type BoxedWalker<'a> = Box<dyn Walker<'a> + Send + 'a>;

/// One worker's means of exploring a [`Space`].
pub trait Walker<'a> {
    /// Another walker, which skips the checks that this one has made, and the other way round.
    /// Their findings must be merged.
    fn teammate(&self) -> BoxedWalker<'a>;

    fn initial(&mut self) -> Result<World, Failure>;

    /// Checks invariants, and notes witnesses.
    fn enter(&mut self, world: &World, moment: Moment) -> Result<(), Failure>;

    /// Appends the enabled actions, in libcmc's order.
    fn list(&mut self, world: &World, choices: &mut Vec<Choice>) -> Result<(), Failure>;

    /// As [`Self::list`], and checks quiescent and then eventually properties.
    fn expand(&mut self, world: &World, choices: &mut Vec<Choice>) -> Result<(), Failure>;

    /// Checks eventually properties alone.
    fn check_liveness(&mut self, world: &World) -> Result<(), Failure>;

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
        pace: Pace,
        successors: &mut Successors,
    ) -> Result<u64, Failure>;

    /// All that properties see of a world. In direct mode, each piece of the state is a face.
    fn view(&self, world: &World) -> View;

    /// Takes a uniform random walk of at most `depth` states for each generator. Gives up where
    /// a failure, a witness, a limit or anything unusual needs the walks taken in their order,
    /// by the other methods.
    fn stroll(
        &mut self,
        _start: World,
        _randoms: &mut dyn Iterator<Item = Random>,
        _depth: u32,
    ) -> Option<Strolled> {
        None
    }

    fn snapshot(&mut self, world: &World) -> Snapshot;

    fn restore(&mut self, snapshot: &Snapshot) -> World;

    fn effects(&mut self, world: &World, action: Action) -> Effects;

    fn findings(&self) -> &Findings;
}

/// What the workers of one search share.
pub enum Space<'a> {
    Actors(Box<Memo<'a>>),
    Direct(Arc<DirectSpace<'a>>),
}

impl<'a> Space<'a> {
    pub fn new(run: &'a Run, oversight: Oversight<'a>) -> Self {
        if run.is_direct() {
            Self::Direct(Arc::new(DirectSpace::new(run, oversight)))
        } else {
            let cells = Cells::new(Rules::new(run, oversight));
            Self::Actors(Box::new(Memo::new(Arc::new(cells))))
        }
    }

    pub fn walker(&self) -> BoxedWalker<'_> {
        match self {
            Self::Actors(memo) => match memo.cells.rules.run.nodes() {
                1 => Box::new(ActorWalker::<1>::new(memo)),
                2 => Box::new(ActorWalker::<2>::new(memo)),
                3 => Box::new(ActorWalker::<3>::new(memo)),
                4 => Box::new(ActorWalker::<4>::new(memo)),
                5 => Box::new(ActorWalker::<5>::new(memo)),
                6 => Box::new(ActorWalker::<6>::new(memo)),
                7 => Box::new(ActorWalker::<7>::new(memo)),
                _ => Box::new(ActorWalker::<MAX_NODES>::new(memo)),
            },
            Self::Direct(space) => Box::new(DirectWalker::new(space)),
        }
    }

    /// How many of a world's cells are in use.
    pub fn cells(&self) -> usize {
        match self {
            Self::Actors(memo) => memo.cells.rules.run.nodes(),
            Self::Direct(space) => space.parts(),
        }
    }

    /// See [`Rules::recheck`]. After a failure, [`Self::afresh`] lets a search meet it.
    pub fn recheck(&self) -> Option<Failure> {
        match self {
            Self::Actors(memo) => memo.cells.rules.recheck().map(Failure::engine),
            Self::Direct(_) => None,
        }
    }

    /// The same space, with the same numbers and steps, and nothing that was derived from them.
    pub fn afresh(&self) -> Self {
        match self {
            Self::Actors(memo) => Self::Actors(Box::new(Memo::new(memo.cells.clone()))),
            Self::Direct(space) => Self::Direct(space.clone()),
        }
    }

    /// What [`Self::afresh`] would drop.
    pub fn memo(&self) -> Option<&Memo<'a>> {
        match self {
            Self::Actors(memo) => Some(memo),
            Self::Direct(_) => None,
        }
    }

    /// The most steps that work under way can take in any world so far, if that can be shown.
    pub fn longest_drain(&self) -> Option<u64> {
        match self {
            Self::Actors(memo) => memo.cells.longest_drain(),
            Self::Direct(_) => Some(0),
        }
    }

    pub fn growth(&self) -> Vec<Growth> {
        match self {
            Self::Actors(memo) => memo.cells.growth(),
            Self::Direct(_) => Vec::new(),
        }
    }
}
