//! Where the walk through a core starts.

use super::elf::refusal;
use super::program::{Origin, Program, Site, demangle};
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
    for (unit, object) in program.units.iter().enumerate() {
        if program.origins[unit] == Origin::Core {
            roots.extend((0..object.sections.len()).map(|section| Site {
                unit,
                section,
                offset: 0,
            }));
        }
    }
    Ok(roots)
}
