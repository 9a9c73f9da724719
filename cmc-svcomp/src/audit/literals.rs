//! Numbers, characters and strings.

use std::fmt::Write;
use std::rc::Rc;

use super::Result;
use super::translator::Translator;
use super::types::{Floating, Integer, Kind, Rank, Type};
use super::value::{Form, Value};

/// The bytes between the quotes of `text`, unless it has an escape that is not understood.
fn unescape(text: &str) -> Option<Vec<u8>> {
    let quote = text.chars().next()?;
    let mut chars = text[1..].strip_suffix(quote)?.chars().peekable();
    let mut bytes = Vec::new();
    while let Some(c) = chars.next() {
        if c != '\\' {
            bytes.push(u8::try_from(c).ok()?);
            continue;
        }
        let (radix, most) = if chars.next_if_eq(&'x').is_some() {
            (16, usize::MAX)
        } else {
            (8, 3)
        };
        let digits: String = std::iter::from_fn(|| chars.next_if(|c| c.is_digit(radix)))
            .take(most)
            .collect();
        bytes.push(if digits.is_empty() {
            b"\x07\x08\x1b\x0c\n\r\t\x0b\\'\"?"["abefnrtv\\'\"?".find(chars.next()?)?]
        } else {
            u8::from_str_radix(&digits, radix).ok()?
        });
    }
    Some(bytes)
}

impl<'a> Translator<'a> {
    pub fn number(&mut self) -> Result<Value<'a>> {
        let text = self.peek().to_ascii_lowercase();
        let is_floating = text.contains(['.', if text.starts_with("0x") { 'p' } else { 'e' }]);
        let value = if is_floating {
            floating(&text)
        } else {
            self.whole_number(&text)
        };
        let value = value.map_or_else(|| self.unexpected(), Ok)?;
        self.advance();
        Ok(value)
    }

    /// It has the first type that holds it, of those that its suffix and base allow.
    fn whole_number(&self, text: &str) -> Option<Value<'a>> {
        let digits = text.trim_end_matches(['u', 'l']);
        let suffix = &text[digits.len()..];
        let (radix, digits) = match digits.as_bytes() {
            [b'0', b'x', ..] => (16, &digits[2..]),
            [b'0', b'b', ..] => (2, &digits[2..]),
            [b'0', ..] => (8, digits),
            _ => (10, digits),
        };
        let value = u64::from_str_radix(digits, radix).ok()?.into();
        let ranks = [Rank::Int, Rank::Long, Rank::LongLong]
            .into_iter()
            .skip(suffix.matches('l').count());
        let integer = ranks
            .flat_map(|rank| [true, false].map(|is_signed| self.integer(rank, is_signed)))
            .filter(|it| {
                if suffix.contains('u') {
                    !it.is_signed
                } else {
                    it.is_signed || radix != 10
                }
            })
            .find(|integer| integer.holds(value))?;
        Some(Value::integer(value, integer))
    }

    pub fn character(&mut self) -> Result<Value<'a>> {
        let Some(&[byte]) = unescape(self.peek()).as_deref() else {
            return self.unexpected();
        };
        self.advance();
        Ok(Value::integer(
            Integer::CHAR.wrap(byte.into()),
            Integer::INT,
        ))
    }

    pub fn string(&mut self) -> Result<Value<'a>> {
        let mut bytes = Vec::new();
        while self.peek().starts_with('"') {
            bytes.extend(unescape(self.peek()).map_or_else(|| self.unexpected(), Ok)?);
            self.advance();
        }
        self.literal(bytes)
    }

    pub fn literal(&mut self, mut bytes: Vec<u8>) -> Result<Value<'a>> {
        let escaped: String = bytes.iter().map(|byte| format!("\\{byte:03o}")).collect();
        bytes.push(0);
        let (made, size) = (self.fresh("literal"), bytes.len() as u64);
        _ = writeln!(self.head, "static cmc_pointer {made};");
        let ty = Type::from(Kind::Array(Rc::new(Integer::CHAR.into()), Some(size)));
        let code = format!(
            "cmc_audit_literal(&{made}, \"{escaped}\", {size}, {})",
            self.descriptor(&ty)?
        );
        Ok(Value::new(code, ty).in_form(Form::Literal(bytes.into())))
    }
}

fn floating<'a>(text: &str) -> Option<Value<'a>> {
    let (digits, floating) = match text.as_bytes().last()? {
        b'f' => (&text[..text.len() - 1], Floating::Float),
        b'l' => (&text[..text.len() - 1], Floating::LongDouble),
        _ => (text, Floating::Double),
    };
    let is_plain = match digits.strip_prefix("0x") {
        Some(hexadecimal) => hexadecimal.split_once('p')?.1.parse::<i32>().is_ok(),
        None => digits.parse::<f64>().is_ok(),
    };
    is_plain.then(|| Value::new(text, Kind::Floating(floating)))
}
