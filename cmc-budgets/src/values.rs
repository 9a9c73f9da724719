//! The types that budgets have.

use std::fmt::{self, Display};
use std::num::NonZeroU32;

use serde::de::{DeserializeOwned, IntoDeserializer, value};
use serde::{Deserialize, Serialize};

/// The value of a budget. It prints as it parses.
pub trait Value: Copy + Display {
    /// See [`crate::Key::placeholder`].
    const PLACEHOLDER: &str;
    /// See [`crate::Key::expected`].
    const EXPECTED: &str;

    /// Reads a word of a command line or of a replay file.
    fn parse(text: &str) -> Option<Self>;

    /// Whether it allows no more than another.
    fn is_within(self, other: Self) -> bool;
}

macro_rules! numbers {
    ($($type:ty: $expected:literal),*) => {$(
        impl Value for $type {
            const PLACEHOLDER: &str = "N";
            const EXPECTED: &str = $expected;

            fn parse(text: &str) -> Option<Self> {
                text.parse().ok()
            }

            fn is_within(self, other: Self) -> bool {
                self <= other
            }
        }
    )*};
}
numbers!(u8: "a whole number from 0 to 255", u16: "a whole number from 0 to 999", NonZeroU32: "a whole number from 1 up");

/// How many bytes a disk writes whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(transparent)]
pub struct Sector(pub NonZeroU32);

impl Display for Sector {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Value for Sector {
    const PLACEHOLDER: &str = "BYTES";
    const EXPECTED: &str = NonZeroU32::EXPECTED;

    fn parse(text: &str) -> Option<Self> {
        Value::parse(text).map(Self)
    }

    fn is_within(self, other: Self) -> bool {
        self.0.get().is_multiple_of(other.0.get())
    }
}

fn parse_word<T: DeserializeOwned>(word: &str) -> Option<T> {
    T::deserialize(IntoDeserializer::<value::Error>::into_deserializer(word)).ok()
}

/// Defines an enum whose values are written as their names in lower case.
macro_rules! words {
    ($(#[$about:meta])* $name:ident: $placeholder:literal, $expected:literal { $($variants:tt)* }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(rename_all = "lowercase")]
        pub enum $name { $($variants)* }

        impl Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                self.serialize(f)
            }
        }

        impl Value for $name {
            const PLACEHOLDER: &str = $placeholder;
            const EXPECTED: &str = $expected;

            fn parse(text: &str) -> Option<Self> {
                parse_word(text)
            }

            fn is_within(self, other: Self) -> bool {
                self == other
            }
        }
    };
}

words! {
    /// How the network treats messages.
    Net: "fifo|bag", "`fifo` or `bag`" {
        /// Connections that keep order, and that drops and crashes reset.
        #[default]
        Fifo,
        /// Datagrams, delivered in any order, lost and repeated one by one.
        Bag,
    }
}

words! {
    /// Which of a node's pending writes can reach its disk in a crash.
    Disk: "ordered|unordered", "`ordered` or `unordered`" {
        /// The oldest few.
        #[default]
        Ordered,
        /// Any of them.
        Unordered,
    }
}

words! {
    /// What liveness assumes of timers that have no duration.
    Timing: "timely|any", "`timely` or `any`" {
        /// One waits until the work under way is done, unless that work never ends.
        #[default]
        Timely,
        /// One may beat its answer for ever.
        Any,
    }
}

words! {
    /// Which exhaustive search runs.
    Engine: "auto|explicit|symbolic", "`auto`, `explicit` or `symbolic`" {
        /// Picks from how the model behaves.
        #[default]
        Auto,
        /// Visits states one by one, breadth first.
        Explicit,
        /// Holds sets of states as decision diagrams.
        Symbolic,
    }
}
