//! `cargo cmc mutants`: the mistakes that the checks would miss.

use crate::cli::{MUTATED, Overrides, SearchFlags, Sharding};
use crate::gates::Request;
use crate::gates::mutants::{self, Filters, Mode};
use crate::plan::{Selection, Wanted};
use crate::session::Session;
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Args {
    /// Name the mutants, and run none
    #[arg(long)]
    list: bool,
    /// With --list, show each one's diff
    #[arg(long, requires = "list")]
    diff: bool,
    #[command(flatten)]
    sharding: Sharding,
    /// Run only this check on each mutant
    #[arg(long, value_name = "NAME", help_heading = MUTATED)]
    check: Vec<String>,
    /// Also run the checks that say `slow = true`
    #[arg(long, help_heading = MUTATED)]
    include_slow: bool,
    #[command(flatten)]
    filters: Filters,
    #[command(flatten)]
    overrides: Overrides,
}

pub fn run(session: &Session, args: &Args) -> miette::Result<()> {
    let request = Request {
        selection: Selection {
            checks: Wanted::new(&args.check, args.include_slow),
            bugs: Wanted::None,
        },
        overrides: &args.overrides,
        search: &SearchFlags::default(),
        partition: args.sharding.partition(),
        lcov: None,
        suggest: false,
    };
    let mode = match (args.list, args.diff) {
        (false, _) => Mode::Run,
        (true, false) => Mode::List,
        (true, true) => Mode::ListWithDiffs,
    };
    let workspace = Workspace::open(session)?;
    Ok(mutants::run(
        session,
        &workspace,
        &request,
        &args.filters,
        mode,
    )?)
}
