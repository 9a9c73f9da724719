//! The variables that Cargo gives a build script or a compiler.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::{Error, Result};

/// How the names start of the variables that Cargo itself sets for a build script.
const CARGO_PREFIXES: [&str; 3] = ["CARGO", "RUSTC", "RUSTDOC"];
/// The rest of those variables.
const CARGO_NAMES: [&str; 8] = [
    "DEBUG",
    "HOST",
    "LD_LIBRARY_PATH",
    "NUM_JOBS",
    "OPT_LEVEL",
    "OUT_DIR",
    "PROFILE",
    "TARGET",
];

/// All the variables of one process.
#[derive(Clone, Debug)]
pub struct Environment(BTreeMap<OsString, OsString>);

impl Environment {
    /// Those of this process.
    pub fn current() -> Self {
        Self(std::env::vars_os().collect())
    }

    /// Reads `NAME=VALUE` entries that each end in a NUL.
    pub fn parse(entries: &[u8]) -> Self {
        let variable = |entry: &[u8]| {
            let mut parts = entry.splitn(2, |&byte| byte == b'=').map(OsStr::from_bytes);
            Some((parts.next()?.to_owned(), parts.next()?.to_owned()))
        };
        let entries = entries.split(|&byte| byte == 0);
        Self(entries.filter_map(variable).collect())
    }

    /// A variable's value, unless it is unset or empty.
    pub fn get(&self, name: &str) -> Option<&str> {
        let value = self.0.get(OsStr::new(name))?.to_str();
        value.filter(|value| !value.is_empty())
    }

    /// A variable that Cargo sets for every build script.
    pub fn require(&self, name: &str) -> Result<&str> {
        self.get(name).ok_or_else(|| {
            Error::new(format!("cannot read `{name}`"))
                .with_help("call `cmc_build::build` from a build.rs")
        })
    }

    /// Whether a build script's package is built for another machine.
    pub fn is_cross_compiling(&self) -> bool {
        self.get("TARGET") != self.get("HOST")
    }

    /// Whether this process has them all.
    pub(crate) fn is_current(&self) -> bool {
        self.changes().next().is_none()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&OsString, &OsString)> {
        self.0.iter()
    }

    /// The variables that this process lacks, or has with another value.
    pub(crate) fn changes(&self) -> impl Iterator<Item = (&OsString, &OsString)> {
        (self.iter()).filter(|&(name, value)| std::env::var_os(name).as_ref() != Some(value))
    }

    /// What `[env]` in Cargo's configuration adds for a build script.
    pub(crate) fn configured(&self) -> Vec<(OsString, OsString)> {
        let is_cargos = |name: &str| {
            CARGO_NAMES.contains(&name) || CARGO_PREFIXES.iter().any(|it| name.starts_with(it))
        };
        (self.changes())
            .filter(|(name, _)| !is_cargos(&name.to_string_lossy()))
            .map(|(name, value)| (name.clone(), value.clone()))
            .collect()
    }

    /// The rustflags of a build script's package.
    pub(crate) fn rustflags(&self) -> impl Iterator<Item = &str> {
        let encoded = self.get("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
        encoded.split_terminator('\x1f')
    }

    /// The name of a build script's profile. `PROFILE` gives only the one that it inherits from.
    pub(crate) fn profile(&self) -> Result<&str> {
        let folder = self.profile_dir()?.file_name().and_then(OsStr::to_str);
        Ok(folder.filter(|&name| name != "debug").unwrap_or("dev"))
    }

    /// Whether a build script's build has `--target` or `build.target`.
    pub(crate) fn names_target(&self) -> Result<bool> {
        let target = self.require("TARGET")?;
        Ok((self.profile_dir()?.parent()).is_some_and(|folder| folder.ends_with(target)))
    }

    /// `OUT_DIR` is in `[TARGET/]PROFILE/build`.
    fn profile_dir(&self) -> Result<&Path> {
        let out_dir = self.require("OUT_DIR")?;
        let mut folders = Path::new(out_dir).ancestors();
        (folders.find(|folder| folder.ends_with("build")))
            .and_then(Path::parent)
            .ok_or_else(|| Error::new(format!("cannot tell the profile from `{out_dir}`")))
    }
}
