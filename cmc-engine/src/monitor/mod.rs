//! The limits of time and memory, the stop flag and progress reports.

mod memory;

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rustix::time::{ClockId, clock_gettime};

pub use memory::default_max_memory;

use crate::{Limit, Limits, Progress};
use memory::Allowance;

/// The limits are looked at this often. A search adds a few megabytes in that time.
const LOOK_MILLIS: u64 = 2;
const PROGRESS_MILLIS: u64 = 100;
/// The overtime is this, or a twentieth of the time limit if that is longer.
const LEAST_OVERTIME: Duration = Duration::from_millis(500);

/// A clock that moves every few milliseconds, and takes a few nanoseconds to read.
#[inline]
pub fn coarse_millis() -> u64 {
    let now = clock_gettime(ClockId::MonotonicCoarse);
    now.tv_sec as u64 * 1000 + now.tv_nsec as u64 / 1_000_000
}

/// What is told of a search's progress.
pub type OnProgress<'a> = dyn Fn(&Progress) + Sync + 'a;

/// What every worker asks, often, whether to go on.
pub struct Monitor<'a> {
    start: Instant,
    time: Option<Duration>,
    has_overtime: AtomicBool,
    stop: Option<&'a AtomicBool>,
    progress: Option<&'a OnProgress<'a>>,
    pub memory: Allowance,
    /// Readings of [`coarse_millis`].
    next_look: AtomicU64,
    next_counts: AtomicU64,
    next_progress: AtomicU64,
    counts: Mutex<Progress>,
}

impl<'a> Monitor<'a> {
    pub fn new(
        limits: &Limits,
        stop: Option<&'a AtomicBool>,
        progress: Option<&'a OnProgress<'a>>,
    ) -> Self {
        Self {
            start: Instant::now(),
            time: limits.time,
            has_overtime: AtomicBool::new(false),
            stop,
            progress,
            memory: Allowance::new(limits.max_memory),
            next_look: AtomicU64::new(0),
            next_counts: AtomicU64::new(0),
            next_progress: AtomicU64::new(coarse_millis() + PROGRESS_MILLIS),
            counts: Mutex::default(),
        }
    }

    /// Fails with the limit that has been reached. `counts` is called only now and then.
    pub fn check(&self, counts: impl FnOnce() -> Progress) -> Result<(), Limit> {
        let now = coarse_millis();
        if is_due(&self.next_counts, now, LOOK_MILLIS) {
            *self.counts.lock() = counts();
        }
        self.check_at(now)
    }

    /// Ends the search if a limit has been reached.
    #[inline]
    pub fn enforce(&self) {
        if let Err(limit) = self.check_at(coarse_millis()) {
            limit.raise();
        }
    }

    #[inline]
    fn check_at(&self, now: u64) -> Result<(), Limit> {
        if now < self.next_look.load(Ordering::Relaxed) {
            return Ok(());
        }
        self.look(now)
    }

    #[cold]
    fn look(&self, now: u64) -> Result<(), Limit> {
        // Finding how much memory there is takes longer than most searches.
        let is_first = self.next_look.load(Ordering::Relaxed) == 0;
        let elapsed = self.elapsed();
        if self.stop.is_some_and(|stop| stop.load(Ordering::Relaxed)) {
            return Err(Limit::Interrupted);
        } else if self.time_allowed().is_some_and(|time| elapsed >= time) {
            return Err(Limit::Time);
        } else if !is_first && self.memory.room() == 0 {
            return Err(Limit::Memory);
        }
        // Not after a limit, which every worker must then see.
        self.next_look.store(now + LOOK_MILLIS, Ordering::Relaxed);
        if let Some(progress) = self.progress
            && is_due(&self.next_progress, now, PROGRESS_MILLIS)
        {
            let counts = self.last_counts();
            progress(&Progress { elapsed, ..counts });
        }
        Ok(())
    }

    fn time_allowed(&self) -> Option<Duration> {
        let overtime = |time: Duration| match self.has_overtime.load(Ordering::Relaxed) {
            true => LEAST_OVERTIME.max(time / 20),
            false => Duration::ZERO,
        };
        self.time.map(|time| time.saturating_add(overtime(time)))
    }

    pub fn elapsed(&self) -> Duration {
        self.start.elapsed()
    }

    /// The counts that [`Self::check`] was last given.
    pub fn last_counts(&self) -> Progress {
        *self.counts.lock()
    }

    /// Allows a little more time, in which to find the trace of a failure or confirm a pass.
    pub fn allow_overtime(&self) {
        self.has_overtime.store(true, Ordering::Relaxed);
    }
}

/// True for one caller in each period.
fn is_due(next: &AtomicU64, now: u64, period: u64) -> bool {
    let later = |due| (now >= due).then_some(now + period);
    (next.fetch_update(Ordering::Relaxed, Ordering::Relaxed, later)).is_ok()
}
