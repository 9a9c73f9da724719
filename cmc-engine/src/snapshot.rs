//! Worlds and steps spelt out as plain data, for traces.

use serde::{Deserialize, Serialize};

use crate::{Action, ActionKind, Zone};

/// A node's state with all that is pending at it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct NodeSnapshot {
    /// The core's state.
    pub state: Vec<u8>,
    /// Armed timers, a bit for each.
    pub timers: u16,
    /// Those of them that have a duration which is still running.
    pub timed: u16,
    /// Those whose duration ran out while the node was blocked.
    pub overdue: u16,
    /// Whether it has stopped for good.
    pub is_down: bool,
    /// The peers to which it cannot send.
    pub unreachable: Unreachable,
    /// Pending wakes, a bit for each.
    pub wakes: u8,
    /// Peers whose connection reset the node has yet to hear of, a bit for each.
    pub resets: u8,
    /// Records for which the node has had no `FLUSHED`, oldest first.
    pub writes: Vec<Vec<u8>>,
    /// How many of those are durable already, since a blocking write came after them.
    pub durable_writes: u8,
    /// If the last write blocks the node, the outputs that wait for it.
    pub held: Option<Vec<Output>>,
    /// Whether its start is still to come, since that step makes a choice.
    pub is_unstarted: bool,
    /// Requests given so far.
    pub requests: u8,
    /// With a request log, how many replies came before each request.
    pub made_after: Vec<u8>,
}

/// The peers to which all that a node sends is lost, for each reason. A set has a bit for each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Unreachable {
    /// Those that are down.
    pub down: u8,
    /// Those to which its link is cut.
    pub cut: u8,
    /// Those on the other side of a partition.
    pub parted: u8,
}

/// An entry of the network.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Envelope {
    /// The sender.
    pub src: usize,
    /// The receiver.
    pub dst: usize,
    /// The message.
    pub body: Vec<u8>,
    /// Always 1 on the fifo network.
    pub copies: u8,
}

/// An entry of the reply log.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Reply {
    /// The node that replied.
    pub node: usize,
    /// What it replied.
    pub body: Vec<u8>,
    /// With a request log, the number of the request answered.
    pub request: Option<u8>,
}

impl Reply {
    /// What it replied, as the number that C sees.
    pub fn value(&self) -> u32 {
        cmc_sys::world::value_of_reply(&self.body)
    }
}

/// How many actions of one kind a behaviour may take, over all nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Allowance {
    /// The kind of action.
    pub kind: ActionKind,
    /// If present, only actions with this operand count.
    pub operand: Option<u8>,
    /// How many.
    pub amount: u8,
}

/// A whole world. In direct mode it has one node and nothing else.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snapshot {
    /// Each node.
    pub nodes: Vec<NodeSnapshot>,
    /// Messages in flight. An action's index is a position in this list.
    pub network: Vec<Envelope>,
    /// Replies, oldest first.
    pub replies: Vec<Reply>,
    /// What is left of each of the run's [`allowances`](crate::allowances).
    pub left: Vec<Allowance>,
    /// When the timers that have durations can fire.
    pub zone: Zone,
    /// The bytes that the model's history keeps.
    pub history: Vec<u8>,
}

/// What a step is told.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Event {
    /// A message, with its sender.
    Recv(usize, Vec<u8>),
    /// A timer fired.
    Timer(u8),
    /// A record became durable.
    Flushed(Vec<u8>),
    /// A write failed, and this record is lost.
    WriteFailed(Vec<u8>),
    /// A waiter runs.
    Wake(u8),
    /// A request: its number and, with a request log, its body.
    Client(u8, Option<Vec<u8>>),
    /// The node restarted.
    Restart,
    /// The connection to a peer was reset.
    ConnReset(usize),
    /// The node starts for the first time.
    Start,
    /// An action of a direct-action model.
    Direct(Action),
}

/// What a step asks for.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Output {
    /// A message, with its receiver. It is lost if the sender has a pending reset for it.
    Send(usize, Vec<u8>),
    /// Arms a timer, with its duration or 0.
    SetTimer(u8, u32),
    /// Disarms a timer.
    CancelTimer(u8),
    /// Starts writing a record.
    Persist(Vec<u8>),
    /// Writes a record, and waits until it is durable.
    PersistSync(Vec<u8>),
    /// Schedules a waiter.
    Wake(u8),
    /// Answers a client.
    Reply(Reply),
    /// A call of `cmc_choose`: its answer, and how many it could have had.
    Chose(u8, u16),
}

/// What the core saw and did during one action.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Effects {
    /// The event given to the action's node. Drops and dups give none.
    pub event: Option<Event>,
    /// The outputs that took effect, in order, after any choices. Those that follow a blocking write
    /// belong to the flush that ends it.
    pub outputs: Vec<Output>,
    /// The write that was cut short, if one was.
    pub tear: Option<Tear>,
}

/// A write of which only the start reached the disk.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tear {
    /// Its position among the writes that were not yet durable.
    pub write: usize,
    /// The bytes that it kept.
    pub len: usize,
}
