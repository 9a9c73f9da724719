//! Having a Rust core built as the user's own Cargo command would build it.

use std::path::Path;
use std::sync::Arc;

use cmc_build::manifest::{Core, RustCore};
use cmc_build::rust::{Cargo, RustBuilder};
use cmc_build::{Builder, Result};

use crate::session::Session;
use crate::workspace::{Package, Scripts, Workspace};

pub(super) fn builder(
    session: &Session,
    workspace: &Workspace,
    package: &Package,
    core: &Core,
    rust: &RustCore,
    scripts: Scripts,
    dir: &Path,
) -> Result<Box<dyn Builder>> {
    let cargo = Cargo {
        package: package.name.clone(),
        workspace: workspace.metadata.workspace_root.clone().into(),
        selection: workspace.selection.clone(),
        flags: session.cargo_flags().map(str::to_owned).collect(),
        jobs: Some(session.jobs.count()),
        profile: session.options.profile.clone(),
        script: scripts.native,
        cross_script: scripts.cross,
        // No package can have this name.
        target_dir: workspace.out_dir.join(".cargo-target"),
    };
    let manifest = Arc::clone(&package.manifest);
    Ok(Box::new(RustBuilder::new(
        manifest,
        rust,
        &core.allowances,
        cargo,
        dir,
    )?))
}
