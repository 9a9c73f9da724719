//! What the gates need from a core, whichever language it is written in.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use crate::manifest::Bug;
use crate::purity::Finding;
use crate::{Library, Result};

/// Compiles one core of a package.
pub trait Builder: Send + Sync {
    /// The shipping code or, given a bug, the variant with that bug planted.
    ///
    /// Called once for each, the shipping code first, and then from several threads at a time.
    fn build(&self, bug: Option<&Bug>) -> Result<Box<dyn Built>>;

    /// The files that the core is compiled from and, for Rust, those of the named `crates` that it
    /// depends on. Called once, after the shipping code is built.
    fn sources(&self, crates: &[String]) -> Result<Vec<SourceFile>>;

    /// The code that those files would give with other contents. The compiler warns of nothing.
    fn build_edited(&self, edits: &Edits) -> Result<Box<dyn Built>>;

    /// What the compiler has warned of since the last call.
    fn take_warnings(&self) -> Vec<String> {
        Vec::new()
    }
}

/// The shipping code of a core, or one variant of it.
pub trait Built: Send + Sync {
    /// Which code this is.
    fn identity(&self) -> &Identity;

    /// Applies the purity rules.
    fn scan(&self) -> Result<Vec<Finding>>;

    /// Links the code with its model.
    fn library(&self) -> Result<Library>;

    /// Builds the instrumented twin, with no lines counted yet. `None` if there are no sources.
    fn twin(&self) -> Result<Option<Library>>;

    /// How often the twin has run each line of the core. `None` if this twin does not count.
    fn line_counts(&self) -> Result<Option<LineCounts>> {
        Ok(None)
    }
}

/// Tells one build of a core from another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity {
    /// The object or rlib that holds the code.
    pub file: PathBuf,
    /// The file's SHA-256, in hexadecimal.
    pub sha256: String,
    /// A hash of the instructions and data alone. A variant that shares it has no bug planted.
    pub code: String,
    /// Whether this run had to compile anything to get it.
    pub compiled: bool,
}

/// For each source file, how often each line that has code was run.
pub type LineCounts = BTreeMap<PathBuf, BTreeMap<u32, u64>>;

/// New contents for some files, by [`SourceFile::path`].
pub type Edits = BTreeMap<PathBuf, Vec<u8>>;

/// A file that is part of a core.
#[derive(Clone, Debug)]
pub struct SourceFile {
    /// Its canonical path.
    pub path: PathBuf,
    /// For Rust, the name of its crate, unless that is the core's own.
    pub library: Option<String>,
    /// Whether the model includes it too.
    pub is_in_model: bool,
    /// How the compiler reads it.
    pub view: View,
}

/// What decides which of a file's text is compiled.
#[derive(Clone, Debug)]
pub enum View {
    /// The file is in C.
    C {
        /// The lines, counted from 1, of which the preprocessor leaves something.
        lines: BTreeSet<usize>,
        /// The macros that stand for the head of a loop, as `list_for_each(..)` does.
        loop_macros: BTreeSet<String>,
    },
    /// The file is in Rust.
    Rust {
        /// What `rustc --print cfg` gives for its crate, a line each.
        cfgs: Vec<String>,
    },
}
