//! Statements. Each way out of a scope ends its variables, so one that is out of scope is never alive or written.

use std::fmt::Write;
use std::mem::take;

use super::Result;
use super::attributes::Attributes;
use super::body::{Goto, Target};
use super::scope::{Scope, Variable};
use super::translator::Translator;
use super::types::{Kind, Type};
use super::value::Value;
use crate::words::lists;

/// Eva takes such a variable to keep the value that it had last.
const PASSES_DECLARATION: &str = "a jump past a declaration";

fn ending<'v>(variables: impl IntoIterator<Item = &'v Variable>) -> String {
    let end = |Variable {
                   name, is_register, ..
               }: &Variable| match is_register {
        true => format!("{name}_written = 0; "),
        false => format!("cmc_audit_end({name}); "),
    };
    variables.into_iter().map(end).collect()
}

impl<'a> Translator<'a> {
    /// The code of a full expression.
    pub fn evaluate(&mut self, value: Value<'a>) -> String {
        self.body.effects.add(&value.effects);
        value.code
    }

    /// An expression that counts a step, and tells the audit the line. In the shim, that stays the caller's.
    pub fn mark_line(&self) -> String {
        match self.body.is_shim() {
            true => "(void)0".to_owned(),
            false => format!("cmc_audit_at(\"{}\")", self.token(0).location()),
        }
    }

    fn variables_within(&self, scopes: usize) -> impl Iterator<Item = &Variable> {
        self.scopes[scopes..]
            .iter()
            .flat_map(|scope| &scope.variables)
    }

    fn scoped(&mut self, read: impl FnOnce(&mut Self) -> Result<String>) -> Result<String> {
        self.scopes.push(Scope::default());
        let code = self.nested(read)?;
        let ends = ending(&take(&mut self.scope().variables));
        self.scopes.pop();
        Ok(format!("{{ {code}{ends}}}\n"))
    }

    /// The items between braces, in the current scope.
    pub fn block(&mut self) -> Result<String> {
        self.expect("{")?;
        let mut code = String::new();
        while !self.eat("}") {
            code += &self.block_item()?;
        }
        Ok(code)
    }

    fn starts_declaration(&self) -> bool {
        self.peek() == "_Static_assert" || self.starts_type(0) && self.token(1).text != ":"
    }

    fn block_item(&mut self) -> Result<String> {
        if self.starts_declaration() {
            return Ok(format!("{}; {}", self.mark_line(), self.declaration()?));
        }
        self.statement()
    }

    fn statement(&mut self) -> Result<String> {
        let line = self.mark_line();
        if matches!(self.peek(), "case" | "default")
            || self.token(0).is_name() && self.token(1).text == ":"
        {
            let label = self.label()?;
            let rest = if self.peek() == "}" {
                String::new()
            } else {
                self.nested(Self::block_item)?
            };
            return Ok(format!("{label}: {line}; {rest}"));
        }
        let code = match self.peek() {
            "{" => return self.scoped(Self::block),
            "if" => self.scoped(Self::branch)?,
            "switch" => self.scoped(Self::switch)?,
            "while" | "do" | "for" => self.scoped(Self::repetition)?,
            "goto" | "break" | "continue" | "return" => self.jump()?,
            _ => self.optional_expression(";")? + ";\n",
        };
        Ok(format!("{line}; {code}"))
    }

    /// An expression that is evaluated for its effects, and the token that ends it.
    fn optional_expression(&mut self, end: &str) -> Result<String> {
        if self.eat(end) {
            return Ok("(void)0".to_owned());
        }
        let value = self.expression()?;
        let value = self.discard(value)?;
        self.expect(end)?;
        Ok(self.evaluate(value))
    }

    fn condition(&mut self, end: &str) -> Result<String> {
        let (line, value) = (self.mark_line(), self.expression()?);
        let value = self.truth(value)?;
        self.expect(end)?;
        Ok(format!("({line}, {})", self.evaluate(value)))
    }

    fn branch(&mut self) -> Result<String> {
        self.advance();
        self.expect("(")?;
        let mut code = format!(
            "if {} {}",
            self.condition(")")?,
            self.scoped(Self::statement)?
        );
        if self.eat("else") {
            code = code + "else " + &self.scoped(Self::statement)?;
        }
        Ok(code)
    }

    /// The body of a loop or switch.
    fn governed(&mut self, switched: Option<Type>) -> Result<String> {
        self.body.targets.push(Target {
            scopes: self.scopes.len(),
            switched,
        });
        let code = self.scoped(Self::statement)?;
        self.body.targets.pop();
        Ok(code)
    }

    fn switch(&mut self) -> Result<String> {
        self.advance();
        self.expect("(")?;
        let value = self.expression()?;
        let value = self.promote(value, false)?;
        self.expect(")")?;
        let ty = value.ty.clone();
        if self.peek() != "{" || self.token(1).text != "case" {
            // Frama-C drops the value of a switch that has no case.
            self.note_beyond_eva("a switch that does not start with a case");
        }
        let (value, body) = (self.evaluate(value), self.governed(Some(ty))?);
        Ok(format!("switch ({value}) {body}"))
    }

    fn repetition(&mut self) -> Result<String> {
        self.body.has_loop = true;
        let (line, keyword) = (self.mark_line(), self.advance());
        if keyword == "do" {
            let body = self.governed(None)?;
            self.expect("while")?;
            self.expect("(")?;
            let condition = self.condition(")")?;
            self.expect(";")?;
            return Ok(format!("do {body} while {condition};"));
        }
        self.expect("(")?;
        if keyword == "while" {
            return Ok(format!(
                "while {} {}",
                self.condition(")")?,
                self.governed(None)?
            ));
        }
        let start = if self.starts_declaration() {
            self.declaration()
        } else {
            self.optional_expression(";")
        }?;
        let condition = if self.eat(";") {
            String::new()
        } else {
            self.condition(";")?
        };
        let step = self.optional_expression(")")?;
        Ok(format!(
            "{start}; for (; {condition}; {line}, {step}) {}",
            self.governed(None)?
        ))
    }

    fn label(&mut self) -> Result<String> {
        let mut switches = self.body.targets.iter().rev();
        let switch = switches.find_map(|target| Some((target.switched.clone()?, target.scopes)));
        let keyword = self.advance();
        if let (Some((_, scopes)), "case" | "default") = (&switch, keyword)
            && self.variables_within(*scopes).next().is_some()
        {
            self.note_beyond_eva(PASSES_DECLARATION);
        }
        let label = match (switch, keyword) {
            (Some(_), "default") => "default".to_owned(),
            (Some((ty, _)), "case") => {
                format!("case ({}){}ull", ty.spelling(), self.constant()? as u64)
            }
            (_, name) if self.body.in_expression || matches!(name, "case" | "default") => {
                return self.refuse("a label inside an expression");
            }
            (_, name) => {
                self.body.labels.insert(
                    name,
                    (self.position, self.variables_within(1).cloned().collect()),
                );
                format!("label_{name}")
            }
        };
        self.expect(":")?;
        self.attributes(&mut Attributes::default())?;
        Ok(label)
    }

    fn jump(&mut self) -> Result<String> {
        let keyword = self.advance();
        let mut targets = self.body.targets.iter().rev();
        let code = match keyword {
            "break" | "continue" => targets
                .find(|target| keyword == "break" || target.switched.is_none())
                .map(|target| {
                    format!(
                        "{}{keyword};\n",
                        ending(self.variables_within(target.scopes))
                    )
                }),
            _ if self.body.in_expression => None,
            "goto" => {
                let (ends, label) = (self.fresh("LEAVE"), self.name()?);
                self.body.has_loop |= self.body.labels.contains_key(label);
                self.body.gotos.push(Goto {
                    ends: ends.clone(),
                    label,
                    position: self.position,
                    variables: self.variables_within(1).cloned().collect(),
                });
                Some(format!("{ends} goto label_{label};\n"))
            }
            _ => {
                let value = (self.peek() != ";")
                    .then(|| self.expression())
                    .transpose()?;
                Some(self.leave(value)?)
            }
        };
        let code = code.ok_or_else(|| self.obstacle("a jump out of an expression"))?;
        self.expect(";")?;
        Ok(code)
    }

    /// What each `goto` ends is known only once its label has been read, so it is a macro.
    pub fn goto_macros(&mut self) -> String {
        let mut text = String::new();
        for Goto {
            ends,
            label,
            position,
            variables,
        } in take(&mut self.body.gotos)
        {
            let (target, staying) = self.body.labels.get(label).cloned().unwrap_or_default();
            let shared = variables
                .iter()
                .zip(&staying)
                .take_while(|(a, b)| a.name == b.name)
                .count();
            _ = writeln!(text, "#define {ends} {}", ending(&variables[shared..]));
            if shared < staying.len() || target < position && shared < variables.len() {
                self.position = position;
                self.note_beyond_eva(PASSES_DECLARATION);
            }
        }
        text
    }

    /// Returns from the function.
    pub fn leave(&mut self, value: Option<Value<'a>>) -> Result<String> {
        let ty = self.body.result.clone().unwrap_or(Kind::Void.into());
        let value = value.map(|value| self.convert(value, &ty)).transpose()?;
        let objects = self
            .variables_within(1)
            .filter(|variable| !variable.is_register);
        let ends = ending(objects) + "LEAVE_FUNCTION";
        Ok(match (value.map(|value| self.evaluate(value)), &ty.kind) {
            (value, Kind::Void) => format!("{}; {ends} return;\n", value.unwrap_or_default()),
            (Some(value), _) => format!(
                "{{ {} result = {value}; {ends} return result; }}\n",
                ty.spelling()
            ),
            (None, Kind::Integer(_)) if self.body.name == "cmc_task_main" => {
                format!("{ends} return 0;\n")
            }
            (None, _) => {
                "cmc_audit_undefined(\"returns from a function without a value\");\n".to_owned()
            }
        })
    }

    /// GNU C's `({ .. })`, whose value is that of its last statement.
    pub fn statement_expression(&mut self) -> Result<Value<'a>> {
        if self.scopes.len() == 1 {
            return self.unexpected();
        }
        let outer = (
            take(&mut self.body.targets),
            take(&mut self.body.effects),
            self.body.in_expression,
        );
        self.body.in_expression = true;
        self.scopes.push(Scope::default());
        self.expect("{")?;
        let (mut code, mut last) = (String::new(), Value::new("((void)0)", Kind::Void));
        while !self.eat("}") {
            if self.starts_last_expression()? {
                last = self.expression()?;
                last = self.read(last)?;
                self.expect(";")?;
            } else {
                code += &self.block_item()?;
            }
        }
        let (ty, ends) = (last.ty.clone(), ending(&take(&mut self.scope().variables)));
        let (value, held) = (self.evaluate(last), self.fresh("last"));
        let code = match ty.kind {
            Kind::Void => format!("({{ {code}{value}; {ends}(void)0; }})"),
            _ => format!(
                "({{ {code}{} {held} = {value}; {ends}{held}; }})",
                ty.spelling()
            ),
        };
        self.scopes.pop();
        let effects = take(&mut self.body.effects);
        (
            self.body.targets,
            self.body.effects,
            self.body.in_expression,
        ) = outer;
        Ok(Value {
            effects,
            ..Value::new(code, ty)
        }
        .calling(""))
    }

    fn starts_last_expression(&mut self) -> Result<bool> {
        let start = self.position;
        let is_statement = lists(
            "{ ; if switch while do for goto break continue return case default",
            self.peek(),
        );
        if is_statement || self.starts_declaration() || self.token(1).text == ":" {
            return Ok(false);
        }
        while !self.eat(";") {
            self.skip_brackets()?;
        }
        let is_last = self.peek() == "}";
        self.position = start;
        Ok(is_last)
    }
}
