//! Whether a linker can point every call of a function at another definition.

use std::collections::HashSet;
use std::path::PathBuf;

use super::allowed;
use super::debug_info::DebugInfo;
use super::elf::{Home, Symbol, Unit};
use super::program::read_units;
use crate::manifest::Allowances;
use crate::{Error, Result};

/// What compilers expand in place or turn into other calls, besides the functions on strings.
const BUILT_IN: &str = "abs labs llabs ffs fabs sqrt floor ceil printf fprintf sprintf snprintf \
    vprintf vfprintf puts fputs malloc calloc free";

/// How a core's objects define and call functions.
pub(crate) struct Uses(Vec<Unit>);

impl Uses {
    pub fn read(files: &[PathBuf]) -> Result<Self> {
        let units = files.iter().map(|path| read_units(path));
        let units: Vec<_> = units.collect::<Result<_>>()?;
        Ok(Self(units.into_iter().flatten().collect()))
    }

    /// Whether any code or data refers to the function by its symbol.
    pub fn refers_to(&self, function: &str) -> bool {
        self.0.iter().any(|unit| {
            let references = unit.sections.iter().flat_map(|it| &it.references);
            (references.filter_map(|it| it.symbol)).any(|it| unit.symbols[it].name == function)
        })
    }

    /// Whether the objects only call the function, by a name that means nothing to a compiler.
    pub fn only_imports(&self, function: &str) -> bool {
        let mut symbols = self.0.iter().flat_map(|unit| &unit.symbols);
        !is_built_in(function)
            && self.obstacle(function, &[]).is_none()
            && symbols.all(|it| it.name != function || it.home == Home::Undefined)
    }

    /// Why some call of `function` may not go through its symbol. `replaced` are all such functions.
    pub fn obstacle(&self, function: &str, replaced: &[String]) -> Option<&'static str> {
        self.0
            .iter()
            .find_map(|unit| obstacle(unit, function, replaced))
    }
}

/// Whether a compiler knows what a function of this name does, unless it is told to forget.
pub(crate) fn is_built_in(function: &str) -> bool {
    allowed::pointer_arguments(function).is_some() || allowed::is_listed(BUILT_IN, function)
}

/// The functions that these files define for others to call, weak ones aside.
pub(crate) fn defined_functions(files: &[PathBuf]) -> Result<HashSet<String>> {
    let symbols = Uses::read(files)?.0.into_iter().flat_map(|it| it.symbols);
    let defined = symbols.filter(|it| is_defined_function(it) && it.is_global && !it.is_weak);
    Ok(defined.map(|symbol| symbol.name).collect())
}

/// Fails unless the model's objects define each function that is replaced. `how` says how to.
pub(crate) fn require_replacements(
    model: &[PathBuf],
    allowances: &Allowances,
    how: &str,
) -> Result<()> {
    if allowances.replace.is_empty() {
        return Ok(());
    }
    let defined = defined_functions(model)?;
    match allowances
        .replace
        .iter()
        .find(|name| !defined.contains(*name))
    {
        None => Ok(()),
        Some(name) => Err(Error::new(format!(
            "`replace` lists `{name}`, but the model does not define it"
        ))
        .with_help(format!("define it in the model; {how}"))),
    }
}

fn obstacle(unit: &Unit, function: &str, replaced: &[String]) -> Option<&'static str> {
    if unit.symbols.iter().any(|it| is_fortified(it, function)) {
        return Some("`_FORTIFY_SOURCE` has given some of its calls another name");
    }
    let forms = || unit.symbols.iter().filter(|it| is_form_of(it, function));
    let is_local = |it: &Symbol| is_defined_function(it) && !it.is_global;
    if forms().any(|it| is_local(it) && !it.name.ends_with(".cold")) {
        return Some("it is `static`, or the compiler has made a private copy of it");
    }
    let definition = forms().find(|it| it.is_global && it.home != Home::Undefined)?;
    if !definition.is_function {
        return Some("it is a variable");
    }
    let is_other = |it: &&Symbol| !replaced.iter().any(|name| is_form_of(it, name));
    if !unit
        .symbols
        .iter()
        .filter(is_other)
        .any(is_defined_function)
    {
        return None;
    }
    let debug_info = DebugInfo::load(unit);
    if debug_info.as_ref().is_some_and(|it| it.inlines(function)) {
        return Some("the compiler has inlined it");
    }
    let producers = debug_info.map(|it| it.producers()).unwrap_or_default();
    let is_opaque = |producer: &String| keeps_calls(producer, definition);
    (!(definition.is_weak || !producers.is_empty() && producers.iter().all(is_opaque)))
        .then_some("the compiler may have inlined it into other functions of its file")
}

/// Whether gcc, by the flags that it records, takes nothing from a function's body for its callers.
fn keeps_calls(producer: &str, definition: &Symbol) -> bool {
    let flags = || producer.split(' ').filter(|word| word.starts_with('-'));
    let level = flags().rfind(|flag| flag.starts_with("-O"));
    let position = flags().rfind(|flag| {
        ["pic", "pie"]
            .iter()
            .any(|it| flag.to_lowercase().ends_with(it))
    });
    let is_interposable = matches!(position, Some("-fPIC" | "-fpic"))
        && !definition.is_hidden
        && flags().all(|flag| flag != "-fno-semantic-interposition");
    producer.starts_with("GNU C")
        && flags().next().is_some()
        && (is_interposable || level.is_none_or(|level| level == "-O0"))
}

fn is_defined_function(symbol: &Symbol) -> bool {
    symbol.is_function && symbol.home != Home::Undefined
}

/// gcc names its copies and parts of a function as in `name.constprop.0`.
fn is_form_of(symbol: &Symbol, function: &str) -> bool {
    symbol.name.split('.').next() == Some(function)
}

fn is_fortified(symbol: &Symbol, function: &str) -> bool {
    let stem = symbol.name.strip_prefix("__");
    stem.and_then(|it| it.strip_suffix("_chk")) == Some(function)
}
