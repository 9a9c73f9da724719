//! The command line, with one module for each subcommand. A command reports through
//! `Session::emit`, and an error that it returns is status 3.

mod bugs;
mod check;
mod generate;
mod import_svcomp;
mod list;
mod merge;
mod mutants;
mod new;
mod purity;
mod replay;
mod with_laws;

use std::ffi::OsString;

use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::cli::{Options, Repeat};
use crate::session::Session;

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

#[derive(Subcommand)]
pub enum Command {
    /// Create a package with a core, its glue, its model and a planted bug
    New(new::NewArgs),
    /// Add a core, its model and a planted bug to an existing package or C project
    Init(new::InitArgs),
    /// Turn SV-COMP tasks into laws, or compare the laws with the tasks' verdicts
    ImportSvcomp(import_svcomp::Args),
    /// Search each check with the determinism gate on, then run the committed replays
    Check(check::Args),
    /// Scan each core, or the given files, for anything that a pure function cannot do
    Purity(purity::Args),
    /// Require each planted bug to be caught
    Bugs(bugs::Args),
    /// Plant many small mistakes, and show those that the checks miss
    Mutants(mutants::Args),
    /// Run a saved trace through the real code, printing every state
    Replay(replay::Args),
    /// List the cores, checks and bugs that would run
    List(list::Args),
    /// Give one verdict from the JSON of every shard
    Merge(merge::Args),
    /// Print shell completions or the manifest's JSON Schema, or write the man pages
    #[command(subcommand)]
    Generate(generate::Args),
}

pub fn run(session: &Session, command: Option<Command>, gates: check::Flags) -> miette::Result<()> {
    match command {
        None => check::every_gate(session, gates),
        Some(Command::New(args)) => new::new(session, &args),
        Some(Command::Init(args)) => new::init(session, &args),
        Some(Command::ImportSvcomp(args)) => import_svcomp::run(session, args),
        Some(Command::Check(args)) => check::run(session, &args),
        Some(Command::Purity(args)) => purity::run(session, &args),
        Some(Command::Bugs(args)) => bugs::run(session, &args),
        Some(Command::Mutants(args)) => mutants::run(session, &args),
        Some(Command::Replay(args)) => replay::run(session, &args),
        Some(Command::List(args)) => list::run(session, &args),
        Some(Command::Merge(args)) => merge::run(session, &args),
        Some(Command::Generate(args)) => generate::run(session, &args),
    }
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
