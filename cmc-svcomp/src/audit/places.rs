//! Variables and what lies in memory: reading, writing, members and addresses.

use super::Result;
use super::order::Use;
use super::scope::Variable;
use super::translator::Translator;
use super::types::{Floating, Kind, Member, Rank, Type};
use super::value::{Form, Place, Value};

/// Stands in the path to a union's member until it is known whether the member is written.
const WRITES: &str = "CMC_WRITES";

impl Variable {
    pub fn value<'a>(&self) -> Value<'a> {
        Value::new(&*self.name, self.ty.clone()).in_form(match self.is_register {
            true => Form::Register(self.name.clone()),
            false => Form::Memory(Place {
                is_variable: true,
                is_named: true,
                ..Place::default()
            }),
        })
    }
}

/// The pointer to something in memory, for a read or a write.
fn pointer_for(writes: bool, mut place: Value) -> Value {
    if place.place().in_union {
        place.code = place.code.replace(WRITES, if writes { "1" } else { "0" });
    }
    let ty = place.ty.pointer();
    place.then(ty, str::to_owned)
}

impl<'a> Translator<'a> {
    /// What `value` is as an operand: an array becomes a pointer, and a variable is read.
    pub fn read(&mut self, mut value: Value<'a>) -> Result<Value<'a>> {
        let ty = Type::from(value.ty.kind.clone());
        match (&ty.kind, value.form.clone()) {
            (Kind::Unknown(obstacle), _) => Err(obstacle.clone()),
            (Kind::Function(_), _) => self.address(value),
            (Kind::Array(..), _) => {
                self.require_addressable(&value)?;
                if let Form::Memory(place) = value.form {
                    self.note_pointer_to(Place {
                        is_part: !place.is_variable,
                        ..place
                    });
                }
                self.first_element(value)
            }
            (_, Form::Register(name)) => {
                let code = format!(
                    "(({name}_written ? 0 : cmc_audit_undefined(\"reads a variable that was never written\")), {name})"
                );
                value.effects.registers_read.insert(name);
                Ok(value.then(ty, |_| code).fallible())
            }
            (_, Form::Memory(_)) => {
                let pointer = pointer_for(false, value);
                let code = self.load(&pointer.code, &ty)?;
                Ok(pointer.then(ty, |_| code).using_memory())
            }
            _ => Ok(value),
        }
    }

    fn load(&mut self, pointer: &str, ty: &Type) -> Result<String> {
        let (size, spelling) = (self.size(ty)?, ty.spelling());
        Ok(match ty.kind {
            Kind::Integer(integer) if integer.rank == Rank::Bool => {
                format!("cmc_audit_read_bool({pointer})")
            }
            Kind::Integer(_) => {
                format!("(*({spelling} *)cmc_audit_read({pointer}, {size}, CMC_DATA))")
            }
            Kind::Floating(floating) => {
                let read = format!(
                    "(*({spelling} *)cmc_audit_read({pointer}, {size}, CMC_OPAQUE + {size}))"
                );
                if floating == Floating::LongDouble {
                    read
                } else {
                    format!("cmc_usual_{spelling}{read}")
                }
            }
            // These two can stand for any pointer to an object.
            Kind::Pointer(ref target) if target.kind == Kind::Void || target.is_character() => {
                format!("cmc_audit_read_pointer({pointer}, 0)")
            }
            Kind::Pointer(_) => format!(
                "cmc_audit_read_pointer({pointer}, {})",
                self.descriptor(ty)?
            ),
            _ => format!("cmc_audit_read_record({pointer}, {})", self.descriptor(ty)?),
        })
    }

    /// An expression that stores `value`, which it may evaluate more than once.
    pub fn store(&mut self, pointer: &str, Value { code, ty, .. }: &Value) -> Result<String> {
        let size = self.size(ty)?;
        let mark = match ty.kind {
            Kind::Integer(_) => "CMC_DATA".to_owned(),
            Kind::Floating(Floating::LongDouble) => format!("CMC_OPAQUE + {size}"),
            Kind::Floating(_) => format!("{code} == {code} ? CMC_DATA : CMC_OPAQUE + {size}"),
            Kind::Pointer(_) => {
                return Ok(format!(
                    "cmc_audit_write_pointer({pointer}, {code}, {})",
                    self.descriptor(ty)?
                ));
            }
            _ => return Ok(format!("cmc_audit_copy({pointer}, {code}, {size}, 0)")),
        };
        Ok(format!(
            "*({} *)cmc_audit_write({pointer}, {size}, {mark}) = {code}",
            ty.spelling()
        ))
    }

    /// `target = source`, or `target operator= source`. With `yields_old`, its value is what the target held before.
    pub fn assign(
        &mut self,
        target: Value<'a>,
        operator: Option<&str>,
        source: Value<'a>,
        yields_old: bool,
    ) -> Result<Value<'a>> {
        let ty = Type::from(target.ty.kind.clone());
        if target.place().in_union
            && source.place().in_union
            && (source.ty.kind != ty.kind || !ty.is_scalar())
        {
            return self.refuse("an assignment between members of unions, which may overlap,");
        }
        let source = match operator {
            Some(_) => self.read(source)?,
            None => self.convert(source, &ty)?,
        };
        let (old, new) = (self.fresh("old"), self.fresh("new"));
        let spelling = ty.spelling();
        let (first, used) = match &target.form {
            Form::Register(name) if source.effects.registers_written.contains(name) => {
                return self.refuse_unsequenced();
            }
            Form::Register(_) if operator.is_none() => (None, Use::Once),
            Form::Register(_) => (
                Some(
                    self.read(target.clone())?
                        .then(ty.clone(), |read| format!("{old} = {read}")),
                ),
                Use::Held,
            ),
            Form::Memory(place) if !place.is_temporary => {
                let mut pointer = pointer_for(true, target.clone());
                pointer.effects.uses_memory |= place.in_union;
                if operator.is_some() {
                    let held = self.fresh("target");
                    let load = self.load(&held, &ty)?;
                    pointer.code = format!(
                        "({{ cmc_pointer {held} = {}; {old} = {load}; {held}; }})",
                        pointer.code
                    );
                    pointer = pointer.using_memory();
                }
                (Some(pointer), Use::Stores(self.size(&ty)?))
            }
            _ => return self.refuse("an assignment to what is no variable"),
        };
        let mut operands = self.unordered(first.into_iter().chain([source]).collect(), used)?;
        let mut result = operands.values.pop().expect("the source is an operand");
        if let Some(operator) = operator {
            operands
                .evaluation
                .insert_str(0, &format!("{spelling} {old}; "));
            let combined = self.binary(operator, Value::new(&old, ty.clone()), result)?;
            result = self.convert(combined, &ty)?;
        }
        operands.evaluation += &format!("{spelling} {new} = {}; ", result.code);
        let store = if let Form::Register(name) = target.form {
            result.effects.registers_written.insert(name.clone());
            format!("{name} = {new}, {name}_written = 1")
        } else {
            result.effects.writes_memory = true;
            result = result.using_memory();
            let as_bits = |rank| {
                Value::new(
                    format!("cmc_bits_of_{spelling}({new})"),
                    self.integer(rank, false),
                )
            };
            let stored = match ty.kind {
                Kind::Floating(Floating::Float) if target.place().in_union => as_bits(Rank::Int),
                Kind::Floating(Floating::Double) if target.place().in_union => {
                    as_bits(Rank::LongLong)
                }
                _ => Value::new(&new, ty.clone()),
            };
            self.store(&operands.values[0].code, &stored)?
        };
        let code = format!("{store}; {}", if yields_old { old } else { new });
        Ok(operands.with(result.then(ty, |_| code).in_form(Form::Action)))
    }

    fn require_addressable(&self, value: &Value) -> Result<()> {
        match value.place() {
            Place { in_union: true, .. } => self.refuse("a pointer to a member of a union"),
            Place {
                is_temporary: true, ..
            } => self.refuse("a pointer into a structure that is only a value"),
            _ => Ok(()),
        }
    }

    pub fn address(&mut self, value: Value<'a>) -> Result<Value<'a>> {
        self.require_addressable(&value)?;
        match value.form {
            Form::Function(name) => self.function_pointer(name, value.ty),
            Form::Memory(_) if matches!(value.ty.kind, Kind::Array(_, None)) => {
                self.refuse("a pointer to an array without a fixed length")
            }
            Form::Memory(_) | Form::Literal(_) => {
                if let (Form::Memory(place), false) =
                    (&value.form, matches!(value.ty.kind, Kind::Function(_)))
                {
                    self.note_pointer_to(*place);
                }
                Ok(pointer_for(false, value))
            }
            _ => self.refuse("the address of what is not in memory"),
        }
    }

    fn first_element(&mut self, array: Value<'a>) -> Result<Value<'a>> {
        let Kind::Array(element, length) = &array.ty.kind else {
            return self.read(array);
        };
        let ty = element.pointer();
        if array.place().is_variable || matches!(array.form, Form::Literal(_)) {
            return Ok(array.then(ty, str::to_owned));
        } else if length.is_none() {
            return self.refuse("an array without a fixed length");
        }
        let size = self.size(&array.ty)?;
        Ok(array
            .then(ty, |code| {
                format!("cmc_audit_member({code}, {size}, 0, {size})")
            })
            .using_memory())
    }

    pub fn dereference(&mut self, pointer: Value<'a>) -> Result<Value<'a>> {
        let pointer = self.read(pointer)?;
        match pointer.ty.target().cloned() {
            Some(target) => Ok(pointer
                .then(target, str::to_owned)
                .in_form(Form::Memory(Place::default()))),
            None => self.refuse("`*` on what is no pointer"),
        }
    }

    pub fn subscript(&mut self, base: Value<'a>, index: Value<'a>) -> Result<Value<'a>> {
        if base.ty.integer().is_some() && index.ty.integer().is_none() {
            return self.subscript(index, base);
        }
        let is_array = matches!(base.ty.kind, Kind::Array(..));
        let outer = if is_array {
            base.place()
        } else {
            Place::default()
        };
        let place = Place {
            is_variable: false,
            is_part: is_array && !outer.is_variable,
            is_named: outer.is_variable,
            ..outer
        };
        self.eva.indexes_pointer |= !is_array;
        let (first, index) = (self.first_element(base)?, self.read(index)?);
        let element = self.move_pointer("+", first, index)?;
        Ok(self.dereference(element)?.in_form(Form::Memory(place)))
    }

    /// The members on the way to the one called `name`. All but the last are anonymous.
    pub fn path_to(&self, ty: &Type, name: &str) -> Result<Vec<Member<'a>>> {
        let mut pending = vec![(ty.clone(), Vec::new())];
        while let Some((ty, path)) = pending.pop() {
            let number = match ty.kind {
                Kind::Record(number) => number,
                Kind::Unknown(obstacle) => return Err(obstacle),
                _ => continue,
            };
            for member in &self.record(number)?.members {
                let longer = || [&path[..], std::slice::from_ref(member)].concat();
                if member.name == name {
                    return Ok(longer());
                } else if member.name.is_empty() {
                    pending.push((member.ty.clone(), longer()));
                }
            }
        }
        self.refuse(format_args!("the member `{name}`"))
    }

    pub fn member(&mut self, mut whole: Value<'a>, name: &str) -> Result<Value<'a>> {
        let is_temporary = !matches!(whole.form, Form::Memory(place) if !place.is_temporary);
        let mut place = Place {
            is_variable: false,
            is_part: true,
            is_temporary,
            ..whole.place()
        };
        for Member { ty, offset, .. } in self.path_to(&whole.ty, name)? {
            let (outer, size) = (self.size(&whole.ty)?, self.size(&ty)?);
            let code = if self.is_union(&whole.ty)? {
                place.in_union = true;
                self.note_beyond_eva("a union");
                format!(
                    "cmc_audit_variant({}, {outer}, {size}, {}, {WRITES})",
                    whole.code,
                    self.descriptor(&ty)?
                )
            } else {
                format!(
                    "cmc_audit_member({}, {outer}, {offset}, {size})",
                    whole.code
                )
            };
            // A variable outlives the expression that names it, so finding its member cannot fail.
            let is_variable = whole.place().is_variable;
            let ty = if whole.ty.is_const { ty.constant() } else { ty };
            whole = whole.then(ty, |_| code);
            if !is_variable {
                whole = whole.using_memory();
            }
        }
        Ok(whole.in_form(Form::Memory(place)))
    }

    pub fn is_union(&self, ty: &Type) -> Result<bool> {
        match ty.kind {
            Kind::Record(number) => Ok(self.record(number)?.is_union),
            _ => Ok(false),
        }
    }
}
