//! The search's walkers, and the memo that they share.
//!
//! Where cells seldom recur, their moves would take many times the memory of the states. Most
//! are used within a level or two of being made, so a large memo is dropped for an empty one.

use crate::Run;
use crate::failure::Failure;

use crate::walk::{BoxedWalker, Findings, Space, World};

/// A memo may always hold this many bytes,
const LEAST_BYTES: u64 = 12 << 20;
/// and this many for each state.
const BYTES_PER_STATE: u64 = 4;

type Walkers<'a> = Vec<BoxedWalker<'a>>;

self_cell::self_cell!(
    struct Team<'a> {
        owner: Space<'a>,
        #[not_covariant]
        dependent: Walkers,
    }
);

pub struct Crew<'a> {
    team: Team<'a>,
    /// Those of earlier teams too.
    findings: Findings,
    /// How many cells earlier teams learnt.
    learnt: u64,
}

fn team<'a>(space: &Space<'a>) -> Team<'a> {
    Team::new(space.afresh(), |space| vec![space.walker()])
}

impl<'a> Crew<'a> {
    pub fn new(run: &Run, space: &Space<'a>) -> Self {
        Self {
            team: team(space),
            findings: Findings::new(run),
            learnt: 0,
        }
    }

    pub fn initial(&mut self) -> Result<World, Failure> {
        self.with_walkers(1, |_, walkers| walkers[0].initial())
    }

    pub fn with_walkers<R>(
        &mut self,
        count: usize,
        work: impl FnOnce(&Space, &mut [BoxedWalker]) -> R,
    ) -> R {
        self.team.with_dependent_mut(|space, walkers| {
            while walkers.len() < count {
                walkers.push(walkers[0].teammate());
            }
            work(space, &mut walkers[..count])
        })
    }

    /// Of all walkers so far.
    pub fn findings(&mut self) -> &Findings {
        self.team.with_dependent(|_, walkers| {
            for walker in walkers {
                self.findings.merge(walker.findings());
            }
        });
        &self.findings
    }

    /// Drops the memo if it is too large for so many states. Returns the bytes that it may hold.
    pub fn shed(&mut self, states: u64) -> u64 {
        let allowance = LEAST_BYTES.max(states * BYTES_PER_STATE);
        let Some(memo) = self.team.borrow_owner().memo() else {
            return allowance;
        };
        let (bytes, learnt) = (memo.bytes(), self.learnt + memo.cells_learnt());
        if bytes <= allowance {
            return allowance;
        } else if learnt > memo.cells.count() / 2 * 3 {
            // Much of what was dropped had to be learnt again, so this memo may grow.
            return bytes + bytes / 4;
        }
        self.learnt = learnt;
        self.findings();
        self.team = team(self.team.borrow_owner());
        allowance
    }
}
