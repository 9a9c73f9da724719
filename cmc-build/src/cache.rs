//! Skipping a build step whose output is provably current.
//!
//! A stamp beside each output lists the inputs, and holds one hash over the recipe and the
//! contents of the inputs and the output. Times are never trusted to show that a file is
//! unchanged, and an output left by a killed run or a full disk matches no stamp.

use std::fmt::Write;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use serde::{Deserialize, Serialize};

use crate::{Error, Result, files};

/// One file to make.
pub(crate) struct Step<'a> {
    /// Everything but the [`Inputs`] that decides the output.
    pub recipe: String,
    /// Describes whatever could have other files read in place of these.
    pub surroundings: &'a dyn Fn(&[Source]) -> String,
    pub output: &'a Path,
}

/// What a step turned out to read.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Inputs {
    pub files: Vec<PathBuf>,
    /// Names of environment variables.
    pub variables: Vec<String>,
}

/// An input with its contents.
pub(crate) type Source<'a> = (&'a Path, Vec<u8>);

/// A current output.
pub(crate) struct Made {
    pub inputs: Vec<PathBuf>,
    /// Whether it had to be made.
    pub ran: bool,
}

#[derive(Serialize, Deserialize)]
struct Stamp {
    hash: String,
    inputs: Inputs,
}

impl From<Vec<PathBuf>> for Inputs {
    fn from(files: Vec<PathBuf>) -> Self {
        Self {
            files,
            variables: Vec::new(),
        }
    }
}

impl Step<'_> {
    /// Calls `make` with the path to write, unless the output is current.
    ///
    /// That path is in a new folder, whose files are then moved beside the output. So a compiler
    /// that has outlived a killed run writes nothing that a later run reads.
    pub fn run(self, make: impl FnOnce(&Path) -> Result<Inputs>) -> Result<Made> {
        let stamp = self.output.with_added_extension("stamp");
        if let Some(inputs) = self.current_inputs(&stamp) {
            return Ok(Made { inputs, ran: false });
        }
        files::remove(&stamp)?;
        files::remove(self.output)?;

        let folder = self.output.parent().expect("an output is in a folder");
        let unwritable = || Error::io("write in", folder);
        files::create_dir(folder)?;
        let scratch = tempfile::tempdir_in(folder).map_err(unwritable())?;
        let started = changed_at(scratch.path()).map_err(unwritable())?;
        let name = self.output.file_name().unwrap_or_default();
        let inputs = make(&scratch.path().join(name))?;
        move_files(scratch.path(), folder).map_err(unwritable())?;

        // An input saved meanwhile may not be the one that was read, so it gets no stamp.
        let hash = self.hash(&inputs);
        let settled = |input: &PathBuf| changed_at(input).is_ok_and(|time| time <= started);
        let made = Made {
            inputs: inputs.files.clone(),
            ran: true,
        };
        if let Some(hash) = hash.filter(|_| made.inputs.iter().all(settled)) {
            let text = serde_json::to_vec(&Stamp { hash, inputs }).map_err(Error::new)?;
            files::write(&stamp, text)?;
        }
        Ok(made)
    }

    fn current_inputs(&self, stamp: &Path) -> Option<Vec<PathBuf>> {
        let Stamp { hash, inputs } = serde_json::from_slice(&fs::read(stamp).ok()?).ok()?;
        (self.hash(&inputs)? == hash).then_some(inputs.files)
    }

    fn hash(&self, inputs: &Inputs) -> Option<String> {
        let mut text = files::sha256(fs::read(self.output).ok()?) + &self.recipe;
        let mut sources = Vec::new();
        for file in &inputs.files {
            let contents = fs::read(file).ok()?;
            write!(text, "\n{file:?} {}", files::sha256(&contents)).ok()?;
            sources.push((file.as_path(), contents));
        }
        for name in &inputs.variables {
            write!(text, "\n{name} {:?}", env::var_os(name)).ok()?;
        }
        Some(files::sha256(text + &(self.surroundings)(&sources)))
    }
}

fn move_files(from: &Path, to: &Path) -> io::Result<()> {
    from.read_dir()?.try_for_each(|entry| {
        let entry = entry?;
        fs::rename(entry.path(), to.join(entry.file_name()))
    })
}

/// By the file system's own clock, which no program can set back.
fn changed_at(path: &Path) -> io::Result<(i64, i64)> {
    path.metadata()
        .map(|file| (file.ctime(), file.ctime_nsec()))
}
