//! Making symbols of an object weak, so that a linker prefers another definition or does without.

use std::path::Path;

use object::elf::STB_WEAK;
use object::{Object, ObjectSection, ObjectSymbol};

use crate::{Error, Result, files};

/// Copies an object, with those global symbols weak for which `is_wanted` holds. That is given the
/// name, and whether the object defines it.
pub(super) fn weaken(from: &Path, to: &Path, is_wanted: impl Fn(&str, bool) -> bool) -> Result<()> {
    let mut bytes = files::read(from)?;
    let damaged = || Error::new(format!("cannot read the symbols of `{}`", from.display()));
    let file = object::File::parse(&*bytes).map_err(|_| damaged())?;
    let table = file
        .section_by_name(".symtab")
        .and_then(|it| it.file_range());
    // The size of an entry, and where its `st_info` is.
    let (size, info) = if file.is_64() { (24, 4) } else { (16, 12) };
    let wanted = file.symbols().filter(|symbol| {
        symbol.is_global()
            && symbol
                .name()
                .is_ok_and(|name| is_wanted(name, !symbol.is_undefined()))
    });
    for index in Vec::from_iter(wanted.map(|symbol| symbol.index().0)) {
        let place =
            table.and_then(|(start, _)| bytes.get_mut(start as usize + index * size + info));
        let byte = place.ok_or_else(damaged)?;
        *byte = STB_WEAK.0 << 4 | *byte & 0xf;
    }
    files::write(to, bytes)
}
