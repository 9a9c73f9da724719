//! A replicated key-value store: the glue around the Raft core in `src/core`, and a client for it.

use std::net::SocketAddr;
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Parser;

use wire::Request;

mod client;
mod clock;
mod disk;
mod links;
mod raft;
mod server;
mod store;
mod wire;

/// A key-value store that survives the loss of any minority of its nodes
#[derive(Parser)]
struct Options {
    /// Every node's address, in the same order for all
    #[arg(long, env = "RAFT_NODES", value_delimiter = ',', required = true)]
    nodes: Vec<SocketAddr>,
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Run one node
    Serve {
        /// This node's position among the addresses, from 0
        id: usize,
        /// The file that holds its log
        log: PathBuf,
        /// The most entries in the log; the same for all nodes, and it may be raised later
        #[arg(long, default_value_t = 1 << 20, value_parser = clap::value_parser!(u32).range(16..=1 << 30))]
        capacity: u32,
    },
    #[command(flatten)]
    Ask(Request),
}

fn main() -> Result<()> {
    let Options { nodes, command } = Options::parse();
    match command {
        Command::Serve { id, log, capacity } => match server::serve(id, &nodes, &log, capacity)? {},
        Command::Ask(request) => match client::ask(&nodes, &request)? {
            Some(text) => println!("{text}"),
            None if matches!(request, Request::Get { .. }) => bail!("no such key"),
            None => {}
        },
    }
    Ok(())
}
