//! The rules that a manifest must keep, beyond the types of its values.

use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::ops::{Range, RangeInclusive};

use cmc_budgets::{KEYS, Role};

use super::tables::{BugTable, CheckTable, CmcTable, CoreTable, Name, Optional, Settings};
use super::values::Strings;
use super::{
    Allowances, Bug, CCore, Check, Core, Define, Language, Located, Manifest, ReadyMade, RustCore,
    SearchBudgets, Simulation,
};
use crate::Result;

const BUG_MAX_STATES: u64 = 10_000_000;
const BUG_SIM_STEPS: NonZeroU64 = NonZeroU64::new(100_000_000).unwrap();
const LONGEST_NAME: usize = 100;

impl Manifest {
    pub(super) fn resolve(&mut self, table: CmcTable) -> Result<()> {
        let defaults = table.budgets.unwrap_or_default();
        self.budgets = defaults.over(SearchBudgets::default());
        self.mutants = self.mutants(table.mutants.unwrap_or_default())?;
        self.laws = table.laws.unwrap_or_default();
        for (name, core) in in_written_order(table.cores) {
            self.cores.push(self.core(name, core)?);
        }
        let mut checks_by_name = BTreeMap::new();
        for (name, check) in in_written_order(table.checks) {
            let place_of = |key: &str| check.place_of(key).or(defaults.place_of(key));
            self.require_consistent(check.over(self.budgets), place_of)?;
            let check = self.check(name, check)?;
            checks_by_name.insert(check.name.clone(), self.checks.len());
            self.checks.push(check);
        }
        if self.checks.is_empty() {
            self.require_consistent(self.budgets, |key| defaults.place_of(key))?;
        }
        for (name, bug) in in_written_order(table.bugs) {
            self.bugs.push(self.bug(name, bug, &checks_by_name)?);
        }
        Ok(())
    }

    fn core(&self, name: Name, table: CoreTable) -> Result<Core> {
        self.require_plain(&name)?;
        let (msg_max, out_max) = (cmc_sys::CMC_MSG_MAX, cmc_sys::CMC_OUT_MAX);
        Ok(Core {
            msg_max: self.within(&table.msg_max, msg_max..=cmc_sys::CMC_MSG_LIMIT)?,
            out_max: self.within(&table.out_max, out_max..=cmc_sys::CMC_OUT_LIMIT)?,
            allowances: self.allowances(&table)?,
            language: self.language(&name, table)?,
            name,
        })
    }

    fn allowances(&self, table: &CoreTable) -> Result<Allowances> {
        let heap = table.heap.unwrap_or(false);
        let allow_leaks = table.allow_leaks.as_ref().filter(|is_set| ***is_set);
        if !heap {
            let keys = [
                ("ignore", span(&table.ignore)),
                ("allow-leaks", allow_leaks.map(Located::span)),
            ];
            self.forbid("has no effect without `heap = true`", keys)?;
        }
        let is_field = |name: &str| {
            name.split('.').all(|part| !part.is_empty())
                && !name.contains(|c: char| c == ',' || c.is_whitespace() || c.is_control())
        };
        Ok(Allowances {
            heap,
            allow_leaks: allow_leaks.is_some(),
            ignore: self.names(&table.ignore, is_field, "a static or a `Type.field`")?,
            replace: self.names(&table.replace, is_identifier, "a function's symbol")?,
        })
    }

    /// The different items of a list, each of which must be the `kind` of name that `is_valid` takes.
    fn names(
        &self,
        list: &Optional<Strings>,
        is_valid: fn(&str) -> bool,
        kind: &str,
    ) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for name in items(list) {
            if !is_valid(&name) {
                return Err(self.error(name.span(), format!("{:?} is not {kind}", *name)));
            }
            if !names.contains(&*name) {
                names.push(name.to_string());
            }
        }
        Ok(names)
    }

    fn language(&self, name: &Name, table: CoreTable) -> Result<Language> {
        let model = table.model.items();
        if model.is_empty() {
            return Err(self.error(table.model.span(), "`model` names no file"));
        }
        if let Some(file) = model.iter().find(|file| file.ends_with(".rs")) {
            if model.len() > 1 {
                return Err(self.error(table.model.span(), "a Rust model is one `.rs` file"));
            }
            self.forbid(
                "is for C cores, and this model is in Rust",
                [
                    ("sources", span(&table.sources)),
                    ("archives", span(&table.archives)),
                    ("include", span(&table.include)),
                    ("defines", span(&table.defines)),
                    ("cflags", span(&table.cflags)),
                    ("core-cflags", span(&table.core_cflags)),
                    ("compiler", span(&table.compiler)),
                    ("model-include", span(&table.model_include)),
                    ("model-libs", span(&table.model_libs)),
                    ("objects", span(&table.objects)),
                    ("build", span(&table.build)),
                    ("msg-max", span(&table.msg_max)),
                    ("out-max", span(&table.out_max)),
                ],
            )?;
            return Ok(Language::Rust(RustCore {
                package: table.package,
                model: file.clone(),
            }));
        }
        self.forbid(
            "is for Rust cores, whose model is a `.rs` file",
            [("crate", span(&table.package))],
        )?;
        let sources = items(&table.sources);
        let ready_made = self.ready_made(&table.objects, &table.build)?;
        if sources.is_empty() && ready_made.is_none() {
            return Err(self
                .error(name.span(), format!("core `{name}` has no code"))
                .with_help("list its C files in `sources`, or its objects in `objects`"));
        }
        let texts = |list| items(list).iter().map(Located::to_string).collect();
        Ok(Language::C(Box::new(CCore {
            sources,
            sources_waived: matches!(table.sources.as_deref(), Some(Strings::False)),
            archives: items(&table.archives),
            include: items(&table.include),
            defines: self.defines(&table.defines)?,
            cflags: texts(&table.cflags),
            core_cflags: texts(&table.core_cflags),
            compiler: table.compiler.clone(),
            model,
            model_include: items(&table.model_include),
            model_libs: texts(&table.model_libs),
            ready_made,
        })))
    }

    fn check(&self, name: Name, table: CheckTable) -> Result<Check> {
        self.require_plain(&name)?;
        let core = match &table.core {
            Some(core) => (self.cores.iter().position(|it| it.name == *core))
                .ok_or_else(|| self.unknown("core", core, self.cores.iter().map(|it| &it.name)))?,
            None => self.only_core(&name, "name it with `core = \"...\"`")?,
        };
        let simulation = if table.exhaustive.as_deref() == Some(&false) {
            let states = [("states", span(&table.states))];
            self.forbid("needs an exhaustive check: walks count no states", states)?;
            let default = Simulation::default();
            Some(Simulation {
                walks: table.walks.as_deref().copied().unwrap_or(default.walks),
                depth: table.depth.as_deref().copied().unwrap_or(default.depth),
                seed: table.seed.as_deref().copied().unwrap_or(default.seed),
            })
        } else {
            self.forbid(
                "has no effect without `exhaustive = false`",
                [
                    ("walks", span(&table.walks)),
                    ("depth", span(&table.depth)),
                    ("seed", span(&table.seed)),
                ],
            )?;
            None
        };
        if let Some(list) = table.properties.as_ref().filter(|it| it.items().is_empty()) {
            return Err(self
                .error(list.span(), "there is no property to check")
                .with_help("name some, or leave `properties` out to check them all"));
        }
        if table.violates.is_some() {
            let states = [("states", span(&table.states))];
            self.forbid(
                "cannot go with `violates`: the search stops at the violation",
                states,
            )?;
        }
        Ok(Check {
            name,
            core,
            budgets: table.over(self.budgets),
            model: table.model,
            cfg: self.settings(table.cfg)?,
            properties: table.properties.map(|list| list.items()),
            violates: table.violates,
            states: table.states,
            simulation,
            slow: table.slow.unwrap_or(false),
        })
    }

    fn bug(&self, name: Name, table: BugTable, checks: &BTreeMap<Name, usize>) -> Result<Bug> {
        self.require_plain(&name)?;
        let passing = Vec::from_iter(self.checks.iter().filter(|it| it.violates.is_none()));
        let check = match (&table.check, &self.checks[..]) {
            (_, []) => None,
            (None, [only]) => Some(only),
            (None, _) if passing.len() == 1 => Some(passing[0]),
            (None, _) => {
                return Err(self
                    .error(name.span(), format!("which check must catch `{name}`?"))
                    .with_help("there are several: name one with `check = \"...\"`"));
            }
            (Some(check), all) => match checks.get(check) {
                Some(&index) => Some(&all[index]),
                None => return Err(self.unknown("check", check, checks.keys())),
            },
        };
        if let Some(check) = check.filter(|check| check.violates.is_some()) {
            let problem = format!(
                "`{}` has `violates`, so it cannot catch the bug `{name}`",
                check.name
            );
            return Err(self
                .error(table.check.as_ref().unwrap_or(&name).span(), problem)
                .with_help("a bug needs a check in which nothing fails without the bug"));
        }
        let core = match check {
            Some(check) => check.core,
            None => self.only_core(&name, "add a check for it, and name that with `check`")?,
        };
        let Some(violates) = table.violates.clone() else {
            return Err(self
                .error(name.span(), format!("bug `{name}` has no `violates`"))
                .with_help("name the property that it must break"));
        };
        let inherited = check.map_or(self.budgets, |check| check.budgets);
        self.require_vouching(&table, inherited, check)?;

        let defines = self.defines(&table.define)?;
        let ready_made = self.ready_made(&table.objects, &table.build)?;
        match &self.cores[core].language {
            Language::Rust(_) => {
                self.forbid("is for C cores", [("objects", span(&table.objects))])?
            }
            Language::C(c)
                if ready_made.is_none() && (defines.is_empty() || c.sources.is_empty()) =>
            {
                return Err(self
                    .error(name.span(), format!("nothing plants the bug `{name}`"))
                    .with_help("give it a `define` that the core's `sources` test, or `objects`"));
            }
            Language::C(_) => {}
        }
        let simulate = table.simulate.unwrap_or(true);
        if !simulate {
            let steps = [("sim-steps", span(&table.sim_steps))];
            self.forbid("has no effect with `simulate = false`", steps)?;
        }
        let sim_steps = table.sim_steps.as_deref().copied().unwrap_or(BUG_SIM_STEPS);
        Ok(Bug {
            name,
            core,
            check: table.check.clone().or(check.map(|it| it.name.clone())),
            violates,
            defines,
            ready_made,
            budgets: table.over(SearchBudgets {
                max_states: BUG_MAX_STATES,
                ..inherited
            }),
            sim_steps: simulate.then_some(sim_steps),
        })
    }

    /// A bug vouches for its check only if its behaviours are among the check's.
    fn require_vouching(
        &self,
        bug: &BugTable,
        base: SearchBudgets,
        check: Option<&Check>,
    ) -> Result<()> {
        let help = "a bug vouches for its check: change the check, or add one for this bug";
        let own = bug.over(base).environment;
        if let Some(key) = KEYS
            .iter()
            .find(|key| !key.is_within(&own, &base.environment))
        {
            let reason = match key.role {
                Role::Amount | Role::Cap => "is higher than in the bug's check",
                Role::Setting => "allows behaviours that the bug's check does not",
            };
            let forbidden = self.forbid(reason, [(key.name, bug.place_of(key.name))]);
            forbidden.map_err(|error| error.with_help(help))?;
        }
        let checks_cfg = check.iter().flat_map(|check| &check.cfg);
        let checks_cfg: BTreeMap<_, _> = checks_cfg.map(|(key, value)| (key, value)).collect();
        let cfg = (bug.cfg.as_ref()).filter(|cfg| {
            cfg.iter()
                .any(|(key, value)| checks_cfg.get(key) != Some(&&value.0))
        });
        let changed = [("cfg", cfg.map(Located::span))];
        self.forbid("is not the same as in the bug's check", changed)
            .map_err(|error| error.with_help(help))
    }

    fn only_core(&self, user: &Name, help: &str) -> Result<usize> {
        let (problem, help) = match self.cores.len() {
            1 => return Ok(0),
            0 => (
                "there is no core",
                "add a `[package.metadata.cmc.cores.NAME]` table",
            ),
            _ => ("there are several cores", help),
        };
        Err(self
            .error(user.span(), format!("{problem} for `{user}`"))
            .with_help(help))
    }

    fn ready_made(
        &self,
        objects: &Optional<Strings>,
        build: &Optional<Vec<String>>,
    ) -> Result<Option<ReadyMade>> {
        let objects = items(objects);
        if objects.is_empty() {
            self.forbid(
                "needs `objects` to say what it makes",
                [("build", span(build))],
            )?;
            return Ok(None);
        }
        if let Some(build) = build.as_ref().filter(|words| words.is_empty()) {
            return Err(self.error(build.span(), "`build` names no program"));
        }
        let build = build.clone();
        Ok(Some(ReadyMade { objects, build }))
    }

    fn defines(&self, list: &Optional<Strings>) -> Result<Vec<Define>> {
        let define = |text: &Located<String>| {
            let define = Define(text.to_string());
            if is_identifier(define.name()) {
                return Ok(define);
            }
            Err(self
                .error(
                    text.span(),
                    format!("`{text}` does not start with a macro's name"),
                )
                .with_help("write `NAME` or `NAME=VALUE`, without `-D`"))
        };
        items(list).iter().map(define).collect()
    }

    fn settings(&self, cfg: Option<Settings>) -> Result<Vec<(Name, String)>> {
        let setting = |(key, value): (Name, super::values::Setting)| {
            if key.is_empty() || key.contains(|c: char| c == ',' || c == '=' || c.is_control()) {
                return Err(self.error(key.span(), "a setting needs a name without `,` or `=`"));
            }
            Ok((key, value.0))
        };
        in_written_order(cfg).into_iter().map(setting).collect()
    }

    /// Names become file names and words of a command line.
    fn require_plain(&self, name: &Name) -> Result<()> {
        let plain = |c: char| {
            matches!(c, '-' | '_' | '.' | '+' | ' ')
                || c.is_alphanumeric()
                || !(c.is_ascii() || c.is_control())
        };
        if (1..=LONGEST_NAME).contains(&name.len())
            && name.chars().all(plain)
            && !name.starts_with(['-', '.'])
        {
            return Ok(());
        }
        let help = format!(
            "use up to {LONGEST_NAME} letters, digits, spaces and `-_.+`, with no `-` or `.` first"
        );
        Err(self
            .error(name.span(), format!("{:?} cannot be a name", **name))
            .with_help(help))
    }

    fn require_consistent(
        &self,
        budgets: SearchBudgets,
        place_of: impl Fn(&str) -> Option<Range<usize>>,
    ) -> Result<()> {
        let conflict = budgets.environment.conflict();
        conflict.map_or(Ok(()), |(key, why)| {
            self.forbid(why, [(key, place_of(key))])
        })
    }

    fn within(&self, value: &Optional<u16>, range: RangeInclusive<u32>) -> Result<Option<u16>> {
        match value {
            Some(value) if !range.contains(&u32::from(**value)) => Err(self
                .error(value.span(), format!("{value} is out of range"))
                .with_help(format!(
                    "write a number from {} to {}",
                    range.start(),
                    range.end()
                ))),
            _ => Ok(value.as_deref().copied()),
        }
    }

    /// Fails at the first of the keys that is present.
    fn forbid<const N: usize>(
        &self,
        reason: &str,
        keys: [(&str, Option<Range<usize>>); N],
    ) -> Result<()> {
        match keys.into_iter().find_map(|(key, span)| Some((key, span?))) {
            Some((key, span)) => Err(self.error(span, format!("`{key}` {reason}"))),
            None => Ok(()),
        }
    }
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_alphanumeric() || c == '_')
}

fn span<T>(value: &Optional<T>) -> Option<Range<usize>> {
    value.as_ref().map(Located::span)
}

pub(super) fn items(list: &Optional<Strings>) -> Vec<Located<String>> {
    list.as_ref().map(Located::items).unwrap_or_default()
}

fn in_written_order<T>(table: Option<BTreeMap<Name, T>>) -> Vec<(Name, T)> {
    let mut entries: Vec<_> = table.into_iter().flatten().collect();
    entries.sort_by_key(|(name, _)| name.span().start);
    entries
}
