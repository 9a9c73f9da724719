//! A behaviour in words. It is plain data, so it can leave the process that holds the model.

use std::fmt::{self, Display, Formatter};

use cmc_engine::{ActionKind, PropertyKind, Stall};
use serde::{Deserialize, Serialize};

/// One behaviour of a model, ready to be shown.
///
/// A long behaviour repeats itself, so steps refer to states, rows and messages by position.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Story {
    /// What was checked: the model, its settings and its budgets, as short phrases.
    pub subject: Vec<String>,
    /// What went wrong at the end, if anything did.
    pub failure: Option<Failure>,
    /// Why a describe hook could not be used, if one could not.
    pub warnings: Vec<String>,
    /// Whether the model has direct actions, and so one state and no network.
    pub direct: bool,
    /// The initial state, and then one step for each action.
    pub steps: Vec<Step>,
    /// In a counterexample of liveness, the step after which no fault or request happens.
    pub fair_after: Option<usize>,
    /// If the behaviour ends in a cycle, the step to whose world the last one comes back.
    pub cycle_after: Option<usize>,
    /// Each different state of a node.
    pub states: Vec<State>,
    /// Each different row of those states.
    pub rows: Vec<Row>,
    /// Every message sent.
    pub messages: Vec<Flight>,
    /// Every disk write started.
    pub writes: Vec<Flight>,
    /// Every reply to a client.
    pub replies: Vec<Answer>,
}

/// A property that failed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    /// Its name.
    pub property: String,
    /// Its kind.
    pub kind: PropertyKind,
    /// Its reason; may be empty.
    pub why: String,
    /// For liveness, why the behaviour ends where it does.
    pub stall: Option<Stall>,
    /// The same as a sentence, with what never happens.
    pub ending: Option<String>,
}

/// One action, and the world after it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Step {
    /// The kind of action. The initial state and direct actions have none.
    pub kind: Option<ActionKind>,
    /// The node acted on.
    pub node: usize,
    /// What begins with this step, such as a cycle or a later time.
    pub headings: Vec<String>,
    /// When it can have happened, in the core's own unit, if any timer of the story has a duration.
    pub time: Option<String>,
    /// What happened, as a sentence.
    pub words: String,
    /// The same in a few words, for a diagram.
    pub label: String,
    /// How the node's state changed.
    pub changes: Vec<Change>,
    /// What else came of it, such as messages sent or lost.
    pub results: Vec<String>,
    /// Each node afterwards.
    pub nodes: Vec<Node>,
    /// The messages in flight afterwards, as positions in [`Story::messages`].
    pub network: Vec<usize>,
    /// The model's history afterwards, if it keeps one.
    pub history: Option<String>,
    /// The faults that may still happen; empty if none may.
    pub faults_left: String,
}

/// A node at one moment.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Node {
    /// A position in [`Story::states`].
    pub state: usize,
    /// Its timers, writes, wakes, resets and lasting faults; empty if it has none.
    pub pending: String,
}

/// A node's state, described.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct State {
    /// What the core's describe hook printed, if it has one.
    pub description: Option<String>,
    /// Positions in [`Story::rows`].
    pub rows: Vec<usize>,
}

/// One part of a state.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Row {
    /// Its path, such as `log[2].term`; empty for words that have no name.
    pub name: String,
    /// Its value.
    pub value: String,
}

/// A part of a state that a step changed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    /// As in [`Row::name`].
    pub name: String,
    /// The old value, unless the part is new.
    pub before: Option<String>,
    /// The new value, unless the part is gone.
    pub after: Option<String>,
}

/// A message on its way to a node, or a record on its way to its node's disk.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Flight {
    /// The node that it left.
    pub src: usize,
    /// The node that it is for.
    pub dst: usize,
    /// Its content, described.
    pub text: String,
    /// The step at which it left.
    pub start: usize,
    /// The step at which it arrived or was lost, if it did or was.
    pub end: Option<usize>,
    /// Whether it was lost.
    pub lost: bool,
}

/// A reply to a client.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Answer {
    /// The step that gave it.
    pub step: usize,
    /// The node that gave it.
    pub node: usize,
    /// Its value, and the request that it answers if that is known.
    pub text: String,
}

impl Display for Failure {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} is violated", self.kind.title(), self.property)
    }
}

impl Display for Change {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if !self.name.is_empty() {
            write!(f, "{}: ", self.name)?;
        }
        match (&self.before, &self.after) {
            (Some(before), Some(after)) => write!(f, "{before} -> {after}"),
            (None, Some(after)) => write!(f, "{after} (new)"),
            (Some(before), None) => write!(f, "{before} (gone)"),
            (None, None) => Ok(()),
        }
    }
}
