//! Seeded random cores. Each step's result is drawn from a hash of its inputs, so it is pure.

mod behaviour;
mod dice;
mod recipe;
mod symmetric;

pub use dice::Dice;
pub use recipe::{PROPERTIES, Recipe};
pub use symmetric::Flaw;
