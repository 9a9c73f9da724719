//! Building Rust cores.
//!
//! Cargo runs the product's own build, through a [`wrapper`] that lets only the core's
//! dependencies compile, and that notes the command for the core's crate. That command then makes
//! the shipping code and each variant, and `rustc` joins each with the model into a shared library.
//!
//! `build.rs` needs only [`CoreCrate`]. `cargo cmc` wraps it in a [`RustBuilder`].

mod builder;
mod cargo;
mod core_crate;
mod coverage;
mod dependencies;
mod edited;
mod invocation;
mod ledger;
mod messages;
mod model;
mod rlibs;
mod tree;
#[expect(dead_code, reason = "it is also compiled alone, as a program")]
mod wrapper;

pub use builder::RustBuilder;
pub use cargo::Cargo;
pub use core_crate::CoreCrate;
pub use rlibs::Rlibs;

/// A flag that ends in a path.
fn joined(prefix: &str, path: &std::path::Path) -> std::ffi::OsString {
    [prefix.as_ref(), path.as_os_str()].into_iter().collect()
}
