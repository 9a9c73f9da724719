//! The command line.

mod gate_flags;
mod options;
mod overrides;
mod repeat;
mod report_flags;
mod search_flags;

use std::ffi::OsString;

use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser};

pub use gate_flags::{CheckFlags, Sharding};
pub use options::{MessageFormat, Options, When};
pub use overrides::Overrides;
pub use repeat::Repeat;
pub use report_flags::ReportFlags;
pub use search_flags::SearchFlags;

use crate::commands::{Command, check};

const EXIT_STATUS: &str = "Exit status: 0 pass, 1 violation or failed gate, 2 incomplete, \
    3 usage, manifest or build error.";

/// Model-check the C or Rust protocol code that you ship
///
/// With no command, runs every gate: purity, check and bugs.
#[derive(Parser)]
#[command(name = "cargo-cmc", bin_name = "cargo cmc", version, after_help = EXIT_STATUS)]
#[command(styles = clap_cargo::style::CLAP_STYLING, args_override_self = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub gates: check::Flags,
    #[command(flatten)]
    pub options: Options,
}

/// Parses the arguments. A request for help or the version is an error too, as in clap.
pub fn parse(mut args: Vec<OsString>) -> Result<(Cli, Repeat), clap::Error> {
    // Cargo runs `cargo-cmc cmc ARGS`.
    if args.get(1).is_some_and(|word| word == "cmc") {
        args.remove(1);
    }
    let mut command = Cli::command();
    let matches = command.try_get_matches_from_mut(args)?;
    refuse_stray_flags(&mut command, &matches)?;
    Ok((
        Cli::from_arg_matches(&matches)?,
        Repeat::new(&command, &matches),
    ))
}

/// A budget typed before the subcommand would be dropped without a word.
fn refuse_stray_flags(
    command: &mut clap::Command,
    matches: &ArgMatches,
) -> Result<(), clap::Error> {
    let typed = |id: &clap::Id| matches.value_source(id.as_str()) == Some(ValueSource::CommandLine);
    let stray = (command.get_arguments())
        .filter(|arg| !arg.is_global_set() && matches.ids().any(|id| id == arg.get_id()))
        .find(|arg| typed(arg.get_id()))
        .and_then(|arg| arg.get_long());
    match (stray, matches.subcommand_name()) {
        (Some(flag), Some(name)) => {
            let message = format!("`--{flag}` must come after `{name}`");
            Err(command.error(ErrorKind::ArgumentConflict, message))
        }
        _ => Ok(()),
    }
}
