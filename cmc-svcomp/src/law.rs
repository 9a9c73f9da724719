//! A law as it is stored: a harness whose provenance comment says how to build it.

use std::path::{Path, PathBuf};

use crate::error::Error;
use crate::files::{self, MIB};
use crate::task::{DataModel, Expected, Property};
use crate::words::words;

/// The version of the harness, its provenance and its interface to the runner.
/// A release opens every format up to its own.
pub(crate) const FORMAT: u32 = 1;
/// The line that opens a provenance comment, and marks a file as the importer's own.
pub(crate) const PROVENANCE: &str = "/* Provenance: written by cargo cmc import-svcomp.";

words! {
    /// Whether `malloc` and `calloc` may return NULL.
    Malloc {
        /// They may, as in C.
        MayFail = "may-fail",
        /// They never do, as in SV-COMP's rules.
        NeverFails = "never-fails",
    }
}

/// An imported law.
#[derive(Clone, Debug)]
pub struct Law {
    /// A C identifier.
    pub name: String,
    /// `harness/NAME.c`.
    pub harness: PathBuf,
    /// The property that it was imported for.
    pub property: Property,
    /// The task's verdict for that property.
    pub task_verdict: Expected,
    /// The verdict that follows for the law, which claims more than one property.
    pub expected: Expected,
    /// The task's data model.
    pub data_model: DataModel,
    /// Whether allocation may fail.
    pub malloc: Malloc,
    /// Whether a signed `<<` that overflows fails the law.
    pub(crate) checks_shifts: bool,
    pub(crate) input_file: String,
    pub(crate) input_sha256: String,
    pub(crate) task_sha256: String,
}

impl Law {
    /// Reads the law called `name` from its harness.
    pub(crate) fn open(name: &str, harness: &Path) -> Result<Self, Error> {
        let bytes = files::read(harness, 16 * MIB)?;
        Self::parse(name, harness, &String::from_utf8_lossy(&bytes))
            .map_err(|message| Error::invalid(harness, message))
    }

    fn parse(name: &str, harness: &Path, text: &str) -> Result<Self, String> {
        let (_, rest) = text
            .split_once(PROVENANCE)
            .ok_or("it has no provenance comment, so the importer did not write it")?;
        let comment = rest.split("*/").next().unwrap_or_default();
        let field = |key: &str| {
            let mut fields = comment
                .lines()
                .filter_map(|line| line.trim().strip_prefix("* ")?.split_once(": "));
            let found = fields
                .find(|field| field.0 == key)
                .map(|field| field.1.trim());
            found.ok_or(format!(
                "its provenance has no `{key}`; import the task again"
            ))
        };
        let format = field("law format")?;
        if !format
            .parse()
            .is_ok_and(|format| (1..=FORMAT).contains(&format))
        {
            return Err(format!(
                "it is in law format {format}, and this release reads up to {FORMAT}; update cargo-cmc"
            ));
        }
        Ok(Self {
            name: name.to_owned(),
            harness: harness.to_owned(),
            property: field("property")?.parse()?,
            task_verdict: field("task's verdict")?.parse()?,
            expected: field("law's expected verdict")?.parse()?,
            data_model: field("data model")?.parse()?,
            malloc: field("malloc")?.parse()?,
            checks_shifts: match field("shift overflow")? {
                "claimed" => true,
                "not claimed" => false,
                other => {
                    return Err(format!(
                        "`{}` is not `claimed` or `not claimed`",
                        other.escape_debug()
                    ));
                }
            },
            input_file: field("input file")?.to_owned(),
            input_sha256: field("input file sha256")?.to_owned(),
            task_sha256: field("task definition sha256")?.to_owned(),
        })
    }

    /// The file that holds the task's text.
    pub(crate) fn task_text(&self) -> PathBuf {
        self.harness
            .with_file_name("svcomp")
            .join(text_file(&self.name, &self.input_file))
    }

    /// What no execution may do, a clause a line.
    pub fn claim(&self) -> Vec<String> {
        let shifts = if self.checks_shifts { ", <<" } else { "" };
        let mut clauses = vec![
            "calls reach_error() or __VERIFIER_error()".to_owned(),
            "frees or dereferences an invalid pointer".to_owned(),
            format!(
                "overflows a signed +, -, *, /{shifts} or unary -, or divides an integer by zero"
            ),
        ];
        if self.property == Property::ValidMemcleanup {
            clauses.push(
                "leaves a heap block live when it returns from main, exits or aborts".to_owned(),
            );
        }
        clauses.push(
            "reads memory that was never written, or orders pointers into different objects"
                .to_owned(),
        );
        clauses
    }

    /// The executions that the claim is about.
    pub fn scope(&self) -> String {
        let allocation = match self.malloc {
            Malloc::MayFail => "may fail",
            Malloc::NeverFails => "never fails",
        };
        format!(
            "for any input, under {}, where allocation {allocation}",
            self.data_model
        )
    }
}

/// The file in `harness/svcomp/` that holds the text of a task's `input_file`.
pub(crate) fn text_file(law: &str, input_file: &str) -> String {
    format!(
        "{law}.{}",
        if input_file.ends_with(".i") { "i" } else { "c" }
    )
}

/// Whether `name` can name a law: a C identifier short enough for a file name.
pub(crate) fn is_law_name(name: &str) -> bool {
    name.len() <= 200
        && name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
