//! What an action does, as data. Every search interprets this, and none knows what an action means.

use smallvec::SmallVec;

use super::parts::{AppendId, BodyId, ClockOpsId, Local, Mark};
use crate::ActionKind;

const TIMERS: u8 = cmc_sys::CMC_MAX_TIMERS as u8;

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

/// What the global part must allow for an action to be enabled. The default is nothing. Up to
/// [`Self::NEVER`] it is the allowance that pays, counting from 1. Each one past that is the firing of
/// a timer that has a duration, which must also be due.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Cost(pub u8);

impl Cost {
    pub const FREE: Self = Self(0);
    /// Of an action whose budget is 0, which no world can pay for.
    pub const NEVER: Self = Self(31);

    pub fn of_timed([node, timer]: [u8; 2]) -> Self {
        Self(Self::NEVER.0 + 1 + node * TIMERS + timer)
    }

    /// The timer, if it is one that has a duration.
    pub fn timed(self) -> Option<u8> {
        Some(self.0.checked_sub(Self::NEVER.0 + 1)? % TIMERS)
    }
}

/// What an action does to the part of a world that belongs to no node.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Change {
    pub cost: Cost,
    pub append: AppendId,
    pub clocks: ClockOpsId,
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
    /// Changes what the receiver has pending about the sender.
    Mark(Mark),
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
