//! Choosing how each core is built.

mod build_script;
mod built;
mod c;
mod probe;
mod rust;

use std::path::PathBuf;

use cmc_build::manifest::{Core, Language};
use cmc_build::{Builder, Result};

pub use built::{BuiltCore, Code};

use crate::session::Session;
use crate::workspace::{Package, Workspace};

/// The builder for a core, whichever language it is in.
fn builder(
    session: &Session,
    workspace: &Workspace,
    package: &Package,
    core: &Core,
) -> Result<Box<dyn Builder>> {
    let dir = dir(session, package, core);
    let scripts = probe::scripts(session, workspace, package)?;
    match &core.language {
        Language::C(c) => c::builder(session, workspace, package, core, c, &scripts.native, &dir),
        Language::Rust(rust) => {
            rust::builder(session, workspace, package, core, rust, scripts, &dir)
        }
    }
}

/// Where a core's objects and libraries go.
fn dir(session: &Session, package: &Package, core: &Core) -> PathBuf {
    package
        .out_dir
        .join("build")
        .join(&session.options.profile)
        .join(&*core.name)
}
