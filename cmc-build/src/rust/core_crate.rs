//! Finding a core's crate in its product's build, and compiling it.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::dependencies::{Build, Dependencies, Purpose};
use super::tree::{Package, Tree};
use super::{Cargo, Rlibs};
use crate::manifest::{Allowances, Manifest, RustCore};
use crate::{Error, Result};

/// The crate that holds a core.
#[derive(Debug)]
pub struct CoreCrate {
    cargo: Arc<Cargo>,
    /// Its own package, and then those that it needs.
    packages: Vec<Package>,
    /// The features of the package whose manifest lists the core.
    pub(super) package_features: Vec<String>,
    has_heap: bool,
    /// One for each [`Purpose`]. All variants share them.
    dependencies: [OnceLock<Result<Dependencies>>; 3],
}

impl CoreCrate {
    /// Finds the core's crate among the package's dependencies. Compiles nothing.
    pub fn find(
        manifest: &Manifest,
        core: &RustCore,
        allowances: &Allowances,
        cargo: Cargo,
    ) -> Result<Self> {
        let tree = Tree::resolve(&cargo, Some(cargo.target()?))?;
        let root = tree.root(&cargo.package)?;
        let mut packages = tree.needed_by(root);
        if let Some(name) = &core.package {
            let names = packages.iter().map(|it| &it.name);
            let own = (packages.iter().find(|it| it.name == **name))
                .ok_or_else(|| manifest.unknown("enabled dependency", name, names))?;
            packages = tree.needed_by(own);
        }
        if packages.iter().all(|it| it.name != "cmc-core") {
            let problem = format!("`{}` does not depend on `cmc-core`", packages[0].name);
            return Err((manifest.error(core.model.span(), problem))
                .with_help("add it to `[dependencies]`: a Rust core implements `cmc_core::Core`"));
        }
        if packages.iter().all(|it| it.name != "cmc-sys") {
            return Err(
                Error::new("`cmc-core` is from another release of `cargo cmc`").with_help(
                    "update it; for a copy, delete `cmc-crates` and run `cargo cmc init`",
                ),
            );
        }
        if let Some(cross) = &cargo.cross_script {
            require_same_features(&cargo, cross.require("TARGET")?, &tree, &packages)?;
        }
        Ok(Self {
            package_features: root.features.clone(),
            cargo: Arc::new(cargo),
            packages,
            has_heap: allowances.heap,
            dependencies: Default::default(),
        })
    }

    /// Builds the shipping code for a scan, and puts its rlib in `dir`.
    pub fn build(&self, dir: &Path) -> Result<Rlibs> {
        self.build_for(Purpose::Scan, &[], dir)
    }

    /// `flags` reach the core's crate alone, so no dependency is rebuilt for them.
    pub(super) fn build_for(
        &self,
        purpose: Purpose,
        flags: &[String],
        dir: &Path,
    ) -> Result<Rlibs> {
        let run = || self.cargo_build(purpose).run();
        let dependencies = self.dependencies[purpose as usize].get_or_init(run);
        let dependencies = dependencies.as_ref().map_err(Clone::clone)?;
        let core = (dependencies.core).compile(flags, &dependencies.artifacts, dir)?;
        Ok(Rlibs::new(core, dependencies, &self.cargo))
    }

    pub(super) fn cargo_build(&self, purpose: Purpose) -> Build<'_> {
        Build {
            cargo: &self.cargo,
            packages: &self.packages,
            purpose,
            has_heap: self.has_heap,
        }
    }
}

/// A check runs on this machine, so it cannot have features that only another target's
/// dependencies turn on, or be without those that only this one's do.
fn require_same_features(
    cargo: &Cargo,
    target: &str,
    checked: &Tree,
    packages: &[Package],
) -> Result<()> {
    let shipped = Tree::resolve(cargo, None)?;
    for package in packages.iter().filter(|it| it.name != "cmc-core") {
        let (theirs, ours) = (shipped.features(package), checked.features(package));
        if !theirs.is_subset(&ours) {
            let (name, host) = (&package.name, cargo.target()?);
            return Err(Error::new(format!(
                "`{name}` has the features {theirs:?} in the product, which is built for {target}, \
                 but {ours:?} on this machine, where it is checked"
            ))
            .with_help(format!(
                "choose them outside `[target]` tables, or set `CARGO_BUILD_TARGET={host}` to check \
                 this machine's build"
            )));
        }
    }
    Ok(())
}
