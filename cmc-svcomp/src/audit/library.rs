//! The library functions and builtins that the audit understands. Any other is an obstacle.

use super::Result;
use super::globals::Definition;
use super::order::Use;
use super::program::task_name;
use super::translator::Translator;
use super::types::{Floating, Integer, Kind, Rank, Signature, Type};
use super::value::{Form, Value};
use crate::words::lists;

/// IEEE 754 fixes the results of these, by their number of arguments. Each also has an `f` and an `l` form.
const EXACT_MATH: [&str; 3] = [
    "ceil fabs floor nearbyint rint round sqrt trunc",
    "copysign fdim fmod remainder",
    "fma",
];
/// These builtins take any floating type, and give an `int`.
const CLASSIFIERS: &str = "isfinite isinf_sign isnan isnormal isgreater isgreaterequal isless islessequal islessgreater isunordered";
const OTHER_BUILTINS: &str =
    "expect unreachable return_address inf inff infl huge_val huge_valf huge_vall nan nanf nanl";
/// The shim's functions in which Eva sees all that can go wrong, besides those that draw a number.
const SEEN_BY_EVA: &str = "__VERIFIER_assume __VERIFIER_error reach_error abort exit _Exit assert __assert_fail malloc calloc free abs labs";

/// Whether a call of this function of the shim is checked further than its body is.
pub(super) fn is_checked_at_call(name: &str) -> bool {
    name.starts_with("mem") || name.starts_with("str") || name == "alloca"
}

fn prototype(result: Type, parameters: Vec<Type>) -> Signature {
    Signature {
        result,
        parameters,
        has_prototype: true,
        is_variadic: false,
    }
}

/// The type that a name such as `sqrtf` stands for, if `list` has its stem.
fn floating_form(list: &str, name: &str) -> Option<Type> {
    let forms = [
        ("", Floating::Double),
        ("f", Floating::Float),
        ("l", Floating::LongDouble),
    ];
    forms.into_iter().find_map(|(suffix, floating)| {
        lists(list, name.strip_suffix(suffix)?).then(|| Kind::Floating(floating).into())
    })
}

impl<'a> Translator<'a> {
    /// A builtin's arguments need not be expressions, so an unknown one is refused before they are read.
    pub fn require_known_builtin(&self, name: &str) -> Result<()> {
        match name.strip_prefix("__builtin_") {
            Some(stem) if !lists(CLASSIFIERS, stem) && !lists(OTHER_BUILTINS, stem) => {
                self.refuse(format_args!("the builtin {name}()"))
            }
            _ if matches!(name, "_Generic" | "_Alignof" | "__alignof__" | "__alignof") => {
                self.refuse(format_args!("`{name}`"))
            }
            _ => Ok(()),
        }
    }

    pub fn call_shim(
        &mut self,
        name: &'a str,
        arguments: Vec<Value<'a>>,
        declared: &Signature,
        definition: &Definition<'a>,
    ) -> Result<Value<'a>> {
        let own = task_name(name);
        let draws_number =
            own.starts_with("__VERIFIER_nondet_") && own != "__VERIFIER_nondet_memory";
        if !draws_number && !lists(SEEN_BY_EVA, own) {
            self.note_beyond_eva(format_args!("{own}()"));
        }
        let mut passed = self.pass(name, arguments, declared, &definition.signature, true)?;
        if own == "alloca" {
            passed.push(Value::integer(0, Integer::INT));
            return self.allocate(passed);
        } else if !is_checked_at_call(own) {
            let value = self.call_defined(name, definition, passed)?;
            // Input and new blocks are the same in whatever order they come.
            return Ok(match own {
                "malloc" | "calloc" => value.fallible().in_form(Form::Allocated),
                _ if draws_number => value,
                _ => value.calling(definition.name),
            });
        }
        let mut operands = self.unordered(passed, Use::Held)?;
        for pointer in operands
            .values
            .iter()
            .filter(|value| value.ty.target().is_some())
        {
            operands.evaluation += &format!("cmc_audit_valid({}); ", pointer.code);
        }
        if let ("strcpy" | "strncpy" | "strcat" | "strncat", [to, from, ..]) =
            (own, &operands.values[..])
        {
            operands.evaluation += &format!("cmc_audit_apart({}, {}); ", to.code, from.code);
        }
        let value = if matches!(own, "memcpy" | "memmove") {
            let code = format!(
                "cmc_audit_copy({}, {})",
                operands.codes(),
                u8::from(own == "memmove")
            );
            Value::new(code, definition.signature.result.clone())
        } else {
            self.call_defined(name, definition, operands.values.clone())?
        };
        let mut value = operands.with(value.calling(""));
        if own.ends_with("cmp") {
            value.form = Form::Comparison(value.code.clone());
            value.code = format!("cmc_only_zero({})", value.code);
        }
        Ok(value)
    }

    fn allocate(&mut self, arguments: Vec<Value<'a>>) -> Result<Value<'a>> {
        if arguments
            .get(1)
            .is_none_or(|on_heap| on_heap.constant != Some(1))
        {
            self.body.calls_alloca = true;
            self.note_beyond_eva("alloca()");
        }
        let block = self.call_native(
            "cmc_audit_allocate",
            arguments,
            Type::from(Kind::Void).pointer(),
        )?;
        Ok(block.in_form(Form::Allocated))
    }

    fn call_native(
        &mut self,
        function: &str,
        arguments: Vec<Value<'a>>,
        result: Type,
    ) -> Result<Value<'a>> {
        let operands = self.unordered(arguments, Use::Once)?;
        let value = Value::new(format!("{function}({})", operands.codes()), result);
        Ok(operands.with(value))
    }

    /// A call of a function that the law does not define.
    pub fn call_library(
        &mut self,
        name: &'a str,
        arguments: Vec<Value<'a>>,
        declared: &Signature,
    ) -> Result<Value<'a>> {
        if name.starts_with("cmc_sv_") {
            return self.call_runner(name, arguments, declared);
        } else if let Some(stem) = name.strip_prefix("__builtin_") {
            return self.call_builtin(stem, arguments);
        }
        self.note_beyond_eva(format_args!("{name}()"));
        let math = (1..)
            .zip(EXACT_MATH)
            .find_map(|(count, list)| Some((count, floating_form(list, name)?)));
        let (function, defined) = match (name, math) {
            ("printf" | "puts" | "putchar", _) => return self.print(name, arguments),
            ("realloc", _) => {
                let block = Type::from(Kind::Void).pointer();
                (
                    "cmc_audit_reallocate".to_owned(),
                    prototype(block.clone(), vec![block, self.size_type(false).into()]),
                )
            }
            (_, Some((count, ty))) => (
                format!("__builtin_{name}"),
                prototype(ty.clone(), vec![ty; count]),
            ),
            _ => return self.refuse(format_args!("the library function {name}()")),
        };
        let mut passed = self.pass(name, arguments, declared, &defined, true)?;
        if name.starts_with("copysign") {
            let sign = passed.pop().map(|sign| {
                sign.then(defined.result.clone(), |code| format!("cmc_signed({code})"))
            });
            passed.extend(sign.map(Value::fallible));
        }
        let value = self.call_native(&function, passed, defined.result)?;
        self.as_declared(
            name,
            if name == "realloc" {
                value.calling("")
            } else {
                value
            },
            &declared.result,
        )
    }

    /// The functions through which the shim reaches whatever runs the law.
    fn call_runner(
        &mut self,
        name: &str,
        arguments: Vec<Value<'a>>,
        declared: &Signature,
    ) -> Result<Value<'a>> {
        let (mut passed, result) = (
            self.pass(name, arguments, declared, declared, false)?,
            declared.result.clone(),
        );
        match name {
            "cmc_sv_allocate" => self.allocate(passed),
            "cmc_sv_draw" if self.body.is_shim() => {
                passed.truncate(1);
                passed.push(Value::integer(0, Integer::INT));
                self.call_native(name, passed, result)
            }
            "cmc_sv_stop" | "cmc_sv_release" | "cmc_sv_live_blocks" if self.body.is_shim() => {
                Ok(self
                    .call_native(&name.replace("_sv_", "_audit_"), passed, result)?
                    .calling(""))
            }
            _ => self.refuse(format_args!("a call of {name}()")),
        }
    }

    fn call_builtin(&mut self, stem: &str, arguments: Vec<Value<'a>>) -> Result<Value<'a>> {
        if stem != "expect" {
            self.note_beyond_eva(format_args!("__builtin_{stem}()"));
        }
        if let Some(ty) = floating_form("inf huge_val", stem) {
            return Ok(Value::new(format!("__builtin_{stem}()"), ty));
        } else if let (
            Some(ty),
            [
                Value {
                    form: Form::Literal(payload),
                    ..
                },
            ],
        ) = (floating_form("nan", stem), &arguments[..])
            && **payload == [0]
        {
            return Ok(Value::new(format!("__builtin_{stem}(\"\")"), ty));
        }
        let mut values = arguments
            .into_iter()
            .map(|value| self.read(value))
            .collect::<Result<Vec<_>>>()?;
        match (stem, &values[..]) {
            (
                "expect",
                [
                    _,
                    Value {
                        constant: Some(_), ..
                    },
                ],
            ) => self.convert(
                values.swap_remove(0),
                &self.integer(Rank::Long, true).into(),
            ),
            ("unreachable", []) => Ok(Value::new(
                "cmc_audit_undefined(\"reaches __builtin_unreachable()\")",
                Kind::Void,
            )
            .fallible()),
            // The shim tells one draw from another by it, which only the guided search needs.
            ("return_address", _) if self.body.is_shim() => {
                Ok(Value::null(Type::from(Kind::Void).pointer()))
            }
            _ if lists(CLASSIFIERS, stem)
                && values.iter().all(|value| value.ty.is_arithmetic()) =>
            {
                self.call_native(&format!("__builtin_{stem}"), values, Integer::INT.into())
            }
            _ => self.refuse(format_args!("the builtin __builtin_{stem}()")),
        }
    }

    /// Nothing is printed. The arguments are checked, and the result must not be used.
    fn print(&mut self, name: &str, mut arguments: Vec<Value<'a>>) -> Result<Value<'a>> {
        let format = match (name, arguments.first().map(|first| first.form.clone())) {
            ("puts", _) => "%s".to_owned(),
            ("putchar", _) => "%c".to_owned(),
            (_, Some(Form::Literal(bytes))) => {
                arguments.remove(0);
                bytes
                    .iter()
                    .take_while(|&&byte| byte != 0)
                    .map(|&byte| char::from(byte))
                    .collect()
            }
            _ => return self.refuse("a call of printf() whose format is no literal"),
        };
        let values = arguments
            .into_iter()
            .map(|value| self.promote(value, true))
            .collect::<Result<_>>()?;
        let mut operands = self.unordered(values, Use::Held)?;
        let (mut values, mut result) = (operands.values.iter(), Value::new("(void)0", Kind::Void));
        for conversion in format.replace("%%", "").split('%').skip(1) {
            let rest =
                conversion.trim_start_matches(|c: char| c.is_ascii_digit() || "-+ #.".contains(c));
            let after = rest.trim_start_matches(['h', 'l', 'z', 'j', 't', 'L']);
            match (values.next(), after.chars().next()) {
                (Some(value), Some(letter))
                    if self.is_printed_by(&rest[..rest.len() - after.len()], letter, &value.ty) =>
                {
                    if letter == 's' {
                        operands.evaluation += &format!("cmc_audit_read_string({}); ", value.code);
                        result = result.using_memory();
                    }
                }
                _ => {
                    return self.refuse(format_args!(
                        "a conversion in the format of {name}(), or its argument,"
                    ));
                }
            }
        }
        let ty = Kind::Unknown(self.obstacle(format_args!("the result of {name}()")));
        Ok(operands.with(result.then(ty, |code| format!("({code})"))))
    }

    fn is_printed_by(&self, length: &str, letter: char, ty: &Type) -> bool {
        let bytes = match length {
            "" | "h" | "hh" => 4,
            "l" | "z" | "t" => self.word,
            "ll" | "j" => 8,
            _ => 0,
        };
        match (&ty.kind, letter) {
            (Kind::Integer(integer), 'd' | 'i' | 'o' | 'u' | 'x' | 'X' | 'c') => {
                integer.bytes == bytes
            }
            (Kind::Floating(floating), 'a' | 'e' | 'f' | 'g' | 'A' | 'E' | 'F' | 'G') => {
                (*floating == Floating::LongDouble) == (length == "L")
            }
            (Kind::Pointer(target), 's') => length.is_empty() && target.is_character(),
            (Kind::Pointer(_), 'p') => length.is_empty(),
            _ => false,
        }
    }
}
