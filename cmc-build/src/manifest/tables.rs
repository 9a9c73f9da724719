//! `[package.metadata.cmc]` as it is written. The comments here are the JSON Schema's descriptions.

use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroU64};
use std::ops::Range;

use cmc_budgets::*;
use serde::Deserialize;

use super::values::{Seconds, Setting, Strings};
use super::{Located, SearchBudgets};

pub(super) type Name = Located<String>;
pub(super) type Optional<T> = Option<Located<T>>;
pub(super) type Settings = BTreeMap<Name, Setting>;

/// Declares a table that takes the budget keys besides its own.
/// `#[serde(flatten)]` would lose both the keys' places and the check for unknown keys.
macro_rules! with_budgets {
    (
        [$(($field:ident, $type:ty, $name:literal, $_:literal, $default:literal, $role:ident, $about:literal))*]
        $(#[$doc:meta])* struct $table:ident { $($own:tt)* }
    ) => {
        $(#[$doc])*
        #[derive(Default, Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(deny_unknown_fields, rename_all = "kebab-case", expecting = "a table")]
        pub(super) struct $table {
            $($own)*
            $(#[doc = concat!($about, ". Default: ", $default, ".")] pub $field: Optional<$type>,)*
            /// Distinct states at which the search gives up; 0 for no limit.
            pub max_states: Optional<u64>,
            /// Seconds after which the search gives up; 0 for no limit.
            pub time: Optional<Seconds>,
            /// Which exhaustive search runs. Default: auto.
            pub engine: Optional<Engine>,
            /// Counts states that differ only in the names of interchangeable nodes as one.
            pub symmetry: Optional<bool>,
        }

        impl $table {
            /// The budgets that this table sets, and `base` for the rest.
            pub(super) fn over(&self, base: SearchBudgets) -> SearchBudgets {
                fn or<T: Copy>(value: &Optional<T>, base: T) -> T {
                    value.as_deref().copied().unwrap_or(base)
                }
                SearchBudgets {
                    environment: Budgets { $($field: or(&self.$field, base.environment.$field),)* },
                    max_states: or(&self.max_states, base.max_states),
                    time: or(&self.time, base.time),
                    engine: or(&self.engine, base.engine),
                    symmetry: or(&self.symmetry, base.symmetry),
                }
            }

            /// Where it sets one of the environment's budgets, if it does.
            pub(super) fn place_of(&self, key: &str) -> Option<Range<usize>> {
                match key {
                    $($name => self.$field.as_ref().map(Located::span),)*
                    _ => None,
                }
            }
        }
    };
}

/// The `[package.metadata.cmc]` table of a Cargo manifest.
#[derive(Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a table")]
pub(super) struct CmcTable {
    /// Defaults for every check.
    pub budgets: Option<BudgetsTable>,
    /// The pure cores, by name.
    pub cores: Option<BTreeMap<Name, CoreTable>>,
    /// The searches to run, by name. With none, each model gets one at the default budgets.
    pub checks: Option<BTreeMap<Name, CheckTable>>,
    /// The planted bugs that the checks must catch, by name.
    pub bugs: Option<BTreeMap<Name, BugTable>>,
    /// What `cargo cmc mutants` mutates, and which mutants may be missed.
    pub mutants: Option<MutantsTable>,
    /// Imported SV-COMP laws, written by `cargo cmc import-svcomp`.
    #[cfg_attr(feature = "schema", schemars(with = "Option<BTreeMap<String, Law>>"))]
    pub laws: Option<toml::Table>,
}

/// What `cargo cmc mutants` mutates. In a pattern, `*` stands for any text.
#[derive(Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, rename_all = "kebab-case", expecting = "a table")]
pub(super) struct MutantsTable {
    /// Rust: crates that the core depends on, to mutate in place of its own.
    pub crates: Optional<Strings>,
    /// Patterns for the files to mutate. Default: all.
    pub files: Optional<Strings>,
    /// Patterns for files to leave out.
    pub exclude_files: Optional<Strings>,
    /// Patterns for functions to leave out.
    pub exclude_functions: Optional<Strings>,
    /// Mutants that the checks need not catch.
    pub accept: Option<Vec<AcceptTable>>,
}

/// Mutants that may be missed, for one reason.
#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a table")]
pub(super) struct AcceptTable {
    /// Why no property should object to them.
    pub reason: Located<String>,
    /// Patterns of the form `FUNCTION: CHANGE` or `FILE: FUNCTION: CHANGE`.
    pub mutants: Located<Strings>,
}

/// An imported law.
#[cfg(feature = "schema")]
#[derive(schemars::JsonSchema)]
#[schemars(deny_unknown_fields)]
#[expect(dead_code, reason = "only its schema is used")]
struct Law {
    /// The property that it was imported for.
    property: Option<String>,
    /// Stands for where its task lives, so that importing that again replaces this law.
    origin: Option<String>,
    /// A counterexample is its expected result.
    broken: Option<bool>,
}

with_table! {
    with_budgets
    /// Defaults for every check.
    struct BudgetsTable {}
}

/// A core and its model. Paths are relative to the manifest.
#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, rename_all = "kebab-case", expecting = "a table")]
pub(super) struct CoreTable {
    /// The model's C files, one of which has a `main` that calls `cmc_main`; or its `.rs` file.
    pub model: Located<Strings>,
    /// Bytes in a message, record or request: 32 (the default) to 1024.
    pub msg_max: Optional<u16>,
    /// Outputs of one step: 16 (the default) to 4096.
    pub out_max: Optional<u16>,
    /// The core may allocate, keep pointers and use writable statics.
    pub heap: Option<bool>,
    /// With `heap`: fields, as `Type.field`, and statics that are no part of a state's identity.
    pub ignore: Optional<Strings>,
    /// With `heap`: memory that no pointer leads to is no violation.
    pub allow_leaks: Optional<bool>,
    /// Functions that, for the check only, are the model's functions of the same names.
    pub replace: Optional<Strings>,
    /// Rust: the package that holds the core. Default: this one.
    #[serde(rename = "crate")]
    pub package: Optional<String>,
    /// C: the core's files, or `false` to check `objects` without them.
    pub sources: Optional<Strings>,
    /// C: static libraries that are part of the core, as names (`raft`) or paths.
    pub archives: Optional<Strings>,
    /// C: folders to search for headers.
    pub include: Optional<Strings>,
    /// C: macros for the core and the model, as `NAME` or `NAME=VALUE`.
    pub defines: Optional<Strings>,
    /// C: more flags for the core and the model, one to an item.
    pub cflags: Optional<Strings>,
    /// C: more flags for the core alone. None may change the layout of a type that the model reads.
    pub core_cflags: Optional<Strings>,
    /// C: the compiler. Default: `$CC`, or else `cc`.
    pub compiler: Optional<String>,
    /// C: more header folders for the model alone.
    pub model_include: Optional<Strings>,
    /// C: libraries that the model needs, as names (`m`), paths or linker flags.
    pub model_libs: Optional<Strings>,
    /// C: objects or archives from another build system, checked in place of compiling `sources`.
    pub objects: Optional<Strings>,
    /// C: a program and its arguments, run first to make `objects`.
    pub build: Optional<Vec<String>>,
}

with_table! {
    with_budgets
    /// One search of one model.
    struct CheckTable {
        /// The core; optional where there is one.
        pub core: Optional<String>,
        /// A name in the table given to `cmc_main`; optional where there is one.
        pub model: Optional<String>,
        /// Settings for the core.
        pub cfg: Option<Settings>,
        /// The properties to check. Default: all.
        pub properties: Optional<Strings>,
        /// The check passes only if this property fails: a known bug, or an unsafe setting.
        pub violates: Optional<String>,
        /// The number of distinct states; any other count fails the check.
        pub states: Optional<u64>,
        /// `false` takes random walks in place of a full search.
        pub exhaustive: Optional<bool>,
        /// How many walks to take. Default: 1000.
        pub walks: Optional<NonZeroU64>,
        /// The most states in a walk. Default: 100.
        pub depth: Optional<NonZeroU32>,
        /// The seed of the first walk. Default: 0.
        pub seed: Optional<u64>,
        /// Runs only when named, or with `--include-slow`.
        pub slow: Option<bool>,
    }
}

with_table! {
    with_budgets
    /// A planted bug. It may lower its check's budgets, but not raise them.
    struct BugTable {
        /// The macro that plants it. In a Rust core, the default is `cfg(cmc_bug = "NAME")`.
        pub define: Optional<Strings>,
        /// C: objects with the bug planted, from another build system.
        pub objects: Optional<Strings>,
        /// C: a program and its arguments, run first to make `objects`.
        pub build: Optional<Vec<String>>,
        /// The property that must fail.
        #[cfg_attr(feature = "schema", schemars(required))]
        pub violates: Optional<String>,
        /// The check that must catch it; optional where there is one.
        pub check: Optional<String>,
        /// Allowed only if equal to the check's.
        pub cfg: Optional<Settings>,
        /// The steps that the simulation may take. Default: 100 million.
        pub sim_steps: Optional<NonZeroU64>,
        /// `false` waives the simulation, and the report says so.
        pub simulate: Option<bool>,
    }
}
