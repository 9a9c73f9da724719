//! The adapter that docs/rust.md shows.

use cmc_core::{Context, Core, Event, Model, NodeId, Serde};
use cmc_engine::Test;

/// Node 0 appends to its log, and node 1 copies each entry that comes next in its own.
mod library {
    use std::mem;

    use serde::{Deserialize, Serialize};

    #[derive(Debug, Serialize, Deserialize)]
    pub struct Message {
        index: usize,
        entry: String,
    }

    pub struct Node {
        id: u8,
        pub log: Vec<String>,
        saved: usize,
        outbox: Vec<(u8, Message)>,
    }

    impl Node {
        pub fn new(id: u8, log: Vec<String>) -> Self {
            let (saved, outbox) = (log.len(), Vec::new());
            Self {
                id,
                log,
                saved,
                outbox,
            }
        }

        pub fn propose(&mut self, entry: String) {
            if self.id == 0 {
                let index = self.log.len();
                self.log.push(entry.clone());
                self.outbox.push((1, Message { index, entry }));
            }
        }

        pub fn receive(&mut self, message: Message) {
            if message.index == self.log.len() {
                self.log.push(message.entry);
            }
        }

        pub fn take_unsaved(&mut self) -> Vec<String> {
            self.log[mem::replace(&mut self.saved, self.log.len())..].to_vec()
        }

        pub fn take_messages(&mut self) -> Vec<(u8, Message)> {
            mem::take(&mut self.outbox)
        }
    }
}

/// `library::Node` is from another crate, and has no traits. Its messages have serde's.
pub struct Adapter(library::Node);

cmc_core::export!(Adapter, heap);

impl Core for Adapter {
    type Config = ();
    type Durable = Vec<String>;
    type Message = Serde<library::Message>;
    type Record = String;
    type Request = String;
    type Reply = ();

    fn init(_: &(), id: NodeId) -> Self {
        Self(library::Node::new(id, Vec::new()))
    }

    fn step(&mut self, event: Event<Self>, cx: &mut Context<Self>) {
        match event {
            Event::Request { request, .. } => self.0.propose(request),
            Event::Message { message, .. } => self.0.receive(message.get()),
            Event::Restart => self.0 = library::Node::new(cx.id(), cx.durable().clone()),
            _ => {}
        }
        for entry in self.0.take_unsaved() {
            cx.persist_sync(entry);
        }
        for (to, message) in self.0.take_messages() {
            cx.send(to, message.into());
        }
    }

    fn apply(_: &(), _: NodeId, log: &mut Vec<String>, entry: &String) {
        log.push(entry.clone());
    }
}

#[test]
fn the_copy_is_a_prefix_of_the_log_through_crashes() {
    let model = Model::<Adapter>::new("copy", |_| 2)
        .requests(|_, _, id| format!("entry {id}"))
        .invariant("Prefix", |world| {
            world.durable(0).starts_with(&world.state(1).0.log)
        })
        .witness("CopiesTwo", |world| world.durable(1).len() == 2);
    Test::new(model).clients(2).crashes(2).assert_passes();
}

#[test]
fn the_manual_quotes_it() {
    let page = include_str!("../../../../docs/rust.md");
    let (_, section) = page.split_once("## Cores with a heap").unwrap();
    let code = section.split("```").nth(1).unwrap();
    assert!(include_str!("adapter.rs").contains(code.strip_prefix("rust").unwrap()));
}
