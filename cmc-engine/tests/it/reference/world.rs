//! A whole world, and the actions on it.

use std::collections::BTreeSet;

use super::clocks::Clocks;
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
pub const TEAR: u8 = 12;
pub const FAIL: u8 = 13;
pub const DOWN: u8 = 14;
pub const CUT: u8 = 15;
pub const PARTITION: u8 = 16;
pub const HEAL: u8 = 17;
/// The bits of an action that say which way its choices go.
pub const OUTCOME: u64 = 0xff << 32;

pub fn pack(kind: u8, node: usize, operand: u8, index: usize) -> u64 {
    u64::from_be_bytes([kind, node as u8, operand, 0, 0, 0, 0, 0]) | index as u64
}

/// An action's kind, node, operand and index.
pub type Parts = (u8, usize, u8, usize);

/// Whether an action finishes work under way.
pub fn is_work(action: u64) -> bool {
    matches!(
        unpack(action).0,
        DELIVER | START | FLUSH | WAKE | RESET | HEAL
    )
}

/// Whether it is neither a fault nor a request.
pub fn is_progress(action: u64) -> bool {
    is_work(action) || unpack(action).0 == FIRE
}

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
    pub is_down: bool,
    /// Armed timers whose time ran out while the node was blocked.
    pub overdue: BTreeSet<u8>,
}

impl Node {
    pub fn takes_events(&self) -> bool {
        self.held.is_none() && !self.is_unstarted && !self.is_down && self.overdue.is_empty()
    }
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
    pub partitions: u8,
    pub downs: u8,
    pub cuts: u8,
    pub torn_writes: u8,
    pub failed_writes: u8,
    /// The nodes that a partition has parted from node 0, a bit for each.
    pub parted: u8,
    pub cut: BTreeSet<(usize, usize)>,
    pub clocks: Clocks,
    pub history: u8,
}

/// The firings left. The first counts all timers, and each of the others one timer.
pub type Timeouts = [Option<u8>; 17];

impl World {
    pub fn may_fire(&self, timer: u8) -> bool {
        self.timeouts[0] != Some(0) && self.timeouts[1 + usize::from(timer)] != Some(0)
    }

    /// The timers that a node's own condition lets fire, each with whether that needs a budget.
    pub fn firable(&self, id: usize) -> Vec<(u8, bool)> {
        let node = &self.nodes[id];
        let is_firable = |timer: &&u8| match &node.held {
            Some(_) => self.clocks.has((id, **timer)),
            None => node.overdue.is_empty() || node.overdue.contains(timer),
        };
        node.timers
            .iter()
            .filter(is_firable)
            .map(|it| (*it, !node.overdue.contains(it)))
            .collect()
    }

    pub fn is_early(&self, node: usize, timer: u8) -> bool {
        self.clocks.has((node, timer)) && !self.clocks.is_due((node, timer))
    }

    /// Whether a node has a timer that is armed and may not fire.
    pub fn lacks_timeouts(&self, node: usize) -> bool {
        self.firable(node)
            .into_iter()
            .any(|(timer, pays)| pays && !self.may_fire(timer))
    }

    pub fn are_parted(&self, a: usize, b: usize) -> bool {
        self.parted >> a & 1 != self.parted >> b & 1
    }

    pub fn tell_of_reset(&mut self, node: usize, peer: usize) {
        if !self.nodes[node].is_down {
            self.nodes[node].resets.insert(peer as u8);
        }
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
            down: (0..self.nodes.len())
                .filter(|&it| self.nodes[it].is_down)
                .collect(),
            cut: self.cut.iter().copied().collect(),
            history: self.history,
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
