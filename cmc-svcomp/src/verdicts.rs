//! Compares what was found with what the tasks expect, and writes the report.

use std::fmt::Write;
use std::path::PathBuf;

use crate::counterexample::Counterexample;
use crate::error::Error;
use crate::eva::Opinion;
use crate::examine::{Examination, Finding};
use crate::law::Law;
use crate::search::Limits;
use crate::task::Expected;
use crate::words::words;

words! {
    /// How a law's result stands to its expected verdict.
    Conclusion {
        /// False with a counterexample, or true without one.
        Agrees = "agrees",
        /// Expected false, and nothing found.
        NotConfirmed = "not confirmed",
        /// Expected true with a counterexample, or expected false and proved.
        Disagrees = "disagrees",
        /// The law did not build, or the task expects nothing of it.
        NoVerdict = "no verdict",
    }
}

/// Everything that is known of one law.
#[derive(Debug)]
pub struct Verdict {
    /// The law's name.
    pub name: String,
    /// The law, unless its harness could not be read.
    pub law: Option<Law>,
    /// What the search found, or why there was none.
    pub examination: Result<Examination, Error>,
    /// Where its counterexample is saved.
    pub replay: Option<PathBuf>,
    /// What the second checker says.
    pub opinion: Opinion,
}

impl Verdict {
    /// The law's expected verdict.
    pub fn expected(&self) -> Expected {
        self.law
            .as_ref()
            .map_or(Expected::Unknown, |law| law.expected)
    }

    /// What the search found, if there was one.
    pub fn finding(&self) -> Option<&Finding> {
        self.examination
            .as_ref()
            .ok()
            .map(|examination| &examination.finding)
    }

    /// The counterexample, if one was found.
    pub fn counterexample(&self) -> Option<&Counterexample> {
        match self.finding() {
            Some(Finding::Counterexample(found)) => Some(found),
            _ => None,
        }
    }

    /// Whether the only counterexample that was found needs an allocation to fail.
    pub fn needs_failed_allocation(&self) -> bool {
        self.counterexample()
            .is_some_and(Counterexample::needs_failed_allocation)
    }

    /// Whether there is a counterexample by SV-COMP's rules, under which allocation succeeds.
    pub fn is_refuted(&self) -> bool {
        self.counterexample().is_some() && !self.needs_failed_allocation()
    }

    /// Whether the search or the second checker proved the law.
    pub fn is_proved(&self) -> bool {
        matches!(self.finding(), Some(Finding::Holds { .. })) || self.opinion == Opinion::Proved
    }

    /// How the result stands to the expected verdict.
    pub fn conclusion(&self) -> Conclusion {
        match (self.expected(), self.finding()) {
            (Expected::Unknown, _) | (_, None) => Conclusion::NoVerdict,
            (Expected::True, _) if self.is_refuted() => Conclusion::Disagrees,
            (Expected::True, _) => Conclusion::Agrees,
            (Expected::False, _) if self.is_refuted() => Conclusion::Agrees,
            (Expected::False, _) if self.is_proved() => Conclusion::Disagrees,
            (Expected::False, _) => Conclusion::NotConfirmed,
        }
    }

    /// `counterexample`, `holds`, `not-found` or `error`.
    pub fn result(&self) -> &'static str {
        match self.finding() {
            Some(Finding::Counterexample(_)) => "counterexample",
            Some(Finding::Holds { .. }) => "holds",
            Some(Finding::NotFound { .. }) => "not-found",
            None => "error",
        }
    }

    /// What was found, in words.
    pub fn summary(&self) -> String {
        match &self.examination {
            Ok(examination) => examination.to_string(),
            Err(error @ Error::Build(_)) => format!("did not build: {error}"),
            Err(error) => error.to_string(),
        }
    }
}

/// How many verdicts come to each conclusion, such as `7 in agreement, 1 unconfirmed`.
pub fn totals(verdicts: &[Verdict]) -> String {
    let labels = [
        (Conclusion::Agrees, "in agreement"),
        (Conclusion::NotConfirmed, "unconfirmed"),
        (Conclusion::Disagrees, "in disagreement"),
        (Conclusion::NoVerdict, "without a verdict"),
    ];
    let counts = labels.map(|(conclusion, label)| {
        (
            verdicts
                .iter()
                .filter(|verdict| verdict.conclusion() == conclusion)
                .count(),
            label,
        )
    });
    counts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, label)| format!("{count} {label}"))
        .collect::<Vec<_>>()
        .join(", ")
}

/// The report, in Markdown.
pub fn report(verdicts: &[Verdict], limits: &Limits) -> String {
    let runs = limits
        .runs
        .map(|runs| format!(" and {runs} runs"))
        .unwrap_or_default();
    let mut text = format!(
        "# SV-COMP verdicts\n\nWritten by `cargo cmc import-svcomp --verdicts`. Laws: {}.\n\n\
         Each law ran natively under AddressSanitizer and UndefinedBehaviorSanitizer, for at most {:?} of CPU time{runs}, from seed {}. \
         Only `holds` is a proof: every run was made. Verdicts assume that allocation succeeds, so a counterexample that needs it to fail contradicts none.\n\n\
         The native search cannot see a read of uninitialised memory or an ordering of pointers into different objects. \
         Only a law that `holds`, or that the second checker proved, is known to be free of them. ",
        totals(verdicts),
        limits.budget,
        limits.seed,
    );
    let all_say = |opinion: Opinion| {
        verdicts
            .iter()
            .all(|verdict| verdict.opinion == opinion || verdict.opinion == Opinion::NotAsked)
    };
    text += if all_say(Opinion::NotAsked) {
        "No second checker was run."
    } else if all_say(Opinion::NotInstalled) {
        "The second checker, Frama-C, is not installed (on Debian: `frama-c-base`)."
    } else {
        "The second checker is Frama-C's Eva, whose alarms are not counterexamples."
    };
    text += "\n\n| law | property | task | law expected | result | runs | failing | first failure | timed out | discarded | reached the end | second checker | conclusion | notes |\n";
    text += &"|---".repeat(14);
    text += "|\n";
    for verdict in verdicts {
        _ = writeln!(text, "| {} |", row(verdict).join(" | "));
    }
    text
}

fn row(verdict: &Verdict) -> [String; 14] {
    let of_law = |cell: fn(&Law) -> String| verdict.law.as_ref().map(cell).unwrap_or_default();
    let tally = verdict
        .examination
        .as_ref()
        .map(|examination| examination.tally)
        .unwrap_or_default();
    let failure = verdict
        .counterexample()
        .map(|found| found.failure.to_string())
        .unwrap_or_default();
    let saved = verdict
        .replay
        .as_ref()
        .map(|path| format!("; saved as {}", path.display()))
        .unwrap_or_default();
    [
        verdict.name.clone(),
        of_law(|law| law.property.to_string()),
        of_law(|law| law.task_verdict.to_string()),
        verdict.expected().to_string(),
        verdict.result().to_owned(),
        tally.runs.to_string(),
        tally.failed.to_string(),
        failure,
        tally.timed_out.to_string(),
        tally.discarded.to_string(),
        tally.reached_end.to_string(),
        plain(&verdict.opinion.to_string()),
        verdict.conclusion().to_string(),
        plain(&(verdict.summary() + &saved)),
    ]
}

/// Text that stays text in a cell of a table.
fn plain(text: &str) -> String {
    let mut cell = String::new();
    for (at, c) in text.char_indices() {
        let is_inside_word = text[..at].ends_with(char::is_alphanumeric)
            && text[at + c.len_utf8()..].starts_with(char::is_alphanumeric);
        match c {
            '_' if is_inside_word => cell.push(c),
            '<' | '>' | '&' | '|' => _ = write!(cell, "&#{};", u32::from(c)),
            '\\' | '`' | '*' | '_' | '[' | ']' | '~' | '$' => cell.extend(['\\', c]),
            _ if c.is_control() => cell.push(' '),
            _ => cell.push(c),
        }
    }
    cell
}
