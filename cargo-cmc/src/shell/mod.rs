//! The terminal: status lines on stderr in Cargo's form, and data on stdout.

mod diagnostic;
mod lines;
mod progress;

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::OnceLock;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use anstream::{AutoStream, ColorChoice};
use anstyle::Style;
use clap_cargo::style::{ERROR, GOOD, NOTE, WARN};

pub use diagnostic::render;
pub use progress::Activity;

use crate::cli::{Options, When};
use crate::interrupt;

/// All output goes through this, a whole line at a time, from any thread.
pub struct Shell {
    quiet: bool,
    verbose: bool,
    progress: progress::Progress,
    stdout_failure: OnceLock<io::Error>,
}

impl Shell {
    pub fn new(options: &Options) -> Self {
        match options.color {
            When::Auto => {}
            When::Always => ColorChoice::Always.write_global(),
            When::Never => ColorChoice::Never.write_global(),
        }
        Self {
            quiet: options.quiet,
            verbose: options.verbose > 0,
            progress: progress::Progress::new(options.quiet),
            stdout_failure: OnceLock::new(),
        }
    }

    pub fn is_quiet(&self) -> bool {
        self.quiet
    }

    pub fn is_verbose(&self) -> bool {
        self.verbose
    }

    /// A line that starts with a green verb. Not printed under `-q`.
    pub fn status(&self, verb: &str, message: impl Display) {
        if !self.quiet {
            self.verb(GOOD, verb, message);
        }
    }

    /// A line that starts with a verb, even under `-q`.
    pub fn verb(&self, style: Style, verb: &str, message: impl Display) {
        self.err(format_args!("{style}{verb:>12}{style:#} {message}"));
    }

    pub fn note(&self, message: impl Display) {
        if !self.quiet {
            self.err(format_args!("{NOTE}note{NOTE:#}: {message}"));
        }
    }

    pub fn warn(&self, message: impl Display) {
        if !self.quiet {
            self.err(format_args!("{WARN}warning{WARN:#}: {message}"));
        }
    }

    pub fn error(&self, message: impl Display) {
        self.err(format_args!("{ERROR}error{ERROR:#}: {message}"));
    }

    /// Writes lines for a person to stderr. Styles in them are removed where colour is off.
    pub fn err(&self, text: impl Display) {
        let styled = AutoStream::choice(&io::stderr()) != ColorChoice::Never;
        self.on_stderr(|stderr| lines::write(stderr, styled, text));
    }

    /// The same, to stdout. If that fails, the run stops.
    pub fn out(&self, text: impl Display) {
        let styled = AutoStream::choice(&io::stdout()) != ColorChoice::Never;
        self.on_stdout(|stdout| lines::write(stdout, styled, text));
    }

    /// Writes a line for a program to stderr, exactly as it is.
    pub fn data_err(&self, line: &str) {
        self.on_stderr(|stderr| stderr.write_all(format!("{line}\n").as_bytes()));
    }

    /// The same, to stdout. If that fails, the run stops.
    pub fn data_out(&self, line: &str) {
        self.on_stdout(|stdout| writeln!(stdout, "{line}").and_then(|()| stdout.flush()));
    }

    fn on_stderr(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) {
        let written = self.progress.suspend(|| write(&mut io::stderr().lock()));
        if written.is_err_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe) {
            interrupt::request();
        }
    }

    fn on_stdout(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) {
        if let Err(cause) = self.progress.suspend(|| write(&mut io::stdout().lock())) {
            let _ = self.stdout_failure.set(cause);
            interrupt::request();
        }
    }

    /// Why data was lost, unless the reader just left.
    pub fn stdout_failure(&self) -> Option<&io::Error> {
        self.stdout_failure
            .get()
            .filter(|cause| cause.kind() != io::ErrorKind::BrokenPipe)
    }

    /// Shows that something long is under way, until the result is dropped.
    pub fn activity(&self, verb: &'static str, name: &str) -> Activity<'_> {
        Activity::new(self, verb, name)
    }

    /// Does work that cannot tell how far it has come, and shows how long it has taken.
    pub fn while_busy<R>(&self, verb: &'static str, name: &str, work: impl FnOnce() -> R) -> R {
        let (working, done) = mpsc::channel::<()>();
        thread::scope(|scope| {
            scope.spawn(move || {
                let (activity, started) = (self.activity(verb, name), Instant::now());
                while done.recv_timeout(Duration::from_millis(500))
                    == Err(RecvTimeoutError::Timeout)
                {
                    activity.update(format_args!("{}s", started.elapsed().as_secs()));
                }
            });
            let _working = working;
            work()
        })
    }
}

/// A count with its thousands set apart.
pub fn thousands(count: impl Into<u128>) -> String {
    let digits = count.into().to_string();
    let groups = digits
        .as_bytes()
        .rchunks(3)
        .rev()
        .map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(",")
}

/// A count with its noun: "1 crash", "2 crashes".
pub fn counted(count: impl TryInto<u128>, noun: &str) -> String {
    match count.try_into().unwrap_or_default() {
        1 => format!("1 {noun}"),
        count if noun.ends_with("sh") => format!("{} {noun}es", thousands(count)),
        count => format!("{} {noun}s", thousands(count)),
    }
}

/// Text from a core, with whatever could steer a terminal spelt out.
pub fn printable(text: &str) -> String {
    let spell = |c: char| match c {
        '\n' | '\t' => c.to_string(),
        _ if c.is_control() => c.escape_default().to_string(),
        _ => c.to_string(),
    };
    text.chars().map(spell).collect()
}
