//! The parts of the running program that a core with a heap shares with it.

mod imports;
mod module;
mod statics;

pub use imports::{Active, Allocator, Host, Mode, activate, deactivate, redirect};
pub use module::Module;
pub use statics::Statics;
