//! Calls of the task's functions and the shim's.

use super::Result;
use super::globals::Definition;
use super::order::Use;
use super::program::task_name;
use super::translator::Translator;
use super::types::{Kind, Rank, Signature, Type};
use super::value::{Form, Value};

impl<'a> Translator<'a> {
    /// Reads the arguments, after the opening bracket.
    pub fn call(&mut self, callee: Value<'a>) -> Result<Value<'a>> {
        if let Form::Function(name) = callee.form {
            self.require_known_builtin(name)?;
        }
        let mut arguments = Vec::new();
        while !self.eat(")") {
            if !arguments.is_empty() {
                self.expect(",")?;
            }
            arguments.push(self.assignment()?);
        }
        let (Form::Function(name), Kind::Function(declared)) = (&callee.form, &callee.ty.kind)
        else {
            return self.call_through(callee, arguments);
        };
        let attributes = self
            .globals
            .get(name)
            .map(|global| global.attributes.clone())
            .unwrap_or_default();
        if let Some(obstacle) = attributes.unknown {
            return Err(obstacle);
        }
        let value = match self.definition(name) {
            Some(definition) if definition.name == *name => {
                let passed = self.pass(name, arguments, declared, &definition.signature, false)?;
                self.call_defined(name, &definition, passed)?.calling(name)
            }
            Some(definition) => self.call_shim(name, arguments, declared, &definition)?,
            None => return self.call_library(name, arguments, declared),
        };
        if declared.result.kind == Kind::Void && attributes.never_returns.is_some() {
            let check = "cmc_audit_undefined(\"returns from a function that promises not to\")";
            return Ok(value.then(Kind::Void, |call| format!("({call}, {check})")));
        } else if attributes.never_returns.is_some()
            && self.definition(name).is_some_and(|it| it.name != *name)
        {
            return self.refuse(format_args!(
                "{}() with a promise not to return",
                task_name(name)
            ));
        }
        self.as_declared(name, value, &declared.result)
    }

    /// Converts the arguments as the declaration has it, and checks that the definition takes the same.
    /// The library takes a narrower integer too, as tasks declare `size_t` for either data model.
    pub fn pass(
        &mut self,
        name: &str,
        arguments: Vec<Value<'a>>,
        declared: &Signature,
        defined: &Signature,
        is_library: bool,
    ) -> Result<Vec<Value<'a>>> {
        let name = task_name(name);
        if arguments.len() != defined.parameters.len() {
            let amount = if arguments.len() < defined.parameters.len() {
                "fewer"
            } else {
                "more"
            };
            return self.refuse(format_args!(
                "a call of {name}() with {amount} arguments than it has parameters"
            ));
        }
        let mut passed = Vec::new();
        for (index, (argument, wanted)) in
            arguments.into_iter().zip(&defined.parameters).enumerate()
        {
            let value = match declared.parameters.get(index) {
                // Headers qualify the library's pointers with `restrict`.
                Some(Type {
                    kind: Kind::Unknown(_),
                    ..
                }) if is_library => self.read(argument)?,
                Some(ty) => self.convert(argument, ty)?,
                None => self.promote(argument, true)?,
            };
            let is_alike = match (&value.ty.kind, &wanted.kind) {
                (Kind::Integer(given), Kind::Integer(wanted)) if is_library => {
                    given.bytes <= wanted.bytes
                }
                (_, Kind::Pointer(_)) if is_library => true,
                (Kind::Integer(given), Kind::Integer(wanted)) if value.constant.is_some() => {
                    given.rank == wanted.rank
                }
                _ => value.ty.plain() == wanted.plain(),
            };
            if !is_alike {
                return self.refuse(format_args!(
                    "a call of {name}() with an argument of another type than its parameter"
                ));
            }
            passed.push(self.convert(value, wanted)?);
        }
        Ok(passed)
    }

    /// A result as the caller's declaration has it. Of a wider integer, the upper bits would be arbitrary.
    pub fn as_declared(
        &mut self,
        name: &str,
        result: Value<'a>,
        declared: &Type,
    ) -> Result<Value<'a>> {
        let is_alike = match (&result.ty.kind, &declared.kind) {
            (Kind::Void, _) => return Ok(result),
            (Kind::Integer(_), Kind::Integer(taken))
                if taken.rank == Rank::Bool && result.ty != *declared =>
            {
                task_name(name) == "__VERIFIER_nondet_bool"
            }
            (Kind::Integer(given), Kind::Integer(taken)) => taken.bytes <= given.bytes,
            (Kind::Pointer(_), Kind::Pointer(_)) | (_, Kind::Void) => true,
            (given, taken) => given == taken,
        };
        if !is_alike {
            return self.refuse(format_args!(
                "{}() declared with another result than it has",
                task_name(name)
            ));
        }
        self.convert(result, declared)
    }

    pub fn call_defined(
        &mut self,
        name: &'a str,
        definition: &Definition<'a>,
        arguments: Vec<Value<'a>>,
    ) -> Result<Value<'a>> {
        self.use_global(name);
        let operands = self.unordered(arguments, Use::Once)?;
        let code = format!("function_{}({})", definition.name, operands.codes());
        let result = self.returning(code, &definition.signature.result);
        Ok(operands.with(result))
    }

    /// After a call, the audit is back on the caller's line.
    fn returning(&mut self, call: String, result: &Type) -> Value<'a> {
        let (line, held) = (self.mark_line(), self.fresh("returned"));
        let code = match result.kind {
            Kind::Void => format!("({call}, {line})"),
            _ => format!(
                "({{ {} {held} = {call}; {line}; {held}; }})",
                result.spelling()
            ),
        };
        Value::new(code, result.kind.clone()).in_form(Form::Action)
    }

    fn call_through(&mut self, callee: Value<'a>, arguments: Vec<Value<'a>>) -> Result<Value<'a>> {
        let pointer = self.read(callee)?;
        let Some(Kind::Function(signature)) = pointer.ty.target().map(|target| target.kind.clone())
        else {
            return self.refuse("a call of what is no function");
        };
        let mut values = self.pass(
            "a pointer to a function",
            arguments,
            &signature,
            &signature,
            false,
        )?;
        values.push(pointer);
        let mut operands = self.unordered(values, Use::Held)?;
        let pointer = operands
            .values
            .pop()
            .expect("the pointer is an operand")
            .code;
        let parameters: Vec<_> = signature.parameters.iter().map(Type::spelling).collect();
        let (result, parameters) = (signature.result.spelling(), parameters.join(", "));
        let code = format!(
            "(({result} (*)({parameters}))functions[cmc_audit_callee({pointer})])({})",
            operands.codes()
        );
        let result = self.returning(code, &signature.result);
        Ok(operands.with(result.calling("")))
    }

    pub fn function_pointer(&mut self, name: &'a str, ty: Type) -> Result<Value<'a>> {
        // A call through a pointer would pass by the checks that are made around these.
        if super::library::is_checked_at_call(task_name(name))
            && self.definition(name).is_none_or(|it| it.name != name)
        {
            return self.refuse(format_args!("a pointer to {}()", task_name(name)));
        }
        self.use_global(name);
        let first = self.pointed_at.iter().position(|(other, _)| *other == name);
        let number = first.unwrap_or(self.pointed_at.len());
        self.pointed_at.push((name, ty.clone()));
        Ok(Value::new(
            format!("((cmc_pointer){{CMC_FUNCTION, {number}}})"),
            ty.pointer(),
        ))
    }
}
