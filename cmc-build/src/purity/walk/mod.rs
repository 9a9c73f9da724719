//! Visits each piece of a core, following its relocations, and applies the rules to it.
//!
//! A piece is a section, or one function or variable where [`Program::splits`] says so.

mod with_heap;

use std::collections::{HashMap, HashSet, VecDeque};
use std::ops::Range;

use super::allowed::{self, STACK_CHECK_FAILED, Scope};
use super::code::{self, Callee, Permitted, Summary};
use super::elf::{Home, Reference, Role};
use super::program::{Origin, Program, Site, SymbolId, demangle};
use super::{Rule, heap};
use crate::Result;

/// A breach, before it is traced to the source.
pub(super) struct Fault {
    pub rule: Rule,
    /// What the code there does, as in "calls `time`".
    pub deed: String,
    pub subject: Subject,
    /// How to mend it, where that is more than its rule says.
    pub help: Option<String>,
}

#[derive(Clone, Copy)]
pub(super) enum Subject {
    /// The code or constant at this site does the deed.
    Use(Site),
    /// This symbol should not exist.
    Definition(SymbolId),
    /// This section should not exist.
    Section(Site),
}

#[derive(Default)]
pub(super) struct Walk {
    pub faults: Vec<Fault>,
    /// For each piece visited, the reference that first led to it.
    pub reached_from: HashMap<Site, Option<Site>>,
    /// For the start of each function, a direct call of it.
    pub callers: HashMap<Site, Site>,
    /// The functions whose address is taken.
    pub pointed_to: Vec<Site>,
    /// The symbols that are used in another file than their own.
    pub imports: HashSet<String>,
    /// For each piece visited, those that refer to it.
    users: HashMap<Site, Vec<Site>>,
}

impl Fault {
    fn site(&self, program: &Program) -> Option<Site> {
        match self.subject {
            Subject::Use(site) | Subject::Section(site) => Some(site),
            Subject::Definition(id) => program.site_of(id),
        }
    }
}

impl Walk {
    /// The pieces from which a fault can be reached.
    pub fn impure_pieces(&self, program: &Program) -> HashSet<Site> {
        let sites = self.faults.iter().filter_map(|fault| fault.site(program));
        self.leading_to(sites.map(|site| program.piece_of(site)))
    }

    /// These pieces, and each from which one of them can be reached.
    pub fn leading_to(&self, pieces: impl Iterator<Item = Site>) -> HashSet<Site> {
        let (mut pending, mut found) = (Vec::from_iter(pieces), HashSet::new());
        while let Some(piece) = pending.pop() {
            if found.insert(piece) {
                pending.extend(self.users.get(&piece).into_iter().flatten());
            }
        }
        found
    }

    /// Drops the faults in the model's own code, where only a loaded model tells steps from properties.
    pub fn forgive_model(&mut self, program: &Program) {
        let is_models = |site: Site| program.origins[site.unit] == Origin::Model;
        self.faults
            .retain(|fault| !fault.site(program).is_some_and(is_models));
    }
}

struct Walker<'a> {
    program: &'a mut Program,
    scope: Scope,
    walk: Walk,
    queue: VecDeque<Site>,
    /// What each relocation leads to, by its own site.
    targets: HashMap<Site, Target>,
    functions: Vec<(Site, Summary)>,
    permitted: Permitted,
}

#[derive(Clone, Copy)]
enum Target {
    Defined(Site),
    /// `memcpy` or one of its like, with this many leading pointer arguments.
    Memory(u8),
}

pub(super) fn walk(program: &mut Program, roots: &[Site], scope: Scope) -> Result<Walk> {
    let mut symbols = program.units.iter().flat_map(|unit| &unit.symbols);
    let has_stack_protector = symbols.any(|symbol| STACK_CHECK_FAILED.contains(&&*symbol.name));
    let has_heap = program.allowances.heap;
    let permitted = Permitted {
        canary: has_stack_protector,
        thread_pointer: has_heap,
        feature_detection: has_heap && program.is_rust,
    };
    let mut walker = Walker {
        program,
        scope,
        walk: Walk::default(),
        queue: VecDeque::new(),
        targets: HashMap::new(),
        functions: Vec::new(),
        permitted,
    };
    if !has_heap {
        walker.judge_definitions();
    }
    for &root in roots {
        walker.reach(root, None);
    }
    while let Some(piece) = walker.queue.pop_front() {
        walker.visit(piece)?;
    }
    if !has_heap {
        walker.judge_calls();
    }
    Ok(walker.walk)
}

const HEAP_HELP: &str = "write `heap = true` in the core's table to give each node a heap, or keep \
    the data in the node's state";

fn is_rust_allocator(name: &str) -> bool {
    name.starts_with("__rustc::__rust_") && name.contains("alloc")
}

/// Words the use of an undefined symbol. Some are not what the user wrote.
fn outside(name: &str) -> String {
    if is_rust_allocator(name) {
        return "uses the heap".to_owned();
    }
    let instrumentation = ["__asan_", "__ubsan_", "__gcov_", "mcount"];
    let advice = match instrumentation.iter().any(|it| name.starts_with(it)) {
        true => " (scan a build with no sanitizer, coverage or profiling)",
        false => "",
    };
    format!("uses `{name}` from outside the core{advice}")
}

impl Walker<'_> {
    fn fault(&mut self, rule: Rule, subject: Subject, deed: impl Into<String>) {
        self.advise(rule, subject, deed, None);
    }

    fn advise(
        &mut self,
        rule: Rule,
        subject: Subject,
        deed: impl Into<String>,
        help: Option<String>,
    ) {
        let deed = deed.into();
        self.walk.faults.push(Fault {
            rule,
            deed,
            subject,
            help,
        });
    }

    fn reach(&mut self, site: Site, from: Option<Site>) {
        let key = self.program.piece_of(site);
        let user = from.map(|from| self.program.piece_of(from));
        self.walk.users.entry(key).or_default().extend(user);
        self.walk.reached_from.entry(key).or_insert_with(|| {
            self.queue.push_back(key);
            from
        });
    }

    /// The bytes of the piece that starts here.
    fn extent(&self, start: Site) -> Range<u64> {
        match self.program.splits(start) {
            true => self.program.units[start.unit].extent(start.section, start.offset),
            false => 0..u64::MAX,
        }
    }

    /// In a C object, a variable is a fault whether or not anything uses it.
    fn judge_definitions(&mut self) {
        for (id, symbol) in self.program.symbols_of(Origin::Core) {
            let (rule, deed) = match symbol.home {
                Home::Common => (Rule::Data, "is a writable variable"),
                Home::Section(_) if symbol.is_resolver => {
                    (Rule::Init, "is chosen when the program loads")
                }
                _ => continue,
            };
            self.walk.faults.push(Fault {
                rule,
                deed: deed.into(),
                subject: Subject::Definition(id),
                help: None,
            });
        }
    }

    fn visit(&mut self, start: Site) -> Result<()> {
        let section = &self.program.units[start.unit].sections[start.section];
        let (role, references) = (
            section.role,
            section.references_in(self.extent(start)).to_vec(),
        );
        let has_heap = self.program.allowances.heap;
        match role {
            Role::Ignored => {}
            Role::Writable | Role::ThreadLocal | Role::Startup if has_heap => {
                self.follow_all(start, &references)?
            }
            Role::Writable => self.judge_variables(start, "is a writable variable"),
            Role::ThreadLocal => self.judge_variables(start, "is a thread-local variable"),
            Role::Startup => self.judge_startup(start, &references)?,
            Role::Constant => self.follow_all(start, &references)?,
            Role::Code => {
                self.follow_all(start, &references)?;
                self.judge_code(start, &references);
            }
        }
        Ok(())
    }

    fn judge_variables(&mut self, start: Site, deed: &str) {
        let section = &self.program.units[start.unit].sections[start.section];
        let (mut variables, bytes) = (section.symbols.clone(), self.extent(start));
        variables.retain(|&index| bytes.contains(&self.program.symbol((start.unit, index)).offset));
        if variables.is_empty() {
            self.fault(Rule::Data, Subject::Section(start), "is writable");
        }
        for index in variables {
            self.fault(Rule::Data, Subject::Definition((start.unit, index)), deed);
        }
    }

    fn judge_startup(&mut self, start: Site, references: &[Reference]) -> Result<()> {
        let mut subjects = Vec::new();
        for reference in references {
            if let Some(symbol) = reference.symbol
                && let Some(definition) = self.program.resolve((start.unit, symbol))?
            {
                subjects.extend(self.destination(definition, reference).map(Subject::Use));
            }
        }
        if subjects.is_empty() {
            subjects.push(Subject::Section(start));
        }
        for subject in subjects {
            self.fault(Rule::Init, subject, "runs when the program loads or exits");
        }
        Ok(())
    }

    fn destination(&self, definition: SymbolId, reference: &Reference) -> Option<Site> {
        let mut site = self.program.site_of(definition)?;
        // Only a section's own symbol, which has no name, needs the addend to tell what is meant.
        if self.program.symbol(definition).name.is_empty() {
            site.offset = site.offset.saturating_add_signed(reference.addend);
        }
        Some(site)
    }

    fn follow_all(&mut self, start: Site, references: &[Reference]) -> Result<()> {
        let mut after_thread_local = false;
        let is_code = self.program.role(start) == Role::Code;
        for reference in references {
            let offset = reference.offset;
            let site = Site { offset, ..start };
            let Some(index) = reference.symbol else {
                self.fault(Rule::Address, Subject::Use(site), "uses a fixed address");
                continue;
            };
            let symbol = self.program.symbol((start.unit, index));
            // This only finds the variable named just before, which is the fault to report.
            let finds_variable = after_thread_local && symbol.name.ends_with("__tls_get_addr");
            after_thread_local = symbol.is_thread_local;
            // A jump table has no symbol, so it lies in a neighbour's piece. It leads only into the
            // function that uses it.
            let is_jump_table = self.program.is_split()
                && !is_code
                && reference.is_relative
                && symbol.name.is_empty()
                && (self.program.site_of((start.unit, index)))
                    .is_some_and(|it| self.program.role(it) == Role::Code);
            if symbol.home == Home::Undefined && self.program.is_split() {
                self.walk.imports.insert(symbol.name.clone());
            }
            if finds_variable || is_jump_table {
                continue;
            }
            match self.program.allowances.heap {
                true => self.follow_with_heap(site, (start.unit, index), reference)?,
                false => self.follow(site, (start.unit, index), reference)?,
            }
            if !is_code {
                self.note_pointer(site);
            }
        }
        Ok(())
    }

    /// Notes the function, if any, that the relocation at a site takes the address of.
    fn note_pointer(&mut self, site: Site) {
        if let Some(&Target::Defined(target)) = self.targets.get(&site)
            && self.program.role(target) == Role::Code
            && self.program.role(site) != Role::Startup
        {
            self.walk.pointed_to.push(target);
        }
    }

    /// Whether a symbol stands for a function of the model, which is judged once that is loaded.
    fn awaits_model(&self, id: SymbolId) -> bool {
        let symbol = self.program.symbol(id);
        symbol.is_global
            && self.program.allowances.replaces(&symbol.name)
            && !self.program.is_in_model(&symbol.name)
    }

    fn follow(&mut self, site: Site, id: SymbolId, reference: &Reference) -> Result<()> {
        let symbol = self.program.symbol(id);
        let mut name = demangle(&symbol.name);
        if symbol.is_global && self.scope.allows(&name) && !self.program.is_in_model(&symbol.name) {
            if let Some(pointers) = allowed::pointer_arguments(&name) {
                self.targets.insert(site, Target::Memory(pointers));
            }
            return Ok(());
        }
        if allowed::starts_panic(&name)
            || self.awaits_model(id)
            || heap::is_replaced_clock(&name, &self.program.allowances)
        {
            return Ok(());
        }
        let here = Subject::Use(site);
        let Some(definition) = self.program.resolve(id)? else {
            let allocates = heap::allocates(&name) || is_rust_allocator(&name);
            self.advise(
                Rule::Call,
                here,
                outside(&name),
                allocates.then(|| HEAP_HELP.to_owned()),
            );
            return Ok(());
        };
        let in_c_object = self.program.origins[definition.0] == Origin::Core;
        let Some(target) = self.destination(definition, reference) else {
            if self.program.symbol(definition).home == Home::Absolute {
                self.fault(Rule::Address, here, "uses a fixed address");
            } else if !in_c_object {
                let deed = format!("uses the writable variable `{name}`");
                self.fault(Rule::Data, here, deed);
            }
            return Ok(());
        };

        let section = &self.program.units[target.unit].sections[target.section];
        if name.is_empty() {
            name = self.program.name_at(target).unwrap_or(section.name.clone());
        }
        let is_replaceable = self.program.symbol(definition).is_weak && !section.is_comdat;
        match self.program.role(target) {
            Role::Writable | Role::ThreadLocal if in_c_object => self.reach(target, Some(site)),
            Role::Writable => {
                let deed = format!("uses the writable static `{name}`");
                self.fault(Rule::Data, here, deed);
            }
            Role::ThreadLocal => {
                let deed = format!("uses the thread-local `{name}`");
                self.fault(Rule::Data, here, deed);
            }
            _ if is_replaceable && in_c_object => {
                let deed = format!("uses `{name}`, which is weak: the glue can replace it");
                self.fault(Rule::Call, here, deed);
            }
            _ if allowed::starts_panic(&name) => {}
            _ => {
                self.targets.insert(site, Target::Defined(target));
                self.reach(target, Some(site));
            }
        }
        Ok(())
    }

    fn judge_code(&mut self, start: Site, references: &[Reference]) {
        let (unit, bytes) = (&self.program.units[start.unit], self.extent(start));
        let at = |offset| Site { offset, ..start };
        for (offset, mut summary) in code::judge(unit, start.section, bytes, self.permitted) {
            for (offset, rule, deed) in summary.faults.drain(..) {
                match self.program.allowances.heap {
                    true => self.judge_with_heap(rule, at(offset), deed),
                    false => self.fault(rule, Subject::Use(at(offset)), deed),
                }
            }
            if self.program.is_split() {
                self.follow_neighbours(start, &summary, references);
            }
            self.functions.push((at(offset), summary));
        }
    }

    /// Reaches what a function uses in its own section, which needs no relocation, and notes which
    /// functions it points to.
    fn follow_neighbours(&mut self, start: Site, summary: &Summary, references: &[Reference]) {
        let at = |offset| Site { offset, ..start };
        let (bytes, mut branches) = (self.extent(start), HashSet::new());
        for &(from, callee) in &summary.branches {
            match callee {
                Callee::Offset(to) => self.reach(at(to), Some(at(from))),
                Callee::Relocation(offset) => drop(branches.insert(offset)),
            }
        }
        for &(from, to) in summary
            .addresses
            .iter()
            .filter(|(_, to)| !bytes.contains(to))
        {
            self.reach(at(to), Some(at(from)));
            self.walk.pointed_to.push(at(to));
        }
        for reference in references
            .iter()
            .filter(|it| !branches.contains(&it.offset))
        {
            self.note_pointer(at(reference.offset));
        }
        // Only a jump table may lead to the part that gcc has moved out of a function.
        let symbols = &self.program.units[start.unit].symbols;
        let cold = self.program.name_at(start).map(|name| name + ".cold");
        let parts = (0..symbols.len()).filter(|&it| Some(&symbols[it].name) == cold.as_ref());
        for part in Vec::from_iter(parts.filter_map(|it| self.program.site_of((start.unit, it)))) {
            self.reach(part, Some(start));
        }
    }

    /// Records who calls whom, and finds fixed addresses passed to functions that use them.
    fn judge_calls(&mut self) {
        let functions = std::mem::take(&mut self.functions);
        let mut pointers = HashSet::new();
        let mut calls = Vec::new();
        for (start, summary) in &functions {
            pointers.extend(summary.pointer_arguments.iter().map(|&n| (*start, n)));
            for call in &summary.calls {
                let at = |offset| Site { offset, ..*start };
                let target = match call.callee {
                    Callee::Offset(offset) => Some(Target::Defined(at(offset))),
                    Callee::Relocation(offset) => self.targets.get(&at(offset)).copied(),
                };
                if let Some(Target::Defined(callee)) = target
                    && self.program.start_of(callee) != *start
                {
                    let callee = self.program.start_of(callee);
                    self.walk.callers.entry(callee).or_insert(at(call.offset));
                }
                calls.extend(target.map(|target| (*start, call, target)));
            }
        }

        let takes_pointer = |pointers: &HashSet<_>, target, argument| match target {
            Target::Defined(callee) => pointers.contains(&(callee, argument)),
            Target::Memory(count) => argument < count,
        };
        let mut known = 0;
        while known < pointers.len() {
            known = pointers.len();
            for &(caller, call, target) in &calls {
                for &(theirs, ours) in &call.forwarded {
                    if takes_pointer(&pointers, target, theirs) {
                        pointers.insert((caller, ours));
                    }
                }
            }
        }
        for (caller, call, target) in calls {
            for &(argument, address) in &call.constants {
                if takes_pointer(&pointers, target, argument) {
                    let offset = call.offset;
                    let here = Subject::Use(Site { offset, ..caller });
                    self.fault(Rule::Address, here, code::fixed_address(address));
                }
            }
        }
    }
}
