//! The elections of TiKV's `raft` 0.3, with pre-votes, among three servers.
//!
//! Timeouts have no budget here, since a stall is an endless run of them. Two bounds keep the
//! space finite: there is a last term, and a timeout is longer than a round trip.
#![forbid(unsafe_code)]

use std::collections::BTreeSet;

use cmc_core::{Codec, Context, Core, Data, Encoded, Event, NodeId, Settings};
use raft::prelude::{Message, RawNode};
use raft::{StateRole, storage::MemStorage};

/// The server that may go down. The two others are a majority, and have election timers.
pub const FRAIL: NodeId = 2;
const LAST_TERM: u64 = 3;
const ELECTION: u8 = 0;
const ELECTION_TICKS: usize = 2;

#[derive(Data, Settings, Debug, Default)]
pub struct Config {
    pub check_quorum: bool,
    /// Whether the frail server leads at the start. If not, nobody does.
    pub incumbent: bool,
}

pub struct Protobuf;

impl Codec<Message> for Protobuf {
    fn encode(message: &Message) -> Vec<u8> {
        protobuf::Message::write_to_bytes(message).expect("no field is required")
    }

    fn decode(bytes: &[u8]) -> Option<Message> {
        protobuf::parse_from_bytes(bytes).ok()
    }
}

/// The library's messages. A call is what a timeout sent, and is answered even if it is ignored.
#[derive(Data, Debug)]
pub enum Packet {
    Call(Encoded<Message, Protobuf>),
    Answer(Option<Encoded<Message, Protobuf>>),
    Other(Encoded<Message, Protobuf>),
}

pub struct Server {
    pub node: RawNode<MemStorage>,
    /// The peers that are down.
    pub lost: BTreeSet<NodeId>,
    unanswered: BTreeSet<NodeId>,
}

cmc_core::export!(Server, heap);

impl Core for Server {
    type Config = Config;
    type Durable = ();
    type Message = Packet;
    type Record = ();
    type Request = ();
    type Reply = ();

    const STARTS: bool = true;

    fn init(config: &Config, id: NodeId) -> Self {
        let options = raft::Config {
            id: raft_id(id),
            peers: (0..=FRAIL).map(raft_id).collect(),
            heartbeat_tick: 1,
            election_tick: ELECTION_TICKS,
            // The checker chooses who times out first, so the timeout need not be random.
            max_election_tick: ELECTION_TICKS + 1,
            max_inflight_msgs: 4,
            pre_vote: true,
            check_quorum: config.check_quorum,
            ..Default::default()
        };
        let node = RawNode::new(&options, MemStorage::new(), vec![]);
        let mut node = node.expect("the options are valid");
        if config.incumbent && id == FRAIL {
            node.raft.become_candidate();
            node.raft.become_leader();
        } else if config.incumbent {
            let term = node.raft.term + 1;
            node.raft.become_follower(term, raft_id(FRAIL));
        }
        Self {
            node,
            lost: BTreeSet::new(),
            unanswered: BTreeSet::new(),
        }
    }

    fn start(&mut self, cx: &mut Context<Self>) {
        self.set_timer(cx);
    }

    fn step(&mut self, event: Event<Self>, cx: &mut Context<Self>) {
        match event {
            Event::Timer(_) => {
                while !self.node.tick() {}
                for call in self.take_messages() {
                    self.unanswered.insert(receiver(&call));
                    cx.send(receiver(&call), Packet::Call(call.into()));
                }
            }
            Event::Message { from, message } => self.receive(from, message, cx),
            Event::ConnectionReset(peer) => _ = self.lost.insert(peer),
            _ => {}
        }
        for message in self.take_messages() {
            cx.send(receiver(&message), Packet::Other(message.into()));
        }
        self.unanswered.retain(|peer| !self.lost.contains(peer));
        self.set_timer(cx);
    }

    fn apply(_: &Config, _: NodeId, _: &mut (), _: &()) {}
}

/// The library counts servers from 1.
fn raft_id(id: NodeId) -> u64 {
    u64::from(id) + 1
}

fn receiver(message: &Message) -> NodeId {
    message.to as NodeId - 1
}

impl Server {
    pub fn is_leader(&self) -> bool {
        self.node.raft.state == StateRole::Leader
    }

    pub fn is_in_last_term(&self) -> bool {
        self.node.raft.term == LAST_TERM
    }

    fn receive(&mut self, from: NodeId, packet: Packet, cx: &mut Context<Self>) {
        let mut step = |message: Encoded<Message, Protobuf>| {
            self.node.step(message.get()).expect("it is from a peer");
        };
        match packet {
            Packet::Call(call) => {
                step(call);
                let mut answers = self.take_messages().into_iter().map(Encoded::from);
                cx.send(from, Packet::Answer(answers.next()));
                assert!(answers.next().is_none(), "a call has one answer at most");
            }
            Packet::Answer(answer) => {
                answer.into_iter().for_each(step);
                self.unanswered.remove(&from);
            }
            Packet::Other(message) => step(message),
        }
    }

    /// Nobody restarts, so the library's storage in memory is enough.
    fn take_messages(&mut self) -> Vec<Message> {
        let mut ready = self.node.ready();
        let appended = self.node.mut_store().wl().append(&ready.entries);
        appended.expect("the log has no gap");
        let messages = std::mem::take(&mut ready.messages);
        self.node.advance(ready);
        messages
    }

    fn set_timer(&self, cx: &mut Context<Self>) {
        let stands = cx.id() != FRAIL && !self.is_leader() && !self.is_in_last_term();
        if stands && self.unanswered.is_empty() {
            cx.set_timer(ELECTION);
        } else {
            cx.cancel_timer(ELECTION);
        }
    }
}
