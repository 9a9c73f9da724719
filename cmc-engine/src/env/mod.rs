//! The environment: which actions are enabled in a world, and what each does.
//!
//! A pure step depends on one node's state and one event, and those repeat enormously. So each
//! value is interned, the rules work on ids, and the core is called only for a step not seen before.

mod commuting;
mod draft;
mod environment;
mod global;
mod parts;
mod rule;
mod rules;
mod symmetry;
mod transition;

pub use commuting::Conflicts;
pub use environment::{Environment, MessageRule};
pub use global::{GlobalId, Mode, ModeId, allowance, allowances};
pub use parts::*;
pub use rule::{Reads, Role, Subject};
pub use rules::{kept_writes, names_a_message, renamed_action};
pub use symmetry::{Colours, Orbit, Place, Renamer, Symmetry, fill_orbit};
pub use transition::{Change, Cost, Fate, LinkOp, Op, Transition, Trigger};
