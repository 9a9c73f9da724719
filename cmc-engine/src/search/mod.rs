//! The searches that visit states one by one.

pub mod depth_first;
pub mod explicit;
pub mod guided;
mod job;
pub mod ordered;
pub mod replay;
pub mod simulate;
mod threads;
mod world_set;

pub use job::{Ending, Job, Outcome, Stop};
pub use threads::Threads;
