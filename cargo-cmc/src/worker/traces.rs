//! Telling a behaviour, and running a saved one.

use cmc_engine::replay::{Origin, ReplayFile, Replayed};
use cmc_engine::{Action, Limits, Report, Setup, Violation};
use cmc_trace::{Layouts, Story};
use serde::{Deserialize, Serialize};

use super::{Host, Task};

/// Tells a violation that has a trace, and makes its replay file.
#[derive(Serialize, Deserialize)]
pub struct TellViolation {
    pub model: String,
    pub setup: Setup,
    pub origin: Origin,
    pub violation: Violation,
}

impl Task for TellViolation {
    const NAME: &'static str = "tell-violation";
    type Answer = (Story, ReplayFile, Violation);

    fn perform(self, host: &Host) -> Result<Self::Answer, String> {
        let run = host.run(&self.model, &self.setup)?;
        let mut violation = self.violation;
        // Only a walk has a seed, and it wanders.
        if violation.seed.is_some() {
            violation = host.with_controls(&self.model, &run, |it| {
                cmc_engine::shrink(&run, &violation, it)
            });
        }
        let story = Story::of_violation(&run, &Layouts::read(host.library(), &run), &violation);
        let file = ReplayFile::of_violation(&run, self.origin, &violation);
        Ok((story, file.ok_or("the violation has no trace")?, violation))
    }
}

/// Tells a behaviour in which nothing fails.
#[derive(Serialize, Deserialize)]
pub struct Tell {
    pub model: String,
    pub setup: Setup,
    pub trace: Vec<Action>,
}

impl Task for Tell {
    const NAME: &'static str = "tell";
    type Answer = Story;

    fn perform(self, host: &Host) -> Result<Story, String> {
        let run = host.run(&self.model, &self.setup)?;
        Ok(Story::tell(
            &run,
            &Layouts::read(host.library(), &run),
            &self.trace,
        ))
    }
}

/// Runs a saved behaviour and, where it cannot go on, every continuation.
#[derive(Serialize, Deserialize)]
pub struct Replay {
    pub model: String,
    pub setup: Setup,
    pub file: ReplayFile,
    pub limits: Limits,
}

impl Task for Replay {
    const NAME: &'static str = "replay";
    type Answer = Replayed;

    fn perform(self, host: &Host) -> Result<Replayed, String> {
        let run = host.run(&self.model, &self.setup)?;
        host.with_controls(&self.model, &run, |it| {
            self.file.check(&run, &self.limits, it)
        })
    }
}

/// Runs a saved behaviour, and nothing else.
#[derive(Serialize, Deserialize)]
pub struct ReplayExactly {
    pub model: String,
    pub file: ReplayFile,
}

impl Task for ReplayExactly {
    const NAME: &'static str = "replay-exactly";
    type Answer = Report;

    fn perform(self, host: &Host) -> Result<Report, String> {
        let run = host.run(&self.model, &self.file.setup())?;
        Ok(host.with_controls(&self.model, &run, |it| self.file.check_exactly(&run, it)))
    }
}
