//! The search's walkers, and the memo that they share.
//!
//! Where cells seldom recur, their moves would take many times the memory of the states. Most
//! are used within a level or two of being made, so a large memo is dropped for an empty one.

use crate::Run;
use crate::failure::Failure;
use crate::transition::Memo;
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
    /// How many cells there were when the team began.
    cells_at_start: u64,
    /// Grows if dropping a memo means working much of it out again.
    patience: u64,
}

fn team<'a>(space: &Space<'a>) -> Team<'a> {
    Team::new(space.afresh(), |space| vec![space.walker()])
}

impl<'a> Crew<'a> {
    pub fn new(run: &Run, space: &Space<'a>) -> Self {
        Self {
            team: team(space),
            findings: Findings::new(run),
            cells_at_start: 0,
            patience: 1,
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
        let allowance = |patience| LEAST_BYTES.max(states * BYTES_PER_STATE) * patience;
        let is_large = |memo: &&Memo| memo.bytes() > allowance(self.patience);
        if let Some(memo) = self.team.borrow_owner().memo().filter(is_large) {
            let cells = memo.cells.count();
            if memo.cells_learnt() > 2 * (cells - self.cells_at_start) {
                self.patience *= 2;
            } else {
                self.cells_at_start = cells;
                self.findings();
                self.team = team(self.team.borrow_owner());
            }
        }
        allowance(self.patience)
    }
}
