//! One ELF object, reduced to what the rules look at.

use std::fmt::Display;
use std::ops::Range;
use std::path::PathBuf;
use std::rc::Rc;

use object::read::elf::{ElfFile, FileHeader, SectionHeader};
use object::{
    Architecture, Object, ObjectComdat, ObjectKind, ObjectSection, ObjectSymbol, RelocationKind,
    RelocationTarget, SectionFlags, SymbolFlags, SymbolKind, SymbolSection, elf,
};

use crate::{Error, Result};

#[derive(Clone, Copy, Eq, PartialEq)]
pub(super) enum Machine {
    X86_64,
    I386,
    Aarch64,
}

/// An object file, loose or from an archive.
pub(super) struct Unit {
    /// The file that it is, or is in.
    pub path: PathBuf,
    pub machine: Machine,
    /// By ELF index, as are `symbols`.
    pub sections: Vec<Section>,
    pub symbols: Vec<Symbol>,
    pub made_by_rustc: bool,
    file: Rc<Vec<u8>>,
    range: Range<usize>,
}

#[derive(Default)]
pub(super) struct Section {
    pub name: String,
    pub role: Role,
    /// Whether the linker keeps just one of its identical copies.
    pub is_comdat: bool,
    /// In order of offset.
    pub references: Vec<Reference>,
    /// The functions and variables in it, in order of offset.
    pub symbols: Vec<usize>,
    contents: Range<usize>,
}

#[derive(Clone, Copy, Default, Eq, PartialEq)]
pub(super) enum Role {
    /// Empty, or not part of the running program.
    #[default]
    Ignored,
    Code,
    Constant,
    Writable,
    ThreadLocal,
    /// Run, or lists what is run, when the program loads or exits.
    Startup,
}

/// A relocation.
#[derive(Clone, Copy)]
pub(super) struct Reference {
    pub offset: u64,
    /// `None` for an absolute address.
    pub symbol: Option<usize>,
    /// How far past the symbol it points, supposing that a relative one ends its instruction.
    pub addend: i64,
    /// Whether it gives a distance, and not an address.
    pub is_relative: bool,
}

#[derive(Default)]
pub(super) struct Symbol {
    pub name: String,
    pub home: Home,
    pub offset: u64,
    pub size: u64,
    pub is_global: bool,
    pub is_weak: bool,
    pub is_function: bool,
    pub is_thread_local: bool,
    /// A GNU indirect function: the loader runs it, to pick the real one.
    pub is_resolver: bool,
    /// Whether no other library can take its place, so that a compiler may rely on its body.
    pub is_hidden: bool,
}

#[derive(Clone, Copy, Default, Eq, PartialEq)]
pub(super) enum Home {
    #[default]
    Undefined,
    Section(usize),
    Absolute,
    Common,
}

impl Unit {
    /// Reads the object at `range` of `file`. Errors call it `name`.
    pub fn parse(
        path: PathBuf,
        name: &str,
        file: Rc<Vec<u8>>,
        range: Range<usize>,
    ) -> Result<Self> {
        let refuse = |reason: &str| refusal(name, reason);
        let damaged = |error: object::Error| refuse(&format!("it is damaged ({error})"));
        let link_time = || {
            refuse("it was built for link-time optimisation, and has no machine code")
                .with_help("build the core without `-flto`, or a Rust core with `lto = false`")
        };

        let bytes = file
            .get(range.clone())
            .ok_or_else(|| refuse("it is cut short"))?;
        if bytes.starts_with(b"BC\xc0\xde") {
            return Err(link_time());
        }
        if !bytes.starts_with(&elf::ELFMAG) {
            return Err(refuse("it is not an ELF object"));
        }
        let object = object::File::parse(bytes).map_err(damaged)?;
        if object.kind() != ObjectKind::Relocatable {
            return Err(refuse("it is a linked program or library"));
        }
        let machine = match object.architecture() {
            Architecture::X86_64 => Machine::X86_64,
            Architecture::I386 => Machine::I386,
            Architecture::Aarch64 if object.is_little_endian() => Machine::Aarch64,
            other => return Err(refuse(&format!("it is for {other:?}"))),
        };

        let is_whole = match &object {
            object::File::Elf32(elf) => has_whole_relocations(elf),
            object::File::Elf64(elf) => has_whole_relocations(elf),
            _ => Ok(false),
        };
        if !is_whole.map_err(damaged)? {
            return Err(refuse("it is damaged (some relocations belong to nothing)"));
        }

        let symbols = read_symbols(&object).map_err(damaged)?;
        if symbols.iter().any(|symbol| symbol.name == "__gnu_lto_slim") {
            return Err(link_time());
        }
        if symbols.len() == 1 && object.sections().any(|s| role(&s, "") == Role::Code) {
            return Err(refuse("its symbols were stripped"));
        }
        let mut sections = read_sections(&object, machine).map_err(damaged)?;
        let mut references = sections.iter().flat_map(|section| &section.references);
        if references.any(|reference| reference.symbol >= Some(symbols.len())) {
            return Err(refuse("it is damaged (a relocation names no symbol)"));
        }
        for (index, symbol) in symbols.iter().enumerate() {
            let Home::Section(home) = symbol.home else {
                continue;
            };
            let section = sections.get_mut(home);
            let section = section.ok_or_else(|| refuse("it is damaged (a section is missing)"))?;
            // `$x` and `$d` mark code and data on aarch64, and `.L` is an assembler's label.
            let is_label = ["$x", "$d", ".L"]
                .iter()
                .any(|l| symbol.name.starts_with(l));
            if !symbol.name.is_empty() && !is_label {
                section.symbols.push(index);
            }
        }
        for section in &mut sections {
            section.symbols.sort_by_key(|&index| symbols[index].offset);
        }

        let comment = object.section_by_name(".comment");
        let comment = comment.and_then(|section| section.data().ok());
        let made_by_rustc = String::from_utf8_lossy(comment.unwrap_or_default()).contains("rustc ");
        drop(object);
        Ok(Self {
            path,
            machine,
            sections,
            symbols,
            made_by_rustc,
            file,
            range,
        })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.file[self.range.clone()]
    }

    pub fn contents(&self, section: usize) -> &[u8] {
        &self.bytes()[self.sections[section].contents.clone()]
    }

    /// The function or variable that `offset` lies in.
    pub fn symbol_at(&self, section: usize, offset: u64) -> Option<&Symbol> {
        let symbols = &self.sections[section].symbols;
        let after = symbols.partition_point(|&index| self.symbols[index].offset <= offset);
        Some(&self.symbols[*symbols[..after].last()?])
    }

    /// The bytes from a symbol's `start` to the next symbol, or to the end of the section.
    pub fn extent(&self, section: usize, start: u64) -> Range<u64> {
        let symbols = &self.sections[section].symbols;
        let after = symbols.partition_point(|&index| self.symbols[index].offset <= start);
        start
            ..symbols
                .get(after)
                .map_or(u64::MAX, |&index| self.symbols[index].offset)
    }
}

impl Section {
    /// The relocations that patch these bytes.
    pub fn references_in(&self, bytes: Range<u64>) -> &[Reference] {
        let before = |end| self.references.partition_point(|r| r.offset < end);
        &self.references[before(bytes.start)..before(bytes.end)]
    }
}

/// The error for a file that the scan cannot judge.
pub(super) fn refusal(name: impl Display, reason: impl Display) -> Error {
    Error::new(format!("cannot scan `{name}`: {reason}")).with_help(
        "the scan reads ELF objects for x86-64, i386 and aarch64, and archives and rlibs of them",
    )
}

/// `object` silently skips a table of relocations that it cannot read or place, and the calls in
/// it would go unseen.
fn has_whole_relocations<Elf: FileHeader>(elf: &ElfFile<Elf>) -> object::Result<bool> {
    let (endian, data) = (elf.endian(), elf.data());
    for header in elf.elf_section_table().iter() {
        let is_table = header.rel(endian, data)?.is_some()
            || header.rela(endian, data)?.is_some()
            || header.crel(endian, data)?.is_some();
        let is_placed =
            header.link(endian) == elf.elf_symbol_table().section() && header.sh_info(endian) != 0;
        if is_table && !is_placed {
            return Ok(false);
        }
    }
    Ok(true)
}

fn read_symbols(object: &object::File) -> object::Result<Vec<Symbol>> {
    let mut symbols = vec![Symbol::default()];
    for symbol in object.symbols() {
        symbols.push(Symbol {
            name: match symbol.kind() {
                SymbolKind::Section | SymbolKind::File => String::new(),
                _ => String::from_utf8_lossy(symbol.name_bytes()?).into_owned(),
            },
            home: match symbol.section() {
                SymbolSection::Section(index) => Home::Section(index.0),
                SymbolSection::Undefined => Home::Undefined,
                SymbolSection::Absolute | SymbolSection::None => Home::Absolute,
                // Large common symbols have a section index of their own.
                _ => Home::Common,
            },
            offset: symbol.address(),
            size: symbol.size(),
            is_global: symbol.is_global(),
            is_weak: symbol.is_weak(),
            is_function: symbol.kind() == SymbolKind::Text,
            is_thread_local: symbol.kind() == SymbolKind::Tls,
            is_hidden: matches!(symbol.flags(), SymbolFlags::Elf { st_other, .. }
                if st_other.visibility() != elf::STV_DEFAULT),
            is_resolver: matches!(symbol.flags(), SymbolFlags::Elf { st_info, .. }
                if st_info.st_type() == elf::STT_GNU_IFUNC),
        });
    }
    Ok(symbols)
}

fn read_sections(object: &object::File, machine: Machine) -> object::Result<Vec<Section>> {
    let mut sections = vec![Section::default()];
    for section in object.sections() {
        let name = String::from_utf8_lossy(section.name_bytes()?).into_owned();
        let role = role(&section, &name);
        let data = section.data()?;
        let start = section.file_range().filter(|_| !data.is_empty());
        let start = start.map_or(0, |(start, _)| start as usize);
        let mut references = Vec::new();
        if role != Role::Ignored {
            references.extend(section.relocations().filter_map(|(offset, relocation)| {
                read_reference(offset, &relocation, data, machine)
            }));
            references.sort_by_key(|reference| reference.offset);
        }
        sections.push(Section {
            name,
            role,
            references,
            contents: start..start + data.len(),
            ..Section::default()
        });
    }
    for member in object.comdats().flat_map(|group| group.sections()) {
        if let Some(section) = sections.get_mut(member.0) {
            section.is_comdat = true;
        }
    }
    Ok(sections)
}

fn read_reference(
    offset: u64,
    relocation: &object::Relocation,
    data: &[u8],
    machine: Machine,
) -> Option<Reference> {
    let symbol = match relocation.target() {
        RelocationTarget::Symbol(index) => Some(index.0),
        _ if relocation.kind() == RelocationKind::None => return None,
        _ => None,
    };
    let mut addend = relocation.addend();
    if relocation.has_implicit_addend() {
        let word = data.get(offset as usize..).and_then(<[u8]>::first_chunk);
        addend = word.map_or(0, |word| i32::from_le_bytes(*word).into());
    }
    let is_relative = matches!(
        relocation.kind(),
        RelocationKind::Relative | RelocationKind::PltRelative | RelocationKind::GotRelative
    );
    if is_relative && machine != Machine::Aarch64 {
        addend = addend.wrapping_add(4);
    }
    Some(Reference {
        offset,
        symbol,
        addend,
        is_relative,
    })
}

/// Flags decide what is writable, as a section can have any name.
fn role(section: &object::Section, name: &str) -> Role {
    let SectionFlags::Elf { sh_type, sh_flags } = section.flags() else {
        return Role::Ignored;
    };
    let is = |family: &str| {
        let rest = name.strip_prefix(family);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    let startup_types = [
        elf::SHT_INIT_ARRAY,
        elf::SHT_FINI_ARRAY,
        elf::SHT_PREINIT_ARRAY,
    ];
    let startup_names = [
        ".init_array",
        ".fini_array",
        ".preinit_array",
        ".ctors",
        ".dtors",
    ];
    if !sh_flags.contains(elf::SHF_ALLOC) || section.size() == 0 || name == ".eh_frame" {
        Role::Ignored
    } else if startup_types.contains(&sh_type)
        || startup_names.into_iter().any(is)
        || matches!(name, ".init" | ".fini")
        || name.starts_with(".CRT$")
    {
        Role::Startup
    } else if sh_flags.contains(elf::SHF_TLS) {
        Role::ThreadLocal
    } else if sh_flags.contains(elf::SHF_WRITE) && !is(".data.rel.ro") {
        Role::Writable
    } else if sh_flags.contains(elf::SHF_EXECINSTR) {
        Role::Code
    } else {
        Role::Constant
    }
}
