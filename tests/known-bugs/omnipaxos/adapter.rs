//! A replicated log on OmniPaxos, among three servers, with the library's own election.
//!
//! The feature `new-api` is for 0.2.3, which changed some signatures.
#![forbid(unsafe_code)]

use cmc_core::{Context, Core, Data, Event, NodeId, Serde, Settings};
use omnipaxos::messages::Message;
use omnipaxos::messages::ballot_leader_election::{BLEMessage, HeartbeatMsg};
use omnipaxos::storage::{Entry, NoSnapshot};
use omnipaxos::{OmniPaxos, OmniPaxosConfig};
use serde::{Deserialize, Serialize};

mod storage;

pub const SERVERS: NodeId = 3;
const TICK: u8 = 0;

#[derive(Data, Settings, Debug)]
pub struct Config {
    /// The library's id of the first server. The others count up from it.
    #[setting(range = 1..=8)]
    pub first_pid: u8,
    /// How many of the servers tick. They are the last ones, whose ballots are the highest.
    pub candidates: u8,
    /// How often each of them ticks.
    pub ticks: u8,
    /// Whether a tick also sends again what may have been lost.
    pub resends: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            first_pid: 1,
            candidates: 2,
            ticks: 1,
            resends: false,
        }
    }
}

impl Config {
    pub fn is_candidate(&self, id: NodeId) -> bool {
        id + self.candidates >= SERVERS
    }

    fn pid(&self, id: NodeId) -> u64 {
        u64::from(self.first_pid + id)
    }
}

/// The server that was asked, and the number of its request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Command(NodeId, u8);

impl Entry for Command {
    type Snapshot = NoSnapshot;
}

pub struct Server {
    pub paxos: OmniPaxos<Command, storage::Memory>,
    /// A receiver for which there was no address.
    pub stranger: Option<u64>,
    requests: u8,
    ticks_left: u8,
}

cmc_core::export!(Server, heap);

impl Core for Server {
    type Config = Config;
    type Durable = ();
    type Message = Serde<Message<Command>>;
    type Record = ();
    type Request = ();
    type Reply = ();

    const STARTS: bool = true;

    fn init(config: &Config, id: NodeId) -> Self {
        let mut options = OmniPaxosConfig::default();
        options.cluster_config.configuration_id = 1;
        options.cluster_config.nodes = (0..SERVERS).map(|id| config.pid(id)).collect();
        options.server_config.pid = config.pid(id);
        options.server_config.election_tick_timeout = 1;
        if config.resends {
            options.server_config.resend_message_tick_timeout = 1;
        }
        // By default the library reserves room for 100,000 messages.
        options.server_config.buffer_size = 8;
        let paxos = options.build(storage::Memory::default());
        Self {
            paxos: paxos.expect("the options are valid"),
            stranger: None,
            requests: 0,
            ticks_left: if config.is_candidate(id) {
                config.ticks
            } else {
                0
            },
        }
    }

    fn start(&mut self, cx: &mut Context<Self>) {
        self.carry_out(cx);
    }

    fn step(&mut self, event: Event<Self>, cx: &mut Context<Self>) {
        match event {
            Event::Message { message, .. } => self.paxos.handle_incoming(message.get()),
            Event::Timer(_) => {
                self.ticks_left -= 1;
                self.paxos.tick();
            }
            Event::Request { .. } => {
                let appended = self.paxos.append(Command(cx.id(), self.requests));
                appended.expect("the cluster is never reconfigured");
                self.requests += 1;
            }
            _ => {}
        }
        self.carry_out(cx);
    }

    fn apply(_: &Config, _: NodeId, _: &mut (), _: &()) {}
}

impl Server {
    fn carry_out(&mut self, cx: &mut Context<Self>) {
        for message in self.take_messages() {
            // Only a later tick would read the answer to a heartbeat, so the last one is lost.
            if self.ticks_left == 0 && is_heartbeat(&message) {
                continue;
            }
            let pid = message.get_receiver();
            match (0..SERVERS).find(|&id| cx.config().pid(id) == pid) {
                Some(id) => cx.send(id, message.into()),
                None => self.stranger = Some(pid),
            }
        }
        if self.ticks_left > 0 {
            cx.set_timer(TICK);
        }
    }

    #[cfg(not(feature = "new-api"))]
    fn take_messages(&mut self) -> Vec<Message<Command>> {
        self.paxos.outgoing_messages()
    }

    #[cfg(feature = "new-api")]
    fn take_messages(&mut self) -> Vec<Message<Command>> {
        let mut messages = Vec::new();
        self.paxos.take_outgoing_messages(&mut messages);
        messages
    }
}

fn is_heartbeat(message: &Message<Command>) -> bool {
    matches!(
        message,
        Message::BLE(BLEMessage {
            msg: HeartbeatMsg::Request(_),
            ..
        })
    )
}
