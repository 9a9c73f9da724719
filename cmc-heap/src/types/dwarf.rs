//! Reads types from DWARF as they are asked for. A test binary has far too many to read them all.

use std::borrow::Cow;
use std::sync::Arc;

use gimli::{AttributeValue, DwAt, EndianSlice, LittleEndian, Operation, UnitOffset};
use hashbrown::HashMap;
use object::{Object, ObjectSection};

use super::model::{Kind, Member, Number, Pointer, Type, TypeRef, unsigned};
use crate::process::Module;

type Reader = EndianSlice<'static, LittleEndian>;
type Unit = gimli::Unit<Reader>;
type Entry = gimli::DebuggingInformationEntry<Reader>;

/// No honest type holds others this deep by value.
const DEEPEST: usize = 200;

pub struct Types {
    dwarf: gimli::Dwarf<Reader>,
    base: usize,
    headers: Vec<gimli::UnitHeader<Reader>>,
    units: HashMap<usize, Arc<Unit>>,
    known: HashMap<TypeRef, Arc<Type>>,
    index: Option<Index>,
}

/// What takes a pass over all the debug information to find.
#[derive(Default)]
struct Index {
    /// Structs with a body, and typedefs, by their names without type parameters.
    named: HashMap<String, Vec<TypeRef>>,
    /// Each variable with a fixed address, by that.
    variables: HashMap<usize, TypeRef>,
}

fn number(value: AttributeValue<Reader>) -> Option<u128> {
    match value {
        AttributeValue::Sdata(value) => Some(value as u128),
        AttributeValue::Data16(value) => Some(value),
        AttributeValue::Block(bytes) => Some(unsigned(&bytes)),
        other => other.udata_value().map(Into::into),
    }
}

fn size(entry: &Entry, name: DwAt) -> Option<usize> {
    number(entry.attr_value(name)?)?.try_into().ok()
}

/// Whether it is a struct of the core that has a size.
fn fits(of: &Type, size: usize) -> bool {
    of.size == size && !of.members().is_empty() && !of.name.starts_with("Cmc")
}

fn place(unit: &Unit, offset: UnitOffset) -> TypeRef {
    TypeRef(unit.header.offset().0 + offset.0)
}

fn reference(unit: &Unit, entry: &Entry, name: DwAt) -> Option<TypeRef> {
    match entry.attr_value(name)? {
        AttributeValue::UnitRef(offset) => Some(place(unit, offset)),
        AttributeValue::DebugInfoRef(offset) => Some(TypeRef(offset.0)),
        _ => None,
    }
}

fn children(unit: &Unit, entry: &Entry) -> Vec<Entry> {
    let list = || {
        let (mut tree, mut all) = (unit.entries_tree(Some(entry.offset()))?, Vec::new());
        let mut children = tree.root()?.children();
        while let Some(child) = children.next()? {
            all.push(child.entry().clone());
        }
        gimli::Result::Ok(all)
    };
    list().unwrap_or_default()
}

impl Types {
    pub fn of(module: &Module) -> Option<Self> {
        let file = module.file()?;
        let section = |id: gimli::SectionId| {
            let data = file
                .section_by_name(id.name())
                .and_then(|it| it.uncompressed_data().ok());
            let data = match data.unwrap_or_default() {
                Cow::Borrowed(data) => data,
                Cow::Owned(data) => data.leak(),
            };
            gimli::Result::Ok(EndianSlice::new(data, LittleEndian))
        };
        let dwarf = gimli::Dwarf::load(section).ok()?;
        let mut units = dwarf.units();
        let headers = std::iter::from_fn(|| units.next().ok()?).collect();
        let (units, known) = Default::default();
        Some(Self {
            dwarf,
            base: module.base,
            headers,
            units,
            known,
            index: None,
        })
    }

    fn unit(&mut self, position: usize) -> Option<Arc<Unit>> {
        if !self.units.contains_key(&position) {
            let unit = self.dwarf.unit(*self.headers.get(position)?).ok()?;
            self.units.insert(position, Arc::new(unit));
        }
        self.units.get(&position).cloned()
    }

    fn entry(&mut self, at: TypeRef) -> Option<(Arc<Unit>, Entry)> {
        let position = self.headers.partition_point(|it| it.offset().0 <= at.0);
        let unit = self.unit(position.checked_sub(1)?)?;
        let entry = unit.entry(UnitOffset(at.0 - unit.header.offset().0)).ok()?;
        Some((unit, entry))
    }

    fn name(&self, unit: &Unit, entry: &Entry) -> String {
        let name = entry
            .attr_value(gimli::DW_AT_name)
            .and_then(|it| self.dwarf.attr_string(unit, it).ok());
        name.map(|it| it.to_string_lossy().into_owned())
            .unwrap_or_default()
    }

    /// The entry of the function at an address.
    fn function(&mut self, address: usize) -> Option<(Arc<Unit>, Entry)> {
        let address = (address - self.base) as u64;
        let holds = |ranges: gimli::Result<gimli::RangeIter<Reader>>| {
            ranges.is_ok_and(|mut it| {
                std::iter::from_fn(|| it.next().ok()?)
                    .any(|it| (it.begin..it.end).contains(&address) && it.begin != 0)
            })
        };
        (0..self.headers.len()).find_map(|position| {
            let unit = self
                .unit(position)
                .filter(|it| holds(self.dwarf.unit_ranges(it)))?;
            let mut entries = unit.entries();
            while let Some(entry) = entries.next_dfs().ok()? {
                if entry.tag() == gimli::DW_TAG_subprogram
                    && holds(self.dwarf.die_ranges(&unit, entry))
                {
                    return Some((unit.clone(), entry.clone()));
                }
            }
            None
        })
    }

    /// The children of a function's entry, and of those that it takes its description from.
    fn parts_of_function(&mut self, address: usize) -> Vec<(Arc<Unit>, Entry)> {
        let (mut next, mut parts) = (self.function(address), Vec::new());
        while let Some((unit, entry)) = next.filter(|_| parts.len() < 1000) {
            parts.extend(
                children(&unit, &entry)
                    .into_iter()
                    .map(|it| (unit.clone(), it)),
            );
            let origins = [gimli::DW_AT_abstract_origin, gimli::DW_AT_specification];
            next = origins
                .into_iter()
                .find_map(|it| reference(&unit, &entry, it))
                .and_then(|it| self.entry(it));
        }
        parts
    }

    /// The type that a generic Rust function has for its parameter `Root`.
    pub fn rust_root(&mut self, function: usize) -> Option<Arc<Type>> {
        let parts = self.parts_of_function(function);
        let (unit, root) = parts.iter().find(|(unit, it)| {
            it.tag() == gimli::DW_TAG_template_type_parameter && self.name(unit, it) == "Root"
        })?;
        Some(self.get(reference(unit, root, gimli::DW_AT_type)?))
            .filter(|it| !it.members().is_empty())
    }

    /// The struct of a size that some C functions point to, or else the only one of that size.
    pub fn c_root(&mut self, functions: &[usize], size: usize) -> Option<Arc<Type>> {
        for (unit, variable) in
            Vec::from_iter(functions.iter().flat_map(|&it| self.parts_of_function(it)))
        {
            let of = reference(&unit, &variable, gimli::DW_AT_type).map(|it| self.get(it));
            if let Some(Kind::Pointer(Pointer { to: Some(to), .. })) =
                of.as_ref().map(|it| &it.kind)
                && let Some(root) = Some(self.get(*to)).filter(|it| fits(it, size))
            {
                return Some(root);
            }
        }
        self.only_of_size(size)
    }

    /// The C struct of a size, if there is only one.
    pub fn only_of_size(&mut self, size: usize) -> Option<Arc<Type>> {
        let all = Vec::from_iter(self.index().named.values().flatten().copied());
        let all = Vec::from_iter(
            all.into_iter()
                .map(|it| self.get(it))
                .filter(|it| fits(it, size)),
        );
        let names = |it: &Type| Vec::from_iter(it.members().iter().map(|it| it.name.clone()));
        all.first()
            .filter(|first| all.iter().all(|it| names(it) == names(first)))
            .cloned()
    }

    fn index(&mut self) -> &Index {
        let index = self.index.take().unwrap_or_else(|| {
            let mut index = Index::default();
            (0..self.headers.len())
                .for_each(|position| _ = self.add_to_index(position, &mut index));
            index
        });
        self.index.insert(index)
    }

    fn add_to_index(&mut self, position: usize, index: &mut Index) -> Option<()> {
        let unit = self.unit(position)?;
        let mut entries = unit.entries();
        while let Some(entry) = entries.next_dfs().ok()? {
            match entry.tag() {
                gimli::DW_TAG_structure_type | gimli::DW_TAG_typedef
                    if !entry.has_attr(gimli::DW_AT_declaration) =>
                {
                    let name = self.name(&unit, entry);
                    let all = index.named.entry_ref(name.split('<').next()?).or_default();
                    all.push(place(&unit, entry.offset()));
                }
                gimli::DW_TAG_variable => {
                    let location = entry
                        .attr_value(gimli::DW_AT_location)
                        .and_then(|it| it.exprloc_value());
                    let address =
                        match location.and_then(|it| it.operations(unit.encoding()).next().ok()?) {
                            Some(Operation::Address { address }) => Some(address),
                            Some(Operation::AddressIndex { index }) => {
                                self.dwarf.address(&unit, index).ok()
                            }
                            _ => None,
                        };
                    let variable = address
                        .map(|it| self.base.wrapping_add(it as usize))
                        .zip(reference(&unit, entry, gimli::DW_AT_type));
                    index.variables.extend(variable);
                }
                _ => {}
            }
        }
        Some(())
    }

    /// The structs that have a name, or whose typedefs do.
    pub fn named(&mut self, name: &str) -> Vec<Arc<Type>> {
        let all = self.index().named.get(name).cloned().unwrap_or_default();
        all.into_iter().map(|it| self.get(it)).collect()
    }

    /// The type of the static at an address.
    pub fn of_variable(&mut self, address: usize) -> Option<Arc<Type>> {
        let of = *self.index().variables.get(&address)?;
        Some(self.get(of))
    }

    /// The type behind a Rust trait object that has this table of methods.
    pub fn of_vtable(&mut self, address: usize) -> Option<Arc<Type>> {
        let table = *self.index().variables.get(&address)?;
        let (unit, entry) = self.entry(table)?;
        Some(self.get(reference(&unit, &entry, gimli::DW_AT_containing_type)?))
    }

    pub fn get(&mut self, at: TypeRef) -> Arc<Type> {
        self.get_within(Some(at), 0)
    }

    fn get_within(&mut self, at: Option<TypeRef>, depth: usize) -> Arc<Type> {
        let unknown = || {
            Arc::new(Type {
                name: String::new(),
                size: 0,
                kind: Kind::Bytes,
            })
        };
        let Some(at) = at.filter(|_| depth < DEEPEST) else {
            return unknown();
        };
        if let Some(known) = self.known.get(&at) {
            return known.clone();
        }
        let read = self.read(at, depth + 1).unwrap_or_else(unknown);
        self.known.insert(at, read.clone());
        read
    }

    fn read(&mut self, at: TypeRef, depth: usize) -> Option<Arc<Type>> {
        let (unit, entry) = self.entry(at)?;
        let (name, inner) = (
            self.name(&unit, &entry),
            reference(&unit, &entry, gimli::DW_AT_type),
        );
        let mut bytes = size(&entry, gimli::DW_AT_byte_size).unwrap_or(0);
        let parts = children(&unit, &entry);
        let tagged = |tag| parts.iter().filter(move |it| it.tag() == tag);
        let kind = match entry.tag() {
            gimli::DW_TAG_base_type => {
                Kind::Number(match entry.attr_value(gimli::DW_AT_encoding)? {
                    AttributeValue::Encoding(gimli::DW_ATE_UTF) => Number::Character,
                    _ if name == "char" => Number::Character,
                    AttributeValue::Encoding(gimli::DW_ATE_boolean) => Number::Bool,
                    AttributeValue::Encoding(gimli::DW_ATE_float) => Number::Float,
                    AttributeValue::Encoding(gimli::DW_ATE_signed | gimli::DW_ATE_signed_char) => {
                        Number::Signed
                    }
                    _ => Number::Unsigned,
                })
            }
            gimli::DW_TAG_enumeration_type => {
                let name = |it: &Entry| {
                    Some((
                        number(it.attr_value(gimli::DW_AT_const_value)?)?,
                        self.name(&unit, it),
                    ))
                };
                Kind::Names(parts.iter().filter_map(name).collect())
            }
            gimli::DW_TAG_pointer_type => {
                bytes = crate::WORD;
                Kind::Pointer(Pointer {
                    to: inner,
                    is_safe: is_safe_pointer(&name),
                })
            }
            gimli::DW_TAG_array_type => {
                let count = |it: &Entry| {
                    size(it, gimli::DW_AT_count)
                        .or_else(|| size(it, gimli::DW_AT_upper_bound)?.checked_add(1))
                };
                let counts = tagged(gimli::DW_TAG_subrange_type)
                    .rev()
                    .map(|it| count(it).unwrap_or(0));
                return Some(counts.fold(self.get_within(inner, depth), |of, count| {
                    Arc::new(Type {
                        name: String::new(),
                        size: of.size.saturating_mul(count),
                        kind: Kind::Array(of, count),
                    })
                }));
            }
            // C may describe a struct only where it is defined.
            gimli::DW_TAG_structure_type if entry.has_attr(gimli::DW_AT_declaration) => {
                let all = self.index().named.get(&name)?.clone();
                let is_struct = |it: &TypeRef| {
                    self.entry(*it)
                        .is_some_and(|it| it.1.tag() == gimli::DW_TAG_structure_type)
                };
                let body = all.into_iter().find(is_struct);
                return Some(self.get_within(body, depth));
            }
            gimli::DW_TAG_structure_type => match tagged(gimli::DW_TAG_variant_part).next() {
                Some(part) => self.variants(&unit, part, depth)?,
                None => {
                    let members = tagged(gimli::DW_TAG_member)
                        .filter(|it| !it.has_attr(gimli::DW_AT_bit_offset));
                    let mut members =
                        Vec::from_iter(members.map(|it| self.member(&unit, it, depth)));
                    members.retain(|it| it.offset.saturating_add(it.of.size) <= bytes);
                    let parameters = tagged(gimli::DW_TAG_template_type_parameter);
                    Kind::Struct(
                        members,
                        parameters
                            .filter_map(|it| reference(&unit, it, gimli::DW_AT_type))
                            .collect(),
                    )
                }
            },
            gimli::DW_TAG_union_type => Kind::Bytes,
            // A typedef or a qualifier.
            _ if entry.tag() != gimli::DW_TAG_subroutine_type => {
                return Some(self.get_within(inner, depth));
            }
            _ => return None,
        };
        Some(Arc::new(Type {
            name,
            size: bytes,
            kind,
        }))
    }

    fn member(&mut self, unit: &Unit, entry: &Entry, depth: usize) -> Member {
        if let [Some(first), Some(width @ 1..=64)] =
            [gimli::DW_AT_data_bit_offset, gimli::DW_AT_bit_size].map(|it| size(entry, it))
        {
            let bits = first % 8..first % 8 + width;
            let of = Type {
                name: String::new(),
                size: bits.end.div_ceil(8),
                kind: Kind::Bits(bits),
            };
            return Member {
                name: self.name(unit, entry),
                offset: first / 8,
                of: Arc::new(of),
            };
        }
        Member {
            name: self.name(unit, entry),
            offset: size(entry, gimli::DW_AT_data_member_location).unwrap_or(0),
            of: self.get_within(reference(unit, entry, gimli::DW_AT_type), depth),
        }
    }

    fn variants(&mut self, unit: &Unit, part: &Entry, depth: usize) -> Option<Kind> {
        let (mut tag, mut variants) = (None, Vec::new());
        for child in children(unit, part) {
            if child.tag() == gimli::DW_TAG_member {
                tag = Some(self.member(unit, &child, depth));
            } else if child.tag() == gimli::DW_TAG_variant {
                let value = child.attr_value(gimli::DW_AT_discr_value).and_then(number);
                variants.push((
                    value,
                    self.member(unit, children(unit, &child).first()?, depth),
                ));
            }
        }
        Some(Kind::Variants(tag, variants))
    }
}

/// Whether a Rust pointer's name is that of a reference or a `Box`.
pub fn is_safe_pointer(name: &str) -> bool {
    name.starts_with('&') || name.starts_with("alloc::boxed::Box<")
}
