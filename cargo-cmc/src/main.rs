//! `cargo cmc`: selects what to check, builds it, runs the gates and reports.
//!
//! Data flows one way: `cli`, `workspace`, `cores`, `gates`, `report`. User code runs only in
//! the child processes of `worker`.

mod cli;
mod commands;
mod cores;
mod earlier_reports;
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

use cli::{Repeat, ReportFlags};
use report::Event;
use session::Session;

fn main() -> ExitCode {
    worker::serve_if_child();
    let inherited = jobs::inherit();
    let caught = interrupt::catch();
    let args: Vec<_> = std::env::args_os().collect();
    let reports = ReportFlags::find(&args);
    let (options, repeat, work) = match commands::parse(args) {
        Ok((cli, repeat)) => (cli.options, repeat, Ok((cli.command, cli.gates))),
        Err(error) => (reports.options, Repeat::default(), Err(error)),
    };
    let session = Session::new(options, repeat, inherited);
    earlier_reports::discard_all(&session, reports.checks.lcov());
    let result = match work {
        Ok((command, gates)) => caught.and_then(|()| commands::run(&session, command, gates)),
        Err(help) if !help.use_stderr() => {
            let _ = help.print();
            return ExitCode::SUCCESS;
        }
        Err(mistake) => {
            session.emit(Event::usage_error(&mistake));
            Ok(())
        }
    };
    let status = session.finish(result);
    // This gives a calling `make` its jobs back, which death by a signal would not.
    drop(session);
    interrupt::exit_by_signal();
    status.into()
}
