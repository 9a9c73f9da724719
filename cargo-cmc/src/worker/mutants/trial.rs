//! Trying to catch one mutant, by the cheapest means first.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::time::Duration;

use cmc_engine::{Controls, Engine, Limit, Limits, PropertyKind, Recording, Report, Run, Search};
use cmc_engine::{Stall, Verdict, has_mutant_run};
use serde::{Deserialize, Serialize};

use super::{Baseline, Parts, Test, Work};
use crate::worker::{Host, Task};

/// Most mutants fail within this many states, or this many steps of a guided simulation.
const QUICK_STATES: u64 = 1 << 12;
const QUICK_STEPS: u64 = 1 << 13;

/// A mutant may have no end of states. So a search gets this many times the baseline's time, and
/// some more: first a little, in case another test is quick to catch it.
const PATIENCE: [(u32, Duration); 2] = [
    (3, Duration::from_millis(250)),
    (20, Duration::from_secs(10)),
];

/// Runs the tests, in their order, until one catches the selected mutant.
#[derive(Serialize, Deserialize)]
pub struct TryMutant(pub Vec<Trial>);

#[derive(Serialize, Deserialize)]
pub struct Trial {
    pub test: Test,
    pub baseline: Baseline,
    /// The calls that come to the mutant's code; `None` if any might.
    pub parts: Option<Parts>,
}

/// Tests are named by their positions.
#[derive(Serialize, Deserialize)]
pub enum Fate {
    /// The model cannot be set up with it.
    Unviable(String),
    Caught {
        test: usize,
        property: String,
    },
    /// A search stopped at a limit or, with none, never came to rest for a quiescent property.
    Incomplete {
        test: usize,
        limit: Option<Limit>,
    },
    /// Every test passes. The recordings of those listed do not show that it behaves alike. Each
    /// has whether it is known to differ.
    Survived(Vec<(usize, bool)>),
}

impl Task for TryMutant {
    const NAME: &'static str = "try-mutant";
    type Answer = Fate;

    fn perform(self, host: &Host) -> Result<Fate, String> {
        match try_all(host, &self.0) {
            Ok(survived) => Ok(survived),
            Err(End::Fate(fate)) => Ok(fate),
            Err(End::Error(reason)) => Err(reason),
        }
    }

    fn without_models(reason: String) -> Result<Fate, String> {
        Ok(Fate::Unviable(reason))
    }
}

/// Why no further test is needed.
enum End {
    Fate(Fate),
    Error(String),
}

impl From<String> for End {
    fn from(reason: String) -> Self {
        Self::Error(reason)
    }
}

fn try_all(host: &Host, trials: &[Trial]) -> Result<Fate, End> {
    let (mut suspects, mut alike) = (Vec::new(), Vec::new());
    let ran_in_main = has_mutant_run();
    for (index, trial) in trials.iter().enumerate() {
        has_mutant_run();
        let run = host.run_unscanned(&trial.test.model, &trial.test.setup);
        let run = run.map_err(|reason| End::Fate(Fate::Unviable(reason)))?;
        // What it does to the set-up, such as the cfg, may change any call.
        let parts = (trial.parts.as_deref()).filter(|_| !ran_in_main && !has_mutant_run());
        let mut attempt = Attempt {
            parts,
            host,
            trial,
            index,
            run,
            differs: false,
        };
        attempt.differs =
            attempt.run.outline() != trial.baseline.outline || !attempt.repeats_recording(false)?;
        // A heap is compared with the original's only where a switch in a step tells them apart.
        let is_told = trial.baseline.is_whole && (parts.is_some() || !attempt.run.has_heap());
        if attempt.differs || !is_told {
            attempt.search_quickly()?;
            suspects.push(attempt);
        } else {
            alike.push(attempt);
        }
    }
    let (mut passed, mut unfinished) = (Vec::new(), Vec::new());
    for attempt in suspects {
        match attempt.search(PATIENCE[0])? {
            Ok(survival) => passed.push(survival),
            Err(_) => unfinished.push(attempt),
        }
    }
    // Only the twin can tell a mutant that gets the right results by undefined behaviour.
    for attempt in alike {
        if host.programs.twin.is_some() && !attempt.repeats_recording(true)? {
            unfinished.push(attempt);
        }
    }
    for attempt in unfinished {
        passed.push(attempt.search(PATIENCE[1])?.map_err(End::Fate)?);
    }
    passed.sort_unstable();
    Ok(Fate::Survived(passed))
}

/// One test of the mutant.
struct Attempt<'a> {
    host: &'a Host<'a>,
    trial: &'a Trial,
    /// The calls to make again; `None` for all.
    parts: Option<&'a [Range<usize>]>,
    index: usize,
    run: Run,
    /// Whether it is known to behave otherwise than the shipping code.
    differs: bool,
}

impl Attempt<'_> {
    fn with_controls<R>(&self, with_twin: bool, work: impl FnOnce(Controls) -> R) -> R {
        (self.host).with_controls(&self.trial.test.model, &self.run, |mut controls| {
            controls.twin.take_if(|_| !with_twin);
            work(Controls {
                progress: None,
                ..controls
            })
        })
    }

    fn repeats_recording(&self, with_twin: bool) -> Result<bool, String> {
        let bytes = self.trial.test.map_recording()?;
        let all = 0..bytes.len();
        let parts = self.parts.unwrap_or(std::slice::from_ref(&all));
        self.with_controls(with_twin, |it| {
            Recording(&bytes).is_repeated_by(&self.run, parts, it)
        })
    }

    fn perform(&self, work: &Work, limits: Limits, with_twin: bool) -> Result<Report, String> {
        let limits = Limits {
            workers: Some(NonZeroUsize::MIN),
            verdict_only: true,
            ..limits
        };
        self.with_controls(with_twin, |it| work.perform(&self.run, &limits, it))
    }

    fn caught(&self, property: String) -> End {
        End::Fate(Fate::Caught {
            test: self.index,
            property,
        })
    }

    /// Looks only for what the whole search would find too.
    fn search_quickly(&self) -> Result<(), End> {
        let Test {
            work: Work::Search(Search::Exhaustive(_)),
            limits,
            ..
        } = &self.trial.test
        else {
            return Ok(());
        };
        let shallow = (Search::Exhaustive(Engine::Explicit), Some(QUICK_STATES));
        let deep = (
            Search::Guided {
                seed: 0,
                steps: QUICK_STEPS,
            },
            None,
        );
        for (search, max_states) in [shallow, deep] {
            let limits = Limits {
                max_states,
                ..limits.clone()
            };
            if let Verdict::Violation(found) =
                self.perform(&Work::Search(search), limits, false)?.verdict
                && found.kind != PropertyKind::Witness
                && found.stall != Some(Stall::OutOfSteps)
            {
                return Err(self.caught(found.property));
            }
        }
        Ok(())
    }

    /// Runs the test as `cargo cmc check` does. A pass gives an item of [`Fate::Survived`].
    fn search(&self, (times, more): (u32, Duration)) -> Result<Result<(usize, bool), Fate>, End> {
        let (Trial { test, baseline, .. }, index) = (self.trial, self.index);
        let (before, mut limits) = (baseline.report.counts, test.limits.clone());
        let patience = before.elapsed * times + more;
        limits.time = match limits.time {
            Some(own) if times == PATIENCE[1].0 => Some(own),
            own => Some(own.map_or(patience, |it| it.min(patience))),
        };
        let Report {
            verdict,
            counts,
            unevaluated,
            ..
        } = self.perform(&test.work, limits, true)?;
        let has_other_counts =
            (counts.distinct, counts.generated) != (before.distinct, before.generated);
        Ok(match verdict {
            Verdict::Violation(found) => return Err(self.caught(found.property)),
            Verdict::Incomplete(limit) => Err(Fate::Incomplete {
                test: index,
                limit: Some(limit),
            }),
            _ if unevaluated.len() > baseline.report.unevaluated.len() => Err(Fate::Incomplete {
                test: index,
                limit: None,
            }),
            _ => Ok((index, self.differs || has_other_counts)),
        })
    }
}
