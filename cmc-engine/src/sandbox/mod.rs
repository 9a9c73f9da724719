//! Every call into users' code goes through here, so that none can take the search down.

mod call;
mod core;
mod describe;
mod fault;
mod fenced;
mod guard;
mod judge;
mod pointers;
mod recovery;
mod stack;
mod sweep;
mod turn;
mod twin;

pub use self::core::{DETERMINISM_GATE, Oversight, Sandbox};
pub use call::{BODY_BYTES, Call, each_output};
pub use fault::Fault;
pub use fenced::Fenced;
pub use guard::{Guard, call_within, cmc_guard_abandon, fail, is_in_call, is_overdue, shielded};
pub use judge::Judge;
pub use recovery::{earlier_crash, is_recovering, recovering};
pub use sweep::{Edit, Sweep};
pub use twin::{Calls, Difference, Twin, TwinLink};
