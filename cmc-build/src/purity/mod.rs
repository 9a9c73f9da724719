//! The purity gate: can a core's result depend on anything but its arguments?
//!
//! Machine code is judged by [`scan_objects`], [`scan_reachable`] or [`Scan`], and what only C
//! text shows by [`scan_source`]. Each returns the [`Finding`]s, or an error for input
//! that it could not read: nothing passes unread. [`Callbacks`] extends the gate to a core's model.

mod allowed;
mod callbacks;
mod code;
mod debug_info;
mod elf;
mod explain;
mod finding;
mod loose;
mod program;
mod roots;
mod source;
mod tokens;
mod walk;

use std::path::{Path, PathBuf};

pub use callbacks::{Callback, Callbacks, Judgement, scan_pointers};
pub use finding::{Finding, Rule, distinct};
pub use loose::LooseFiles;
pub use source::scan_source;

use crate::Result;
use allowed::Scope;
use program::Program;

/// A scan of the machine code of one core.
///
/// What a C compiler made is scanned whole. Rust shares its crates with glue and with `std`, so
/// there only what the entry points can reach is scanned.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scan<'a> {
    /// The core's objects, archives and rlibs.
    pub files: &'a [PathBuf],
    /// The rlibs that they depend on.
    pub dependencies: &'a [PathBuf],
    /// Symbols or Rust paths, each of which must exist. With none, Rust code is entered at every
    /// `#[no_mangle]` function in `files`.
    pub entries: &'a [String],
    /// What `rustc --print target-libdir` prints. With none, `rustc` is asked if the need arises.
    pub target_libdir: Option<&'a Path>,
}

impl Scan<'_> {
    /// Applies the rules `call`, `data`, `init`, `instruction` and `address`.
    pub fn run(&self) -> Result<Vec<Finding>> {
        let mut program = Program::load(self)?;
        let roots = roots::roots(&program, self.entries)?;
        let walk = walk::walk(&mut program, &roots, Scope::Core)?;
        Ok(explain::findings(&program, &walk))
    }
}

/// Scans the objects and archives of one C core, which may call each other.
pub fn scan_objects(files: &[PathBuf]) -> Result<Vec<Finding>> {
    let scan = Scan {
        files,
        ..Scan::default()
    };
    scan.run()
}

/// Scans what `entries` can reach in a Rust core, whose own rlib is the first of `rlibs`.
pub fn scan_reachable(
    rlibs: &[PathBuf],
    entries: &[String],
    target_libdir: &Path,
) -> Result<Vec<Finding>> {
    let (files, dependencies) = rlibs.split_at(rlibs.len().min(1));
    let scan = Scan {
        files,
        dependencies,
        entries,
        target_libdir: Some(target_libdir),
    };
    scan.run()
}
