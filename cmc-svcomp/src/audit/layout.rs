//! The sizes and layouts of C's types on x86.

use std::fmt::Write;
use std::rc::Rc;

use super::Result;
use super::translator::Translator;
use super::types::{Floating, Integer, Kind, Member, Rank, Record, Type};

/// Offsets in an object have 32 bits.
const MOST_BYTES: u64 = 1 << 30;

impl<'a> Translator<'a> {
    pub fn integer(&self, rank: Rank, is_signed: bool) -> Integer {
        let bytes = match rank {
            Rank::Bool | Rank::Char => 1,
            Rank::Short => 2,
            Rank::Int => 4,
            Rank::Long => self.word,
            Rank::LongLong => 8,
        };
        Integer {
            rank,
            bytes,
            is_signed: is_signed && rank != Rank::Bool,
        }
    }

    /// `size_t`, or `ptrdiff_t`.
    pub fn size_type(&self, is_signed: bool) -> Integer {
        self.integer(
            if self.word == 4 {
                Rank::Int
            } else {
                Rank::Long
            },
            is_signed,
        )
    }

    pub fn record(&self, number: usize) -> Result<Rc<Record<'a>>> {
        let defined = self.records[number].clone();
        defined.unwrap_or_else(|| self.refuse("a structure that is not defined"))
    }

    pub fn size(&self, ty: &Type) -> Result<u64> {
        let size = match &ty.kind {
            Kind::Integer(integer) => integer.bytes,
            Kind::Floating(Floating::Float) => 4,
            Kind::Floating(Floating::Double) => 8,
            Kind::Floating(Floating::LongDouble) => 8 + self.word,
            Kind::Pointer(_) => self.word,
            Kind::Array(element, Some(length)) => self.size(element)?.saturating_mul(*length),
            Kind::Record(number) => self.record(*number)?.size,
            Kind::Unknown(obstacle) => return Err(obstacle.clone()),
            _ => 0,
        };
        if !(1..=MOST_BYTES).contains(&size) {
            return self.refuse("a type whose size is unknown, zero or over 1 GiB");
        }
        Ok(size)
    }

    pub fn lay_out(&self, is_union: bool, mut members: Vec<Member<'a>>) -> Result<Record<'a>> {
        let (mut size, mut alignment, mut filled, mut has_gaps) = (0, 1, 0, is_union);
        for member in &mut members {
            let element = member.ty.element();
            let (own_size, own_alignment) = match element.kind {
                Kind::Record(number) => {
                    let record = self.record(number)?;
                    has_gaps |= record.has_gaps;
                    (self.size(&member.ty)?, record.alignment)
                }
                // The i386 ABI aligns nothing to more than 4 bytes.
                _ if self.word == 4 => (self.size(&member.ty)?, self.size(element)?.min(4)),
                _ => (self.size(&member.ty)?, self.size(element)?),
            };
            member.offset = if is_union {
                0
            } else {
                u64::next_multiple_of(size, own_alignment)
            };
            size = size.max(member.offset + own_size);
            alignment = alignment.max(own_alignment);
            filled += own_size;
        }
        let size = size.next_multiple_of(alignment);
        Ok(Record {
            is_union,
            members,
            size,
            alignment,
            has_gaps: has_gaps || filled < size,
        })
    }

    /// The address of the `struct cmc_type` for objects of `ty`.
    pub fn descriptor(&mut self, ty: &Type) -> Result<String> {
        let class = ty.element().alias_class();
        if let Some(name) = self.descriptors.get(&class) {
            return Ok(name.clone());
        }
        let mut fields = self.size(&class)?.to_string();
        if let Kind::Record(number) = class.kind {
            let (record, mut members) = (self.record(number)?, String::new());
            for Member { ty, offset, .. } in &record.members {
                let inner = self.nested(|this| this.descriptor(ty))?;
                _ = write!(members, "{{{offset}, {}, {inner}}}, ", self.size(ty)?);
            }
            let [is_union, has_gaps] = [record.is_union, record.has_gaps].map(u8::from);
            let count = record.members.len();
            _ = write!(
                fields,
                ", {is_union}, {has_gaps}, {count}, (const struct cmc_member[]){{{members}}}"
            );
        }
        let name = self.fresh("type");
        _ = writeln!(
            self.head,
            "static const struct cmc_type {name} = {{{fields}}};"
        );
        self.descriptors.insert(class, format!("&{name}"));
        Ok(format!("&{name}"))
    }
}
