//! What is known of the numbers in registers and on the stack.

/// Nothing is mapped this close to zero, where null pointers and Rust's dangling ones are.
const PAGE: u64 = 4096;

#[derive(Clone, Copy, Eq, PartialEq)]
pub(super) enum Value {
    Exactly(u64),
    /// This constant plus some number that is not a pointer.
    Near(u64),
    /// The function's argument with this index, perhaps plus a number.
    Argument(u8),
    /// What the relocation at this offset names.
    Linked(u64),
    Unknown,
}

pub(super) fn is_large(value: u64) -> bool {
    (value as i64).unsigned_abs() >= PAGE
}

impl Value {
    pub fn number(self) -> Option<u64> {
        match self {
            Self::Exactly(number) | Self::Near(number) => Some(number),
            _ => None,
        }
    }

    pub fn plus(self, other: Self) -> Self {
        match (self, other, self.number(), other.number()) {
            (Self::Exactly(a), Self::Exactly(b), ..) => Self::Exactly(a.wrapping_add(b)),
            (_, _, Some(a), Some(b)) => Self::Near(a.wrapping_add(b)),
            (pointer, _, None, Some(_)) | (_, pointer, Some(_), None) => pointer,
            _ => Self::Unknown,
        }
    }

    pub fn times(self, factor: u64) -> Option<Self> {
        match self {
            Self::Exactly(number) => Some(Self::Exactly(number.wrapping_mul(factor))),
            Self::Near(number) => Some(Self::Near(number.wrapping_mul(factor))),
            _ => (factor == 1).then_some(self),
        }
    }

    /// What is true of both. A value can change only three times this way, so loops settle.
    pub fn or(self, other: Self) -> Self {
        match (self.number(), other.number()) {
            _ if self == other => self,
            (Some(a), Some(b)) if is_large(a) && is_large(b) => Self::Near(a),
            (Some(_), Some(_)) => Self::Near(0),
            _ => Self::Unknown,
        }
    }
}

#[derive(Clone, Copy, Eq, PartialEq)]
pub(super) struct Slot {
    pub base: u8,
    pub start: i64,
    pub size: u8,
}

#[derive(Clone, PartialEq)]
pub(super) struct State {
    pub registers: [Value; 32],
    pub slots: Vec<(Slot, Value)>,
}

impl State {
    pub const UNKNOWN: Self = Self {
        registers: [Value::Unknown; 32],
        slots: Vec::new(),
    };

    pub fn slot(&self, slot: Slot) -> Value {
        let known = self.slots.iter().find(|(known, _)| *known == slot);
        known.map_or(Value::Unknown, |&(_, value)| value)
    }

    /// Keeps what is true of both, and returns whether that lost anything.
    pub fn merge(&mut self, other: &Self) -> bool {
        let before = self.clone();
        for (ours, theirs) in self.registers.iter_mut().zip(other.registers) {
            *ours = ours.or(theirs);
        }
        self.slots.retain_mut(|(slot, value)| {
            *value = value.or(other.slot(*slot));
            *value != Value::Unknown
        });
        *self != before
    }
}
