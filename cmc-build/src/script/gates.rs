//! Runs an installed `cargo cmc` from a build script, without either starting the other again.

use std::path::PathBuf;

use super::Script;
use super::protocol::{feature_flags, watch, watched_variable};
use crate::{Error, Result, tool};

/// Where the build script that started `cargo cmc` has put its cores.
const CALLING_SCRIPT: &str = "CMC_CALLING_SCRIPT";

/// The folder of cores, if a build script started this process. Cargo then holds the lock on its
/// target directory, and cannot be asked.
pub fn cores_of_calling_script() -> Option<PathBuf> {
    std::env::var_os(CALLING_SCRIPT).map(PathBuf::from)
}

pub(super) fn is_requested() -> Result<bool> {
    match &*watched_variable("CMC_GATES")
        .unwrap_or_default()
        .to_string_lossy()
    {
        "" | "0" | "false" => Ok(false),
        "1" | "true" => Ok(true),
        other => Err(Error::new(format!("`CMC_GATES` is `{other}`")).with_help("set it to 1 or 0")),
    }
}

pub(super) fn run(script: &Script) -> Result<()> {
    // Being watched, it also has the next plain build make up for this one.
    if watched_variable(tool::GATES_RUNNING).is_some() {
        return Ok(());
    }
    let manifest = &script.manifest;
    let replays = manifest.root().join("tests/replays");
    if replays.exists() {
        watch(&replays);
    }
    for core in &manifest.cores {
        for file in core.model_files() {
            // What a model includes is beside it. The package's own folder has `target` in it.
            let file = manifest.existing(file)?;
            watch(
                file.parent()
                    .filter(|&it| it != manifest.root())
                    .unwrap_or(&file),
            );
        }
    }

    let mut cargo = tool::cargo("cmc");
    cargo.args(["--quiet", "--color=never", "--github=never", "--offline"]);
    cargo.args(["--package", script.environment.require("CARGO_PKG_NAME")?]);
    cargo.args(["--profile", script.profile()?]);
    cargo.args(feature_flags());
    cargo.arg("--manifest-path").arg(&manifest.path);
    cargo.arg("--target-dir").arg(script.out_dir.join("gates"));
    cargo.env(CALLING_SCRIPT, script.cores_dir());
    let output = tool::output(&mut cargo)?;
    if output.status.success() {
        return Ok(());
    }
    let said = [output.stdout, output.stderr].concat();
    let said = String::from_utf8_lossy(&said);
    Err(Error::new(format!(
        "`cargo cmc` did not pass ({})\n{said}",
        output.status
    )))
}
