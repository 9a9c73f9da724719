//! Which properties are judged when, and on what.

mod checker;
mod findings;
mod renamed;
pub mod view_cache;
mod viewer;

pub use checker::Checker;
pub use findings::{Findings, Moment};
pub use renamed::SeenStep;
pub use viewer::{View, Viewer};
