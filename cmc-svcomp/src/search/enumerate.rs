//! Makes every run of a law exactly once.
//!
//! A tape fixes the first draws, and the rest are zero. Each of those zeros is a place where other runs
//! branch off: one for every other value of its type.

use super::{LONGER, SHORT_RUN, Session};
use crate::error::Error;
use crate::runner::{Allowance, Draw, Kind, MAX_DRAWS, MAX_RUNS, Outcome, Request, flag};

/// Past this many runs, enumeration is given up.
const MOST_RUNS: u64 = 1 << 25;
/// With this many steps a run has all of the stack and heap, so a discarded one stays discarded.
const FULL_ROOM: u64 = 1 << 26;
const BATCH_EFFORT: u64 = 500_000;

/// The runs that branch off a finished one, from `value` at `position` on.
struct Branches {
    draws: Vec<Draw>,
    position: usize,
    value: u64,
}

pub(super) struct Enumeration {
    pub allocations_fail: bool,
    /// The runs that have ended.
    pub runs: u64,
    /// The runs that are known to exist.
    known: u64,
    branches: Vec<Branches>,
    /// Tapes that were taken from `branches` and have not run to an end.
    unfinished: Vec<Vec<Draw>>,
    step_limit: u64,
    effort: u64,
    /// The fewest bits that any run has drawn. If that is many, the runs are surely too many.
    fewest_bits: u32,
    takes_input: bool,
    given_up: bool,
}

impl Enumeration {
    pub fn new(allocations_fail: bool) -> Self {
        Self {
            allocations_fail,
            runs: 0,
            known: 1,
            branches: Vec::new(),
            unfinished: vec![Vec::new()],
            step_limit: SHORT_RUN,
            effort: 0,
            fewest_bits: u32::MAX,
            takes_input: false,
            given_up: false,
        }
    }

    pub fn is_complete(&self) -> bool {
        !self.given_up && self.runs == self.known
    }

    pub fn is_under_way(&self) -> bool {
        !self.given_up && self.runs < self.known
    }

    fn may_have_one_run(&self) -> bool {
        !self.takes_input && self.runs == 0
    }

    /// The law has one run, and it cannot be finished.
    pub fn leaves_nothing_to_try(&self) -> bool {
        self.given_up && self.may_have_one_run()
    }

    /// Whether enumeration has had less than its share, beside the guided search's effort.
    pub fn is_due(&self, guided_effort: u64) -> bool {
        let share = if self.fewest_bits <= MOST_RUNS.ilog2() {
            guided_effort * 3
        } else {
            guided_effort / 32
        };
        self.is_under_way()
            && (self.may_have_one_run() || self.effort + self.step_limit <= share + BATCH_EFFORT)
    }

    pub fn advance(&mut self, session: &mut Session) -> Result<(), Error> {
        let flags = flag::KEEP_DRAWS
            | if self.allocations_fail {
                flag::ALLOCATIONS_FAIL
            } else {
                0
            };
        let size =
            (BATCH_EFFORT * self.runs / self.effort.max(1)).clamp(1, MAX_RUNS as u64) as usize;
        let mut batch = Vec::new();
        while batch.len() < size {
            let Some(tape) = self.unfinished.pop().or_else(|| self.next_tape()) else {
                break;
            };
            let fits = session.queue(
                &tape,
                Request {
                    flags,
                    ..Request::default()
                },
            );
            batch.push(tape);
            if !fits {
                break;
            }
        }
        let timeout = if self.may_have_one_run() {
            session.limits.timeout.unwrap_or(session.limits.budget)
        } else {
            session.timeout()
        };
        let mut needs_more = false;
        let (made, effort) = session.run(self.step_limit, timeout, |ran| {
            self.takes_input |= ran.draws.iter().any(|draw| draw.kind() != Kind::Allocation);
            self.given_up |= ran.draws.iter().any(|draw| draw.kind().width() > 16);
            match ran.outcome {
                Outcome::Ended | Outcome::Stopped => self.finish(ran.tape, ran.draws),
                Outcome::Failed(_) | Outcome::Undefined => self.given_up = true,
                Outcome::Cut | Outcome::Discarded => {
                    let had_all_room =
                        ran.outcome == Outcome::Discarded && self.step_limit >= FULL_ROOM;
                    self.given_up |=
                        had_all_room || ran.lost_time >= timeout || ran.draws.len() == MAX_DRAWS;
                    self.unfinished.push(ran.tape.to_vec());
                    needs_more = true;
                }
            }
        })?;
        self.unfinished.extend(batch.drain(made..));
        self.effort += effort;
        if needs_more {
            self.step_limit = if self.may_have_one_run() {
                Allowance::MOST_STEPS
            } else {
                (self.step_limit * LONGER).min(Allowance::MOST_STEPS)
            };
        } else if self.step_limit == Allowance::MOST_STEPS {
            // The first run read its input late. With no limit, the next batch would never be due.
            self.step_limit = SHORT_RUN.max(2 * effort);
        }
        Ok(())
    }

    fn finish(&mut self, tape: &[Draw], draws: &[Draw]) {
        // A run that does not repeat the draws of the one that it branches off depends on more than its input.
        if self.given_up || !draws.starts_with(tape) {
            self.given_up = true;
            return;
        }
        self.runs += 1;
        self.known += draws[tape.len()..]
            .iter()
            .map(|draw| draw.kind().mask())
            .sum::<u64>();
        self.fewest_bits = self
            .fewest_bits
            .min(draws.iter().map(|draw| draw.kind().width()).sum());
        self.given_up |=
            self.known > MOST_RUNS || self.branches.len() * draws.len() > 8 * MAX_DRAWS;
        if draws.len() > tape.len() {
            self.branches.push(Branches {
                draws: draws.to_vec(),
                position: tape.len(),
                value: 1,
            });
        }
    }

    fn next_tape(&mut self) -> Option<Vec<Draw>> {
        let branches = self.branches.last_mut()?;
        let mut tape = branches.draws[..=branches.position].to_vec();
        let last = &mut tape[branches.position];
        last.bits = branches.value;
        branches.value += 1;
        if branches.value > last.kind().mask() {
            (branches.position, branches.value) = (branches.position + 1, 1);
        }
        if branches.position == branches.draws.len() {
            self.branches.pop();
        }
        Some(tape)
    }
}
