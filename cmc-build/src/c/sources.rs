//! Compiling a list of C files, plain or with a bug's macros.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use super::Compiler;
use crate::cache::Made;
use crate::manifest::{CCore, Define, Manifest, ManifestPath};
use crate::{Result, files};

/// For the code beside the core in a library.
pub(super) const MODEL_FLAGS: [&str; 3] = ["-O2", "-fPIC", "-fvisibility=default"];
/// The scan follows references between sections, and must tell a model's hooks from the rest of it.
const SECTION_FLAGS: [&str; 2] = ["-ffunction-sections", "-fdata-sections"];

/// The files of a core or of its model, and how they are compiled with no bug planted.
pub(super) struct Sources {
    pub compiler: Compiler,
    part: Part,
    files: Vec<ManifestPath>,
    dir: PathBuf,
    /// Held while a plain object is made.
    turn: Mutex<()>,
    /// A hash of each file's preprocessed text, with the object that it gives.
    plain: Vec<OnceLock<Result<Plain>>>,
}

type Plain = (String, Vec<u8>);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    Core,
    Model,
}

/// An object for each of some files.
#[derive(Clone, Default)]
pub(super) struct Objects {
    pub paths: Vec<PathBuf>,
    /// Every file that they were made from.
    pub inputs: Vec<PathBuf>,
    /// Whether anything had to be compiled.
    pub compiled: bool,
}

impl Sources {
    /// The plain objects go in `dir`.
    pub fn new(part: Part, files: &[ManifestPath], compiler: Compiler, dir: &Path) -> Self {
        Self {
            compiler,
            part,
            files: files.to_vec(),
            dir: dir.to_owned(),
            turn: Mutex::default(),
            plain: files.iter().map(|_| OnceLock::new()).collect(),
        }
    }

    /// The files of a core's model, given the core's compiler.
    pub fn of_model(c: &CCore, compiler: &Compiler, dir: &Path) -> Self {
        // The model sees the core's macros and flags, so that both lay out the state alike.
        let compiler = compiler
            .for_model()
            .with_flags(MODEL_FLAGS)
            .with_flags(SECTION_FLAGS)
            .with_include(&c.model_include);
        Self::new(Part::Model, &c.model, compiler, dir)
    }

    pub fn compile(&self, manifest: &Manifest) -> Result<Objects> {
        self.each(manifest, &self.dir, |index, _, _| self.compile_plain(index))
    }

    /// Compiles a variant in `dir`. A file whose text the macros leave alone gets the plain object.
    pub fn plant(&self, manifest: &Manifest, defines: &[Define], dir: &Path) -> Result<Objects> {
        let compiler = self.compiler.planting(defines);
        self.each(manifest, dir, |index, source, object| {
            if self.part == Part::Core && self.files.len() == 1 {
                return compiler.compile(source, object);
            }
            compiler.compile_unless_known(source, object, |text| {
                let plain = self.plain[index].get_or_init(|| self.read_plain(index));
                let (hash, object) = plain.as_ref().ok()?;
                (*hash == files::sha256(text)).then_some(object)
            })
        })
    }

    /// Where the plain objects are, once compiled.
    pub fn objects(&self) -> Vec<PathBuf> {
        let indexes = 0..self.files.len();
        indexes.map(|it| self.object(&self.dir, it)).collect()
    }

    fn each(
        &self,
        manifest: &Manifest,
        dir: &Path,
        make: impl Fn(usize, &Path, &Path) -> Result<Made>,
    ) -> Result<Objects> {
        let mut objects = Objects::default();
        for (index, source) in self.files.iter().enumerate() {
            manifest.existing(source)?;
            let object = self.object(dir, index);
            let made = make(index, Path::new(&**source), &object)?;
            objects.paths.push(object);
            objects.inputs.extend(made.inputs);
            objects.compiled |= made.ran;
        }
        Ok(objects)
    }

    fn compile_plain(&self, index: usize) -> Result<Made> {
        let _turn = self.turn.lock();
        let source = Path::new(&*self.files[index]);
        self.compiler
            .compile(source, &self.object(&self.dir, index))
    }

    /// The text comes first: after an edit, a variant's text is then no match for an older object.
    fn read_plain(&self, index: usize) -> Result<Plain> {
        let source = Path::new(&*self.files[index]);
        let text = self.compiler.preprocess(source)?;
        self.compile_plain(index)?;
        let object = files::read(&self.object(&self.dir, index))?;
        Ok((files::sha256(text), object))
    }

    /// Objects go by number, since two sources may share a file name.
    fn object(&self, dir: &Path, index: usize) -> PathBuf {
        dir.join(match self.part {
            Part::Core => format!("core-{index}.o"),
            Part::Model => format!("model-{index}.o"),
        })
    }
}
