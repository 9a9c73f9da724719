//! The command line.

mod gate_flags;
mod options;
mod overrides;
mod repeat;
mod search_flags;

use std::ffi::OsString;

use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser};

pub use gate_flags::{CheckFlags, Sharding};
pub use options::{MessageFormat, Options, When};
pub use overrides::Overrides;
pub use repeat::Repeat;
pub use search_flags::SearchFlags;

use crate::commands::{Command, check};
use crate::status::Status;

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

/// Parses the arguments, or prints the help or the error and gives the status to exit with.
pub fn parse(args: impl Iterator<Item = OsString>) -> Result<(Cli, Repeat), Status> {
    let mut args: Vec<_> = args.collect();
    // Cargo runs `cargo-cmc cmc ARGS`.
    if args.get(1).is_some_and(|word| word == "cmc") {
        args.remove(1);
    }
    let mut command = Cli::command();
    let parsed = command.try_get_matches_from_mut(args).and_then(|matches| {
        refuse_stray_flags(&mut command, &matches)?;
        Ok((
            Cli::from_arg_matches(&matches)?,
            Repeat::new(&command, &matches),
        ))
    });
    parsed.map_err(|error| {
        let _ = error.print();
        if error.use_stderr() {
            Status::Error
        } else {
            Status::Pass
        }
    })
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
