//! The Cargo command that builds the product.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use crate::{Environment, Result, tool};

/// How the user would build the package.
#[derive(Clone, Debug)]
pub struct Cargo {
    /// The name of the package whose manifest lists the core.
    pub package: String,
    /// The workspace's folder, which tells this checkout from any other with the same target folder.
    pub workspace: PathBuf,
    /// The flags that choose the manifest, the packages and the features of the build.
    pub selection: Vec<OsString>,
    /// Flags for every Cargo command, such as `--locked`.
    pub flags: Vec<String>,
    /// How many compilers may run at once, if not as many as Cargo would choose.
    pub jobs: Option<usize>,
    /// The profile's name.
    pub profile: String,
    /// What the package's build script would be told, in a build for the target that is checked.
    pub script: Environment,
    /// The same for the product's own target, if that is another.
    pub cross_script: Option<Environment>,
    /// An absolute folder that no product is built in.
    pub target_dir: PathBuf,
}

impl Cargo {
    pub(super) fn command(&self, subcommand: &str) -> Command {
        let mut command = tool::cargo(subcommand);
        command.args(["--quiet", "--color=never"]);
        command.args(&self.selection).args(&self.flags);
        // Inside a build script, these describe its package, and would mislead other build scripts.
        for (name, _) in env::vars_os() {
            let is_own = |prefix: &&str| name.as_encoded_bytes().starts_with(prefix.as_bytes());
            if ["CARGO_FEATURE_", "CARGO_CFG_"].iter().any(is_own) {
                command.env_remove(name);
            }
        }
        if self.jobs.is_some() {
            // The caller holds the tokens for these jobs. With a jobserver, Cargo would wait for more.
            for name in tool::JOBSERVER_VARIABLES {
                command.env_remove(name);
            }
        }
        // Under `cargo clippy`, this would lint the core a second time.
        if env::var_os("CLIPPY_ARGS").is_some() {
            command.env_remove("RUSTC_WORKSPACE_WRAPPER");
        }
        command
    }

    pub(super) fn target(&self) -> Result<&str> {
        self.script.require("TARGET")
    }

    /// The rustflags of the checked build. Of those for another target, only `--cfg` fits any.
    pub(super) fn rustflags(&self) -> Vec<&str> {
        let mut flags: Vec<_> = self.script.rustflags().collect();
        if let Some(cross) = &self.cross_script {
            flags = partition_cfgs(flags).1;
            flags.extend(partition_cfgs(cross.rustflags()).0);
        }
        flags
    }

    /// The compiler that Cargo uses, with its target, linker and rustflags.
    pub(super) fn rustc(&self) -> Result<Command> {
        let mut rustc = Command::new(self.script.require("RUSTC")?);
        rustc.args(["--target", self.target()?]);
        let linker = self.script.get("RUSTC_LINKER");
        rustc.args(linker.map(|linker| format!("-Clinker={linker}")));
        rustc.args(self.rustflags()).envs(self.script.configured());
        Ok(rustc)
    }
}

/// The flags that set a cfg, and the others.
fn partition_cfgs<'a>(flags: impl IntoIterator<Item = &'a str>) -> (Vec<&'a str>, Vec<&'a str>) {
    let mut previous = "";
    flags.into_iter().partition(|&flag| {
        std::mem::replace(&mut previous, flag) == "--cfg" || flag.starts_with("--cfg")
    })
}
