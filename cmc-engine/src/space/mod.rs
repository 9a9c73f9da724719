//! The space of a model's worlds: each world as a few ids, and its successors from a cache.

mod actors;
mod cache;
mod cells;
mod direct;
mod effects;
mod growth;
mod labels;
mod learner;
mod local_moves;
mod moves;
mod representatives;
mod sleep_set;
pub mod snapshot;
mod stats;
mod world;
mod world_set;

use std::sync::Arc;

pub use actors::{ActorSpace, Cycles};
pub use cache::{MoveCache, Slot, Wanted};
pub use cells::Cell;
pub use direct::DirectSpace;
pub use effects::Effect;
pub use labels::{INDEX_SHIFT, INDEXED_LABELS};
pub use learner::{EffectQuery, Learner};
pub use moves::{Move, MoveId, Span};
pub use representatives::{Reducer, Sorting};
pub use sleep_set::SleepSet;
pub use stats::{Flag, MoveStats};
pub use world::{CellId, FIELDS, World};
pub use world_set::WorldSet;

use crate::failure::Failure;
use crate::sandbox::Context;
use crate::{Growth, Run};

/// What the workers of one search share.
pub enum Space<'a> {
    Actors(Box<MoveCache<'a>>),
    Direct(Arc<DirectSpace<'a>>),
}

impl<'a> Space<'a> {
    pub fn new(run: &'a Run, context: Context<'a>) -> Self {
        match run.is_direct() {
            true => Self::Direct(Arc::new(DirectSpace::new(run, context))),
            false => Self::Actors(Box::new(MoveCache::new(Arc::new(ActorSpace::new(
                run, context,
            ))))),
        }
    }

    /// How many of a world's cells are in use.
    pub fn cells(&self) -> usize {
        match self {
            Self::Actors(cache) => cache.space.env.run.nodes(),
            Self::Direct(space) => space.pieces.len(),
        }
    }

    /// The same space, with the same ids and steps, and an empty cache of moves.
    pub fn without_cache(&self) -> Self {
        match self {
            Self::Actors(cache) => Self::Actors(Box::new(MoveCache::new(cache.space.clone()))),
            Self::Direct(space) => Self::Direct(space.clone()),
        }
    }

    pub fn cache(&self) -> Option<&MoveCache<'a>> {
        match self {
            Self::Actors(cache) => Some(cache),
            Self::Direct(_) => None,
        }
    }

    /// The world that a search keeps for a world's whole orbit. With no symmetry, it is that world.
    #[inline]
    pub fn representative(&self, world: &World) -> World {
        let reducer = self.cache().and_then(MoveCache::reducer);
        reducer.map_or(*world, |it| it.representative(world))
    }

    /// Makes the cached steps again. After a failure, a search [`Self::without_cache`] meets it.
    pub fn recheck(&self) -> Option<Failure> {
        let env = &self.cache()?.space.env;
        let mismatch = || env.symmetry.as_ref()?.mismatch.get().cloned();
        env.steps.recheck().or_else(mismatch).map(Failure::engine)
    }

    /// Whether heaps that were taken for one state do behave alike.
    pub fn are_merges_sound(&self) -> bool {
        self.cache()
            .is_none_or(|it| it.space.env.steps.are_merges_sound())
    }

    /// How many values each part of the world has taken.
    pub fn growth(&self) -> Vec<Growth> {
        self.cache()
            .map(|cache| growth::growth(&cache.space))
            .unwrap_or_default()
    }
}
