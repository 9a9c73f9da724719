//! The rules, and a breach of one as the user sees it.

use std::collections::HashSet;
use std::fmt;
use std::path::{Path, PathBuf};

use miette::{Diagnostic, LabeledSpan, MietteDiagnostic, NamedSource, Report};
use serde::{Deserialize, Serialize};

/// A rule that every core keeps.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Hash, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Rule {
    /// It refers to nothing outside itself but `memcpy`, `assert` and their like.
    Call,
    /// It has no writable or thread-local variable.
    Data,
    /// It runs nothing when the program loads or exits.
    Init,
    /// It has no instruction that asks the machine or the kernel.
    Instruction,
    /// It uses no fixed address.
    Address,
    /// Its C has no inline assembly.
    Assembly,
    /// Its C does not use the time of the build.
    Stamp,
    /// Its C adds outputs with `cmc_out_push` alone.
    Out,
}

impl Rule {
    /// The name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Call => "call",
            Self::Data => "data",
            Self::Init => "init",
            Self::Instruction => "instruction",
            Self::Address => "address",
            Self::Assembly => "assembly",
            Self::Stamp => "stamp",
            Self::Out => "out",
        }
    }

    /// How to mend a breach.
    pub fn help(self) -> &'static str {
        match self {
            Self::Call => {
                "do this in the glue and pass the result in an event, or, if it is a pure \
                 function, make its definition part of the core"
            }
            Self::Data => {
                "keep it in the node's state, or make it constant (a C table of pointers needs \
                 `*const`), or write `heap = true` in the core's table to give each node its own statics"
            }
            Self::Init => "do this work in the core's `init`, or in the glue",
            Self::Instruction => {
                "read clocks, randomness and the machine in the glue, and pass the value in an \
                 event or the cfg"
            }
            Self::Address => "let the glue touch the machine's memory, and pass values in events",
            Self::Assembly => "write it in C, or move it to the glue",
            Self::Stamp => "pass the value in the cfg, so that every build is the same core",
            Self::Out => "add each output with `cmc_out_push(out, kind)`, which checks the bound",
        }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// One breach of a rule.
#[derive(Clone, Debug, Deserialize, Eq, Hash, PartialEq, Serialize)]
pub struct Finding {
    /// The rule that is broken.
    pub rule: Rule,
    /// What breaks it.
    pub message: String,
    /// The source file, or the object where that has no debug information.
    pub file: Option<PathBuf>,
    /// The line in `file`, from 1.
    pub line: Option<u32>,
    /// The functions that lead here, outermost first. Empty where there are not at least two.
    pub call_path: Vec<String>,
    /// How to mend it, where that is more than its rule says.
    pub help: Option<String>,
}

impl Finding {
    /// Resolves a relative `file` against the directory in which the core was compiled.
    #[must_use]
    pub fn compiled_in(mut self, directory: &Path) -> Self {
        if self.line.is_some() {
            self.file = self
                .file
                .map(|file| directory.join(file).components().collect());
        }
        self
    }

    /// A diagnostic that shows the source line, where the file can be read.
    pub fn report(&self) -> Report {
        let Some((source, line)) = self.source_line() else {
            return Report::new(self.clone());
        };
        let diagnostic = MietteDiagnostic::new(format!("{} [{}]", self.message, self.rule))
            .with_code(self.code_name())
            .with_help(self.advice())
            .with_label(line);
        Report::new(diagnostic).with_source_code(source)
    }

    fn source_line(&self) -> Option<(NamedSource<String>, LabeledSpan)> {
        let file = self.file.as_ref().filter(|file| file.is_file())?;
        let before = self.line?.checked_sub(1)? as usize;
        let text = String::from_utf8_lossy(&std::fs::read(file).ok()?).into_owned();
        let mut lines = text.split_inclusive('\n');
        let start: usize = lines.by_ref().take(before).map(str::len).sum();
        let line = lines.next()?;
        let start = start + line.len() - line.trim_start().len();
        let span = LabeledSpan::underline(start..start + line.trim().len());
        Some((NamedSource::new(file.display().to_string(), text), span))
    }

    fn code_name(&self) -> String {
        format!("purity::{}", self.rule)
    }

    /// The call path, if there is one, and how to mend the breach.
    pub fn advice(&self) -> String {
        let help = self.help.as_deref().unwrap_or(self.rule.help());
        match self.call_path.as_slice() {
            [] => help.to_owned(),
            path => format!("{help}\ncall path: {}", path.join(" -> ")),
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(f, "{}:{line}: ", file.display())?,
            (Some(file), None) => write!(f, "{}: ", file.display())?,
            (None, _) => {}
        }
        write!(f, "{} [{}]", self.message, self.rule)
    }
}

impl std::error::Error for Finding {}

impl Diagnostic for Finding {
    fn code(&self) -> Option<Box<dyn fmt::Display + '_>> {
        Some(Box::new(self.code_name()))
    }

    fn help(&self) -> Option<Box<dyn fmt::Display + '_>> {
        Some(Box::new(self.advice()))
    }
}

/// Keeps one finding for each rule and source line, in the order of the source.
///
/// A header's fault is otherwise reported by each file that includes it, and one `println!` by
/// each of the hundred things in `std` that it reaches.
pub fn distinct(findings: impl IntoIterator<Item = Finding>) -> Vec<Finding> {
    let mut seen = HashSet::new();
    let mut kept: Vec<Finding> = findings
        .into_iter()
        .filter(|found| {
            let place = found.line.ok_or_else(|| found.message.clone());
            seen.insert((found.rule, found.file.clone(), place))
        })
        .collect();
    kept.sort_by(|a, b| (&a.file, a.line, a.rule).cmp(&(&b.file, b.line, b.rule)));
    kept
}
