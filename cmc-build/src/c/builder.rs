//! A C core as the gates see it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::sanitizers::{self, Runtime};
use super::sources::{Objects, Part, Sources};
use super::{Compiler, CoreObject, gcov, ready_made, scan_c_core};
use crate::code_hash::code_hash;
use crate::manifest::{Bug, CCore, Define, Manifest, ManifestPath};
use crate::purity::Finding;
use crate::{Builder, Built, Error, Identity, Library, LineCounts, Parts, Result, files};

/// For the code beside the core in a library.
const MODEL_FLAGS: [&str; 3] = ["-O2", "-fPIC", "-fvisibility=default"];
/// The scan follows references between sections, and must tell a model's hooks from the rest of it.
const SECTION_FLAGS: [&str; 2] = ["-ffunction-sections", "-fdata-sections"];

/// Builds a C core, its variants and their twins, each in a folder of its own.
pub struct CBuilder(Arc<Shared>);

/// What all variants of a core have in common.
struct Shared {
    manifest: Arc<Manifest>,
    c: CCore,
    dir: PathBuf,
    shipping: CoreObject,
    core: Sources,
    model: Sources,
    /// The shipping code's twin, which counts lines.
    counting_twin: Sources,
    /// What the twins of variants are made from.
    twin: Sources,
    shim: OnceLock<Result<PathBuf>>,
    runtime: OnceLock<Result<Runtime>>,
}

struct Variant {
    shared: Arc<Shared>,
    /// The bug's macros; empty for the shipping code.
    defines: Vec<Define>,
    /// Whether the core's `sources` compile to this code.
    has_sources: bool,
    dir: PathBuf,
    identity: Identity,
    model: OnceLock<Result<Objects>>,
}

impl CBuilder {
    /// Takes the shipping object and the compiler that made it. Writes under the absolute `dir`.
    pub fn new(
        manifest: Arc<Manifest>,
        c: &CCore,
        compiler: Compiler,
        shipping: CoreObject,
        dir: &Path,
    ) -> Self {
        // The model sees the core's macros and flags, so that both lay out the state alike.
        let model = compiler
            .for_model()
            .with_flags(MODEL_FLAGS)
            .with_flags(SECTION_FLAGS)
            .with_include(&c.model_include);
        let twin = compiler.with_flags(sanitizers::COMPILE_FLAGS);
        let counting = twin.with_flags(["--coverage"]);
        let core = |compiler, dir: &Path| Sources::new(Part::Core, &c.sources, compiler, dir);
        Self(Arc::new(Shared {
            manifest,
            c: c.clone(),
            dir: dir.to_owned(),
            shipping,
            core: core(compiler, dir),
            model: Sources::new(Part::Model, &c.model, model, dir),
            counting_twin: core(counting, &dir.join("twin")),
            twin: core(twin, &dir.join("twin-for-bugs")),
            shim: OnceLock::new(),
            runtime: OnceLock::new(),
        }))
    }

    fn plant(&self, bug: &Bug, dir: &Path) -> Result<Identity> {
        let Shared {
            manifest,
            c,
            shipping,
            core,
            ..
        } = &*self.0;
        let compiler = &core.compiler.planting(&bug.defines);
        let join = |parts, dir: &Path| identify(&CoreObject::join(parts, compiler, dir)?);
        if let Some(objects) = &bug.ready_made {
            let shipped = c.ready_made.as_ref().map(|it| &it.objects);
            if objects.build.is_some() && shipped == Some(&objects.objects) {
                return Err(manifest
                    .error(
                        bug.name.span(),
                        "this bug's `build` would replace the shipping objects",
                    )
                    .with_help("build the variant's objects under other names"));
            }
            return join(
                ready_made::import(manifest, objects, &c.sources, compiler)?,
                dir,
            );
        }
        let variant = join(core.plant(manifest, &bug.defines, dir)?, dir)?;
        if c.ready_made.is_some() {
            // Objects from another build differ from ours with or without a bug.
            let plain = join(core.compile(manifest)?, &dir.join("plain"))?;
            if plain.code == variant.code {
                let code = identify(shipping)?.code;
                return Ok(Identity { code, ..variant });
            }
        }
        Ok(variant)
    }
}

impl Builder for CBuilder {
    fn build(&self, bug: Option<&Bug>) -> Result<Box<dyn Built>> {
        let shared = &self.0;
        let (dir, identity) = match bug {
            None => (shared.dir.clone(), identify(&shared.shipping)?),
            Some(bug) => {
                let dir = shared.dir.join("bugs").join(&*bug.name);
                (dir.clone(), self.plant(bug, &dir)?)
            }
        };
        Ok(Box::new(Variant {
            shared: Arc::clone(shared),
            defines: bug.map(|bug| bug.defines.clone()).unwrap_or_default(),
            has_sources: bug.is_none_or(|bug| !bug.defines.is_empty()),
            dir,
            identity,
            model: OnceLock::new(),
        }))
    }

    fn take_warnings(&self) -> Vec<String> {
        self.0.core.compiler.take_warnings()
    }
}

impl Shared {
    fn shim(&self) -> Result<PathBuf> {
        let compile = || {
            let (source, object) = (self.dir.join("shim.c"), self.dir.join("shim.o"));
            files::write(&source, cmc_sys::SHIM)?;
            let flags = MODEL_FLAGS.into_iter().chain(["-std=gnu11", "-w"]);
            let compiler = self.core.compiler.for_model().with_flags(flags);
            compiler.compile(&source, &object)?;
            Ok(object)
        };
        self.shim.get_or_init(compile).clone()
    }
}

impl Variant {
    fn sources(&self) -> &[ManifestPath] {
        match self.has_sources {
            true => &self.shared.c.sources,
            false => &[],
        }
    }

    /// Compiles `sources` for this variant, which may need `dir` for them.
    fn compile(&self, sources: &Sources, dir: &Path) -> Result<Objects> {
        match &self.defines[..] {
            [] => sources.compile(&self.shared.manifest),
            defines => sources.plant(&self.shared.manifest, defines, dir),
        }
    }

    fn model(&self) -> Result<Vec<PathBuf>> {
        let Shared {
            manifest, c, model, ..
        } = &*self.shared;
        let compile = || {
            for folder in &c.model_include {
                manifest.existing(folder)?;
            }
            self.compile(model, &self.dir)
        };
        Ok(self.model.get_or_init(compile).clone()?.paths)
    }

    fn parts(&self, core: &[PathBuf]) -> Result<Parts> {
        Ok(Parts {
            core: core.to_vec(),
            model: self.model()?,
            target_libdir: None,
        })
    }

    fn link(&self, with: &Compiler, core: &[PathBuf], flags: &[String], to: &Path) -> Result<()> {
        let objects = [core, &self.model()?, &[self.shared.shim()?]].concat();
        // Without `-Bsymbolic`, a core's `step` would lose to the one that glibc exports.
        let mut all_flags = ["-shared", "-Wl,-Bsymbolic"].map(String::from).to_vec();
        all_flags.extend_from_slice(flags);
        let libs = &self.shared.c.model_libs;
        all_flags.extend(libs.iter().map(|lib| library_flag(lib)));
        if !libs.is_empty() {
            // Which files the linker finds for them is not known, so no earlier link is current.
            files::remove(to)?;
        }
        with.for_model()
            .link(&objects, &all_flags, to, "link the core with its model")
            .map(drop)
            .map_err(|error| {
                error.with_help(
                    "each function must be defined once, in `sources`, `objects`, `model` or \
                     `model-libs`, and `objects` must be compiled with `-fPIC`",
                )
            })
    }
}

impl Built for Variant {
    fn identity(&self) -> &Identity {
        &self.identity
    }

    fn scan(&self) -> Result<Vec<Finding>> {
        let compiler = self.shared.core.compiler.planting(&self.defines);
        scan_c_core(&compiler, &self.identity.file, self.sources())
    }

    fn library(&self) -> Result<Library> {
        let path = self.dir.join("model.so");
        let core = std::slice::from_ref(&self.identity.file);
        let flags = ["-Wl,-z,defs".to_owned()];
        self.link(&self.shared.core.compiler, core, &flags, &path)?;
        Ok(Library {
            path,
            env: Vec::new(),
            parts: self.parts(core)?,
        })
    }

    fn twin(&self) -> Result<Option<Library>> {
        if self.sources().is_empty() {
            return Ok(None);
        }
        let shared = &*self.shared;
        let find = || Runtime::find(&shared.core.compiler);
        let runtime = shared.runtime.get_or_init(find).clone()?;
        let sources = match self.defines.is_empty() {
            true => &shared.counting_twin,
            false => &shared.twin,
        };
        let dir = self.dir.join("twin");
        let objects = self.compile(sources, &dir)?.paths;
        gcov::reset(&objects)?;
        let path = dir.join("model.so");
        self.link(&sources.compiler, &objects, &runtime.link_flags(), &path)?;
        let env = [runtime.env(), gcov::env(&sources.compiler, &dir)].concat();
        let parts = self.parts(&objects)?;
        Ok(Some(Library { path, env, parts }))
    }

    fn line_counts(&self) -> Result<Option<LineCounts>> {
        let twin = &self.shared.counting_twin;
        (self.defines.is_empty() && !self.sources().is_empty())
            .then(|| gcov::line_counts(&twin.compiler, &twin.objects()))
            .transpose()
    }
}

fn identify(object: &CoreObject) -> Result<Identity> {
    let code = code_hash(&files::read(&object.path)?).map_err(|cause| {
        Error::new(format!(
            "`{}` is not an object file: {cause}",
            object.path.display()
        ))
        .with_help("a core must be machine code, compiled without `-flto`")
    })?;
    Ok(Identity {
        file: object.path.clone(),
        sha256: object.sha256.clone(),
        code,
        compiled: object.compiled,
    })
}

/// An item of `model-libs` is a linker flag, a path, or a library's bare name.
fn library_flag(lib: &str) -> String {
    let is_path = lib.contains('/') || [".a", ".o", ".so"].iter().any(|it| lib.ends_with(it));
    if is_path || lib.starts_with('-') {
        lib.to_owned()
    } else {
        format!("-l{lib}")
    }
}
