//! A cluster of `raftbare` with one leader, which serves reads and writes.
//!
//! The library lets its actions wait while more messages arrive, and merges them. So each step
//! only asks for a wake, which carries them out.
#![forbid(unsafe_code)]

use cmc_core::{Context, Core, Data, Event, NodeId, Settings};
use raftbare::{Action, CommitPromise, HeartbeatPromise, Node};

mod wire;

pub const LEADER: NodeId = 0;

#[derive(Data, Settings, Debug)]
pub struct Config {
    #[setting(range = 2..=8)]
    pub servers: u8,
}

impl Default for Config {
    fn default() -> Self {
        Self { servers: 2 }
    }
}

pub struct Server {
    pub node: Node,
    /// A read waits until a majority has answered a heartbeat.
    pub reads: Vec<HeartbeatPromise>,
    pub writes: Vec<CommitPromise>,
}

cmc_core::export!(Server, heap);

impl Core for Server {
    type Config = Config;
    type Durable = ();
    type Message = wire::Packet;
    type Record = ();
    type Request = ();
    type Reply = ();

    const STARTS: bool = true;

    fn init(_: &Config, id: NodeId) -> Self {
        Self {
            node: Node::start(raft_id(id)),
            reads: Vec::new(),
            writes: Vec::new(),
        }
    }

    fn start(&mut self, cx: &mut Context<Self>) {
        if cx.id() == LEADER {
            let voters = Vec::from_iter((0..cx.config().servers).map(raft_id));
            self.node.create_cluster(&voters);
            self.carry_out(cx);
        }
    }

    fn step(&mut self, event: Event<Self>, cx: &mut Context<Self>) {
        match event {
            Event::Message { from, message } => self.node.handle_message(message.open(from)),
            Event::Request { .. } if cx.choose(2) == 0 => self.reads.push(self.node.heartbeat()),
            Event::Request { .. } => self.writes.push(self.node.propose_command()),
            Event::Wake(_) => self.carry_out(cx),
            _ => {}
        }
        self.reads.retain_mut(|it| it.poll(&self.node).is_pending());
        self.writes
            .retain_mut(|it| it.poll(&self.node).is_pending());
        if !self.node.actions().is_empty() {
            cx.wake(0);
        }
    }

    fn apply(_: &Config, _: NodeId, _: &mut (), _: &()) {}
}

fn raft_id(id: NodeId) -> raftbare::NodeId {
    raftbare::NodeId::new(id.into())
}

impl Server {
    /// Nobody restarts or times out, so only the messages matter.
    fn carry_out(&mut self, cx: &mut Context<Self>) {
        while let Some(action) = self.node.actions_mut().next() {
            let (peers, message) = match action {
                Action::BroadcastMessage(message) => (self.node.peers().collect(), message),
                Action::SendMessage(peer, message) => (vec![peer], message),
                _ => continue,
            };
            for peer in peers {
                cx.send(peer.get() as NodeId, wire::Packet::new(&message));
            }
        }
    }
}
