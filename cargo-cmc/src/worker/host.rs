//! What a task has to work with.

use std::path::Path;
use std::sync::atomic::AtomicBool;

use cmc_engine::{Controls, Limits, Progress, Report, Run, Search, Setup, Twin};

use super::load::Models;
use super::twin::TwinProcess;
use super::{Programs, purity};

/// A loaded library, in a worker.
pub struct Host<'a> {
    pub(super) programs: &'a Programs,
    pub(super) models: &'a Models,
    stop: &'a AtomicBool,
    progress: &'a (dyn Fn(&Progress) + Sync),
}

impl<'a> Host<'a> {
    pub(super) fn new(
        programs: &'a Programs,
        models: &'a Models,
        stop: &'a AtomicBool,
        progress: &'a (dyn Fn(&Progress) + Sync),
    ) -> Self {
        Self {
            programs,
            models,
            stop,
            progress,
        }
    }

    /// The shared library's file.
    pub fn library(&self) -> &Path {
        &self.programs.library.path
    }

    /// Sets up a model, by its name in the table given to `cmc_main`, unless it is impure.
    pub fn run(&self, model: &str, setup: &Setup) -> Result<Run, String> {
        purity::pure_run(&self.programs.library, self.models, model, setup)
    }

    /// As `run`, for a library that has been found pure, and a search on one worker.
    pub(super) fn run_unscanned(&self, model: &str, setup: &Setup) -> Result<Run, String> {
        let setup = Setup {
            pure_core: true,
            heap: purity::heap_options(&self.programs.library),
            ..setup.clone()
        };
        self.models.run(model, &setup)
    }

    /// Searches a run of `model`, with the twin if there is one, until the command says to stop.
    pub fn search(&self, model: &str, run: &Run, search: &Search, limits: &Limits) -> Report {
        self.with_controls(model, run, |controls| {
            cmc_engine::check(run, search, limits, controls)
        })
    }

    /// Calls `work` with what connects the engine to the twin and to the command.
    pub fn with_controls<R>(&self, model: &str, run: &Run, work: impl FnOnce(Controls) -> R) -> R {
        let twin = self.programs.twin.as_ref();
        let twin =
            twin.map(|library| TwinProcess::new(library, self.programs.mutant, model, run.setup()));
        work(Controls {
            stop: Some(self.stop),
            progress: Some(self.progress),
            twin: twin.as_ref().map(|twin| twin as &dyn Twin),
            ..Controls::default()
        })
    }
}
