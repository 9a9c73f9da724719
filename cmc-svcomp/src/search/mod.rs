//! Looks for a run that fails, by enumeration and by guided mutation side by side.
//!
//! Effort is counted in steps of the law, so the same seed makes the same runs on any machine.
//! Clocks only say when to stop.

mod corpus;
mod enumerate;
mod guided;
mod mutate;
mod operands;
pub(crate) mod shrink;
mod states;
mod values;

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

pub(crate) use values::Constants;

use crate::counterexample::Counterexample;
use crate::error::Error;
use crate::process::thread_cpu;
use crate::runner::{Allowance, Draw, Outcome, Ran, Request, Runner, flag};
use enumerate::Enumeration;
use guided::Guided;

/// The steps that a run gets at first. Only a share of the effort goes to longer runs.
const SHORT_RUN: u64 = 20_000;
/// How many times more steps a run gets when it is tried again.
const LONGER: u64 = 16;
/// What starting and ending a run costs, in steps.
const RUN_OVERHEAD: u64 = 100;
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(2);

/// What the search of one law may spend. Times are CPU times.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The most runs.
    pub runs: Option<u64>,
    /// For one run. By default 2 s, or the whole budget for a task that takes no input.
    pub timeout: Option<Duration>,
    /// For the whole search. Building and shrinking come on top.
    pub budget: Duration,
    /// The same seed makes the same runs.
    pub seed: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            runs: None,
            timeout: None,
            budget: Duration::from_secs(10),
            seed: 0,
        }
    }
}

/// What became of a search's runs.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    /// All runs.
    pub runs: u64,
    /// Those that failed. The search stops at the first that needs no failed allocation.
    pub failed: u64,
    /// Those that were cut short for steps or time.
    pub timed_out: u64,
    /// Those that ran out of stack or heap.
    pub discarded: u64,
    /// Those that returned from `main` or called `exit`.
    pub reached_end: u64,
    /// The CPU time of the search and its runs.
    pub cpu: Duration,
}

/// A runner with a budget, and what its runs have shown.
pub(crate) struct Session<'a> {
    runner: Runner<'a>,
    limits: Limits,
    stop: &'a AtomicBool,
    started: Duration,
    /// Goes off once a failed allocation has broken the law: the search then wants a failure that needs none.
    allocations_fail: bool,
    pub tally: Tally,
    /// The best so far.
    pub counterexample: Option<Counterexample>,
    /// What the audit saw that C leaves open.
    pub undefined: Option<String>,
}

impl<'a> Session<'a> {
    pub fn new(
        runner: Runner<'a>,
        limits: Limits,
        allocations_fail: bool,
        stop: &'a AtomicBool,
    ) -> Self {
        Self {
            runner,
            limits,
            stop,
            started: thread_cpu(),
            allocations_fail,
            tally: Tally::default(),
            counterexample: None,
            undefined: None,
        }
    }

    /// Searches until the law is settled or the limits are reached. If every run was made, says how many there are.
    pub fn search(&mut self, constants: &Constants) -> Result<Option<u64>, Error> {
        let mut enumeration = Enumeration::new(self.allocations_fail);
        let mut guided = Guided::new(self.limits.seed, constants, &mut self.runner);
        while self.goes_on() && !enumeration.is_complete() && !enumeration.leaves_nothing_to_try() {
            if enumeration.allocations_fail != self.allocations_fail {
                enumeration = Enumeration::new(self.allocations_fail);
            }
            if enumeration.is_due(guided.effort()) {
                enumeration.advance(self)?
            } else {
                guided.advance(self)?
            }
        }
        Ok(enumeration.is_complete().then_some(enumeration.runs))
    }

    /// Makes every run, if the limits allow. If they did, says how many there are.
    pub fn enumerate(&mut self) -> Result<Option<u64>, Error> {
        let mut enumeration = Enumeration::new(self.allocations_fail);
        while self.goes_on() && self.counterexample.is_none() && enumeration.is_under_way() {
            enumeration.advance(self)?;
        }
        Ok(enumeration.is_complete().then_some(enumeration.runs))
    }

    pub fn time_left(&self) -> Duration {
        self.limits.budget.saturating_sub(self.tally.cpu)
    }

    fn runs_left(&self) -> usize {
        self.limits.runs.map_or(usize::MAX, |most| {
            most.saturating_sub(self.tally.runs) as usize
        })
    }

    fn goes_on(&self) -> bool {
        let is_settled = self.undefined.is_some()
            || self
                .counterexample
                .as_ref()
                .is_some_and(|found| !found.needs_failed_allocation());
        !is_settled
            && self.runs_left() > 0
            && !self.time_left().is_zero()
            && !self.stop.load(Ordering::Relaxed)
    }

    fn timeout(&self) -> Duration {
        self.limits.timeout.unwrap_or(DEFAULT_TIMEOUT)
    }

    /// Adds a run to the batch, and says whether there was room for it.
    fn queue(&mut self, tape: &[Draw], mut request: Request) -> bool {
        let fits = self.runner.has_room() && self.runner.queued() < self.runs_left();
        if !self.allocations_fail {
            request.flags &= !flag::ALLOCATIONS_FAIL;
        }
        if fits {
            self.runner.queue(tape, request);
        }
        fits
    }

    /// Makes the queued runs, each of at most `steps` and `timeout`. Returns how many were made, and their effort.
    fn run(
        &mut self,
        steps: u64,
        timeout: Duration,
        mut each: impl FnMut(&Ran),
    ) -> Result<(usize, u64), Error> {
        // Far more time than the steps take: it is for a run that spins where no step is counted.
        let time = Duration::from_nanos(steps.saturating_mul(200).max(10_000_000))
            .min(timeout)
            .min(self.time_left());
        let mut effort = 0;
        let Self {
            runner,
            tally,
            counterexample,
            undefined,
            allocations_fail,
            ..
        } = self;
        let made = runner.run(Allowance { steps, time }, |ran| {
            effort += RUN_OVERHEAD
                + ran.steps
                + ran.tape.len() as u64
                + ran.lost_time.as_nanos() as u64 / 10;
            tally.runs += 1;
            match ran.outcome {
                Outcome::Ended => tally.reached_end += 1,
                Outcome::Stopped => {}
                Outcome::Cut => tally.timed_out += 1,
                Outcome::Discarded => tally.discarded += 1,
                Outcome::Undefined => *undefined = Some(ran.detail.to_owned()),
                Outcome::Failed(failure) => {
                    tally.failed += 1;
                    *counterexample = Some(Counterexample::of(&ran, failure));
                    *allocations_fail = false;
                }
            }
            each(&ran);
        })?;
        self.tally.cpu = thread_cpu() - self.started + self.runner.cpu();
        Ok((made, effort))
    }
}
