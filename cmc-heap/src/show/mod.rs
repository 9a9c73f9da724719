//! Nodes laid out in ordinary memory, for properties to read and for traces to show.

mod fields;
mod placed;

pub use fields::Shown;
pub use placed::Placed;
