//! The grammar of expressions.

use super::Result;
use super::program::task_name;
use super::scope::Binding;
use super::translator::Translator;
use super::types::{Integer, Kind};
use super::value::{Form, Value};

/// Loosest first.
const BINARY: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", "<=", ">", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

impl<'a> Translator<'a> {
    pub fn expression(&mut self) -> Result<Value<'a>> {
        let mut value = self.assignment()?;
        for length in 1.. {
            if !self.eat(",") {
                break;
            }
            self.limit_chain(length)?;
            let (first, second) = (self.discard(value)?, self.assignment()?);
            let second = if matches!(second.form, Form::Computed | Form::Action) {
                second
            } else {
                self.read(second)?
            };
            value = first.then(second.ty, |code| format!("({code}, {})", second.code));
            if matches!(second.form, Form::Action) {
                value.form = Form::Action;
            }
            value.effects.add(&second.effects);
        }
        Ok(value)
    }

    pub fn assignment(&mut self) -> Result<Value<'a>> {
        let target = self.conditional()?;
        let operator = match self.peek() {
            "=" => None,
            "*=" | "/=" | "%=" | "+=" | "-=" | "<<=" | ">>=" | "&=" | "^=" | "|=" => {
                self.peek().strip_suffix('=')
            }
            _ => return Ok(target),
        };
        self.advance();
        let source = self.nested(Self::assignment)?;
        self.assign(target, operator, source, false)
    }

    /// The value of an integer constant expression.
    pub fn constant(&mut self) -> Result<i128> {
        let constant = self.conditional()?.constant;
        constant.ok_or_else(|| {
            self.obstacle("a constant expression that overflows or is no plain integer")
        })
    }

    fn conditional(&mut self) -> Result<Value<'a>> {
        let condition = self.binary_chain(0)?;
        if !self.eat("?") {
            return Ok(condition);
        }
        let yes = self.nested(Self::expression)?;
        self.expect(":")?;
        let no = self.nested(Self::conditional)?;
        self.choose(condition, yes, no)
    }

    /// Operands joined by operators that bind no looser than those at `loosest`.
    fn binary_chain(&mut self, loosest: usize) -> Result<Value<'a>> {
        let mut left = self.nested(Self::prefixed)?;
        for length in 1.. {
            let Some(level) =
                (loosest..BINARY.len()).find(|&level| BINARY[level].contains(&self.peek()))
            else {
                break;
            };
            self.limit_chain(length)?;
            let (operator, right) = (self.advance(), self.binary_chain(level + 1)?);
            left = match operator {
                "&&" | "||" => self.logical(operator, left, right)?,
                _ => self.binary(operator, left, right)?,
            };
        }
        Ok(left)
    }

    fn prefixed(&mut self) -> Result<Value<'a>> {
        if self.peek() == "(" && self.starts_type(1) {
            self.advance();
            let ty = self.type_name()?;
            self.expect(")")?;
            if self.peek() == "{" {
                let literal = self.compound_literal(ty)?;
                return self.suffixed(literal);
            }
            let operand = self.nested(Self::prefixed)?;
            return self.convert(operand, &ty);
        } else if self.eat("sizeof") {
            return self.size_of();
        } else if !matches!(self.peek(), "&" | "*" | "+" | "-" | "~" | "!" | "++" | "--") {
            let primary = self.primary()?;
            return self.suffixed(primary);
        }
        let (operator, operand) = (self.advance(), self.nested(Self::prefixed)?);
        match operator {
            "&" => self.address(operand),
            "*" => self.dereference(operand),
            "++" | "--" => self.step(operator, operand, false),
            _ => self.unary(operator, operand),
        }
    }

    fn step(&mut self, operator: &str, target: Value<'a>, yields_old: bool) -> Result<Value<'a>> {
        self.assign(
            target,
            Some(&operator[1..]),
            Value::integer(1, Integer::INT),
            yields_old,
        )
    }

    fn size_of(&mut self) -> Result<Value<'a>> {
        let size_type = self.size_type(false);
        let ty = if self.peek() == "(" && self.starts_type(1) {
            self.advance();
            let ty = self.type_name()?;
            self.expect(")")?;
            ty
        } else {
            let operand = self.nested(Self::prefixed)?;
            if operand.place().is_variable && matches!(operand.ty.kind, Kind::Array(_, None)) {
                return Ok(operand.then(size_type, |array| format!("((unsigned long){array}.to)")));
            }
            operand.ty
        };
        Ok(Value::integer(self.size(&ty)?.into(), size_type))
    }

    fn suffixed(&mut self, mut value: Value<'a>) -> Result<Value<'a>> {
        for length in 1.. {
            if !matches!(self.peek(), "[" | "(" | "." | "->" | "++" | "--") {
                break;
            }
            self.limit_chain(length)?;
            value = match self.advance() {
                "[" => {
                    let index = self.expression()?;
                    self.expect("]")?;
                    self.subscript(value, index)?
                }
                "(" => self.call(value)?,
                operator @ ("." | "->") => {
                    let (name, whole) = (
                        self.name()?,
                        if operator == "." {
                            value
                        } else {
                            self.dereference(value)?
                        },
                    );
                    self.member(whole, name)?
                }
                operator => self.step(operator, value, true)?,
            };
        }
        Ok(value)
    }

    fn primary(&mut self) -> Result<Value<'a>> {
        let token = self.token(0);
        if token.is_number() {
            return self.number();
        } else if token.text.starts_with('\'') {
            return self.character();
        } else if token.text.starts_with('"') {
            return self.string();
        } else if self.eat("(") {
            let value = if self.peek() == "{" {
                self.statement_expression()
            } else {
                self.expression()
            }?;
            self.expect(")")?;
            return Ok(value);
        }
        let name = self.name()?;
        match self.lookup(name).cloned() {
            Some(Binding::Variable(variable)) => Ok(variable.value()),
            Some(Binding::Enumerator(value)) => Ok(Value::integer(value, Integer::INT)),
            Some(Binding::Unknown(obstacle)) => Err(obstacle),
            Some(Binding::Global(ty)) => self.global(name, ty),
            None if matches!(name, "__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__") => {
                self.literal(task_name(self.body.name).into())
            }
            None if name == "__builtin_offsetof" => self.offset_of(),
            None if self.peek() == "(" => self.global(name, None),
            _ => self.refuse(format_args!("`{name}`")),
        }
    }

    fn offset_of(&mut self) -> Result<Value<'a>> {
        self.expect("(")?;
        let ty = self.type_name()?;
        self.expect(",")?;
        let name = self.name()?;
        self.expect(")")?;
        let offset: u64 = self
            .path_to(&ty, name)?
            .iter()
            .map(|member| member.offset)
            .sum();
        Ok(Value::integer(offset.into(), self.size_type(false)))
    }
}
