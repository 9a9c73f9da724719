//! The threads of one check.

use std::sync::OnceLock;

use rayon_core::{ThreadPool, ThreadPoolBuilder};

use crate::store::exhausted;

/// They start when first needed, and then stay, as a search may need them for each level.
pub struct Threads {
    /// Besides the caller's.
    others: usize,
    pool: OnceLock<ThreadPool>,
}

impl Threads {
    pub fn new(count: usize) -> Self {
        Self {
            others: count.saturating_sub(1).max(1),
            pool: OnceLock::new(),
        }
    }

    /// Runs `work` on each worker at once, the first on this thread.
    pub fn run_each<W: Send, R: Send>(
        &self,
        workers: &mut [W],
        work: impl Fn(&mut W) -> R + Sync,
    ) -> Vec<R> {
        let [first, rest @ ..] = workers else {
            return Vec::new();
        };
        if rest.is_empty() {
            return vec![work(first)];
        }
        let pool = self.pool.get_or_init(|| {
            let built = ThreadPoolBuilder::new().num_threads(self.others).build();
            built.unwrap_or_else(|_| exhausted())
        });
        let (work, mut results) = (&work, Vec::from_iter(rest.iter().map(|_| None)));
        let own = pool.in_place_scope(|scope| {
            for (worker, result) in rest.iter_mut().zip(&mut results) {
                scope.spawn(move |_| *result = Some(work(worker)));
            }
            work(first)
        });
        std::iter::once(own)
            .chain(results.into_iter().flatten())
            .collect()
    }
}
