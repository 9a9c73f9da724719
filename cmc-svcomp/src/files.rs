//! Reading within a limit, writing whole, hashing, and scratch folders.

use std::fs;
use std::path::Path;

pub(crate) use cmc_build::files::sha256;
use tempfile::TempDir;

use crate::error::{At, Error};

pub(crate) const MIB: u64 = 1 << 20;

/// Reads a regular file of at most `limit` bytes.
pub(crate) fn read(path: &Path, limit: u64) -> Result<Vec<u8>, Error> {
    let facts = fs::metadata(path).at(path)?;
    if !facts.is_file() {
        return Err(Error::invalid(path, "not a regular file"));
    }
    if facts.len() > limit {
        let message = format!(
            "too large: {} bytes, and the limit is {} MiB",
            facts.len(),
            limit / MIB
        );
        return Err(Error::invalid(path, message));
    }
    fs::read(path).at(path)
}

/// The text of a file's bytes, without a byte-order mark.
pub(crate) fn text<'a>(path: &Path, bytes: &'a [u8]) -> Result<&'a str, Error> {
    let text = str::from_utf8(bytes)
        .map_err(|error| Error::invalid(path, format!("not UTF-8 text: {error}")))?;
    Ok(text.trim_start_matches('\u{feff}'))
}

/// The lines of a text, whichever of LF, CRLF and CR ends them.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.split('\r'))
}

/// Makes `path` hold `bytes`, whole or not at all. Says whether it changed.
pub(crate) fn write(path: &Path, bytes: &[u8]) -> Result<bool, Error> {
    let changes = !read(path, bytes.len() as u64).is_ok_and(|old| old == bytes);
    if changes {
        cmc_build::files::write(path, bytes).map_err(|error| Error::Other(error.to_string()))?;
    }
    Ok(changes)
}

/// A folder that is removed when it is dropped.
pub(crate) fn scratch() -> Result<TempDir, Error> {
    TempDir::with_prefix("cmc-law-").at(std::env::temp_dir())
}
