//! Declarations, and the objects that they make.

use std::fmt::Write;

use super::Result;
use super::declarators::Declared;
use super::scope::{Binding, Variable};
use super::specifiers::Storage;
use super::translator::Translator;
use super::types::{Kind, Type};
use super::value::Value;

impl<'a> Translator<'a> {
    /// Reads a declaration or a function's definition. Returns the statements that it comes to in a block.
    pub fn declaration(&mut self) -> Result<String> {
        let mut code = String::new();
        if self.eat(";") || self.skip_static_assertion()? {
            return Ok(code);
        }
        let specifiers = self.specifiers()?;
        let in_block = self.scopes.len() > 1;
        while !self.eat(";") {
            let declared = self.declarator(&specifiers)?;
            let is_function = matches!(declared.ty.kind, Kind::Function(_));
            if declared.name.is_empty() {
                return self.unexpected();
            } else if is_function && self.peek() == "{" && !in_block {
                return self.define_function(declared, &specifiers).map(|()| code);
            }
            let is_automatic = in_block && specifiers.storage == Storage::Unstated && !is_function;
            if !is_automatic {
                self.require_fixed(&declared)?;
            }
            match specifiers.storage {
                Storage::Typedef => {
                    let ty = declared.attributes.applied_to(declared.ty);
                    self.scope()
                        .names
                        .insert(declared.name, Binding::Typedef(ty));
                }
                _ if is_automatic => code += &self.automatic(declared)?,
                Storage::Static if in_block && !is_function => self.local_static(declared)?,
                storage => self.declare_global(declared, storage)?,
            }
            if self.peek() != ";" {
                self.expect(",")?;
            }
        }
        Ok(code)
    }

    /// Makes a variable of the function that ends with the current scope.
    pub fn local(&mut self, name: &'a str, ty: Type) -> Result<Variable> {
        self.size(ty.element())?;
        let is_register = ty.is_scalar() && !name.is_empty() && !self.body.addressed.contains(name);
        let variable = Variable {
            name: self.fresh("local").into(),
            ty,
            is_register,
        };
        let (own, spelling) = (&variable.name, variable.ty.spelling());
        self.body.locals += &match is_register {
            true => format!("{spelling} {own}; _Bool {own}_written = 0;\n"),
            false => format!("cmc_pointer {own} = CMC_ENDED;\n"),
        };
        self.scope().variables.push(variable.clone());
        self.bind(name, &variable);
        Ok(variable)
    }

    fn bind(&mut self, name: &'a str, variable: &Variable) {
        if !name.is_empty() {
            self.scope()
                .names
                .insert(name, Binding::Variable(variable.clone()));
        }
    }

    /// An expression that makes the object of `variable`.
    pub fn make(&mut self, Variable { name, ty, .. }: &Variable) -> Result<String> {
        let count = self.size(ty)? / self.size(ty.element())?;
        Ok(format!(
            "{name} = cmc_audit_declare({count}, {})",
            self.descriptor(ty)?
        ))
    }

    /// Reads the initializer of a variable in memory.
    pub fn initialise(&mut self, variable: &mut Variable, is_literal: bool) -> Result<Value<'a>> {
        let stores = self.initializer(&variable.name, &mut variable.ty)?;
        Ok(stores.then(Kind::Void, |stores| {
            format!("({stores}, {})", variable.sealing(is_literal))
        }))
    }

    fn automatic(&mut self, declared: Declared<'a>) -> Result<String> {
        let start = self.position;
        let length = declared
            .length
            .map(|length| self.promote(length, false))
            .transpose()?;
        let mut variable =
            self.local(declared.name, declared.attributes.applied_to(declared.ty))?;
        if let (Some(length), Kind::Array(element, _)) = (length, &variable.ty.kind) {
            self.body.has_variable_array = true;
            let (row, descriptor) = (
                self.size(element)? / self.size(element.element())?,
                self.descriptor(element)?,
            );
            let length = self.evaluate(length);
            return Ok(format!(
                "{} = cmc_audit_declare(cmc_mul_i64({length}, {row}), {descriptor});\n",
                variable.name
            ));
        } else if !self.eat("=") {
            return Ok(if variable.is_register {
                String::new()
            } else {
                self.make(&variable)? + ";\n"
            });
        } else if variable.is_register {
            let is_braced = self.eat("{");
            let value = self.assignment()?;
            if is_braced {
                self.eat(",");
                self.expect("}")?;
            }
            self.note_own_initializer(declared.name, start);
            let assigned = self.assign(variable.value(), None, value, false)?;
            return Ok(self.evaluate(assigned) + ";\n");
        }
        let stores = self.initialise(&mut variable, false)?;
        self.note_own_initializer(declared.name, start);
        self.bind(declared.name, &variable);
        Ok(format!(
            "{}; {};\n",
            self.make(&variable)?,
            self.evaluate(stores)
        ))
    }

    fn local_static(&mut self, declared: Declared<'a>) -> Result<()> {
        let ty = declared.attributes.applied_to(declared.ty);
        let mut variable = Variable {
            name: self.fresh("static").into(),
            ty,
            is_register: false,
        };
        self.bind(declared.name, &variable);
        let has_initializer = self.eat("=");
        if has_initializer {
            self.initialise_static(&mut variable, false)?;
            self.bind(declared.name, &variable);
        }
        self.make_static(&variable, has_initializer)
    }

    pub fn initialise_static(&mut self, variable: &mut Variable, is_literal: bool) -> Result<()> {
        let location = self.token(0).location();
        let stores = self.initialise(variable, is_literal)?;
        _ = writeln!(
            self.initialising,
            "cmc_audit_at(\"{location}\"); {};",
            stores.code
        );
        Ok(())
    }

    pub fn make_static(&mut self, variable: &Variable, has_initializer: bool) -> Result<()> {
        let (name, making) = (&variable.name, self.make(variable)?);
        _ = writeln!(self.head, "static cmc_pointer {name};");
        _ = writeln!(self.making, "{making}; cmc_audit_clear({name}, 0);");
        if !has_initializer {
            _ = writeln!(self.making, "{};", variable.sealing(false));
        }
        Ok(())
    }

    pub fn compound_literal(&mut self, ty: Type) -> Result<Value<'a>> {
        if self.scopes.len() == 1 {
            let mut variable = Variable {
                name: self.fresh("static").into(),
                ty,
                is_register: false,
            };
            self.initialise_static(&mut variable, true)?;
            self.make_static(&variable, true)?;
            return Ok(variable.value());
        }
        self.note_beyond_eva("a compound literal");
        let mut variable = self.local("", ty)?;
        let stores = self.initialise(&mut variable, true)?;
        let (name, making) = (&variable.name, self.make(&variable)?);
        let made = stores.then(variable.ty.clone(), |stores| {
            format!("(cmc_audit_end({name}), {making}, {stores}, {name})")
        });
        Ok(made.in_form(variable.value().form))
    }
}

impl Variable {
    /// An expression that keeps a constant's object from being written from then on.
    pub fn sealing(&self, is_literal: bool) -> String {
        match self.ty.element().is_const {
            true => format!("cmc_audit_seal({}, {})", self.name, u8::from(is_literal)),
            false => "(void)0".to_owned(),
        }
    }
}
