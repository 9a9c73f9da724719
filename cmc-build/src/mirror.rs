//! A view of the file system in which a few files have other contents.
//!
//! A compiler that is pointed at the mirror finds everything by its usual relative path, and the
//! user's own files are never written. Only the folders that lead to the build's inputs are real.
//! All else is a link to the original.

use std::collections::BTreeSet;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use tempfile::TempDir;

use crate::{Edits, Error, Result, files};

/// It is removed when dropped, with all that was built beside it.
#[derive(Debug)]
pub(crate) struct Mirror {
    dir: TempDir,
    edited: BTreeSet<PathBuf>,
}

impl Mirror {
    /// Makes one under `parent`. `inputs` are all that the build reads, as it names them.
    pub fn new<'a>(
        parent: &Path,
        inputs: impl IntoIterator<Item = &'a Path>,
        edits: &'a Edits,
    ) -> Result<Self> {
        files::create_dir(parent)?;
        let mirror = Self {
            dir: tempfile::tempdir_in(parent).map_err(Error::io("write in", parent))?,
            edited: edits.keys().cloned().collect(),
        };
        let inputs = inputs.into_iter().chain(edits.keys().map(|it| &**it));
        let on_the_way = BTreeSet::from_iter(inputs.flat_map(Path::ancestors));
        let mut real = BTreeSet::new();
        for place in on_the_way.into_iter().flat_map(Path::canonicalize) {
            real.extend((place.ancestors().filter(|it| it.is_dir())).map(Path::to_owned));
        }
        (mirror.fill(&real, edits)).map_err(Error::io("write in", parent))?;
        Ok(mirror)
    }

    fn fill(&self, real: &BTreeSet<PathBuf>, edits: &Edits) -> io::Result<()> {
        for folder in real {
            fs::create_dir_all(self.locate(folder))?;
            for entry in files::list(folder) {
                let place = self.locate(&entry);
                if let Some(text) = edits.get(&entry) {
                    fs::write(place, text)?;
                } else if let Some(target) = entry.is_symlink().then(|| entry.canonicalize()) {
                    symlink(target.map_or(entry, |it| self.locate(&it)), place)?;
                } else if !real.contains(&entry) {
                    symlink(entry, place)?;
                }
            }
        }
        Ok(())
    }

    /// Where an absolute path is in the mirror. A relative one stays as it is.
    pub fn locate(&self, path: &Path) -> PathBuf {
        match path.strip_prefix("/") {
            Ok(inside) => self.dir.path().join("root").join(inside),
            Err(_) => path.to_owned(),
        }
    }

    /// A folder for what is built from it.
    pub fn out_dir(&self) -> PathBuf {
        self.dir.path().join("out")
    }

    /// Whether one of some original files is edited.
    pub fn edits_any(&self, files: &[PathBuf]) -> bool {
        self.first_edited(files).is_some()
    }

    fn first_edited(&self, files: &[PathBuf]) -> Option<PathBuf> {
        let mut canonical = files.iter().flat_map(|it| it.canonicalize());
        canonical.find(|it| self.edited.contains(it))
    }

    /// Fails if a compiler got past the mirror, since an edit would then seem to change nothing.
    pub fn require_used(&self, inputs: &[PathBuf]) -> Result<()> {
        match self.first_edited(inputs) {
            None => Ok(()),
            Some(file) => Err(Error::new(format!(
                "cannot mutate `{}`, since it is included by its absolute path",
                file.display()
            ))
            .with_help("include it by a relative path, or leave it out with `--exclude-file`")),
        }
    }
}
