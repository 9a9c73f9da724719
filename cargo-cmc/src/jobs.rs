//! Sharing the machine between compilers and searches.

use std::num::NonZeroUsize;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use jobserver::{Acquired, Client};

/// The jobserver of a calling `make` or Cargo. Call it before any file is opened.
pub fn inherit() -> Option<Client> {
    // SAFETY: no file is open yet, so the descriptors that the environment names are not ours.
    // `make` names them even to a recipe that it does not give them to, so they must be pipes.
    unsafe { Client::from_env_ext(true) }.client.ok()
}

/// How many things may run at once.
pub struct Jobs {
    count: usize,
    /// Items of the running `map` that have not finished.
    unfinished: AtomicUsize,
    for_children: Option<Client>,
    _borrowed: Vec<Acquired>,
}

impl Jobs {
    /// One job per core by default. Under a jobserver, no more than it has free.
    pub fn new(wanted: Option<NonZeroUsize>, inherited: Option<Client>) -> Self {
        let wanted = wanted
            .or(thread::available_parallelism().ok())
            .map_or(1, usize::from);
        let borrowed = inherited.map(|server| {
            let tokens = (1..wanted).map_while(|_| server.try_acquire().ok().flatten());
            tokens.collect::<Vec<_>>()
        });
        let count = borrowed.as_ref().map_or(wanted, |tokens| tokens.len() + 1);
        Self {
            count,
            unfinished: AtomicUsize::new(0),
            for_children: Client::new(count - 1).ok(),
            _borrowed: borrowed.unwrap_or_default(),
        }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// The threads that one running item may use now. It only grows while a `map` runs.
    pub fn share(&self) -> usize {
        self.count / self.unfinished.load(Ordering::Relaxed).clamp(1, self.count)
    }

    /// Has a child Cargo keep within the same bound.
    pub fn configure(&self, command: &mut Command) {
        if let Some(server) = &self.for_children {
            server.configure(command);
        }
    }

    /// Does `work` on each item, side by side, and returns the results in order. Do not nest it.
    pub fn map<'a, T: Sync, R: Send>(
        &self,
        items: &'a [T],
        work: impl Fn(&'a T) -> R + Sync,
    ) -> Vec<R> {
        self.map_wide(items, 1, work)
    }

    /// As `map`, for work that takes `width` threads for each item.
    pub fn map_wide<'a, T: Sync, R: Send>(
        &self,
        items: &'a [T],
        width: usize,
        work: impl Fn(&'a T) -> R + Sync,
    ) -> Vec<R> {
        self.unfinished.store(items.len(), Ordering::Relaxed);
        let next = AtomicUsize::new(0);
        let drain = || {
            let take = || {
                let index = next.fetch_add(1, Ordering::Relaxed);
                let result = work(items.get(index)?);
                self.unfinished.fetch_sub(1, Ordering::Relaxed);
                Some((index, result))
            };
            std::iter::from_fn(take).collect::<Vec<_>>()
        };
        let mut results = thread::scope(|scope| {
            let threads = (self.count / width).min(items.len());
            let helpers: Vec<_> = (1..threads).map(|_| scope.spawn(drain)).collect();
            let mut results = drain();
            for helper in helpers {
                results.extend(
                    helper
                        .join()
                        .unwrap_or_else(|it| std::panic::resume_unwind(it)),
                );
            }
            results
        });
        results.sort_by_key(|(index, _)| *index);
        results.into_iter().map(|(_, result)| result).collect()
    }
}
