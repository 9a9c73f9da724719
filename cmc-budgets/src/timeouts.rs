//! The budget of timer firings.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use crate::values::Value;

const TIMERS: usize = 16;

/// How often timers may fire in one behaviour, over all nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(try_from = "Written", into = "Written")]
pub enum Timeouts {
    /// For all timers together.
    Total(u8),
    /// For each timer that has a limit. Those come first.
    Each([Option<u8>; TIMERS]),
}

impl Timeouts {
    /// No limit on any timer.
    pub const ANY: Self = Self::Each([None; TIMERS]);
}

/// A total, a list with a number for each of the first timers, or "any".
#[derive(Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(
    untagged,
    expecting = "write a number from 0 to 255, a list of them, or \"any\""
)]
enum Written {
    Total(u8),
    Each(Vec<u8>),
    Word(String),
}

impl TryFrom<Written> for Timeouts {
    type Error = String;

    fn try_from(written: Written) -> Result<Self, String> {
        match written {
            Written::Total(total) => Ok(Self::Total(total)),
            Written::Each(list) if list.len() <= TIMERS => {
                Ok(Self::Each(std::array::from_fn(|it| list.get(it).copied())))
            }
            Written::Word(word) if word == "any" => Ok(Self::ANY),
            _ => Err(format!("write {}", Self::EXPECTED)),
        }
    }
}

impl From<Timeouts> for Written {
    fn from(timeouts: Timeouts) -> Self {
        match timeouts {
            Timeouts::ANY => Self::Word("any".to_owned()),
            Timeouts::Total(total) => Self::Total(total),
            Timeouts::Each(limits) => Self::Each(limits.into_iter().flatten().collect()),
        }
    }
}

impl Display for Timeouts {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match Written::from(*self) {
            Written::Total(total) => total.fmt(f),
            Written::Each(list) => format!("{list:?}").replace(' ', "").fmt(f),
            Written::Word(word) => word.fmt(f),
        }
    }
}

impl Value for Timeouts {
    const PLACEHOLDER: &str = "N|N,N..";
    const EXPECTED: &str = "a number from 0 to 255, a list of up to 16 of them, or `any`";

    fn parse(text: &str) -> Option<Self> {
        let list = text.strip_prefix('[').and_then(|it| it.strip_suffix(']'));
        let numbers = list.unwrap_or(text).split(',').map(|it| it.trim().parse());
        let written = match numbers.collect::<Result<Vec<_>, _>>() {
            Ok(numbers) if list.is_none() && numbers.len() == 1 => Written::Total(numbers[0]),
            Ok(numbers) => Written::Each(numbers),
            Err(_) => Written::Word(text.to_owned()),
        };
        written.try_into().ok()
    }

    fn is_within(self, other: Self) -> bool {
        let most = |timer: usize| match self {
            Self::Total(total) => Some(u32::from(total)),
            Self::Each(limits) => limits[timer].map(u32::from),
        };
        let fits = |most: Option<u32>, limit: u8| most.is_some_and(|it| it <= limit.into());
        match (self, other) {
            (Self::Total(total), Self::Total(limit)) => total <= limit,
            (_, Self::Total(limit)) => fits((0..TIMERS).map(most).sum(), limit),
            (_, Self::Each(limits)) => {
                (0..TIMERS).all(|it| limits[it].is_none_or(|limit| fits(most(it), limit)))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_prints_as_it_parses_and_is_ordered_by_its_behaviours() {
        let of = |text| Timeouts::parse(text).unwrap();
        for text in ["any", "0", "3", "[3]", "[0,255]"] {
            assert_eq!(of(text).to_string(), text);
        }
        assert_eq!(of("2, 1"), of("[2,1]"));
        for text in ["", "256", "-1", "[1", "1,", "some", &["1"; 17].join(",")] {
            assert_eq!(Timeouts::parse(text), None, "{text}");
        }
        for (less, more) in [("1", "2"), ("2", "[2,3]"), ("[1,1]", "[1]"), ("[9]", "any")] {
            assert!(of(less).is_within(of(more)) && !of(more).is_within(of(less)));
        }
    }
}
