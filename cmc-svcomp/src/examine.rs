//! From a law to a counterexample, a proof, or neither.

use std::fmt;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use crate::build::{Builder, Unit};
use crate::counterexample::Counterexample;
use crate::error::Error;
use crate::law::{Law, Malloc};
use crate::runner::{Allowance, Outcome, Program, Runner};
use crate::search::shrink::shrink;
use crate::search::{Constants, Limits, Session, Tally};

/// What a search found.
#[derive(Debug)]
pub enum Finding {
    /// An input that fails, shrunk and confirmed in a fresh process.
    Counterexample(Counterexample),
    /// Every run was made, none failed or was cut short, and the audit found that none depends on what C leaves open.
    Holds {
        /// How many runs the law has.
        runs: u64,
    },
    /// Neither. This proves nothing.
    NotFound {
        /// Why there is no proof or counterexample, where there nearly was one.
        obstacle: Option<String>,
    },
}

/// The result of searching one law.
#[derive(Debug)]
pub struct Examination {
    /// What was found.
    pub finding: Finding,
    /// What became of the runs.
    pub tally: Tally,
    /// The library functions that it calls and the shim does not provide.
    pub calls_outside: Vec<String>,
}

/// Builds `law` and searches it within `limits`, or until `stop` is set.
pub fn examine(
    law: &Law,
    builder: &Builder,
    limits: Limits,
    stop: &AtomicBool,
) -> Result<Examination, Error> {
    let unit = builder.preprocess(law)?;
    let (program, constants) = unit.for_search()?;
    let allocations_fail = law.malloc == Malloc::MayFail;
    let mut session = Session::new(
        Runner::new(&program, unit.scratch(), stop)?,
        limits,
        allocations_fail,
        stop,
    );
    let all_runs = session.search(&Constants::new(constants.iter().map(String::as_str)))?;
    let (mut tally, time_left, found) = (
        session.tally,
        session.time_left(),
        session.counterexample.take(),
    );
    drop(session);

    let finding = match (found, all_runs) {
        (Some(found), _) => settle(found, &program, &unit, limits.budget, stop)?,
        (None, None) => Finding::NotFound { obstacle: None },
        (None, Some(runs)) => {
            let limits = Limits {
                runs: None,
                budget: time_left,
                ..limits
            };
            match audit(&unit, runs, limits, allocations_fail, stop, &mut tally)? {
                None => Finding::Holds { runs },
                Some(why) => Finding::NotFound {
                    obstacle: Some(format!(
                        "no run fails, of {runs} in all, but that is no proof: {why}"
                    )),
                },
            }
        }
    };
    Ok(Examination {
        finding,
        tally,
        calls_outside: program.calls_outside,
    })
}

/// Shrinks a counterexample, and believes it only if it fails again as the first run of a fresh process.
fn settle(
    found: Counterexample,
    program: &Program,
    unit: &Unit,
    budget: Duration,
    stop: &AtomicBool,
) -> Result<Finding, Error> {
    let shrunk = shrink(
        found.clone(),
        &mut Runner::new(program, unit.scratch(), stop)?,
    )?;
    for candidate in [shrunk, found.clone()] {
        let mut runner = Runner::new(program, unit.scratch(), stop)?;
        let mut confirmed = None;
        runner.queue(
            &candidate.draws,
            Counterexample::request(&candidate.draws, candidate.fill),
        );
        runner.run(
            Allowance::unlimited_steps(budget.saturating_mul(2).max(Duration::from_secs(1))),
            |ran| {
                if let Outcome::Failed(failure) = ran.outcome {
                    confirmed = Some(Counterexample::of(&ran, failure));
                }
            },
        )?;
        if let Some(confirmed) = confirmed {
            return Ok(Finding::Counterexample(confirmed));
        }
    }
    Ok(Finding::NotFound {
        obstacle: Some(format!(
            "a run failed ({found}) but did not in a fresh process, so the task depends on more than its input"
        )),
    })
}

/// Makes every run again, watching for results that C leaves open. Returns what stands in the way of a proof.
fn audit(
    unit: &Unit,
    runs: u64,
    limits: Limits,
    allocations_fail: bool,
    stop: &AtomicBool,
    tally: &mut Tally,
) -> Result<Option<String>, Error> {
    let audited = match unit.for_audit() {
        Ok(audited) => audited,
        Err(why) => return Ok(Some(why)),
    };
    let mut session = Session::new(
        Runner::new(&audited, unit.scratch(), stop)?,
        limits,
        allocations_fail,
        stop,
    );
    let audited_runs = session.enumerate()?;
    tally.cpu += session.tally.cpu;
    Ok(
        match (session.undefined.take(), session.counterexample.take()) {
            (Some(what), _) => Some(format!("a run {what}")),
            (_, Some(found)) => Some(format!("the audit saw {found}")),
            _ => match audited_runs {
                None => Some("the audit did not finish within the limits".to_owned()),
                // The search and the audit each read the law for themselves, so this compares the two.
                Some(audited) => {
                    (audited < runs).then(|| format!("the audit made only {audited} runs"))
                }
            },
        },
    )
}

impl fmt::Display for Examination {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Tally {
            runs,
            timed_out,
            discarded,
            reached_end,
            ..
        } = self.tally;
        match &self.finding {
            Finding::Counterexample(found) => write!(f, "{found}"),
            Finding::Holds { runs: 1 } => write!(f, "its only run passes"),
            Finding::Holds { runs } => write!(f, "all {runs} runs pass"),
            Finding::NotFound {
                obstacle: Some(obstacle),
            } => write!(f, "{obstacle}"),
            Finding::NotFound { obstacle: None } => {
                write!(
                    f,
                    "no counterexample in {runs} run{}",
                    if runs == 1 { "" } else { "s" }
                )?;
                for (count, what) in [
                    (timed_out, "timed out"),
                    (discarded, "discarded (out of stack or heap, or trapped)"),
                ] {
                    if count > 0 {
                        write!(f, ", {count} {what}")?;
                    }
                }
                if reached_end == 0 {
                    write!(f, "; no run reached the end")
                } else {
                    Ok(())
                }
            }
        }
    }
}
