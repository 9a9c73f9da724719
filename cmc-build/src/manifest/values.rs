//! The manifest's values that are more than a string or a number.

use std::fmt::{self, Display};
use std::time::Duration;

use serde::Deserialize;
use serde::de::{self, Deserializer, SeqAccess, Visitor};

use super::Located;

/// A time in seconds, fractions allowed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(try_from = "f64")]
pub struct Seconds(pub Duration);

impl TryFrom<f64> for Seconds {
    type Error = String;

    fn try_from(seconds: f64) -> Result<Self, String> {
        Duration::try_from_secs_f64(seconds)
            .map(Self)
            .map_err(|_| format!("{seconds} is not a number of seconds from 0 up"))
    }
}

/// The value of one setting, as the core's `cfg_set` receives it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Setting(pub String);

impl<'de> Deserialize<'de> for Setting {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let refuse = |reason: &str| Err(de::Error::custom(reason));
        match toml::Value::deserialize(deserializer)? {
            toml::Value::String(text) if text.contains([',', '\0', '\n', '\r']) => {
                refuse("a setting cannot hold a comma or a line break")
            }
            toml::Value::String(text) => Ok(Self(text)),
            toml::Value::Integer(number) => Ok(Self(number.to_string())),
            toml::Value::Float(number) => Ok(Self(number.to_string())),
            toml::Value::Boolean(flag) => Ok(Self(flag.to_string())),
            _ => refuse("a setting is a string, a number or a boolean"),
        }
    }
}

#[cfg(feature = "schema")]
impl schemars::JsonSchema for Setting {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Setting".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({"type": ["string", "number", "boolean"]})
    }
}

/// One string or a list of them, or `false` for none.
#[derive(Clone, Debug)]
pub(super) enum Strings {
    One(String),
    Many(Vec<Located<String>>),
    False,
}

impl Located<Strings> {
    pub(super) fn items(&self) -> Vec<Located<String>> {
        match &**self {
            Strings::One(item) => vec![self.with(item.clone())],
            Strings::Many(items) => items.clone(),
            Strings::False => Vec::new(),
        }
    }
}

impl<'de> Deserialize<'de> for Strings {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(StringsVisitor)
    }
}

// `#[serde(untagged)]` would lose the items' places.
struct StringsVisitor;

impl<'de> Visitor<'de> for StringsVisitor {
    type Value = Strings;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string or a list of strings")
    }

    fn visit_str<E: de::Error>(self, item: &str) -> Result<Strings, E> {
        Ok(Strings::One(item.to_owned()))
    }

    fn visit_bool<E: de::Error>(self, flag: bool) -> Result<Strings, E> {
        if flag {
            return Err(E::invalid_type(de::Unexpected::Bool(flag), &self));
        }
        Ok(Strings::False)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Strings, A::Error> {
        Vec::deserialize(de::value::SeqAccessDeserializer::new(items)).map(Strings::Many)
    }
}

#[cfg(feature = "schema")]
impl schemars::JsonSchema for Strings {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Strings".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({"anyOf": [
            {"type": "string"},
            {"type": "array", "items": {"type": "string"}},
            {"const": false},
        ]})
    }
}

/// A preprocessor macro, written `NAME` or `NAME=VALUE`. For a Rust core, a `--cfg` value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Define(pub String);

impl Define {
    /// The name, without parameters or value.
    pub fn name(&self) -> &str {
        self.0.split(['=', '(']).next().unwrap_or_default().trim()
    }
}

impl Display for Define {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
