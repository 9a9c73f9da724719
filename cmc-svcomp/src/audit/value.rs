//! A translated expression.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::types::{Integer, Type};

#[derive(Clone)]
pub(super) struct Value<'a> {
    /// What computes it. For something in memory, that is the pointer to it.
    pub code: String,
    pub ty: Type,
    pub form: Form<'a>,
    /// Of an integer constant expression, or 0 for a null pointer constant.
    pub constant: Option<i128>,
    pub effects: Effects<'a>,
}

#[derive(Clone)]
pub(super) enum Form<'a> {
    Computed,
    /// The result of an assignment or a call, which are made for their effects too.
    Action,
    /// A new block, which has no type yet.
    Allocated,
    /// The result of `strcmp` or the like, with code for where only its sign matters.
    Comparison(String),
    Register(Rc<str>),
    Memory(Place),
    Literal(Rc<[u8]>),
    Function(&'a str),
}

/// How something in memory was reached.
#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    /// It is a whole variable.
    pub is_variable: bool,
    /// It is in a member, or in a row of an array.
    pub is_part: bool,
    /// It was reached from a variable, with no pointer and no index into a part.
    pub is_named: bool,
    pub in_union: bool,
    /// It is in a structure that is only a value.
    pub is_temporary: bool,
}

/// What evaluating an expression may do.
#[derive(Clone, Default)]
pub(super) struct Effects<'a> {
    pub registers_read: BTreeSet<Rc<str>>,
    pub registers_written: BTreeSet<Rc<str>>,
    /// It reads an object, or relies on one being alive.
    pub uses_memory: bool,
    /// Other than in a call.
    pub writes_memory: bool,
    /// An empty name stands for code that is not known.
    pub calls: BTreeSet<&'a str>,
    pub may_fail: bool,
}

impl<'a> Effects<'a> {
    pub fn add(&mut self, other: &Self) {
        self.registers_read
            .extend(other.registers_read.iter().cloned());
        self.registers_written
            .extend(other.registers_written.iter().cloned());
        self.uses_memory |= other.uses_memory;
        self.writes_memory |= other.writes_memory;
        self.calls.extend(&other.calls);
        self.may_fail |= other.may_fail;
    }

    pub fn changes_memory(&self) -> bool {
        self.writes_memory || !self.calls.is_empty()
    }

    pub fn touches_memory(&self) -> bool {
        self.uses_memory || self.changes_memory()
    }
}

impl<'a> Value<'a> {
    pub fn new(code: impl Into<String>, ty: impl Into<Type>) -> Self {
        Self {
            code: code.into(),
            ty: ty.into(),
            form: Form::Computed,
            constant: None,
            effects: Effects::default(),
        }
    }

    pub fn integer(value: i128, integer: Integer) -> Self {
        let (value, ty) = (integer.wrap(value), Type::from(integer));
        let code = format!("(({}){}ull)", ty.spelling(), value as u64);
        Self {
            constant: Some(value),
            ..Self::new(code, ty)
        }
    }

    pub fn null(ty: Type) -> Self {
        Self {
            constant: Some(0),
            ..Self::new("CMC_NULL", ty)
        }
    }

    /// Something that is computed from this, and so has its effects.
    pub fn then(self, ty: impl Into<Type>, code: impl FnOnce(&str) -> String) -> Self {
        Self {
            effects: self.effects,
            ..Self::new(code(&self.code), ty)
        }
    }

    pub fn in_form(self, form: Form<'a>) -> Self {
        Self { form, ..self }
    }

    pub fn fallible(mut self) -> Self {
        self.effects.may_fail = true;
        self
    }

    pub fn using_memory(mut self) -> Self {
        self.effects.uses_memory = true;
        self.fallible()
    }

    pub fn calling(mut self, function: &'a str) -> Self {
        self.effects.calls.insert(function);
        self.fallible()
    }

    pub fn place(&self) -> Place {
        match self.form {
            Form::Memory(place) => place,
            _ => Place::default(),
        }
    }

    /// For where it matters only how it compares with zero.
    pub fn sign(self) -> Self {
        match self.form {
            Form::Comparison(code) => Self {
                code,
                form: Form::Computed,
                ..self
            },
            _ => self,
        }
    }
}
