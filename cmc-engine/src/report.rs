//! What a search found.

use std::fmt;
use std::io::Write;
use std::time::Duration;

use cmc_heap::Shown;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::{Action, Engine, Limit};

/// When a property must be true.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PropertyKind {
    /// In every state.
    Invariant,
    /// Of every transition.
    Action,
    /// In some state.
    Witness,
    /// Wherever nothing more can happen.
    Quiescent,
    /// At some point of the fair run from each state.
    Eventually,
    /// Always: the engine's own rules for a core.
    Engine,
}

impl PropertyKind {
    /// What comes before a property's name in the announcement of its violation.
    pub fn title(self) -> &'static str {
        match self {
            Self::Invariant => "Invariant",
            Self::Action => "Action property",
            Self::Witness => "Witness",
            Self::Quiescent => "Quiescence property",
            Self::Eventually => "Liveness property",
            Self::Engine => "Engine check",
        }
    }
}

/// A property that failed, and how to get there.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Violation {
    /// The property's name.
    pub property: String,
    /// The property's kind.
    pub kind: PropertyKind,
    /// The reason that the property or the engine gave; may be empty.
    pub why: String,
    /// The actions from the initial state. A witness that was never seen has no trace.
    pub trace: Option<Vec<Action>>,
    /// For liveness, the depth of the state from which no fault or request happens.
    pub fair_from: Option<u32>,
    /// For liveness, why the behaviour ends where it does.
    pub stall: Option<Stall>,
    /// The seed of the walk that found it.
    pub seed: Option<u64>,
}

impl Violation {
    /// The number of states in the trace.
    pub fn trace_len(&self) -> usize {
        self.trace.as_ref().map_or(0, |actions| actions.len() + 1)
    }

    /// The reason, followed by the flags that repeat the walk which found it, if one did.
    pub fn reason(&self) -> String {
        match self.seed {
            Some(seed) => format!("{} (repeat with --seed {seed} --walks 1)", self.why)
                .trim_start()
                .to_owned(),
            None => self.why.clone(),
        }
    }
}

/// How a search ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// Everything asked for was visited, and nothing failed. For walks, that is only a sample.
    Pass,
    /// A property failed.
    Violation(Violation),
    /// Nothing failed in the part that was visited.
    Incomplete(Limit),
    /// The search could not be made.
    Error(String),
}

impl Verdict {
    /// The exit status, which is also the `CmcVerdict`.
    pub fn status(&self) -> u8 {
        match self {
            Self::Pass => 0,
            Self::Violation(_) => 1,
            Self::Incomplete(_) => 2,
            Self::Error(_) => 3,
        }
    }
}

/// A selected witness property.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Witness {
    /// The property's name.
    pub name: String,
    /// Whether some state satisfied it.
    pub reached: bool,
    /// The depth at which it was first seen, if the search keeps depths.
    pub depth: Option<u32>,
}

/// The transitions of one kind of action.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Coverage {
    /// The last one taken.
    pub sample: Action,
    /// How many were taken.
    pub generated: u64,
    /// How many found a new state.
    pub new: u64,
}

/// How many different values one part of the world took, to show what makes a space large.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "part", rename_all = "kebab-case")]
pub enum Growth {
    /// A node's state.
    Node {
        /// Which node.
        node: usize,
        /// Its different states.
        values: u64,
        /// The offsets of the bytes in which its states differ, in order.
        #[serde(skip)]
        varied: Vec<usize>,
        /// Those bytes of each state, back to back. Where they would take too much time or
        /// memory, it holds an even sample of fewer than `values` states.
        #[serde(skip)]
        sample: Vec<u8>,
        /// With a heap, in place of those two: an even sample of its states.
        #[serde(skip)]
        shown: Vec<Shown>,
    },
    /// The messages in flight from one node to another.
    Channel {
        /// The sender.
        src: usize,
        /// The receiver.
        dst: usize,
        /// Its different contents.
        values: u64,
    },
    /// The logs of replies and requests.
    Replies {
        /// Their different contents.
        values: u64,
    },
}

impl Growth {
    /// How many different values the part took.
    pub fn values(&self) -> u64 {
        match *self {
            Self::Node { values, .. } | Self::Channel { values, .. } | Self::Replies { values } => {
                values
            }
        }
    }
}

/// How far a running search has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Progress {
    /// Different states found; 0 for walks.
    pub distinct: u128,
    /// Transitions taken, plus one for each start.
    pub generated: u128,
    /// States found and not yet expanded.
    pub left: u64,
    /// The depth reached, if the search keeps depths.
    pub depth: Option<u32>,
    /// Time since the search began.
    pub elapsed: Duration,
}

impl Progress {
    /// A callback that prints a line in libcmc's form every `seconds`, or with 0, never.
    pub fn printer(seconds: u64, out: impl Write + Send) -> impl Fn(&Self) + Sync {
        let printed = Mutex::new((0, out));
        move |counts| {
            let (periods, out) = &mut *printed.lock();
            let now = counts.elapsed.as_secs().checked_div(seconds).unwrap_or(0);
            if std::mem::replace(periods, now) < now {
                // A closed stream must not stop the search, whose status still counts.
                let _ = writeln!(out, "Progress({}): {counts}", counts.depth.unwrap_or(0));
                let _ = out.flush();
            }
        }
    }
}

/// The counts, in libcmc's words.
impl fmt::Display for Progress {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self {
            generated,
            distinct,
            left,
            ..
        } = self;
        write!(
            f,
            "{generated} states generated, {distinct} distinct states found, {left} states left on queue."
        )
    }
}

/// The result of a search.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Report {
    /// How it ended.
    pub verdict: Verdict,
    /// The exhaustive search that ran, if one did. Never [`Engine::Auto`].
    pub engine: Option<Engine>,
    /// The final counts. At a limit, every state up to `depth` was checked.
    pub counts: Progress,
    /// Walks finished.
    pub walks: u64,
    /// Those of them that ended at their greatest depth with an action still enabled.
    pub cut_walks: u64,
    /// Each selected witness.
    pub witnesses: Vec<Witness>,
    /// Selected quiescent properties that were never evaluated, since no state was quiescent.
    pub unevaluated: Vec<String>,
    /// Transitions by kind, if asked for.
    pub coverage: Vec<Coverage>,
    /// At a limit, the parts of the world, the most varied first.
    pub growth: Vec<Growth>,
}

impl Report {
    /// The report of a search that could not start.
    pub fn of_error(error: impl ToString) -> Self {
        Self {
            verdict: Verdict::Error(error.to_string()),
            engine: None,
            counts: Progress::default(),
            walks: 0,
            cut_walks: 0,
            witnesses: Vec::new(),
            unevaluated: Vec::new(),
            coverage: Vec::new(),
            growth: Vec::new(),
        }
    }
}

/// How a behaviour fails to get to where it should.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stall {
    /// Nothing more can happen, but for faults and requests.
    Stopped,
    /// The last actions, this many, can repeat for ever and are fair to every other.
    Cycle(u32),
    /// A fair run has taken all its `live-steps`, and might yet have got there.
    OutOfSteps,
}

impl Stall {
    /// Why the behaviour ends, as a clause.
    pub fn reason(self) -> String {
        match self {
            Self::Stopped => "nothing more can happen".to_owned(),
            Self::Cycle(1) => "the last step can repeat for ever".to_owned(),
            Self::Cycle(steps) => format!("the last {steps} steps can repeat for ever"),
            Self::OutOfSteps => "the fair run has used up `live-steps`".to_owned(),
        }
    }
}
