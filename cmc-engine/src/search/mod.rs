//! The searches that visit states one by one.

pub mod depth_first;
pub mod explicit;
pub mod guided;
mod job;
pub mod ordered;
pub mod replay;
pub mod simulate;
mod threads;

pub use job::{Ending, Job, Outcome, Stop, require_no_cycle};
pub use threads::Threads;
