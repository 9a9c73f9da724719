//! Line counts, from the files that code compiled with `--coverage` leaves beside its object.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::Compiler;
use crate::{Error, LineCounts, Result, files, tool};

/// What has a process write its counts in `dir`, and not where its objects were first made.
pub(super) fn env(compiler: &Compiler, dir: &Path) -> Vec<(String, String)> {
    let dir = &*dir.to_string_lossy();
    // gcc's runtime would expand a `%p` in the prefix, but not in a variable that the prefix names.
    let prefix = if compiler.is_clang {
        dir
    } else {
        "%q{CMC_COUNTS}"
    };
    [
        ("CMC_COUNTS", dir),
        ("GCOV_PREFIX", prefix),
        ("GCOV_PREFIX_STRIP", "9999"),
    ]
    .map(|(name, value)| (name.to_owned(), value.to_owned()))
    .to_vec()
}

/// Forgets the counts of earlier runs.
pub(super) fn reset(objects: &[PathBuf]) -> Result<()> {
    count_files(objects).try_for_each(|file| files::remove(&file))
}

fn count_files(objects: &[PathBuf]) -> impl Iterator<Item = PathBuf> {
    objects.iter().map(|object| object.with_extension("gcda"))
}

/// The counts for the objects' files, our `cmc.h` and the system's headers aside.
pub(super) fn line_counts(compiler: &Compiler, objects: &[PathBuf]) -> Result<LineCounts> {
    let mut command = reader(compiler)?;
    command.arg("--stdout").args(count_files(objects));
    command.current_dir(&compiler.root).env("LC_ALL", "C");
    let listing = tool::run(&mut command, "read the twin's line counts")?;
    let mut counts = LineCounts::new();
    add_listing(
        &String::from_utf8_lossy(&listing),
        &compiler.root,
        &mut counts,
    );
    let ours = [
        &compiler.header_dir,
        Path::new("/cmc"),
        Path::new("/usr/include"),
    ];
    counts.retain(|file, _| !ours.iter().any(|folder| file.starts_with(folder)));
    Ok(counts)
}

/// The format changes between releases, so the reader must come with the compiler.
fn reader(compiler: &Compiler) -> Result<Command> {
    let (names, subcommand, package) = if compiler.is_clang {
        (
            [compiler.ask("-print-prog-name=llvm-cov")?].to_vec(),
            Some("gcov"),
            "llvm",
        )
    } else {
        let versioned = format!("gcov-{}", compiler.ask("-dumpversion")?);
        let beside = compiler
            .program
            .with_file_name("gcov")
            .display()
            .to_string();
        ([versioned, beside, "gcov".to_owned()].to_vec(), None, "gcc")
    };
    let program = names.iter().find_map(|name| which::which(name).ok());
    let mut command = Command::new(program.ok_or_else(|| {
        Error::new(format!(
            "cannot report line coverage without `{}`",
            names[0]
        ))
        .with_help(format!(
            "install it: `apt install {package}`, or `dnf install {package}`"
        ))
    })?);
    command.args(subcommand);
    Ok(command)
}

/// Each line of a listing is `count:number:text`. The count is `-` where there is no code, and
/// `#####` or `=====` for none. Lines numbered 0 are a file's heading.
fn add_listing(listing: &str, root: &Path, counts: &mut LineCounts) {
    let mut file = PathBuf::new();
    for line in listing.lines() {
        let mut fields = line.splitn(3, ':');
        let (Some(count), Some(number), Some(text)) = (fields.next(), fields.next(), fields.next())
        else {
            continue;
        };
        let count = match count.trim().trim_end_matches('*') {
            "#####" | "=====" => Some(0),
            count => count.parse::<u64>().ok(),
        };
        match (number.trim().parse(), count, text.strip_prefix("Source:")) {
            (Ok(0), _, Some(name)) => file = root.join(name).components().collect(),
            (Ok(number @ 1..), Some(count), _) => {
                let total = counts
                    .entry(file.clone())
                    .or_default()
                    .entry(number)
                    .or_default();
                *total = total.saturating_add(count);
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn counts_are_read_whatever_the_source_text(
            lines in prop::collection::vec((prop::option::of(0..3u64), "(Source:)?[0-9:#* a]{0,9}"), 1..9),
        ) {
            let mut listing = "        -:    0:Source:./a: b.c\n        -:    0:Runs:1\n".to_owned();
            let mut expected = LineCounts::new();
            for ((count, text), number) in lines.into_iter().zip(1..) {
                let shown = count.map_or("-", |count| ["#####", "1*", "2"][count as usize]);
                listing += &format!("{shown:>9}:{number:>5}:{text}\n");
                if let Some(count) = count {
                    expected.entry("/package/a: b.c".into()).or_default().insert(number, count);
                }
            }
            let mut counts = LineCounts::new();
            add_listing(&listing, Path::new("/package"), &mut counts);
            prop_assert_eq!(counts, expected);
        }
    }
}
