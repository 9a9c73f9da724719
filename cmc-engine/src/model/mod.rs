//! What is to be checked: a model's tables, and one configuration of them.

mod group;
mod heaps;
mod layout;
mod long_bodies;
mod run;
mod tables;

pub use group::{Group, Renaming, Swap};
pub use heaps::{IMAGE_BYTES, NodeHeaps, image_of};
pub use layout::{BODY_BYTES, BODY_SLOT, LONGEST_BODY, hidden_part_at};
pub use run::{MAX_NODES, Run};
pub use tables::{History, Model, Property, SetupError, Test, text_of};
