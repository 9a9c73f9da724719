//! Keeping Cargo from taking a stale build for a current one.
//!
//! Cargo goes by times alone. So it misses a file that comes back with an old time, as after `mv`,
//! `cp -p` or `tar`, and takes one checkout's build for another's if they share a target folder.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{Error, Result, files};

/// What the builds in one target folder were made from.
#[derive(Serialize, Deserialize)]
pub(super) struct Ledger {
    workspace: PathBuf,
    /// A hash of each source as the last build ended; `None` if it could not be read.
    sources: BTreeMap<PathBuf, Option<String>>,
}

impl Ledger {
    /// Reads the ledger at `path`, and removes `builds` unless Cargo will see each change since.
    pub fn open(path: &Path, workspace: &Path, builds: &Path) -> Result<Self> {
        let read = || serde_json::from_slice::<Self>(&fs::read(path).ok()?).ok();
        let modified = |path: &Path| path.metadata().and_then(|file| file.modified()).ok();
        let last_build = modified(path);
        let is_noticed = |(source, then): (&PathBuf, &Option<String>)| {
            modified(source).is_none_or(|time| Some(time) > last_build) || hash(source) == *then
        };
        let sound =
            read().filter(|it| it.workspace == workspace && it.sources.iter().all(is_noticed));
        if sound.is_none() && builds.exists() {
            fs::remove_dir_all(builds).map_err(Error::io("remove", builds))?;
        }
        Ok(sound.unwrap_or_else(|| Self {
            workspace: workspace.to_owned(),
            sources: BTreeMap::new(),
        }))
    }

    /// Notes the sources as they are now, with `more` among them.
    pub fn save<'a>(
        &mut self,
        path: &Path,
        more: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Result<()> {
        let more = more.into_iter().map(|source| (source.clone(), None));
        self.sources.extend(more);
        for (source, now) in &mut self.sources {
            *now = hash(source);
        }
        // Even an equal file is written, since its time says when the last build was.
        let text = serde_json::to_vec(self).map_err(Error::new)?;
        fs::write(path, text).map_err(Error::io("write", path))
    }
}

fn hash(source: &Path) -> Option<String> {
    fs::read(source).ok().map(files::sha256)
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, SystemTime};

    use super::*;

    #[test]
    fn builds_are_removed_only_where_cargo_would_be_misled() {
        let (old, new) = (
            SystemTime::UNIX_EPOCH,
            SystemTime::now() + Duration::from_secs(3600),
        );
        for (text, time, workspace, is_kept) in [
            ("built", old, "here", true),
            ("edited", new, "here", true),
            ("restored", old, "here", false),
            ("built", old, "elsewhere", false),
        ] {
            let dir = tempfile::tempdir().unwrap();
            let [path, source, builds] =
                ["ledger", "lib.rs", "builds"].map(|it| dir.path().join(it));
            fs::write(&source, "built").unwrap();
            let mut ledger = Ledger::open(&path, Path::new("here"), &builds).unwrap();
            fs::create_dir(&builds).unwrap();
            ledger.save(&path, [&source]).unwrap();

            fs::write(&source, text).unwrap();
            fs::File::open(&source).unwrap().set_modified(time).unwrap();
            Ledger::open(&path, Path::new(workspace), &builds).unwrap();
            assert_eq!(builds.exists(), is_kept, "{text} {workspace}");
        }
    }
}
