//! The program that Cargo runs in place of `rustc`. It uses `std` alone.
//!
//! Cargo has no way to configure a whole build and compile only part of it. So this program fails
//! for each crate that the core does not need, and `--keep-going` has Cargo build the rest.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{self, Command};
use std::{env, fs, io};

/// How the names of the variables below start.
const PREFIX: &str = "CMC_WRAPPER_";
/// The core's package, as `NAME@VERSION`.
pub const CORE: &str = "CMC_WRAPPER_CORE";
/// That package and all that it depends on, with spaces between them.
pub const NEEDED: &str = "CMC_WRAPPER_NEEDED";
/// A folder in which to note the command for each library, the core's too.
pub const NOTES: &str = "CMC_WRAPPER_NOTES";
/// The user's own wrapper, if any.
pub const INNER: &str = "CMC_WRAPPER_INNER";
/// Flags for macros and build scripts, encoded as Cargo encodes rustflags.
pub const HOST_FLAGS: &str = "CMC_WRAPPER_HOST_FLAGS";
/// The value of `-Cdebuginfo` for the core and its libraries.
pub const DEBUG_INFO: &str = "CMC_WRAPPER_DEBUG_INFO";
/// Set if a model will be linked with the core.
pub const FOR_MODEL: &str = "CMC_WRAPPER_FOR_MODEL";

/// The note with the command's folder, its program and its arguments. Each ends in a NUL.
pub const WORDS: &str = "words";
/// The note with the command's environment.
pub const VARIABLES: &str = "variables";

/// The exit status for a crate that is left out.
pub const SKIPPED: i32 = 86;

/// Checking needs machine code with its debug information. If a profile asked for that, build
/// scripts would see the change.
const CHECKABLE: [&str; 2] = ["-Clinker-plugin-lto=no", "-Csplit-debuginfo=off"];

fn main() -> io::Result<()> {
    let inner = env::var_os(INNER).into_iter();
    let mut words: Vec<_> = inner.chain(env::args_os().skip(1)).collect();
    // Cargo also queries the compiler, and a build script may run it for ends of its own.
    let is_under_script = env::var_os("CARGO_CFG_TARGET_ARCH").is_some();
    if env::var_os(CORE).is_some() && env::var_os("CARGO_CRATE_NAME").is_some() && !is_under_script
    {
        intercept(&mut words)?;
    }
    let mut command = Command::new(&words[0]);
    Err(command.args(&words[1..]).env_clear().envs(passed()).exec())
}

/// Adds to the command for one crate, or ends the process if that crate is left out.
fn intercept(words: &mut Vec<OsString>) -> io::Result<()> {
    let text = |name| env::var(name).unwrap_or_default();
    let name = text("CARGO_PKG_NAME");
    let package = format!("{name}@{}", text("CARGO_PKG_VERSION"));
    if !text(NEEDED).split(' ').any(|it| it == package) || env::var_os("CARGO_BIN_NAME").is_some() {
        process::exit(SKIPPED);
    }

    let is_for_target = words.iter().any(|word| word == "--target");
    if is_for_target {
        words.extend(CHECKABLE.map(Into::into));
        words.push(format!("-Cdebuginfo={}", text(DEBUG_INFO)).into());
        if name == "cmc-core" && env::var_os(FOR_MODEL).is_some() {
            words.push("--cfg=feature=\"model\"".into());
        }
    } else {
        words.extend(text(HOST_FLAGS).split_terminator('\x1f').map(Into::into));
    }

    if is_for_target {
        note(words, Path::new(&text(NOTES)))?;
    }
    if package == text(CORE) && !text("CARGO_CRATE_NAME").starts_with("build_script_") {
        process::exit(SKIPPED);
    }
    Ok(())
}

fn note(words: &[OsString], notes: &Path) -> io::Result<()> {
    let folder = notes.join(process::id().to_string());
    fs::create_dir(&folder)?;
    let write = |file, items: Vec<OsString>| {
        let items = items.iter().map(|item| [item.as_bytes(), b"\0"].concat());
        fs::write(folder.join(file), Vec::from_iter(items).concat())
    };
    write(WORDS, [&[env::current_dir()?.into()], words].concat())?;
    let entries = passed().map(|(name, value)| OsString::from_iter([name, "=".into(), value]));
    write(VARIABLES, entries.collect())
}

/// The environment, less what is meant for this program.
fn passed() -> impl Iterator<Item = (OsString, OsString)> {
    env::vars_os().filter(|(name, _)| !name.as_bytes().starts_with(PREFIX.as_bytes()))
}
