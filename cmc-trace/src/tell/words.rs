//! Phrases for the environment's side of a story.

use cmc_engine::{Budgets, Net, NodeSnapshot, Snapshot, allowances};

/// As in `1 crash` and `2 crashes`.
pub(super) fn count(number: usize, one: &str, many: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { many })
}

/// As in `node 1` and `nodes 1, 2`; `None` for no numbers.
pub(super) fn numbered(noun: &str, numbers: impl IntoIterator<Item = usize>) -> Option<String> {
    let numbers: Vec<_> = numbers.into_iter().map(|it| it.to_string()).collect();
    let plural = if numbers.len() == 1 { "" } else { "s" };
    (!numbers.is_empty()).then(|| format!("{noun}{plural} {}", numbers.join(", ")))
}

/// The members of a set that has a bit for each.
pub(super) fn members(set: impl Into<u16>) -> impl Iterator<Item = usize> {
    let set = set.into();
    (0..16).filter(move |bit| set >> bit & 1 == 1)
}

pub(super) fn budgets(budgets: &Budgets) -> String {
    let net = match budgets.net {
        Net::Fifo => "fifo network",
        Net::Bag => "bag network",
    };
    let requests = count(budgets.clients.into(), "request a node", "requests a node");
    let faults = allowances(budgets)
        .into_iter()
        .filter(|it| it.kind.nouns().is_some())
        .map(|it| it.to_string());
    let all: Vec<_> = [net.to_owned(), requests]
        .into_iter()
        .chain(faults)
        .collect();
    all.join(", ")
}

pub(super) fn faults_left(world: &Snapshot) -> String {
    let left = world
        .left
        .iter()
        .filter(|it| it.amount != 0 && it.kind.nouns().is_some());
    Vec::from_iter(left.map(ToString::to_string)).join(", ")
}

pub(super) fn pending(node: &NodeSnapshot) -> String {
    let writes = node.writes.len();
    let all = [
        node.is_unstarted.then(|| "not started".to_owned()),
        node.held.is_some().then(|| "blocked on a write".to_owned()),
        numbered("timer", members(node.timers)).map(|it| it + " set"),
        (writes > 0).then(|| count(writes, "write pending", "writes pending")),
        numbered("waiter", members(node.wakes)).map(|it| it + " due"),
        numbered("node", members(node.resets)).map(|it| format!("reset from {it} due")),
    ];
    all.into_iter().flatten().collect::<Vec<_>>().join(", ")
}
