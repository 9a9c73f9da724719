//! Why a search stops early, and how it does so from wherever it is.

use std::fmt;
use std::panic::{self, AssertUnwindSafe};

use serde::{Deserialize, Serialize};

/// Why a search stopped early.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Limit {
    /// The limit on distinct states.
    States,
    /// The limit on time.
    Time,
    /// The limit on memory.
    Memory,
    /// The depth-first search's bound.
    Depth,
    /// The caller's stop flag.
    Interrupted,
    /// Every witness was seen, and the caller asked for no more.
    Witnesses,
}

impl Limit {
    /// Unwinds to [`Self::catch`], without the message of a panic.
    #[cold]
    pub(crate) fn raise(self) -> ! {
        panic::resume_unwind(Box::new(self))
    }

    /// Does some work, unless a limit ends it.
    pub(crate) fn catch<T>(work: impl FnOnce() -> T) -> Result<T, Self> {
        panic::catch_unwind(AssertUnwindSafe(work)).map_err(|payload| match payload.downcast() {
            Ok(limit) => *limit,
            Err(payload) => panic::resume_unwind(payload),
        })
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::States => "max_states reached",
            Self::Time => "time limit reached",
            Self::Memory => "memory limit reached",
            Self::Depth => "depth bound reached",
            Self::Interrupted => "interrupted",
            Self::Witnesses => "stopped once every witness was seen",
        })
    }
}
