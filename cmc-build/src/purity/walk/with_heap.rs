//! The rules for a core with a heap.
//!
//! The engine stops a forbidden call of libc as it is made. So these rules tell of one sooner and
//! with its line, and they find the instructions, which no engine can stop.

use super::{Subject, Target, Walker, outside};
use crate::Result;
use crate::purity::allowed::{self, Scope};
use crate::purity::elf::Reference;
use crate::purity::program::{Origin, Site, SymbolId, demangle};
use crate::purity::{Rule, heap};

fn replace_help(function: &str) -> String {
    format!(
        "define `{function}` in the model and add it to `replace` in the core's table, which \
         changes the check and not the product"
    )
}

impl Walker<'_> {
    pub(super) fn follow_with_heap(
        &mut self,
        site: Site,
        id: SymbolId,
        reference: &Reference,
    ) -> Result<()> {
        let symbol = self.program.symbol(id);
        let (name, is_global) = (demangle(&symbol.name), symbol.is_global);
        let is_c = name == symbol.name;
        if self.awaits_model(id) || allowed::starts_panic(&name) {
            return Ok(());
        }
        let here = Subject::Use(site);
        let in_model = self.program.origins[site.unit] == Origin::Model;
        let scope = if in_model {
            Scope::Observer
        } else {
            Scope::Core
        };
        let is_allowed = || scope.allows(&name) || heap::allows(&name);
        let is_unlisted = is_global
            && !in_model
            && self.program.is_in_model(&name)
            && !self.program.allowances.replaces(&name);
        if is_unlisted && !is_allowed() {
            let deed = format!("uses the model's `{name}`, which `replace` does not list");
            let help = "add it to `replace` in the core's table, so that a pass names it";
            self.advise(Rule::Call, here, deed, Some(help.to_owned()));
        }

        // Rust's own libraries are not read: only the way into them is judged.
        let definition = self.program.resolve(id)?;
        let target = definition.and_then(|it| self.destination(it, reference));
        let mut is_forbidden = definition.is_none() && !is_allowed();
        if self.program.is_rust {
            let callee = target.and_then(|it| self.program.name_at(it));
            if self.judge_std(site, callee.as_ref().unwrap_or(&name)) {
                return Ok(());
            }
            is_forbidden =
                is_forbidden && is_c && !heap::allows_in_rust(&name) && self.is_judged(site);
        }
        if is_forbidden {
            self.advise(Rule::Call, here, outside(&name), Some(replace_help(&name)));
        }
        if let Some(target) = target {
            self.targets.insert(site, Target::Defined(target));
            self.reach(target, Some(site));
        }
        Ok(())
    }

    fn is_judged(&self, call: Site) -> bool {
        (self.program.name_at(call)).is_some_and(|caller| !heap::is_trusted(&caller))
    }

    /// Whether this is a call from other code to a part of `std` that asks the kernel.
    fn judge_std(&mut self, site: Site, callee: &str) -> bool {
        let service = heap::std_service(callee);
        let Some((libc, deed)) = service.filter(|_| self.is_judged(site)) else {
            return false;
        };
        if !self.program.allowances.replaces(libc) {
            let deed = format!("{deed} with `{callee}`");
            self.advise(
                Rule::Call,
                Subject::Use(site),
                deed,
                Some(replace_help(libc)),
            );
        }
        true
    }

    /// Reports what a function's instructions do wrong.
    pub(super) fn judge_with_heap(&mut self, rule: Rule, site: Site, deed: String) {
        if !self.program.is_rust {
            let name = self.program.name_at(site).unwrap_or_default();
            let function = name.split('.').next().filter(|it| !it.is_empty());
            let in_core = self.program.origins[site.unit] != Origin::Model;
            let help = function.filter(|_| in_core).map(replace_help);
            self.advise(rule, Subject::Use(site), deed, help);
        } else if rule == Rule::Instruction {
            // An empty collection holds a dangling pointer, which would pass for a fixed address.
            self.fault(rule, Subject::Use(site), deed);
        }
    }
}
