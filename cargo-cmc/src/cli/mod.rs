//! The flags that commands share.

mod gate_flags;
mod options;
mod overrides;
mod repeat;
mod report_flags;
mod search_flags;

pub use gate_flags::{CheckFlags, Sharding};
pub use options::{MessageFormat, Options, When};
pub use overrides::Overrides;
pub use repeat::{MUTATED, Repeat};
pub use report_flags::ReportFlags;
pub use search_flags::SearchFlags;
