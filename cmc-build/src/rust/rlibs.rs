//! One build of a core's crate, with its dependencies.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, OnceLock};

use object::read::archive::ArchiveFile;

use super::Cargo;
use super::dependencies::Dependencies;
use super::invocation::Compiled;
use crate::manifest::Allowances;
use crate::purity::{Finding, Scan, defined_functions};
use crate::{Error, Result, files, tool};

/// How the symbols that `cmc_core::export!` defines start.
const ENTRY_PREFIX: &[u8] = b"cmc_entry_";
/// How those of a core with a heap end.
const HEAP_SUFFIX: &str = "_on_heap";

/// One build of a core's crate, with its dependencies.
#[derive(Debug)]
pub struct Rlibs {
    cargo: Arc<Cargo>,
    /// Each library's crate name and rlib, the core's first.
    pub(super) libraries: Vec<(String, PathBuf)>,
    /// What the core's crate calls each of its own dependencies, macros too, and their files.
    pub(super) externs: Vec<(String, PathBuf)>,
    /// The flags that a crate needs to be linked with them.
    pub(super) flags: Vec<String>,
    /// The source files of the core's crate and of its path dependencies.
    pub(crate) inputs: BTreeSet<PathBuf>,
    /// Those of the core's crate alone.
    pub(super) own_inputs: Vec<PathBuf>,
    target_libdir: OnceLock<Result<PathBuf>>,
    /// Whether the core had to be compiled.
    pub(super) compiled: bool,
    pub(super) warnings: String,
}

impl Rlibs {
    pub(super) fn new(core: Compiled, dependencies: &Dependencies, cargo: &Arc<Cargo>) -> Self {
        let mut libraries = vec![(dependencies.core.crate_name().to_owned(), core.rlib)];
        libraries.extend_from_slice(&dependencies.libraries);
        let mut inputs = dependencies.sources.clone();
        inputs.extend(core.made.inputs.iter().cloned());
        inputs.retain(|input| !input.starts_with(&cargo.target_dir));
        Self {
            cargo: Arc::clone(cargo),
            libraries,
            externs: dependencies.core.externs(),
            flags: dependencies.core.flags_for_dependents(),
            inputs,
            own_inputs: core.made.inputs,
            target_libdir: OnceLock::new(),
            compiled: core.made.ran,
            warnings: core.warnings,
        }
    }

    /// The rlib of the core's own crate.
    pub(super) fn core(&self) -> &Path {
        &self.libraries[0].1
    }

    /// Every rlib, the core's first.
    pub(super) fn paths(&self) -> Vec<PathBuf> {
        self.libraries
            .iter()
            .map(|(_, rlib)| rlib.clone())
            .collect()
    }

    /// The compiler that Cargo used, with the same target, linker and rustflags.
    pub(super) fn rustc(&self) -> Result<Command> {
        self.cargo.rustc()
    }

    /// The entry points of every core that a model could name. There is at least one.
    fn entries(&self, allowances: &Allowances) -> Result<Vec<String>> {
        let mut entries = Vec::new();
        for (_, rlib) in &self.libraries {
            let bytes = files::read(rlib)?;
            let unreadable =
                |cause| Error::new(format!("cannot read `{}`: {cause}", rlib.display()));
            let symbols = ArchiveFile::parse(&*bytes).and_then(|archive| archive.symbols());
            for symbol in symbols.map_err(unreadable)?.into_iter().flatten() {
                let name = symbol.map_err(unreadable)?.name();
                if name.starts_with(ENTRY_PREFIX) {
                    entries.push(String::from_utf8_lossy(name).into_owned());
                }
            }
        }
        if entries.is_empty() {
            return Err(
                Error::new(format!("`{}` exports no core", self.libraries[0].0))
                    .with_help("add `cmc_core::export!(YourCore);` beside its `impl Core`"),
            );
        }
        // Without the allowance, a model of a core that has a heap is refused when it is loaded.
        let is_flat = |entry: &String| !entry.ends_with(HEAP_SUFFIX);
        if !allowances.heap && entries.iter().any(is_flat) {
            entries.retain(is_flat);
        }
        Ok(entries)
    }

    /// The folder that holds the standard library.
    pub(super) fn target_libdir(&self) -> Result<PathBuf> {
        let ask = || {
            let libdir = tool::run(
                self.rustc()?.arg("--print=target-libdir"),
                "find the standard library",
            )?;
            Ok(String::from_utf8_lossy(&libdir).trim_end().into())
        };
        self.target_libdir.get_or_init(ask).clone()
    }

    /// Scans all that the core's entry points can reach.
    pub fn scan(&self, allowances: &Allowances) -> Result<Vec<Finding>> {
        self.require_replaceable(allowances)?;
        let paths = self.paths();
        let (files, dependencies) = paths.split_at(1);
        let scan = Scan {
            files,
            dependencies,
            entries: &self.entries(allowances)?,
            target_libdir: Some(&self.target_libdir()?),
            allowances: Some(allowances),
            model: &[],
        };
        scan.run()
    }

    fn require_replaceable(&self, allowances: &Allowances) -> Result<()> {
        if allowances.replace.is_empty() {
            return Ok(());
        }
        let defined = defined_functions(&self.paths())?;
        match allowances.replace.iter().find(|it| defined.contains(*it)) {
            None => Ok(()),
            Some(name) => Err(Error::new(format!(
                "cannot replace `{name}`: a crate of the core defines it, and may have inlined it"
            ))
            .with_help(
                "in Rust, replace a function that the core imports, such as `clock_gettime`",
            )),
        }
    }
}
