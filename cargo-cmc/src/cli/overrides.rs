//! Flags that take the place of a manifest's budgets.

use std::num::NonZeroUsize;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgMatches, Args, Command, FromArgMatches};
use cmc_budgets::{Change, Engine, KEYS, Key, Value};
use cmc_build::manifest::{SearchBudgets, Seconds};

pub(super) const BUDGETS: &str = "Budgets (each overrides the manifest)";

#[derive(Args, Clone, Default)]
#[command(next_help_heading = BUDGETS)]
pub struct Overrides {
    #[command(flatten)]
    pub environment: BudgetFlags,
    /// Settings for the core
    #[arg(long, value_name = "K=V", value_delimiter = ',', value_parser = setting)]
    pub cfg: Vec<(String, String)>,
    /// Give up after this many distinct states; 0 for no limit
    #[arg(long, value_name = "N")]
    pub max_states: Option<u64>,
    /// Give up on each search after this long; 0 for no limit
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub time: Option<Seconds>,
    /// Give up on a search that needs more, as in 512M or 8G [default: most of what is free]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    pub max_memory: Option<u64>,
    /// Threads for each search [default: its share of --jobs]
    #[arg(long, value_name = "N")]
    pub workers: Option<NonZeroUsize>,
    /// Which exhaustive search runs
    #[arg(long, value_name = "NAME")]
    #[arg(value_parser = PossibleValuesParser::new(Engine::PLACEHOLDER.split('|')).try_map(|it| Engine::parse(&it).ok_or(Engine::EXPECTED)))]
    pub engine: Option<Engine>,
    /// Count states that differ only in the names of interchangeable nodes as one
    #[arg(long, conflicts_with = "no_symmetry")]
    pub symmetry: bool,
    /// Search every state, even where the manifest has `symmetry = true`
    #[arg(long)]
    pub no_symmetry: bool,
    /// Run each step twice and on the instrumented twin; this is the default
    #[arg(long, conflicts_with = "no_twin")]
    pub det: bool,
    /// Leave out the instrumented twin; the run can then be no better than incomplete
    #[arg(long)]
    pub no_twin: bool,
}

impl Overrides {
    /// The budgets that flags set, and `base` for the rest.
    pub fn over(&self, base: SearchBudgets) -> SearchBudgets {
        SearchBudgets {
            environment: base.environment.with(&self.environment.0),
            max_states: self.max_states.unwrap_or(base.max_states),
            time: self.time.unwrap_or(base.time),
            engine: self.engine.unwrap_or(base.engine),
            symmetry: self.symmetry || base.symmetry && !self.no_symmetry,
        }
    }
}

/// A flag for each key in the table of budgets.
#[derive(Clone, Default)]
pub struct BudgetFlags(pub Vec<Change>);

impl Args for BudgetFlags {
    fn augment_args(command: Command) -> Command {
        command.args(KEYS.iter().map(|key| {
            let parse = |text: &str| {
                key.parse(text)
                    .ok_or_else(|| format!("write {}", key.expected))
            };
            let flag = Arg::new(key.name).long(key.name).help(key.about);
            flag.value_name(key.placeholder).value_parser(parse)
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for BudgetFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |key: &Key| matches.get_one(key.name).cloned();
        Ok(Self(KEYS.iter().filter_map(given).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        self.0.extend(Self::from_arg_matches(matches)?.0);
        Ok(())
    }
}

fn seconds(text: &str) -> Result<Seconds, String> {
    text.parse::<f64>()
        .map_err(|_| "write a number of seconds")?
        .try_into()
}

fn size(text: &str) -> Result<u64, &'static str> {
    let bytes = parse_size::Config::new()
        .with_binary()
        .parse_size(text)
        .ok();
    bytes
        .filter(|&bytes| bytes > 0)
        .ok_or("write a size such as 512M or 8G")
}

fn setting(text: &str) -> Result<(String, String), &'static str> {
    if text.contains(char::is_control) {
        return Err("a setting cannot hold a line break or another control character");
    }
    let pair = text.split_once('=').filter(|(key, _)| !key.is_empty());
    let (key, value) = pair.ok_or("write KEY=VALUE")?;
    Ok((key.to_owned(), value.to_owned()))
}
