//! What one Cargo build left, as its JSON messages tell it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::OnceLock;

use object::read::archive::ArchiveFile;
use serde::Deserialize;

use super::features::Package;
use crate::purity::{self, Finding};
use crate::{Error, Result, depfile, files, tool};

/// How the symbols that `cmc_core::export!` defines start.
const ENTRY_PREFIX: &[u8] = b"cmc_entry_";

/// One build of a core's crate, with its dependencies.
#[derive(Debug)]
pub struct Rlibs {
    /// Each library's crate name and rlib, the core's first.
    pub(super) libraries: Vec<(String, PathBuf)>,
    /// Values for `-L` under which the compiler finds all that they need.
    pub(super) search_paths: BTreeSet<String>,
    pub(super) edition: String,
    /// The source files of the core's crate and of its path dependencies.
    pub(crate) inputs: Vec<PathBuf>,
    /// What the build script of `cmc-core` learned about the compiler.
    toolchain: BTreeMap<String, String>,
    target_libdir: OnceLock<Result<PathBuf>>,
    /// Whether anything had to be compiled.
    pub(super) compiled: bool,
    pub(super) warnings: String,
}

#[derive(Deserialize)]
#[serde(tag = "reason", rename_all = "kebab-case")]
enum Message {
    CompilerArtifact(Artifact),
    BuildScriptExecuted(Script),
}

#[derive(Deserialize)]
struct Artifact {
    package_id: String,
    target: Target,
    filenames: Vec<PathBuf>,
    fresh: bool,
}

#[derive(Deserialize)]
struct Script {
    linked_paths: Vec<String>,
    env: Vec<(String, String)>,
    out_dir: PathBuf,
}

#[derive(Deserialize)]
struct Target {
    name: String,
    edition: String,
}

impl Artifact {
    fn rlib(&self) -> Option<&PathBuf> {
        let mut files = self.filenames.iter();
        files.find(|file| file.extension().is_some_and(|it| it == "rlib"))
    }
}

impl Rlibs {
    /// Reads the output of a build for `triple` of the first of `packages`, and copies its rlib
    /// into `dir`. The libraries come in the order of `packages`.
    pub(super) fn collect(
        output: &Output,
        triple: &str,
        packages: &[Package],
        dir: &Path,
    ) -> Result<Self> {
        let (mut artifacts, mut scripts) = (Vec::new(), Vec::new());
        // Macros may print anything between the messages.
        for line in output.stdout.split(|&byte| byte == b'\n') {
            match serde_json::from_slice(line) {
                Ok(Message::CompilerArtifact(artifact)) => artifacts.push(artifact),
                Ok(Message::BuildScriptExecuted(script)) => scripts.push(script),
                Err(_) => {}
            }
        }
        // Their order says nothing: a crate can be finished before those that it depends on.
        let rank = |id: &str| packages.iter().take_while(|it| !it.has_id(id)).count();
        artifacts.sort_by_cached_key(|it| (rank(&it.package_id), it.filenames.clone()));

        let no_library = || Error::new("Cargo reported no library for the core");
        let mut own = artifacts.iter().filter(|it| rank(&it.package_id) == 0);
        let (core, rlib) = own
            .find_map(|it| Some((it, it.rlib()?)))
            .ok_or_else(no_library)?;
        // What is built for macros and build scripts lies outside this folder.
        let target_root = rlib.ancestors().find(|folder| folder.ends_with(triple));
        let target_root = target_root.ok_or_else(no_library)?;
        scripts.retain(|script| script.out_dir.starts_with(target_root));

        let copy = dir.join(format!("lib{}.rlib", core.target.name));
        files::write(&copy, files::read(rlib)?)?;
        let mut libraries = vec![(core.target.name.clone(), copy)];
        for artifact in &artifacts {
            let other = artifact
                .rlib()
                .filter(|&it| it != rlib && it.starts_with(target_root));
            libraries.extend(other.map(|it| (artifact.target.name.clone(), it.clone())));
        }
        let built = artifacts.iter().flat_map(|it| &it.filenames);
        let search_paths = (built.filter_map(|file| file.parent()))
            .map(|folder| format!("dependency={}", folder.display()))
            .chain(scripts.iter().flat_map(|it| it.linked_paths.clone()));
        let is_ours = |script: &&Script| script.env.iter().any(|(name, _)| name == "CMC_RUSTC");
        let toolchain = scripts.iter().filter(is_ours).flat_map(|it| it.env.clone());
        Ok(Self {
            libraries,
            search_paths: search_paths.collect(),
            edition: core.target.edition.clone(),
            inputs: depfile::files(&files::read(&rlib.with_extension("d"))?, Path::new("/")),
            toolchain: toolchain.collect(),
            target_libdir: OnceLock::new(),
            compiled: artifacts.iter().any(|it| !it.fresh),
            warnings: String::from_utf8_lossy(&output.stderr).trim().to_owned(),
        })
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

    /// The rustflags of the build, as Cargo encodes them.
    pub(super) fn rustflags(&self) -> &str {
        let flags = self.toolchain.get("CMC_CARGO_ENCODED_RUSTFLAGS");
        flags.map_or("", String::as_str)
    }

    /// The compiler that Cargo used, with the same target, linker and rustflags.
    pub(super) fn rustc(&self) -> Result<Command> {
        let setting = |name: &str| self.toolchain.get(name).filter(|value| !value.is_empty());
        let program = setting("CMC_RUSTC").ok_or_else(|| {
            Error::new(format!(
                "`{}` does not depend on `cmc-core`",
                self.libraries[0].0
            ))
        })?;
        let mut rustc = Command::new(program);
        rustc.args(setting("CMC_TARGET").map(|target| format!("--target={target}")));
        rustc.args(setting("CMC_RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
        rustc.args(self.rustflags().split_terminator('\x1f'));
        Ok(rustc)
    }

    /// The entry points of every core that a model could name. There is at least one.
    fn entries(&self) -> Result<Vec<String>> {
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
    pub fn scan(&self) -> Result<Vec<Finding>> {
        purity::scan_reachable(&self.paths(), &self.entries()?, &self.target_libdir()?)
    }
}
