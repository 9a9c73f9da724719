//! The types of a core's values, from its debug information.

mod containers;
mod dwarf;
mod ignored;
mod model;

pub use containers::{Contents, Memory};
pub use dwarf::Types;
pub use ignored::Ignored;
pub use model::{Kind, Number, Pointer, Type, unsigned};
