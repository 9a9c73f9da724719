//! What to check, how to search, and when to stop.

use std::num::NonZeroUsize;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{Action, Budgets, Engine};

/// Everything that decides a model's behaviours and what is asked of them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Setup {
    /// Settings for the core, as `key=value,key=value`.
    pub cfg: String,
    /// Properties to check besides those always checked; `None` selects all.
    pub properties: Option<Vec<String>>,
    /// What the environment may do.
    pub budgets: Budgets,
    /// Whether each different step runs twice, on different junk.
    pub determinism: bool,
    /// Whether states that differ only in the names of interchangeable nodes count as one.
    pub symmetry: bool,
    /// Whether the core's callbacks are known to touch no writable memory but what they are given.
    /// If not, they are called from one thread at a time.
    pub pure_core: bool,
    /// The same for the properties.
    pub pure_properties: bool,
    /// What the manifest says of the core's heap. It adds to what the `CmcCore` says.
    pub heap: HeapOptions,
}

/// Whether a core has a heap, and how that is treated.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct HeapOptions {
    /// Whether the core may allocate, keep pointers and use writable statics.
    pub is_on: bool,
    /// Whether memory that no pointer leads to is no violation.
    pub allow_leaks: bool,
    /// Fields, as `Type.field`, and statics that are no part of a state's identity.
    pub ignore: Vec<String>,
}

/// Which behaviours to visit. Depths count states, and the initial one has depth 1.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Search {
    /// All of them. A violation comes with a shortest trace.
    Exhaustive(Engine),
    /// All up to a depth, depth first.
    DepthFirst {
        /// The deepest state to visit.
        bound: u32,
    },
    /// Uniform random walks, the same as libcmc's for each seed.
    Simulate {
        /// The seed of the first walk; each later walk takes the next.
        seed: u64,
        /// How many walks to take.
        walks: u64,
        /// The most states in a walk.
        depth: u32,
    },
    /// Random walks that vary their faults and scheduling, and favour new states. They find deep
    /// bugs far sooner than uniform ones. The result depends on the two fields alone. They end
    /// early if they have taken every action of every state.
    Guided {
        /// The seed of the whole search.
        seed: u64,
        /// The most actions in all, with one more counted for each walk.
        steps: u64,
    },
    /// One behaviour. An action that is not enabled is an error.
    Replay(Vec<Action>),
    /// One behaviour, and then every continuation of it. Reaching the bound is still a pass.
    Continue {
        /// The behaviour to start with.
        prefix: Vec<Action>,
        /// The most actions in a continuation.
        steps: u32,
    },
}

impl Search {
    /// The most states in a walk, unless told otherwise.
    pub const DEFAULT_DEPTH: u32 = 100;
    /// How many walks a simulation takes, unless told otherwise.
    pub const DEFAULT_WALKS: u64 = 1000;
}

/// What a search may spend.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    /// Distinct states.
    pub max_states: Option<u64>,
    /// Wall time.
    pub time: Option<Duration>,
    /// Bytes of memory; by default, most of what is available.
    pub max_memory: Option<u64>,
    /// Threads; by default, one per core. Results do not depend on it.
    pub workers: Option<NonZeroUsize>,
    /// Whether to stop, incomplete, once every witness has been seen.
    pub stop_on_witness: bool,
    /// Whether to count transitions by kind, which takes a slower search.
    pub coverage: bool,
    /// Whether a violation may come without its trace, which takes a second search.
    pub verdict_only: bool,
}

/// The sizes at which searches change how they work. No result depends on them, and the tests
/// lower them so that small spaces take the paths of large ones.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// Under `auto`, the states that the explicit search finds before the symbolic one starts.
    pub probe_states: u128,
    /// What a state of the explicit search counts as, in units of symbolic work. A transition is one.
    pub work_per_state: u64,
    /// The work that the symbolic search does alone, when it was asked for by name.
    pub work_before_scouting: u64,
    /// The worlds that a worker claims at a time.
    pub chunk_worlds: usize,
    /// The work that is worth waking a thread for.
    pub work_per_thread: Duration,
    /// The states that the visited set has room for at first.
    pub first_capacity: u64,
    /// The bytes that the cache of moves may hold, however few states there are.
    pub move_cache_bytes: u64,
    /// The calls over which the step cache is judged.
    pub step_cache_trial: u32,
    /// The hits in that many calls, below which it is bypassed.
    pub step_cache_hits: u32,
    /// The states up to which the ordered search alone finds a trace.
    pub ordered_trace_states: u64,
    /// The direct-action worlds that a worker expands with every check on every call.
    pub careful_worlds: usize,
}

impl Tuning {
    /// What is fastest.
    pub const DEFAULT: Self = Self {
        probe_states: 1 << 16,
        work_per_state: 7,
        work_before_scouting: 1 << 23,
        chunk_worlds: 512,
        work_per_thread: Duration::from_micros(200),
        first_capacity: 1 << 14,
        move_cache_bytes: 12 << 20,
        step_cache_trial: 1 << 14,
        step_cache_hits: 1 << 10,
        ordered_trace_states: 1 << 12,
        careful_worlds: 1 << 10,
    };
}

impl Limits {
    /// Whether they are defined by the order in which the explicit search finds states.
    pub(crate) fn depend_on_order(&self) -> bool {
        self.max_states.is_some() || self.stop_on_witness
    }
}
