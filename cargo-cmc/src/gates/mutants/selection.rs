//! Which files are mutated, which mutants are run, and which may be missed.

use std::io::Read;
use std::path::{Path, PathBuf};

use cmc_build::manifest::{Language, Located};
use cmc_build::{Error, Result, SourceFile, files, suggest};
use cmc_mutate::{Changes, Mutant, Source};
use glob::Pattern;

use crate::cli::MUTATED;
use crate::cores::BuiltCore;
use crate::session::Session;
use crate::workspace::Workspace;

/// In each pattern, `*` stands for any text.
#[derive(clap::Args)]
#[command(next_help_heading = "Which mutants (in a pattern, * stands for any text)")]
pub struct Filters {
    /// The mutants to run, by patterns for what --list prints, or by FILE:LINE [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Mutate this file or folder, in place of the manifest's `files`
    #[arg(long, short = 'f', value_name = "PATTERN")]
    file: Vec<String>,
    /// Leave this file or folder out
    #[arg(long, value_name = "PATTERN")]
    exclude_file: Vec<String>,
    /// Mutate only this function
    #[arg(long, value_name = "PATTERN")]
    function: Vec<String>,
    /// Leave this function out
    #[arg(long, value_name = "PATTERN")]
    exclude_function: Vec<String>,
    /// Mutate this crate, which a Rust core depends on, in place of the core's own
    #[arg(long = "crate", value_name = "NAME", help_heading = MUTATED)]
    crates: Vec<String>,
    /// Run only the mutants in the lines that this unified diff changes; - is stdin
    #[arg(long, value_name = "FILE")]
    in_diff: Option<PathBuf>,
}

/// All but `*` stands for itself, since code has the other wildcards in it.
fn matches(pattern: &str, text: &str) -> bool {
    let mut glob = Vec::from_iter(pattern.split('*').map(Pattern::escape)).join("*");
    while glob.contains("**") {
        glob = glob.replace("**", "*");
    }
    Pattern::new(&glob).is_ok_and(|it| it.matches(text))
}

/// A pattern may name a folder, leave out the folders above, or be a path from the current folder.
fn matches_file(pattern: &str, name: &str, path: &Path) -> bool {
    let plain = pattern.trim_start_matches("./").trim_end_matches('/');
    [format!("*/{plain}"), format!("*/{plain}/*")]
        .iter()
        .any(|it| matches(it, &format!("/{name}")))
        || Path::new(pattern)
            .canonicalize()
            .is_ok_and(|it| path.starts_with(it))
}

fn matches_function(pattern: &str, function: &str) -> bool {
    matches(pattern, function) || matches(&format!("*::{pattern}"), function)
}

fn matches_mutant(pattern: &str, mutant: &Mutant) -> bool {
    let (name, short) = (
        mutant.name(),
        format!("{}: {}", mutant.function, mutant.change),
    );
    [&name, &mutant.lasting_name(), &short]
        .iter()
        .any(|it| matches(pattern, it))
        || matches(&format!("*/{pattern}:*"), &format!("/{name}"))
}

fn with_written<'a>(
    typed: &'a [String],
    written: &'a [Located<String>],
) -> impl Iterator<Item = &'a str> + Clone {
    (typed.iter().map(String::as_str)).chain(written.iter().map(|it| it.as_str()))
}

/// What is typed, or else what is written.
fn or_written<'a>(typed: &'a [String], written: &'a [Located<String>]) -> Vec<&'a str> {
    with_written(typed, if typed.is_empty() { written } else { &[] }).collect()
}

impl Filters {
    pub(super) fn changes(&self, workspace: &Workspace) -> Result<Option<Changes>> {
        let Some(path) = &self.in_diff else {
            return Ok(None);
        };
        let mut diff = Vec::new();
        match path == Path::new("-") {
            true => {
                _ = std::io::stdin()
                    .read_to_end(&mut diff)
                    .map_err(Error::io("read", path))?
            }
            false => diff = files::read(path)?,
        }
        let here = std::env::current_dir().unwrap_or_default();
        let roots = workspace.packages.iter().map(|it| it.manifest.root());
        let folders = Vec::from_iter([&*here].into_iter().chain(roots).flat_map(Path::ancestors));
        Changes::read(&diff, &folders).map(Some)
    }

    /// A core's files, with those that are not selected: what they define decides other files' mutants.
    pub(super) fn sources(&self, workspace: &Workspace, core: &BuiltCore) -> Result<Vec<Source>> {
        let written = &core.package.manifest.mutants;
        let crates = or_written(&self.crates, &written.crates);
        let crates = Vec::from_iter(crates.into_iter().map(|it| it.replace('-', "_")));
        let own = match &core.core().language {
            Language::Rust(rust) => rust
                .package
                .as_deref()
                .unwrap_or(&core.package.name)
                .replace('-', "_"),
            Language::C(_) if !self.crates.is_empty() => {
                let problem = format!(
                    "`--crate` is for Rust, and the core `{}` is in C",
                    core.core().name
                );
                return Err(Error::new(problem).with_help("name its files with `--file`"));
            }
            Language::C(_) => crates.first().cloned().unwrap_or_default(),
        };
        let (named, mut sources) = (or_written(&self.file, &written.files), Vec::new());
        for file in core.sources(&crates)? {
            let name = name_of(workspace, core, &file.path);
            let is_any = |mut patterns: std::slice::Iter<&str>| {
                patterns.any(|it| matches_file(it, &name, &file.path))
            };
            let excluded = Vec::from_iter(with_written(&self.exclude_file, &written.exclude_files));
            let is_wanted = crates.is_empty() || file.library.is_some() || crates.contains(&own);
            if is_wanted
                && !is_any(excluded.iter())
                && (is_own(workspace, &file) || is_any(named.iter()))
            {
                sources.push(Source::read(&file, name)?);
            }
        }
        sources.sort_by(|a, b| a.name.cmp(&b.name));
        sources.dedup_by(|a, b| a.name == b.name);
        Ok(sources)
    }

    pub(super) fn selects(&self, core: &BuiltCore, mutant: &Mutant) -> bool {
        let (written, source) = (&core.package.manifest.mutants, mutant.source);
        let files = or_written(&self.file, &written.files);
        let is_function = |pattern: &str| matches_function(pattern, &mutant.function);
        (files.is_empty()
            || files
                .iter()
                .any(|it| matches_file(it, &source.name, &source.path)))
            && (self.function.is_empty() || self.function.iter().any(|it| is_function(it)))
            && !with_written(&self.exclude_function, &written.exclude_functions).any(is_function)
            && (self.names.is_empty() || self.names.iter().any(|it| matches_mutant(it, mutant)))
    }

    /// Adds the manifest's reasons to those of comments.
    pub(super) fn accept(&self, session: &Session, core: &BuiltCore, mutants: &mut [Mutant]) {
        let manifest = &core.package.manifest;
        let has_all =
            manifest.cores.len() == 1 && self.crates.is_empty() && self.exclude_file.is_empty();
        for acceptance in &manifest.mutants.accept {
            let mut named = (mutants
                .iter_mut()
                .filter(|it| matches_mutant(&acceptance.pattern, it)))
            .peekable();
            if named.peek().is_none() && has_all {
                let (pattern, line) = (
                    &acceptance.pattern,
                    manifest.line(acceptance.pattern.span()),
                );
                session.shell.warn(format_args!(
                    "line {line} of the manifest accepts \"{pattern}\", and there is no such mutant"
                ));
            }
            named.for_each(|it| _ = it.accepted.get_or_insert_with(|| acceptance.reason.clone()));
        }
    }

    pub(super) fn nothing_to_mutate<'a>(&self, sources: impl Iterator<Item = &'a Source>) -> Error {
        let names = Vec::from_iter(sources.map(|it| &it.name));
        let help = match self.file.first() {
            _ if names.is_empty() => {
                "no source file is left to mutate; a C core needs `sources`".to_owned()
            }
            Some(pattern) if self.function.is_empty() && self.names.is_empty() => {
                suggest(pattern, names)
            }
            _ => "`cargo cmc mutants --list` names them all".to_owned(),
        };
        Error::new("there is no mutant to try").with_help(help)
    }
}

/// What a build generates is left alone unless it is named, and so is a header from elsewhere.
fn is_own(workspace: &Workspace, file: &SourceFile) -> bool {
    let is_in = |folder: &Path| {
        folder
            .canonicalize()
            .is_ok_and(|it| file.path.starts_with(it))
    };
    let is_header = file.path.extension().is_some_and(|it| it == "h");
    !is_in(&workspace.target_dir)
        && (!is_header || is_in(workspace.metadata.workspace_root.as_ref()))
}

/// The path from the package's folder. A crate from elsewhere goes by its own folder, as in
/// `raft-0.7.0/src/log.rs`.
fn name_of(workspace: &Workspace, core: &BuiltCore, path: &Path) -> String {
    let canonical = |it: &Path| it.canonicalize().unwrap_or_default();
    let is_near = path.starts_with(canonical(workspace.metadata.workspace_root.as_ref()));
    let own_crate =
        (path.ancestors().find(|it| it.join("Cargo.toml").is_file())).filter(|_| !is_near);
    let from = own_crate
        .and_then(Path::parent)
        .map_or(canonical(core.package.manifest.root()), Into::into);
    pathdiff::diff_paths(path, from)
        .unwrap_or_default()
        .display()
        .to_string()
}
