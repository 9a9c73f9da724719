//! One row of the table, for code that treats all budgets alike.

use std::num::NonZeroU32;

use crate::values::*;
use crate::{Budgets, Timeouts, with_table};

/// How many rows libcmc has.
const LIBCMC_KEYS: usize = 9;

macro_rules! define {
    ([$(($field:ident, $type:ty, $name:literal, $in_replay:literal, $default:literal, $role:ident, $about:literal))*]) => {
        /// The rows of the table.
        pub static KEYS: &[Key] = &[$(Key {
            name: $name,
            in_replay: $in_replay,
            about: $about,
            role: Role::$role,
            placeholder: <$type>::PLACEHOLDER,
            expected: <$type>::EXPECTED,
            show: |budgets| budgets.$field.to_string(),
            set: |budgets, text| Value::parse(text).map(|value| budgets.$field = value),
            is_within: |budgets, others| budgets.$field.is_within(others.$field),
        },)*];
    };
}
with_table!(define);

/// What a budget does to the behaviours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It is a count, and a higher one adds behaviours. `--suggest` varies these.
    Amount,
    /// It decides the behaviours in some other way.
    Setting,
    /// It changes no behaviour. Passing it is a violation.
    Cap,
}

/// A budget's names, and the means to read and write it as text.
#[derive(Debug)]
pub struct Key {
    /// In a manifest, and after `--` on a command line.
    pub name: &'static str,
    /// In the `env` line of a replay file.
    pub in_replay: &'static str,
    /// One phrase, for help texts.
    pub about: &'static str,
    /// What it does to the behaviours.
    pub role: Role,
    /// Stands for its value in a help text.
    pub placeholder: &'static str,
    /// What its value must be, as in "a whole number from 0 to 255".
    pub expected: &'static str,
    show: fn(&Budgets) -> String,
    set: fn(&mut Budgets, &str) -> Option<()>,
    is_within: fn(&Budgets, &Budgets) -> bool,
}

impl Key {
    /// The key with a name.
    pub fn named(name: &str) -> Option<&'static Self> {
        KEYS.iter().find(|key| key.name == name)
    }

    /// Those that have a role.
    pub fn with_role(role: Role) -> impl Iterator<Item = &'static Self> + Clone {
        KEYS.iter().filter(move |key| key.role == role)
    }

    /// Whether libcmc has it too. Every replay file and every report states those.
    pub fn is_in_libcmc(&self) -> bool {
        KEYS[..LIBCMC_KEYS].iter().any(|key| key.name == self.name)
    }

    /// Its value, as [`Self::parse`] reads it.
    pub fn show(&self, budgets: &Budgets) -> String {
        (self.show)(budgets)
    }

    /// The change that gives it a value, if that is as [`Self::expected`].
    pub fn parse(&'static self, text: &str) -> Option<Change> {
        (self.set)(&mut Budgets::default(), text)?;
        let text = text.to_owned();
        Some(Change { key: self, text })
    }

    /// Whether two sets of budgets have different values for it.
    pub fn differs(&self, budgets: &Budgets, others: &Budgets) -> bool {
        self.show(budgets) != self.show(others)
    }

    /// Whether its value in `budgets` allows no more than that in `others`.
    pub fn is_within(&self, budgets: &Budgets, others: &Budgets) -> bool {
        (self.is_within)(budgets, others)
    }

    /// The value of an [`Role::Amount`].
    pub fn amount(&self, budgets: &Budgets) -> u8 {
        self.show(budgets).parse().unwrap_or(0)
    }

    /// The budgets with another value for an [`Role::Amount`].
    pub fn with_amount(&self, mut budgets: Budgets, amount: u8) -> Budgets {
        (self.set)(&mut budgets, &amount.to_string());
        budgets
    }
}

/// A new value for one key.
#[derive(Clone, Debug)]
pub struct Change {
    /// The key.
    pub key: &'static Key,
    text: String,
}

impl Budgets {
    /// The keys that must be stated to say what these budgets are.
    pub fn stated(&self) -> impl Iterator<Item = &'static Key> {
        let is_stated = |key: &&Key| key.is_in_libcmc() || key.differs(self, &Self::default());
        KEYS.iter().filter(is_stated)
    }

    /// What decides the behaviours, as in `clients=1 crashes=0 drops=0 dups=0 net=fifo`.
    pub fn scope(&self) -> String {
        let keys = self.stated().filter(|key| key.role != Role::Cap);
        let mut items = Vec::from_iter(keys.map(|key| format!("{}={}", key.name, key.show(self))));
        items.sort();
        items.join(" ")
    }

    /// These budgets after some changes, of which later ones win.
    pub fn with<'a>(mut self, changes: impl IntoIterator<Item = &'a Change>) -> Self {
        for Change { key, text } in changes {
            (key.set)(&mut self, text);
        }
        self
    }

    /// These budgets after changes such as `drops=1 net=bag`.
    pub fn with_text(self, changes: &str) -> Result<Self, String> {
        changes
            .split_whitespace()
            .try_fold(self, |budgets, change| {
                let (name, text) = change.split_once('=').unwrap_or((change, ""));
                let key = Key::named(name).ok_or(format!("there is no budget `{name}`"))?;
                let change = key
                    .parse(text)
                    .ok_or(format!("`{name}` must be {}", key.expected))?;
                Ok(budgets.with([&change]))
            })
    }
}
