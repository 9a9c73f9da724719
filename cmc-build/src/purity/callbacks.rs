//! Scans what the callbacks of a loaded model can reach, in whichever file they are.
//!
//! Calls through pointers need no rule of their own. A callback gets a pointer from its own code or
//! constants, from a state that scanned code made, or from the cfg, and all of those are followed.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::{env, fs};

use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};
use serde::{Deserialize, Serialize};

use super::allowed::Scope;
use super::elf::{Role, refusal};
use super::program::{Origin, Program, Site};
use super::walk::{Walk, walk};
use super::{Finding, Rule, distinct, explain};
use crate::{Error, Library, Result, files};

/// A pointer that a model hands to the engine or to its core.
#[derive(Debug)]
pub struct Callback {
    /// What a finding calls it, as in "the `step` of the model `raft`".
    pub name: String,
    /// Where it points, from the start of the loaded library. `None` if that is outside it.
    pub offset: Option<u64>,
}

/// The functions of a library's models.
#[derive(Debug, Default)]
pub struct Callbacks {
    /// Those that make states. They keep a core's rules.
    pub steps: Vec<Callback>,
    /// The others whose answers the engine reuses. They may also use the heap and `snprintf`.
    pub hooks: Vec<Callback>,
    /// The properties' offsets. They may break any rule.
    pub properties: Vec<u64>,
}

/// What the scan makes of [`Callbacks`].
#[derive(Deserialize, Serialize)]
pub struct Judgement {
    /// What the steps and hooks do wrong.
    pub findings: Vec<Finding>,
    /// The functions among the steps that reach no code of the core, with their names, by offset.
    pub outside_core: BTreeMap<u64, String>,
    /// The offsets of the properties that keep the rules for hooks.
    pub pure_properties: BTreeSet<u64>,
}

impl Callbacks {
    /// Judges them, unless this very program has passed the same ones in the same library.
    pub fn scan(&self, library: &Library) -> Result<Judgement> {
        let bytes = files::read(&library.path)?;
        let scanner = files::version(&env::current_exe().map_err(Error::new)?)?;
        let key = files::sha256(format!(
            "{scanner} {} {self:?} {:?}",
            files::sha256(&bytes),
            library.allowances
        ));
        let memo = library.path.with_added_extension("pure");
        let saved = serde_json::from_slice(&fs::read(&memo).unwrap_or_default());
        if let Ok::<(String, _), _>((saved_key, judgement)) = saved
            && saved_key == key
        {
            return Ok(judgement);
        }

        let mut linked = Linked::new(library, &bytes)?;
        let steps = linked.reach(offsets(&self.steps), Scope::Step)?;
        let hooks = linked.reach(offsets(&self.hooks), Scope::Observer)?;
        // With a heap, every call takes its turn.
        let properties = self.properties.iter().filter(|_| !library.allowances.heap);
        let properties = linked.reach(properties.copied(), Scope::Observer)?;
        let findings = [
            steps.findings(&linked.program, &self.steps),
            hooks.findings(&linked.program, &self.hooks),
        ];
        let judgement = Judgement {
            findings: distinct(findings.concat()),
            outside_core: steps.outside_core(&linked.program),
            pure_properties: properties.pure_roots(&linked.program),
        };
        // The lines in findings can move while the library stays the same.
        if judgement.findings.is_empty() {
            let text = serde_json::to_vec(&(key, &judgement)).map_err(Error::new)?;
            files::write(&memo, text)?;
        }
        Ok(judgement)
    }
}

/// Holds whatever these pointers lead to, code or data, to the rules for a step.
pub fn scan_pointers(library: &Library, pointers: &[Callback]) -> Result<Vec<Finding>> {
    if pointers.is_empty() {
        return Ok(Vec::new());
    }
    let bytes = files::read(&library.path)?;
    let mut linked = Linked::new(library, &bytes)?;
    let reach = linked.reach(offsets(pointers), Scope::Step)?;
    Ok(reach.findings(&linked.program, pointers))
}

fn offsets(callbacks: &[Callback]) -> impl Iterator<Item = u64> {
    callbacks.iter().filter_map(|callback| callback.offset)
}

/// A walk from some offsets in a library.
struct Reach {
    /// The places in the objects that each offset stands for, unless it could not be traced.
    roots: BTreeMap<u64, Vec<Site>>,
    walk: Walk,
}

impl Reach {
    /// What the callbacks that it started from do wrong.
    fn findings(&self, program: &Program, callbacks: &[Callback]) -> Vec<Finding> {
        let is_traced = |offset| self.roots.contains_key(&offset);
        let untraced = callbacks
            .iter()
            .filter(|it| !it.offset.is_some_and(is_traced));
        let untraced = untraced.map(|Callback { name, .. }| Finding {
            rule: Rule::Call,
            message: format!(
                "{name} points to no function or constant of the core or the model, so it cannot \
                 be scanned"
            ),
            file: None,
            line: None,
            call_path: Vec::new(),
            help: None,
        });
        untraced
            .chain(explain::findings(program, &self.walk))
            .collect()
    }

    fn pure_roots(&self, program: &Program) -> BTreeSet<u64> {
        let impure = self.walk.impure_pieces(program);
        self.roots_outside(program, &impure)
            .map(|(offset, _)| offset)
            .collect()
    }

    fn outside_core(&self, program: &Program) -> BTreeMap<u64, String> {
        let is_core_code = |&site: &Site| {
            program.origins[site.unit] == Origin::Dependency && program.role(site) == Role::Code
        };
        let core = self.walk.reached_from.keys().copied().filter(is_core_code);
        let named =
            |(offset, sites): (_, &[Site])| Some((offset, program.name_at(*sites.first()?)?));
        self.roots_outside(program, &self.walk.leading_to(core))
            .filter_map(named)
            .collect()
    }

    fn roots_outside(
        &self,
        program: &Program,
        pieces: &HashSet<Site>,
    ) -> impl Iterator<Item = (u64, &[Site])> {
        let roots = self
            .roots
            .iter()
            .map(|(&offset, sites)| (offset, &sites[..]));
        roots.filter(|(_, sites)| {
            !sites
                .iter()
                .any(|&it| pieces.contains(&program.piece_of(it)))
        })
    }
}

/// A library, with the objects that it was linked from.
struct Linked<'a> {
    file: object::File<'a>,
    program: Program,
}

impl<'a> Linked<'a> {
    fn new(library: &Library, bytes: &'a [u8]) -> Result<Self> {
        let damaged = |cause| refusal(library.path.display(), cause);
        let file = object::File::parse(bytes).map_err(damaged)?;
        if file.symbol_table().is_none() {
            return Err(Error::new(
                "cannot scan the model's hooks: the linker stripped its library of symbols; \
                 remove the flag that asks for that",
            ));
        }
        let program = Program::of_library(library)?;
        Ok(Self { file, program })
    }

    fn reach(&mut self, offsets: impl Iterator<Item = u64>, scope: Scope) -> Result<Reach> {
        let traced = offsets.filter_map(|offset| Some((offset, self.trace(offset, scope)?)));
        let roots = BTreeMap::from_iter(traced);
        let mut sites = Vec::from_iter(roots.values().flatten().copied());
        if scope == Scope::Step {
            // A call of one from Rust's `std` is not followed.
            let replaced = self.program.allowances.replace.iter();
            sites.extend(replaced.filter_map(|name| self.program.model_function(name)));
        }
        let walk = walk(&mut self.program, &sites, scope)?;
        Ok(Reach { roots, walk })
    }

    /// Each place in the objects that the linker may have put at this offset, or `None` if that
    /// cannot be told. There are no places for what needs no scan.
    fn trace(&self, offset: u64, scope: Scope) -> Option<Vec<Site>> {
        let holds = |start: u64, size: u64| offset.checked_sub(start).is_some_and(|it| it < size);
        let symbols = self.file.symbols();
        let mut here = symbols.filter(|symbol| {
            matches!(symbol.kind(), SymbolKind::Text | SymbolKind::Data)
                && holds(symbol.address(), symbol.size().max(1))
        });
        let defined =
            here.find_map(|symbol| self.definitions(symbol.name().ok()?, symbol.size(), scope));
        // A string has no symbol. A shared library keeps no pointer among its strings.
        let text = self.file.section_by_name(".rodata");
        defined.or(text
            .filter(|it| holds(it.address(), it.size()))
            .map(|_| Vec::new()))
    }

    /// Linking keeps a symbol's name and size. Where several `static`s share both, all are meant.
    fn definitions(&self, name: &str, size: u64, scope: Scope) -> Option<Vec<Site>> {
        let symbols = [Origin::Model, Origin::Dependency].map(|it| self.program.symbols_of(it));
        let alike = symbols.into_iter().flatten();
        let alike = alike.filter(|(_, symbol)| symbol.name == name && symbol.size == size);
        let sites: Vec<_> = alike
            .filter_map(|(id, _)| self.program.site_of(id))
            .collect();
        let linked = self.file.symbols();
        let linked = linked.filter(|symbol| symbol.name() == Ok(name) && symbol.size() == size);
        // One more in the library came from elsewhere, and may be the one that is pointed to.
        (linked.count() <= sites.len() || scope.allows(name)).then_some(sites)
    }
}
