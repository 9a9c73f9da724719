//! The packages that a command acts on, and the folder that it writes to.

use std::ffi::OsString;
use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use cargo_metadata::{DependencyKind, Metadata};
use cmc_build::manifest::{Language, Located};
use cmc_build::{Environment, Error, Manifest, Result, files, suggest, tool};

use crate::interrupt;
use crate::report::{Event, Reason};
use crate::session::Session;

/// Our folder in the target directory.
pub const OUT_DIR: &str = "cmc";

/// The selected packages of a workspace.
pub struct Workspace {
    /// From `cargo metadata --no-deps`.
    pub metadata: Metadata,
    /// Those with a `[package.metadata.cmc]`; never empty.
    pub packages: Vec<Package>,
    /// The flags that give a Cargo command the user's choice of manifest, packages and features.
    /// Packages without cores are part of it, since Cargo unifies the features of all.
    pub selection: Vec<OsString>,
    /// Cargo's target directory.
    pub target_dir: PathBuf,
    /// `cmc` in the target directory. No other run uses it while this one lasts.
    pub out_dir: PathBuf,
    _lock: File,
}

/// A package that has a `[package.metadata.cmc]`.
pub struct Package {
    pub name: String,
    pub cargo: cargo_metadata::Package,
    pub manifest: Arc<Manifest>,
    /// Its own folder in [`Workspace::out_dir`].
    pub out_dir: PathBuf,
    /// What to give `-p` in a command that repeats a result. With none, it selects as this run did.
    pub spec: Option<String>,
    /// Known once a core has been built.
    pub scripts: OnceLock<Result<Scripts>>,
}

/// What Cargo would tell a package's build script.
#[derive(Clone)]
pub struct Scripts {
    /// In a build for this machine.
    pub native: Environment,
    /// In the product's build, if that is for another machine.
    pub cross: Option<Environment>,
}

impl Workspace {
    /// Selects packages as Cargo would, and waits for any other run in the same target directory.
    pub fn open(session: &Session) -> Result<Self> {
        let metadata = metadata(session)?;
        let target_dir = match &session.options.target_dir {
            Some(dir) => std::path::absolute(dir).map_err(Error::io("find", dir))?,
            None => metadata.target_directory.clone().into(),
        };
        if target_dir.to_str().is_none() {
            let message = format!("the target directory {target_dir:?} is not valid UTF-8");
            return Err(Error::new(message).with_help("choose another with `--target-dir`"));
        }
        let out_dir = target_dir.join(OUT_DIR);
        let built = select(session, &metadata)?;
        let selected = with_cores(&built, &metadata)?;
        check_features(session, &built)?;
        let is_elsewhere = metadata.workspace_default_packages().len() > 1;
        let named = session.repeat.needs_package(selected.len()) || is_elsewhere;
        let read = |cargo: &&cargo_metadata::Package| {
            let name = cargo.name.to_string();
            let manifest = Manifest::read(cargo.manifest_path.as_ref())?;
            let has_rust =
                (manifest.cores.iter()).any(|it| matches!(it.language, Language::Rust(_)));
            // Built alone, it might get other features.
            let needs_others = built.len() > 1 && (has_rust || uses_cmc_build(cargo));
            Ok(Package {
                manifest: Arc::new(manifest),
                cargo: (*cargo).clone(),
                out_dir: out_dir.join(&name),
                spec: (named && !needs_others).then(|| name.clone()),
                scripts: OnceLock::new(),
                name,
            })
        };
        let packages = selected.iter().map(read).collect::<Result<Vec<_>>>()?;
        let selection = selection(session, &built);
        session.reporter.set_several_packages(packages.len() > 1);
        let _lock = lock(session, &out_dir)?;
        Ok(Self {
            metadata,
            packages,
            selection,
            target_dir,
            out_dir,
            _lock,
        })
    }
}

impl Package {
    /// The event for an error. A compiler names its files from the package's folder.
    pub fn error(&self, reason: Reason, name: &str, error: &Error) -> Event {
        let mut event = Event::error(reason, &self.name, name, error);
        event.file = event.file.map(|file| self.manifest.root().join(file));
        event
    }

    /// Points an event at a table of the manifest, unless it points somewhere already.
    pub fn locate(&self, mut event: Event, table: &Located<String>) -> Event {
        if event.file.is_none() {
            event.file = Some(self.manifest.path.clone());
            event.line = Some(self.manifest.line(table.span()));
        }
        event
    }
}

/// Whether a package's build script can call `cmc_build::build`.
pub fn uses_cmc_build(package: &cargo_metadata::Package) -> bool {
    let mut dependencies = package.dependencies.iter();
    dependencies.any(|it| it.name == "cmc-build" && it.kind == DependencyKind::Build)
}

/// A path as short as it can be from the current folder, for messages and commands.
pub fn shorten(path: &Path) -> &Path {
    let here = std::env::current_dir().unwrap_or_default();
    path.strip_prefix(here).unwrap_or(path)
}

/// What Cargo says of the workspace, without its dependencies.
pub fn metadata(session: &Session) -> Result<Metadata> {
    let mut command = session.cargo("metadata");
    command.args(["--no-deps", "--format-version", "1", "--color", "never"]);
    if let Some(path) = &session.options.manifest_path {
        command.arg("--manifest-path").arg(path);
    }
    let json = tool::run(&mut command, "read the workspace")?;
    serde_json::from_slice(&json).map_err(|cause| {
        Error::new(format!(
            "cannot read what `cargo metadata` printed: {cause}"
        ))
    })
}

/// Gives the flags as they were typed, since what features mean depends on that under resolver 1.
fn selection(session: &Session, built: &[&cargo_metadata::Package]) -> Vec<OsString> {
    let options = &session.options;
    let mut flags = Vec::new();
    if options.workspace {
        flags.push("--workspace".to_owned());
        flags.extend(options.exclude.iter().map(|it| format!("--exclude={it}")));
    } else if !options.package.is_empty() || !options.exclude.is_empty() {
        flags.extend(built.iter().map(|it| format!("--package={}", it.id)));
    }
    flags.extend(options.feature_names().map(|it| format!("--features={it}")));
    flags.extend(options.all_features.then(|| "--all-features".to_owned()));
    flags.extend((options.no_default_features).then(|| "--no-default-features".to_owned()));
    let manifest = options.manifest_path.iter();
    let manifest = manifest.flat_map(|path| ["--manifest-path".into(), path.into()]);
    manifest.chain(flags.into_iter().map(Into::into)).collect()
}

fn has_table(package: &&cargo_metadata::Package) -> bool {
    package.metadata.get("cmc").is_some()
}

/// The packages that `cargo build` would build with the same flags, in order of name.
fn select<'a>(
    session: &Session,
    metadata: &'a Metadata,
) -> Result<Vec<&'a cargo_metadata::Package>> {
    let options = &session.options;
    let members = metadata.workspace_packages();
    let matching = |spec: &String| {
        let pattern = glob::Pattern::new(spec).ok();
        let mut found = members.clone();
        found.retain(|it| {
            pattern
                .as_ref()
                .is_some_and(|pattern| pattern.matches(&it.name))
                || *spec == format!("{}@{}", it.name, it.version)
                || *spec == it.id.repr
        });
        if found.is_empty() {
            return Err(Error::new(format!("the workspace has no package `{spec}`"))
                .with_help(suggest(spec, members.iter().map(|it| it.name.as_str()))));
        }
        Ok(found)
    };

    let mut selected = match (options.workspace, options.package.is_empty()) {
        (true, _) => members.clone(),
        (false, true) => metadata.workspace_default_packages(),
        (false, false) => Vec::new(),
    };
    for spec in &options.package {
        selected.extend(matching(spec)?);
    }
    for spec in &options.exclude {
        let found = matching(spec)?;
        selected.retain(|package| found.iter().all(|it| it.id != package.id));
    }
    selected.sort_by_key(|package| &package.name);
    selected.dedup_by_key(|package| &package.id);
    Ok(selected)
}

/// Those that have a `[package.metadata.cmc]`. There is at least one.
fn with_cores<'a>(
    selected: &[&'a cargo_metadata::Package],
    metadata: &Metadata,
) -> Result<Vec<&'a cargo_metadata::Package>> {
    // Reading them refuses a misplaced table, whose package or budgets would be left out in silence.
    let root = metadata.workspace_root.join("Cargo.toml");
    let skipped = selected.iter().filter(|package| !has_table(package));
    let shared = metadata.workspace_metadata.get("cmc").map(|_| &root);
    for path in skipped.map(|it| &it.manifest_path).chain(shared) {
        Manifest::read(path.as_ref())?;
    }
    let selected: Vec<_> = selected.iter().copied().filter(has_table).collect();
    if selected.is_empty() {
        let others = metadata.workspace_packages().into_iter().filter(has_table);
        let others: Vec<_> = others.map(|it| format!("`{}`", it.name)).collect();
        let help = match others.is_empty() {
            true => "`cargo cmc init` adds a core to a package".to_owned(),
            false => format!(
                "pass `--workspace`, or `-p` with one of {}",
                others.join(", ")
            ),
        };
        return Err(
            Error::new("no selected package has a `[package.metadata.cmc]`").with_help(help),
        );
    }
    Ok(selected)
}

/// Whether a feature, or one written `package/feature`, is this package's to turn on.
fn has_feature(package: &cargo_metadata::Package, name: &str) -> bool {
    match name.split_once('/') {
        None => package.features.contains_key(name),
        Some((owner, name)) if package.name == owner => package.features.contains_key(name),
        Some((owner, _)) => (package.dependencies.iter())
            .any(|it| it.rename.as_ref().unwrap_or(&it.name) == owner.trim_end_matches('?')),
    }
}

fn check_features(session: &Session, packages: &[&cargo_metadata::Package]) -> Result<()> {
    let known = |name: &&str| packages.iter().any(|package| has_feature(package, name));
    match session.options.feature_names().find(|name| !known(name)) {
        Some(name) => Err(
            Error::new(format!("no selected package has the feature `{name}`")).with_help(suggest(
                name,
                packages.iter().flat_map(|it| it.features.keys()),
            )),
        ),
        None => Ok(()),
    }
}

/// The kernel releases the lock however the process ends.
fn lock(session: &Session, dir: &Path) -> Result<File> {
    files::create_dir(dir)?;
    let path = dir.join(".lock");
    let file = File::create(&path).map_err(Error::io("create", &path))?;
    for attempt in 0.. {
        match file.try_lock() {
            Ok(()) => break,
            Err(TryLockError::Error(cause)) => return Err(Error::io("lock", &path)(cause)),
            Err(TryLockError::WouldBlock) if interrupt::requested() => {
                return Err(Error::new("interrupted while waiting for another run"));
            }
            Err(TryLockError::WouldBlock) if attempt == 0 => {
                let message = format_args!("waiting for another run in {}", dir.display());
                session.shell.status("Blocking", message);
            }
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(20)),
        }
    }
    Ok(file)
}
