//! Visits each section of a core, following its relocations, and applies the rules to it.

use std::collections::{HashMap, HashSet, VecDeque};

use super::Rule;
use super::allowed::{self, STACK_CHECK_FAILED, Scope};
use super::code::{self, Callee, Summary};
use super::elf::{Home, Reference, Role};
use super::program::{Origin, Program, SectionId, Site, SymbolId, demangle};
use crate::Result;

/// A breach, before it is traced to the source.
pub(super) struct Fault {
    pub rule: Rule,
    /// What the code there does, as in "calls `time`".
    pub deed: String,
    pub subject: Subject,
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
    /// For each section visited, the reference that first led to it.
    pub reached_from: HashMap<SectionId, Option<Site>>,
    /// For the start of each function, a direct call of it.
    pub callers: HashMap<Site, Site>,
    /// For each section visited, those that refer to it.
    users: HashMap<SectionId, Vec<SectionId>>,
}

impl Walk {
    /// The sections from which a fault can be reached.
    pub fn impure_sections(&self, program: &Program) -> HashSet<SectionId> {
        let sites = self.faults.iter().filter_map(|fault| match fault.subject {
            Subject::Use(site) | Subject::Section(site) => Some(site),
            Subject::Definition(id) => program.site_of(id),
        });
        self.leading_to(sites.map(Site::section_id))
    }

    /// These sections, and each from which one of them can be reached.
    pub fn leading_to(&self, sections: impl Iterator<Item = SectionId>) -> HashSet<SectionId> {
        let (mut pending, mut found) = (Vec::from_iter(sections), HashSet::new());
        while let Some(section) = pending.pop() {
            if found.insert(section) {
                pending.extend(self.users.get(&section).into_iter().flatten());
            }
        }
        found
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
    has_stack_protector: bool,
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
    let mut walker = Walker {
        program,
        scope,
        walk: Walk::default(),
        queue: VecDeque::new(),
        targets: HashMap::new(),
        functions: Vec::new(),
        has_stack_protector,
    };
    walker.judge_definitions();
    for &root in roots {
        walker.reach(root, None);
    }
    while let Some(section) = walker.queue.pop_front() {
        walker.visit(section)?;
    }
    walker.judge_calls();
    Ok(walker.walk)
}

/// Words the use of an undefined symbol. Some are not what the user wrote.
fn outside(name: &str) -> String {
    if name.starts_with("__rustc::__rust_") && name.contains("alloc") {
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
        self.walk.faults.push(Fault {
            rule,
            deed: deed.into(),
            subject,
        });
    }

    fn reach(&mut self, site: Site, from: Option<Site>) {
        let key = site.section_id();
        let user = from.map(Site::section_id);
        self.walk.users.entry(key).or_default().extend(user);
        self.walk.reached_from.entry(key).or_insert_with(|| {
            self.queue.push_back(Site { offset: 0, ..site });
            from
        });
    }

    fn role(&self, site: Site) -> Role {
        self.program.units[site.unit].sections[site.section].role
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
            });
        }
    }

    fn visit(&mut self, start: Site) -> Result<()> {
        let section = &self.program.units[start.unit].sections[start.section];
        let (role, references) = (section.role, section.references.clone());
        match role {
            Role::Ignored => {}
            Role::Writable => self.judge_variables(start, "is a writable variable"),
            Role::ThreadLocal => self.judge_variables(start, "is a thread-local variable"),
            Role::Startup => self.judge_startup(start, &references)?,
            Role::Constant => self.follow_all(start, &references)?,
            Role::Code => {
                self.follow_all(start, &references)?;
                self.judge_code(start);
            }
        }
        Ok(())
    }

    fn judge_variables(&mut self, start: Site, deed: &str) {
        let section = &self.program.units[start.unit].sections[start.section];
        let variables = section.symbols.clone();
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
            if !finds_variable {
                self.follow(site, (start.unit, index), reference)?;
            }
        }
        Ok(())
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
        if allowed::starts_panic(&name) {
            return Ok(());
        }
        let here = Subject::Use(site);
        let Some(definition) = self.program.resolve(id)? else {
            self.fault(Rule::Call, here, outside(&name));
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
        match self.role(target) {
            Role::Writable | Role::ThreadLocal if in_c_object => {}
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

    fn judge_code(&mut self, start: Site) {
        let unit = &self.program.units[start.unit];
        let functions = code::judge(unit, start.section, self.has_stack_protector);
        for (offset, mut summary) in functions {
            for (offset, rule, deed) in summary.faults.drain(..) {
                self.fault(rule, Subject::Use(Site { offset, ..start }), deed);
            }
            self.functions.push((Site { offset, ..start }, summary));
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
