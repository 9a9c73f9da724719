//! C's types.

use std::rc::Rc;

use super::Obstacle;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Rank {
    Bool,
    Char,
    Short,
    Int,
    Long,
    LongLong,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Integer {
    pub rank: Rank,
    pub bytes: u64,
    pub is_signed: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Floating {
    Float,
    Double,
    LongDouble,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Void,
    Integer(Integer),
    Floating(Floating),
    Pointer(Rc<Type>),
    /// With no length, it is incomplete or a variable array.
    Array(Rc<Type>, Option<u64>),
    /// A structure or union, by its number.
    Record(usize),
    Function(Rc<Signature>),
    /// Headers are full of types that are not understood. One is an obstacle only where it is used.
    Unknown(Obstacle),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Type {
    pub kind: Kind,
    pub is_const: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Signature {
    pub result: Type,
    pub parameters: Vec<Type>,
    pub has_prototype: bool,
    pub is_variadic: bool,
}

#[derive(Clone)]
pub(super) struct Member<'a> {
    /// Empty for an anonymous structure or union.
    pub name: &'a str,
    pub ty: Type,
    pub offset: u64,
}

pub(super) struct Record<'a> {
    pub is_union: bool,
    pub members: Vec<Member<'a>>,
    pub size: u64,
    pub alignment: u64,
    /// It holds padding or a union.
    pub has_gaps: bool,
}

impl Integer {
    pub const INT: Self = Self {
        rank: Rank::Int,
        bytes: 4,
        is_signed: true,
    };
    pub const CHAR: Self = Self {
        rank: Rank::Char,
        bytes: 1,
        is_signed: true,
    };

    pub fn unsigned(self) -> Self {
        Self {
            is_signed: false,
            ..self
        }
    }

    pub fn least(self) -> i128 {
        if self.is_signed { -self.most() - 1 } else { 0 }
    }

    pub fn most(self) -> i128 {
        match self.rank {
            Rank::Bool => 1,
            _ => (1 << (8 * self.bytes - u64::from(self.is_signed))) - 1,
        }
    }

    pub fn holds(self, value: i128) -> bool {
        (self.least()..=self.most()).contains(&value)
    }

    /// What `value` becomes in this type.
    pub fn wrap(self, value: i128) -> i128 {
        match self.rank {
            Rank::Bool => (value != 0).into(),
            _ => {
                value
                    .wrapping_sub(self.least())
                    .rem_euclid(1 << (8 * self.bytes))
                    + self.least()
            }
        }
    }

    pub fn promoted(self) -> Self {
        if self.rank < Rank::Int {
            Self::INT
        } else {
            self
        }
    }

    /// The type that the usual arithmetic conversions give.
    pub fn common(self, other: Self) -> Self {
        let (a, b) = (self.promoted(), other.promoted());
        let (high, low) = if a.rank >= b.rank { (a, b) } else { (b, a) };
        Self {
            is_signed: high.is_signed && (low.is_signed || high.bytes > low.bytes),
            ..high
        }
    }
}

impl From<Kind> for Type {
    fn from(kind: Kind) -> Self {
        Self {
            kind,
            is_const: false,
        }
    }
}

impl From<Integer> for Type {
    fn from(integer: Integer) -> Self {
        Kind::Integer(integer).into()
    }
}

impl Type {
    pub fn pointer(&self) -> Self {
        Kind::Pointer(Rc::new(self.clone())).into()
    }

    pub fn target(&self) -> Option<&Self> {
        match &self.kind {
            Kind::Pointer(target) => Some(target),
            _ => None,
        }
    }

    pub fn integer(&self) -> Option<Integer> {
        match self.kind {
            Kind::Integer(integer) => Some(integer),
            _ => None,
        }
    }

    pub fn is_arithmetic(&self) -> bool {
        matches!(self.kind, Kind::Integer(_) | Kind::Floating(_))
    }

    pub fn is_scalar(&self) -> bool {
        self.is_arithmetic() || self.target().is_some()
    }

    pub fn is_character(&self) -> bool {
        self.integer()
            .is_some_and(|integer| integer.rank == Rank::Char)
    }

    /// The type itself, or that of the innermost elements of an array.
    pub fn element(&self) -> &Self {
        match &self.kind {
            Kind::Array(element, _) => element.element(),
            _ => self,
        }
    }

    /// How many pointers, arrays and functions it is made of.
    pub fn weight(&self) -> usize {
        match &self.kind {
            Kind::Pointer(inner) | Kind::Array(inner, _) => 1 + inner.weight(),
            Kind::Function(signature) => {
                1 + signature
                    .parameters
                    .iter()
                    .chain([&signature.result])
                    .map(Self::weight)
                    .sum::<usize>()
            }
            _ => 0,
        }
    }

    /// The qualifier of an array belongs to its elements.
    pub fn constant(&self) -> Self {
        match &self.kind {
            Kind::Array(element, length) => {
                Kind::Array(Rc::new(element.constant()), *length).into()
            }
            kind => Self {
                kind: kind.clone(),
                is_const: true,
            },
        }
    }

    /// Without qualifiers, at any depth, and with `()` as `(void)`.
    pub fn plain(&self) -> Self {
        match &self.kind {
            Kind::Pointer(target) => target.plain().pointer(),
            Kind::Array(element, length) => Kind::Array(Rc::new(element.plain()), *length).into(),
            Kind::Function(signature) => Kind::Function(Rc::new(Signature {
                result: signature.result.plain(),
                parameters: signature.parameters.iter().map(Self::plain).collect(),
                has_prototype: true,
                is_variadic: signature.is_variadic,
            }))
            .into(),
            kind => kind.clone().into(),
        }
    }

    /// The same for types through which one object may be accessed.
    pub fn alias_class(&self) -> Self {
        self.integer()
            .map_or_else(|| self.plain(), |integer| integer.unsigned().into())
    }

    /// The type that holds its values in the translation.
    pub fn spelling(&self) -> String {
        match self.kind {
            Kind::Void | Kind::Unknown(_) => "void".to_owned(),
            Kind::Integer(Integer {
                rank, is_signed, ..
            }) => {
                let name = match rank {
                    Rank::Bool => return "_Bool".to_owned(),
                    Rank::Char => "char",
                    Rank::Short => "short",
                    Rank::Int => "int",
                    Rank::Long => "long",
                    Rank::LongLong => "long long",
                };
                format!("{}{name}", if is_signed { "" } else { "unsigned " })
            }
            Kind::Floating(Floating::Float) => "float".to_owned(),
            Kind::Floating(Floating::Double) => "double".to_owned(),
            Kind::Floating(Floating::LongDouble) => "long double".to_owned(),
            _ => "cmc_pointer".to_owned(),
        }
    }
}
