//! `[package.metadata.cmc.mutants]`.

use super::resolve::items;
use super::tables::MutantsTable;
use super::{Located, Manifest};
use crate::Result;

/// What `cargo cmc mutants` mutates.
#[derive(Clone, Debug, Default)]
pub struct Mutants {
    /// Crates that a Rust core depends on.
    pub crates: Vec<Located<String>>,
    /// Patterns for files; none means all.
    pub files: Vec<Located<String>>,
    /// Patterns for files to leave out.
    pub exclude_files: Vec<Located<String>>,
    /// Patterns for functions to leave out.
    pub exclude_functions: Vec<Located<String>>,
    /// The mutants that may be missed.
    pub accept: Vec<Acceptance>,
}

/// Says that some mutants may be missed.
#[derive(Clone, Debug)]
pub struct Acceptance {
    /// Which.
    pub pattern: Located<String>,
    /// Why; never empty.
    pub reason: String,
}

impl Manifest {
    pub(super) fn mutants(&self, table: MutantsTable) -> Result<Mutants> {
        let mut accept = Vec::new();
        for entry in table.accept.unwrap_or_default() {
            let reason = entry.reason.trim();
            if reason.is_empty() {
                return Err((self.error(entry.reason.span(), "the reason is empty"))
                    .with_help("say why no property should object to these mutants"));
            }
            let patterns = items(&Some(entry.mutants)).into_iter();
            accept.extend(patterns.map(|pattern| Acceptance {
                pattern,
                reason: reason.to_owned(),
            }));
        }
        Ok(Mutants {
            crates: items(&table.crates),
            files: items(&table.files),
            exclude_files: items(&table.exclude_files),
            exclude_functions: items(&table.exclude_functions),
            accept,
        })
    }
}
