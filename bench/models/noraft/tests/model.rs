//! The same properties as Stateright's model has.

use cmc_core::{Model, World};
use noraft::Node;
use noraft_core::Server;
use noraft_core::cluster::{self, CANDIDATES, SERVERS};

cmc_core::models!(noraft);

fn noraft() -> Model<Server> {
    Model::<Server>::new("noraft", |_| SERVERS)
        .clients(|_, server| server < CANDIDATES)
        .invariant("OneLeaderPerTerm", |world| {
            cluster::one_leader_per_term(nodes(world))
        })
        .invariant("CommittedIsOnMajority", |world| {
            cluster::committed_is_on_majority(nodes(world))
        })
}

fn nodes<'a>(world: &'a World<Server>) -> [&'a Node; SERVERS as usize] {
    std::array::from_fn(|id| &world.state(id as u8).0)
}
