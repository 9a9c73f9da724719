//! Calls a run's callbacks, and holds each to the rules that need no environment.

mod call;
mod context;
mod core;
mod describe;
mod direct;
mod event;
mod outputs;
mod pointers;
mod properties;
mod twin;

pub use self::core::{CoreSandbox, DETERMINISM_GATE};
pub use call::Call;
pub use context::Context;
pub use describe::{Describer, Text};
pub use direct::{AllSteps, WordEdit};
pub use outputs::{CHOICE, OTHER_HEADER, each_output};
pub use properties::PropertySandbox;
pub use twin::{Calls, Difference, Twin, TwinLink, repeat_calls};
