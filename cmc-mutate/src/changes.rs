//! The lines that a diff touches.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use cmc_build::{Error, Result, files};
use diffy::patch_set::{FileOperation, ParseOptions, PatchSet};
use diffy::{Line, Patch};

use crate::Mutant;

/// For each file's canonical path, the lines that are new or lie beside one that is gone.
pub struct Changes(BTreeMap<PathBuf, BTreeSet<usize>>);

impl Changes {
    /// Reads a unified diff whose new side is the files as they are now. Its paths start from one
    /// of `folders`.
    pub fn read(diff: &[u8], folders: &[&Path]) -> Result<Self> {
        let text = String::from_utf8_lossy(diff);
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let options = match text.lines().any(|it| it.starts_with("diff --git ")) {
            true => ParseOptions::gitdiff(),
            false => ParseOptions::unidiff(),
        };
        let mut changes = BTreeMap::<_, BTreeSet<_>>::new();
        for patch in PatchSet::parse(&text, options).filter(|_| !text.trim().is_empty()) {
            let patch = patch.map_err(|cause| {
                Error::new(format!("cannot read the diff: {cause}"))
                    .with_help("give the output of `git diff --no-color` or `diff -u`, in UTF-8")
            })?;
            let name = match patch.operation() {
                FileOperation::Delete(_) => continue,
                FileOperation::Create(to) | FileOperation::Modify { modified: to, .. } => to,
                FileOperation::Rename { to, .. } | FileOperation::Copy { to, .. } => to,
            };
            let is_code = [".c", ".h", ".rs", ".inc"]
                .iter()
                .any(|it| name.ends_with(it));
            if let Some(patch) = patch.patch().as_text().filter(|_| is_code) {
                let (path, lines) = locate(name, patch, folders)?;
                changes.entry(path).or_default().extend(lines);
            }
        }
        Ok(Self(changes))
    }

    /// Whether a mutant changes one of the lines.
    pub fn touch(&self, mutant: &Mutant) -> bool {
        let lines = self.0.get(&mutant.source.path);
        lines.is_some_and(|lines| lines.range(mutant.lines()).next().is_some())
    }
}

/// A diff of another version would select the wrong lines without a word, so the text must fit.
fn locate(name: &str, patch: &Patch<str>, folders: &[&Path]) -> Result<(PathBuf, BTreeSet<usize>)> {
    let names = [name.split_once('/').map_or(name, |(_, rest)| rest), name];
    let paths = folders
        .iter()
        .flat_map(|folder| names.map(|it| folder.join(it)));
    let fitting = |path: PathBuf| {
        let lines = touched(patch, &String::from_utf8_lossy(&files::read(&path).ok()?))?;
        Some((path.canonicalize().ok()?, lines))
    };
    paths.into_iter().find_map(fitting).ok_or_else(|| {
        Error::new(format!("the diff's `{name}` does not match any file here"))
            .with_help("its new side must be the files as they are now, as in `git diff main`")
    })
}

fn touched(patch: &Patch<str>, text: &str) -> Option<BTreeSet<usize>> {
    let (actual, mut touched) = (Vec::from_iter(text.lines()), BTreeSet::new());
    for hunk in patch.hunks() {
        // A hunk with no new lines names the one before it.
        let mut number = hunk.new_range().start() + usize::from(hunk.new_range().is_empty());
        let mut lines = hunk.lines().iter().peekable();
        while let Some(line) = lines.next() {
            let (Line::Context(wanted) | Line::Insert(wanted)) = line else {
                if matches!(lines.peek(), None | Some(Line::Context(_))) {
                    touched.extend([number.saturating_sub(1), number]);
                }
                continue;
            };
            (actual.get(number.checked_sub(1)?)?.trim_end() == wanted.trim_end()).then_some(())?;
            touched.extend(matches!(line, Line::Insert(_)).then_some(number));
            number += 1;
        }
    }
    Some(touched)
}
