//! The start of a declaration: storage classes, attributes and the base type.

use std::rc::Rc;

use super::Result;
use super::attributes::Attributes;
use super::scope::Binding;
use super::translator::Translator;
use super::types::{Floating, Integer, Kind, Member, Rank, Type};
use crate::words::lists;

const BASIC: &str = "void _Bool char short int long signed unsigned float double";
const OTHER_STARTS: &str = "struct union enum typeof const __attribute__ _Alignas typedef extern static auto register \
    inline _Noreturn _Thread_local __thread";
/// Qualifiers that let something besides the law change an object, or that make a promise which nothing checks.
pub(super) const UNKNOWN_QUALIFIERS: &str = "volatile restrict _Atomic";
/// Types of the compilers' own, which headers name.
const UNKNOWN_TYPES: &str = "_Complex __builtin_va_list __int128 __int128_t __uint128_t __float128 _Float16 _Float32 \
    _Float32x _Float64 _Float64x _Float128";
/// These change nothing that a run does.
const HARMLESS_ATTRIBUTES: &str = "always_inline artificial cdecl cold deprecated fallthrough format format_arg hot leaf \
    no_instrument_function noinline nonstring nothrow unused used warn_unused_result";
/// These are promises about a function. The audit knows the library's functions for itself.
const PROMISES: &str = "access alloc_align alloc_size const malloc nonnull pure returns_nonnull";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Storage {
    Unstated,
    Typedef,
    Extern,
    Static,
}

pub(super) struct Specifiers {
    pub ty: Type,
    pub storage: Storage,
    pub is_inline: bool,
    pub attributes: Attributes,
}

impl<'a> Translator<'a> {
    pub fn starts_type(&self, ahead: usize) -> bool {
        let token = self.token(ahead);
        match self.lookup(token.text) {
            Some(binding) => matches!(binding, Binding::Typedef(_)),
            None => [BASIC, OTHER_STARTS, UNKNOWN_QUALIFIERS, UNKNOWN_TYPES]
                .iter()
                .any(|list| lists(list, token.text)),
        }
    }

    pub fn specifiers(&mut self) -> Result<Specifiers> {
        let (mut words, mut named, mut unknown) = (Vec::new(), None, None);
        let (mut storage, mut attributes) = (Storage::Unstated, Attributes::default());
        let (mut is_const, mut is_inline) = (false, false);
        while self.starts_type(0) {
            let word = self.peek();
            if word == "__attribute__" {
                self.attributes(&mut attributes)?;
                continue;
            }
            // After a type, a name is what is being declared. Where a compiler lacks one of its own types, a header defines it.
            let has_type = named.is_some() || !words.is_empty();
            if has_type
                && self.token(0).is_name()
                && (self.lookup(word).is_some() || storage == Storage::Typedef)
                && !word.starts_with("__int")
            {
                break;
            }
            match self.advance() {
                "typedef" => storage = Storage::Typedef,
                "extern" => storage = Storage::Extern,
                "static" => storage = Storage::Static,
                // A law has one thread.
                "auto" | "register" | "_Thread_local" | "__thread" => {}
                "inline" => is_inline = true,
                "_Noreturn" => attributes.never_returns = Some(self.obstacle("`_Noreturn`")),
                "const" => is_const = true,
                "struct" | "union" | "enum" => named = Some(self.nested(|this| this.tagged(word))?),
                "typeof" => named = Some(self.nested(Self::type_of)?),
                _ if lists(BASIC, word) => words.push(word),
                _ => match self.lookup(word) {
                    Some(Binding::Typedef(ty)) => named = Some(ty.clone()),
                    _ => {
                        unknown = Some(self.obstacle(format_args!("`{word}`")));
                        if matches!(word, "_Alignas" | "_Atomic") && self.peek() == "(" {
                            self.skip_brackets()?;
                        }
                    }
                },
            }
        }
        let ty = unknown
            .map(|obstacle| Kind::Unknown(obstacle).into())
            .or(named);
        let ty = ty.unwrap_or_else(|| self.basic(&words));
        let ty = if is_const { ty.constant() } else { ty };
        Ok(Specifiers {
            ty,
            storage,
            is_inline,
            attributes,
        })
    }

    fn basic(&self, words: &[&str]) -> Type {
        let has = |word| words.contains(&word);
        let rank = match words.iter().filter(|&&word| word == "long").count() {
            _ if has("void") => return Kind::Void.into(),
            _ if has("float") => return Kind::Floating(Floating::Float).into(),
            0 if has("double") => return Kind::Floating(Floating::Double).into(),
            _ if has("double") => return Kind::Floating(Floating::LongDouble).into(),
            _ if has("_Bool") => Rank::Bool,
            _ if has("char") => Rank::Char,
            _ if has("short") => Rank::Short,
            0 => Rank::Int,
            1 => Rank::Long,
            _ => Rank::LongLong,
        };
        self.integer(rank, !has("unsigned")).into()
    }

    fn type_of(&mut self) -> Result<Type> {
        self.expect("(")?;
        let ty = if self.starts_type(0) {
            self.type_name()?
        } else {
            self.expression()?.ty
        };
        if matches!(ty.kind, Kind::Array(_, None)) {
            return self.refuse("the type of an array without a fixed length");
        }
        self.expect(")")?;
        Ok(ty)
    }

    pub fn attributes(&mut self, found: &mut Attributes) -> Result<()> {
        while self.eat("__attribute__") {
            self.expect("(")?;
            self.expect("(")?;
            while !self.eat(")") {
                let name = self.advance().trim_matches('_');
                let obstacle = self.obstacle(format_args!("the attribute `{name}`"));
                match name {
                    "" => return self.unexpected(),
                    "noreturn" => found.never_returns = Some(obstacle),
                    _ if name == "," || lists(HARMLESS_ATTRIBUTES, name) => {}
                    _ if lists(PROMISES, name) => _ = found.promise.get_or_insert(obstacle),
                    _ => _ = found.unknown.get_or_insert(obstacle),
                }
                if self.peek() == "(" {
                    self.skip_brackets()?;
                }
            }
            self.expect(")")?;
        }
        Ok(())
    }

    /// A structure, union or enumeration, after its keyword.
    fn tagged(&mut self, keyword: &str) -> Result<Type> {
        let mut attributes = Attributes::default();
        self.attributes(&mut attributes)?;
        let tag = self.token(0).is_name().then(|| self.advance());
        let searched = if matches!(self.peek(), "{" | ";") {
            1
        } else {
            self.scopes.len()
        };
        let mut scopes = self.scopes.iter().rev().take(searched);
        let known = scopes.find_map(|scope| scope.tags.get(tag?)).cloned();
        let ty = match (keyword, known) {
            ("enum", _) if self.eat("{") => {
                let ty = self.enumerators()?;
                self.attributes(&mut attributes)?;
                attributes.applied_to(ty)
            }
            (_, Some(known)) if self.peek() != "{" => return Ok(attributes.applied_to(known)),
            (_, Some(known)) => known,
            ("enum", None) => {
                Kind::Unknown(self.obstacle("an enumeration that is not defined")).into()
            }
            (_, None) => {
                self.records.push(None);
                Kind::Record(self.records.len() - 1).into()
            }
        };
        self.scope().tags.extend(tag.map(|tag| (tag, ty.clone())));
        if let Kind::Record(number) = ty.kind
            && self.eat("{")
        {
            let members = self.members(&mut attributes)?;
            self.attributes(&mut attributes)?;
            let laid_out = || self.lay_out(keyword == "union", members).map(Rc::new);
            self.records[number] = Some(attributes.obstacle().map_or_else(laid_out, Err));
        }
        Ok(ty)
    }

    /// What is not understood about a member goes into the `attributes` of the whole.
    fn members(&mut self, attributes: &mut Attributes) -> Result<Vec<Member<'a>>> {
        let mut members = Vec::new();
        while !self.eat("}") {
            if self.eat(";") || self.skip_static_assertion()? {
                continue;
            }
            let start = self.position;
            let specifiers = self.specifiers()?;
            // Only a structure without a tag is a member when it declares no name.
            let is_anonymous = matches!(self.tokens[start].text, "struct" | "union")
                && self.tokens[start + 1].text == "{";
            loop {
                let declared = self.declarator(&specifiers)?;
                attributes.add(&declared.attributes);
                let mut unknown = |obstacle| _ = attributes.unknown.get_or_insert(obstacle);
                if self.eat(":") {
                    unknown(self.obstacle("a bit-field"));
                    self.constant()?;
                    self.attributes(&mut Attributes::default())?;
                } else if declared.length.is_some() {
                    return self.refuse("a member whose length is not constant");
                } else if declared.ty.element().is_const {
                    unknown(self.obstacle("a constant member"));
                } else if declared.name.is_empty() && !is_anonymous {
                    unknown(self.obstacle("a member without a name"));
                }
                members.push(Member {
                    name: declared.name,
                    ty: declared.ty,
                    offset: 0,
                });
                if !self.eat(",") {
                    break;
                }
            }
            self.expect(";")?;
        }
        Ok(members)
    }

    /// Both compilers make an enumeration unsigned unless it has a negative value.
    fn enumerators(&mut self) -> Result<Type> {
        let (mut next, mut is_signed, mut unknown) = (0, false, None);
        while !self.eat("}") {
            let name = self.name()?;
            self.attributes(&mut Attributes::default())?;
            let value = if self.eat("=") {
                self.constant()?
            } else {
                next
            };
            let binding = if Integer::INT.holds(value) {
                Binding::Enumerator(value)
            } else {
                let obstacle =
                    self.obstacle(format_args!("the enumerator `{name}`, which is no int,"));
                unknown = Some(obstacle.clone());
                Binding::Unknown(obstacle)
            };
            self.scope().names.insert(name, binding);
            (next, is_signed) = (value + 1, is_signed || value < 0);
            if self.peek() != "}" {
                self.expect(",")?;
            }
        }
        Ok(unknown.map_or(
            Integer {
                is_signed,
                ..Integer::INT
            }
            .into(),
            |obstacle| Kind::Unknown(obstacle).into(),
        ))
    }

    /// The compiler has checked it.
    pub fn skip_static_assertion(&mut self) -> Result<bool> {
        let is_there = self.eat("_Static_assert");
        if is_there {
            self.skip_brackets()?;
        }
        Ok(is_there)
    }
}
