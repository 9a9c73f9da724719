//! The part that Stateright's model shares: the nodes, what they send, and what must be true.

use noraft::{Action, ClusterConfig, Log, LogEntries, LogPosition, Message, Node, NodeId, Term};

pub const SERVERS: u8 = 3;
/// The first so many servers take requests, and have timers.
pub const CANDIDATES: u8 = 2;

fn raft_id(id: u8) -> NodeId {
    NodeId::new(id.into())
}

/// A follower that knows the cluster, and has an empty log.
pub fn start(id: u8) -> Node {
    let mut config = ClusterConfig::new();
    config.voters.extend((0..SERVERS).map(raft_id));
    let log = Log::new(config, LogEntries::new(LogPosition::ZERO));
    let mut node = Node::restart(raft_id(id), Term::ZERO, None, log);
    carry_out(&mut node, |_, _| {});
    node
}

/// Takes the node's actions. Nobody restarts, so only the messages matter.
pub fn carry_out(node: &mut Node, mut send: impl FnMut(u8, &Message)) {
    while let Some(action) = node.actions_mut().next() {
        match action {
            Action::BroadcastMessage(message) => {
                node.peers()
                    .for_each(|peer| send(peer.get() as u8, &message));
            }
            Action::SendMessage(peer, message) => send(peer.get() as u8, &message),
            _ => {}
        }
    }
}

pub fn one_leader_per_term(nodes: [&Node; SERVERS as usize]) -> bool {
    let leads = |node: &Node| node.role().is_leader().then(|| node.current_term());
    let [a, b, c] = nodes.map(leads);
    [(a, b), (b, c), (c, a)]
        .iter()
        .all(|(x, y)| x.is_none() || x != y)
}

pub fn committed_is_on_majority(nodes: [&Node; SERVERS as usize]) -> bool {
    nodes.iter().all(|node| {
        let term_in = |holder: &Node| holder.log().entries().get_term(node.commit_index());
        let term = term_in(node);
        2 * nodes.iter().filter(|it| term_in(it) == term).count() > nodes.len()
    })
}
