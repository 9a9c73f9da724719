//! Source lines from an object's DWARF, and how it was compiled. Any failure gives no lines, and
//! no assurance about the compiler.

use std::cell::OnceCell;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use gimli::{AttributeValue, EndianRcSlice, LittleEndian, Operation, Reader as _, UnitRef};
use object::{Object, ObjectSection, RelocationTarget};

use super::elf::{Home, Role, Unit};
use super::program::{Site, demangle};

type Reader = EndianRcSlice<LittleEndian>;
type Entry = gimli::DebuggingInformationEntry<Reader>;

#[derive(Clone)]
pub(super) struct Line {
    pub file: PathBuf,
    pub number: u32,
}

/// A function, and the line that it has got to.
pub(super) struct Frame {
    pub function: String,
    pub line: Option<Line>,
}

struct Variable {
    name: String,
    /// Some compilers give none for a thread-local.
    address: Option<u64>,
    line: Line,
}

pub(super) struct DebugInfo {
    dwarf: Arc<gimli::Dwarf<Reader>>,
    context: addr2line::Context<Reader>,
    /// Every section of an object starts at 0, so each is given an address of its own.
    bases: Vec<u64>,
    variables: OnceCell<Vec<Variable>>,
}

impl DebugInfo {
    pub fn load(unit: &Unit) -> Option<Self> {
        let object = object::File::parse(unit.bytes()).ok()?;
        let mut bases = vec![0; unit.sections.len()];
        let mut next = 0x1000_u64;
        for section in object.sections() {
            if unit.sections[section.index().0].role != Role::Ignored {
                bases[section.index().0] = next;
                next = next.checked_add(section.size())?.checked_add(16)?;
            }
        }
        let dwarf = gimli::Dwarf::load(|id| {
            let section = object.section_by_name(id.name());
            let bytes = section.and_then(|section| relocated(&section, unit, &bases));
            Ok::<_, ()>(Reader::new(
                Rc::from(bytes.unwrap_or_default()),
                LittleEndian,
            ))
        });
        #[expect(clippy::arc_with_non_send_sync, reason = "addr2line asks for an Arc")]
        let dwarf = Arc::new(dwarf.ok()?);
        Some(Self {
            context: addr2line::Context::from_arc_dwarf(Arc::clone(&dwarf)).ok()?,
            dwarf,
            bases,
            variables: OnceCell::new(),
        })
    }

    fn address(&self, site: Site) -> u64 {
        self.bases[site.section].wrapping_add(site.offset)
    }

    /// The function at a site, then each function inlined there.
    pub fn frames(&self, site: Site) -> Vec<Frame> {
        // clang gives no line to an instruction that only prepares for the next ones.
        let address = self.address(site);
        let has_line = |&address: &u64| matches!(self.context.find_location(address), Ok(Some(place)) if place.line.is_some());
        let address = (address..address.saturating_add(32))
            .find(has_line)
            .unwrap_or(address);
        let mut frames = Vec::new();
        let lookup = self.context.find_frames(address);
        let Ok(mut found) = lookup.skip_all_loads() else {
            return frames;
        };
        while let Ok(Some(frame)) = found.next() {
            let name = frame.function.as_ref().and_then(|f| f.raw_name().ok());
            let line = frame.location.and_then(|location| {
                Some(Line {
                    file: location.file?.into(),
                    number: location.line?,
                })
            });
            let function = name.map(|name| demangle(&name));
            frames.extend(function.map(|function| Frame { function, line }));
        }
        frames.reverse();
        frames
    }

    /// For each compilation unit, the compiler with the flags that it recorded.
    pub fn producers(&self) -> Vec<String> {
        let mut producers = Vec::new();
        let read = self.each_entry(|unit, entry| {
            if entry.tag() == gimli::DW_TAG_compile_unit {
                producers.push(text(unit, entry, gimli::DW_AT_producer).unwrap_or_default());
            }
        });
        read.map(|()| producers).unwrap_or_default()
    }

    /// Whether a function of this name may have been inlined anywhere.
    pub fn inlines(&self, function: &str) -> bool {
        let mut is_inlined = false;
        let read = self.each_entry(|unit, entry| {
            is_inlined |= entry.attr_value(gimli::DW_AT_inline).is_some()
                && text(unit, entry, gimli::DW_AT_name).is_some_and(|name| name == function);
        });
        is_inlined || read.is_err()
    }

    fn each_entry(&self, mut visit: impl FnMut(UnitRef<Reader>, &Entry)) -> gimli::Result<()> {
        let mut headers = self.dwarf.units();
        while let Some(header) = headers.next()? {
            let unit = self.dwarf.unit(header)?;
            let mut entries = unit.entries();
            while let Some(entry) = entries.next_dfs()? {
                visit(unit.unit_ref(&self.dwarf), entry);
            }
        }
        Ok(())
    }

    /// The name in the source, and the declaration, of the variable at a site or with this symbol.
    pub fn variable(&self, symbol: &str, site: Option<Site>) -> Option<(String, Line)> {
        let variables = self.variables.get_or_init(|| {
            let mut variables = Vec::new();
            // Damage ends the list, and what was read by then is still of use.
            let _ = read_variables(&self.dwarf, &mut variables);
            variables
        });
        let address = site.map(|site| self.address(site));
        let found = variables
            .iter()
            .find(|variable| match (variable.address, address) {
                (Some(theirs), Some(ours)) => theirs == ours,
                _ => variable.name == symbol,
            })?;
        Some((found.name.clone(), found.line.clone()))
    }
}

/// A debug section's bytes, as the linker would leave them.
fn relocated(section: &object::Section, unit: &Unit, bases: &[u64]) -> Option<Vec<u8>> {
    let mut bytes = section.uncompressed_data().ok()?.into_owned();
    for (offset, relocation) in section.relocations() {
        let RelocationTarget::Symbol(index) = relocation.target() else {
            continue;
        };
        let symbol = unit.symbols.get(index.0)?;
        let Home::Section(home) = symbol.home else {
            continue;
        };
        // Offsets of thread-local variables come with no size, and 32 bits hold any of them.
        let size = if relocation.size() == 64 { 8 } else { 4 };
        let field = bytes.get_mut(offset as usize..)?.get_mut(..size)?;
        let mut value = [0; 8];
        if relocation.has_implicit_addend() {
            value[..size].copy_from_slice(field);
        }
        let value = u64::from_le_bytes(value)
            .wrapping_add(bases[home])
            .wrapping_add(symbol.offset)
            .wrapping_add_signed(relocation.addend());
        field.copy_from_slice(&value.to_le_bytes()[..size]);
    }
    Some(bytes)
}

fn read_variables(dwarf: &gimli::Dwarf<Reader>, found: &mut Vec<Variable>) -> gimli::Result<()> {
    let mut headers = dwarf.units();
    while let Some(header) = headers.next()? {
        let unit = dwarf.unit(header)?;
        let mut entries = unit.entries();
        while let Some(entry) = entries.next_dfs()? {
            if entry.tag() == gimli::DW_TAG_variable {
                found.extend(read_variable(unit.unit_ref(dwarf), entry));
            }
        }
    }
    Ok(())
}

fn read_variable(
    unit: UnitRef<Reader>,
    entry: &gimli::DebuggingInformationEntry<Reader>,
) -> Option<Variable> {
    let locate = |location: AttributeValue<Reader>| match location
        .exprloc_value()?
        .operations(unit.encoding())
        .next()
        .ok()??
    {
        Operation::Address { address } => Some(address),
        Operation::UnsignedConstant { value } => Some(value),
        Operation::AddressIndex { index } => unit.address(index).ok(),
        _ => None,
    };
    let address = match entry.attr_value(gimli::DW_AT_location) {
        Some(location) => Some(locate(location)?),
        None if entry.has_attr(gimli::DW_AT_declaration) => return None,
        None => None,
    };
    // A definition leaves out whatever it shares with an earlier `extern` declaration.
    let declaration = match entry.attr_value(gimli::DW_AT_specification) {
        Some(AttributeValue::UnitRef(offset)) => unit.entry(offset).ok(),
        _ => None,
    };
    let attribute = |name| {
        let declared = || declaration.as_ref()?.attr_value(name);
        entry.attr_value(name).or_else(declared)
    };
    let text = |value| {
        Some(
            unit.attr_string(value)
                .ok()?
                .to_string_lossy()
                .ok()?
                .into_owned(),
        )
    };

    let AttributeValue::FileIndex(index) = attribute(gimli::DW_AT_decl_file)? else {
        return None;
    };
    let header = unit.line_program.as_ref()?.header();
    let file = header.file(index)?;
    let compiled_in = unit.comp_dir.clone().map(AttributeValue::String);
    let directory = file
        .directory(header)
        .filter(|_| file.directory_index() != 0);
    let parts = [compiled_in, directory, Some(file.path_name())];
    Some(Variable {
        name: text(attribute(gimli::DW_AT_name)?)?,
        address,
        line: Line {
            file: parts.into_iter().flatten().filter_map(text).collect(),
            number: attribute(gimli::DW_AT_decl_line)?.udata_value()? as u32,
        },
    })
}

fn text(unit: UnitRef<Reader>, entry: &Entry, attribute: gimli::DwAt) -> Option<String> {
    let text = unit.attr_string(entry.attr_value(attribute)?).ok()?;
    Some(text.to_string_lossy().ok()?.into_owned())
}
