//! The headers whose coming or going could change which files a compiler reads.
//!
//! A compiler lists only what it found. It lists neither the places that it tried first, nor
//! what `__has_include` looked for in vain, nor a precompiled header that it passed over.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::cache::Source;
use crate::files;

/// What gcc and clang add to a header's name to find its precompiled form.
const PRECOMPILED: [&str; 2] = ["gch", "pch"];

/// Names such headers in `search_dirs`, and beside those of `sources` that are under `root`.
pub(super) fn rivals(root: &Path, search_dirs: &[PathBuf], sources: &[Source]) -> String {
    let own = sources.iter().filter(|(path, _)| path.starts_with(root));
    let mut folders: BTreeSet<_> = own.filter_map(|(path, _)| path.parent()).collect();
    folders.extend(search_dirs.iter().map(PathBuf::as_path));

    let mut spellings = Vec::new();
    for (path, contents) in sources {
        let above = path.ancestors().skip(1);
        let tails = above.filter_map(|folder| path.strip_prefix(folder).ok());
        spellings.extend(tails.map(Path::to_owned));
        spellings.extend(asked_for(&String::from_utf8_lossy(contents)).map(PathBuf::from));
    }

    let precompiled = |it: &PathBuf| PRECOMPILED.map(|ending| it.with_added_extension(ending));
    spellings.extend(Vec::from_iter(spellings.iter().flat_map(precompiled)));

    let mut text = String::new();
    for folder in folders {
        let entries = folder.read_dir().into_iter().flatten().flatten();
        let mut names: BTreeSet<_> = entries.map(|entry| entry.file_name()).collect();
        // Looking for each spelling in each folder would take thousands of system calls.
        let may_exist = |spelling: &&PathBuf| match spelling.iter().next() {
            Some(first) => names.contains(first) || [".", "..", "/"].iter().any(|it| first == *it),
            None => false,
        };
        let candidates = spellings.iter().filter(may_exist);
        let found: Vec<_> = candidates.filter(|it| folder.join(it).exists()).collect();
        // A macro may stand between `__has_include` and a name.
        names.retain(|name| name.as_encoded_bytes().ends_with(b".h"));
        text += &format!("\n{folder:?} {found:?} {names:?}");
        // A precompiled header is a file, or a folder of them. Making it again can make it fit.
        let is_precompiled = |it: &&PathBuf| {
            PRECOMPILED
                .iter()
                .any(|end| it.extension() == Some(end.as_ref()))
        };
        for path in found
            .into_iter()
            .filter(is_precompiled)
            .map(|it| folder.join(it))
        {
            for file in files::list(&path).iter().chain([&path]) {
                text += &files::version(file).unwrap_or_default();
            }
        }
    }
    text
}

/// The name after each `__has_include` and `__has_embed`.
fn asked_for(text: &str) -> impl Iterator<Item = &str> {
    text.split("__has_").skip(1).filter_map(|rest| {
        let (operator, operand) = rest.lines().next()?.split_once(['"', '<'])?;
        let (name, _) = operand.split_once(['"', '>'])?;
        (operator.starts_with("include") || operator.starts_with("embed")).then_some(name)
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn each_name_that_is_asked_for_is_found(
            asked in prop::collection::vec(("(include|include_next|embed) ?\\( ?", "[a-zé/. ]{1,9}", any::<bool>()), 0..4),
            between in "( \\|\\| |\r?\n#if __has_builtin\\(x\\) && 1 < 2 > 0 && )",
        ) {
            let spell = |(operator, name, quoted): &(String, String, bool)| match quoted {
                true => format!("__has_{operator}\"{name}\"){between}"),
                false => format!("__has_{operator}<{name}>){between}"),
            };
            let text: String = asked.iter().map(spell).collect();
            let names: Vec<_> = asked.iter().map(|(_, name, _)| name).collect();
            prop_assert_eq!(Vec::from_iter(super::asked_for(&text)), names);
        }
    }
}
