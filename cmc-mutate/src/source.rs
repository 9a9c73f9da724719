//! A file that is to be mutated, parsed as the compiler sees it.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::PathBuf;

use cargo_platform::Cfg;
use cmc_build::{Error, Result, SourceFile, View, files};
use tree_sitter::{Parser, Tree};

/// The largest file that is mutated, in bytes.
const SIZE_LIMIT: usize = 4 << 20;

/// A parsed file.
pub struct Source {
    /// Its canonical path.
    pub path: PathBuf,
    /// What reports and diffs call it.
    pub name: String,
    /// Whether the model includes it too.
    pub is_in_model: bool,
    pub(crate) text: Vec<u8>,
    pub(crate) tree: Tree,
    pub(crate) is_rust: bool,
    /// For Rust, the cfgs that hold.
    pub(crate) cfgs: Vec<Cfg>,
    line_starts: Vec<usize>,
}

impl Source {
    /// Reads and parses a file.
    pub fn read(file: &SourceFile, name: String) -> Result<Self> {
        Self::parse(file, name, files::read(&file.path)?)
    }

    /// Parses the text of a file.
    pub fn parse(file: &SourceFile, name: String, text: Vec<u8>) -> Result<Self> {
        if text.len() > SIZE_LIMIT {
            let problem = format!("`{name}` is over the limit of {} MiB", SIZE_LIMIT >> 20);
            return Err(Error::new(problem).with_help("leave it out with `--exclude-file`"));
        }
        let (language, seen, cfgs) = match &file.view {
            View::C { lines, loop_macros } => {
                let mut seen = without_conditionals(&text, lines);
                spell_as_loops(&mut seen, loop_macros);
                (tree_sitter_c::LANGUAGE, seen, None)
            }
            View::Rust { cfgs } => (tree_sitter_rust::LANGUAGE, text.clone(), Some(cfgs)),
        };
        let mut parser = Parser::new();
        parser.set_language(&language.into()).map_err(Error::new)?;
        let tree = parser.parse(&seen, None);
        let line_ends = (1..).zip(&text).filter(|(_, byte)| **byte == b'\n');
        Ok(Self {
            path: file.path.clone(),
            is_in_model: file.is_in_model,
            tree: tree.ok_or_else(|| Error::new(format!("cannot parse `{name}`")))?,
            name,
            is_rust: cfgs.is_some(),
            cfgs: cfgs
                .into_iter()
                .flatten()
                .flat_map(|it| it.parse())
                .collect(),
            line_starts: [0].into_iter().chain(line_ends.map(|it| it.0)).collect(),
            text,
        })
    }

    /// The line of a byte, counted from 1.
    pub(crate) fn line_of(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }

    /// The bytes of the line that holds one.
    pub(crate) fn line_around(&self, offset: usize) -> Range<usize> {
        let line = self.line_of(offset);
        self.line_starts[line - 1]..self.line_starts.get(line).map_or(self.text.len(), |it| *it)
    }
}

/// Blanks out each `#if` and its like, and the branches that have none of the compiled `lines`.
fn without_conditionals(text: &[u8], lines: &BTreeSet<usize>) -> Vec<u8> {
    let mut seen = text.to_vec();
    let (mut branch, mut is_compiled, mut start, mut continues) = (0, false, 0, false);
    let mut blank = |bytes: Range<usize>| {
        let kept = |byte: &&mut u8| **byte != b'\n';
        seen[bytes]
            .iter_mut()
            .filter(kept)
            .for_each(|it| *it = b' ');
    };
    for (number, line) in (1..).zip(text.split_inclusive(|&it| it == b'\n')) {
        let end = start + line.len();
        let unmarked = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
        let directive =
            (unmarked.trim_ascii_start().strip_prefix(b"#")).map(<[u8]>::trim_ascii_start);
        let is_any = |it: &[u8]| {
            [&b"if"[..], b"el", b"endif"]
                .iter()
                .any(|word| it.starts_with(word))
        };
        if continues || directive.is_some_and(is_any) {
            blank(if is_compiled { start..end } else { branch..end });
            (branch, is_compiled) = (end, false);
            continues = line.trim_ascii_end().ends_with(b"\\");
        } else {
            is_compiled |= lines.contains(&number);
        }
        start = end;
    }
    seen
}

/// Writes `while (x)` over each use of a macro that heads a loop, which no parser could read.
fn spell_as_loops(text: &mut [u8], macros: &BTreeSet<String>) {
    let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let mut start = 0;
    while start < text.len() {
        let len = text[start..].iter().take_while(|it| is_in_name(it)).count();
        let name = str::from_utf8(&text[start..start + len]).unwrap_or_default();
        if macros.contains(name)
            && !text[..start].trim_ascii_end().ends_with(b"define")
            && let Some(end) = end_of_arguments(&text[start + len..])
        {
            let call = &mut text[start..start + len + end];
            let head: &[u8] = if call.len() < 8 {
                b"if(x)"
            } else {
                b"while(x)"
            };
            call.fill(b' ');
            call.iter_mut().zip(head).for_each(|(to, from)| *to = *from);
        }
        start += len.max(1);
    }
}

/// How many bytes the parentheses take that some text starts with.
fn end_of_arguments(text: &[u8]) -> Option<usize> {
    text.trim_ascii_start().strip_prefix(b"(")?;
    let mut depth = 0;
    let closes = |&byte: &u8| {
        depth += i32::from(byte == b'(') - i32::from(byte == b')');
        byte == b')' && depth == 0
    };
    text.iter().position(closes).map(|at| at + 1)
}
