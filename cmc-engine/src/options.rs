//! What to check, how to search, and when to stop.

use std::num::NonZeroUsize;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{Action, Progress, Twin};

/// How the network treats messages.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Net {
    /// Connections that keep order, and that drops and crashes reset.
    #[default]
    Fifo,
    /// Datagrams, delivered in any order, lost and repeated one by one.
    Bag,
}

/// How much the environment may do in one behaviour. The default is libcmc's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Budgets {
    /// Requests for each node that takes them.
    pub clients: u8,
    /// Lost messages or connections.
    pub drops: u8,
    /// Repeated messages; needs [`Net::Bag`].
    pub dups: u8,
    /// Crashes, over all nodes.
    pub crashes: u8,
    /// The kind of network.
    pub net: Net,
    /// Entries in the whole network. Passing a cap is a violation.
    pub net_cap: u8,
    /// Pending writes at one node.
    pub persist_cap: u8,
    /// Entries in the reply log.
    pub reply_cap: u8,
    /// Steps that a fair run may take to reach its goal.
    pub live_steps: u32,
}

impl Default for Budgets {
    fn default() -> Self {
        Self {
            clients: 1,
            drops: 0,
            dups: 0,
            crashes: 0,
            net: Net::Fifo,
            net_cap: 8,
            persist_cap: 2,
            reply_cap: 8,
            live_steps: 1000,
        }
    }
}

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
    /// Whether the core's callbacks are known to touch no writable memory but what they are given.
    /// If not, they are called from one thread at a time.
    pub pure_core: bool,
    /// The same for the properties.
    pub pure_properties: bool,
}

/// Which exhaustive search runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Engine {
    /// Picks from how the model behaves.
    #[default]
    Auto,
    /// Visits states one by one, breadth first.
    Explicit,
    /// Holds sets of states as decision diagrams.
    Symbolic,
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
}

/// How a caller follows and steers a search while it runs.
#[derive(Clone, Copy, Default)]
pub struct Controls<'a> {
    /// Once set, the search ends as incomplete.
    pub stop: Option<&'a AtomicBool>,
    /// Called about ten times a second.
    pub progress: Option<&'a (dyn Fn(&Progress) + Sync)>,
    /// A second build of the core, which must agree on each different call.
    pub twin: Option<&'a dyn Twin>,
}

impl Limits {
    /// Whether they are defined by the order in which the explicit search finds states.
    pub(crate) fn depend_on_order(&self) -> bool {
        self.max_states.is_some() || self.stop_on_witness
    }
}
