//! Calls a run's callbacks, and holds each to the rules that need no environment.

mod call;
mod context;
mod core;
mod describe;
mod direct;
mod event;
mod heap;
mod outputs;
mod permute;
mod pointers;
mod properties;
mod recording;
mod repeat;
mod twin;

pub use self::core::CoreSandbox;
pub use call::{Call, DETERMINISM_GATE};
pub use context::Context;
pub use describe::{Describer, Text};
pub use direct::{AllSteps, WordEdit};
pub use heap::IGNORED_FIELD;
pub use outputs::{CHOICE, OTHER_HEADER, each_output};
pub use permute::permuted_body;
pub use properties::PropertySandbox;
pub use recording::Recording;
pub use repeat::repeat_calls;
pub use twin::{Calls, Difference, Twin, TwinLink};
