//! A hash of what an object does, leaving out how it is described.

use std::fmt::Write;

use object::read::archive::ArchiveFile;
use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget, SectionKind};

use crate::files;

/// Hashes the instructions and data of an object, or of the objects in an archive.
///
/// Debug information is left out: two branches of an `#if` that compile to the same code are on
/// different lines.
pub(crate) fn code_hash(bytes: &[u8]) -> object::Result<String> {
    let mut text = String::new();
    match ArchiveFile::parse(bytes) {
        Ok(archive) => {
            for member in archive.members() {
                let member = member?;
                if member.name().ends_with(b".o") {
                    describe(member.data(bytes)?, &mut text)?;
                }
            }
        }
        Err(_) => describe(bytes, &mut text)?,
    }
    Ok(files::sha256(text))
}

fn describe(bytes: &[u8], text: &mut String) -> object::Result<()> {
    use SectionKind::{Data, ReadOnlyData, ReadOnlyDataWithRel, ReadOnlyString, Text};
    let file = object::File::parse(bytes)?;
    for section in file.sections() {
        let loaded = [
            Text,
            Data,
            ReadOnlyData,
            ReadOnlyDataWithRel,
            ReadOnlyString,
        ];
        if !loaded.contains(&section.kind()) {
            continue;
        }
        *text += &files::sha256(section.data()?);
        for (offset, relocation) in section.relocations() {
            let target = match relocation.target() {
                RelocationTarget::Symbol(index) => {
                    let symbol = file.symbol_by_index(index)?;
                    let home = symbol.section_index().map(|it| file.section_by_index(it));
                    let name = match home.transpose()? {
                        Some(home) => home.name()?,
                        None => symbol.name()?,
                    };
                    Some((name, symbol.address()))
                }
                _ => None,
            };
            let _ = write!(text, " {offset} {target:?} {}", relocation.addend());
        }
    }
    Ok(())
}
