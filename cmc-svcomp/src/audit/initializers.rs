//! Initializers, with their braces and designators.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;
use std::rc::Rc;

use super::Result;
use super::order::Use;
use super::translator::Translator;
use super::types::{Kind, Type};
use super::value::{Form, Value};

/// What an initializer stores.
#[derive(Default)]
struct Stores<'a> {
    offsets: Vec<u64>,
    values: Vec<Value<'a>>,
    /// The end of each range of bytes that has been given a value, by its start.
    filled: BTreeMap<u64, u64>,
    /// The member that is chosen of each union, by the union's offset and type.
    variants: HashMap<(u64, Type), u64>,
    /// For each of those unions: its offset and size, and the member's type.
    unions: Vec<(u64, u64, Type)>,
}

/// An array or record, and which of its parts comes next.
struct Cursor {
    ty: Type,
    offset: u64,
    next: u64,
}

impl<'a> Translator<'a> {
    /// Reads the initializer of the new object that `object` points at, and gives an array its length if it has none.
    pub fn initializer(&mut self, object: &str, ty: &mut Type) -> Result<Value<'a>> {
        let mut stores = Stores::default();
        let length = if self.peek() == "{" {
            self.braced(ty, 0, &mut stores)?
        } else {
            let value = self.assignment()?;
            self.give(value, ty, 0, &mut stores)?
        };
        if let Kind::Array(element, None) = &ty.kind {
            *ty = Kind::Array(Rc::clone(element), Some(length)).into();
        }
        let operands = self.unordered(stores.values, Use::Held)?;
        let part = |offset, size| format!("cmc_audit_member({object}, 0, {offset}, {size})");
        let mut code = format!("cmc_audit_clear({object}, 1); ");
        for (offset, whole, member) in stores.unions {
            let (size, descriptor) = (self.size(&member)?, self.descriptor(&member)?);
            _ = write!(
                code,
                "cmc_audit_variant({}, {whole}, {size}, {descriptor}, 1); ",
                part(offset, whole)
            );
        }
        for (&offset, value) in stores.offsets.iter().zip(&operands.values) {
            code += &self.store(&part(offset, self.size(&value.ty)?), value)?;
            code += ";\n";
            if matches!(value.ty.kind, Kind::Record(_)) {
                _ = write!(code, "cmc_audit_end({}); ", value.code);
            }
        }
        Ok(operands.with(Value::new(format!("({{ {code}(void)0; }})"), Kind::Void)))
    }

    /// Whether `value` is for the whole of `ty`, and not for its first part.
    fn fits(value: &Value, ty: &Type) -> bool {
        match &ty.kind {
            Kind::Array(element, _) => {
                element.is_character() && matches!(value.form, Form::Literal(_))
            }
            Kind::Record(_) => value.ty.kind == ty.kind,
            _ => true,
        }
    }

    /// Returns how many elements a string has.
    fn give(
        &mut self,
        value: Value<'a>,
        ty: &Type,
        offset: u64,
        stores: &mut Stores<'a>,
    ) -> Result<u64> {
        let (mut length, mut size) = (1, 0);
        let value = match ty.kind {
            Kind::Array(_, room) if Self::fits(&value, ty) => {
                length = self.size(&value.ty)?;
                size = room.unwrap_or(length);
                let ty = Kind::Array(Rc::new(ty.element().clone()), Some(size.min(length)));
                value.then(ty, str::to_owned)
            }
            _ => self.convert(value, ty)?,
        };
        stores
            .filled
            .insert(offset, offset + size.max(self.size(&value.ty)?));
        stores.offsets.push(offset);
        stores.values.push(value);
        Ok(length)
    }

    /// Returns how many parts of `ty` it reaches over.
    fn braced(&mut self, ty: &Type, offset: u64, stores: &mut Stores<'a>) -> Result<u64> {
        self.expect("{")?;
        let mut path = vec![Cursor {
            ty: ty.clone(),
            offset,
            next: 0,
        }];
        let mut length = 0;
        while !self.eat("}") {
            let is_designated = self.designators(&mut path, stores)?;
            let mut part = self.next_part(&mut path, stores)?;
            if self.peek() == "{" {
                self.require_empty(&part, stores)?;
                self.nested(|this| this.braced(&part.ty, part.offset, stores))?;
                stores
                    .filled
                    .insert(part.offset, part.offset + self.size(&part.ty)?);
            } else {
                let value = self.assignment()?;
                if length == 0
                    && !is_designated
                    && matches!(ty.kind, Kind::Array(..))
                    && Self::fits(&value, ty)
                {
                    self.eat(",");
                    self.expect("}")?;
                    return self.give(value, ty, offset, stores);
                }
                while !Self::fits(&value, &part.ty) {
                    path.push(part);
                    part = self.next_part(&mut path, stores)?;
                }
                self.require_empty(&part, stores)?;
                self.give(value, &part.ty, part.offset, stores)?;
            }
            length = length.max(path[0].next);
            if self.peek() != "}" {
                self.expect(",")?;
            }
        }
        Ok(length)
    }

    /// C does not say whether an initializer that is overridden is evaluated.
    fn require_empty(&self, part: &Cursor, stores: &Stores) -> Result<()> {
        let mut before = stores.filled.range(..part.offset + self.size(&part.ty)?);
        match before.next_back() {
            Some((_, &end)) if end > part.offset => {
                self.refuse("an initializer that overrides another")
            }
            _ => Ok(()),
        }
    }

    /// Moves `path` to the part that the designators name. Says whether there are any.
    fn designators(&mut self, path: &mut Vec<Cursor>, stores: &mut Stores) -> Result<bool> {
        if !matches!(self.peek(), "." | "[") {
            return Ok(false);
        }
        path.truncate(1);
        loop {
            let cursor = path.last_mut().expect("the whole stays in the path");
            let index = match (self.advance(), &cursor.ty.kind) {
                (".", &Kind::Record(number)) => {
                    let name = self.name()?;
                    self.record(number)?
                        .members
                        .iter()
                        .position(|member| member.name == name)
                        .map(|at| at as u64)
                }
                ("[", Kind::Array(..)) => {
                    let index = self.constant()?;
                    self.expect("]")?;
                    u32::try_from(index).ok().map(u64::from)
                }
                _ => None,
            };
            cursor.next = index.ok_or_else(|| self.obstacle("this designator"))?;
            if self.eat("=") {
                return Ok(true);
            }
            let part = self.next_part(path, stores)?;
            path.push(part);
        }
    }

    /// Takes the next part of the innermost cursor that has one left.
    fn next_part(&mut self, path: &mut Vec<Cursor>, stores: &mut Stores) -> Result<Cursor> {
        self.limit_chain(path.len())?;
        while let Some(cursor) = path.last_mut() {
            let index = cursor.next;
            cursor.next += 1;
            let part = match &cursor.ty.kind {
                Kind::Array(element, length) if length.is_none_or(|length| index < length) => {
                    Some(((**element).clone(), index * self.size(element)?))
                }
                Kind::Array(..) => None,
                &Kind::Record(number) => {
                    let record = self.record(number)?;
                    let member = record.members.get(index as usize);
                    if let (Some(member), true) = (member, record.is_union) {
                        self.note_beyond_eva("a union");
                        cursor.next = record.members.len() as u64;
                        match stores
                            .variants
                            .insert((cursor.offset, cursor.ty.clone()), index)
                        {
                            None => {
                                stores
                                    .unions
                                    .push((cursor.offset, record.size, member.ty.clone()))
                            }
                            Some(other) if other != index => {
                                return self.refuse("an initializer that overrides another");
                            }
                            Some(_) => {}
                        }
                    }
                    member.map(|member| (member.ty.clone(), member.offset))
                }
                _ => (index == 0).then(|| (cursor.ty.clone(), 0)),
            };
            match part {
                Some((ty, offset)) => {
                    return Ok(Cursor {
                        ty,
                        offset: cursor.offset + offset,
                        next: 0,
                    });
                }
                None => path.pop(),
            };
        }
        self.refuse("an initializer with too many values")
    }
}
