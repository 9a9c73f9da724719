//! The objects of a core and of its libraries, with symbols resolved as a linker would.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::rc::Rc;
use std::{env, fs};

use object::archive::{MAGIC, THIN_MAGIC};
use object::read::archive::ArchiveFile;

use super::Scan;
use super::elf::{Home, Machine, Role, Symbol, Unit, refusal};
use crate::manifest::Allowances;
use crate::{Error, Library, Result, files, tool};

/// Crates beside `std` that no core links. `compiler_builtins` has weak copies of libm, which
/// the system's replace; its arithmetic is allowed by name.
const NOT_LINKED: [&str; 7] = [
    "test",
    "proc_macro",
    "getopts",
    "profiler_builtins",
    "sysroot",
    "panic_abort",
    "compiler_builtins",
];

/// A place in the program.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub(super) struct Site {
    pub unit: usize,
    pub section: usize,
    pub offset: u64,
}

/// A unit's index, and a symbol's index in it.
pub(super) type SymbolId = (usize, usize);

/// Whose code a unit is, which decides how much of it is scanned.
#[derive(Clone, Copy, Eq, PartialEq)]
pub(super) enum Origin {
    /// Nothing but the core: all of it, unless it has a heap or a function is replaced.
    Core,
    /// A Rust crate with the core in it: what the entry points reach, as for the next two.
    Crate,
    Dependency,
    Toolchain,
    /// A model's own files: what its callbacks reach.
    Model,
}

#[derive(Default)]
pub(super) struct Program {
    pub units: Vec<Unit>,
    /// By unit.
    pub origins: Vec<Origin>,
    pub allowances: Allowances,
    pub is_rust: bool,
    globals: HashMap<String, SymbolId>,
    /// The toolchain's rlibs that no symbol has needed yet, likeliest last. With a heap,
    /// none is read.
    unread: Vec<PathBuf>,
}

impl Program {
    pub fn load(scan: &Scan) -> Result<Self> {
        let mut program = Self {
            allowances: scan.allowances.cloned().unwrap_or_default(),
            ..Self::default()
        };
        for path in scan.files {
            let units = read_units(path)?;
            if units.is_empty() {
                return Err(refusal(path.display(), "it holds no object"));
            }
            let is_rust = path.extension().is_some_and(|ending| ending == "rlib")
                || units.iter().any(|unit| unit.made_by_rustc);
            program.add(units, if is_rust { Origin::Crate } else { Origin::Core });
        }
        if program.units.is_empty() {
            return Err(Error::new("there is no object to scan"));
        }
        for path in scan.dependencies {
            program.add(read_units(path)?, Origin::Dependency);
        }
        for path in scan.model {
            program.add(read_units(path)?, Origin::Model);
        }
        program.is_rust = program.origins.contains(&Origin::Crate);
        if program.is_rust && !program.allowances.heap {
            program.unread = match scan.target_libdir {
                Some(directory) => toolchain_rlibs(directory)?,
                None => toolchain_rlibs(&host_libdir()?)?,
            };
        }
        Ok(program)
    }

    /// The code in a model's library. Its core has been scanned already, so none is taken whole.
    pub fn of_library(library: &Library) -> Result<Self> {
        let parts = &library.parts;
        let mut program = Self {
            allowances: library.allowances.clone(),
            is_rust: parts.target_libdir.is_some(),
            ..Self::default()
        };
        for path in &parts.core {
            program.add(read_units(path)?, Origin::Dependency);
        }
        for path in &parts.model {
            program.add(read_units(path)?, Origin::Model);
        }
        if let Some(directory) = &parts.target_libdir
            && !program.allowances.heap
        {
            program.unread = toolchain_rlibs(directory)?;
        }
        program.apply_wrappers();
        Ok(program)
    }

    /// Does what the linker's `--wrap` does, for each function that has a wrapper.
    fn apply_wrappers(&mut self) {
        let symbols = self.units.iter_mut().flat_map(|unit| &mut unit.symbols);
        for symbol in symbols.filter(|symbol| symbol.home == Home::Undefined) {
            let wrapper = format!("__wrap_{}", symbol.name);
            if self.globals.contains_key(&wrapper) {
                symbol.name = wrapper;
            } else if let Some(real) = symbol.name.strip_prefix("__real_") {
                symbol.name = real.to_owned();
            }
        }
    }

    /// Whether the model defines this function, which then replaces any library's.
    pub fn is_in_model(&self, function: &str) -> bool {
        self.model_function(function).is_some()
    }

    /// Where the model defines a function for other files to call.
    pub fn model_function(&self, name: &str) -> Option<Site> {
        let &id = self.globals.get(name)?;
        let is_models = self.origins[id.0] == Origin::Model && self.symbol(id).is_function;
        self.site_of(id).filter(|_| is_models)
    }

    /// Whether one function of a section may be judged and its neighbour not. `rustc` gives each
    /// its own section.
    pub fn is_split(&self) -> bool {
        !self.is_rust && (self.allowances.heap || !self.allowances.replace.is_empty())
    }

    /// Whether the section of this site is judged symbol by symbol.
    ///
    /// Code may find one variable from the address of another, as is usual on aarch64. So data is
    /// split only where the engine stops a forbidden call that the scan has missed.
    pub fn splits(&self, site: Site) -> bool {
        let splits_data = self.allowances.heap && self.units[site.unit].machine != Machine::Aarch64;
        self.is_split() && (splits_data || self.role(site) == Role::Code)
    }

    /// The start of the least that is judged with a site: its section, or its function or variable.
    pub fn piece_of(&self, site: Site) -> Site {
        match self.splits(site) {
            true => self.start_of(site),
            false => Site { offset: 0, ..site },
        }
    }

    fn add(&mut self, units: Vec<Unit>, origin: Origin) {
        for unit in units {
            let id = self.units.len();
            self.units.push(unit);
            self.origins.push(origin);
            for (index, symbol) in self.units[id].symbols.iter().enumerate() {
                if !symbol.is_global || symbol.home == Home::Undefined {
                    continue;
                }
                let rival = self.globals.get(&symbol.name);
                if rival.is_none_or(|&rival| self.symbol(rival).is_weak && !symbol.is_weak) {
                    self.globals.insert(symbol.name.clone(), (id, index));
                }
            }
        }
    }

    pub fn symbol(&self, (unit, index): SymbolId) -> &Symbol {
        &self.units[unit].symbols[index]
    }

    /// The symbols of the units with this origin.
    pub fn symbols_of(&self, origin: Origin) -> impl Iterator<Item = (SymbolId, &Symbol)> {
        let units = self.units.iter().enumerate();
        units
            .filter(move |&(id, _)| self.origins[id] == origin)
            .flat_map(|(id, unit)| (0..).map(move |index| (id, index)).zip(&unit.symbols))
    }

    /// The definition that a use of this symbol leads to.
    pub fn resolve(&mut self, id: SymbolId) -> Result<Option<SymbolId>> {
        let symbol = self.symbol(id);
        if symbol.home != Home::Undefined && !(symbol.is_weak && symbol.is_global) {
            return Ok(Some(id));
        }
        let name = symbol.name.clone();
        while !self.globals.contains_key(&name)
            && let Some(path) = self.unread.pop()
        {
            self.add(read_units(&path)?, Origin::Toolchain);
        }
        Ok(self.globals.get(&name).copied())
    }

    pub fn role(&self, site: Site) -> Role {
        self.units[site.unit].sections[site.section].role
    }

    /// Where a symbol is, if it is in a section.
    pub fn site_of(&self, id: SymbolId) -> Option<Site> {
        let symbol = self.symbol(id);
        let Home::Section(section) = symbol.home else {
            return None;
        };
        Some(Site {
            unit: id.0,
            section,
            offset: symbol.offset,
        })
    }

    /// The start of the function or variable that a site lies in.
    pub fn start_of(&self, site: Site) -> Site {
        let symbol = self.units[site.unit].symbol_at(site.section, site.offset);
        let offset = symbol.map_or(0, |symbol| symbol.offset);
        Site { offset, ..site }
    }

    /// The demangled name of the function or variable that a site lies in.
    pub fn name_at(&self, site: Site) -> Option<String> {
        let symbol = self.units[site.unit].symbol_at(site.section, site.offset)?;
        Some(demangle(&symbol.name))
    }
}

/// A Rust symbol's path, without hashes. Any other symbol is left as it is.
pub(super) fn demangle(symbol: &str) -> String {
    format!("{:#}", rustc_demangle::demangle(symbol))
}

/// The object at `path`, or each object in the archive there.
pub(super) fn read_units(path: &Path) -> Result<Vec<Unit>> {
    let name = path.display().to_string();
    let read = |path: &Path| files::read(path).map(Rc::new);
    let whole = |path: &Path, name: &str, file: Rc<Vec<u8>>| {
        let range = 0..file.len();
        Unit::parse(path.to_owned(), name, file, range)
    };
    let file = read(path)?;
    if !file.starts_with(&MAGIC) && !file.starts_with(&THIN_MAGIC) {
        return Ok(vec![whole(path, &name, file)?]);
    }

    let damaged = |error| refusal(&name, format!("it is damaged ({error})"));
    let mut units = Vec::new();
    for member in ArchiveFile::parse(&file[..]).map_err(damaged)?.members() {
        let member = member.map_err(damaged)?;
        let member_name = String::from_utf8_lossy(member.name());
        if member_name.starts_with("lib.rmeta") {
            continue;
        }
        let name = format!("{name}({member_name})");
        units.push(if member.is_thin() {
            let path = path.with_file_name(&*member_name);
            whole(&path, &name, read(&path)?)?
        } else {
            let (start, size) = member.file_range();
            let range = start as usize..start.saturating_add(size) as usize;
            Unit::parse(path.to_owned(), &name, Rc::clone(&file), range)?
        });
    }
    Ok(units)
}

fn host_libdir() -> Result<PathBuf> {
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
    let output = tool::run(
        rustc.args(["--print", "target-libdir"]),
        "find Rust's libraries",
    )?;
    Ok(String::from_utf8_lossy(&output).trim_end().into())
}

fn toolchain_rlibs(directory: &Path) -> Result<Vec<PathBuf>> {
    let mut rlibs = Vec::new();
    for entry in fs::read_dir(directory).map_err(Error::io("read", directory))? {
        let path = entry.map_err(Error::io("read", directory))?.path();
        let file = path.file_name().unwrap_or_default().to_string_lossy();
        let stem = file.strip_prefix("lib").filter(|_| file.ends_with(".rlib"));
        if let Some((name, _hash)) = stem.and_then(|stem| stem.split_once('-'))
            && !NOT_LINKED.contains(&name)
        {
            // A pure core seldom needs more than `core`.
            let urgency = ["std", "alloc", "core"].iter().position(|&n| n == name);
            rlibs.push((urgency, path));
        }
    }
    rlibs.sort();
    Ok(rlibs.into_iter().map(|(_, path)| path).collect())
}
