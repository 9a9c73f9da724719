//! Having Cargo build a core's crate.

use std::env;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::Rlibs;
use super::features::{Package, Tree};
use super::ledger::Ledger;
use crate::manifest::{Manifest, RustCore};
use crate::{Error, Result, files, tool};

/// How the user would build the package.
#[derive(Clone, Debug)]
pub struct Cargo {
    /// The name of the package whose manifest lists the core.
    pub package: String,
    /// A folder that tells this checkout from any other with the same target folder.
    pub workspace: PathBuf,
    /// Flags that choose that package's features.
    pub feature_flags: Vec<String>,
    /// Flags for every Cargo command, such as `--locked`.
    pub flags: Vec<String>,
    /// How many compilers may run at once, if not as many as Cargo would choose.
    pub jobs: Option<usize>,
    /// The profile's name.
    pub profile: String,
    /// The target triple.
    pub target: String,
    /// An absolute folder that no product is built in, so that no planted bug can reach one.
    pub target_dir: PathBuf,
}

/// The crate that holds a core, with the features that its package's build gives it.
#[derive(Debug)]
pub struct CoreCrate {
    cargo: Cargo,
    manifest_path: PathBuf,
    name: String,
    features: Vec<String>,
    /// Its own package, and then the others that a build may have.
    packages: Vec<Package>,
    /// The features of the package whose manifest lists the core.
    pub(super) package_features: Vec<String>,
}

/// Which build of a core is wanted.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Flavor<'a> {
    /// Values for `--cfg` that plant a bug.
    pub cfgs: &'a [String],
    /// Whether a model will be linked with it.
    pub for_model: bool,
    /// For a twin, the user's rustflags as Cargo encodes them.
    pub twin: Option<&'a str>,
}

/// What checking needs of any profile: machine code with source lines, and panics that unwind.
const CHECKABLE: [&str; 4] = [
    "lto=false",
    "debug='line-tables-only'",
    "split-debuginfo='off'",
    "panic='unwind'",
];
/// Spelt alike in a profile and after `-C`.
const TWIN: [&str; 3] = [
    "opt-level=0",
    "overflow-checks=true",
    "debug-assertions=true",
];
/// The same in every flavor, so that all share their macros and build scripts.
const HOST_TOOLS: [&str; 3] = [
    "debug=false",
    "overflow-checks=false",
    "debug-assertions=false",
];

impl Cargo {
    pub(super) fn command(&self, subcommand: &str, manifest_path: &Path) -> Command {
        let mut command = tool::cargo(subcommand);
        command.args(["--quiet", "--color=never"]);
        command.arg("--manifest-path").arg(manifest_path);
        command.args(&self.flags);
        // Inside a build script, these describe its package, and would mislead other build scripts.
        for (name, _) in env::vars_os() {
            let is_own = |prefix: &&str| name.as_encoded_bytes().starts_with(prefix.as_bytes());
            if ["CARGO_FEATURE_", "CARGO_CFG_"].iter().any(is_own) {
                command.env_remove(name);
            }
        }
        if self.jobs.is_some() {
            // The caller holds the tokens for these jobs. With a jobserver, Cargo would wait for more.
            for name in ["CARGO_MAKEFLAGS", "MAKEFLAGS", "MFLAGS"] {
                command.env_remove(name);
            }
        }
        // Under `cargo clippy`, this would lint the core a second time.
        command.env_remove("RUSTC_WORKSPACE_WRAPPER");
        command
    }
}

impl CoreCrate {
    /// Finds the core's crate among the package's dependencies. Compiles nothing.
    pub fn find(manifest: &Manifest, core: &RustCore, cargo: Cargo) -> Result<Self> {
        let tree = Tree::resolve(&cargo, &manifest.path)?;
        let package_features = tree.features(&cargo.package).unwrap_or_default();
        let (name, features) = match &core.package {
            None => (cargo.package.clone(), package_features.clone()),
            Some(name) => {
                let unknown = || manifest.unknown("enabled dependency", name, tree.names());
                let mut features = tree.features(name).ok_or_else(unknown)?;
                features.extend(tree.dependency_features(&cargo, &manifest.path, name)?);
                (name.to_string(), features)
            }
        };
        if tree.features("cmc-core").is_none() {
            return Err(manifest
                .error(
                    core.model.span(),
                    format!("`{name}` does not depend on `cmc-core`"),
                )
                .with_help("add it to `[dependencies]`: a Rust core implements `cmc_core::Core`"));
        }
        Ok(Self {
            cargo,
            manifest_path: manifest.path.clone(),
            packages: tree.nearest(&name),
            name,
            features,
            package_features,
        })
    }

    /// Builds the shipping code, and puts its rlib in `dir`.
    pub fn build(&self, dir: &Path) -> Result<Rlibs> {
        self.build_flavor(Flavor::default(), dir)
    }

    pub(super) fn build_flavor(&self, flavor: Flavor, dir: &Path) -> Result<Rlibs> {
        let [lock_path, ledger_path, builds] =
            ["lock", "sources.json", "builds"].map(|name| self.cargo.target_dir.join(name));
        let mut command = self.rustc_command(flavor, &builds);
        // Cargo gives every flavor's rlib the same name, so it is copied before the next is built.
        files::create_dir(&self.cargo.target_dir)?;
        let lock = File::create(&lock_path).map_err(Error::io("create", &lock_path))?;
        lock.lock().map_err(Error::io("lock", &lock_path))?;

        let mut ledger = Ledger::open(&ledger_path, &self.cargo.workspace, &builds)?;
        // The build may be killed when some of it is done.
        ledger.save(&ledger_path, &[])?;
        let mut output = tool::output(&mut command)?;
        if !output.status.success() {
            ledger.save(&ledger_path, &[])?;
            output.stdout.clear();
            let goal = format!("build the library of `{}`", self.name);
            return Err(tool::failure(&command, &output, &goal));
        }
        let rlibs = Rlibs::collect(&output, &self.cargo.target, &self.packages, dir)?;
        ledger.save(&ledger_path, &rlibs.inputs)?;
        Ok(rlibs)
    }

    fn rustc_command(&self, flavor: Flavor, target_dir: &Path) -> Command {
        let profile = &self.cargo.profile;
        let mut command = self.cargo.command("rustc", &self.manifest_path);
        command.args(["--package", &self.name]);
        command.args(["--lib", "--crate-type=rlib", "--profile", profile]);
        command.arg("--message-format=json-render-diagnostics");
        // Naming the target also keeps the core's libraries apart from those of its build tools.
        command.args(["--target", &self.cargo.target]);
        command.args(self.cargo.jobs.map(|jobs| format!("--jobs={jobs}")));
        command.arg("--target-dir").arg(target_dir);
        command.env("CARGO_BUILD_BUILD_DIR", target_dir);
        command.env("CARGO_BUILD_DEP_INFO_BASEDIR", "/");

        let model = flavor.for_model.then_some("cmc-core/model");
        let features = self.features.iter().map(String::as_str).chain(model);
        command.arg("--no-default-features");
        command.args(features.map(|feature| format!("--features={feature}")));

        let twin = TWIN.iter().filter(|_| flavor.twin.is_some());
        for setting in CHECKABLE.iter().chain(twin) {
            command.arg(format!("--config=profile.{profile}.{setting}"));
        }
        for setting in HOST_TOOLS {
            command.arg(format!(
                "--config=profile.{profile}.build-override.{setting}"
            ));
        }

        // What follows reaches the core's crate alone, so no dependency is rebuilt for it.
        command.arg("--");
        command.args(flavor.cfgs.iter().map(|cfg| format!("--cfg={cfg}")));
        if !flavor.cfgs.is_empty() {
            // A bug often leaves code unused, which must not fail a crate that denies warnings.
            command.arg("--cap-lints=allow");
        }
        if let Some(rustflags) = flavor.twin {
            // Only later rustflags outrank the user's, and a profile's settings for one package.
            let twin = TWIN.map(|setting| format!("-C{setting}"));
            let all = rustflags
                .split_terminator('\x1f')
                .chain(twin.iter().map(String::as_str));
            command.env("CARGO_ENCODED_RUSTFLAGS", Vec::from_iter(all).join("\x1f"));
        }
        command
    }
}
