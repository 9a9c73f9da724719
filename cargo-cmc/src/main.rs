//! `cargo cmc`: selects what to check, builds it, runs the gates and reports.
//!
//! Data flows one way: `cli`, `workspace`, `cores`, `gates`, `report`. User code runs only in
//! the child processes of `worker`.

mod cli;
mod commands;
mod cores;
mod gates;
mod interrupt;
mod jobs;
mod laws;
mod partition;
mod plan;
mod report;
mod scaffold;
mod session;
mod shell;
mod status;
mod worker;
mod workspace;

use std::process::ExitCode;

use session::Session;

fn main() -> ExitCode {
    worker::serve_if_child();
    let inherited = jobs::inherit();
    let (cli, repeat) = match cli::parse(std::env::args_os()) {
        Ok(parsed) => parsed,
        Err(status) => return status.into(),
    };
    let session = Session::new(cli.options, repeat, inherited);
    let result = interrupt::catch().and_then(|()| commands::run(&session, cli.command, cli.gates));
    let status = session.finish(result);
    // This gives a calling `make` its jobs back, which death by a signal would not.
    drop(session);
    interrupt::exit_by_signal();
    status.into()
}
