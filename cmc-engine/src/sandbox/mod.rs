//! Every call into users' code goes through here, so that none can take the search down.

mod call;
mod core;
mod describe;
mod fenced;
mod guard;
mod judge;
mod statics;
mod sweep;
mod twin;

pub use self::core::{DETERMINISM_GATE, Sandbox};
pub use call::{BODY_BYTES, Call, each_output};
pub use fenced::Fenced;
pub use guard::{Patience, fail, guarded};
pub use judge::Judge;
pub use statics::Statics;
pub use sweep::{Edit, Sweep};
pub use twin::{Calls, Difference, Twin, TwinLink};
