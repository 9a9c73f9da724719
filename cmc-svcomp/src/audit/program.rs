//! The whole law: its globals, and those of its functions that `main` or an initializer leads to.

use std::collections::HashSet;
use std::fmt::Write;
use std::ops::Range;
use std::rc::Rc;

use super::attributes::Attributes;
use super::body::Body;
use super::declarators::Declared;
use super::globals::{Definition, Global};
use super::scope::{Binding, Scope, Variable};
use super::specifiers::{Specifiers, Storage};
use super::translator::Translator;
use super::types::{Integer, Kind, Signature, Type};
use super::value::{Form, Value};
use super::{Result, Translation};
use crate::task::ERROR_FUNCTIONS;

const HEADERS: [&str; 2] = [
    include_str!("../../c/audit/audit.h"),
    include_str!("../../c/audit/arithmetic.h"),
];

fn global_variable(name: &str, ty: Type) -> Variable {
    Variable {
        name: format!("global_{name}").into(),
        ty,
        is_register: false,
    }
}

impl<'a> Translator<'a> {
    pub fn program(mut self) -> Result<Translation> {
        while !self.peek().is_empty() {
            self.declaration()?;
        }
        // An attribute such as `constructor` has code run that nothing calls.
        let defined = self
            .globals
            .values()
            .filter(|it| it.definition.is_some() || it.defined_at.is_some());
        if let Some(obstacle) = defined
            .filter_map(|it| it.attributes.unknown.clone())
            .min_by_key(|it| it.0.clone())
        {
            return Err(obstacle);
        }
        self.use_global("main");
        let (mut functions, mut done) = (String::new(), 0);
        while let Some(&(name, position)) = self.used.get(done) {
            self.position = position;
            functions += &self.complete(name)?;
            done += 1;
        }
        let mut table = String::new();
        for (name, _) in &self.pointed_at {
            _ = write!(table, "(void (*)(void)){}, ", self.function_name(name));
        }
        let code = format!(
            "#define CMC_CHECKS_SHIFTS {}\n{}{}static void (*const functions[])(void) = {{{table}0}};\n{functions}\
             int main(void) {{ cmc_audit_begin();\n{}{}return function_main(); }}\n",
            u8::from(self.checks_shifts),
            HEADERS.concat(),
            self.head,
            self.making,
            self.initialising,
        );
        let beyond_eva = self
            .eva
            .first_obstacle()
            .map(|obstacle| obstacle.to_string());
        Ok(Translation { code, beyond_eva })
    }

    pub fn use_global(&mut self, name: &'a str) {
        if self.is_used.insert(name) {
            self.used.push((name, self.position));
        }
    }

    pub fn declare_global(&mut self, declared: Declared<'a>, storage: Storage) -> Result<()> {
        let Declared {
            name,
            mut ty,
            attributes,
            ..
        } = declared;
        let (position, in_block) = (self.position, self.scopes.len() > 1);
        self.scope()
            .names
            .insert(name, Binding::Global(in_block.then(|| ty.clone())));
        if in_block {
            // Functions that were translated earlier have not seen these attributes.
            let is_defined = self
                .globals
                .get(name)
                .is_some_and(|it| it.definition.is_some() || it.defined_at.is_some());
            return attributes
                .unknown
                .or(attributes
                    .promise
                    .or(attributes.never_returns)
                    .filter(|_| is_defined))
                .map_or(Ok(()), Err);
        }
        let has_initializer = self.eat("=");
        let global = self.globals.entry(name).or_default();
        if let (Kind::Array(_, None), Some((_, earlier))) = (&ty.kind, global.declarations.last()) {
            ty = earlier.clone();
        }
        global.attributes.add(&attributes);
        global.declarations.push((position, ty.clone()));
        global.has_initializer |= has_initializer;
        if has_initializer || storage != Storage::Extern && !matches!(ty.kind, Kind::Function(_)) {
            global.defined_at = Some(position);
        }
        if has_initializer {
            self.use_global(name);
            let mut variable = global_variable(name, ty);
            self.initialise_static(&mut variable, false)?;
            self.globals
                .entry(name)
                .or_default()
                .declarations
                .push((position, variable.ty));
        }
        Ok(())
    }

    /// Notes where the body is. It is translated only if something leads to it.
    pub fn define_function(
        &mut self,
        mut declared: Declared<'a>,
        specifiers: &Specifiers,
    ) -> Result<()> {
        let (name, start) = (declared.name, self.position);
        let Kind::Function(signature) = declared.ty.kind.clone() else {
            return self.unexpected();
        };
        if specifiers.is_inline && specifiers.storage == Storage::Extern {
            declared.attributes.promise = Some(self.obstacle("an `extern inline` function"));
        }
        let parameters = std::mem::take(&mut declared.parameters);
        self.declare_global(declared, specifiers.storage)?;
        self.skip_brackets()?;
        let end = self.position;
        // Even in a body that is never run, an attribute can make a constructor of another function.
        for position in start..end {
            if self.tokens[position].text == "__attribute__" {
                let mut attributes = Attributes::default();
                self.position = position;
                self.attributes(&mut attributes)?;
                attributes.unknown.map_or(Ok(()), Err)?;
            }
        }
        self.position = end;
        let definition = Definition {
            name,
            signature,
            parameters,
            tokens: start..end,
        };
        self.globals.entry(name).or_default().definition = Some(Rc::new(definition));
        Ok(())
    }

    /// The function that a call of `name` runs. The shim's `cmc_shim_f` is the task's `cmc_task_f`.
    pub fn definition(&self, name: &str) -> Option<Rc<Definition<'a>>> {
        let defined = |name: &str| self.globals.get(name)?.definition.clone();
        defined(name).or_else(|| defined(&format!("cmc_shim_{}", name.strip_prefix("cmc_task_")?)))
    }

    pub fn function_name(&self, name: &str) -> String {
        format!(
            "function_{}",
            self.definition(name)
                .map_or(name, |definition| definition.name)
        )
    }

    /// What `name` stands for here. `in_block` is the type that a declaration in a block gave it.
    pub fn global(&mut self, name: &'a str, in_block: Option<Type>) -> Result<Value<'a>> {
        let global = self.globals.get(name);
        let declarations = global.map_or(&[][..], |global| &global.declarations);
        let is_function = |ty: &Type| matches!(ty.kind, Kind::Function(_));
        let latest = declarations.last().map(|(_, ty)| ty.clone());
        if let Some(ty) = latest.or(in_block.clone()).filter(|ty| !is_function(ty)) {
            if let Some(obstacle) = global.and_then(|global| global.attributes.obstacle()) {
                return Err(obstacle);
            } else if in_block.is_some_and(|own| own.element() != ty.element()) {
                return self.refuse(format_args!("the two types of `{name}`"));
            }
            self.use_global(name);
            return Ok(global_variable(name, ty).value());
        }
        let earlier = declarations
            .iter()
            .filter(|(position, _)| *position < self.position);
        let has_prototype =
            |ty: &Type| matches!(&ty.kind, Kind::Function(signature) if signature.has_prototype);
        let ty = earlier
            .map(|(_, ty)| ty.clone())
            .chain(in_block)
            .max_by_key(has_prototype);
        let implicit = Signature {
            result: Integer::INT.into(),
            parameters: Vec::new(),
            has_prototype: false,
            is_variadic: false,
        };
        Ok(
            Value::new("", ty.unwrap_or(Kind::Function(Rc::new(implicit)).into()))
                .in_form(Form::Function(name)),
        )
    }

    /// Makes a variable that is used, or returns the translation of a function.
    fn complete(&mut self, name: &'a str) -> Result<String> {
        if let Some(definition) = self.definition(name) {
            let ty = Type::from(Kind::Function(definition.signature.clone())).plain();
            if self
                .pointed_at
                .iter()
                .any(|(other, taken)| *other == name && taken.plain() != ty)
            {
                return self.refuse(format_args!(
                    "a pointer to {}() with another type than its definition's",
                    task_name(name)
                ));
            } else if definition.name != name {
                self.use_global(definition.name);
                return Ok(String::new());
            }
            return self.function(&definition);
        }
        let Some(Global {
            declarations,
            defined_at: Some(position),
            has_initializer,
            ..
        }) = self.globals.get(name)
        else {
            return self.refuse(format_args!(
                "`{}`, which the task does not define,",
                task_name(name)
            ));
        };
        let (ty, has_initializer) = (
            declarations[declarations.len() - 1].1.clone(),
            *has_initializer,
        );
        self.position = *position;
        self.make_static(&global_variable(name, ty), has_initializer)?;
        Ok(String::new())
    }

    fn function(&mut self, definition: &Definition<'a>) -> Result<String> {
        let Definition {
            name,
            signature,
            parameters,
            tokens,
        } = definition;
        self.position = tokens.start;
        let attributes = self.globals[name].attributes.clone();
        if let Some(obstacle) = attributes.obstacle() {
            return Err(obstacle);
        } else if signature.is_variadic {
            return self.refuse("a function with `...`");
        } else if signature.result.kind != Kind::Void {
            self.size(&signature.result)?;
        }
        self.body = Body::default();
        (self.body.name, self.body.result) = (name, Some(signature.result.clone()));
        self.body.addressed = self.addressed(tokens.clone());
        if name.starts_with("Frama_C_") {
            self.note_beyond_eva("a function that is named like one of Frama-C's own");
        }
        self.scopes.push(Scope::default());
        let (mut declared, mut entry) = (Vec::new(), String::new());
        for (index, (parameter, ty)) in parameters.iter().zip(&signature.parameters).enumerate() {
            let (variable, argument) = (
                self.local(parameter, ty.clone())?,
                Value::new(format!("argument{index}"), ty.clone()),
            );
            declared.push(format!("{} {}", ty.spelling(), argument.code));
            let own = &variable.name;
            entry += &match ty.kind {
                _ if variable.is_register => {
                    format!("{own} = {}, {own}_written = 1;\n", argument.code)
                }
                Kind::Record(_) => {
                    format!("{own} = {}; {};\n", argument.code, variable.sealing(false))
                }
                _ => format!(
                    "{}; {}; {};\n",
                    self.make(&variable)?,
                    self.store(own, &argument)?,
                    variable.sealing(false)
                ),
            };
        }
        let body = if ERROR_FUNCTIONS.contains(name) {
            self.body.effects.calls.insert("");
            "cmc_audit_stop(CMC_REACHED_ERROR);".to_owned()
        } else {
            self.block()? + &self.leave(None)?
        };
        self.scopes.pop();
        if self.body.calls_alloca && self.body.has_variable_array {
            return self.refuse("alloca() beside a variable array, whose end may free the block,");
        } else if !self.body.has_loop && !self.body.effects.writes_memory {
            self.eva
                .plain_functions
                .insert(name, self.body.effects.calls.clone());
        }
        let mut leaving = "";
        if attributes.never_returns.is_some() {
            self.note_beyond_eva("a function that promises not to return");
            leaving = "cmc_audit_undefined(\"returns from a function that promises not to\");";
        } else if self.body.calls_alloca {
            entry += "unsigned entered = cmc_audit_enter();\n";
            leaving = "cmc_audit_leave(entered);";
        }
        let parameters = if declared.is_empty() {
            "void".to_owned()
        } else {
            declared.join(", ")
        };
        let heading = format!(
            "static {} function_{name}({parameters})",
            signature.result.spelling()
        );
        _ = writeln!(self.head, "{heading};");
        let (macros, locals) = (self.goto_macros(), &self.body.locals);
        Ok(format!(
            "{macros}#define LEAVE_FUNCTION {leaving}\n{heading} {{\n{locals}{entry}{body}}}\n#undef LEAVE_FUNCTION\n"
        ))
    }

    /// The names among `tokens` that follow a `&` which may be unary, and are not followed into what they point at.
    fn addressed(&self, tokens: Range<usize>) -> HashSet<&'a str> {
        let tokens = &self.tokens[tokens];
        let mut names = HashSet::new();
        for at in 1..tokens.len() {
            if tokens[at].text == "&" && !tokens[at - 1].is_name() && !tokens[at - 1].is_number() {
                let mut rest = tokens[at + 1..]
                    .iter()
                    .map(|token| token.text)
                    .skip_while(|&text| text == "(");
                names.extend(
                    rest.next()
                        .filter(|_| !matches!(rest.next(), Some("->" | "["))),
                );
            }
        }
        names
    }
}

/// What the task calls something that the law has renamed.
pub(super) fn task_name(name: &str) -> &str {
    name.strip_prefix("cmc_task_").unwrap_or(name)
}
