//! Building Rust cores: Cargo makes the rlibs of the shipping code, of each variant and of their
//! twins, and `rustc` joins each with the model into a shared library.
//!
//! `build.rs` needs only [`CoreCrate`]. `cargo cmc` wraps it in a [`RustBuilder`].

mod builder;
mod cargo;
mod features;
mod ledger;
mod model;
mod rlibs;

pub use builder::RustBuilder;
pub use cargo::{Cargo, CoreCrate};
pub use rlibs::Rlibs;
