//! The C interface of `cargo cmc`: the header, its bindings, and how a property reads a world.
#![no_std]

#[allow(
    missing_docs,
    non_camel_case_types,
    non_snake_case,
    non_upper_case_globals,
    clippy::undocumented_unsafe_blocks
)]
#[rustfmt::skip]
mod bindings;
pub mod outputs;
pub mod world;

pub use bindings::*;

/// The text of `cmc.h`.
pub const HEADER: &str = include_str!("../include/cmc.h");

/// C that a model's shared library is linked with. It defines each function of `cmc.h` as a call
/// through the table in its `cmc_engine_table` symbol, which whoever loads it must fill in.
pub const SHIM: &str = concat!(
    include_str!("../c/shim.c"),
    include_str!("../c/why.c"),
    include_str!("../c/exits.c"),
    include_str!("../c/other_headers.c")
);

/// C that defines the entry points of other versions of `cmc.h`, each as an error.
pub const OTHER_HEADERS: &str = include_str!("../c/other_headers.c");

/// C that replaces `exit`, `abort`, a failed `assert` and their like, so that a callback which
/// uses one is a violation. It needs `_GNU_SOURCE`.
pub const EXITS: &str = include_str!("../c/exits.c");

/// C that defines `cmc_why`, which is variadic and so cannot be written in Rust.
pub const WHY: &str = include_str!("../c/why.c");

/// C's `FILE`, which Rust only passes along.
pub type FILE = core::ffi::c_void;
