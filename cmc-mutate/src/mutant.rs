//! One small change to one file.

use std::ops::{Range, RangeInclusive};

use cmc_build::Edits;
use serde::Serialize;

use crate::Source;

/// The kind of mistake.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Genre {
    /// `<` for `<=`, and the like.
    Boundary,
    /// `>` for `<`, or `!=` for `==`.
    Direction,
    /// A condition is always true, or always false.
    Forced,
    /// One side of `&&` or `||` does not count.
    HalfDropped,
    /// A number is off by one, or a truth value is the other.
    Constant,
    /// A statement is removed.
    Statement,
    /// A write to the disk is left out.
    Write,
    /// A message or a reply is left out.
    Send,
    /// A timer is not set, or not cancelled.
    Timer,
    /// A message goes before the write that it should wait for.
    EarlySend,
    /// A field is not restored after a restart.
    Restore,
}

/// What the changed code is, which decides how a switch between it and the original is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    Expression,
    /// An expression of which only the truth counts.
    Condition,
    Statements,
    /// No switch can stand there.
    Fixed,
}

/// A mistake that could be made.
pub struct Mutant<'a> {
    /// The file.
    pub source: &'a Source,
    /// The function or the constant that it is in.
    pub function: String,
    /// Its kind.
    pub genre: Genre,
    /// The change in words. No other in the same function of the file has the same.
    pub change: String,
    /// The reason that a comment gives for accepting it.
    pub accepted: Option<String>,
    pub(crate) site: Range<usize>,
    /// What takes the place of the site. It has no line break and no comment.
    pub(crate) replacement: String,
    pub(crate) shape: Shape,
    /// The bytes of the function.
    pub(crate) scope: Range<usize>,
}

impl Mutant<'_> {
    /// The lines that it changes, counted from 1.
    pub fn lines(&self) -> RangeInclusive<usize> {
        self.source.line_of(self.site.start)..=self.source.line_of(self.site.end - 1)
    }

    /// The column at which it starts, counted from 1 in characters.
    pub fn column(&self) -> usize {
        let start = self.source.line_around(self.site.start).start;
        self.source.slice(start..self.site.start).chars().count() + 1
    }

    /// `FILE:LINE:COLUMN: FUNCTION: CHANGE`.
    pub fn name(&self) -> String {
        let (file, line, column) = (&self.source.name, *self.lines().start(), self.column());
        format!("{file}:{line}:{column}: {}: {}", self.function, self.change)
    }

    /// `FILE: FUNCTION: CHANGE`, which edits elsewhere do not change.
    pub fn lasting_name(&self) -> String {
        format!("{}: {}: {}", self.source.name, self.function, self.change)
    }

    /// Whether it can be compiled together with others, in a [`Schema`](crate::Schema).
    pub fn can_be_switched(&self) -> bool {
        self.shape != Shape::Fixed
    }

    fn text(&self) -> Vec<u8> {
        let (text, Range { start, end }) = (&self.source.text, self.site.clone());
        [&text[..start], self.replacement.as_bytes(), &text[end..]].concat()
    }

    /// Its file, with this change alone.
    pub fn edits(&self) -> Edits {
        [(self.source.path.clone(), self.text())].into()
    }

    /// The change as a unified diff, which `patch -p1` applies.
    pub fn diff(&self) -> String {
        let (name, text) = (&self.source.name, self.text());
        let patch = diffy::DiffOptions::new()
            .set_context_len(2)
            .set_original_filename(format!("a/{name}"))
            .set_modified_filename(format!("b/{name}"))
            .create_patch_bytes(&self.source.text, &text);
        String::from_utf8_lossy(&patch.to_bytes()).into_owned()
    }
}
