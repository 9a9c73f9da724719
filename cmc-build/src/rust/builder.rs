//! A Rust core as the gates see it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::dependencies::Purpose;
use super::model::Model;
use super::{Cargo, CoreCrate, Rlibs};
use crate::code_hash::code_hash;
use crate::manifest::{Allowances, Bug, Manifest, ManifestPath, RustCore};
use crate::purity::Finding;
use crate::{Builder, Built, Error, Identity, Library, Result, files};

/// Builds a Rust core, its variants and their twins, each in a folder of its own.
pub struct RustBuilder {
    shared: Arc<Shared>,
    dir: PathBuf,
    warnings: Mutex<Vec<String>>,
}

/// What all variants of a core have in common.
struct Shared {
    manifest: Arc<Manifest>,
    model: ManifestPath,
    core: CoreCrate,
    allowances: Allowances,
}

struct Variant {
    shared: Arc<Shared>,
    /// What plants the bug; empty for the shipping code.
    cfgs: Vec<String>,
    dir: PathBuf,
    rlibs: Rlibs,
    identity: Identity,
}

impl RustBuilder {
    /// Writes under the absolute `dir`, and has Cargo write under its own target folder.
    pub fn new(
        manifest: Arc<Manifest>,
        core: &RustCore,
        allowances: &Allowances,
        cargo: Cargo,
        dir: &Path,
    ) -> Result<Self> {
        Ok(Self {
            shared: Arc::new(Shared {
                core: CoreCrate::find(&manifest, core, allowances, cargo)?,
                model: core.model.clone(),
                allowances: allowances.clone(),
                manifest,
            }),
            dir: dir.to_owned(),
            warnings: Mutex::default(),
        })
    }
}

/// The values for `--cfg` that plant a bug. A `define` is `NAME` or `NAME=VALUE`.
fn planting(bug: &Bug) -> Vec<String> {
    if bug.defines.is_empty() {
        return vec![format!("cmc_bug={:?}", *bug.name)];
    }
    let cfgs = bug
        .defines
        .iter()
        .map(|define| match define.0.split_once('=') {
            Some((_, value)) => format!("{}={:?}", define.name(), value.trim().trim_matches('"')),
            None => define.to_string(),
        });
    cfgs.collect()
}

impl Builder for RustBuilder {
    fn build(&self, bug: Option<&Bug>) -> Result<Box<dyn Built>> {
        let (cfgs, dir) = match bug {
            None => (Vec::new(), self.dir.clone()),
            Some(bug) => (planting(bug), self.dir.join("bugs").join(&*bug.name)),
        };
        let rlibs = self.shared.core.build_for(Purpose::Search, &cfgs, &dir)?;
        if bug.is_none() && !rlibs.warnings.is_empty() {
            let mut warnings = self.warnings.lock().expect("no holder panics");
            warnings.push(rlibs.warnings.clone());
        }
        Ok(Box::new(Variant {
            shared: Arc::clone(&self.shared),
            identity: identify(&rlibs)?,
            cfgs,
            dir,
            rlibs,
        }))
    }

    fn take_warnings(&self) -> Vec<String> {
        std::mem::take(&mut self.warnings.lock().expect("no holder panics"))
    }
}

impl Variant {
    fn link(&self, rlibs: &Rlibs, opt_level: u8, dir: &Path) -> Result<Library> {
        let Shared {
            manifest,
            model,
            core,
            allowances,
        } = &*self.shared;
        manifest.existing(model)?;
        let features = core.package_features.iter();
        let features = features.map(|feature| format!("feature={feature:?}"));
        let model = Model {
            root: manifest.root(),
            source: model,
            cfgs: features.chain(self.cfgs.iter().cloned()).collect(),
            opt_level,
            allowances,
        };
        model.link(rlibs, dir)
    }
}

impl Built for Variant {
    fn identity(&self) -> &Identity {
        &self.identity
    }

    fn scan(&self) -> Result<Vec<Finding>> {
        self.rlibs.scan(&self.shared.allowances)
    }

    fn library(&self) -> Result<Library> {
        self.link(&self.rlibs, 2, &self.dir)
    }

    fn twin(&self) -> Result<Option<Library>> {
        let dir = self.dir.join("twin");
        let rlibs = (self.shared.core).build_for(Purpose::Twin, &self.cfgs, &dir)?;
        self.link(&rlibs, 0, &dir).map(Some)
    }
}

fn identify(rlibs: &Rlibs) -> Result<Identity> {
    let file = rlibs.core();
    let bytes = files::read(file)?;
    let code = code_hash(&bytes).map_err(|cause| {
        Error::new(format!(
            "`{}` holds no machine code: {cause}",
            file.display()
        ))
    })?;
    Ok(Identity {
        file: file.to_owned(),
        sha256: files::sha256(bytes),
        code,
        compiled: rlibs.compiled,
    })
}
