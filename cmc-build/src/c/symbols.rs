//! Copies of an object in which some symbols are changed, to steer the linker.

use std::path::Path;

use object::elf::STB_WEAK;
use object::{Object, ObjectSection, ObjectSymbol};

use crate::{Error, Result, files};

/// Where ELF keeps some fields, for one size of word.
struct Class {
    word: usize,
    symbol_size: usize,
    st_info: usize,
    e_shoff: usize,
    header_size: usize,
    /// `sh_size` is the next word.
    sh_offset: usize,
}

const ELF32: Class = Class {
    word: 4,
    symbol_size: 16,
    st_info: 12,
    e_shoff: 32,
    header_size: 40,
    sh_offset: 16,
};
const ELF64: Class = Class {
    word: 8,
    symbol_size: 24,
    st_info: 4,
    e_shoff: 40,
    header_size: 64,
    sh_offset: 24,
};

fn class_of(file: &object::File) -> Class {
    if file.is_64() { ELF64 } else { ELF32 }
}

/// The name of each global symbol that is wanted, and where its entry is in the file.
fn entries<'a>(
    file: &object::File<'a>,
    is_wanted: impl Fn(&str, bool) -> bool,
) -> Option<Vec<(&'a str, usize)>> {
    let table = file.section_by_name(".symtab");
    let start = table.and_then(|it| it.file_range()).map(|it| it.0 as usize);
    let wanted = file.symbols().filter_map(|symbol| {
        let name = symbol.name().ok()?;
        (symbol.is_global() && is_wanted(name, !symbol.is_undefined()))
            .then_some((name, symbol.index().0 * class_of(file).symbol_size))
    });
    wanted.map(|(name, at)| Some((name, start? + at))).collect()
}

fn edit(
    from: &Path,
    to: &Path,
    change: impl FnOnce(&object::File, &mut Vec<u8>) -> Option<()>,
) -> Result<()> {
    let original = files::read(from)?;
    let mut bytes = original.clone();
    let file = object::File::parse(&*original).ok();
    file.and_then(|file| change(&file, &mut bytes))
        .ok_or_else(|| Error::new(format!("cannot read the symbols of `{}`", from.display())))?;
    files::write(to, bytes)
}

/// Makes those global symbols weak for which `is_wanted` holds, so that a linker prefers another
/// definition or does without. That is given the name, and whether the object defines it.
pub(super) fn weaken(from: &Path, to: &Path, is_wanted: impl Fn(&str, bool) -> bool) -> Result<()> {
    edit(from, to, |file, bytes| {
        for (_, entry) in entries(file, is_wanted)? {
            let info = bytes.get_mut(entry + class_of(file).st_info)?;
            *info = STB_WEAK.0 << 4 | *info & 0xf;
        }
        Some(())
    })
}

/// Puts `prefix` before the names of some global symbols.
pub(super) fn rename(from: &Path, to: &Path, names: &[String], prefix: &str) -> Result<()> {
    edit(from, to, |file, bytes| {
        let (class, section) = (class_of(file), file.section_by_name(".strtab")?);
        let mut strings = section.data().ok()?.to_vec();
        for (name, entry) in entries(file, |name, _| names.iter().any(|it| it == name))? {
            set(bytes, entry, size_of::<u32>(), strings.len())?;
            strings.extend(format!("{prefix}{name}\0").bytes());
        }
        // The longer table of names goes at the end of the file.
        let headers = bytes.get(class.e_shoff..class.e_shoff + class.word)?;
        let headers = headers
            .iter()
            .rfold(0, |sum, &it| sum << 8 | usize::from(it));
        let place = headers + section.index().0 * class.header_size + class.sh_offset;
        let end = bytes.len();
        set(bytes, place, class.word, end)?;
        set(bytes, place + class.word, class.word, strings.len())?;
        bytes.extend(strings);
        Some(())
    })
}

fn set(bytes: &mut [u8], at: usize, len: usize, value: usize) -> Option<()> {
    let field = bytes.get_mut(at..at + len)?;
    field.copy_from_slice(&(value as u64).to_le_bytes()[..len]);
    Some(())
}
