//! Getting from a package's `build.rs` the very object that the product links.

use std::path::PathBuf;

use cargo_metadata::Message;
use cmc_build::manifest::{CCore, Core};
use cmc_build::script::{CORES_DIR, Record, cores_of_calling_script};
use cmc_build::{Environment, Result, tool};

use crate::session::Session;
use crate::workspace::{Package, Workspace, uses_cmc_build};

/// How the package's build script compiled a core. `None` if no build script does.
pub(super) fn record(
    session: &Session,
    workspace: &Workspace,
    package: &Package,
    core: &Core,
    c: &CCore,
    script: &Environment,
) -> Result<Option<Record>> {
    let load = |dir: PathBuf| Record::load(&dir, &core.name, script);
    if let Some(dir) = cores_of_calling_script() {
        return load(dir).map(Some);
    }
    if !uses_cmc_build(&package.cargo) {
        return Ok(None);
    }
    let build = || {
        let mut dirs = run(session, workspace, package, None)?;
        if dirs.len() > 1 {
            // The package is also a build dependency, or the product has several targets.
            let target = script.require("TARGET")?;
            dirs = run(session, workspace, package, Some(target))?;
            dirs.retain(|dir| dir.iter().any(|folder| folder == target));
        }
        dirs.pop().map(load).transpose()
    };
    match build()? {
        Some(record) if !record.confirm(&package.manifest, c)? => build(),
        record => Ok(record),
    }
}

/// Has Cargo run the build script, and returns the folder of its cores for each time that it did.
fn run(
    session: &Session,
    workspace: &Workspace,
    package: &Package,
    target: Option<&str>,
) -> Result<Vec<PathBuf>> {
    // `cargo check` shares a build script's output with `cargo build`, and links nothing.
    let mut cargo = session.cargo("check");
    cargo.args(&workspace.selection);
    cargo.args(["--profile", &session.options.profile]);
    cargo.args(["--keep-going", "--quiet", "--color=never"]);
    cargo.arg("--message-format=json-render-diagnostics");
    cargo.args(target.map(|target| format!("--target={target}")));
    if let Some(dir) = &session.options.target_dir {
        cargo.arg("--target-dir").arg(dir);
    }
    let mut output = tool::output(&mut cargo)?;
    let messages = std::mem::take(&mut output.stdout);
    let variables = Message::parse_stream(&messages[..]).filter_map(|message| match message {
        Ok(Message::BuildScriptExecuted(script)) if script.package_id == package.cargo.id => {
            script.env.into_iter().find(|(name, _)| name == CORES_DIR)
        }
        _ => None,
    });
    let dirs: Vec<_> = variables.map(|(_, dir)| dir.into()).collect();
    // Glue that does not compile yet is no reason to leave the core unchecked.
    if dirs.is_empty() && !output.status.success() {
        let goal = format!("build `{}`", package.name);
        return Err(tool::failure(&cargo, &output, &goal));
    }
    Ok(dirs)
}
