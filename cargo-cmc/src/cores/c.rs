//! Getting the shipping object of a C core.

use std::path::Path;
use std::sync::Arc;

use cmc_build::c::{CBuilder, Compiler, CoreObject, Target, scan_c_core};
use cmc_build::manifest::{CCore, Core};
use cmc_build::{Builder, Error, Result, files};
use object::Object;

use super::{BuiltCore, build_script, profile};
use crate::session::Session;
use crate::worker::{ModelFacts, Symbol};
use crate::workspace::{Package, Workspace};

pub(super) fn builder(
    session: &Session,
    workspace: &Workspace,
    package: &Package,
    core: &Core,
    c: &CCore,
    dir: &Path,
) -> Result<Box<dyn Builder>> {
    let manifest = &package.manifest;
    let compile = || -> Result<_> {
        let target = Target::Host {
            triple: env!("CMC_HOST").to_owned(),
            opt_level: profile::opt_level(workspace, package, &session.options.profile)?,
        };
        let compiler = Compiler::for_core(manifest, core, c, &target, dir)?;
        let shipping = CoreObject::build(manifest, c, &compiler, dir)?;
        Ok((compiler, shipping))
    };
    let (compiler, shipping) = match build_script::record(session, package, core, c) {
        Ok(Some(record)) => {
            let shipping = record.copy_object(dir)?;
            (record.compiler, shipping)
        }
        Ok(None) => compile()?,
        // A build script fails on a core that is impure or does not compile. Both are told better from
        // a copy of our own, and an impure one goes no further than the purity gate.
        Err(failure) => {
            let (compiler, copy) = compile()?;
            if scan_c_core(&compiler, &copy.path, &c.sources)?.is_empty() {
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
    )))
}

/// Fails if a model's step is outside the shipping object, where no twin would see it,
/// unless it is an adapter that calls the core.
pub(super) fn require_steps(core: &BuiltCore, models: &[ModelFacts]) -> Result<()> {
    let bytes = files::read(&core.shipping.identity().file)?;
    let object = object::File::parse(&*bytes).map_err(Error::new)?;
    let defined: Vec<_> = object.symbols().filter_map(|it| Symbol::of(&it)).collect();
    for model in models {
        if let Some(step) = model.step.first()
            && !model.step.iter().any(|it| defined.contains(it))
            && !core.shipping.is_adapter(&step.name)?
        {
            let name = &core.core().name;
            let problem = format!(
                "`{}`, the step of the model `{}`, is not in the core `{name}`",
                step.name, model.name
            );
            return Err(
                (core.package.manifest.error(name.span(), problem)).with_help(
                    "define it in `sources` or `objects`, or have it call a function there: the \
                 model's files are neither shipped nor instrumented",
                ),
            );
        }
    }
    Ok(())
}
