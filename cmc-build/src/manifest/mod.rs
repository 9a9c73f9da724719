//! `[package.metadata.cmc]`, typed and validated.
//!
//! `tables` is the manifest as written, `resolve` checks it and fills in the defaults, and the
//! types here are the result. Names that only a built model knows keep their place in the text,
//! so that [`Manifest::error`] can point at them later.

mod located;
mod misplaced;
mod mutants;
mod resolve;
mod tables;
mod values;

use std::collections::BTreeMap;
use std::fmt::Display;
use std::num::{NonZeroU32, NonZeroU64};
use std::ops::Range;
use std::path::{Path, PathBuf};

use cmc_budgets::{Budgets, Engine};
use serde::{Deserialize, Serialize};
use toml::de::{DeTable, ValueDeserializer};

pub use located::Located;
pub use mutants::{Acceptance, Mutants};
pub use values::{Define, Seconds};

use crate::{Error, Result, suggest};

/// The largest manifest that is read, in bytes.
pub const SIZE_LIMIT: u64 = 16 << 20;

/// What a package says about its cores. Each list is in the order written.
#[derive(Clone, Debug)]
pub struct Manifest {
    /// The `Cargo.toml`.
    pub path: PathBuf,
    /// Its text.
    pub text: String,
    /// Defaults for every check.
    pub budgets: SearchBudgets,
    /// The cores.
    pub cores: Vec<Core>,
    /// The checks. If there are none, each model gets [`Check::by_default`].
    pub checks: Vec<Check>,
    /// The planted bugs.
    pub bugs: Vec<Bug>,
    /// What is mutated.
    pub mutants: Mutants,
    /// The table of imported laws, which `cmc-svcomp` reads.
    pub laws: toml::Table,
}

/// What the environment may do, and what a search may spend.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SearchBudgets {
    /// What the environment may do.
    pub environment: Budgets,
    /// Distinct states; 0 for no limit.
    pub max_states: u64,
    /// Wall time; 0 for no limit.
    pub time: Seconds,
    /// Which exhaustive search runs.
    pub engine: Engine,
    /// Whether states that differ only in the names of interchangeable nodes count as one.
    pub symmetry: bool,
}

/// A path as written, relative to [`Manifest::root`] unless it is absolute.
pub type ManifestPath = Located<String>;

/// A pure core with its model.
#[derive(Clone, Debug)]
pub struct Core {
    /// Its key in `cores`.
    pub name: Located<String>,
    /// Bytes in a message, if set.
    pub msg_max: Option<u16>,
    /// Outputs of one step, if set.
    pub out_max: Option<u16>,
    /// Where it departs from the rules for a plain core.
    pub allowances: Allowances,
    /// How it is built.
    pub language: Language,
}

/// Where a core departs from the rules for a plain one, whose state is flat bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Allowances {
    /// Whether it may allocate, keep pointers and use writable statics.
    pub heap: bool,
    /// The fields and statics that are no part of a state's identity.
    pub ignore: Vec<String>,
    /// Whether memory that no pointer leads to is no violation.
    pub allow_leaks: bool,
    /// The functions that, for the check only, are the model's.
    pub replace: Vec<String>,
}

impl Allowances {
    /// Whether the model's function takes the place of the one with this symbol.
    pub fn replaces(&self, symbol: &str) -> bool {
        self.replace.iter().any(|name| name == symbol)
    }
}

impl Core {
    /// The files of its model.
    pub fn model_files(&self) -> &[ManifestPath] {
        match &self.language {
            Language::C(c) => &c.model,
            Language::Rust(rust) => std::slice::from_ref(&rust.model),
        }
    }
}

/// What a core is written in. A model that is one `.rs` file means Rust.
#[derive(Clone, Debug)]
pub enum Language {
    /// C, or anything that compiles to objects with the C interface.
    C(Box<CCore>),
    /// Rust.
    Rust(RustCore),
}

/// How a C core is built.
#[derive(Clone, Debug)]
pub struct CCore {
    /// The core's files; may be empty if there are `objects`.
    pub sources: Vec<ManifestPath>,
    /// Whether it says `sources = false`, which accepts that there is no twin and no source rule.
    pub sources_waived: bool,
    /// Static libraries that each build of the core includes as they are: names or paths.
    pub archives: Vec<ManifestPath>,
    /// Folders to search for headers.
    pub include: Vec<ManifestPath>,
    /// Macros for the core and the model.
    pub defines: Vec<Define>,
    /// More flags for the core and the model.
    pub cflags: Vec<String>,
    /// More flags for the core alone.
    pub core_cflags: Vec<String>,
    /// The compiler, if not the default.
    pub compiler: Option<Located<String>>,
    /// The model's files.
    pub model: Vec<ManifestPath>,
    /// More header folders for the model.
    pub model_include: Vec<ManifestPath>,
    /// Libraries that the model needs.
    pub model_libs: Vec<String>,
    /// Objects to check in place of compiling `sources`.
    pub ready_made: Option<ReadyMade>,
}

/// Objects that another build system makes.
#[derive(Clone, Debug)]
pub struct ReadyMade {
    /// The objects and archives; never empty.
    pub objects: Vec<ManifestPath>,
    /// The program and arguments that make them; never empty.
    pub build: Option<Located<Vec<String>>>,
}

/// How a Rust core is built.
#[derive(Clone, Debug)]
pub struct RustCore {
    /// The package that holds the core, if not this one.
    pub package: Option<Located<String>>,
    /// The model's file.
    pub model: ManifestPath,
}

/// One search of one model.
#[derive(Clone, Debug)]
pub struct Check {
    /// Its key in `checks`.
    pub name: Located<String>,
    /// An index into [`Manifest::cores`].
    pub core: usize,
    /// A name in the model's table; may be left out where there is one.
    pub model: Option<Located<String>>,
    /// Settings for the core, in the order written.
    pub cfg: Vec<(Located<String>, String)>,
    /// The manifest's budgets, with this check's own over them.
    pub budgets: SearchBudgets,
    /// The properties to check; `None` for all.
    pub properties: Option<Vec<Located<String>>>,
    /// The property that must fail for the check to pass, if any.
    pub violates: Option<Located<String>>,
    /// The number of distinct states that the search must find.
    pub states: Option<Located<u64>>,
    /// The walks to take, if the check is not exhaustive.
    pub simulation: Option<Simulation>,
    /// Whether it runs only when asked for.
    pub slow: bool,
}

impl Check {
    /// Whether each shard takes some of its walks. Only all of them can show that `violates` fails.
    pub fn shares_walks(&self) -> bool {
        self.violates.is_none()
    }

    /// The check that a model gets in a manifest with no `checks`.
    pub fn by_default(manifest: &Manifest, core: usize, name: String, model: String) -> Self {
        let place = &manifest.cores[core].name;
        Self {
            name: place.with(name),
            core,
            model: Some(place.with(model)),
            cfg: Vec::new(),
            budgets: manifest.budgets,
            properties: None,
            violates: None,
            states: None,
            simulation: None,
            slow: false,
        }
    }
}

/// Uniform random walks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Simulation {
    /// How many.
    pub walks: NonZeroU64,
    /// The most states in each.
    pub depth: NonZeroU32,
    /// The seed of the first.
    pub seed: u64,
}

impl Default for Simulation {
    fn default() -> Self {
        Self {
            walks: const { NonZeroU64::new(1000).unwrap() },
            depth: const { NonZeroU32::new(100).unwrap() },
            seed: 0,
        }
    }
}

/// A planted bug.
#[derive(Clone, Debug)]
pub struct Bug {
    /// Its key in `bugs`.
    pub name: Located<String>,
    /// An index into [`Manifest::cores`].
    pub core: usize,
    /// The check that must catch it. `None` only if there are no `checks` and it names none.
    pub check: Option<Located<String>>,
    /// The property that must fail.
    pub violates: Located<String>,
    /// The macros that plant it. For a Rust core, empty means `cfg(cmc_bug = "NAME")`.
    pub defines: Vec<Define>,
    /// Objects with the bug planted.
    pub ready_made: Option<ReadyMade>,
    /// Its check's budgets as it lowers them, with its own limit on states.
    pub budgets: SearchBudgets,
    /// The steps that the simulation may take; `None` if that half is waived.
    pub sim_steps: Option<NonZeroU64>,
}

impl Manifest {
    /// Reads a `Cargo.toml`. One with no `[package.metadata.cmc]` has no cores.
    pub fn read(path: &Path) -> Result<Self> {
        let size = path.metadata().map_err(Error::io("read", path))?.len();
        if size > SIZE_LIMIT {
            let (path, mebibytes) = (path.display(), SIZE_LIMIT >> 20);
            return Err(Error::new(format!(
                "`{path}` is over the limit of {mebibytes} MiB"
            )));
        }
        let text = std::fs::read_to_string(path).map_err(Error::io("read", path))?;
        Self::parse(path, &text)
    }

    /// Reads the text of the `Cargo.toml` at `path`. Opens no file.
    pub fn parse(path: &Path, text: &str) -> Result<Self> {
        let mut manifest = Self {
            path: path.to_owned(),
            text: text.to_owned(),
            budgets: SearchBudgets::default(),
            cores: Vec::new(),
            checks: Vec::new(),
            bugs: Vec::new(),
            mutants: Mutants::default(),
            laws: toml::Table::new(),
        };
        let document = DeTable::parse(text).map_err(|cause| manifest.toml_error(&cause))?;
        if let Some((name, span)) = misplaced::find(document.get_ref()) {
            return Err(manifest
                .error(span, format!("`[{name}]` is never read"))
                .with_help("these tables go under `[package.metadata.cmc]`, in each package"));
        }
        let package = document.get_ref().get("package");
        let table = package.and_then(|it| it.get_ref().get("metadata")?.get_ref().get("cmc"));
        if let Some(table) = table {
            let table = tables::CmcTable::deserialize(ValueDeserializer::from(table.clone()))
                .map_err(|cause| manifest.toml_error(&cause))?;
            manifest.resolve(table)?;
        }
        Ok(manifest)
    }

    /// The bugs that are planted in a core.
    pub fn bugs_of<'a>(&'a self, core: &'a Core) -> impl Iterator<Item = &'a Bug> + Clone {
        let bugs = self.bugs.iter();
        bugs.filter(|bug| self.cores[bug.core].name == core.name)
    }

    /// The package's folder.
    pub fn root(&self) -> &Path {
        match self.path.parent() {
            Some(folder) if folder != Path::new("") => folder,
            _ => Path::new("."),
        }
    }

    /// Where a path in the manifest leads. An error points at the path if nothing is there.
    pub fn existing(&self, path: &ManifestPath) -> Result<PathBuf> {
        let full = self.root().join(&**path);
        let Err(cause) = full.metadata() else {
            return Ok(full);
        };
        let folder = full.parent().and_then(|folder| folder.read_dir().ok());
        let names = folder.into_iter().flatten().flatten();
        let names: Vec<_> = names
            .filter_map(|it| it.file_name().into_string().ok())
            .collect();
        let mut help = "paths are relative to the manifest".to_owned();
        if let Some(name) = full.file_name().filter(|_| !names.is_empty()) {
            help = format!("{help}; {}", suggest(&name.to_string_lossy(), names));
        }
        Err(self
            .error(path.span(), format!("cannot find `{path}`: {cause}"))
            .with_help(help))
    }

    /// An error that points at some of the text.
    pub fn error(&self, span: Range<usize>, message: impl Display) -> Error {
        Error::new(message).at(&self.path, &self.text, span)
    }

    /// The error for a name that refers to no `kind` of thing.
    pub fn unknown<S: AsRef<str>>(
        &self,
        kind: &str,
        name: &Located<String>,
        choices: impl IntoIterator<Item = S>,
    ) -> Error {
        self.error(name.span(), format!("there is no {kind} named `{name}`"))
            .with_help(suggest(name, choices))
    }

    /// The line, counted from 1, on which a span starts.
    pub fn line(&self, span: Range<usize>) -> u32 {
        self.text[..span.start].matches('\n').count() as u32 + 1
    }

    /// Puts serde's message in the words of a manifest.
    fn toml_error(&self, cause: &toml::de::Error) -> Error {
        let message = cause.message();
        let span = cause.span().unwrap_or_default();
        for (prefix, kind) in [("unknown field `", "key"), ("unknown variant `", "value")] {
            let parts = message.strip_prefix(prefix);
            if let Some((name, choices)) = parts.and_then(|it| it.rsplit_once("`, expected")) {
                return self
                    .error(span, format!("unknown {kind} `{name}`"))
                    .with_help(suggest(name, choices.split('`').skip(1).step_by(2)));
            }
        }
        let wordings = BTreeMap::from([
            ("u8", "a whole number from 0 to 255"),
            ("u16", "a whole number"),
            ("u64", "a whole number from 0 up"),
            ("a nonzero u32", "a whole number from 1 up"),
            ("a nonzero u64", "a whole number from 1 up"),
            ("f64", "a number"),
            ("a sequence", "a list"),
            ("a map", "a table"),
        ]);
        match message.rsplit_once(", expected ") {
            Some((found, wanted)) if message.starts_with("invalid ") => {
                let wanted = wordings.get(wanted).unwrap_or(&wanted);
                self.error(span, found)
                    .with_help(format!("write {wanted} here"))
            }
            _ => self.error(span, message.replace("missing field", "missing key")),
        }
    }
}

/// The JSON Schema of `[package.metadata.cmc]`.
#[cfg(feature = "schema")]
pub fn schema() -> schemars::Schema {
    let settings = schemars::generate::SchemaSettings::draft07();
    settings
        .into_generator()
        .into_root_schema_for::<tables::CmcTable>()
}
