//! One module for each subcommand. A command reports through `Session::emit`, and an error that
//! it returns is status 3.

mod bugs;
pub mod check;
mod generate;
mod import_svcomp;
mod list;
mod merge;
mod new;
mod purity;
mod replay;
mod with_laws;

use clap::Subcommand;

use crate::session::Session;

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
        Some(Command::Replay(args)) => replay::run(session, &args),
        Some(Command::List(args)) => list::run(session, &args),
        Some(Command::Merge(args)) => merge::run(session, &args),
        Some(Command::Generate(args)) => generate::run(session, &args),
    }
}
