//! Messages, records, requests and replies of any length, and of foreign types.

use std::collections::HashMap;

use cmc_core::{Context, Core, Event, MapOf, Model, NodeId, RequestId, Serde, ValueOp, ValueReply};
use cmc_engine::{ENGINE_PROPERTY, Test};
use serde::{Deserialize, Serialize};

/// Stands for a type of another crate.
#[derive(Debug, Serialize, Deserialize)]
struct Put {
    id: RequestId,
    key: String,
    value: Option<String>,
}

/// Node 0 sends each write to itself, and answers when it is on the disk.
struct Store;

cmc_core::export!(Store, heap);

impl Core for Store {
    type Config = ();
    type Durable = HashMap<String, String>;
    type Message = Serde<Put>;
    type Record = (String, Option<String>);
    type Request = (String, ValueOp<Option<String>>);
    type Reply = ValueReply<Option<String>>;

    fn init(_: &(), _: NodeId) -> Self {
        Self
    }

    fn step(&mut self, event: Event<Self>, cx: &mut Context<Self>) {
        match event {
            Event::Request {
                id,
                request: (key, op),
            } => match op {
                ValueOp::Write(value) => cx.send(cx.id(), Put { id, key, value }.into()),
                _ => cx.reply(id, ValueReply::Value(cx.durable().get(&key).cloned())),
            },
            Event::Message { message, .. } => {
                let Put { id, key, value } = message.get();
                cx.persist_sync((key, value));
                // More outputs than a flat core has by default.
                (0..1000).for_each(|_| cx.cancel_timer(0));
                cx.reply(id, ValueReply::Written);
            }
            _ => {}
        }
    }

    fn apply(_: &(), _: NodeId, disk: &mut Self::Durable, (key, value): &Self::Record) {
        disk.remove(key);
        disk.extend(value.clone().map(|value| (key.clone(), value)));
    }
}

/// Writes a value of `LEN` bytes, and reads it.
fn store<const LEN: usize>() -> Model<Store> {
    Model::<Store>::new("store", |_| 1)
        .requests(|_, _, id| match id {
            0 => ("key".into(), ValueOp::Write(Some("v".repeat(LEN)))),
            _ => ("key".into(), ValueOp::Read),
        })
        .invariant("Linearizable", |world| world.linearizable(MapOf::default()))
        .witness("ReadsItBack", |world| {
            (world.replies()).any(|(_, reply)| reply == ValueReply::Value(Some("v".repeat(LEN))))
        })
}

#[test]
fn values_of_every_length_cross_the_border() {
    // The second makes a message of 32 bytes, and the third a reply of 65,535.
    for model in [
        store::<0>(),
        store::<21>(),
        store::<65_529>(),
        store::<1_048_000>(),
    ] {
        Test::new(model).clients(2).crashes(1).assert_passes();
    }
}

#[test]
fn a_value_that_is_too_long_is_refused() {
    let model = store::<1_048_576>();
    let run = std::panic::catch_unwind(|| Test::new(model).assert_violates(ENGINE_PROPERTY).why);
    let why = run.unwrap_or_else(|payload| *payload.downcast().unwrap());
    assert!(why.contains("and the most is 1048576"), "{why}");
}

#[test]
#[should_panic(expected = r#"Put { id: 0, key: "key", value: Some("vv") }"#)]
fn a_trace_shows_a_foreign_message_decoded() {
    let model = store::<2>().invariant("P", |world| world.durable(0).is_empty());
    Test::new(model).assert_passes();
}
