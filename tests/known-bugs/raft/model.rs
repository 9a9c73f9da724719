//! What Raft promises of its elections.

use adapter::{FRAIL, Server};
use cmc_core::{Model, World};

cmc_core::models!(elections);

fn elections() -> Model<Server> {
    Model::<Server>::new("elections", |_| FRAIL + 1)
        .clients(|_, _| false)
        .crashable(|_, server| server == FRAIL)
        .describe(|server| {
            let raft = &server.node.raft;
            let votes = std::collections::BTreeMap::from_iter(&raft.votes);
            format!(
                "{:?} in term {}, leader {}, votes {votes:?}",
                raft.state, raft.term, raft.leader_id
            )
        })
        .invariant("OneLeaderPerTerm", one_leader_per_term)
        .eventually("MajorityHasLeader", majority_has_leader)
        .witness("ElectedWithOneDown", |world| {
            world
                .states()
                .any(|it| it.is_leader() && !it.lost.is_empty())
        })
}

fn one_leader_per_term(world: &World<Server>) -> bool {
    let leaders = world.states().filter(|server| server.is_leader());
    let mut terms = Vec::from_iter(leaders.map(|server| server.node.raft.term));
    terms.sort_unstable();
    terms.is_sorted_by(|a, b| a < b)
}

/// A server that is up leads, unless the model has run out of terms.
fn majority_has_leader(world: &World<Server>) -> bool {
    let is_up = |id| world.states().all(|peer| !peer.lost.contains(&id));
    let leads = |id| is_up(id) && world.state(id).is_leader();
    world.nodes().any(leads) || (0..FRAIL).all(|id| world.state(id).is_in_last_term())
}

// With no `getrandom`, `rand` 0.4 would take its seed from a file or from the clock.
#[unsafe(no_mangle)]
extern "C" fn open64() {
    unreachable!("the checker answers getrandom");
}

#[unsafe(no_mangle)]
extern "C" fn clock_gettime() {
    unreachable!("the checker answers getrandom");
}
