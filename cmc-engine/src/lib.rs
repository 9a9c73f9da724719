//! Searches every behaviour of a model. Knows nothing of Cargo, manifests or terminals.

mod action;
pub mod capi;
mod cursor;
mod failure;
mod limit;
mod model;
mod monitor;
mod options;
mod plain_trace;
mod raw_world;
pub mod replay;
mod report;
mod run;
mod sandbox;
mod search;
mod snapshot;
mod store;
mod symbolic;
mod testing;
mod transition;
mod walk;

pub use action::{Action, ActionKind};
pub use cursor::{Cursor, StepError};
pub use limit::Limit;
pub use model::{Abi, Model, Property, SetupError};
pub use monitor::default_max_memory;
pub use options::{Budgets, Controls, Engine, Limits, Net, Search, Setup};
pub use report::{Coverage, Growth, Progress, PropertyKind, Report, Verdict, Violation, Witness};
pub use run::Run;
pub use sandbox::{Calls, Difference, Twin, recovering};
pub use snapshot::{Effects, Envelope, Event, NodeSnapshot, Output, Reply, Snapshot};
pub use testing::Test;

/// The property that is violated when a core breaks one of the engine's own rules.
pub const ENGINE_PROPERTY: &str = "cmc:engine";
