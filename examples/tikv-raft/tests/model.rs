//! What Raft promises, and what the store's clients are promised.

use cmc_core::{Action, Answer, MapOf, Model, ValueOp, ValueReply, World};
use tikv_raft_kv::{Reply, Request, Server};

cmc_core::models!(store);

/// Server 0 is asked to write a key, and server 1 to read it.
fn store() -> Model<Server> {
    Model::<Server>::new("store", |config| config.servers)
        .clients(|_, server| server < 2)
        .requests(|_, server, number| match server {
            0 => Request::Put("colour".into(), format!("shade {number}")),
            _ => Request::Get("colour".into()),
        })
        .describe(|server| {
            let (raft, log) = (&server.node.raft, &server.node.raft.raft_log);
            let (last, committed) = (log.last_index(), log.committed);
            format!(
                "{:?} in term {}, {committed} of {last} committed",
                raft.state, raft.term
            )
        })
        .invariant("Linearizable", linearizable)
        .invariant("OneLeaderPerTerm", one_leader_per_term)
        .invariant("CommittedIsDurable", committed_is_durable)
        .invariant("NextIsPastMatched", next_is_past_matched)
        .action("TermsNeverFall", terms_never_fall)
        .witness("Stored", |world| {
            world
                .replies()
                .any(|(_, reply)| matches!(reply, Reply::Stored))
        })
        .witness("NewLeaderReadsWrite", |world| {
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
            Reply::NotLeader => Answer::Refused,
        },
    )
}

fn one_leader_per_term(world: &World<Server>) -> bool {
    let leaders = world.states().filter(|server| server.is_leader());
    let mut terms = Vec::from_iter(leaders.map(|server| server.node.raft.term));
    terms.sort_unstable();
    terms.is_sorted_by(|a, b| a < b)
}

/// Each entry that a server takes for committed is on the disks of a majority.
fn committed_is_durable(world: &World<Server>) -> Result<(), String> {
    for id in world.nodes() {
        let log = &world.state(id).node.raft.raft_log;
        for index in 1..=log.committed {
            let holders = world.nodes().filter(|&holder| {
                let entry = world.durable(holder).log.get(index as usize - 1);
                entry.is_some_and(|entry| log.match_term(index, entry.get().term))
            });
            if 2 * holders.count() <= world.nodes().len() {
                return Err(format!(
                    "server {id} committed entry {index}, which a majority lacks"
                ));
            }
        }
    }
    Ok(())
}

/// A leader's next entry for a follower comes after those that the follower is known to have.
fn next_is_past_matched(world: &World<Server>) -> bool {
    let mut leaders = world.states().filter(|server| server.is_leader());
    leaders.all(|leader| {
        let mut followers = leader.node.raft.prs().iter();
        followers.all(|(_, progress)| progress.next_idx > progress.matched)
    })
}

fn terms_never_fall(before: &World<Server>, _: &Action<Server>, after: &World<Server>) -> bool {
    let term = |world: &World<Server>, id| {
        let hard_state = world.durable(id).hard_state.as_ref();
        hard_state.map_or(0, |it| it.get().term)
    };
    before.nodes().all(|id| term(before, id) <= term(after, id))
}
