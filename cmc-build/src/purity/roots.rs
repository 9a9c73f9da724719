//! Where the walk through a core starts.

use super::allowed::Scope;
use super::elf::{Role, refusal};
use super::program::{Origin, Program, Site, demangle};
use super::walk::{Walk, walk};
use crate::{Error, Result};

/// Every section of the C objects, and the entry points of the Rust crates.
pub(super) fn roots(program: &Program, entries: &[String]) -> Result<Vec<Site>> {
    let mut roots = Vec::new();
    for entry in entries {
        let symbols = [Origin::Core, Origin::Crate, Origin::Dependency]
            .into_iter()
            .flat_map(|origin| program.symbols_of(origin));
        let named = symbols.filter(|(_, s)| s.name == *entry || demangle(&s.name) == *entry);
        let before = roots.len();
        roots.extend(named.filter_map(|(id, _)| program.site_of(id)));
        if entry.is_empty() || roots.len() == before {
            let message = format!("the core does not define the entry point `{entry}`");
            return Err(Error::new(message)
                .with_help("check its spelling; a Rust function needs `#[unsafe(no_mangle)]`"));
        }
    }
    let first_crate = program.origins.iter().position(|&o| o == Origin::Crate);
    if let Some(unit) = first_crate.filter(|_| entries.is_empty()) {
        let exported = program.symbols_of(Origin::Crate).filter(|(_, symbol)| {
            symbol.is_global && symbol.is_function && demangle(&symbol.name) == symbol.name
        });
        roots.extend(exported.filter_map(|(id, _)| program.site_of(id)));
        if roots.is_empty() {
            let reason = "it has no `#[no_mangle]` function to start from";
            return Err(refusal(program.units[unit].path.display(), reason)
                .with_help("name the core's functions with `--entry`"));
        }
    }
    if !program.is_split() {
        roots.extend(sections(program, |origin, _| origin == Origin::Core));
        return Ok(roots);
    }
    // What only a replaced function uses is not judged, so the start is what the glue can name.
    let exported = program
        .symbols_of(Origin::Core)
        .filter(|(_, symbol)| symbol.is_global && !program.allowances.replaces(&symbol.name));
    let exported = exported.filter_map(|(id, _)| program.site_of(id));
    roots.extend(
        exported.filter(|&site| !matches!(program.role(site), Role::Writable | Role::ThreadLocal)),
    );
    roots.extend(sections(program, |_, role| role == Role::Startup));
    Ok(roots)
}

/// The functions that a model can hand to the engine: those whose address it may take.
pub(super) fn callbacks(program: &mut Program) -> Result<Vec<Site>> {
    Ok(whole_model(program)?.pointed_to)
}

/// A walk through all that can run in a model's library.
pub(super) fn whole_model(program: &mut Program) -> Result<Walk> {
    let exported = program.symbols_of(Origin::Model);
    let exported = exported.filter(|(_, symbol)| symbol.is_global);
    let mut roots = Vec::from_iter(exported.filter_map(|(id, _)| program.site_of(id)));
    roots.extend(sections(program, |_, role| role == Role::Startup));
    walk(program, &roots, Scope::Core)
}

fn sections(program: &Program, is_wanted: fn(Origin, Role) -> bool) -> impl Iterator<Item = Site> {
    let units = program.units.iter().enumerate();
    let all = units.flat_map(|(unit, object)| {
        (0..object.sections.len()).map(move |section| Site {
            unit,
            section,
            offset: 0,
        })
    });
    all.filter(move |&site| is_wanted(program.origins[site.unit], program.role(site)))
}
