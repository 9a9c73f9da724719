//! What the register promises, and the workloads under which that is checked.

use cmc_core::{Action, Answer, Model, RegisterOf, ValueOp, ValueReply, World};
use register_core::{Replica, Reply, Request};

cmc_core::models!(one_writer, two_writers, lone_client);

/// Replica 0 is asked to write, and the others to read.
fn one_writer() -> Model<Replica> {
    register("one-writer").requests(|_, replica, _| match replica {
        0 => Request::Write("plum".into()),
        _ => Request::Read,
    })
}

/// Replicas 0 and 1 are asked to write different values, and the others to read.
fn two_writers() -> Model<Replica> {
    register("two-writers").requests(|_, replica, _| match replica {
        0 => Request::Write("plum".into()),
        1 => Request::Write("fig".into()),
        _ => Request::Read,
    })
}

/// Only replica 0 is asked, to write and to read in turn.
fn lone_client() -> Model<Replica> {
    register("lone-client")
        .clients(|_, replica| replica == 0)
        .requests(|_, _, id| match id % 2 {
            0 => Request::Write(format!("value {id}")),
            _ => Request::Read,
        })
}

fn register(name: &str) -> Model<Replica> {
    Model::<Replica>::new(name, |config| config.replicas)
        .invariant("Linearizable", linearizable)
        .action("VersionsNeverFall", versions_never_fall)
        .eventually("AllAnswered", all_answered)
        .witness("ReadSeesWrite", |world| {
            (world.replies()).any(|(_, reply)| matches!(reply, Reply::Value(it) if !it.is_empty()))
        })
}

fn linearizable(world: &World<Replica>) -> Result<(), String> {
    world.linearizable_as(
        RegisterOf(String::new()),
        |request| match request {
            Request::Read => ValueOp::Read,
            Request::Write(value) => ValueOp::Write(value),
        },
        |reply| match reply {
            Reply::Value(value) => Answer::Done(ValueReply::Value(value)),
            Reply::Written => Answer::Done(ValueReply::Written),
            Reply::Refused => Answer::Refused,
            Reply::Unknown => Answer::Unknown,
        },
    )
}

fn versions_never_fall(
    before: &World<Replica>,
    _: &Action<Replica>,
    after: &World<Replica>,
) -> Result<(), String> {
    match before
        .nodes()
        .find(|&node| after.durable(node) < before.durable(node))
    {
        Some(node) => Err(format!(
            "the version on the disk of replica {node} went down"
        )),
        None => Ok(()),
    }
}

/// Holds only without crashes, since a replica forgets the requests that it was coordinating.
fn all_answered(world: &World<Replica>) -> bool {
    world.replies().len() == world.nodes().map(|node| world.requests(node)).sum()
}
