//! One action of the environment, packed as `cmc.h` packs it.

use serde::{Deserialize, Serialize};

/// What the environment does. Direct-action models give their own meaning to kinds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[repr(u8)]
pub enum ActionKind {
    /// Hands a message to its receiver.
    Deliver = cmc_sys::CMC_A_DELIVER as u8,
    /// Loses a message or, on the fifo network, the whole connection.
    Drop = cmc_sys::CMC_A_DROP as u8,
    /// Repeats a message.
    Dup = cmc_sys::CMC_A_DUP as u8,
    /// Fires a timer.
    Fire = cmc_sys::CMC_A_FIRE as u8,
    /// Completes the oldest pending write.
    Flush = cmc_sys::CMC_A_FLUSH as u8,
    /// Runs a waiter.
    Wake = cmc_sys::CMC_A_WAKE as u8,
    /// Makes a client request.
    Client = cmc_sys::CMC_A_CLIENT as u8,
    /// Crashes and restarts a node.
    Crash = cmc_sys::CMC_A_CRASH as u8,
    /// Tells a node that a connection was reset.
    Reset = cmc_sys::CMC_A_RESET as u8,
    /// Resets a connection, whether or not a message is in flight.
    Break = cmc_sys::CMC_A_BREAK as u8,
    /// Starts a node whose first step makes a choice. Other nodes start in the initial world.
    Start = cmc_sys::CMC_A_START as u8,
    /// Crashes and restarts a node, and cuts one of its pending writes short.
    Tear = cmc_sys::CMC_A_TEAR as u8,
    /// Fails the write that a flush would finish.
    Fail = cmc_sys::CMC_A_FAIL as u8,
    /// Stops a node for good.
    Down = cmc_sys::CMC_A_DOWN as u8,
    /// Makes one direction of a link lose everything for good.
    Cut = cmc_sys::CMC_A_CUT as u8,
    /// Divides the nodes into two groups.
    Partition = cmc_sys::CMC_A_PARTITION as u8,
    /// Ends a partition.
    Heal = cmc_sys::CMC_A_HEAL as u8,
}

impl ActionKind {
    /// Every kind, in the order in which the actions on one message, or at one node, are listed.
    pub const ALL: &[Self] = &[
        Self::Deliver,
        Self::Drop,
        Self::Dup,
        Self::Start,
        Self::Fire,
        Self::Flush,
        Self::Wake,
        Self::Reset,
        Self::Client,
        Self::Crash,
        Self::Break,
        Self::Tear,
        Self::Fail,
        Self::Down,
        Self::Cut,
        Self::Partition,
        Self::Heal,
    ];

    /// The kind with a number, if there is one.
    #[inline]
    pub fn of(number: u8) -> Option<Self> {
        static BY_NUMBER: [Option<ActionKind>; 256] = {
            let (mut kinds, mut position) = ([None; 256], 0);
            while position < ActionKind::ALL.len() {
                kinds[ActionKind::ALL[position] as usize] = Some(ActionKind::ALL[position]);
                position += 1;
            }
            kinds
        };
        BY_NUMBER[usize::from(number)]
    }
}

/// A `CmcAction`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[repr(transparent)]
pub struct Action(pub u64);

impl Action {
    /// An action of the environment. See the accessors for what the operands mean.
    pub fn new(kind: ActionKind, node: usize, operand: u8, index: u32) -> Self {
        Self(
            (kind as u64) << 56 | (node as u64) << 48 | u64::from(operand) << 40 | u64::from(index),
        )
    }

    /// The kind's number, which has a meaning in direct mode too.
    pub fn kind_number(self) -> u8 {
        (self.0 >> 56) as u8
    }

    /// The kind, if the environment has one with this number.
    pub fn kind(self) -> Option<ActionKind> {
        ActionKind::of(self.kind_number())
    }

    /// The node acted on, or the receiver of the message.
    pub fn node(self) -> usize {
        usize::from((self.0 >> 48) as u8)
    }

    /// The sender, timer, waiter or peer, the pending writes that a crash keeps, or the nodes
    /// that a partition parts from node 0.
    pub fn operand(self) -> u8 {
        (self.0 >> 40) as u8
    }

    /// Which way the step's calls of `cmc_choose` go, counting from 0 in the order of their answers.
    /// For a tear, which write is cut short and where count as the first choice.
    pub fn outcome(self) -> u8 {
        (self.0 >> 32) as u8
    }

    /// The same action with another outcome.
    pub fn with_outcome(self, outcome: u8) -> Self {
        Self(self.0 & !(0xff << 32) | u64::from(outcome) << 32)
    }

    /// The message's index in the network.
    pub fn index(self) -> u32 {
        self.0 as u32
    }

    /// The same action on the message with another index.
    pub(crate) fn with_index(self, index: u32) -> Self {
        Self(self.without_index().0 | u64::from(index))
    }

    /// The same action on whichever message goes between the same two nodes.
    pub(crate) fn without_index(self) -> Self {
        Self(self.0 & !u64::from(u32::MAX))
    }
}
