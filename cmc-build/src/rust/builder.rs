//! A Rust core as the gates see it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use super::dependencies::{Dependencies, Purpose};
use super::model::Model;
use super::{Cargo, CoreCrate, Rlibs, coverage, edited};
use crate::code_hash::code_hash;
use crate::manifest::{Allowances, Bug, Manifest, ManifestPath, RustCore};
use crate::mirror::Mirror;
use crate::purity::Finding;
use crate::{Builder, Built, Edits, Error, Identity, Library, Result, SourceFile, files};

/// Builds a Rust core, its variants and their twins, each in a folder of its own.
pub struct RustBuilder {
    shared: Arc<Shared>,
    dir: PathBuf,
    warnings: Mutex<Vec<String>>,
    /// The files of the core's crate, once they have been listed.
    own_inputs: OnceLock<Vec<PathBuf>>,
}

/// What all variants of a core have in common.
struct Shared {
    manifest: Arc<Manifest>,
    model: ManifestPath,
    core: CoreCrate,
    allowances: Allowances,
    /// The libraries that may be edited, beside the core's crate.
    editable: OnceLock<Vec<String>>,
    /// With the commands for those, for each [`Purpose`].
    for_edits: [OnceLock<Result<Dependencies>>; 3],
}

struct Variant {
    shared: Arc<Shared>,
    /// What plants the bug; empty for the shipping code.
    cfgs: Vec<String>,
    /// Where the files are read from, if some are edited.
    mirror: Option<Mirror>,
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
                editable: OnceLock::new(),
                for_edits: Default::default(),
            }),
            dir: dir.to_owned(),
            warnings: Mutex::default(),
            own_inputs: OnceLock::new(),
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

fn bug_flags(cfgs: &[String]) -> Vec<String> {
    // A bug often leaves code unused, which must not fail a crate that denies warnings.
    let lints = cfgs.first().map(|_| "--cap-lints=allow".to_owned());
    (cfgs.iter().map(|cfg| format!("--cfg={cfg}")).chain(lints)).collect()
}

impl Shared {
    fn for_edits(&self, purpose: Purpose) -> Result<&Dependencies> {
        let crates = self.editable.get().map_or(&[][..], |it| it);
        let run = || edited::with_commands(&self.core.cargo_build(purpose), crates);
        (self.for_edits[purpose as usize].get_or_init(run).as_ref()).map_err(Clone::clone)
    }

    fn compile_in(&self, mirror: &Mirror, purpose: Purpose, dir: &Path) -> Result<Rlibs> {
        let build = self.core.cargo_build(purpose);
        edited::compile(&build, self.for_edits(purpose)?, mirror, dir)
    }
}

impl Builder for RustBuilder {
    fn build(&self, bug: Option<&Bug>) -> Result<Box<dyn Built>> {
        let (cfgs, dir) = match bug {
            None => (Vec::new(), self.dir.clone()),
            Some(bug) => (planting(bug), self.dir.join("bugs").join(&*bug.name)),
        };
        let rlibs = (self.shared.core).build_for(Purpose::Search, &bug_flags(&cfgs), &dir)?;
        if bug.is_none() && !rlibs.warnings.is_empty() {
            let mut warnings = self.warnings.lock().expect("no holder panics");
            warnings.push(rlibs.warnings.clone());
        }
        Ok(Box::new(Variant {
            shared: Arc::clone(&self.shared),
            identity: identify(&rlibs)?,
            cfgs,
            mirror: None,
            dir,
            rlibs,
        }))
    }

    fn sources(&self, crates: &[String]) -> Result<Vec<SourceFile>> {
        let names = || crates.iter().map(|it| it.replace('-', "_")).collect();
        let crates = self.shared.editable.get_or_init(names);
        let own = (self.shared.core).build_for(Purpose::Search, &[], &self.dir)?;
        let own = self.own_inputs.get_or_init(|| own.own_inputs);
        edited::source_files(self.shared.for_edits(Purpose::Search)?, own, crates)
    }

    fn build_edited(&self, edits: &Edits) -> Result<Box<dyn Built>> {
        let own = self.own_inputs.get().map_or(&[][..], |it| it);
        let inputs = edited::inputs(self.shared.for_edits(Purpose::Search)?, own)?;
        let mirror = Mirror::new(
            &self.dir.join("edited"),
            inputs.iter().map(|it| &**it),
            edits,
        )?;
        let dir = mirror.out_dir();
        let rlibs = self.shared.compile_in(&mirror, Purpose::Search, &dir)?;
        Ok(Box::new(Variant {
            shared: Arc::clone(&self.shared),
            identity: identify(&rlibs)?,
            cfgs: Vec::new(),
            mirror: Some(mirror),
            dir,
            rlibs,
        }))
    }

    fn take_warnings(&self) -> Vec<String> {
        std::mem::take(&mut self.warnings.lock().expect("no holder panics"))
    }
}

impl Variant {
    fn link(&self, rlibs: &Rlibs, opt_level: u8, flags: &[&str], dir: &Path) -> Result<Library> {
        let Shared {
            manifest,
            model,
            core,
            allowances,
            ..
        } = &*self.shared;
        manifest.existing(model)?;
        let features = core.package_features.iter();
        let features = features.map(|feature| format!("feature={feature:?}"));
        let model = Model {
            root: manifest.root(),
            source: model,
            cfgs: features.chain(self.cfgs.iter().cloned()).collect(),
            opt_level,
            flags,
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
        self.link(&self.rlibs, 2, &[], &self.dir)
    }

    fn twin(&self) -> Result<Option<Library>> {
        let (shared, dir) = (&self.shared, self.dir.join("twin"));
        let counting = match self.cfgs.is_empty() && self.mirror.is_none() {
            true => coverage::flags(&self.rlibs, &shared.allowances)?,
            false => &[],
        };
        let mut flags = bug_flags(&self.cfgs);
        flags.extend(counting.iter().map(|&it| it.to_owned()));
        let rlibs = match &self.mirror {
            Some(mirror) => shared.compile_in(mirror, Purpose::Twin, &dir)?,
            None => shared.core.build_for(Purpose::Twin, &flags, &dir)?,
        };
        // The core's generic functions are compiled with the model.
        let library = self.link(&rlibs, 0, counting, &dir)?;
        let env = coverage::start(&dir)?;
        Ok(Some(Library { env, ..library }))
    }

    #[cfg(feature = "rust-coverage")]
    fn line_counts(&self) -> Result<Option<crate::LineCounts>> {
        let library = self.dir.join("twin").join(super::model::LIBRARY);
        coverage::line_counts(&library, &self.rlibs.own_inputs)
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
