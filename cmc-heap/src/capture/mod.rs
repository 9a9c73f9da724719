//! Turns the two arenas that a call has left into an image, and into the keys that identify it.

mod marks;
mod sides;
mod walk;

pub use marks::Marks;
pub use sides::Sides;
pub use walk::{Mode, Walk};
