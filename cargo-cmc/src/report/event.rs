//! One result, in the form that every reporter reads.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::path::PathBuf;
use std::sync::Arc;

use cmc_trace::{Detail, Story};
use miette::Diagnostic;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::shell;
use crate::status::Status;

/// What an event is about. The order is that of the gates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Reason {
    /// Something that stopped the work.
    Error,
    /// One finding of the purity scan.
    Purity,
    /// The purity scan of one core, as a whole.
    Scan,
    Check,
    Replay,
    /// The lines of one core that the checks reached.
    Coverage,
    Bug,
    /// The smallest budgets that catch a bug.
    Suggestion,
    Mutant,
    /// One SV-COMP task, imported or refused.
    Task,
    Law,
}

impl Reason {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// Whether it counts in the summary, and has a test case in JUnit.
    pub fn is_case(self) -> bool {
        !matches!(self, Self::Purity | Self::Coverage | Self::Task)
    }
}

/// A result. The fields that are not skipped are in its line of JSON.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Event {
    pub reason: Reason,
    /// Empty outside a package.
    pub package: String,
    /// The check, bug, core, law or file. It is the same on every run.
    pub name: String,
    pub status: Status,
    /// The result in a sentence. Further lines add detail.
    pub message: String,
    /// Where to look.
    pub file: Option<PathBuf>,
    pub line: Option<u32>,
    pub seconds: f64,
    /// The command that repeats it.
    pub repeat: Option<String>,
    /// The JSON fields of this reason alone. Raw, because counts can pass 64 bits.
    #[serde(flatten, skip_deserializing)]
    pub fields: BTreeMap<String, Box<RawValue>>,
    /// The word that starts its line on the terminal, if not the status's own.
    #[serde(skip)]
    pub verb: Option<&'static str>,
    /// A diagnostic, styled. It goes to stderr in place of the event's line.
    #[serde(skip)]
    pub diagnostic: Option<String>,
    /// It goes to stdout after the event's line.
    #[serde(skip)]
    pub trace: Option<Trace>,
}

/// What is printed in full after a result.
#[derive(Clone, Debug)]
pub enum Trace {
    /// Kept as data, since its text can be a hundred times as large.
    Story(Arc<Story>, Detail),
    Text(String),
}

impl Trace {
    /// Its text, with no more than the changes of each step.
    pub fn brief(&self) -> String {
        match self {
            Self::Story(story, _) => story.terminal(Detail::Changes).to_string(),
            Self::Text(text) => text.clone(),
        }
    }
}

impl Display for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Story(story, detail) => story.terminal(*detail).fmt(f),
            Self::Text(text) => f.write_str(text),
        }
    }
}

impl Event {
    pub fn new(
        reason: Reason,
        package: &str,
        name: &str,
        status: Status,
        message: impl Display,
    ) -> Self {
        Self {
            reason,
            package: package.to_owned(),
            name: name.to_owned(),
            status,
            message: shell::printable(&message.to_string()),
            file: None,
            line: None,
            seconds: 0.0,
            repeat: None,
            fields: BTreeMap::new(),
            verb: None,
            diagnostic: None,
            trace: None,
        }
    }

    /// An event with status 3, at the place that the diagnostic points to.
    pub fn error(reason: Reason, package: &str, name: &str, error: &dyn Diagnostic) -> Self {
        let place = || {
            let label = error.labels()?.next()?;
            let contents = error.source_code()?.read_span(label.inner(), 0, 0).ok()?;
            Some((PathBuf::from(contents.name()?), contents.line() as u32 + 1))
        };
        let (file, line) = place().unzip();
        let help = error
            .help()
            .map(|help| format!("\nhelp: {help}"))
            .unwrap_or_default();
        Self {
            file,
            line,
            diagnostic: Some(shell::render(error)),
            ..Self::new(
                reason,
                package,
                name,
                Status::Error,
                format!("{error}{help}"),
            )
        }
    }

    /// An event with status 3, for a command line that is wrong.
    pub fn usage_error(error: &clap::Error) -> Self {
        let text = error.to_string();
        let message = text.trim_start_matches("error: ").trim_end();
        Self {
            diagnostic: Some(error.render().ansi().to_string()),
            ..Self::new(Reason::Error, "", "", Status::Error, message)
        }
    }

    /// Adds the fields of a struct to the JSON. They must not be named like the common ones.
    #[must_use]
    pub fn with_fields(mut self, fields: &impl Serialize) -> Self {
        let json = serde_json::to_string(fields).and_then(|json| serde_json::from_str(&json));
        self.fields
            .append(&mut json.expect("the fields form a JSON object"));
        self
    }

    /// One of the fields of its reason, if it has that in this type.
    pub fn field<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_str(self.fields.get(name)?.get()).ok()
    }

    /// Reads a line of the JSON stream.
    pub fn from_json(line: &str) -> serde_json::Result<Self> {
        let mut event: Self = serde_json::from_str(line)?;
        let common: BTreeMap<String, IgnoredAny> =
            serde_json::from_str(&serde_json::to_string(&event)?)?;
        event.fields = serde_json::from_str(line)?;
        event.fields.retain(|name, _| !common.contains_key(name));
        event.message = shell::printable(&event.message);
        Ok(event)
    }

    /// Adds a line to the message.
    pub fn add_line(&mut self, line: impl Display) {
        self.message = format!("{}\n{}", self.message, shell::printable(&line.to_string()));
    }

    /// Such as "check one-crash".
    pub fn title(&self) -> String {
        format!("{} {}", self.reason.name(), self.name)
            .trim_end()
            .to_owned()
    }

    /// The first line of the message.
    pub fn headline(&self) -> &str {
        self.message.lines().next().unwrap_or_default()
    }
}
