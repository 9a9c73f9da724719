//! Writing and hashing files.

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::{Error, Result};

/// Replaces a file whole or not at all, and makes its folder. Leaves an equal file untouched.
pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let contents = contents.as_ref();
    match fs::symlink_metadata(path) {
        // Renaming over a link or a device such as `/dev/stdout` would destroy it.
        Ok(old) if !old.is_file() => {
            return fs::write(path, contents).map_err(Error::io("write", path));
        }
        Ok(_) if fs::read(path).is_ok_and(|old| old == contents) => return Ok(()),
        _ => {}
    }
    let folder = path.parent().unwrap_or(path);
    create_dir(folder)?;
    let replace = || {
        let mut partial = tempfile::Builder::new()
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(folder)?;
        partial.as_file_mut().write_all(contents)?;
        partial.persist(path)?;
        Ok(())
    };
    replace().map_err(Error::io("write", path))
}

/// Reads a file.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).map_err(Error::io("read", path))
}

/// What is in a folder, in order. A folder that cannot be read has nothing.
pub fn list(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// Makes a folder and its parents.
pub fn create_dir(path: &Path) -> Result<()> {
    fs::create_dir_all(path).map_err(Error::io("create", path))
}

/// Removes a file, if it is there.
pub fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(cause) if cause.kind() != std::io::ErrorKind::NotFound => {
            Err(Error::io("remove", path)(cause))
        }
        _ => Ok(()),
    }
}

/// Text that changes whenever a program is replaced. Hashing a compiler would take too long.
pub(crate) fn version(program: &Path) -> Result<String> {
    let file = program.metadata().map_err(Error::io("read", program))?;
    let stat = (file.ino(), file.len(), file.ctime(), file.ctime_nsec());
    Ok(format!("{stat:?}"))
}

/// The SHA-256 of some bytes, in hexadecimal.
pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}
