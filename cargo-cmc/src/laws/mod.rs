//! Imported SV-COMP laws: how the commands reach `cmc-svcomp`, and its results as events.

mod import;
mod replay;
mod search;
mod verdicts;

use std::path::PathBuf;

use cmc_build::{Error, Result, suggest};
use cmc_svcomp::Builder;

pub use import::{AfterImport, import};
pub use replay::replay;
pub use search::{Purpose, SecondChecker};
pub use verdicts::verdicts;

use crate::partition::Partition;
use crate::plan::Dealer;
use crate::workspace::{Package, Workspace};

/// The laws of one package.
pub struct Laws<'a> {
    package: &'a Package,
    stored: cmc_svcomp::Package,
    builder: Builder,
}

/// A law that is to be searched.
pub struct Selected<'a> {
    laws: &'a Laws<'a>,
    pub name: &'a str,
    pub property: &'a str,
    pub is_broken: bool,
}

impl<'a> Laws<'a> {
    /// Those of each selected package that has any.
    pub fn of(workspace: &'a Workspace) -> Result<Vec<Self>> {
        let open = |package: &'a Package| {
            let stored = cmc_svcomp::Package::open(&package.manifest.path).map_err(Error::new)?;
            Ok(Self {
                package,
                stored,
                builder: builder(workspace),
            })
        };
        workspace
            .packages
            .iter()
            .filter(|package| !package.manifest.laws.is_empty())
            .map(open)
            .collect()
    }

    /// Every law, in the order of packages and names.
    pub fn all(packages: &'a [Self]) -> impl Iterator<Item = Selected<'a>> {
        packages.iter().flat_map(|laws| {
            laws.stored
                .laws()
                .iter()
                .map(move |(name, entry)| Selected {
                    laws,
                    name,
                    property: &entry.property,
                    is_broken: entry.broken,
                })
        })
    }

    /// The laws called `names`, or all of them if there are no names.
    fn named(packages: &'a [Self], names: &[String]) -> Result<Vec<Selected<'a>>> {
        let known = || Self::all(packages).map(|law| law.name);
        if packages.is_empty() {
            return Err(Error::new("there are no laws")
                .with_help("`cargo cmc import-svcomp TASK` imports one"));
        }
        if let Some(name) = names.iter().find(|name| {
            packages
                .iter()
                .all(|laws| !laws.stored.laws().contains_key(*name))
        }) {
            return Err(
                Error::new(format!("there is no law `{name}`")).with_help(suggest(name, known()))
            );
        }
        Ok(Self::all(packages)
            .filter(|law| names.is_empty() || names.iter().any(|name| name == law.name))
            .collect())
    }
}

impl<'a> Selected<'a> {
    pub fn package(&self) -> &'a Package {
        self.laws.package
    }

    pub fn harness(&self) -> PathBuf {
        self.laws.stored.harness(self.name)
    }

    /// Where its counterexample is saved.
    fn folder(&self) -> PathBuf {
        self.package().out_dir.join(format!("law-{}", self.name))
    }
}

/// This shard's part of `laws`. Broken laws are dealt apart, as `check` and `bugs` each take one kind.
pub fn dealt<'a>(
    laws: impl IntoIterator<Item = Selected<'a>>,
    partition: Partition,
) -> Vec<Selected<'a>> {
    let mut dealers = [Dealer::new(partition), Dealer::new(partition)];
    laws.into_iter()
        .filter(|law| dealers[usize::from(law.is_broken)].owns(law.package(), "law", law.name))
        .collect()
}

fn builder(workspace: &Workspace) -> Builder {
    Builder::new(workspace.out_dir.join(".laws"))
}
