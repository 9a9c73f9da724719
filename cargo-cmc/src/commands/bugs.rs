//! `cargo cmc bugs`: the planted bugs.

use crate::cli::{Overrides, SearchFlags, Sharding};
use crate::gates::Request;
use crate::plan::{Selection, Wanted};
use crate::session::Session;
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Args {
    /// The bugs or broken laws to catch [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Also require a counterexample of each imported law that is marked broken
    #[arg(long, conflicts_with = "suggest")]
    laws: bool,
    /// Print the smallest budgets that catch each bug, as manifest lines
    #[arg(long, conflicts_with_all = ["clients", "crashes", "drops", "dups"])]
    suggest: bool,
    #[command(flatten)]
    sharding: Sharding,
    #[command(flatten)]
    overrides: Overrides,
}

pub fn run(session: &Session, args: &Args) -> miette::Result<()> {
    let request = Request {
        selection: Selection {
            checks: Wanted::None,
            bugs: Wanted::new(&args.names, true),
        },
        overrides: &args.overrides,
        search: &SearchFlags::default(),
        partition: args.sharding.partition(),
        lcov: None,
        suggest: args.suggest,
    };
    Ok(super::with_laws::run(
        session,
        &Workspace::open(session)?,
        request,
        args.laws,
    )?)
}
