//! A register that any majority of its replicas can serve, after Attiya, Bar-Noy and Dolev.
//!
//! The replica that gets a request coordinates it, in two phases. It **queries** a majority for
//! their latest versions. Then it **stores** a version on a majority: for a write, a newer one;
//! for a read, the latest that it saw, so that no later read can see an older one.
#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

use alloc::collections::{BTreeSet, VecDeque};
use alloc::string::String;

use cmc_core::{Context, Core, Data, Event, NodeId, RequestId, Settings};

/// The most bytes in a value, so that a message fits a datagram.
pub const MAX_VALUE: usize = 60_000;
const RESEND_TIMER: u8 = 0;

#[derive(Data, Settings, Clone, Copy, Debug)]
pub struct Config {
    #[setting(range = 1..=8)]
    pub replicas: u8,
    /// How often a coordinator asks again for missing answers, in one operation.
    pub resends: u8,
    /// The requests that one replica coordinates at a time. One more displaces the oldest.
    #[setting(range = 1..)]
    pub capacity: u8,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            replicas: 3,
            resends: 0,
            capacity: 64,
        }
    }
}

#[derive(Data, Debug, PartialEq)]
pub enum Request {
    Read,
    Write(String),
}

#[derive(Data, Debug, PartialEq)]
pub enum Reply {
    /// What was read. At first it is empty.
    Value(String),
    Written,
    /// The request had no effect.
    Refused,
    /// The replica gave up on the request, which may still take effect.
    Unknown,
}

/// Ordered by counter and then by value. A writer's id would not do to break ties: after a crash,
/// the same writer can pick the same counter for another value.
#[derive(Data, Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    pub counter: u64,
    pub value: String,
}

/// Each names the request that it is for, so that late answers are not mistaken for new ones.
#[derive(Data, Clone, Debug)]
pub enum Message {
    Query(RequestId),
    Latest(RequestId, Version),
    Store(RequestId, Version),
    Stored(RequestId),
}

/// A version to keep, and who waits to hear that it is safe.
#[derive(Data, Debug)]
pub struct Record {
    version: Version,
    coordinator: NodeId,
    id: RequestId,
}

#[derive(PartialEq)]
enum Phase {
    Query { all_agree: bool },
    Store,
}

/// A request that this replica coordinates.
struct Operation {
    id: RequestId,
    request: Request,
    phase: Phase,
    /// The latest seen so far, and then the one being stored.
    version: Version,
    /// The replicas that have answered in this phase.
    heard: BTreeSet<NodeId>,
    resends_left: u8,
}

#[derive(Default)]
pub struct Replica {
    /// Oldest first.
    operations: VecDeque<Operation>,
}

cmc_core::export!(Replica, heap);

impl Core for Replica {
    type Config = Config;
    type Durable = Version;
    type Message = Message;
    type Record = Record;
    type Request = Request;
    type Reply = Reply;

    fn init(_: &Config, _: NodeId) -> Self {
        Self::default()
    }

    fn step(&mut self, event: Event<Self>, cx: &mut Context<Self>) {
        match event {
            #[cfg(cmc_bug = "stale-read")]
            Event::Request {
                id,
                request: Request::Read,
            } => cx.reply(id, Reply::Value(cx.durable().value.clone())),
            Event::Request {
                id,
                request: Request::Write(value),
            } if value.len() > MAX_VALUE => cx.reply(id, Reply::Refused),
            Event::Request { id, request } => self.begin(id, request, cx),
            Event::Message { from, message } => self.receive(from, message, cx),
            Event::Flushed(record) => self.send(record.coordinator, Message::Stored(record.id), cx),
            Event::Timer(_) => self.resend(cx),
            // A restarted replica has forgotten its operations; their clients get no answer.
            Event::Restart | Event::Wake(_) | Event::ConnectionReset(_) => {}
        }
    }

    fn apply(_: &Config, _: NodeId, latest: &mut Version, record: &Record) {
        // An older version can be written after a newer one, if both were pending at once.
        if record.version > *latest || cfg!(cmc_bug = "last-write-wins") {
            latest.clone_from(&record.version);
        }
    }
}

impl Replica {
    /// Handles a message to this replica itself at once.
    fn send(&mut self, to: NodeId, message: Message, cx: &mut Context<Self>) {
        if to == cx.id() {
            self.receive(to, message, cx);
        } else {
            cx.send(to, message);
        }
    }

    fn receive(&mut self, from: NodeId, message: Message, cx: &mut Context<Self>) {
        let latest = cx.durable();
        match message {
            Message::Query(id) => self.send(from, Message::Latest(id, latest.clone()), cx),
            Message::Store(id, version) if version <= *latest => {
                self.send(from, Message::Stored(id), cx);
            }
            Message::Store(id, version) => {
                cx.persist(Record {
                    version,
                    coordinator: from,
                    id,
                });
                #[cfg(cmc_bug = "ack-before-fsync")]
                self.send(from, Message::Stored(id), cx);
            }
            Message::Latest(id, version) => self.on_latest(from, id, version, cx),
            Message::Stored(id) => self.on_stored(from, id, cx),
        }
    }

    fn begin(&mut self, id: RequestId, request: Request, cx: &mut Context<Self>) {
        if self.operations.len() == cx.config().capacity.into()
            && let Some(oldest) = self.operations.pop_front()
        {
            // A version that has been sent cannot be taken back.
            let is_sent = oldest.phase == Phase::Store && !cfg!(cmc_bug = "late-refusal");
            cx.reply(
                oldest.id,
                if is_sent {
                    Reply::Unknown
                } else {
                    Reply::Refused
                },
            );
        }
        let resends_left = cx.config().resends;
        let operation = Operation {
            id,
            request,
            phase: Phase::Query { all_agree: true },
            version: cx.durable().clone(),
            heard: BTreeSet::new(),
            resends_left,
        };
        operation.ask_peers(cx);
        // Setting a timer again would put it off for as long as requests keep coming.
        if resends_left > 0 && !self.may_resend() {
            cx.set_timer(RESEND_TIMER);
        }
        self.operations.push_back(operation);
        self.receive(cx.id(), Message::Query(id), cx);
    }

    fn on_latest(&mut self, from: NodeId, id: RequestId, seen: Version, cx: &mut Context<Self>) {
        let Some(operation) = self.operations.iter_mut().find(|op| op.id == id) else {
            return;
        };
        let Phase::Query { all_agree } = operation.phase else {
            return;
        };
        let all_agree = all_agree && seen == operation.version;
        operation.phase = Phase::Query { all_agree };
        if seen > operation.version {
            operation.version = seen;
        }
        if !operation.completes_majority(from, cx.config()) {
            return;
        }
        match &operation.request {
            // A majority has this version on disk already.
            Request::Read if all_agree || cfg!(cmc_bug = "no-write-back") => {
                return self.finish(id, cx);
            }
            Request::Read => {}
            Request::Write(value) => {
                let counter = operation.version.counter + 1;
                operation.version = Version {
                    counter,
                    value: value.clone(),
                };
            }
        }
        operation.phase = Phase::Store;
        operation.heard.clear();
        operation.ask_peers(cx);
        let store = Message::Store(id, operation.version.clone());
        self.receive(cx.id(), store, cx);
    }

    fn on_stored(&mut self, from: NodeId, id: RequestId, cx: &mut Context<Self>) {
        if let Some(operation) = self.operations.iter_mut().find(|op| op.id == id)
            && operation.completes_majority(from, cx.config())
        {
            self.finish(id, cx);
        }
    }

    fn finish(&mut self, id: RequestId, cx: &mut Context<Self>) {
        self.operations.retain(|operation| {
            if operation.id == id {
                let reply = match operation.request {
                    Request::Read => Reply::Value(operation.version.value.clone()),
                    Request::Write(_) => Reply::Written,
                };
                cx.reply(id, reply);
            }
            operation.id != id
        });
        if !self.may_resend() {
            cx.cancel_timer(RESEND_TIMER);
        }
    }

    fn may_resend(&self) -> bool {
        self.operations.iter().any(|op| op.resends_left > 0)
    }

    fn resend(&mut self, cx: &mut Context<Self>) {
        for operation in self.operations.iter_mut().filter(|op| op.resends_left > 0) {
            operation.resends_left -= 1;
            operation.ask_peers(cx);
        }
        if self.may_resend() {
            cx.set_timer(RESEND_TIMER);
        }
    }
}

impl Operation {
    /// Sends this phase's message to the other replicas that have not answered it.
    fn ask_peers(&self, cx: &mut Context<Replica>) {
        let message = match self.phase {
            Phase::Query { .. } => Message::Query(self.id),
            Phase::Store => Message::Store(self.id, self.version.clone()),
        };
        for peer in 0..cx.config().replicas {
            if peer != cx.id() && !self.heard.contains(&peer) {
                cx.send(peer, message.clone());
            }
        }
    }

    /// Records an answer, and tells whether a majority has now answered.
    fn completes_majority(&mut self, from: NodeId, config: &Config) -> bool {
        self.heard.insert(from);
        2 * self.heard.len() > config.replicas.into()
    }
}
