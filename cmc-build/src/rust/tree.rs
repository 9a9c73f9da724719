//! The packages in a product's build, and which of them a core's crate needs.

use std::collections::{BTreeSet, HashMap};

use super::Cargo;
use crate::{Error, Result, tool};

/// Unlike `cargo metadata`, which resolves the whole workspace, `cargo tree` resolves the packages
/// and features that are selected, as a build does.
pub(super) struct Tree {
    /// A package comes once for each way in which it is built.
    packages: Vec<Package>,
    roots: Vec<Package>,
    dependencies: HashMap<String, Vec<Package>>,
}

#[derive(Clone, Debug)]
pub(super) struct Package {
    pub name: String,
    version: String,
    pub features: Vec<String>,
}

impl Package {
    /// `NAME@VERSION`.
    pub fn spec(&self) -> String {
        format!("{}@{}", self.name, self.version)
    }

    /// Whether a package id names it. An id leaves out a name that ends its URL.
    pub fn has_id(&self, id: &str) -> bool {
        let Self { name, version, .. } = self;
        id.ends_with(&format!("#{name}@{version}")) || id.ends_with(&format!("/{name}#{version}"))
    }
}

impl Tree {
    /// Resolves the build for `target`, or else for the one that Cargo's configuration gives.
    pub fn resolve(cargo: &Cargo, target: Option<&str>) -> Result<Self> {
        let mut command = cargo.command("tree");
        command.args(target.map(|target| format!("--target={target}")));
        command.args(["--edges=normal,build", "--prefix=depth"]);
        command.arg("--format= {f} {p}");
        let lines = tool::run(&mut command, "resolve the package's dependencies")?;
        Self::parse(&String::from_utf8_lossy(&lines))
            .ok_or_else(|| Error::new("cannot read what `cargo tree` printed"))
    }

    fn parse(lines: &str) -> Option<Self> {
        let (mut packages, mut roots, mut path) = (Vec::new(), Vec::new(), Vec::new());
        let mut dependencies = HashMap::<_, Vec<_>>::new();
        for line in lines.lines().filter(|line| !line.is_empty()) {
            let mut words = line.split(' ');
            path.truncate(words.next()?.parse().ok()?);
            let package = Package {
                features: (words.next()?.split_terminator(','))
                    .map(str::to_owned)
                    .collect(),
                name: words.next()?.to_owned(),
                version: words.next()?.strip_prefix('v')?.to_owned(),
            };
            let siblings = match path.last() {
                Some(parent) => dependencies.entry(String::clone(parent)).or_default(),
                None => &mut roots,
            };
            siblings.push(package.clone());
            path.push(package.spec());
            packages.push(package);
        }
        Some(Self {
            packages,
            roots,
            dependencies,
        })
    }

    /// One of the selected packages.
    pub fn root(&self, name: &str) -> Result<&Package> {
        let root = self.roots.iter().find(|package| package.name == name);
        root.ok_or_else(|| Error::new(format!("Cargo does not build `{name}` with these flags")))
    }

    /// A package and then all that it needs, nearest first, with macros and build dependencies.
    pub fn needed_by(&self, first: &Package) -> Vec<Package> {
        let mut needed = vec![first.clone()];
        let mut next = 0;
        while let Some(package) = needed.get(next) {
            for dependency in self.dependencies.get(&package.spec()).into_iter().flatten() {
                let is_same = |it: &Package| it.spec() == dependency.spec();
                if !needed.iter().any(is_same) {
                    needed.push(dependency.clone());
                }
            }
            next += 1;
        }
        needed
    }

    /// The features of each build of a package.
    pub fn features(&self, package: &Package) -> BTreeSet<&[String]> {
        let builds = (self.packages.iter()).filter(|it| it.spec() == package.spec());
        builds.map(|it| &it.features[..]).collect()
    }
}
