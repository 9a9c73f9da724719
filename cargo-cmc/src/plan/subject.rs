//! One model at one setting, in the engine's terms.

use cmc_build::manifest::{Allowances, Bug, Check, SearchBudgets};
use cmc_build::{Error, Result, suggest};
use cmc_engine::{Budgets, ENGINE_PROPERTY, Engine, Limits, PropertyKind, Search, Setup};

use crate::cli::Overrides;
use crate::cores::BuiltCore;
use crate::session::Session;
use crate::worker::{Explore, ModelFacts};

/// What is searched: a check's model, with the command line's flags over the manifest.
#[derive(Clone)]
pub struct Subject<'a> {
    pub core: &'a BuiltCore<'a>,
    pub check: &'a Check,
    /// The bug that is planted, if any.
    pub bug: Option<&'a Bug>,
    pub model: &'a ModelFacts,
    pub setup: Setup,
    pub limits: Limits,
    pub engine: Engine,
}

impl<'a> Subject<'a> {
    /// Fails if the check names a model or a property that the built code lacks.
    pub fn new(
        session: &Session,
        core: &'a BuiltCore<'a>,
        check: &'a Check,
        budgets: SearchBudgets,
        overrides: &Overrides,
    ) -> Result<Self> {
        let model = model_of(core, check, core.models(session)?)?;
        let manifest = &core.package.manifest;
        let known = || model.properties.iter().map(|property| &property.name);
        let named = check.properties.iter().flatten();
        if let Some(name) = named.clone().find(|name| known().all(|it| *it != ***name)) {
            return Err(manifest.unknown("property", name, known()));
        }
        if model.properties.is_empty() {
            return Err(manifest
                .error(
                    check.name.span(),
                    format!("the model `{}` has no property", model.name),
                )
                .with_help("a search with nothing to check proves nothing: add an invariant"));
        }

        let written = check.cfg.iter().map(|(key, value)| (&**key, value));
        let kept = written.filter(|(key, _)| overrides.cfg.iter().all(|(it, _)| it != *key));
        let settings = kept.chain(overrides.cfg.iter().map(|(key, value)| (key, value)));
        let settings: Vec<_> = settings
            .map(|(key, value)| format!("{key}={value}"))
            .collect();
        let budgets = overrides.over(budgets);
        let subject = Self {
            core,
            check,
            bug: None,
            model,
            setup: Setup {
                cfg: settings.join(","),
                properties: (check.properties.is_some())
                    .then(|| named.map(ToString::to_string).collect()),
                budgets: budgets.environment,
                determinism: true,
                symmetry: budgets.symmetry,
                ..Setup::default()
            },
            limits: Limits {
                max_states: Some(budgets.max_states).filter(|&states| states > 0),
                time: Some(budgets.time.0).filter(|time| !time.is_zero()),
                max_memory: overrides.max_memory,
                workers: overrides.workers,
                ..Limits::default()
            },
            engine: budgets.engine,
        };
        match &check.violates {
            Some(name) if subject.expected_violation().is_none() => {
                let choices = subject.properties().into_iter().chain([ENGINE_PROPERTY]);
                Err(manifest.unknown("checked property", name, choices))
            }
            _ => Ok(subject),
        }
    }

    /// The property that the check's `violates` names, unless a flag has left it unchecked.
    pub fn expected_violation(&self) -> Option<&'a str> {
        let name = self.check.violates.as_ref()?.as_str();
        (name == ENGINE_PROPERTY || self.properties().contains(&name)).then_some(name)
    }

    /// What the manifest and the model's `CmcCore` allow the core, together.
    pub fn allowances(&self) -> Allowances {
        let (mut all, declared) = (self.core.core().allowances.clone(), &self.model.heap);
        if all.heap {
            all.allow_leaks |= declared.allow_leaks;
            all.ignore.retain(|name| !declared.ignore.contains(name));
            all.ignore.extend_from_slice(&declared.ignore);
        }
        all
    }

    /// Checks these properties in place of the check's.
    pub fn select(&mut self, names: &[String]) -> Result<()> {
        let known = || self.model.properties.iter().map(|property| &property.name);
        if let Some(name) = names.iter().find(|name| known().all(|it| it != *name)) {
            let problem = format!("the model `{}` has no property `{name}`", self.model.name);
            return Err(Error::new(problem).with_help(suggest(name, known())));
        }
        self.setup.properties = Some(names.to_vec());
        Ok(())
    }

    /// The properties that are checked, in the model's order.
    pub fn properties(&self) -> Vec<&'a str> {
        let selected = self.setup.properties.as_ref();
        let all = self.model.properties.iter();
        let checked =
            all.filter(|it| it.always || selected.is_none_or(|names| names.contains(&it.name)));
        checked.map(|property| property.name.as_str()).collect()
    }

    /// Whether a property of some kind is checked.
    pub fn checks(&self, kind: PropertyKind) -> bool {
        let (checked, mut all) = (self.properties(), self.model.properties.iter());
        all.any(|it| it.kind == kind && checked.contains(&it.name.as_str()))
    }

    /// Whether the flags left the check's behaviours as the manifest has them.
    pub fn is_as_written(&self) -> bool {
        let mut written: Vec<_> = self
            .check
            .cfg
            .iter()
            .map(|(key, value)| format!("{key}={value}"))
            .collect();
        let mut used: Vec<_> = self.setup.cfg.split_terminator(',').collect();
        written.sort_unstable();
        used.sort_unstable();
        self.bug.is_none()
            && used == written
            && self.setup.symmetry == self.check.budgets.symmetry
            && self.setup.budgets.scope() == self.check.budgets.environment.scope()
    }

    /// The task that searches it.
    pub fn explore(&self, search: Search) -> Explore {
        Explore {
            model: self.model.name.clone(),
            setup: self.setup.clone(),
            search,
            limits: self.limits.clone(),
        }
    }

    /// The budgets and settings, in the manifest's words.
    pub fn scope(&self) -> String {
        scope(
            Some(self.setup.budgets).filter(|_| !self.model.is_direct),
            &self.setup.cfg,
        )
    }
}

/// Budgets and settings in the manifest's words. A direct-action model has no budgets.
pub fn scope(budgets: Option<Budgets>, cfg: &str) -> String {
    let budgets = budgets.map_or("the model's own actions".to_owned(), |it| it.scope());
    if cfg.is_empty() {
        budgets
    } else {
        format!("{budgets}, cfg {cfg}")
    }
}

/// The one of a core's `models` that a check searches.
pub fn model_of<'a>(
    core: &BuiltCore,
    check: &Check,
    models: &'a [ModelFacts],
) -> Result<&'a ModelFacts> {
    let manifest = &core.package.manifest;
    let names = models.iter().map(|model| &model.name);
    match (&check.model, models) {
        (None, [only]) => Ok(only),
        (None, _) => Err(manifest
            .error(
                check.name.span(),
                format!("which model does `{}` search?", check.name),
            )
            .with_help(format!(
                "name one with `model = \"...\"`; {}",
                suggest("", names)
            ))),
        (Some(name), _) => (models.iter().find(|model| model.name == **name))
            .ok_or_else(|| manifest.unknown("model", name, names)),
    }
}
