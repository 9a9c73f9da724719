//! What every command works with.

use std::process::Command;

use crate::cli::{Options, Repeat};
use crate::jobs::Jobs;
use crate::report::{Event, Reason, Reporter};
use crate::shell::Shell;
use crate::status::Status;

/// One run of the program.
pub struct Session {
    pub options: Options,
    pub repeat: Repeat,
    pub shell: Shell,
    pub jobs: Jobs,
    pub reporter: Reporter,
}

impl Session {
    pub fn new(options: Options, repeat: Repeat, jobserver: Option<jobserver::Client>) -> Self {
        Self {
            shell: Shell::new(&options),
            jobs: Jobs::new(options.jobs, jobserver),
            reporter: Reporter::new(&options),
            options,
            repeat,
        }
    }

    /// Reports a result. The worst of them is the exit status.
    pub fn emit(&self, event: Event) {
        self.reporter.emit(&self.shell, event);
    }

    /// `cargo SUBCOMMAND`, with the user's `--locked`, `--offline`, `--frozen` and `-j`.
    pub fn cargo(&self, subcommand: &str) -> Command {
        let mut command = cmc_build::tool::cargo(subcommand);
        command.args(self.cargo_flags());
        self.jobs.configure(&mut command);
        command
    }

    /// Those of `--locked`, `--offline` and `--frozen` that the user gave.
    pub fn cargo_flags(&self) -> impl Iterator<Item = &'static str> {
        let flags = [
            ("--locked", self.options.locked),
            ("--offline", self.options.offline),
            ("--frozen", self.options.frozen),
        ];
        flags
            .into_iter()
            .filter_map(|(flag, given)| given.then_some(flag))
    }

    /// Ends the run. An error that stopped the command is status 3.
    pub fn finish(&self, result: miette::Result<()>) -> Status {
        if let Err(error) = result {
            self.emit(Event::error(Reason::Error, "", "", &*error));
        }
        self.reporter.finish(&self.shell)
    }
}
