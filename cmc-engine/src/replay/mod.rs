//! Replay files: one behaviour, saved with all that is needed to run it again.
//!
//! A file is libcmc's `# cmc replay v2` with more lines, which libcmc skips. People commit these
//! files, so every format that was ever written must stay readable. `docs/failures.md` has the
//! reference.

mod check;
mod parse;
mod print;
mod record;
mod resolve;
#[cfg(test)]
mod tests;

use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{Action, Budgets, Setup};

pub use check::Replayed;
pub use parse::SyntaxError;
pub use resolve::{Blocked, Resolved};

/// The newest format that this release reads, and the one that it writes.
pub const FORMAT: u32 = 1;

/// The size of the largest file that is read: about half a million steps.
pub const MAX_FILE_BYTES: u64 = 64 << 20;

const FIRST_LINE: &str = "# cmc replay v2";
const FAIR_RUN_LINE: &str = "# the fair run starts here";

/// A saved behaviour. It prints as the file's text, and parses from it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReplayFile {
    /// The model's own name.
    pub model: String,
    /// Settings for the core.
    pub cfg: String,
    /// The environment's budgets. A direct-action model has none.
    pub budgets: Option<Budgets>,
    /// What libcmc does not record, and so `None` for its files.
    pub context: Option<Context>,
    /// The behaviour.
    pub steps: Vec<Step>,
    /// How many steps come before the fair run, if the behaviour ends in one.
    pub fair_after: Option<usize>,
}

/// What was being checked when a behaviour was saved.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Context {
    /// Where the model came from.
    pub origin: Origin,
    /// The selected properties, as in [`Setup::properties`].
    pub properties: Option<Vec<String>>,
    /// The property that failed.
    pub violates: Option<String>,
    /// Whether the determinism gate was on.
    pub determinism: bool,
}

/// The names by which a front end finds the model again. The engine only carries them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    /// The Cargo package.
    pub package: Option<String>,
    /// The core, as the manifest names it.
    pub core: Option<String>,
    /// The model's name in the table given to `cmc_main`.
    pub entry: Option<String>,
    /// The check.
    pub check: Option<String>,
    /// The bug that was planted.
    pub bug: Option<String>,
}

/// One saved action.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Step {
    /// The action as it was taken.
    pub action: Action,
    /// The action's text, for readers.
    pub text: String,
    /// The message that it names. This outlasts a change to the code; its index does not.
    pub message: Option<Message>,
}

/// The content of a message in a saved action.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Message {
    /// Its bytes.
    pub body: Vec<u8>,
    /// The core's description of it, for readers; may be empty.
    pub text: String,
}

/// Why a replay file could not be read or written.
#[derive(Debug, thiserror::Error)]
pub enum FileError {
    /// The system refused to read it.
    #[error("cannot read the replay file {}: {}", .0.display(), .1)]
    Read(PathBuf, io::Error),
    /// The system refused to write it.
    #[error("cannot write the replay file {}: {}", .0.display(), .1)]
    Write(PathBuf, io::Error),
    /// It is above [`MAX_FILE_BYTES`].
    #[error("the replay file {} is larger than {} MiB", .0.display(), MAX_FILE_BYTES >> 20)]
    TooLarge(PathBuf),
    /// Its text is not a replay.
    #[error("{}:{}: {}", .0.display(), .1.line, .1.reason)]
    Garbled(PathBuf, SyntaxError),
}

impl ReplayFile {
    /// Reads a file, whether ours or libcmc's.
    pub fn load(path: &Path) -> Result<Self, FileError> {
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
            .map_err(|error| FileError::Read(path.into(), error))?;
        if bytes.len() as u64 > MAX_FILE_BYTES {
            return Err(FileError::TooLarge(path.into()));
        }
        String::from_utf8_lossy(&bytes)
            .parse()
            .map_err(|error| FileError::Garbled(path.into(), error))
    }

    /// Writes the file whole or not at all.
    pub fn save(&self, path: &Path) -> Result<(), FileError> {
        let written = match self.names().find(|name| name.contains(['\n', '\r'])) {
            Some(name) => Err(io::Error::other(format!("{name:?} has a line break"))),
            None => replace_file(path, self.to_string().as_bytes()),
        };
        written.map_err(|error| FileError::Write(path.into(), error))
    }

    /// The setup that it was recorded with. For libcmc's files, that is every property.
    pub fn setup(&self) -> Setup {
        let context = self.context.as_ref();
        Setup {
            cfg: self.cfg.clone(),
            properties: context.and_then(|context| context.properties.clone()),
            budgets: self.budgets.unwrap_or_default(),
            determinism: context.is_some_and(|context| context.determinism),
            ..Setup::default()
        }
    }

    /// The property that failed, if the file says.
    pub fn violates(&self) -> Option<&str> {
        self.context.as_ref()?.violates.as_deref()
    }

    /// Every text that must read back as it was written.
    fn names(&self) -> impl Iterator<Item = &String> {
        let context = self.context.iter().flat_map(|context| {
            let origin = context.origin.lines().map(|(_, name)| name);
            let selected = context.properties.iter().flatten();
            origin.chain(selected).chain(&context.violates)
        });
        [&self.model, &self.cfg].into_iter().chain(context)
    }
}

impl Origin {
    /// The names that are known, each with its keyword.
    fn lines(&self) -> impl Iterator<Item = (&'static str, &String)> {
        [
            ("package", &self.package),
            ("core", &self.core),
            ("entry", &self.entry),
            ("check", &self.check),
            ("bug", &self.bug),
        ]
        .into_iter()
        .filter_map(|(keyword, name)| Some((keyword, name.as_ref()?)))
    }
}

/// Writes `path` by renaming a finished file over it, so that no reader sees half of it.
fn replace_file(path: &Path, contents: &[u8]) -> io::Result<()> {
    // A rename would replace a link or a device such as /dev/stdout, not write to it.
    if fs::symlink_metadata(path).is_ok_and(|found| !found.is_file()) {
        return fs::write(path, contents);
    }
    let mut partial = tempfile::Builder::new()
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(path.with_file_name(""))?;
    partial.write_all(contents)?;
    partial.persist(path)?;
    Ok(())
}
