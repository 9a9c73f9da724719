//! The replay file of a law: a line that gives its version, and then TOML.

use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use serde::Deserialize;

use super::Counterexample;
use crate::build::Builder;
use crate::error::Error;
use crate::files::{self, MIB};
use crate::law::Law;
use crate::runner::{Allowance, Draw, Kind, MAX_DRAWS, Outcome, Request, Runner, flag};

const HEADER: &str = "# cmc law replay v";
/// A release reads every version up to its own.
const VERSION: u32 = 1;

/// A saved input for a law.
#[derive(Debug)]
pub struct Replay {
    /// The law's name.
    pub law: String,
    draws: Vec<Draw>,
    fill: u8,
}

/// What a saved input does now.
#[derive(Debug)]
pub enum Replayed {
    /// It fails the law.
    Fails {
        /// The failure.
        counterexample: Counterexample,
        /// The calls that led to it, innermost first.
        stack: Vec<String>,
    },
    /// It runs to an end without failing.
    Passes,
    /// It shows neither, for this reason.
    Inconclusive(String),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Stored {
    law: String,
    /// For the reader: a replay reports whatever happens now.
    #[serde(default, rename = "failure")]
    _failure: String,
    #[serde(default)]
    heap_fill: u8,
    draws: Vec<String>,
}

pub(super) fn text(found: &Counterexample, law: &Law) -> String {
    let draws: String = found
        .draws
        .iter()
        .map(|draw| format!("    \"{draw}\",\n"))
        .collect();
    format!(
        "{HEADER}{VERSION}\nlaw = \"{}\"\nfailure = \"{}\"\nheap-fill = {}\ndraws = [\n{draws}]\n",
        law.name, found.failure, found.fill
    )
}

impl Replay {
    /// Reads a replay file.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let bytes = files::read(path, 64 * MIB)?;
        Self::parse(files::text(path, &bytes)?).map_err(|message| Error::invalid(path, message))
    }

    /// Whether a file claims to be one, of any version and however garbled after that.
    pub fn recognises(path: &Path) -> bool {
        let bytes = files::read(path, 64 * MIB).unwrap_or_default();
        files::text(path, &bytes).is_ok_and(|text| text.trim_start().starts_with(HEADER))
    }

    fn parse(text: &str) -> Result<Self, String> {
        let version = text
            .trim_start()
            .lines()
            .next()
            .and_then(|line| line.trim().strip_prefix(HEADER));
        let version = version.ok_or(format!("it does not start with `{HEADER}{VERSION}`"))?;
        if !version
            .parse()
            .is_ok_and(|version| (1..=VERSION).contains(&version))
        {
            return Err(format!(
                "it is a version {version} replay, and this release reads up to {VERSION}; update cargo-cmc"
            ));
        }
        let stored: Stored = toml::from_str(text).map_err(|error| error.to_string())?;
        if stored.draws.len() > MAX_DRAWS {
            return Err(format!("it has more than {MAX_DRAWS} draws"));
        }
        let draws = (1..)
            .zip(&stored.draws)
            .map(|(number, draw)| draw.parse().map_err(|why| format!("draw {number}: {why}")));
        Ok(Self {
            law: stored.law,
            draws: draws.collect::<Result<_, _>>()?,
            fill: stored.heap_fill,
        })
    }

    /// Each draw in call order, such as `i32 -7` or `allocation fails`.
    pub fn draws(&self) -> impl Iterator<Item = String> {
        self.draws.iter().map(Draw::to_string)
    }

    /// Runs the input through `law`, for at most `timeout` of CPU time.
    pub fn run(
        &self,
        law: &Law,
        builder: &Builder,
        timeout: Duration,
        stop: &AtomicBool,
    ) -> Result<Replayed, Error> {
        let unit = builder.preprocess(law)?;
        let (program, _) = unit.for_search()?;
        let mut runner = Runner::new(&program, unit.scratch(), stop)?;
        let request = Counterexample::request(&self.draws, self.fill);
        runner.queue(
            &self.draws,
            Request {
                flags: request.flags | flag::PRINT_STACK,
                ..request
            },
        );
        let mut replayed = Replayed::Inconclusive("the run was interrupted".to_owned());
        runner.run(Allowance::unlimited_steps(timeout), |ran| {
            let kinds = |draws: &[Draw]| draws.iter().map(|draw| draw.kind()).collect::<Vec<Kind>>();
            replayed = match ran.outcome {
                Outcome::Failed(failure) => Replayed::Fails { counterexample: Counterexample::of(&ran, failure), stack: Vec::new() },
                Outcome::Cut => Replayed::Inconclusive(format!("the run did not end within {timeout:?}")),
                Outcome::Discarded | Outcome::Undefined => Replayed::Inconclusive("the run ran out of stack or heap, or was lost".to_owned()),
                _ if ran.draws.len() > self.draws.len() => {
                    Replayed::Inconclusive(format!("the run goes on past the file's {} draws; with zeros for the rest it does not fail", self.draws.len()))
                }
                _ if !kinds(&self.draws).starts_with(&kinds(ran.draws)) => Replayed::Inconclusive("the law now draws other types than the file has".to_owned()),
                _ => Replayed::Passes,
            };
        })?;
        if let Replayed::Fails { stack, .. } = &mut replayed {
            *stack = task_frames(&runner.printed());
        }
        Ok(replayed)
    }
}

/// `f at LAW.c:7` for each frame of the task in the sanitizer's `#1 0x8049 in f /path/LAW.c:7` lines.
fn task_frames(printed: &str) -> Vec<String> {
    let frames = printed
        .lines()
        .filter_map(|line| line.split_once(" in ")?.1.split_once(' '));
    let frames = frames
        .filter(|(function, _)| !function.starts_with("__") || function.starts_with("__VERIFIER"));
    let frames = frames.take_while(|(function, _)| !matches!(*function, "main" | "cmc_law_main"));
    let in_task =
        frames.filter(|(_, place)| !place.starts_with('(') && !place.contains("svcomp_env.h"));
    let line_of = |place: &str| {
        place
            .rsplit('/')
            .next()
            .unwrap_or(place)
            .split(':')
            .take(2)
            .collect::<Vec<_>>()
            .join(":")
    };
    let name = |function: &str| {
        function
            .trim_start_matches("cmc_task_")
            .trim_start_matches("cmc_shim_")
            .to_owned()
    };
    in_task
        .map(|(function, place)| format!("{} at {}", name(function), line_of(place)))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn version_1_stays_readable() {
        let text = "# cmc law replay v1\r\nlaw = 'a'\r\nfailure = \"reach_error\"\r\nheap-fill = 255\r\n\
            draws = [\"i8 -128\", \"allocation fails\", \"f32 0x7fc00001\", \"f64 -inf\", \"u64 18446744073709551615\"]\r\n";
        let replay = Replay::parse(text).unwrap();
        let bits: Vec<_> = replay.draws.iter().map(|draw| draw.bits).collect();
        assert_eq!((replay.law.as_str(), replay.fill), ("a", 255));
        assert_eq!(
            bits,
            [0x80, 1, 0x7fc0_0001, f64::NEG_INFINITY.to_bits(), u64::MAX]
        );
    }

    #[test]
    fn a_garbled_or_newer_file_says_what_is_wrong() {
        for (text, cause) in [
            ("# cmc law replay v2\nanything", "version 2"),
            (
                "# cmc law replay v1\nlaw = 'a'\ndraws = ['i8 128']",
                "draw 1: \"128\" is not a value of i8",
            ),
            ("# cmc law replay v1\nlaw = 'a'\ndraws = ['i8 1',", "line 3"),
            ("# cmc law replay v1\nlaw = 'a'", "draws"),
        ] {
            let message = Replay::parse(text).unwrap_err();
            assert!(message.contains(cause), "{message}");
        }
    }
}
