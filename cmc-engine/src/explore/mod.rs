//! Takes a space's worlds one by one or in batches, and has their properties judged on the way.

mod actors;
mod direct;
mod explorer;
mod successors;

pub use explorer::{Batch, BoxedExplorer, Choice, Explorer, Random};
pub use successors::{BATCH, Successors};

use crate::model::MAX_NODES;
use crate::space::Space;
use actors::ActorExplorer;
use direct::DirectExplorer;

/// A new explorer of a space.
pub fn explorer<'a>(space: &'a Space<'a>) -> BoxedExplorer<'a> {
    match (space, space.cells()) {
        (Space::Direct(space), _) => Box::new(DirectExplorer::new(space)),
        (Space::Actors(cache), 1) => Box::new(ActorExplorer::<1>::new(cache)),
        (Space::Actors(cache), 2) => Box::new(ActorExplorer::<2>::new(cache)),
        (Space::Actors(cache), 3) => Box::new(ActorExplorer::<3>::new(cache)),
        (Space::Actors(cache), 4) => Box::new(ActorExplorer::<4>::new(cache)),
        (Space::Actors(cache), 5) => Box::new(ActorExplorer::<5>::new(cache)),
        (Space::Actors(cache), 6) => Box::new(ActorExplorer::<6>::new(cache)),
        (Space::Actors(cache), 7) => Box::new(ActorExplorer::<7>::new(cache)),
        (Space::Actors(cache), _) => Box::new(ActorExplorer::<MAX_NODES>::new(cache)),
    }
}
