//! Many mutants in one build. The term is from Untch, Offutt and Harrold, "Mutation analysis using
//! mutant schemata" (1993).
//!
//! Each place that a mutant changes becomes a switch between its code and the original. The switch
//! asks `cmc_is_mutant`, which the engine answers.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use cmc_build::Edits;

use crate::Mutant;
use crate::mutant::Shape;

/// Files that hold some mutants, each under its position in the list that they were made from.
pub struct Schema {
    /// The files. Every line has the number that it had.
    pub edits: Edits,
    switches: BTreeMap<PathBuf, Vec<Switch>>,
}

struct Switch {
    number: usize,
    /// The bytes of its start, with the mutant's code.
    head: Range<usize>,
    /// The lines of its function.
    lines: Range<usize>,
}

impl Schema {
    /// Each of the mutants must be one that [can be switched](Mutant::can_be_switched).
    pub fn new(mutants: &[&Mutant]) -> Self {
        let mut by_file = BTreeMap::<_, Vec<_>>::new();
        for (number, &mutant) in mutants.iter().enumerate() {
            by_file
                .entry(&mutant.source.path)
                .or_default()
                .push((number, mutant));
        }
        let (mut edits, mut switches) = (Edits::new(), BTreeMap::new());
        for (path, mut mutants) in by_file {
            // Of two at one place, a statement holds an expression.
            mutants.sort_by_key(|(_, it)| {
                (
                    it.site.start,
                    Reverse(it.site.end),
                    it.shape != Shape::Statements,
                )
            });
            let (text, placed) = write(&mutants);
            edits.insert(path.clone(), text);
            switches.insert(path.clone(), placed);
        }
        Self { edits, switches }
    }

    /// The mutants that are nearest to the errors in what a compiler said.
    pub fn blame(&self, said: &str) -> BTreeSet<usize> {
        let nearest = |(file, line, column): (&Path, usize, usize)| {
            let shared = |path: &Path| {
                path.iter()
                    .rev()
                    .zip(file.iter().rev())
                    .take_while(|(a, b)| a == b)
                    .count()
            };
            let (path, switches) = self
                .switches
                .iter()
                .max_by_key(|(path, _)| shared(path))
                .filter(|(path, _)| shared(path) > 0)?;
            let text = &self.edits[path];
            let start: usize = text
                .split_inclusive(|&it| it == b'\n')
                .take(line - 1)
                .map(<[u8]>::len)
                .sum();
            // Only the first byte of a character counts as a column.
            let mut characters = (start..text.len()).filter(|&at| text[at] & 0xc0 != 0x80);
            let at = characters.nth(column - 1)?;
            let distance = |it: &&Switch| at.abs_diff(at.clamp(it.head.start, it.head.end - 1));
            switches
                .iter()
                .filter(|it| it.lines.contains(&line))
                .min_by_key(distance)
        };
        errors(said)
            .filter_map(nearest)
            .map(|it| it.number)
            .collect()
    }
}

/// Whether a compiler found fault with the code, and did not fail for a reason of its own.
pub fn has_compile_error(said: &str) -> bool {
    errors(said).next().is_some()
}

/// Both compilers write `FILE:LINE:COLUMN: error`.
fn errors(said: &str) -> impl Iterator<Item = (&Path, usize, usize)> {
    said.lines().filter_map(|line| {
        let (rest, column) = line.split_once(": error")?.0.rsplit_once(':')?;
        let (file, line) = rest.rsplit_once(':')?;
        let [line, column] = [line, column].map(|it| it.parse().ok().filter(|&it| it > 0));
        Some((Path::new(file), line?, column?))
    })
}

/// The mutants are of one file, each before those within it. One that straddles another's end
/// gets a syntax error in place of a switch, and so is blamed.
fn write(mutants: &[(usize, &Mutant)]) -> (Vec<u8>, Vec<Switch>) {
    let source = mutants[0].1.source;
    let (mut text, mut switches, mut copied) = (Vec::new(), Vec::new(), 0);
    let mut open = Vec::<(usize, &str)>::new();
    let mut advance = |text: &mut Vec<u8>, open: &mut Vec<(usize, &str)>, to: usize| {
        while let Some((end, tail)) = open.pop_if(|(end, _)| *end <= to) {
            text.extend(&source.text[copied..end]);
            text.extend(tail.bytes());
            copied = end;
        }
        text.extend(&source.text[copied..to]);
        copied = to;
    };
    for &(number, mutant) in mutants {
        advance(&mut text, &mut open, mutant.site.start);
        let (mut head, tail) = switch(number, mutant);
        match open.last() {
            Some(&(end, _)) if end < mutant.site.end => head = " ] ".to_owned(),
            _ => open.push((mutant.site.end, tail)),
        }
        switches.push(Switch {
            number,
            head: text.len()..text.len() + head.len(),
            lines: source.line_of(mutant.scope.start)..source.line_of(mutant.scope.end) + 1,
        });
        text.extend(head.bytes());
    }
    advance(&mut text, &mut open, source.text.len());
    (text, switches)
}

/// What comes before the original code, and what after.
fn switch(number: usize, mutant: &Mutant) -> (String, &'static str) {
    let code = &mutant.replacement;
    if mutant.source.is_rust {
        let import = r#"unsafe extern "C" { safe fn cmc_is_mutant(_: u32) -> i32; }"#;
        let branch =
            format!("if ({{ {import} cmc_is_mutant({number}) != 0 }}) {{ {code} }} else {{ ");
        return match mutant.shape {
            Shape::Statements => (format!("{{ {branch}"), " } }"),
            _ => (format!("({branch}"), " })"),
        };
    }
    let test =
        format!("__extension__ ({{ int cmc_is_mutant(unsigned); cmc_is_mutant({number}); }})");
    match mutant.shape {
        Shape::Statements => (format!("{{ if ({test}) {{ {code} }} else {{ "), " } }"),
        Shape::Condition => (format!("({test} ? {code} : !!("), "))"),
        _ => (format!("({test} ? ({code}) : ("), "))"),
    }
}
