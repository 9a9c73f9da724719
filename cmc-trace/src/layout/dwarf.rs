//! Reads from a linked library's DWARF which structs its C code uses, and how.

use std::borrow::Cow;
use std::collections::HashMap;
use std::rc::Rc;

use gimli::{AttributeValue, DwAt, DwTag, EndianSlice, LittleEndian, UnitOffset};
use object::{Object, ObjectSection};

use super::shape::{Kind, Member, Shape};

/// Types nested deeper than this are shown as bytes.
const MAX_DEPTH: usize = 32;

/// A struct or union with no pointer in it, which could thus be a state, a message or a record.
#[derive(Debug)]
pub(super) struct Candidate {
    pub name: String,
    pub shape: Rc<Shape>,
    /// Whether some code changes one through a pointer.
    pub changed: bool,
    /// Whether a function that is given the event has a pointer through which to change one.
    pub beside_event: bool,
    /// Whether such a function is also given that pointer, as a handler is given its state.
    pub handled: bool,
}

/// Gives nothing for a library with no debug information, or none that can be read.
pub(super) fn candidates(library: &[u8]) -> Option<Vec<Candidate>> {
    let file = object::File::parse(library).ok()?;
    let sections = gimli::DwarfSections::load(|id| match file.section_by_name(id.name()) {
        Some(section) => section.uncompressed_data(),
        None => Ok(Cow::Borrowed(&[][..])),
    });
    let sections = sections.ok().filter(|_| file.is_little_endian())?;
    let dwarf = sections.borrow(|section| EndianSlice::new(section, LittleEndian));
    let mut found = Vec::new();
    let mut headers = dwarf.units();
    while let Some(header) = headers.next().ok()? {
        let unit = dwarf.unit(header).ok()?;
        if let Some(entries) = read_entries(unit.unit_ref(&dwarf)).ok()? {
            let shapes = HashMap::new();
            Types {
                entries: &entries,
                shapes,
            }
            .collect(&mut found);
        }
    }
    Some(found)
}

type Slice<'a> = EndianSlice<'a, LittleEndian>;
type Entries<'a> = HashMap<UnitOffset, Entry<'a>>;

/// What matters here of one debugging information entry.
struct Entry<'a> {
    tag: DwTag,
    name: Cow<'a, str>,
    of_type: Option<UnitOffset>,
    numbers: Vec<(DwAt, i128)>,
    children: Vec<UnitOffset>,
}

impl Entry<'_> {
    fn number(&self, attribute: DwAt) -> Option<i128> {
        let found = self.numbers.iter().find(|(name, _)| *name == attribute);
        found.map(|&(_, number)| number)
    }

    fn size(&self, attribute: DwAt) -> Option<usize> {
        u32::try_from(self.number(attribute)?).ok()?.try_into().ok()
    }
}

/// Gives `None` for Rust, whose cores describe themselves.
fn read_entries<'a>(unit: gimli::UnitRef<'_, Slice<'a>>) -> gimli::Result<Option<Entries<'a>>> {
    let mut entries = Entries::new();
    let mut ancestors: Vec<UnitOffset> = Vec::new();
    let mut cursor = unit.entries();
    while let Some(raw) = cursor.next_dfs()? {
        let mut entry = Entry {
            tag: raw.tag(),
            name: Cow::Borrowed(""),
            of_type: None,
            numbers: Vec::new(),
            children: Vec::new(),
        };
        for attribute in raw.attrs() {
            match (attribute.name(), attribute.value()) {
                (_, AttributeValue::Language(gimli::DW_LANG_Rust)) => return Ok(None),
                (gimli::DW_AT_name, name) => entry.name = unit.attr_string(name)?.to_string_lossy(),
                (gimli::DW_AT_type, AttributeValue::UnitRef(at)) => entry.of_type = Some(at),
                (name, AttributeValue::Encoding(code)) => entry.numbers.push((name, code.0.into())),
                (name, AttributeValue::Sdata(number)) => entry.numbers.push((name, number.into())),
                (name, other) => {
                    let number = other.udata_value().map(i128::from);
                    entry.numbers.extend(number.map(|number| (name, number)));
                }
            }
        }
        ancestors.truncate(raw.depth().max(0) as usize);
        if let Some(parent) = ancestors.last().and_then(|at| entries.get_mut(at)) {
            parent.children.push(raw.offset());
        }
        ancestors.push(raw.offset());
        entries.insert(raw.offset(), entry);
    }
    Ok(Some(entries))
}

/// The types of one compilation unit.
struct Types<'a> {
    entries: &'a Entries<'a>,
    shapes: HashMap<UnitOffset, Rc<Shape>>,
}

/// A type without its qualifiers and typedefs.
struct Bare<'a> {
    at: UnitOffset,
    entry: &'a Entry<'a>,
    /// The outermost typedef's name, or else its own.
    name: &'a str,
    constant: bool,
}

/// What a variable is, or points to.
struct Target<'a> {
    bare: Bare<'a>,
    through_pointer: bool,
}

impl<'a> Types<'a> {
    fn children(&self, entry: &'a Entry<'a>) -> impl Iterator<Item = &'a Entry<'a>> + use<'a> {
        let entries = self.entries;
        entry.children.iter().filter_map(|at| entries.get(at))
    }

    fn type_of(&self, mut entry: &'a Entry<'a>) -> Option<Bare<'a>> {
        let (mut name, mut constant) = ("", false);
        for _ in 0..MAX_DEPTH {
            let at = entry.of_type?;
            entry = self.entries.get(&at)?;
            if name.is_empty() {
                name = &entry.name;
            }
            match entry.tag {
                gimli::DW_TAG_const_type => constant = true,
                gimli::DW_TAG_typedef
                | gimli::DW_TAG_volatile_type
                | gimli::DW_TAG_restrict_type
                | gimli::DW_TAG_atomic_type => {}
                _ => {
                    return Some(Bare {
                        at,
                        entry,
                        name,
                        constant,
                    });
                }
            }
        }
        None
    }

    fn target(&self, variable: &'a Entry<'a>) -> Option<Target<'a>> {
        let bare = self.type_of(variable)?;
        let through_pointer = bare.entry.tag == gimli::DW_TAG_pointer_type;
        let bare = if through_pointer {
            self.type_of(bare.entry)?
        } else {
            bare
        };
        Some(Target {
            bare,
            through_pointer,
        })
    }

    fn collect(&mut self, found: &mut Vec<Candidate>) {
        let roots = self.entries.values();
        let roots = roots.filter(|entry| entry.tag == gimli::DW_TAG_compile_unit);
        let mut scopes: Vec<_> = roots.map(|root| (root, false)).collect();
        while let Some((scope, outer_event)) = scopes.pop() {
            let is_event = |child: &'a Entry<'a>| {
                let is_parameter = child.tag == gimli::DW_TAG_formal_parameter;
                is_parameter
                    && self
                        .target(child)
                        .is_some_and(|it| it.bare.name == "CmcEvent")
            };
            let has_event = outer_event || self.children(scope).any(is_event);
            for child in self.children(scope) {
                scopes.push((child, has_event));
                self.note_use(child, has_event, found);
            }
        }
    }

    fn note_use(&mut self, user: &'a Entry<'a>, has_event: bool, found: &mut Vec<Candidate>) {
        let Some(Target {
            bare,
            through_pointer,
        }) = self.target(user)
        else {
            return;
        };
        let is_parameter = user.tag == gimli::DW_TAG_formal_parameter;
        let is_use = is_parameter
            || user.tag == gimli::DW_TAG_variable
            || user.tag == gimli::DW_TAG_member && through_pointer;
        if !is_use || bare.name.starts_with("Cmc") {
            return;
        }
        let shape = self.shape(&bare, 0);
        if shape.members().is_empty() || shape.holds(&|part| part.kind == Kind::Pointer) {
            return;
        }
        let known = found.iter().position(|other| other.shape == shape);
        let position = known.unwrap_or_else(|| {
            found.push(Candidate {
                name: bare.name.to_owned(),
                shape,
                changed: false,
                beside_event: false,
                handled: false,
            });
            found.len() - 1
        });
        let changed = through_pointer && !bare.constant;
        found[position].changed |= changed;
        found[position].beside_event |= changed && has_event;
        found[position].handled |= changed && has_event && is_parameter;
    }

    fn shape(&mut self, bare: &Bare<'a>, depth: usize) -> Rc<Shape> {
        if let Some(known) = self.shapes.get(&bare.at) {
            return Rc::clone(known);
        }
        let entry = bare.entry;
        let size = entry.size(gimli::DW_AT_byte_size).unwrap_or(0);
        let of_kind = |kind| Some(Shape::new(size, kind));
        let shape = match entry.tag {
            _ if depth == MAX_DEPTH => None,
            gimli::DW_TAG_base_type => of_kind(base_kind(entry)),
            gimli::DW_TAG_pointer_type => of_kind(Kind::Pointer),
            gimli::DW_TAG_enumeration_type => of_kind(Kind::Enum(self.constants(entry, size))),
            gimli::DW_TAG_structure_type => of_kind(Kind::Struct(self.members(entry, depth))),
            gimli::DW_TAG_union_type => of_kind(Kind::Union(self.members(entry, depth))),
            gimli::DW_TAG_array_type => self.array(entry, depth),
            _ => None,
        };
        let shape = shape.unwrap_or_else(|| Shape::new(size, Kind::Opaque));
        self.shapes.insert(bare.at, Rc::clone(&shape));
        shape
    }

    fn constants(&self, entry: &'a Entry<'a>, size: usize) -> Vec<(String, u128)> {
        let mask = (1 << (8 * size.min(8))) - 1;
        let constant = |child: &Entry<'_>| {
            let value = child.number(gimli::DW_AT_const_value)?;
            Some((child.name.to_string(), value as u128 & mask))
        };
        self.children(entry).filter_map(constant).collect()
    }

    fn members(&mut self, entry: &'a Entry<'a>, depth: usize) -> Vec<Member> {
        let children = self.children(entry);
        let members = children.filter(|child| child.tag == gimli::DW_TAG_member);
        members.filter_map(|one| self.member(one, depth)).collect()
    }

    fn member(&mut self, entry: &'a Entry<'a>, depth: usize) -> Option<Member> {
        let shape = self.shape(&self.type_of(entry)?, depth + 1);
        let mut offset = entry.size(gimli::DW_AT_data_member_location).unwrap_or(0);
        let mut bits = None;
        if let Some(width) = entry.size(gimli::DW_AT_bit_size) {
            let first = match entry.number(gimli::DW_AT_bit_offset) {
                // The older form counts down from the top of the storage unit.
                Some(from_top) => {
                    let unit = entry.size(gimli::DW_AT_byte_size).unwrap_or(shape.size);
                    usize::try_from(((offset + unit) * 8) as i128 - from_top - width as i128)
                        .ok()?
                }
                None => entry.size(gimli::DW_AT_data_bit_offset)?,
            };
            (offset, bits) = (first / 8, Some(first % 8..first % 8 + width));
        }
        let name = entry.name.to_string();
        Some(Member {
            name,
            offset,
            bits,
            shape,
        })
    }

    fn array(&mut self, entry: &'a Entry<'a>, depth: usize) -> Option<Rc<Shape>> {
        let mut shape = self.shape(&self.type_of(entry)?, depth + 1);
        let dimensions: Vec<_> = self.children(entry).collect();
        for dimension in dimensions.into_iter().rev() {
            let count = dimension.size(gimli::DW_AT_count);
            let count = count.or_else(|| Some(dimension.size(gimli::DW_AT_upper_bound)? + 1));
            shape = Shape::new(shape.size.checked_mul(count?)?, Kind::Array(shape));
        }
        Some(shape)
    }
}

fn base_kind(entry: &Entry<'_>) -> Kind {
    let encoding = entry.number(gimli::DW_AT_encoding).unwrap_or(0);
    match gimli::DwAte(encoding as u8) {
        _ if entry.name == "char" => Kind::Char,
        gimli::DW_ATE_boolean => Kind::Bool,
        gimli::DW_ATE_float => Kind::Float,
        gimli::DW_ATE_signed | gimli::DW_ATE_signed_char => Kind::Signed,
        gimli::DW_ATE_unsigned | gimli::DW_ATE_unsigned_char => Kind::Unsigned,
        _ => Kind::Opaque,
    }
}
