//! Nodes laid out in ordinary memory, for properties to read and for traces to show.

mod fields;
mod gallery;
mod placed;

pub use fields::Shown;
pub use gallery::Gallery;
pub use placed::Placed;
