//! The checks, by the part of the product that has the parser.

pub mod engine;
pub mod project;
pub mod svcomp;

use std::fs;
use std::path::PathBuf;

use tempfile::TempDir;

thread_local! {
    static SCRATCH: TempDir = TempDir::new().unwrap();
}

/// Writes a file in this thread's scratch folder.
fn write(name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
    let path = SCRATCH.with(|folder| folder.path().join(name));
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, contents).unwrap();
    path
}

/// The text as an editor on Windows saves it, unless it has such marks already.
fn from_windows(text: &str) -> Option<String> {
    (!text.contains(['\r', '\u{feff}'])).then(|| format!("\u{feff}{}", text.replace('\n', "\r\n")))
}
