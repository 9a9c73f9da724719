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
mod heap;
mod loose;
mod program;
mod replaced;
mod roots;
mod source;
mod tokens;
mod walk;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

pub use callbacks::{Callback, Callbacks, Judgement, scan_pointers};
pub use finding::{Finding, Rule, distinct};
pub use loose::LooseFiles;
pub(crate) use replaced::{Uses, defined_functions, is_built_in, require_replacements};
pub use source::scan_source;
pub(crate) use source::scan_source_with;

use crate::Result;
use crate::manifest::Allowances;
use allowed::Scope;
use elf::Home;
use program::{Origin, Program};

/// A scan of the machine code of one core.
///
/// What a C compiler made is scanned whole. Rust shares its crates with glue and with `std`, so
/// there only what the entry points can reach is scanned. Of C with a heap, it is what the model's
/// callbacks can reach.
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
    /// What the manifest allows the core, if anything.
    pub allowances: Option<&'a Allowances>,
    /// For a C core with a heap, its model's objects. They say where to start, and are not judged.
    pub model: &'a [PathBuf],
}

impl Scan<'_> {
    /// Applies the rules `call`, `data`, `init`, `instruction` and `address`.
    pub fn run(&self) -> Result<Vec<Finding>> {
        let mut program = Program::load(self)?;
        let roots = match self.model {
            [] => roots::roots(&program, self.entries)?,
            _ => roots::callbacks(&mut program)?,
        };
        let mut walk = walk::walk(&mut program, &roots, Scope::Core)?;
        walk.forgive_model(&program);
        Ok(explain::findings(&program, &walk))
    }

    /// The symbols that the core's objects need from outside, but only in code that nothing in
    /// the model can reach.
    pub(crate) fn unneeded_imports(&self) -> Result<HashSet<String>> {
        let mut program = Program::load(self)?;
        let reached = roots::whole_model(&mut program)?.imports;
        let symbols = program.symbols_of(Origin::Core).map(|(_, symbol)| symbol);
        let imports =
            symbols.filter(|it| it.home == Home::Undefined && !reached.contains(&it.name));
        Ok(imports.map(|symbol| symbol.name.clone()).collect())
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
