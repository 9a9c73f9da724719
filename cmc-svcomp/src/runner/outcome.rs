//! How a run ends.

use crate::words::words;

pub(super) const OUT_OF_TIME: u32 = 11;

words! {
    /// How a run fails a law.
    Failure {
        /// `reach_error` or `__VERIFIER_error` was called.
        ReachError = "reach_error",
        /// A signed operation overflowed.
        Overflow = "signed overflow",
        /// An integer was divided by zero.
        DivisionByZero = "division by zero",
        /// Memory outside any live object was read or written.
        InvalidDereference = "invalid dereference",
        /// Something other than a live heap block was freed.
        InvalidFree = "invalid free",
        /// A heap block was live at the end.
        Leak = "memory not freed",
    }
}

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    /// `main` returned, or called `exit`.
    Ended,
    /// By `abort`, a failing `assert` or an assumption.
    Stopped,
    Failed(Failure),
    /// It ran out of steps or time.
    Cut,
    /// It ran out of stack or heap, or its process was lost.
    Discarded,
    /// The audit saw a result that C leaves open.
    Undefined,
}

impl Outcome {
    /// The numbers are those of `enum outcome`.
    pub(super) fn numbered(number: u32) -> Self {
        match number {
            1 => Self::Ended,
            2 | 3 => Self::Stopped,
            4 => Self::Failed(Failure::ReachError),
            5 => Self::Failed(Failure::Leak),
            6 => Self::Failed(Failure::Overflow),
            7 => Self::Failed(Failure::DivisionByZero),
            8 => Self::Failed(Failure::InvalidDereference),
            9 => Self::Failed(Failure::InvalidFree),
            10 | OUT_OF_TIME => Self::Cut,
            14 => Self::Undefined,
            _ => Self::Discarded,
        }
    }
}
