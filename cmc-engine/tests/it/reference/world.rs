//! A whole world, and the actions on it.

use std::collections::BTreeSet;

use crate::protocol::{Output, Request, View};

pub const DELIVER: u8 = 1;
pub const DROP: u8 = 2;
pub const DUP: u8 = 3;
pub const FIRE: u8 = 4;
pub const FLUSH: u8 = 5;
pub const WAKE: u8 = 6;
pub const CLIENT: u8 = 7;
pub const CRASH: u8 = 8;
pub const RESET: u8 = 9;
pub const BREAK: u8 = 10;
pub const START: u8 = 11;
/// The bits of an action that say which way its choices go.
pub const OUTCOME: u64 = 0xff << 32;

pub fn pack(kind: u8, node: usize, operand: u8, index: usize) -> u64 {
    u64::from_be_bytes([kind, node as u8, operand, 0, 0, 0, 0, 0]) | index as u64
}

/// An action's kind, node, operand and index.
pub type Parts = (u8, usize, u8, usize);

pub fn unpack(action: u64) -> Parts {
    let [kind, node, operand, ..] = action.to_be_bytes();
    (kind, node.into(), operand, action as u32 as usize)
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Node {
    pub state: Vec<u8>,
    pub timers: BTreeSet<u8>,
    pub wakes: BTreeSet<u8>,
    pub resets: BTreeSet<u8>,
    pub writes: Vec<Vec<u8>>,
    pub requests: u8,
    pub made_after: Vec<u8>,
    /// Durable records of which the node has yet to hear.
    pub unheard: Vec<Vec<u8>>,
    /// While the node waits for its last write, the rest of its step's outputs.
    pub held: Option<Vec<Output>>,
    pub is_unstarted: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Message {
    pub dst: usize,
    pub src: usize,
    pub body: Vec<u8>,
    pub copies: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reply {
    pub node: usize,
    pub value: u32,
    pub request: Option<u8>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct World {
    pub nodes: Vec<Node>,
    /// In index order.
    pub network: Vec<Message>,
    pub replies: Vec<Reply>,
    pub drops: u8,
    pub dups: u8,
    pub crashes: u8,
    pub resets: u8,
    pub timeouts: Timeouts,
}

/// The firings left. The first counts all timers, and each of the others one timer.
pub type Timeouts = [Option<u8>; 17];

impl World {
    pub fn may_fire(&self, timer: u8) -> bool {
        self.timeouts[0] != Some(0) && self.timeouts[1 + usize::from(timer)] != Some(0)
    }

    /// Whether a node has a timer that is armed and may not fire.
    pub fn lacks_timeouts(&self, node: usize) -> bool {
        let node = &self.nodes[node];
        node.held.is_none() && node.timers.iter().any(|&timer| !self.may_fire(timer))
    }

    pub fn view(&self) -> View<'_> {
        let mut log = Vec::new();
        for (id, node) in self.nodes.iter().enumerate() {
            for (number, &made_after) in node.made_after.iter().enumerate() {
                log.push(Request {
                    made_after: made_after.into(),
                    answer: self.answer(id, number as u8),
                });
            }
        }
        View {
            states: self.nodes.iter().map(|node| &node.state[..]).collect(),
            requests: self.nodes.iter().map(|n| n.requests.into()).collect(),
            replies: self.replies.iter().map(|r| (r.node, r.value)).collect(),
            log,
        }
    }

    pub fn answer(&self, node: usize, number: u8) -> Option<usize> {
        let answers = |reply: &Reply| reply.node == node && reply.request == Some(number);
        self.replies.iter().position(answers)
    }

    pub fn take_copy(&mut self, index: usize) -> Vec<u8> {
        self.network[index].copies -= 1;
        match self.network[index].copies {
            0 => self.network.remove(index).body,
            _ => self.network[index].body.clone(),
        }
    }

    pub fn empty_channels(&mut self, a: usize, b: usize) {
        let between = |m: &Message| (m.src, m.dst) == (a, b) || (m.src, m.dst) == (b, a);
        self.network.retain(|message| !between(message));
    }
}

/// The most that any world held of each thing that has a cap.
#[derive(Clone, Copy, Debug, Default)]
pub struct Peaks {
    pub network: usize,
    pub writes: usize,
    pub replies: usize,
}

impl Peaks {
    pub fn include(&mut self, world: &World) {
        self.network = self.network.max(world.network.len());
        self.replies = self.replies.max(world.replies.len());
        for node in &world.nodes {
            self.writes = self.writes.max(node.writes.len() + node.unheard.len());
        }
    }
}
