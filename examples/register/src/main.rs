//! A replicated register: the glue around `register-core`, and a client for it.

use std::net::SocketAddr;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::Parser;
use register_core::{MAX_VALUE, Reply, Request};

mod client;
mod log;
mod server;

/// A string, kept safe on several machines
#[derive(Parser)]
enum Command {
    /// Run one replica
    Serve {
        /// This replica's position among the addresses, from 0
        #[arg(long)]
        id: u8,
        /// The file that holds its state
        #[arg(long)]
        log: PathBuf,
        /// Every replica's address, in the same order for all
        #[arg(required = true, num_args = 1..=8)]
        replicas: Vec<SocketAddr>,
    },
    /// Print the value
    Read {
        /// Any replica's address
        replica: SocketAddr,
    },
    /// Change the value
    Write {
        /// Any replica's address
        replica: SocketAddr,
        /// The new value
        value: String,
    },
}

fn main() -> Result<()> {
    let (replica, request) = match Command::parse() {
        Command::Serve { id, log, replicas } => return server::serve(id, &log, replicas),
        Command::Read { replica } => (replica, Request::Read),
        Command::Write { replica, value } => {
            ensure!(
                value.len() <= MAX_VALUE,
                "a value has at most {MAX_VALUE} bytes"
            );
            (replica, Request::Write(value))
        }
    };
    match client::ask(replica, &request)? {
        Reply::Value(value) => println!("{value}"),
        Reply::Written => {}
        Reply::Refused => bail!("{replica} is overloaded, and did nothing"),
        Reply::Unknown => bail!("{replica} is overloaded, so a write may or may not take effect"),
    }
    Ok(())
}
