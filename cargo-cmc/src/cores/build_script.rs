//! Getting from a package's `build.rs` the very object that the product links.

use std::path::PathBuf;

use cargo_metadata::{DependencyKind, Message};
use cmc_build::manifest::{CCore, Core};
use cmc_build::script::{CORES_DIR, Record, cores_of_calling_script};
use cmc_build::{Result, tool};

use crate::session::Session;
use crate::workspace::Package;

/// How the package's build script compiled a core. `None` if no build script does.
pub(super) fn record(
    session: &Session,
    package: &Package,
    core: &Core,
    c: &CCore,
) -> Result<Option<Record>> {
    if let Some(dir) = cores_of_calling_script() {
        return Record::load(&dir, &core.name).map(Some);
    }
    let mut dependencies = package.cargo.dependencies.iter();
    if !dependencies.any(|it| it.name == "cmc-build" && it.kind == DependencyKind::Build) {
        return Ok(None);
    }
    let Some(dir) = run(session, package)? else {
        return Ok(None);
    };
    match Record::load(&dir, &core.name)? {
        record if record.confirm(&package.manifest, c)? => Ok(Some(record)),
        _ => (run(session, package)?.map(|dir| Record::load(&dir, &core.name))).transpose(),
    }
}

/// Has Cargo run the build script, and returns the folder of its cores.
fn run(session: &Session, package: &Package) -> Result<Option<PathBuf>> {
    // `cargo check` shares a build script's output with `cargo build`, and links nothing.
    let mut cargo = package.cargo(session, "check");
    cargo.args([
        "--package",
        &package.cargo.id.repr,
        "--quiet",
        "--color=never",
    ]);
    cargo.arg("--message-format=json-render-diagnostics");
    if let Some(dir) = &session.options.target_dir {
        cargo.arg("--target-dir").arg(dir);
    }
    let mut output = tool::output(&mut cargo)?;
    let messages = std::mem::take(&mut output.stdout);
    let dir = Message::parse_stream(&messages[..]).find_map(|message| match message {
        Ok(Message::BuildScriptExecuted(script)) if script.package_id == package.cargo.id => {
            script.env.into_iter().find(|(name, _)| name == CORES_DIR)
        }
        _ => None,
    });
    // Glue that does not compile yet is no reason to leave the core unchecked.
    if dir.is_none() && !output.status.success() {
        let goal = format!("build `{}`", package.name);
        return Err(tool::failure(&cargo, &output, &goal));
    }
    Ok(dir.map(|(_, dir)| dir.into()))
}
