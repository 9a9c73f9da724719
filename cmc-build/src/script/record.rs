//! What a build script leaves for `cargo cmc`, so that it checks the object that is linked.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::protocol::watch;
use crate::c::{Compiler, CoreObject};
use crate::manifest::CCore;
use crate::{Environment, Error, Manifest, Result, files};

/// The variable in which a build script names the folder that has a folder for each C core.
pub const CORES_DIR: &str = "CMC_CORES_DIR";

const FILE: &str = "record.json";
/// Cargo watches this file, so removing it has the script run again.
const TRIPWIRE: &str = "current";

/// A C core as a build script compiled it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Record {
    manifest_sha256: String,
    /// Where it was found, which is not where it was written if the target folder has moved.
    #[serde(skip)]
    dir: PathBuf,
    /// The compiler and flags.
    pub compiler: Compiler,
    /// The object that the product links.
    pub object: CoreObject,
}

impl Record {
    pub(super) fn save(
        manifest: &Manifest,
        compiler: Compiler,
        object: CoreObject,
        dir: &Path,
    ) -> Result<()> {
        let record = Self {
            manifest_sha256: files::sha256(&manifest.text),
            dir: dir.to_owned(),
            compiler,
            object,
        };
        let text = serde_json::to_vec(&record).map_err(Error::new)?;
        files::write(&dir.join(FILE), text)?;

        // To Cargo, a file from after the script started has changed already.
        let tripwire = dir.join(TRIPWIRE);
        watch(&tripwire);
        File::create(&tripwire)
            .and_then(|file| file.set_modified(SystemTime::UNIX_EPOCH))
            .map_err(Error::io("write", &tripwire))
    }

    /// Reads the record of a core from the folder that [`CORES_DIR`] names.
    ///
    /// Its compiler will run with the `[env]` that `script` has.
    pub fn load(cores_dir: &Path, core: &str, script: &Environment) -> Result<Self> {
        let dir = cores_dir.join(core);
        let path = dir.join(FILE);
        let mut record: Self = serde_json::from_slice(&files::read(&path)?).map_err(|cause| {
            Error::new(format!("cannot read `{}`: {cause}", path.display()))
                .with_help("`cmc-build` and `cargo-cmc` must be of the same release")
        })?;
        record.compiler.variables = script.configured();
        Ok(Self { dir, ..record })
    }

    /// Whether the object is still what the sources give. If not, the script will run again.
    ///
    /// Cargo goes by times, and so misses a file restored with its old time, a new header
    /// that takes another's place, or another checkout that shares the target folder.
    pub fn confirm(&self, manifest: &Manifest, c: &CCore) -> Result<bool> {
        let rebuild = || CoreObject::build(manifest, c, &self.compiler, &self.dir);
        let is_current = self.manifest_sha256 == files::sha256(&manifest.text)
            && self.compiler.is_current(manifest, &self.dir)
            && rebuild().is_ok_and(|object| object.sha256 == self.object.sha256);
        if !is_current {
            files::remove(&self.dir.join(TRIPWIRE))?;
        }
        Ok(is_current)
    }

    /// Copies the object into `dir`, where no later build can replace it during a check.
    pub fn copy_object(&self, dir: &Path) -> Result<CoreObject> {
        let bytes = files::read(&self.object.path)?;
        if files::sha256(&bytes) != self.object.sha256 {
            return Err(Error::new("the core changed while it was being built")
                .with_help("run the command again"));
        }
        let path = dir.join("core.o");
        let compiled = files::read(&path).ok().as_ref() != Some(&bytes);
        files::write(&path, bytes)?;
        Ok(CoreObject {
            path,
            compiled,
            ..self.object.clone()
        })
    }
}
