//! Three nodes of the crate `noraft` on ordered connections, as in `bench/models/noraft`.
//!
//! Usage: `noraft bfs|dfs ELECTIONS HEARTBEATS CLIENTS`.
//!
//! States share their nodes and messages, as those of Stateright's `ActorModel` do. Each of these
//! is hashed only once, when it is made.

#[path = "../../../../models/noraft/src/cluster.rs"]
mod cluster;

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use cluster::{CANDIDATES, SERVERS};
use noraft::{LogIndex, Message, Node, NodeId};
use stateright::{Model, Property};

/// A shared value, which is compared by a hash of 64 bits as Stateright's states are.
#[derive(Debug)]
struct Shared<T>(u64, Arc<T>);

impl<T: Hash> Shared<T> {
    fn new(value: T) -> Self {
        let mut hasher = ahash::AHasher::default();
        value.hash(&mut hasher);
        Self(hasher.finish(), Arc::new(value))
    }
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(self.0, self.1.clone())
    }
}

impl<T> Hash for Shared<T> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.hash(hasher);
    }
}

impl<T> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

#[derive(Clone, Debug)]
struct Server {
    node: Node,
    /// The first follower to reach the highest index. A leader's quorum holds it, and has no getter.
    foremost: Option<(LogIndex, NodeId)>,
}

/// A `Node` has no `Hash`, so this key is written by hand. Among three nodes, a candidate's only
/// vote is its own.
impl Hash for Server {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let node = &self.node;
        (node.role(), node.current_term(), node.voted_for()).hash(hasher);
        (node.log(), node.commit_index(), self.foremost).hash(hasher);
        for id in 0..SERVERS {
            node.follower_match_index(NodeId::new(id.into()))
                .hash(hasher);
        }
    }
}

impl Server {
    fn handle(&mut self, message: &Message) {
        let handled = self.node.handle_message(message);
        handled.expect("there are no snapshots");
        let highest = self.foremost.map_or(LogIndex::ZERO, |(index, _)| index);
        match self.node.follower_match_index(message.from()) {
            Some(index) if index > highest => self.foremost = Some((index, message.from())),
            Some(_) => {}
            None => self.foremost = None,
        }
    }
}

/// A sender and a receiver.
type Link = (u8, u8);

#[derive(Clone, Debug, Hash, PartialEq)]
struct State {
    servers: [Shared<Server>; SERVERS as usize],
    /// Sorted by link, and on each link oldest first.
    network: Vec<(Link, Shared<Message>)>,
    /// The elections that are left, and the heartbeats.
    timeouts: [u8; 2],
    requests: [u8; CANDIDATES as usize],
}

impl State {
    fn nodes(&self) -> [&Node; SERVERS as usize] {
        self.servers.each_ref().map(|server| &server.1.node)
    }

    fn timer(&self, id: u8) -> usize {
        self.nodes()[usize::from(id)].role().is_leader().into()
    }

    fn step(&mut self, id: u8, call: impl FnOnce(&mut Server)) {
        let mut server = Server::clone(&self.servers[usize::from(id)].1);
        call(&mut server);
        cluster::carry_out(&mut server.node, |to, message| {
            let at = self.network.partition_point(|(link, _)| *link <= (id, to));
            self.network
                .insert(at, ((id, to), Shared::new(message.clone())));
        });
        self.servers[usize::from(id)] = Shared::new(server);
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Action {
    Deliver(usize),
    Fire(u8),
    Request(u8),
}

struct Cluster {
    timeouts: [u8; 2],
    clients: u8,
}

impl Model for Cluster {
    type State = State;
    type Action = Action;

    fn init_states(&self) -> Vec<State> {
        let server = |id| Server {
            node: cluster::start(id as u8),
            foremost: None,
        };
        vec![State {
            servers: std::array::from_fn(|id| Shared::new(server(id))),
            network: Vec::new(),
            timeouts: self.timeouts,
            requests: [self.clients; CANDIDATES as usize],
        }]
    }

    fn actions(&self, state: &State, actions: &mut Vec<Action>) {
        let network = &state.network;
        let oldest = (0..network.len()).filter(|&at| at == 0 || network[at - 1].0 != network[at].0);
        actions.extend(oldest.map(Action::Deliver));
        for id in 0..CANDIDATES {
            if state.timeouts[state.timer(id)] > 0 {
                actions.push(Action::Fire(id));
            }
            if state.requests[usize::from(id)] > 0 {
                actions.push(Action::Request(id));
            }
        }
    }

    fn next_state(&self, state: &State, action: Action) -> Option<State> {
        let mut next = state.clone();
        match action {
            Action::Deliver(at) => {
                let ((_, to), message) = next.network.remove(at);
                next.step(to, |server| server.handle(&message.1));
            }
            Action::Fire(id) => {
                next.timeouts[state.timer(id)] -= 1;
                next.step(id, |server| server.node.handle_election_timeout());
            }
            Action::Request(id) => {
                next.requests[usize::from(id)] -= 1;
                next.step(id, |server| _ = server.node.propose_command());
            }
        }
        Some(next)
    }

    fn properties(&self) -> Vec<Property<Self>> {
        vec![
            Property::<Self>::always("OneLeaderPerTerm", |_, state| {
                cluster::one_leader_per_term(state.nodes())
            }),
            Property::<Self>::always("CommittedIsOnMajority", |_, state| {
                cluster::committed_is_on_majority(state.nodes())
            }),
        ]
    }
}

fn main() {
    let args: Vec<String> = std::env::args().collect();
    let number = |at: usize| args[at].parse().expect("a budget is a small number");
    let model = Cluster {
        timeouts: [number(2), number(3)],
        clients: number(4),
    };
    peer_stateright::explore(model, &args[1])
}
