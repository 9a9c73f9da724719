//! A C core as the gates see it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::replace::{Code, keeping_calls, yielding};
use super::sanitizers::{self, Runtime};
use super::sources::{MODEL_FLAGS, Objects, Part, Sources};
use super::symbols::{rename, weaken};
use super::{Compiler, CoreObject, gcov, listing, ready_made, scan};
use crate::code_hash::code_hash;
use crate::manifest::{Bug, CCore, Define, Manifest, ManifestPath, ReadyMade};
use crate::mirror::Mirror;
use crate::purity::{Finding, Scan, require_replacements};
use crate::{Builder, Built, Edits, Error, Identity, Library, LineCounts, Parts, Result};
use crate::{SourceFile, files};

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
    shim: OnceLock<Result<Vec<PathBuf>>>,
    runtime: OnceLock<Result<Runtime>>,
    /// Where the files are read from, if some are edited.
    mirror: Option<Mirror>,
}

struct Variant {
    shared: Arc<Shared>,
    /// The bug's macros; empty for the shipping code.
    defines: Vec<Define>,
    /// Whether the core's `sources` compile to this code.
    has_sources: bool,
    dir: PathBuf,
    identity: Identity,
    /// What the code was joined from, unless that is the sources.
    ready_made: Option<ReadyMade>,
    /// The object that is checked.
    replaceable: OnceLock<Result<PathBuf>>,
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
    ) -> Result<Self> {
        Self::reading(None, manifest, c, compiler, shipping, dir)
    }

    fn reading(
        mirror: Option<Mirror>,
        manifest: Arc<Manifest>,
        c: &CCore,
        compiler: Compiler,
        shipping: CoreObject,
        dir: &Path,
    ) -> Result<Self> {
        let model = Sources::of_model(c, &compiler, dir);
        let twin = keeping_calls(&compiler)?.with_flags(sanitizers::COMPILE_FLAGS);
        let counting = twin.with_flags(["--coverage"]);
        let core = |compiler, dir: &Path| Sources::new(Part::Core, &c.sources, compiler, dir);
        Ok(Self(Arc::new(Shared {
            manifest,
            c: c.clone(),
            dir: dir.to_owned(),
            shipping,
            core: core(compiler, dir),
            model,
            counting_twin: core(counting, &dir.join("twin")),
            twin: core(twin, &dir.join("twin-for-bugs")),
            shim: OnceLock::new(),
            runtime: OnceLock::new(),
            mirror,
        })))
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
            ready_made: bug
                .map_or(&shared.c.ready_made, |bug| &bug.ready_made)
                .clone(),
            replaceable: OnceLock::new(),
            model: OnceLock::new(),
        }))
    }

    fn sources(&self, _: &[String]) -> Result<Vec<SourceFile>> {
        let shared = &*self.0;
        let of_model = shared.model.compile(&shared.manifest)?.inputs;
        listing::source_files(&shared.core.compiler, &shared.c.sources, &of_model)
    }

    fn build_edited(&self, edits: &Edits) -> Result<Box<dyn Built>> {
        let Shared {
            manifest,
            core,
            model,
            ..
        } = &*self.0;
        let inputs = [core.compile(manifest)?, model.compile(manifest)?].map(|it| it.inputs);
        let inputs = inputs.iter().flatten().chain([&core.compiler.root]);
        let mirror = Mirror::new(&self.0.dir.join("edited"), inputs.map(|it| &**it), edits)?;

        let mut c = self.0.c.clone();
        c.ready_made = None;
        for path in (c.sources.iter_mut().chain(&mut c.model)).chain(&mut c.model_include) {
            *path = path.with(mirror.locate(Path::new(&**path)).display().to_string());
        }
        let (compiler, dir) = (core.compiler.in_mirror(&mirror), mirror.out_dir());
        let object = CoreObject::build(manifest, &c, &compiler, &dir)?;
        mirror.require_used(&object.inputs)?;
        let manifest = Arc::clone(manifest);
        Self::reading(Some(mirror), manifest, &c, compiler, object, &dir)?.build(None)
    }

    fn take_warnings(&self) -> Vec<String> {
        self.0.core.compiler.take_warnings()
    }
}

impl Shared {
    /// Our own objects in each library.
    fn shim(&self) -> Result<Vec<PathBuf>> {
        let compile = |(name, text): (&str, &str)| {
            let source = self.dir.join(name);
            let object = source.with_extension("o");
            files::write(&source, text)?;
            let flags = MODEL_FLAGS.into_iter().chain(["-std=gnu11", "-w"]);
            let compiler = self.core.compiler.for_model().with_flags(flags);
            compiler.compile(&source, &object)?;
            Ok(object)
        };
        let is_foreign = self.c.ready_made.is_some() || !self.c.archives.is_empty();
        let may_print = self.core.compiler.allowances.heap && is_foreign;
        let streams = may_print.then_some(("streams.c", include_str!("streams.c")));
        let sources = [("shim.c", cmc_sys::SHIM)].into_iter().chain(streams);
        self.shim
            .get_or_init(|| sources.map(compile).collect())
            .clone()
    }
}

impl Variant {
    fn replaceable(&self) -> Result<PathBuf> {
        let code = Code {
            manifest: &self.shared.manifest,
            c: &self.shared.c,
            compiler: &self.shared.core.compiler,
            defines: &self.defines,
            ready_made: self.ready_made.as_ref(),
            object: &self.identity.file,
        };
        self.replaceable.get_or_init(|| code.replaceable()).clone()
    }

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

    /// Copies of a library's objects that link without what only its unused parts need, such as
    /// its own I/O. They go beside `library`.
    fn without_unneeded_imports(&self, core: &[PathBuf], library: &Path) -> Result<Vec<PathBuf>> {
        let scan = Scan {
            files: core,
            allowances: Some(&self.shared.core.compiler.allowances),
            model: &self.model()?,
            ..Scan::default()
        };
        let unneeded = scan.unneeded_imports()?;
        let copy = |(index, object): (usize, &PathBuf)| {
            let copy = library.with_file_name(format!("linked-{index}.o"));
            weaken(object, &copy, |name, is_defined| {
                !is_defined && unneeded.contains(name)
            })?;
            Ok(copy)
        };
        core.iter().enumerate().map(copy).collect()
    }

    /// Makes the library `to`, which needs nothing in its environment.
    fn link(
        &self,
        with: &Compiler,
        core: Vec<PathBuf>,
        flags: &[String],
        to: PathBuf,
        is_twin: bool,
    ) -> Result<Library> {
        let (model, allowances) = (self.model()?, &with.allowances);
        require_replacements(&model, allowances, "it must be neither `static` nor weak")?;
        let linked = match allowances.heap {
            true => self.without_unneeded_imports(&core, &to)?,
            false => core.clone(),
        };
        let mut objects = [linked, model.clone()].concat();
        if is_twin && !allowances.replace.is_empty() {
            // What counts its lines is linked in too, and needs the real `getenv` or `fopen`.
            for (index, object) in objects.iter_mut().enumerate() {
                let copy = to.with_file_name(format!("renamed-{index}.o"));
                rename(object, &copy, &allowances.replace, "cmc_replaced_")?;
                *object = copy;
            }
        }
        objects.extend(self.shared.shim()?);
        // Without `-Bsymbolic`, a core's `step` would lose to the one that glibc exports.
        let mut all_flags = ["-shared", "-Wl,-Bsymbolic"].map(String::from).to_vec();
        all_flags.extend_from_slice(flags);
        let libs = &self.shared.c.model_libs;
        all_flags.extend(libs.iter().map(|lib| library_flag(lib)));
        all_flags.extend(allowances.heap.then(|| "-lm".to_owned()));
        if !libs.is_empty() {
            // Which files the linker finds for them is not known, so no earlier link is current.
            files::remove(&to)?;
        }
        with.for_model()
            .link(&objects, &all_flags, &to, "link the core with its model")
            .map_err(|error| {
                error.with_help(
                    "each function must be defined once, in `sources`, `objects`, `model` or \
                     `model-libs`, and `objects` must be compiled with `-fPIC`",
                )
            })?;
        Ok(Library {
            path: to,
            env: Vec::new(),
            parts: Parts {
                core,
                model,
                target_libdir: None,
            },
            allowances: allowances.clone(),
        })
    }
}

impl Built for Variant {
    fn identity(&self) -> &Identity {
        &self.identity
    }

    fn scan(&self) -> Result<Vec<Finding>> {
        let compiler = self.shared.core.compiler.planting(&self.defines);
        let model = match compiler.allowances.heap {
            true => self.model()?,
            false => Vec::new(),
        };
        scan::scan(&compiler, &self.replaceable()?, self.sources(), &model)
    }

    fn library(&self) -> Result<Library> {
        let path = self.dir.join("model.so");
        let core = vec![self.replaceable()?];
        let flags = ["-Wl,-z,defs".to_owned()];
        self.link(&self.shared.core.compiler, core, &flags, path, false)
    }

    fn twin(&self) -> Result<Option<Library>> {
        if self.sources().is_empty() {
            return Ok(None);
        }
        let shared = &*self.shared;
        let find = || Runtime::find(&shared.core.compiler);
        let runtime = shared.runtime.get_or_init(find).clone()?;
        let sources = match self.defines.is_empty() && shared.mirror.is_none() {
            true => &shared.counting_twin,
            false => &shared.twin,
        };
        let dir = self.dir.join("twin");
        let parts = self.compile(sources, &dir)?;
        gcov::reset(&parts.paths)?;
        let objects = match shared.c.archives.is_empty() {
            true => parts.paths,
            false => {
                // With its own flags, the compiler would put the sanitizers' runtimes in too.
                let joined = CoreObject::join(parts, &shared.core.compiler, &dir)?;
                vec![yielding(&joined.path, &shared.core.compiler, &dir)?]
            }
        };
        let path = dir.join("model.so");
        let library = self.link(
            &sources.compiler,
            objects,
            &runtime.link_flags(),
            path,
            true,
        )?;
        let env = [runtime.env(), gcov::env(&sources.compiler, &dir)].concat();
        Ok(Some(Library { env, ..library }))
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
