//! What an action does, as data. Every search interprets this, and none knows what an action means.

use smallvec::SmallVec;

use super::parts::{AppendId, BodyId, Local};
use crate::ActionKind;

/// An action as the node at which it happens sees it. With a local, it decides a [`Transition`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Trigger {
    pub kind: ActionKind,
    /// As in [`crate::Action::operand`].
    pub operand: u8,
    /// The message, if the action is on one and its rule reads it.
    pub body: BodyId,
    /// As in [`crate::Action::outcome`].
    pub outcome: u8,
}

impl Trigger {
    /// With the first outcome, which every enabled action has.
    #[inline]
    pub fn new(kind: ActionKind, operand: u8, body: BodyId) -> Self {
        Self {
            kind,
            operand,
            body,
            outcome: 0,
        }
    }

    pub fn next_outcome(self) -> Self {
        let outcome = self.outcome + 1;
        Self { outcome, ..self }
    }
}

/// Which of a run's budgets pays for an action, counting from 1. The default is free.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Cost(pub u8);

impl Cost {
    pub const FREE: Self = Self(0);
    /// Of an action whose budget is 0, which no world can pay for.
    pub const NEVER: Self = Self(31);
}

/// What an action does to the part of a world that belongs to no node.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Change {
    pub cost: Cost,
    pub append: AppendId,
}

/// What an action on a message does to that message, before anything else.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fate {
    /// One copy leaves the channel.
    Taken,
    /// One more copy joins the channel, which must have room for it.
    Repeated,
}

/// An operation on the link from one node to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// Adds a message to the channel.
    Send(BodyId),
    /// Empties the channel.
    Clear,
    /// Gives the receiver a pending reset for the sender.
    Reset,
}

/// An [`Op`], with the link that it is on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LinkOp {
    pub src: u8,
    pub dst: u8,
    pub op: Op,
}

/// All that an action does, apart from the [`Fate`] of its message.
///
/// No [`Op`] changes a node's state or its count of requests. So of all that properties see, an
/// action changes only its own node and the log, and searches may rely on that.
#[derive(Clone, Debug)]
pub struct Transition {
    /// The local of the action's node afterwards.
    pub local: Local,
    /// In the order in which they happen.
    pub ops: SmallVec<[LinkOp; 8]>,
    pub change: Change,
    /// Whether the same action is also enabled with the next outcome.
    pub has_next_outcome: bool,
}
