//! The entry point for a product's `build.rs`.

#[cfg(feature = "bindgen")]
mod bindings;
mod c_core;
mod gates;
mod protocol;
mod record;
mod rust_core;

use std::path::PathBuf;

use miette::Diagnostic;

pub use gates::cores_of_calling_script;
pub use record::{CORES_DIR, Record};

use crate::manifest::Language;
use crate::purity::Finding;
use crate::{Environment, Error, Manifest, Result, tool};
use protocol::{tell, watch};

/// Compiles the package's C cores and links them into it, and fails the build if any core, C or
/// Rust, is impure. This is all that `main` in `build.rs` needs:
///
/// ```no_run
/// cmc_build::build();
/// ```
pub fn build() {
    Build::new().run();
}

/// [`build`], with options.
#[derive(Clone, Debug, Default)]
#[must_use = "nothing happens until `run` is called"]
pub struct Build {
    gates: bool,
    #[cfg(feature = "bindgen")]
    bindings: Vec<(String, PathBuf)>,
}

/// The running build script's package.
struct Script {
    manifest: Manifest,
    out_dir: PathBuf,
    environment: Environment,
}

impl Build {
    /// The options that [`build`] has.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether the build also needs an installed `cargo cmc` to pass: checks and planted bugs.
    ///
    /// `CMC_GATES=1` in the environment asks for the same.
    pub fn gates(mut self, run: bool) -> Self {
        self.gates = run;
        self
    }

    /// Writes Rust declarations for a C core's `header` to `$OUT_DIR/{core}.rs`. Needs libclang.
    #[cfg(feature = "bindgen")]
    pub fn bindings(mut self, core: &str, header: impl Into<PathBuf>) -> Self {
        self.bindings.push((core.to_owned(), header.into()));
        self
    }

    /// Does the work. On any failure it tells Cargo why, and ends the build script.
    pub fn run(self) {
        let errors = match self.try_run() {
            Ok(findings) if findings.is_empty() => return,
            Ok(findings) => {
                let tell = |it: &Finding| format!("impure core: {it}\nhelp: {}", it.advice());
                findings.iter().map(tell).collect()
            }
            Err(error) => [error.to_string()]
                .into_iter()
                .chain(error.help().map(|help| format!("help: {help}")))
                .collect::<Vec<_>>(),
        };
        for line in errors.iter().flat_map(|error| error.lines()) {
            tell("error", line);
        }
        // Cargo fails the build for the errors, and a status would bury them in all our output.
        std::process::exit(0);
    }

    fn try_run(self) -> Result<Vec<Finding>> {
        let environment = Environment::current();
        let script = Script {
            manifest: Manifest::read(environment.require("CARGO_MANIFEST_PATH")?.as_ref())?,
            out_dir: environment.require("OUT_DIR")?.into(),
            environment,
        };
        let manifest = &script.manifest;
        watch(&manifest.path);
        if manifest.cores.is_empty() {
            return Err(Error::new("Cargo.toml lists no core")
                .with_help("add a table such as `[package.metadata.cmc.cores.NAME]`"));
        }

        let mut findings = Vec::new();
        for core in &manifest.cores {
            findings.extend(match &core.language {
                Language::C(c) => c_core::ship(&script, core, c)?,
                Language::Rust(rust) => rust_core::scan(&script, core, rust)?,
            });
        }
        if !findings.is_empty() {
            return Ok(findings);
        }
        #[cfg(feature = "bindgen")]
        for (core, header) in &self.bindings {
            bindings::write(&script, core, header)?;
        }
        if gates::is_requested()? || self.gates {
            gates::run(&script)?;
        }
        let dir = script.cores_dir();
        tell("rustc-env", format_args!("{CORES_DIR}={}", dir.display()));
        Ok(findings)
    }
}

impl Script {
    /// Holds a folder for each core.
    fn cores_dir(&self) -> PathBuf {
        self.out_dir.join("cmc")
    }

    /// The build's profile, as a Cargo command in this package can name it.
    fn profile(&self) -> Result<&str> {
        let name = self.environment.profile()?;
        let parent = match self.environment.require("PROFILE")? {
            "release" => "release",
            _ => "dev",
        };
        // The package may be a dependency of the workspace that defines the profile.
        let scratch = self.out_dir.join("profile");
        let mut cargo = tool::cargo("clean");
        cargo.args(["--dry-run", "--offline", "--profile", name]);
        cargo.arg("--target-dir").arg(&scratch);
        cargo.env("CARGO_BUILD_BUILD_DIR", &scratch);
        let is_defined = name == parent || tool::output(&mut cargo)?.status.success();
        Ok(if is_defined { name } else { parent })
    }
}
