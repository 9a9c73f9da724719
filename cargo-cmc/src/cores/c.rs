//! Getting the shipping object of a C core.

use std::path::Path;
use std::sync::Arc;

use cmc_build::c::{CBuilder, Compiler, CoreObject, scan_c_core};
use cmc_build::manifest::{CCore, Core};
use cmc_build::{Builder, Environment, Result};

use super::build_script;
use crate::session::Session;
use crate::workspace::{Package, Workspace};

pub(super) fn builder(
    session: &Session,
    workspace: &Workspace,
    package: &Package,
    core: &Core,
    c: &CCore,
    script: &Environment,
    dir: &Path,
) -> Result<Box<dyn Builder>> {
    let manifest = &package.manifest;
    let compile = || -> Result<_> {
        let compiler = Compiler::for_core(manifest, core, c, script, dir)?;
        let shipping = CoreObject::build(manifest, c, &compiler, dir)?;
        Ok((compiler, shipping))
    };
    let (compiler, shipping) =
        match build_script::record(session, workspace, package, core, c, script) {
            Ok(Some(record)) => {
                let shipping = record.copy_object(dir)?;
                (record.compiler, shipping)
            }
            Ok(None) => compile()?,
            // A build script fails on a core that is impure or does not compile. Both are told better from
            // a copy of our own, and an impure one goes no further than the purity gate.
            Err(failure) => {
                let (compiler, copy) = compile()?;
                if scan_c_core(manifest, c, &compiler, &copy.path)?
                    .findings
                    .is_empty()
                {
                    return Err(failure);
                }
                (compiler, copy)
            }
        };
    Ok(Box::new(CBuilder::new(
        Arc::clone(manifest),
        c,
        compiler,
        shipping,
        dir,
    )?))
}
