//! The tasks of `cargo cmc mutants`.

mod record;
mod trial;

use std::fs::File;
use std::path::PathBuf;

use cmc_engine::replay::ReplayFile;
use cmc_engine::{Action, Controls, Engine, Limits, Report, Run, Search, Setup, Verdict};
use memmap2::Mmap;
use serde::{Deserialize, Serialize};

pub use record::{Baseline, Parts, Record, Survey};
pub use trial::{Fate, Trial, TryMutant};

use super::{Host, Task};

/// A check or a committed replay: something that could catch a mutant.
#[derive(Clone, Serialize, Deserialize)]
pub struct Test {
    pub name: String,
    pub model: String,
    pub setup: Setup,
    pub work: Work,
    pub limits: Limits,
    /// The file with each different call that it makes into the shipping code.
    pub recording: PathBuf,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Work {
    Search(Search),
    Replay(Box<ReplayFile>),
}

impl Work {
    fn perform(&self, run: &Run, limits: &Limits, controls: Controls) -> Result<Report, String> {
        let report = match self {
            Self::Search(search) => cmc_engine::check(run, search, limits, controls),
            Self::Replay(file) => file.check(run, limits, controls)?.report,
        };
        match report.verdict {
            Verdict::Error(reason) => Err(reason),
            _ => Ok(report),
        }
    }
}

impl Test {
    fn map_recording(&self) -> Result<Mmap, String> {
        // SAFETY: the command wrote the file before this task began, and has the folder locked.
        let map = File::open(&self.recording).and_then(|file| unsafe { Mmap::map(&file) });
        map.map_err(|cause| format!("cannot read `{}`: {cause}", self.recording.display()))
    }
}

/// Finds the shortest way to a step in which a mutant differs from its twin, which is here the
/// shipping code.
#[derive(Serialize, Deserialize)]
pub struct FirstDifference(pub Test);

#[derive(Serialize, Deserialize)]
pub enum Difference {
    After(Vec<Action>),
    None,
    /// A limit came first.
    Unknown,
}

impl Task for FirstDifference {
    const NAME: &'static str = "first-difference";
    type Answer = Difference;

    fn perform(self, host: &Host) -> Result<Difference, String> {
        let Test {
            model,
            setup,
            mut work,
            mut limits,
            ..
        } = self.0;
        if let Work::Search(Search::Exhaustive(engine @ Engine::Auto)) = &mut work {
            *engine = Engine::Explicit;
        }
        limits.workers = Some(std::num::NonZeroUsize::MIN);
        let run = host.run_unscanned(&model, &setup)?;
        let report = host.with_controls(&model, &run, |controls| {
            let compares_mutant = host.programs.mutant.is_some();
            work.perform(
                &run,
                &limits,
                Controls {
                    compares_mutant,
                    ..controls
                },
            )
        })?;
        Ok(match report.verdict {
            Verdict::Pass => Difference::None,
            Verdict::Violation(violation) => violation
                .trace
                .map_or(Difference::Unknown, Difference::After),
            _ => Difference::Unknown,
        })
    }
}
