//! Finds the elements of Rust's standard containers, whose types say only that they hold bytes.
//!
//! Each is known by its name and its fields. One that does not look as expected, as after a change
//! to the library, is not taken for a container, and so all its bytes count.

use std::sync::Arc;

use super::dwarf::{Types, is_safe_pointer};
use super::model::{Kind, Number, Type, unsigned};
use crate::WORD;

/// Memory that can be read with no fear of a bad pointer.
pub trait Memory {
    /// The bytes from an address to the end of the block that holds it.
    fn rest(&self, address: usize) -> Option<&[u8]>;

    fn number(&self, address: usize, size: usize) -> Option<usize> {
        unsigned(self.rest(address)?.get(..size)?).try_into().ok()
    }

    fn word(&self, address: usize) -> Option<usize> {
        self.number(address, WORD)
    }
}

#[derive(Default)]
pub struct Contents {
    /// The types of an element's parts: a map has two, unless it stores pairs.
    pub types: Vec<Arc<Type>>,
    /// The address of each part of each element.
    pub parts: Vec<usize>,
    /// If set, `parts` is empty, and the elements are this many bytes at this address.
    pub bytes: Option<(usize, usize)>,
    /// The address and length of all else that it needs, which is no part of its value.
    pub bookkeeping: Vec<(usize, usize)>,
    /// Whether its order means nothing.
    pub is_unordered: bool,
    /// Whether it is the one value behind a trait object, and then its table of methods.
    pub vtable: Option<usize>,
}

impl Contents {
    /// Those of the value at an address, if it is a container.
    pub fn of(types: &mut Types, memory: &impl Memory, of: &Type, at: usize) -> Option<Self> {
        let Kind::Struct(members, parameters) = &of.kind else {
            return None;
        };
        let field = |name| memory.word(at + of.find(name)?.0);
        let mut contents = Self::default();
        match (of.base_name(), members.first().map(|it| &*it.name)?) {
            ("Vec", "buf") => contents.add_run(
                memory,
                types.get(*parameters.first()?),
                field("ptr")?,
                field("len")?,
            )?,
            ("VecDeque", "head") => {
                let (element, start, head, len) = (
                    types.get(*parameters.first()?),
                    field("ptr")?,
                    field("head")?,
                    field("len")?,
                );
                let capacity = field("cap").filter(|&it| {
                    len <= it && it * element.size <= memory.rest(start).map_or(0, <[u8]>::len)
                })?;
                contents
                    .parts
                    .extend((head..head + len).map(|it| start + it % capacity * element.size));
                contents.types.push(element);
            }
            ("ArrayVec", "len" | "xs") => {
                let (offset, len) = of.find("len")?;
                let start = at + of.find("xs")?.0;
                contents.add_run(
                    memory,
                    types.get(*parameters.first()?),
                    start,
                    memory.number(at + offset, len.size)?,
                )?;
                contents.bookkeeping.push((at + offset, len.size));
                return Some(contents);
            }
            ("RawTable", "table") => contents.add_table(
                memory,
                types.get(*parameters.first()?),
                field("ctrl")?,
                field("bucket_mask")?,
            )?,
            ("BTreeMap", "root") => {
                let ((offset, node), [key, value, ..]) = (of.find("node")?, &parameters[..]) else {
                    return None;
                };
                contents.types = vec![types.get(*key), types.get(*value)];
                contents.bookkeeping = vec![(at + offset, WORD), (at + of.find("length")?.0, WORD)];
                let Kind::Pointer(leaf) = &node.find("pointer")?.1.kind else {
                    return None;
                };
                if let root @ 1.. = field("node")? {
                    contents.bookkeeping.push((at + of.find("height")?.0, WORD));
                    contents.add_tree(
                        memory,
                        &types.get(leaf.to?),
                        root,
                        field("height").filter(|&it| it < 32)?,
                    )?;
                }
                return Some(contents);
            }
            ("Bytes", "ptr") if of.find("vtable").is_some() => {
                let byte = Type {
                    name: "u8".to_owned(),
                    size: 1,
                    kind: Kind::Number(Number::Unsigned),
                };
                contents.add_run(memory, Arc::new(byte), field("ptr")?, field("len")?)?;
            }
            (_, "data_ptr")
                if is_safe_pointer(&of.name)
                    && (pointee_name(of).starts_with('[') || is_str(of)) =>
            {
                let Kind::Pointer(pointer) = members[0].of.kind else {
                    return None;
                };
                contents.add_run(
                    memory,
                    types.get(pointer.to?),
                    field("data_ptr")?,
                    field("length")?,
                )?;
            }
            (_, "pointer")
                if of.name.starts_with("alloc::boxed::Box<")
                    && pointee_name(of).trim_start_matches('(').starts_with("dyn ") =>
            {
                let (value, vtable) = (field("pointer")?, field("vtable")?);
                let concrete = types
                    .of_vtable(vtable)
                    .filter(|it| it.size == memory.rest(value).map_or(0, <[u8]>::len))?;
                (contents.types, contents.parts, contents.vtable) =
                    (vec![concrete], vec![value], Some(vtable));
            }
            _ => return None,
        }
        contents.bookkeeping.push((at, of.size));
        Some(contents)
    }

    fn add_run(
        &mut self,
        memory: &impl Memory,
        element: Arc<Type>,
        start: usize,
        count: usize,
    ) -> Option<()> {
        let size = count
            .checked_mul(element.size)
            .filter(|_| count <= crate::HEAP_LIMIT)?;
        if size != 0 {
            memory.rest(start)?.get(..size)?;
        }
        match element.kind {
            Kind::Number(_) if element.size == 1 => self.bytes = Some((start, size)),
            _ => self
                .parts
                .extend((0..count).map(|it| start + it * element.size)),
        }
        self.types.push(element);
        Some(())
    }

    /// hashbrown keeps a control byte for each bucket, and the buckets below those, backwards.
    fn add_table(
        &mut self,
        memory: &impl Memory,
        element: Arc<Type>,
        control: usize,
        mask: usize,
    ) -> Option<()> {
        if mask != 0 {
            let bytes = memory.rest(control)?;
            memory.rest(control.checked_sub(mask.checked_add(1)?.checked_mul(element.size)?)?)?;
            let full = (1..)
                .zip(bytes.get(..=mask)?)
                .filter(|(_, byte)| **byte < 0x80);
            self.parts
                .extend(full.map(|(bucket, _)| control - bucket * element.size));
            self.bookkeeping.push((control, bytes.len()));
        }
        (self.types, self.is_unordered) = (vec![element], true);
        Some(())
    }

    /// An inner node of a B-tree is a leaf followed by pointers to its children.
    fn add_tree(
        &mut self,
        memory: &impl Memory,
        leaf: &Type,
        node: usize,
        height: usize,
    ) -> Option<()> {
        let place = |name| {
            Some((
                node + leaf.members().iter().find(|it| it.name == name)?.offset,
                2,
            ))
        };
        let (parent, len) = (place("parent")?.0, place("len")?);
        let count = memory.number(len.0, len.1).filter(|&it| it <= 11)?;
        memory.rest(node)?.get(..leaf.size)?;
        self.bookkeeping.extend([(parent, WORD), len]);
        self.bookkeeping
            .extend(place("parent_idx").filter(|_| memory.word(parent) != Some(0)));
        for position in 0..=count {
            if height != 0 {
                let edge = node + leaf.size + position * WORD;
                self.bookkeeping.push((edge, WORD));
                self.add_tree(memory, leaf, memory.word(edge)?, height - 1)?;
            }
            if position < count {
                let [key, value] = [0, 1].map(|part| position * self.types[part].size);
                self.parts
                    .extend([place("keys")?.0 + key, place("vals")?.0 + value]);
            }
        }
        Some(())
    }
}

/// What follows `&`, `&mut` or `Box<` in the name of a pointer.
fn pointee_name(of: &Type) -> &str {
    let prefixes = ["&mut ", "&", "alloc::boxed::Box<"];
    prefixes
        .iter()
        .find_map(|it| of.name.strip_prefix(it))
        .unwrap_or_default()
}

fn is_str(of: &Type) -> bool {
    pointee_name(of).split([',', '>']).next() == Some("str")
}
