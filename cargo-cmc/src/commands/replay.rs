//! `cargo cmc replay`: one saved trace, through the real code.

use std::path::PathBuf;

use crate::cli::Overrides;
use crate::gates::replays::{self, Flags};
use crate::session::Session;

#[derive(clap::Args)]
pub struct Args {
    /// A replay file: ours, libcmc's, or a law's counterexample
    #[arg(value_name = "FILE")]
    file: PathBuf,
    /// Run it on the variant with this bug planted
    #[arg(long, value_name = "NAME")]
    bug: Option<String>,
    /// Check these properties in place of the file's
    #[arg(long, alias = "inv", value_name = "NAME", value_delimiter = ',')]
    prop: Vec<String>,
    /// Also save a violation's replay file here
    #[arg(long, value_name = "FILE")]
    trace_out: Option<PathBuf>,
    #[command(flatten)]
    overrides: Overrides,
}

pub fn run(session: &Session, args: &Args) -> miette::Result<()> {
    let flags = Flags {
        overrides: &args.overrides,
        check: None,
        bug: args.bug.as_deref(),
        properties: &args.prop,
        trace_out: args.trace_out.as_deref(),
    };
    replays::run_one(session, &args.file, flags)
}
