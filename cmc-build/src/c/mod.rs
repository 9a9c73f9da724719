//! Building C cores: the shipping object, its variants, their twins, and the libraries that
//! join each with its model.
//!
//! `build.rs` needs only [`Compiler::for_core`] and [`CoreObject::build`]. `cargo cmc` wraps the
//! same two in a [`CBuilder`].

mod builder;
mod compiler;
mod core_object;
mod gcov;
mod headers;
mod listing;
mod ready_made;
mod replace;
mod sanitizers;
mod scan;
mod sources;
mod symbols;
mod toolchain;

pub use builder::CBuilder;
pub use compiler::Compiler;
pub use core_object::CoreObject;
pub use scan::{Scanned, scan_c_core};
