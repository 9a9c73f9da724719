//! The rules of `docs/environment.md`, written to be plainly right: whole worlds are cloned and
//! hashed, and nothing is cached. Of the engine it uses only the types that name options.

mod clocks;
mod cycles;
mod environment;
mod fair;
mod orbits;
mod search;
mod world;

use cmc_engine::Budgets;

use crate::protocol::{Property, Protocol};
pub use search::{Ending, Failure, Outcome};
pub use world::World;

/// A protocol, what its environment may do, and what is asked of it.
pub struct Reference<'a> {
    pub protocol: &'a dyn Protocol,
    pub budgets: Budgets,
    /// In the order selected.
    pub properties: &'a [Property],
    /// libcmc's rule, under which its published figures were taken.
    pub own_messages_survive_a_crash: bool,
}
