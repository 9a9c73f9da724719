//! SV-COMP task files in, laws and their verdicts out.
//!
//! A *law* is a self-contained C harness that no execution should be able to fail.
//! [`import`] writes laws into a [`Package`]. A [`Builder`] compiles them, [`examine`] searches one
//! for a [`Counterexample`] or enumerates its runs, and [`verdicts`] compares that with what the task expects.

mod audit;
#[cfg(test)]
mod audit_tests;
mod build;
mod counterexample;
mod error;
mod eva;
mod examine;
mod files;
mod import;
mod law;
mod package;
mod process;
mod runner;
mod search;
mod source;
mod task;
pub mod verdicts;
mod words;

pub use build::{Builder, Needs};
pub use counterexample::{Counterexample, Replay, Replayed};
pub use error::Error;
pub use eva::{Opinion, second_opinion};
pub use examine::{Examination, Finding, examine};
pub use import::{ImportOptions, Imported, TaskReport, import};
pub use law::{Law, Malloc};
pub use package::{LawEntry, Package};
pub use runner::Failure;
pub use search::{Limits, Tally};
#[doc(hidden)]
pub use source::rewrites;
pub use task::{DataModel, Expected, Property, find_tasks};
