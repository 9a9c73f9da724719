//! Reads a package's manifest, compiles its cores and their variants, and scans them for purity.
//! `build.rs` and `cargo cmc` both call it, so both see the same code.

mod built;
pub mod c;
mod cache;
mod code_hash;
mod depfile;
mod environment;
mod error;
pub mod files;
mod library;
pub mod manifest;
mod mirror;
pub mod purity;
pub mod rust;
pub mod script;
pub mod tool;

pub use built::{Builder, Built, Edits, Identity, LineCounts, SourceFile, View};
pub use environment::Environment;
pub use error::{Error, Result, suggest};
pub use library::{Library, Parts};
pub use manifest::Manifest;
pub use script::{Build, build};
