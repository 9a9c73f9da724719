//! The features that a product's build gives a core's crate.
//!
//! Cargo builds that crate alone for the checker, and would otherwise give it its defaults.

use std::path::Path;

use serde::Deserialize;

use super::Cargo;
use crate::{Error, Result, tool};

/// A package's normal dependencies. Unlike `cargo metadata`, which resolves the whole workspace,
/// `cargo tree` resolves features as a build of this one package does.
pub(super) struct Tree(Vec<Package>);

#[derive(Clone, Debug)]
pub(super) struct Package {
    depth: usize,
    name: String,
    version: String,
    features: Vec<String>,
}

impl Package {
    /// Whether a package id names it. An id leaves out a name that ends its URL.
    pub fn has_id(&self, id: &str) -> bool {
        let Self { name, version, .. } = self;
        id.ends_with(&format!("#{name}@{version}")) || id.ends_with(&format!("/{name}#{version}"))
    }
}

impl Tree {
    pub fn resolve(cargo: &Cargo, manifest_path: &Path) -> Result<Self> {
        let mut command = cargo.command("tree", manifest_path);
        command.args(["--package", &cargo.package, "--target", &cargo.target]);
        command.args(["--edges=normal,no-proc-macro", "--prefix=depth"]);
        command.arg("--format= {f} {p}").args(&cargo.feature_flags);
        let lines = tool::run(&mut command, "resolve the package's dependencies")?;
        let package = |line: &str| {
            let mut words = line.split(' ');
            Some(Package {
                depth: words.next()?.parse().ok()?,
                features: words
                    .next()?
                    .split_terminator(',')
                    .map(str::to_owned)
                    .collect(),
                name: words.next()?.to_owned(),
                version: words.next()?.strip_prefix('v')?.to_owned(),
            })
        };
        let lines = String::from_utf8_lossy(&lines);
        let packages = lines.lines().map(package).collect::<Option<_>>();
        packages.map(Self).ok_or_else(|| unreadable("tree"))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|package| &*package.name)
    }

    /// The package called `first`, and then the others from the root down.
    pub fn nearest(mut self, first: &str) -> Vec<Package> {
        self.0.sort_by_key(|it| (it.name != first, it.depth));
        self.0
    }

    /// The features of a package, if it is in the tree.
    pub fn features(&self, name: &str) -> Option<Vec<String>> {
        let package = self.0.iter().find(|package| package.name == name)?;
        Some(package.features.clone())
    }

    /// The features of a member's own dependencies, as `dependency?/feature`. The rest of the
    /// product may have turned on more than the member asks for.
    pub fn dependency_features(
        &self,
        cargo: &Cargo,
        manifest_path: &Path,
        member: &str,
    ) -> Result<Vec<String>> {
        let mut command = cargo.command("metadata", manifest_path);
        command.args(["--no-deps", "--format-version=1"]);
        let json = tool::run(&mut command, "read the workspace")?;
        let workspace: Workspace =
            serde_json::from_slice(&json).map_err(|_| unreadable("metadata"))?;
        let Some(declared) = workspace.packages.iter().find(|it| it.name == member) else {
            return Err(Error::new(format!(
                "the core's crate `{member}` is not in the workspace"
            ))
            .with_help("add `[workspace]` to the product's manifest, and list it in `members`"));
        };

        // A package's dependencies are listed where it first appears.
        let mut below = self.0.iter().skip_while(|package| package.name != member);
        let depth = below.next().map_or(0, |package| package.depth + 1);
        let below = below.take_while(|package| package.depth >= depth);
        let mut features = Vec::new();
        for package in below.filter(|package| package.depth == depth) {
            let mut keys = declared.dependencies.iter();
            if let Some(key) = keys.find(|it| it.name == package.name && it.kind.is_none()) {
                let key = key.rename.as_ref().unwrap_or(&key.name);
                features.extend(package.features.iter().map(|it| format!("{key}?/{it}")));
            }
        }
        Ok(features)
    }
}

fn unreadable(subcommand: &str) -> Error {
    Error::new(format!("cannot read what `cargo {subcommand}` printed"))
}

#[derive(Deserialize)]
struct Workspace {
    packages: Vec<Member>,
}

#[derive(Deserialize)]
struct Member {
    name: String,
    dependencies: Vec<Dependency>,
}

#[derive(Deserialize)]
struct Dependency {
    name: String,
    rename: Option<String>,
    /// `None` for a normal one.
    kind: Option<String>,
}
