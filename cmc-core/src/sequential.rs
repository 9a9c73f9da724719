//! How an object behaves when its requests come one at a time, and some that are ready made.

use core::fmt::Debug;
use core::hash::Hash;

use crate::Data;

/// The behaviour that a linearizable core must appear to have. The type is the object's state.
pub trait Sequential: Clone + Eq + Hash {
    /// What a client asks.
    type Request: PartialEq + Debug;
    /// What it is told.
    type Reply: PartialEq + Debug;

    /// Performs one request.
    fn apply(&mut self, request: &Self::Request) -> Self::Reply;

    /// Which independent part of the object a request is for. Each part starts as its own copy
    /// of the initial state and is checked alone, which is much faster.
    ///
    /// Requests that can affect each other must have the same part. A hash of a key will do, if
    /// the state keeps apart the keys that share a hash.
    fn part(_request: &Self::Request) -> u64 {
        0
    }
}

/// What a core's reply says about its request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer<Reply> {
    /// It took effect before the reply, with this result.
    Done(Reply),
    /// It had no effect, and never will.
    Refused,
    /// It may have taken effect, or may at any later time, or never.
    Unknown,
}

impl<Reply> Answer<Reply> {
    /// Converts the result, if there is one.
    pub fn map<T>(self, convert: impl FnOnce(Reply) -> T) -> Answer<T> {
        match self {
            Self::Done(reply) => Answer::Done(convert(reply)),
            Self::Refused => Answer::Refused,
            Self::Unknown => Answer::Unknown,
        }
    }
}

/// A request to a [`Register`].
#[derive(Data, Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegisterOp {
    /// Gives the value.
    Read,
    /// Stores a value, and gives 0.
    Write(u32),
    /// Stores a value and gives 1 if the register holds what is expected. Otherwise gives 0.
    Cas {
        /// What the register must hold.
        expected: u32,
        /// What to store.
        value: u32,
    },
}

/// One value, by default 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Register(pub u32);

impl Sequential for Register {
    type Request = RegisterOp;
    type Reply = u32;

    #[inline]
    fn apply(&mut self, request: &RegisterOp) -> u32 {
        match *request {
            RegisterOp::Read => self.0,
            RegisterOp::Write(value) => {
                self.0 = value;
                0
            }
            RegisterOp::Cas { expected, value } if self.0 == expected => {
                self.0 = value;
                1
            }
            RegisterOp::Cas { .. } => 0,
        }
    }
}

/// A request to a [`Map`].
#[derive(Data, Clone, Copy, Debug, PartialEq, Eq)]
pub struct MapOp {
    /// Which of its registers.
    pub key: u32,
    /// What to do with it.
    pub op: RegisterOp,
}

/// A key-value map: a [`Register`] for each key, all 0 at first.
///
/// Each key is a [part](Sequential::part), so one value of this type stands for one key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Map(Register);

impl Sequential for Map {
    type Request = MapOp;
    type Reply = u32;

    #[inline]
    fn apply(&mut self, request: &MapOp) -> u32 {
        self.0.apply(&request.op)
    }

    #[inline]
    fn part(request: &MapOp) -> u64 {
        request.key.into()
    }
}

/// A request to a [`RegisterOf`].
#[derive(Data, Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueOp<V> {
    /// Gives the value.
    Read,
    /// Stores a value.
    Write(V),
    /// Stores a value if the register holds what is expected.
    Cas {
        /// What the register must hold.
        expected: V,
        /// What to store.
        value: V,
    },
}

/// The result of a [`ValueOp`].
#[derive(Data, Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueReply<V> {
    /// What was read.
    Value(V),
    /// The value was stored.
    Written,
    /// The register did not hold what was expected.
    Mismatch,
}

/// One value of any type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct RegisterOf<V>(pub V);

impl<V: Clone + Debug + Eq + Hash> Sequential for RegisterOf<V> {
    type Request = ValueOp<V>;
    type Reply = ValueReply<V>;

    fn apply(&mut self, request: &ValueOp<V>) -> ValueReply<V> {
        match request {
            ValueOp::Read => ValueReply::Value(self.0.clone()),
            ValueOp::Cas { expected, .. } if self.0 != *expected => ValueReply::Mismatch,
            ValueOp::Write(value) | ValueOp::Cas { value, .. } => {
                self.0.clone_from(value);
                ValueReply::Written
            }
        }
    }
}
