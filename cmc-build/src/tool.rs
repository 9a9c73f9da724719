//! Running compilers and other programs.

use std::collections::BTreeSet;
use std::process::{Command, Output, Stdio};
use std::sync::{Mutex, MutexGuard};

use crate::{Error, Result};

/// Set while `cargo cmc` runs, so that no build script under it runs the gates again.
pub(crate) const GATES_RUNNING: &str = "CMC_GATES_RUNNING";

/// The variables through which a program finds a jobserver.
pub(crate) const JOBSERVER_VARIABLES: [&str; 3] = ["CARGO_MAKEFLAGS", "MAKEFLAGS", "MFLAGS"];

static RUNNING: Mutex<BTreeSet<u32>> = Mutex::new(BTreeSet::new());

/// The process ids of the programs that are running now, for a caller that must stop them.
pub fn running() -> MutexGuard<'static, BTreeSet<u32>> {
    RUNNING.lock().unwrap_or_else(|it| it.into_inner())
}

/// `cargo SUBCOMMAND`, with the Cargo that started this program if one did.
pub fn cargo(subcommand: &str) -> Command {
    let mut command = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    command.arg(subcommand).env(GATES_RUNNING, "1");
    command
}

/// Runs a program to its end, with no input, whatever its exit status.
pub fn output(command: &mut Command) -> Result<Output> {
    command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let output = command.spawn().and_then(|child| {
        let id = child.id();
        running().insert(id);
        let output = child.wait_with_output();
        running().remove(&id);
        output
    });
    output.map_err(|cause| {
        let program = command.get_program().display();
        Error::new(format!("cannot run `{program}`: {cause}"))
    })
}

/// Runs a program that must succeed, and returns its standard output.
///
/// `goal` completes the sentence "could not ...".
pub fn run(command: &mut Command, goal: &str) -> Result<Vec<u8>> {
    let output = output(command)?;
    if output.status.success() {
        Ok(output.stdout)
    } else {
        Err(failure(command, &output, goal))
    }
}

/// The error for a program that failed, with what it said.
pub fn failure(command: &Command, output: &Output, goal: &str) -> Error {
    const MOST_LINES: usize = 60;
    let program = command.get_program().display();
    let said = [&output.stderr, &output.stdout].map(|bytes| String::from_utf8_lossy(bytes));
    match said.iter().find(|text| !text.trim().is_empty()) {
        Some(text) => {
            let lines: Vec<_> = text.trim_end().lines().take(MOST_LINES).collect();
            Error::new(format!("could not {goal}\n{}", lines.join("\n")))
        }
        None => Error::new(format!(
            "could not {goal}: `{program}` failed without a message ({})",
            output.status
        ))
        .with_help(format!("run it by hand to see why: {command:?}")),
    }
}
