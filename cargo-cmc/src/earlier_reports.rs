//! Getting rid of an earlier run's reports, so that they cannot pass for this run's.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use crate::report::DEFAULT_LCOV;
use crate::session::Session;
use crate::workspace;

/// Comes before any work, since a run that is killed has no later chance.
pub fn discard_all(session: &Session, lcov: Option<Option<&Path>>) {
    if let Some(junit) = &session.options.junit {
        discard(junit);
    }
    match lcov {
        Some(Some(path)) => discard(path),
        Some(None) => discard(
            &target_dir(session)
                .join(workspace::OUT_DIR)
                .join(DEFAULT_LCOV),
        ),
        None => {}
    }
}

/// Removes a file. One behind a link, or in a folder that cannot be written, is emptied.
fn discard(path: &Path) {
    if path.is_file() && (path.is_symlink() || fs::remove_file(path).is_err()) {
        // If this fails too, so does the writing of the new report, which then says why.
        let _ = File::create(path);
    }
}

/// Where Cargo cannot read the manifest, this is the place that it would use by default.
fn target_dir(session: &Session) -> PathBuf {
    let options = &session.options;
    let manifest = options.manifest_path.clone().unwrap_or("Cargo.toml".into());
    (options.target_dir.clone())
        .or_else(|| Some(workspace::metadata(session).ok()?.target_directory.into()))
        .or_else(|| std::env::var_os("CARGO_TARGET_DIR").map(PathBuf::from))
        .unwrap_or_else(|| manifest.with_file_name("target"))
}
