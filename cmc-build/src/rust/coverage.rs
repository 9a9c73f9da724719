//! Line counts, from the profiles that code compiled with `-Cinstrument-coverage` leaves.

use std::path::{Path, PathBuf};

use super::Rlibs;
use crate::manifest::Allowances;
use crate::{Result, files};

/// With one unit, no object is left out of the link, and with it the lines that never ran.
const FLAGS: [&str; 2] = ["-Cinstrument-coverage", "-Ccodegen-units=1"];

/// What the counters' runtime needs the real one of, to write them down.
const RUNTIME_NEEDS: [&str; 8] = [
    "getenv", "getpid", "open", "fopen", "fdopen", "fwrite", "fcntl", "mmap",
];

/// The flags for a twin, if it can count.
pub(super) fn flags(rlibs: &Rlibs, allowances: &Allowances) -> Result<&'static [&'static str]> {
    let is_runtime = |it: &PathBuf| it.to_string_lossy().contains("libprofiler_builtins");
    let has_runtime = files::list(&rlibs.target_libdir()?).iter().any(is_runtime);
    let can_write = !RUNTIME_NEEDS.iter().any(|it| allowances.replaces(it));
    Ok(if has_runtime && can_write {
        &FLAGS
    } else {
        &[]
    })
}

/// Forgets the counts of earlier runs, and returns what has a process add its own under `dir`.
pub(super) fn start(dir: &Path) -> Result<Vec<(String, String)>> {
    profiles(dir).iter().try_for_each(|it| files::remove(it))?;
    let pattern = dir.join("counts/%m.profraw").display().to_string();
    Ok(vec![("LLVM_PROFILE_FILE".to_owned(), pattern)])
}

fn profiles(dir: &Path) -> Vec<PathBuf> {
    files::list(&dir.join("counts"))
}

/// The counts for the core's own `sources`. `None` if the twin has left none.
#[cfg(feature = "rust-coverage")]
pub(super) fn line_counts(
    library: &Path,
    sources: &[PathBuf],
) -> Result<Option<crate::LineCounts>> {
    use llvm_profparser::{CoverageMapping, merge_profiles};

    use crate::{Error, LineCounts};

    let profiles = profiles(&library.with_file_name(""));
    if profiles.is_empty() {
        return Ok(None);
    }
    let unreadable = |cause: String| {
        Error::new(format!("cannot read the twin's line counts: {cause}"))
            .with_help("this Rust may be newer than `cargo cmc`")
    };
    let profile = merge_profiles(&profiles).map_err(|it| unreadable(it.to_string()))?;
    let report = CoverageMapping::new(&[library.to_owned()], &profile, false)
        .and_then(|mapping| mapping.generate_report())
        .map_err(|it| unreadable(it.to_string()))?;
    let mut counts = LineCounts::new();
    for (file, regions) in report.files {
        let Some(file) = sources.iter().find(|it| it.ends_with(&file)) else {
            continue;
        };
        let lines = counts.entry(file.clone()).or_default();
        for (region, count) in regions.hits {
            for line in region.line_start..=region.line_end {
                let most = lines.entry(line as u32).or_default();
                *most = (*most).max(count as u64);
            }
        }
    }
    Ok(Some(counts))
}
