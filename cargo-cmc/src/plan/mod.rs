//! From the manifests and the names on the command line to the work of this run.

mod subject;

use std::collections::BTreeMap;

use cmc_build::manifest::{Bug, Check};
use cmc_build::{Error, Result, files, suggest};

pub use subject::{Subject, model_of, scope};

use crate::cores::BuiltCore;
use crate::partition::Partition;
use crate::report::Shard;
use crate::session::Session;
use crate::worker::ModelFacts;
use crate::workspace::{Package, Workspace};

/// Which checks or bugs a command asks for.
#[derive(Clone, Copy)]
pub enum Wanted<'a> {
    None,
    /// For checks, all but the slow ones unless those are included.
    All {
        slow: bool,
    },
    Named(&'a [String]),
}

impl<'a> Wanted<'a> {
    pub fn new(names: &'a [String], slow: bool) -> Self {
        if names.is_empty() {
            Self::All { slow }
        } else {
            Self::Named(names)
        }
    }

    pub fn includes(self, name: &str, is_slow: bool) -> bool {
        match self {
            Self::None => false,
            Self::All { slow } => slow || !is_slow,
            Self::Named(names) => names.iter().any(|it| it == name),
        }
    }

    /// Fails on a name that is not among `known`.
    pub fn require_known<S: AsRef<str>>(self, kind: &str, known: &[S]) -> Result<()> {
        let names = if let Self::Named(names) = self {
            names
        } else {
            &[]
        };
        match names
            .iter()
            .find(|name| known.iter().all(|it| it.as_ref() != *name))
        {
            Some(name) => Err(Error::new(format!("there is no {kind} named `{name}`"))
                .with_help(suggest(name, known))),
            None => Ok(()),
        }
    }
}

/// What a command asks for.
#[derive(Clone, Copy)]
pub struct Selection<'a> {
    pub checks: Wanted<'a>,
    pub bugs: Wanted<'a>,
}

impl Selection<'_> {
    /// The cores that the selected work needs, as packages and positions in them.
    /// Refuses names that the manifests alone show to be wrong, before anything is built.
    pub fn cores<'w>(&self, workspace: &'w Workspace) -> Result<Vec<(&'w Package, usize)>> {
        let manifests = || workspace.packages.iter().map(|package| &package.manifest);
        let bugs: Vec<_> = manifests()
            .flat_map(|it| &it.bugs)
            .map(|bug| &bug.name)
            .collect();
        self.bugs.require_known("bug", &bugs)?;
        if manifests().all(|it| it.cores.is_empty() || !it.checks.is_empty()) {
            let checks = manifests()
                .flat_map(|it| &it.checks)
                .map(|check| &check.name);
            self.checks
                .require_known("check", &checks.collect::<Vec<_>>())?;
        }

        let mut cores = Vec::new();
        for package in &workspace.packages {
            let manifest = &package.manifest;
            let every_core = match self.checks {
                Wanted::None => false,
                Wanted::All { .. } => true,
                Wanted::Named(_) => manifest.checks.is_empty(),
            };
            let is_needed = |&index: &usize| {
                every_core
                    || self.written_checks(package, index).next().is_some()
                    || self.written_bugs(package, index).next().is_some()
            };
            cores.extend(
                (0..manifest.cores.len())
                    .filter(is_needed)
                    .map(|it| (package, it)),
            );
        }
        Ok(cores)
    }

    /// The selected checks that the manifest gives a core.
    pub fn written_checks<'p>(
        &self,
        package: &'p Package,
        core: usize,
    ) -> impl Iterator<Item = &'p Check> {
        let checks = package.manifest.checks.iter();
        checks.filter(move |check| {
            check.core == core && self.checks.includes(&check.name, check.slow)
        })
    }

    /// The selected bugs of a core.
    pub fn written_bugs<'p>(
        &self,
        package: &'p Package,
        core: usize,
    ) -> impl Iterator<Item = &'p Bug> {
        let bugs = package.manifest.bugs.iter();
        bugs.filter(move |bug| bug.core == core && self.bugs.includes(&bug.name, false))
    }
}

/// A check of a built core.
pub struct PlannedCheck<'a> {
    pub core: &'a BuiltCore<'a>,
    pub check: Check,
}

/// A bug with the check that must catch it.
pub struct PlannedBug<'a> {
    pub core: &'a BuiltCore<'a>,
    pub check: Check,
    pub bug: &'a Bug,
}

/// The selected work, in the order of the manifests.
pub struct Plan<'a> {
    pub checks: Vec<PlannedCheck<'a>>,
    pub bugs: Vec<PlannedBug<'a>>,
}

impl<'a> Plan<'a> {
    /// The work on `cores`. `complete` says that no core was left out for failing to build.
    pub fn new(
        session: &Session,
        selection: &Selection,
        cores: &'a [BuiltCore<'a>],
        complete: bool,
    ) -> Result<Self> {
        let mut plan = Self {
            checks: Vec::new(),
            bugs: Vec::new(),
        };
        let mut names = Vec::new();
        for core in cores {
            let checks = checks_of(session, core)?;
            names.extend(checks.iter().map(|check| check.name.to_string()));
            for bug in selection.written_bugs(core.package, core.index) {
                let check = check_for(core.package, bug, &checks)?.clone();
                plan.bugs.push(PlannedBug { core, check, bug });
            }
            let wanted = checks
                .into_iter()
                .filter(|it| selection.checks.includes(&it.name, it.slow));
            plan.checks
                .extend(wanted.map(|check| PlannedCheck { core, check }));
        }
        if complete {
            selection.checks.require_known("check", &names)?;
        }
        Ok(plan)
    }

    /// Keeps this shard's part. `is_spread` says which checks every shard takes some walks of.
    pub fn restrict(&mut self, partition: Partition, is_spread: impl Fn(&Check) -> bool) {
        let mut dealer = Dealer::new(partition);
        self.checks.retain(|it| {
            is_spread(&it.check) || dealer.owns(it.core.package, "check", &it.check.name)
        });
        self.bugs
            .retain(|it| dealer.owns(it.core.package, "bug", &it.bug.name));
    }

    /// Names all the work, before it is split, and the code that it is done on.
    pub fn shard(&self, session: &Session, cores: &[BuiltCore], partition: Partition) -> Shard {
        let mut text = format!(
            "{} {:?}",
            session.options.profile,
            session.repeat.search_flags()
        );
        let checks = self
            .checks
            .iter()
            .map(|it| (it.core, "check", &it.check.name));
        for (core, kind, name) in
            checks.chain(self.bugs.iter().map(|it| (it.core, "bug", &it.bug.name)))
        {
            text += &format!("\n{} {kind} {name}", core.package.name);
        }
        let manifests: BTreeMap<_, _> = cores
            .iter()
            .map(|it| (&it.package.name, &it.package.manifest.text))
            .collect();
        text.extend(manifests.into_values().map(files::sha256));
        text.extend(
            cores
                .iter()
                .map(|core| core.shipping.identity().code.as_str()),
        );
        for core in cores {
            let model = core.core().model_files();
            let read = |file| files::read(&core.package.manifest.existing(file)?);
            text.extend(model.iter().flat_map(read).map(files::sha256));
        }
        Shard {
            partition,
            plan: files::sha256(text),
        }
    }
}

/// Deals items out to the shards. Each shard must offer it the same ones in the same order.
pub struct Dealer {
    partition: Partition,
    dealt: usize,
}

impl Dealer {
    pub fn new(partition: Partition) -> Self {
        Self {
            partition,
            dealt: 0,
        }
    }

    /// Whether the next item falls to this shard.
    pub fn owns(&mut self, package: &Package, kind: &str, name: &str) -> bool {
        self.dealt += 1;
        self.partition
            .owns(self.dealt - 1, &format!("{} {kind} {name}", package.name))
    }
}

/// All the checks of a core: those written or, if the manifest has none, one for each model.
pub fn checks_of(session: &Session, core: &BuiltCore) -> Result<Vec<Check>> {
    let manifest = &core.package.manifest;
    if !manifest.checks.is_empty() {
        return Ok(manifest
            .checks
            .iter()
            .filter(|it| it.core == core.index)
            .cloned()
            .collect());
    }
    let by_default = |model: &String| {
        let core_name = &*core.core().name;
        // Two cores may well give their models one name.
        let is_clear = manifest.cores.len() == 1 || model == core_name;
        let name = if is_clear {
            model.clone()
        } else {
            format!("{core_name}.{model}")
        };
        Check::by_default(manifest, core.index, name, model.clone())
    };
    Ok(core
        .models(session)?
        .iter()
        .map(|model| by_default(&model.name))
        .collect())
}

/// The models of a core that none of its checks searches, slow ones included.
pub fn unused_models<'a>(session: &Session, core: &'a BuiltCore) -> Result<Vec<&'a ModelFacts>> {
    let (models, checks) = (core.models(session)?, checks_of(session, core)?);
    let used = checks
        .iter()
        .flat_map(|check| model_of(core, check, models));
    let used: Vec<_> = used.map(|model| &model.name).collect();
    Ok(Vec::from_iter(
        models.iter().filter(|it| !used.contains(&&it.name)),
    ))
}

fn check_for<'c>(package: &Package, bug: &Bug, checks: &'c [Check]) -> Result<&'c Check> {
    let manifest = &package.manifest;
    let names = checks.iter().map(|check| &check.name);
    match (&bug.check, checks) {
        (None, [only]) => Ok(only),
        (None, _) => Err(manifest
            .error(
                bug.name.span(),
                format!("which check must catch `{}`?", bug.name),
            )
            .with_help("there is one for each model: name one with `check = \"...\"`")),
        (Some(name), _) => (checks.iter().find(|check| check.name == *name))
            .ok_or_else(|| manifest.unknown("check", name, names)),
    }
}
