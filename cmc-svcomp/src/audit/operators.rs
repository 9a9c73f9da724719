//! What the operators compute.

use super::Result;
use super::order::Use;
use super::translator::Translator;
use super::types::{Integer, Kind, Type};
use super::value::Value;

fn is_comparison(operator: &str) -> bool {
    matches!(operator, "==" | "!=" | "<" | "<=" | ">" | ">=")
}

/// The result for constants of type `integer`, unless C leaves it undefined.
fn fold(operator: &str, a: i128, b: i128, integer: Integer, checks_shifts: bool) -> Option<i128> {
    let count = u32::try_from(b)
        .ok()
        .filter(|&count| u64::from(count) < 8 * integer.bytes);
    let exact = match operator {
        "+" => a + b,
        "-" => a - b,
        "*" => a.wrapping_mul(b),
        "/" => a.checked_div(b)?,
        "%" => a
            .checked_div(b)
            .filter(|&quotient| integer.holds(quotient))
            .map(|_| a % b)?,
        "<<" if checks_shifts => a << count?,
        "<<" => integer.wrap(a << count?),
        ">>" => a >> count?,
        "&" => a & b,
        "|" => a | b,
        "^" => a ^ b,
        "==" => (a == b).into(),
        "!=" => (a != b).into(),
        "<" => (a < b).into(),
        "<=" => (a <= b).into(),
        ">" => (a > b).into(),
        _ => (a >= b).into(),
    };
    (!integer.is_signed || integer.holds(exact)).then_some(exact)
}

impl<'a> Translator<'a> {
    pub fn unary(&mut self, operator: &str, operand: Value<'a>) -> Result<Value<'a>> {
        let int = |value| Value::integer(value, Integer::INT);
        if operator == "!" {
            let truth = self.truth(operand)?;
            return self.binary("==", truth, int(0));
        }
        let operand = self.promote(operand, false)?;
        match (operator, operand.ty.clone().kind) {
            ("+", Kind::Integer(_) | Kind::Floating(_)) => Ok(operand),
            ("-", Kind::Integer(_)) => self.binary("-", int(0), operand),
            ("-", kind @ Kind::Floating(_)) => Ok(operand.then(kind, |code| format!("(- {code})"))),
            ("~", Kind::Integer(_)) => self.binary("^", int(-1), operand),
            _ => self.refuse(format_args!("`{operator}` on this type")),
        }
    }

    pub fn binary(
        &mut self,
        operator: &str,
        mut left: Value<'a>,
        mut right: Value<'a>,
    ) -> Result<Value<'a>> {
        if is_comparison(operator) && (left.constant == Some(0) || right.constant == Some(0)) {
            (left, right) = (left.sign(), right.sign());
        }
        let (left, right) = (self.read(left)?, self.read(right)?);
        if (left.ty.target().is_some() || right.ty.target().is_some())
            && !matches!(operator, "==" | "!=")
        {
            // Eva lets a null pointer be moved and ordered, and any pointer pass from one member to the next.
            self.note_beyond_eva(format_args!("`{operator}` on a pointer"));
        }
        match (left.ty.target(), right.ty.target(), operator) {
            (None, None, _) => self.arithmetic(operator, left, right),
            (Some(_), None, "+" | "-") => self.move_pointer(operator, left, right),
            (None, Some(_), "+") => self.move_pointer(operator, right, left),
            _ if operator == "-" || is_comparison(operator) => {
                self.relate_pointers(operator, left, right)
            }
            _ => self.refuse(format_args!("`{operator}` on a pointer")),
        }
    }

    fn arithmetic(
        &mut self,
        operator: &str,
        left: Value<'a>,
        right: Value<'a>,
    ) -> Result<Value<'a>> {
        let is_shift = matches!(operator, "<<" | ">>");
        let ty = self.common_type(&left.ty, if is_shift { &left.ty } else { &right.ty })?;
        let left = self.convert(left, &ty)?;
        let right = if is_shift {
            self.promote(right, false)?
        } else {
            self.convert(right, &ty)?
        };
        let result = if is_comparison(operator) {
            Integer::INT.into()
        } else {
            ty.clone()
        };
        if let (Some(a), Some(b), Some(integer), Some(result)) = (
            left.constant,
            right.constant,
            ty.integer(),
            result.integer(),
        ) {
            match fold(operator, a, b, integer, self.checks_shifts) {
                Some(value) => return Ok(Value::integer(value, result)),
                None => self.note_beyond_eva("a constant expression that is undefined"),
            }
        }
        let checked = ty.integer().and_then(|integer| {
            let operation = match operator {
                "+" if integer.is_signed => "add",
                "-" if integer.is_signed => "sub",
                "*" if integer.is_signed => "mul",
                "/" => "div",
                "%" => "rem",
                "<<" => "shl",
                ">>" => "shr",
                _ => return None,
            };
            Some(format!(
                "cmc_{operation}_{}{}",
                if integer.is_signed { 'i' } else { 'u' },
                8 * integer.bytes
            ))
        });
        // Eva does not count `INT_MIN % -1` as an overflow.
        if operator == "%"
            && ty.integer().is_some_and(|it| it.is_signed)
            && right.constant.is_none_or(|by| by == -1)
        {
            self.note_beyond_eva("a signed `%` by what may be -1");
        }
        let operands = self.unordered(vec![left, right], Use::Once)?;
        let value = match checked {
            Some(function) => {
                Value::new(format!("{function}({})", operands.codes()), result).fallible()
            }
            None => Value::new(
                format!(
                    "({} {operator} {})",
                    operands.values[0].code, operands.values[1].code
                ),
                result,
            ),
        };
        Ok(operands.with(value))
    }

    /// The size of what a pointer points at. In GNU C, that of `void` is 1.
    fn stride(&self, pointer: &Type) -> Result<u64> {
        match pointer.target() {
            Some(target) if target.kind != Kind::Void => self.size(target),
            _ => Ok(1),
        }
    }

    pub fn move_pointer(
        &mut self,
        operator: &str,
        pointer: Value<'a>,
        count: Value<'a>,
    ) -> Result<Value<'a>> {
        let Some(integer) = count.ty.integer() else {
            return self.refuse("an index that is no integer");
        };
        let (ty, stride) = (pointer.ty.clone(), self.stride(&pointer.ty)?);
        let operands = self.unordered(vec![pointer, count], Use::Once)?;
        let code = format!(
            "cmc_audit_move({}, {}, {operator}{stride})",
            operands.codes(),
            u8::from(!integer.is_signed)
        );
        Ok(operands.with(Value::new(code, ty).using_memory()))
    }

    fn relate_pointers(
        &mut self,
        operator: &str,
        left: Value<'a>,
        right: Value<'a>,
    ) -> Result<Value<'a>> {
        let stride = if operator == "-" {
            self.stride(&left.ty)?
        } else {
            1
        };
        let mut pointers = Vec::new();
        for value in [left, right] {
            pointers.push(match value.ty.target() {
                Some(_) => value,
                None => self.convert(value, &Type::from(Kind::Void).pointer())?,
            });
        }
        let operands = self.unordered(pointers, Use::Once)?;
        let both = operands.codes();
        let value = match operator {
            "==" => Value::new(format!("cmc_audit_equal({both})"), Integer::INT),
            "!=" => Value::new(format!("(!cmc_audit_equal({both}))"), Integer::INT),
            "-" => Value::new(
                format!("((long)cmc_audit_distance({both}, {stride}))"),
                self.size_type(true),
            ),
            _ => Value::new(
                format!("(cmc_audit_order({both}) {operator} 0)"),
                Integer::INT,
            ),
        };
        Ok(operands.with(value.using_memory()))
    }

    /// `&&` or `||`.
    pub fn logical(
        &mut self,
        operator: &str,
        left: Value<'a>,
        right: Value<'a>,
    ) -> Result<Value<'a>> {
        let (mut left, right) = (self.truth(left)?, self.truth(right)?);
        if let Some(holds) = left.constant {
            return Ok(if (holds != 0) == (operator == "||") {
                left
            } else {
                right
            });
        }
        left.effects.add(&right.effects);
        Ok(left.then(Integer::INT, |code| {
            format!("({code} {operator} {})", right.code)
        }))
    }

    /// `condition ? yes : no`.
    pub fn choose(
        &mut self,
        condition: Value<'a>,
        yes: Value<'a>,
        no: Value<'a>,
    ) -> Result<Value<'a>> {
        let (mut condition, yes, no) = (self.truth(condition)?, self.read(yes)?, self.read(no)?);
        let is_void = |value: &Value| {
            value
                .ty
                .target()
                .is_some_and(|target| target.kind == Kind::Void)
        };
        let is_null = |value: &Value| {
            value.constant == Some(0) && (is_void(value) || value.ty.is_arithmetic())
        };
        let ty = match (&yes.ty.kind, &no.ty.kind) {
            (Kind::Void, _) | (_, Kind::Void) => Kind::Void.into(),
            (Kind::Record(_), _) => yes.ty.clone(),
            (Kind::Pointer(_), _) if is_null(&no) => yes.ty.clone(),
            (_, Kind::Pointer(_)) if is_null(&yes) => no.ty.clone(),
            (Kind::Pointer(a), Kind::Pointer(b)) => {
                let target = if a.plain() == b.plain() {
                    (**a).clone()
                } else {
                    Kind::Void.into()
                };
                if b.is_const {
                    target.constant()
                } else {
                    target
                }
                .pointer()
            }
            _ => self.common_type(&yes.ty, &no.ty)?,
        };
        let (yes, no) = (self.convert(yes, &ty)?, self.convert(no, &ty)?);
        if let (Some(holds), true) = (condition.constant, ty.is_arithmetic()) {
            return Ok(if holds != 0 { yes } else { no });
        }
        condition.effects.add(&yes.effects);
        condition.effects.add(&no.effects);
        Ok(condition.then(ty, |code| format!("({code} ? {} : {})", yes.code, no.code)))
    }
}
