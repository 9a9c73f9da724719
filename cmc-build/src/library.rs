//! A core linked with its model.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::manifest::Allowances;

/// A shared library with a core, its model and `cmc_sys::SHIM`. Its `main` calls `cmc_main`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Library {
    /// The file.
    pub path: PathBuf,
    /// What the process that loads it needs in its environment.
    pub env: Vec<(String, String)>,
    /// What it was linked from.
    pub parts: Parts,
    /// What the manifest allows its core.
    pub allowances: Allowances,
}

/// The machine code in a library, in the form that the purity scan reads. The shim is left out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parts {
    /// The core's objects, or its rlib and those of its dependencies.
    pub core: Vec<PathBuf>,
    /// The model's objects, with each function and variable in a section of its own.
    pub model: Vec<PathBuf>,
    /// For Rust, the folder that holds the standard library.
    pub target_libdir: Option<PathBuf>,
}
