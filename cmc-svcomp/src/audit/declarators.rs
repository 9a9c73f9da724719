//! Declarators: the name that is declared, and the pointers, arrays and functions around it.

use std::rc::Rc;

use super::Result;
use super::attributes::Attributes;
use super::scope::{Binding, Scope, Variable};
use super::specifiers::{Specifiers, UNKNOWN_QUALIFIERS};
use super::translator::Translator;
use super::types::{Kind, Signature, Type};
use super::value::{Form, Value};
use crate::words::lists;

pub(super) struct Declared<'a> {
    /// Empty if there is none.
    pub name: &'a str,
    pub ty: Type,
    pub attributes: Attributes,
    /// The length, if the name is a variable array's.
    pub length: Option<Value<'a>>,
    /// The names of the parameters, if the name is a function's.
    pub parameters: Vec<&'a str>,
}

enum Derivation<'a> {
    Pointer,
    Qualifier(Option<super::Obstacle>),
    Array(Option<Value<'a>>),
    Function(Signature, Vec<&'a str>),
}

impl<'a> Translator<'a> {
    pub fn declarator(&mut self, specifiers: &Specifiers) -> Result<Declared<'a>> {
        let mut declared = Declared {
            name: "",
            ty: specifiers.ty.clone(),
            attributes: specifiers.attributes.clone(),
            length: None,
            parameters: Vec::new(),
        };
        let derivations = self.derivations(&mut declared)?;
        self.limit_chain(derivations.len() + declared.ty.weight())?;
        for derivation in derivations {
            if declared.length.is_some() {
                return self.refuse("a variable array inside another type");
            }
            let ty = declared.ty;
            declared.ty = match derivation {
                Derivation::Pointer => ty.pointer(),
                Derivation::Qualifier(None) => ty.constant(),
                Derivation::Qualifier(Some(obstacle)) => Kind::Unknown(obstacle).into(),
                Derivation::Array(length) => {
                    let fixed = length.as_ref().and_then(|length| length.constant);
                    declared.length = length.filter(|_| fixed.is_none());
                    Kind::Array(Rc::new(ty), fixed.map(|length| length.max(0) as u64)).into()
                }
                Derivation::Function(signature, names) => {
                    declared.parameters = names;
                    Kind::Function(Rc::new(Signature {
                        result: ty,
                        ..signature
                    }))
                    .into()
                }
            };
        }
        self.limit_chain(declared.ty.weight())?;
        if self.eat("asm") {
            // The shim's labels give its functions the names that the task calls.
            if !declared.name.starts_with("cmc_shim_") {
                declared.attributes.unknown = Some(self.obstacle("an asm label"));
            }
            self.skip_brackets()?;
        }
        self.attributes(&mut declared.attributes)?;
        Ok(declared)
    }

    /// In the order in which they apply to the base type.
    fn derivations(&mut self, declared: &mut Declared<'a>) -> Result<Vec<Derivation<'a>>> {
        let mut outer = Vec::new();
        loop {
            self.attributes(&mut declared.attributes)?;
            outer.push(match self.peek() {
                "*" => Derivation::Pointer,
                "const" => Derivation::Qualifier(None),
                word if lists(UNKNOWN_QUALIFIERS, word) => {
                    Derivation::Qualifier(Some(self.token(0).obstacle(format_args!("`{word}`"))))
                }
                _ => break,
            });
            self.advance();
        }
        let mut inner = Vec::new();
        let holds_parameters = self.token(1).text == ")"
            || self.starts_type(1) && self.token(1).text != "__attribute__";
        if self.token(0).is_name() {
            declared.name = self.advance();
        } else if !holds_parameters && self.eat("(") {
            inner = self.nested(|this| this.derivations(declared))?;
            self.expect(")")?;
        }
        let mut suffixes = Vec::new();
        loop {
            if self.eat("(") {
                suffixes.push(self.nested(Self::parameters)?);
            } else if self.eat("[") {
                suffixes.push(self.array_length()?);
            } else {
                break;
            }
        }
        outer.extend(suffixes.into_iter().rev().chain(inner));
        Ok(outer)
    }

    fn array_length(&mut self) -> Result<Derivation<'a>> {
        if matches!(self.peek(), "static" | "const") || lists(UNKNOWN_QUALIFIERS, self.peek()) {
            let obstacle = self
                .token(0)
                .obstacle(format_args!("`{}` in an array's brackets", self.peek()));
            self.position -= 1;
            self.skip_brackets()?;
            return Ok(Derivation::Qualifier(Some(obstacle)));
        }
        let length = (self.peek() != "]")
            .then(|| self.assignment())
            .transpose()?;
        self.expect("]")?;
        Ok(Derivation::Array(length))
    }

    fn parameters(&mut self) -> Result<Derivation<'a>> {
        let mut signature = Signature {
            result: Kind::Void.into(),
            parameters: Vec::new(),
            has_prototype: self.peek() != ")",
            is_variadic: false,
        };
        let mut names = Vec::new();
        if self.token(1).text == ")" {
            self.eat("void");
        }
        self.scopes.push(Scope::default());
        while !self.eat(")") {
            if !names.is_empty() {
                self.expect(",")?;
            }
            if self.eat("...") {
                signature.is_variadic = true;
                continue;
            } else if !self.starts_type(0) {
                return self.refuse("a parameter without a type");
            }
            let specifiers = self.specifiers()?;
            let declared = self.declarator(&specifiers)?;
            // A length is evaluated on entry, although nothing is made of it.
            let is_computed = declared
                .length
                .is_some_and(|length| !matches!(length.form, Form::Register(_)));
            let ty = declared.attributes.applied_to(match &declared.ty.kind {
                _ if is_computed => {
                    Kind::Unknown(self.obstacle("a parameter whose length is computed")).into()
                }
                Kind::Array(element, _) => element.pointer(),
                Kind::Function(_) => declared.ty.pointer(),
                _ => declared.ty,
            });
            let variable = Variable {
                name: "".into(),
                ty: ty.clone(),
                is_register: true,
            };
            self.scope()
                .names
                .insert(declared.name, Binding::Variable(variable));
            signature.parameters.push(ty);
            names.push(declared.name);
        }
        self.scopes.pop();
        Ok(Derivation::Function(signature, names))
    }

    pub fn type_name(&mut self) -> Result<Type> {
        let specifiers = self.specifiers()?;
        let declared = self.declarator(&specifiers)?;
        self.require_fixed(&declared)?;
        Ok(declared.attributes.applied_to(declared.ty))
    }

    pub fn require_fixed(&self, declared: &Declared) -> Result<()> {
        match declared.length {
            Some(_) => self.refuse("an array length that overflows or is not constant"),
            None => Ok(()),
        }
    }
}
