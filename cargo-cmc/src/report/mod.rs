//! One stream of results, and the reporters that it feeds.

mod event;
mod github;
mod junit;
mod summary;
mod terminal;

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard};
use std::time::Instant;

use serde::Serialize;

pub use event::{Event, Reason, Trace};
pub use summary::{Shard, Summary};

use crate::cli::{MessageFormat, Options};
use crate::interrupt;
use crate::partition::Partition;
use crate::shell::{self, Shell};
use crate::status::Status;

/// The name of the coverage file in the output folder, where `--coverage` names no other.
pub const DEFAULT_LCOV: &str = "lcov.info";

/// Prints events as they come, and writes the files at the end.
pub struct Reporter {
    json: bool,
    junit: Option<PathBuf>,
    github: bool,
    started: Instant,
    record: Mutex<Record>,
}

#[derive(Default)]
struct Record {
    events: Vec<Event>,
    shard: Option<Shard>,
    several_packages: bool,
}

impl Reporter {
    pub fn new(options: &Options) -> Self {
        Self {
            json: options.message_format == MessageFormat::Json,
            junit: options.junit.clone(),
            github: github::is_wanted(options.github),
            started: Instant::now(),
            record: Mutex::default(),
        }
    }

    pub fn is_json(&self) -> bool {
        self.json
    }

    /// Says which part of which plan this run is, for `merge`.
    pub fn set_shard(&self, shard: Shard) {
        self.record().shard = Some(shard);
    }

    /// Adds more work, told by `text`, to the plan that this run is part of.
    pub fn add_to_shard(&self, partition: Partition, text: &str) {
        let shard = &mut self.record().shard;
        let before = shard.take().map(|shard| shard.plan).unwrap_or_default();
        let plan = cmc_build::files::sha256(before + text);
        *shard = Some(Shard { partition, plan });
    }

    /// Has each line name its package.
    pub fn set_several_packages(&self, several: bool) {
        self.record().several_packages = several;
    }

    pub fn emit(&self, shell: &Shell, mut event: Event) {
        // JSON has no way to write a name that is not UTF-8.
        event.file = event.file.map(|it| it.display().to_string().into());
        let mut record = self.record();
        terminal::print(shell, &event, record.several_packages, self.json);
        if self.json {
            print_json(shell, &event);
        }
        record.events.push(event);
    }

    /// The worst status so far.
    pub fn status(&self) -> Status {
        self.record()
            .events
            .iter()
            .map(|event| event.status)
            .max()
            .unwrap_or(Status::Pass)
    }

    /// Writes the files and the summary, and returns the status of the whole run.
    pub fn finish(&self, shell: &Shell) -> Status {
        let Record {
            mut events, shard, ..
        } = std::mem::take(&mut *self.record());
        events.sort_by_cached_key(|it| (it.reason, it.package.clone(), it.name.clone()));
        let mut summary = Summary::of(&events, shard, self.started.elapsed());
        if interrupt::requested() {
            summary.worsen(Status::Incomplete);
        }

        let mut written = Vec::new();
        if self.github {
            github::annotate(shell, &events, self.json);
            written.push(github::append_step_summary(&events, &summary));
        }
        if let Some(path) = &self.junit {
            written.push(junit::write(path, &events, &summary));
        }
        for error in written.into_iter().filter_map(Result::err) {
            shell.err(shell::render(&error));
            summary.worsen(Status::Error);
        }
        if self.json {
            print_json(shell, &summary);
        }
        if let Some(cause) = shell.stdout_failure() {
            shell.error(format_args!("cannot write to stdout: {cause}"));
            summary.worsen(Status::Error);
        }
        terminal::print_summary(shell, &events, &summary);
        summary.status
    }

    fn record(&self) -> MutexGuard<'_, Record> {
        self.record.lock().unwrap_or_else(|it| it.into_inner())
    }
}

/// Writes one line of the JSON stream.
pub fn print_json(shell: &Shell, object: &impl Serialize) {
    match serde_json::to_string(object) {
        // A GitHub runner would take `##[` for the start of a command.
        Ok(line) => shell.data_out(&line.replace("##[", r"#\u0023[")),
        Err(cause) => shell.error(format_args!("cannot write JSON: {cause}")),
    }
}
