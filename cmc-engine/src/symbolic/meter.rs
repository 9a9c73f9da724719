//! Counts work, so that every choice made from effort is the same on every run.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

use crate::monitor::Monitor;
use crate::{Limit, Progress};

/// Units of work between two looks at the limits.
const LOOK_PERIOD: u64 = 1 << 14;
/// A call that failed may have hung for a second, so it makes way for other work.
pub const FAILED_CALL: u64 = 1 << 18;

/// Why the diagrams must be given up.
pub enum Abort {
    Limit(Limit),
    /// A message was sent on a channel that has no level.
    NewChannel {
        src: usize,
        dst: usize,
    },
    /// Some world may have more actions than the engine allows.
    TooManyActions,
}

impl Abort {
    /// Unwinds to [`Self::catch`], so that no half-made set can be taken for a result.
    #[cold]
    pub fn raise(self) -> ! {
        panic::resume_unwind(Box::new(self))
    }

    pub fn catch<T>(body: impl FnOnce() -> T) -> Result<T, Self> {
        let caught = panic::catch_unwind(AssertUnwindSafe(|| Limit::catch(body)));
        match caught.map_err(|payload| payload.downcast()) {
            Ok(result) => result.map_err(Self::Limit),
            Err(Ok(abort)) => Err(*abort),
            Err(Err(payload)) => panic::resume_unwind(payload),
        }
    }
}

/// An operation stopped short, and is to be started again.
pub struct Paused;

/// A unit of work is the time to follow one edge of a diagram. The other costs are fitted to the
/// times of the benchmark's rows.
pub struct Meter<'a> {
    pub monitor: &'a Monitor<'a>,
    /// What progress reports say.
    pub counts: Cell<Progress>,
    work: Cell<u64>,
    next_look: Cell<u64>,
}

impl<'a> Meter<'a> {
    pub fn new(monitor: &'a Monitor<'a>) -> Self {
        Self {
            monitor,
            counts: Cell::default(),
            work: Cell::new(0),
            next_look: Cell::new(0),
        }
    }

    #[inline]
    pub fn work(&self) -> u64 {
        self.work.get()
    }

    /// Aborts at a limit of time or memory, or when told to stop.
    #[inline]
    pub fn charge(&self, units: u64) {
        self.work.set(self.work() + units);
        if self.work() >= self.next_look.get() {
            self.check_limits();
        }
    }

    #[cold]
    fn check_limits(&self) {
        self.next_look.set(self.work() + LOOK_PERIOD);
        if let Err(limit) = self.monitor.check(|| self.counts.get()) {
            Abort::Limit(limit).raise();
        }
    }

    /// Aborts unless there is room for an allocation too large to be noticed in time.
    pub fn reserve(&self, bytes: usize) {
        if bytes >= 1 << 20 && self.monitor.memory.room() < bytes as u64 {
            Abort::Limit(Limit::Memory).raise();
        }
    }
}
