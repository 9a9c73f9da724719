//! The flags of `cmc_main`. Their order matters, as in libcmc.

use std::ffi::OsStr;
use std::fmt::Display;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use cmc_budgets::{Change, KEYS, Key, Value as _};
use cmc_engine::replay::ReplayFile;
use cmc_engine::{Budgets, Engine, Limits, Model, Search, Setup};
use lexopt::{Arg, Parser, ValueExt};

use crate::tlc;

pub fn usage() -> String {
    let line = |key: &Key| {
        let (flag, default) = (
            format!("{} {}", key.name, key.placeholder),
            key.show(&Budgets::libcmc()),
        );
        format!("  --{flag:<19} {} [{default}]\n", key.about)
    };
    USAGE.replace("BUDGETS\n", &String::from_iter(KEYS.iter().map(line)))
}

const USAGE: &str = "\
usage: PROGRAM --model NAME (--all-props | --prop A,B) [FLAG...]

What to check:
  --model NAME          a model of this program
  --cfg K=V,...         settings for the core
  --prop A,B            properties, besides those always checked (also --inv)
  --all-props           every property
  --tlc-cfg FILE        settings and properties from a TLC file
  --list                print the model's properties

Budgets:
BUDGETS

Search:
  --bfs                 every state, with a shortest trace [the default]
  --engine auto|explicit|symbolic
  --dfs D               depth first, to depth D
  --simulate            random walks: --walks N [1000], --depth D [100], --seed N [0]
  --replay FILE         one saved trace
  --symmetry            count states that differ only in the names of nodes as one
  --det                 run each different step twice
  --workers N           threads [one per core]
  --max-states N, --time SECONDS, --max-memory SIZE

Output:
  --trace-out FILE      save the trace of a violation
  --quiet               do not print the trace
  --coverage            count transitions by kind
  --progress SECONDS    how often to print progress; 0 for never [60]

Exit status: 0 pass, 1 violation, 2 incomplete, 3 error.";

#[derive(Clone, Default, PartialEq)]
pub enum Mode {
    #[default]
    Exhaustive,
    DepthFirst,
    Simulate,
    Replay(PathBuf),
}

#[derive(Default)]
pub struct Arguments {
    pub help: bool,
    pub list: bool,
    pub model: Option<String>,
    pub mode: Mode,
    pub limits: Limits,
    pub quiet: bool,
    pub trace_out: Option<PathBuf>,
    pub progress_seconds: u64,
    settings: Option<Vec<String>>,
    properties: Vec<String>,
    all_properties: bool,
    /// To be made over a replay file's budgets.
    budgets: Vec<Change>,
    determinism: bool,
    symmetry: bool,
    engine: Engine,
    depth: Option<NonZeroU32>,
    has_depth_flag: bool,
    walks: Option<u64>,
    seed: u64,
}

/// The value of a flag, which an error names.
struct Value<'a> {
    flag: &'a str,
    parser: &'a mut Parser,
}

impl Value<'_> {
    fn path(self) -> Result<PathBuf, String> {
        Ok(self
            .parser
            .value()
            .map_err(|error| error.to_string())?
            .into())
    }

    fn with<T, E: Display>(self, parse: impl FnOnce(&str) -> Result<T, E>) -> Result<T, String> {
        let text = self
            .parser
            .value()
            .and_then(ValueExt::string)
            .map_err(|error| error.to_string())?;
        parse(&text).map_err(|error| format!("{} cannot be `{text}`: {error}", self.flag))
    }

    fn parse<T: FromStr<Err: Display>>(self) -> Result<T, String> {
        self.with(str::parse)
    }
}

fn must_be(expected: &str) -> String {
    format!("it must be {expected}")
}

impl Arguments {
    pub fn parse<'a>(words: impl Iterator<Item = &'a OsStr>) -> Result<Self, String> {
        let mut arguments = Self {
            progress_seconds: 60,
            ..Self::default()
        };
        let mut parser = Parser::from_args(words);
        let misuse = |error: &dyn Display| format!("{error}\n\n{}", usage());
        while let Some(word) = parser.next().map_err(|error| misuse(&error))? {
            let flag = match word {
                Arg::Long(name) => format!("--{name}"),
                Arg::Short('h') => "--help".to_owned(),
                other => return Err(misuse(&other.unexpected())),
            };
            let value = Value {
                flag: &flag,
                parser: &mut parser,
            };
            if flag == "--tlc-cfg" {
                // A mistake in the file is none in the flags, so the usage would only bury it.
                let file = tlc::load(&value.path().map_err(|error| misuse(&error))?)?;
                arguments.settings = Some(file.settings);
                arguments.properties.extend(file.properties);
            } else {
                arguments.take(value).map_err(|error| misuse(&error))?;
            }
        }
        Ok(arguments)
    }

    fn take(&mut self, value: Value) -> Result<(), String> {
        match value.flag {
            "--help" => self.help = true,
            "--list" => self.list = true,
            "--model" => self.model = Some(value.parse()?),
            "--cfg" => self.settings.get_or_insert_default().push(value.parse()?),
            "--inv" | "--prop" => {
                let names: String = value.parse()?;
                self.properties.extend(
                    names
                        .split(',')
                        .filter(|name| !name.is_empty())
                        .map(String::from),
                );
            }
            "--all-props" => self.all_properties = true,

            "--bfs" => self.mode = Mode::Exhaustive,
            "--dfs" => (self.mode, self.depth) = (Mode::DepthFirst, Some(value.parse()?)),
            "--simulate" => self.mode = Mode::Simulate,
            "--replay" => self.mode = Mode::Replay(value.path()?),
            "--engine" => {
                self.engine =
                    value.with(|text| Engine::parse(text).ok_or(must_be(Engine::EXPECTED)))?
            }
            "--depth" => (self.has_depth_flag, self.depth) = (true, Some(value.parse()?)),
            "--walks" => self.walks = Some(value.parse::<std::num::NonZeroU64>()?.get()),
            "--seed" => self.seed = value.parse()?,
            "--symmetry" => self.symmetry = true,
            "--det" => self.determinism = true,
            "--workers" => self.limits.workers = Some(value.parse()?),
            "--max-states" => {
                self.limits.max_states = Some(value.parse()?).filter(|&most| most != 0)
            }
            "--max-memory" => {
                self.limits.max_memory = Some(
                    value.with(|text| parse_size::Config::new().with_binary().parse_size(text))?,
                )
            }
            "--time" => {
                let time = value.with(|text| -> Result<_, Box<dyn std::error::Error>> {
                    Ok(Duration::try_from_secs_f64(text.parse()?)?)
                })?;
                self.limits.time = (!time.is_zero()).then_some(time);
            }

            "--trace-out" => self.trace_out = Some(value.path()?),
            "--quiet" => self.quiet = true,
            "--coverage" => self.limits.coverage = true,
            "--progress" => self.progress_seconds = value.parse()?,
            flag => {
                let key =
                    Key::named(&flag["--".len()..]).ok_or(format!("there is no flag {flag}"))?;
                self.budgets
                    .push(value.with(|text| key.parse(text).ok_or(must_be(key.expected)))?);
            }
        }
        Ok(())
    }

    /// The setup that the flags give, over that of any replay file.
    pub fn setup(&self, model: &Model, replay: Option<&ReplayFile>) -> Result<Setup, String> {
        let mut base = replay.map(ReplayFile::setup).unwrap_or_default();
        let budgets = replay
            .and_then(|file| file.budgets)
            .unwrap_or_else(Budgets::libcmc);
        let known = |name: &&String| {
            model
                .properties()
                .iter()
                .any(|property| property.name == **name)
        };
        // A misspelt name is an error even beside --all-props, and `Run::new` words it.
        if self.all_properties && self.properties.iter().all(|name| known(&name)) {
            base.properties = None;
        } else if !self.properties.is_empty() {
            base.properties = Some(self.properties.clone());
        } else if replay.is_none_or(|file| file.context.is_none()) {
            return Err(
                "no property is selected: give --all-props, or --prop with names from --list"
                    .to_owned(),
            );
        }
        if let Some(settings) = &self.settings {
            base.cfg = settings.join(",");
        }
        base.budgets = budgets.with(&self.budgets);
        base.determinism |= self.determinism;
        base.symmetry = self.symmetry;
        Ok(base)
    }

    /// The search, in which a replay has no actions yet.
    pub fn search(&self) -> Result<Search, String> {
        let depth = self.depth.map_or(Search::DEFAULT_DEPTH, NonZeroU32::get);
        Ok(match self.mode {
            Mode::Exhaustive if self.has_depth_flag => {
                return Err(
                    "--depth does nothing in a breadth-first search: use --dfs or --simulate"
                        .to_owned(),
                );
            }
            Mode::Exhaustive => Search::Exhaustive(self.engine),
            Mode::DepthFirst => Search::DepthFirst { bound: depth },
            Mode::Simulate => {
                let walks = self.walks.unwrap_or(Search::DEFAULT_WALKS);
                Search::Simulate {
                    seed: self.seed,
                    walks,
                    depth,
                }
            }
            Mode::Replay(_) => Search::Replay(Vec::new()),
        })
    }
}
