//! The search's explorers, and the cache that they share.
//!
//! Where cells seldom recur, their moves would take many times the memory of the states. Most
//! are used within a level or two of being made, so a large cache is dropped for an empty one.

use crate::check::Findings;
use crate::explore::{BoxedExplorer, explorer};
use crate::failure::Failure;
use crate::search::Job;
use crate::space::{Space, World};

/// A cache may hold this many bytes for each state.
const BYTES_PER_STATE: u64 = 4;

type List<'a> = Vec<BoxedExplorer<'a>>;

self_cell::self_cell!(
    /// A cache, and the explorers that borrow it.
    struct Generation<'a> {
        owner: Space<'a>,
        #[not_covariant]
        dependent: List,
    }
);

fn generation<'a>(space: &Space<'a>) -> Generation<'a> {
    Generation::new(space.without_cache(), |space| vec![explorer(space)])
}

pub struct Explorers<'a> {
    current: Generation<'a>,
    least_bytes: u64,
    /// Those of earlier generations too.
    findings: Findings,
    /// How many cells earlier generations learnt.
    learnt: u64,
}

impl<'a> Explorers<'a> {
    pub fn new(job: &Job, space: &Space<'a>) -> Self {
        Self {
            current: generation(space),
            least_bytes: job.tuning.move_cache_bytes,
            findings: Findings::new(job.run),
            learnt: 0,
        }
    }

    pub fn initial(&mut self) -> Result<World, Failure> {
        self.with(1, |_, explorers| explorers[0].initial())
    }

    pub fn with<R>(
        &mut self,
        count: usize,
        work: impl FnOnce(&Space, &mut [BoxedExplorer]) -> R,
    ) -> R {
        self.current.with_dependent_mut(|space, explorers| {
            while explorers.len() < count {
                explorers.push(explorers[0].sibling());
            }
            work(space, &mut explorers[..count])
        })
    }

    /// Of all explorers so far.
    pub fn findings(&mut self) -> &Findings {
        self.current.with_dependent(|_, explorers| {
            (explorers.iter()).for_each(|it| self.findings.merge(it.findings()));
        });
        &self.findings
    }

    /// Drops the cache if it is too large for so many states. Returns the bytes that it may hold.
    pub fn shed(&mut self, states: u64) -> u64 {
        let allowance = self.least_bytes.max(states * BYTES_PER_STATE);
        let Some(cache) = self.current.borrow_owner().cache() else {
            return allowance;
        };
        let (bytes, learnt) = (cache.bytes(), self.learnt + cache.cells_learnt());
        if bytes <= allowance {
            return allowance;
        } else if learnt > cache.space.cells.count() / 2 * 3 {
            // Much of what was dropped had to be learnt again, so this cache may grow.
            return bytes + bytes / 4;
        }
        self.learnt = learnt;
        self.findings();
        self.current = generation(self.current.borrow_owner());
        allowance
            + self
                .current
                .borrow_owner()
                .cache()
                .map_or(0, |empty| empty.bytes())
    }
}
