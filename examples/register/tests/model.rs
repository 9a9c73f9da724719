//! What the register promises, and the workloads under which that is checked.

use cmc_core::{Action, Answer, Data, Model, RegisterOf, ValueOp, ValueReply, World};
use register_core::{Replica, Reply, Request};

cmc_core::models!(
    one_writer,
    two_writers,
    lone_client,
    overwriter,
    lossy_client
);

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

/// Only replica 1 is asked, to write and to read in turn.
fn lone_client() -> Model<Replica> {
    register("lone-client")
        .clients(|_, replica| replica == 1)
        .requests(|_, _, id| match id % 2 {
            0 => Request::Write(format!("value {id}")),
            _ => Request::Read,
        })
}

/// Replica 0 is asked to write twice and then to read. The second value sorts before the first.
fn overwriter() -> Model<Replica> {
    register("overwriter")
        .clients(|_, replica| replica == 0)
        .requests(|_, _, id| match id {
            0 => Request::Write("plum".into()),
            1 => Request::Write("fig".into()),
            _ => Request::Read,
        })
}

/// What has happened to the one request of a lossy client.
#[derive(Data, Debug)]
struct Losses {
    resends: u8,
    /// Whether a message was lost when no resend was left.
    is_hopeless: bool,
}

/// Replica 0 is asked to write. A loss that a resend follows must not keep it from answering.
fn lossy_client() -> Model<Replica> {
    register("lossy-client")
        .clients(|_, replica| replica == 0)
        .requests(|_, _, _| Request::Write("plum".into()))
        .history_variable(|world, action, _, losses: &mut Losses| match action {
            Action::Fire(..) => losses.resends += 1,
            Action::Drop { .. } => losses.is_hopeless |= losses.resends >= world.config().resends,
            _ => {}
        })
        .invariant("ResendsAreBounded", |world| {
            world.history_variable::<Losses>().resends <= world.config().resends
        })
        .eventually("OutlastsLosses", |world| {
            all_answered(world) || world.history_variable::<Losses>().is_hopeless
        })
}

fn register(name: &str) -> Model<Replica> {
    Model::<Replica>::new(name, |config| config.replicas)
        .invariant("Linearizable", linearizable)
        .action("VersionsNeverFall", versions_never_fall)
        .invariant("GivesUpOnlyWhenFull", gives_up_only_when_full)
        .eventually("AllAnswered", all_answered)
        .witness("RequestIsRefused", |world| {
            world.replies().any(|(_, reply)| reply == Reply::Refused)
        })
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

fn gives_up_only_when_full(world: &World<Replica>) -> bool {
    world.replies().all(|(node, reply)| {
        !matches!(reply, Reply::Refused | Reply::Unknown)
            || world.requests(node) > world.config().capacity.into()
    })
}

/// Holds only without crashes, since a replica forgets the requests that it was coordinating.
fn all_answered(world: &World<Replica>) -> bool {
    let answers = |node| world.replies().filter(|it| it.0 == node).count();
    (world.nodes()).all(|node| world.is_down(node) || answers(node) == world.requests(node))
}
