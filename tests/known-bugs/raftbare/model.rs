//! What Raft promises while its leader stays and no message is lost.

use adapter::{LEADER, Server};
use cmc_core::{Model, World};

cmc_core::models!(replication);

fn replication() -> Model<Server> {
    Model::<Server>::new("replication", |config| config.servers)
        .clients(|_, server| server == LEADER)
        .describe(
            |Server {
                 node,
                 reads,
                 writes,
             }| {
                let (committed, last) = (
                    node.commit_index().get(),
                    node.log().last_position().index.get(),
                );
                let waiting = reads.len() + writes.len();
                format!(
                    "{:?}, {committed} of {last} committed, {waiting} waiting",
                    node.role()
                )
            },
        )
        .invariant("CommittedIsOnMajority", committed_is_on_majority)
        .quiescent("EveryRequestEnds", |world| {
            world
                .states()
                .all(|it| it.reads.is_empty() && it.writes.is_empty())
        })
        // The first two entries hold the voters and the term.
        .witness("WriteCommitted", |world| {
            world.state(LEADER).node.commit_index().get() > 2
        })
}

fn committed_is_on_majority(world: &World<Server>) -> bool {
    let term_at = |server: &Server, index| server.node.log().entries().get_term(index);
    world.states().all(|server| {
        let index = server.node.commit_index();
        let holders = world
            .states()
            .filter(|it| term_at(it, index) == term_at(server, index));
        2 * holders.count() > world.nodes().len()
    })
}
