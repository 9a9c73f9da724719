//! Searches every behaviour of a model. Knows nothing of Cargo, manifests or terminals.
//!
//! `docs/architecture.md` lists the modules. Each uses only those that come before it there.

// The unit tests are built without the C interface, whose exports would have every search compiled again.
#![cfg_attr(test, allow(dead_code, unused_imports))]

mod action;
#[cfg(not(test))]
pub mod capi;
mod check;
mod cursor;
mod driver;
mod env;
mod explore;
mod failure;
mod guard;
mod limit;
mod liveness;
mod model;
mod monitor;
mod mutation;
mod options;
mod plain_trace;
pub mod replay;
mod report;
mod sandbox;
mod search;
mod snapshot;
mod space;
mod store;
mod symbolic;
#[cfg(not(test))]
mod testing;
mod zone;

pub use action::{Action, ActionKind};
pub use cmc_budgets::{Budgets, Disk, Engine, Net, Timing};
pub use cmc_heap::Shown;
pub use cursor::{Cursor, StepError};
pub use driver::{Controls, check, shrink};
pub use env::{allowances, kept_writes};
pub use failure::ENGINE_PROPERTY;
pub use guard::recovering;
pub use limit::Limit;
pub use model::{Model, Property, Run, SetupError};
pub use monitor::default_max_memory;
pub use mutation::{has_mutant_run, select_mutant};
pub use options::{HeapOptions, Limits, Search, Setup, Tuning};
pub use plain_trace::{describe_action, print_trace};
pub use report::{
    Coverage, Growth, Progress, PropertyKind, Report, Stall, Verdict, Violation, Witness,
};
pub use sandbox::{
    Calls, Describer, Difference, OTHER_HEADER, Recording, Text, Twin, repeat_calls,
};
pub use snapshot::{
    Allowance, Effects, Envelope, Event, NodeSnapshot, Output, Reply, Snapshot, Tear, Unreachable,
};
#[cfg(not(test))]
pub use testing::Test;
pub use zone::Zone;
