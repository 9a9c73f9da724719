//! A replay's text.

use std::fmt::{self, Display, Formatter};

use super::{Context, FAIR_RUN_LINE, FIRST_LINE, FORMAT, ReplayFile, Step};
use crate::Budgets;

/// libcmc reads lines into a fixed buffer, and comments are only for people.
const MAX_COMMENT_CHARS: usize = 200;

impl Display for ReplayFile {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        // libcmc allows nothing else among these first lines.
        writeln!(f, "{FIRST_LINE}\nmodel {}\ncfg {}", self.model, self.cfg)?;
        if let Some(budgets) = &self.budgets {
            writeln!(f, "env {}", Env(budgets))?;
        }
        if let Some(context) = &self.context {
            write_context(f, context)?;
            writeln!(f, "steps {}", self.steps.len())?;
        }
        for (taken, step) in self.steps.iter().enumerate() {
            if self.fair_after == Some(taken) {
                writeln!(f, "{FAIR_RUN_LINE}")?;
            }
            write_step(f, step)?;
        }
        Ok(())
    }
}

/// Budgets as the `env` line spells them.
pub(super) struct Env<'a>(pub &'a Budgets);

impl Display for Env<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let items = self
            .0
            .stated()
            .map(|key| format!("{}={}", key.in_replay, key.show(self.0)));
        f.write_str(&Vec::from_iter(items).join(" "))
    }
}

fn write_context(f: &mut Formatter<'_>, context: &Context) -> fmt::Result {
    writeln!(f, "format {FORMAT}")?;
    for (keyword, name) in context.origin.lines() {
        writeln!(f, "{keyword} {name}")?;
    }
    if let Some(names) = &context.properties {
        writeln!(f, "properties {}", names.join(","))?;
    }
    if let Some(name) = &context.violates {
        writeln!(f, "violates {name}")?;
    }
    let gate = if context.determinism { "on" } else { "off" };
    writeln!(f, "determinism {gate}")
}

fn write_step(f: &mut Formatter<'_>, step: &Step) -> fmt::Result {
    // The message goes first, so that a file cut short always lacks an action.
    if let Some(message) = &step.message {
        match message.body.as_slice() {
            [] => write!(f, "message empty")?,
            body => write!(f, "message {}", hex::encode(body))?,
        }
        end_with_comment(f, &message.text)?;
    }
    write!(f, "act {:016x}", step.action.0)?;
    end_with_comment(f, &step.text)
}

fn end_with_comment(f: &mut Formatter<'_>, text: &str) -> fmt::Result {
    match comment(text).as_str() {
        "" => writeln!(f),
        comment => writeln!(f, " # {comment}"),
    }
}

/// A core wrote `text`, so it must not be able to start a line of its own.
pub(super) fn comment(text: &str) -> String {
    let plain = |c: char| if c.is_control() { ' ' } else { c };
    let comment: String = text.chars().take(MAX_COMMENT_CHARS).map(plain).collect();
    comment.trim().to_owned()
}
