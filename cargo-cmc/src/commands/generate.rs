//! `cargo cmc generate`: files that follow from the command line's and the manifest's definitions.

use std::path::PathBuf;

use clap::CommandFactory;
use cmc_build::{Error, files};
use miette::IntoDiagnostic;

use super::Cli;
use crate::session::Session;

#[derive(clap::Subcommand)]
pub enum Args {
    /// Print the completion script for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Write a man page for each command
    Man {
        /// The folder to write them to
        dir: PathBuf,
    },
    /// Print the JSON Schema of [package.metadata.cmc]
    Schema,
}

pub fn run(session: &Session, args: &Args) -> miette::Result<()> {
    match args {
        Args::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Cli::command(), "cargo-cmc", &mut script);
            session
                .shell
                .data_out(String::from_utf8_lossy(&script).trim_end());
        }
        Args::Man { dir } => {
            files::create_dir(dir)?;
            clap_mangen::generate_to(Cli::command(), dir).map_err(Error::io("write to", dir))?;
        }
        Args::Schema => {
            let schema = serde_json::to_string_pretty(&cmc_build::manifest::schema());
            session.shell.data_out(&schema.into_diagnostic()?);
        }
    }
    Ok(())
}
