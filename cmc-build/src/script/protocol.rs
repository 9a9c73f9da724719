//! What Cargo and a build script say to each other.

use std::fmt::Display;
use std::path::Path;

/// Gives Cargo an instruction. A value cannot start another.
pub(super) fn tell(key: &str, value: impl Display) {
    let value = value.to_string().replace(['\n', '\r'], " ");
    println!("cargo::{key}={value}");
}

/// Has the script run again when this file, or anything in this folder, changes.
pub(super) fn watch(path: &Path) {
    tell("rerun-if-changed", path.display());
}

/// Reads a variable, and has the script run again when it changes.
pub(super) fn watched_variable(name: &str) -> Option<std::ffi::OsString> {
    tell("rerun-if-env-changed", name);
    std::env::var_os(name)
}

/// Flags that give another Cargo command this build's features.
pub(super) fn feature_flags() -> Vec<String> {
    let features = std::env::var("CARGO_CFG_FEATURE").unwrap_or_default();
    let features = format!("--features={features}");
    vec!["--no-default-features".to_owned(), features]
}
