//! Phrases for the environment's side of a story.

use cmc_engine::{Budgets, Disk, Net, NodeSnapshot, Snapshot, Timing, Unreachable, allowances};

use super::clocks::Timer;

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
    let settings = [
        (budgets.disk == Disk::Unordered).then(|| "unordered disk".to_owned()),
        (budgets.drift != 0).then(|| format!("clocks drift by {}/1000", budgets.drift)),
        (budgets.timing == Timing::Any).then(|| "any timing".to_owned()),
    ];
    let all: Vec<_> = [net.to_owned(), requests]
        .into_iter()
        .chain(faults)
        .chain(settings.into_iter().flatten())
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

pub(super) fn setting(Timer { start, duration }: Timer) -> String {
    match start {
        0 => format!("set for {duration} at the start"),
        _ => format!("set for {duration} at step {start}"),
    }
}

/// Why a message to a peer is lost as soon as it is sent, as the end of a sentence.
pub(super) fn obstacle(unreachable: Unreachable, peer: usize) -> String {
    let reasons = [
        (unreachable.down, "that node is down"),
        (unreachable.cut, "that link is cut"),
        (unreachable.parted, "the partition separates them"),
    ];
    let reason = reasons
        .into_iter()
        .find(|(peers, _)| peers >> peer & 1 == 1);
    format!(
        ", as {}",
        reason.map_or("their connection is broken", |it| it.1)
    )
}

/// All that the environment holds for a node, given its timers that have durations.
pub(super) fn pending(node: &NodeSnapshot, timed: impl Iterator<Item = (u8, Timer)>) -> String {
    let (writes, untimed) = (node.writes.len(), node.timers & !node.timed & !node.overdue);
    let timed = timed.map(|(number, timer)| format!("timer {number} {}", setting(timer)));
    let all = [
        node.is_down.then(|| "down for good".to_owned()),
        node.is_unstarted.then(|| "not started".to_owned()),
        node.held.is_some().then(|| "blocked on a write".to_owned()),
        numbered("timer", members(untimed)).map(|it| it + " set"),
        Some(Vec::from_iter(timed).join(", ")).filter(|it| !it.is_empty()),
        numbered("timer", members(node.overdue)).map(|it| it + " overdue"),
        (writes > 0).then(|| count(writes, "write pending", "writes pending")),
        numbered("waiter", members(node.wakes)).map(|it| it + " due"),
        numbered("node", members(node.resets)).map(|it| format!("reset from {it} due")),
        numbered("node", members(node.unreachable.cut)).map(|it| format!("link to {it} cut")),
        numbered("node", members(node.unreachable.parted))
            .map(|it| format!("partitioned from {it}")),
    ];
    all.into_iter().flatten().collect::<Vec<_>>().join(", ")
}
