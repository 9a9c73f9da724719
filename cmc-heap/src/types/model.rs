//! What is kept of a type.

use std::sync::Arc;

/// A type's place in the debug information. Types refer to each other in circles, so what a
/// pointer leads to is read only when it is needed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TypeRef(pub usize);

pub struct Type {
    pub name: String,
    pub size: usize,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Number {
    Unsigned,
    Signed,
    Float,
    Bool,
    /// A byte of text in C, or a `char` in Rust.
    Character,
}

#[derive(Clone, Copy)]
pub struct Pointer {
    pub to: Option<TypeRef>,
    /// Whether the language promises a value of that type there, as for a `Box` or a reference.
    pub is_safe: bool,
}

pub enum Kind {
    Number(Number),
    /// A bit-field, which shares its bytes with others.
    Bits(std::ops::Range<usize>),
    /// An enum with no fields, with the value of each name.
    Names(Vec<(u128, String)>),
    Pointer(Pointer),
    Array(Arc<Type>, usize),
    /// With its type parameters.
    Struct(Vec<Member>, Vec<TypeRef>),
    /// A Rust enum: its tag, and its variants. One without a value is that of all other tags.
    Variants(Option<Member>, Vec<(Option<u128>, Member)>),
    /// A union, or a type that is not understood.
    Bytes,
}

#[derive(Clone)]
pub struct Member {
    pub name: String,
    pub offset: usize,
    pub of: Arc<Type>,
}

impl Type {
    /// Its name without any type parameters.
    pub fn base_name(&self) -> &str {
        self.name.split('<').next().unwrap_or_default()
    }

    pub fn members(&self) -> &[Member] {
        match &self.kind {
            Kind::Struct(members, _) => members,
            _ => &[],
        }
    }

    /// The offset and type of the shallowest member with a name, at any depth of nesting.
    pub fn find(&self, name: &str) -> Option<(usize, &Arc<Type>)> {
        let variants = if let Kind::Variants(_, all) = &self.kind {
            &all[..]
        } else {
            &[]
        };
        let mut members = self.members().iter().chain(variants.iter().map(|it| &it.1));
        let own = members
            .clone()
            .find(|it| it.name == name)
            .map(|it| (it.offset, &it.of));
        own.or_else(|| {
            members.find_map(|it| {
                it.of
                    .find(name)
                    .map(|(offset, of)| (it.offset + offset, of))
            })
        })
    }

    /// The names of the members that hold a byte, the innermost first.
    pub fn path_to(&self, offset: usize) -> Vec<String> {
        let mut members = self.members().iter();
        let member = members.find(|it| (it.offset..it.offset + it.of.size).contains(&offset));
        member.map_or_else(Vec::new, |it| {
            [it.of.path_to(offset - it.offset), vec![it.name.clone()]].concat()
        })
    }

    /// The variant that a value has, given its bytes, and its tag unless that lies in a field.
    pub fn variant(&self, bytes: &[u8]) -> Option<(&Member, Option<&Member>)> {
        let Kind::Variants(tag, variants) = &self.kind else {
            return None;
        };
        let tagged = tag.as_ref().and_then(|tag| {
            let (value, unused) = (
                unsigned(bytes.get(tag.offset..)?.get(..tag.of.size)?),
                128 - 8 * tag.of.size.clamp(1, 16),
            );
            let variant = variants
                .iter()
                .find(|it| it.0.is_some_and(|it| it << unused == value << unused))?;
            Some((&variant.1, Some(tag)))
        });
        tagged.or_else(|| {
            variants
                .iter()
                .find(|it| it.0.is_none())
                .map(|it| (&it.1, None))
        })
    }
}

/// The number that up to 16 bytes hold.
pub fn unsigned(bytes: &[u8]) -> u128 {
    bytes
        .iter()
        .take(16)
        .rfold(0, |value, &byte| value << 8 | u128::from(byte))
}
