//! Which lines of which files a C core is compiled from, as the preprocessor tells it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::Compiler;
use crate::manifest::ManifestPath;
use crate::{Result, SourceFile, View};

/// Our `cmc.h` and the system's headers are left out. `of_model` is all that the model reads.
pub(super) fn source_files(
    compiler: &Compiler,
    sources: &[ManifestPath],
    of_model: &[PathBuf],
) -> Result<Vec<SourceFile>> {
    let (mut listing, with_macros) = (Listing::default(), compiler.with_flags(["-dD"]));
    for source in sources {
        let text = with_macros.preprocess(Path::new(&**source))?;
        listing.read(&String::from_utf8_lossy(&text));
    }
    let mut files = BTreeMap::<_, BTreeSet<_>>::new();
    for (name, lines) in listing.lines {
        // The names that lead to no file are those like `<built-in>`.
        if let Ok(path) = compiler.root.join(name).canonicalize() {
            files.entry(path).or_default().extend(lines);
        }
    }
    let ours = compiler.header_dir.canonicalize().unwrap_or_default();
    files.retain(|path, _| path.parent() != Some(&ours));
    let of_model = BTreeSet::from_iter(of_model.iter().flat_map(|it| it.canonicalize()));
    let file = |(path, lines)| SourceFile {
        is_in_model: of_model.contains(&path),
        path,
        library: None,
        view: View::C {
            lines,
            loop_macros: listing.loop_macros.clone(),
        },
    };
    Ok(files.into_iter().map(file).collect())
}

#[derive(Default)]
struct Listing {
    lines: BTreeMap<String, BTreeSet<usize>>,
    loop_macros: BTreeSet<String>,
}

impl Listing {
    fn read(&mut self, text: &str) {
        let (mut file, mut number, mut system) = (String::new(), 0, BTreeSet::new());
        for line in text.lines() {
            if let Some((next, name, flags)) = marker(line) {
                // What a system's macro expands to has the flag 3 too, but not the 1 of a new file.
                system.extend(flags.starts_with(" 1 3").then(|| name.clone()));
                (file, number) = (name, next);
                continue;
            }
            self.loop_macros.extend(loop_macro(line).map(str::to_owned));
            if !line.trim().is_empty() && !system.contains(&file) {
                self.lines.entry(file.clone()).or_default().insert(number);
            }
            number += 1;
        }
    }
}

/// Reads `# LINE "FILE" FLAGS`, which says where the next line comes from.
fn marker(line: &str) -> Option<(usize, String, &str)> {
    let (number, rest) = line.strip_prefix("# ")?.split_once(" \"")?;
    let (mut name, flags) = rest.rsplit_once('"')?;
    let mut bytes = Vec::new();
    while let Some((plain, escaped)) = name.split_once('\\') {
        bytes.extend(plain.bytes());
        let octal = (escaped.get(..3)).and_then(|it| u8::from_str_radix(it, 8).ok());
        bytes.push(octal.or(escaped.bytes().next())?);
        name = escaped.get(if octal.is_some() { 3 } else { 1 }..)?;
    }
    bytes.extend(name.bytes());
    Some((number.parse().ok()?, String::from_utf8(bytes).ok()?, flags))
}

fn loop_macro(line: &str) -> Option<&str> {
    let (name, rest) = line.strip_prefix("#define ")?.split_once('(')?;
    let body = rest.split_once(')')?.1.trim();
    let keyword = body.split(['(', ' ']).next()?;
    (["for", "while"].contains(&keyword) && body.ends_with(')')).then_some(name)
}
