//! What Sequence Paxos promises, and what the store's clients are promised.

use cmc_core::{Action, Answer, MapOf, Model, ValueOp, ValueReply, World};
use omnipaxos_kv::{Reply, Request, Server};

cmc_core::models!(store);

/// Server 0 is asked to write a key, and server 1 to read it.
fn store() -> Model<Server> {
    Model::<Server>::new("store", |config| config.servers)
        .clients(|_, server| server < 2)
        .requests(|_, server, number| match server {
            0 => Request::Put("colour".into(), format!("shade {number}")),
            _ => Request::Get("colour".into()),
        })
        .describe(|Server { paxos, .. }| {
            let ballot = paxos.get_promise();
            let (decided, accepted) = (paxos.get_decided_idx(), paxos.get_accepted_idx());
            format!(
                "promised {}.{}, {decided} of {accepted} decided",
                ballot.n, ballot.pid
            )
        })
        .invariant("Linearizable", linearizable)
        .invariant("DecidedIsDurable", decided_is_durable)
        .action("DisksNeverGoBack", disks_never_go_back)
        .witness("ReadSeesWrite", |world| {
            world
                .replies()
                .any(|(_, reply)| matches!(reply, Reply::Value(Some(_))))
        })
}

fn linearizable(world: &World<Server>) -> Result<(), String> {
    world.linearizable_as(
        MapOf::default(),
        |request| match request {
            Request::Get(key) => (key, ValueOp::Read),
            Request::Put(key, value) => (key, ValueOp::Write(Some(value))),
        },
        |reply| match reply {
            Reply::Value(value) => Answer::Done(ValueReply::Value(value)),
            Reply::Stored => Answer::Done(ValueReply::Written),
        },
    )
}

/// What a server has decided starts the logs of a majority. So no two decide differently.
fn decided_is_durable(world: &World<Server>) -> Result<(), String> {
    for id in world.nodes() {
        let disk = world.durable(id);
        let Some(decided) = disk.log.get(..disk.decided) else {
            return Err(format!("server {id} decided past the end of its log"));
        };
        let holds = |&holder: &_| world.durable(holder).log.starts_with(decided);
        if 2 * world.nodes().filter(holds).count() <= world.nodes().len() {
            return Err(format!("server {id} decided entries that a majority lacks"));
        }
    }
    Ok(())
}

/// No promise is taken back, and no decided entry changes.
fn disks_never_go_back(before: &World<Server>, _: &Action<Server>, after: &World<Server>) -> bool {
    before.nodes().all(|id| {
        let (old, new) = (before.durable(id), after.durable(id));
        old.promise <= new.promise && new.log.starts_with(&old.log[..old.decided])
    })
}
