//! Conversions between types, whether by a cast or not.

use super::Result;
use super::translator::Translator;
use super::types::{Floating, Integer, Kind, Rank, Type};
use super::value::{Form, Value};

impl<'a> Translator<'a> {
    pub fn convert(&mut self, value: Value<'a>, to: &Type) -> Result<Value<'a>> {
        if to.kind == Kind::Void {
            return self.discard(value);
        }
        let (value, to) = (self.read(value)?, Type::from(to.kind.clone()));
        let spelling = to.spelling();
        let cast = |code: &str| format!("(({spelling}){code})");
        match (&value.ty.kind, &to.kind) {
            (_, Kind::Unknown(obstacle)) => Err(obstacle.clone()),
            (from, to) if from == to => Ok(value),
            (_, &Kind::Integer(integer)) if value.constant.is_some() => {
                Ok(Value::integer(value.constant.unwrap_or_default(), integer))
            }
            (_, Kind::Integer(integer)) if integer.rank == Rank::Bool => {
                Ok(self.truth(value)?.then(to, cast))
            }
            (Kind::Floating(_), Kind::Integer(integer)) => {
                let (least, most) = (integer.least(), integer.most());
                Ok(value
                    .then(to, |code| {
                        cast(&format!("cmc_fitting({code}, {least}.0L, {most}.0L)"))
                    })
                    .fallible())
            }
            _ if value.ty.is_arithmetic() && to.is_arithmetic() => Ok(value.then(to, cast)),
            (_, Kind::Pointer(_)) if value.constant == Some(0) => Ok(Value::null(to)),
            (Kind::Pointer(from), Kind::Pointer(target)) => {
                let (from, target) = (from.clone(), target.clone());
                self.convert_pointer(value, &from, &target)
            }
            (Kind::Pointer(_), Kind::Integer(_)) => {
                self.refuse("a pointer that is converted to an integer")
            }
            (Kind::Integer(_), Kind::Pointer(_)) => {
                self.refuse("an integer that is converted to a pointer")
            }
            _ => self.refuse("a conversion between these types"),
        }
    }

    fn convert_pointer(&mut self, value: Value<'a>, from: &Type, to: &Type) -> Result<Value<'a>> {
        let is_new = matches!(value.form, Form::Allocated);
        let is_same = from.alias_class() == to.alias_class();
        if from.element().is_const && !to.element().is_const
            || from.plain() == to.plain() && from.kind != to.kind
        {
            self.note_beyond_eva("a conversion that may drop `const`");
        } else if !is_same && !is_new && to.kind != Kind::Void {
            self.note_beyond_eva("a conversion between pointer types");
        }
        if let (Kind::Unknown(obstacle), _) | (_, Kind::Unknown(obstacle)) = (&from.kind, &to.kind)
        {
            return Err(obstacle.clone());
        } else if !is_same
            && [from, to]
                .iter()
                .any(|ty| matches!(ty.kind, Kind::Function(_)))
        {
            return self.refuse("a pointer to a function that is converted to another type");
        } else if is_same || to.kind == Kind::Void || to.element().is_character() {
            return Ok(Value {
                ty: to.pointer(),
                ..value
            });
        }
        let descriptor = self.descriptor(to)?;
        let converted = value.then(to.pointer(), |code| {
            format!("cmc_audit_convert({code}, {descriptor})")
        });
        Ok(if is_new {
            converted
        } else {
            converted.using_memory()
        })
    }

    /// Whether `value` differs from zero, as an `int`.
    pub fn truth(&mut self, value: Value<'a>) -> Result<Value<'a>> {
        let value = self.read(value.sign())?;
        match value.constant {
            Some(constant) => Ok(Value::integer((constant != 0).into(), Integer::INT)),
            None if value.ty.is_arithmetic() => {
                Ok(value.then(Integer::INT, |code| format!("({code} != 0)")))
            }
            None if value.ty.is_scalar() => Ok(value
                .then(Integer::INT, |code| {
                    format!("(!cmc_audit_equal({code}, CMC_NULL))")
                })
                .using_memory()),
            None => self.refuse("a condition that is no number or pointer"),
        }
    }

    /// Evaluates `value` for its effects.
    pub fn discard(&mut self, value: Value<'a>) -> Result<Value<'a>> {
        let is_action =
            matches!(value.form, Form::Action | Form::Allocated) || value.ty.kind == Kind::Void;
        let value = match (&value.form, &value.ty.kind) {
            // `(void)x` only says that x is unused.
            (Form::Register(_) | Form::Function(_), _) => {
                return Ok(Value::new("((void)0)", Kind::Void));
            }
            (Form::Computed | Form::Action, Kind::Unknown(_)) => value,
            _ => self.read(value.sign())?,
        };
        if value.effects.may_fail && !is_action {
            // Frama-C drops some of these before Eva sees them.
            self.note_beyond_eva("a value that is computed and not used");
        }
        let is_record = matches!(value.ty.kind, Kind::Record(_));
        Ok(value.then(Kind::Void, |code| match is_record {
            true => format!("cmc_audit_end({code})"),
            false => format!("((void){code})"),
        }))
    }

    /// After the integer promotions. With `widens_float`, as an argument that has no parameter.
    pub fn promote(&mut self, value: Value<'a>, widens_float: bool) -> Result<Value<'a>> {
        let value = self.read(value)?;
        match value.ty.kind {
            Kind::Integer(integer) => self.convert(value, &integer.promoted().into()),
            Kind::Floating(Floating::Float) if widens_float => {
                self.convert(value, &Kind::Floating(Floating::Double).into())
            }
            _ => Ok(value),
        }
    }

    /// The type of the usual arithmetic conversions.
    pub fn common_type(&self, a: &Type, b: &Type) -> Result<Type> {
        match (&a.kind, &b.kind) {
            (Kind::Integer(a), Kind::Integer(b)) => Ok(a.common(*b).into()),
            (Kind::Floating(a), Kind::Floating(b)) => Ok(Kind::Floating(*a.max(b)).into()),
            (Kind::Floating(floating), Kind::Integer(_))
            | (Kind::Integer(_), Kind::Floating(floating)) => Ok(Kind::Floating(*floating).into()),
            _ => self.refuse("an operation on these types"),
        }
    }
}
