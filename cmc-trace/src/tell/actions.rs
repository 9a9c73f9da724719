//! What the environment does in each kind of action, in words.

use cmc_engine::{Action, ActionKind, Budgets, Effects, Event, Net, Snapshot};

use super::flights::Flights;
use super::naming::Naming;
use super::words;
use crate::story::Step;

/// The moment at which an action is taken.
pub(super) struct Moment<'a, 'run> {
    /// The number of the step.
    pub now: usize,
    pub budgets: &'a Budgets,
    pub world: &'a Snapshot,
    pub naming: &'a mut Naming<'run>,
    pub messages: &'a mut Flights,
    pub writes: &'a mut Flights,
}

impl Moment<'_, '_> {
    /// Tells what the environment does before the core runs.
    pub fn tell(self, kind: ActionKind, action: Action, effects: &Effects) -> Step {
        let (now, node, operand) = (self.now, action.node(), action.operand());
        let route = (usize::from(operand), node);
        let entry = self.world.network.get(action.index() as usize);
        let entry = entry.filter(|_| kind.has_index());
        let body = entry.map(|it| it.body.as_slice()).unwrap_or_default();
        let message = entry.map(|_| self.naming.message(body)).unwrap_or_default();
        let before = self.world.nodes.get(node).cloned().unwrap_or_default();
        let (durable, pending) = before.writes.split_at(before.durable_writes.into());
        let mut results = Vec::new();

        let (words, label) = match kind {
            ActionKind::Deliver => {
                self.messages.end(now, route, body, false);
                (
                    format!("node {node} receives {message} from node {operand}"),
                    message,
                )
            }
            ActionKind::Drop if self.budgets.net == Net::Bag => {
                self.messages.end(now, route, body, true);
                let words =
                    format!("the network loses {message} from node {operand} to node {node}");
                (words, format!("loses {message}"))
            }
            ActionKind::Drop | ActionKind::Break => (
                format!(
                    "the connection between nodes {} and {} breaks",
                    route.0.min(node),
                    route.0.max(node)
                ),
                format!("link to {operand} breaks"),
            ),
            ActionKind::Dup => {
                self.messages.repeat(route, body);
                let words =
                    format!("the network repeats {message} from node {operand} to node {node}");
                (words, format!("repeats {message}"))
            }
            ActionKind::Start => (format!("node {node} starts"), "start".to_owned()),
            ActionKind::Fire if before.held.is_some() => (
                format!("timer {operand} runs out at node {node}, which is blocked on a write"),
                format!("timer {operand} overdue"),
            ),
            ActionKind::Fire if before.overdue >> operand & 1 == 1 => (
                format!("the overdue timer {operand} fires at node {node}"),
                format!("timer {operand}"),
            ),
            ActionKind::Fire => (
                format!("timer {operand} fires at node {node}"),
                format!("timer {operand}"),
            ),
            ActionKind::Flush if before.held.is_none() && !durable.is_empty() => {
                let record = self.naming.record(&durable[0]);
                (
                    format!("node {node} learns that {record} is on disk"),
                    "on disk".to_owned(),
                )
            }
            ActionKind::Flush => {
                // A blocking write takes those before it along.
                let count = if before.held.is_some() {
                    pending.len()
                } else {
                    1
                };
                let records = Vec::from_iter(pending.iter().take(count).map(|record| {
                    self.writes.end(now, (node, node), record, false);
                    self.naming.record(record)
                }));
                (
                    format!("node {node} finishes writing {}", records.join(" and ")),
                    "on disk".to_owned(),
                )
            }
            ActionKind::Wake => (
                format!("waiter {operand} runs at node {node}"),
                format!("waiter {operand}"),
            ),
            ActionKind::Client => {
                let number = before.requests;
                let label = match &effects.event {
                    Some(Event::Client(_, Some(body))) if !body.is_empty() => {
                        format!("request {number}: {}", self.naming.request(body))
                    }
                    _ => format!("request {number}"),
                };
                (format!("node {node} gets client {label}"), label)
            }
            ActionKind::Crash | ActionKind::Tear | ActionKind::Down => {
                let kept = cmc_engine::kept_writes(self.budgets, operand);
                for (position, record) in pending.iter().enumerate() {
                    let fate = match effects.tear {
                        Some(tear) if tear.write == position => {
                            format!("is torn after {} of its {} bytes", tear.len, record.len())
                        }
                        // A step that breaks a rule does not say which write it tore.
                        None if kind == ActionKind::Tear && kept.contains(&position) => {
                            "reaches the disk, at least in part".to_owned()
                        }
                        _ if kept.contains(&position) => "reaches the disk first".to_owned(),
                        _ => "is lost".to_owned(),
                    };
                    self.writes
                        .end(now, (node, node), record, !kept.contains(&position));
                    results.push(format!(
                        "its write of {} {fate}",
                        self.naming.record(record)
                    ));
                }
                match kind {
                    ActionKind::Down => (format!("node {node} stops for good"), "down".to_owned()),
                    ActionKind::Tear => (
                        format!("node {node} crashes in the middle of a write, and restarts"),
                        "torn write".to_owned(),
                    ),
                    _ => (
                        format!("node {node} crashes and restarts"),
                        "crash".to_owned(),
                    ),
                }
            }
            ActionKind::Fail => {
                let record = if before.held.is_some() {
                    pending.last()
                } else {
                    pending.first()
                };
                let record = record.map(Vec::as_slice).unwrap_or_default();
                self.writes.end(now, (node, node), record, true);
                if before.held.as_ref().is_some_and(|held| !held.is_empty()) {
                    results.push("the outputs that waited for it are lost".to_owned());
                }
                (
                    format!("node {node} fails to write {}", self.naming.record(record)),
                    "write fails".to_owned(),
                )
            }
            ActionKind::Cut => (
                format!("from now on, all that node {node} sends to node {operand} is lost"),
                format!("link to {operand} cut"),
            ),
            ActionKind::Partition => {
                let group = words::numbered("node", words::members(operand)).unwrap_or_default();
                (
                    format!("a partition separates {group} from the rest"),
                    format!("partition: {group}"),
                )
            }
            ActionKind::Heal => ("the partition heals".to_owned(), "healed".to_owned()),
            ActionKind::Reset => (
                format!("node {node} learns that its connection to node {operand} was reset"),
                format!("reset from {operand}"),
            ),
        };
        Step {
            kind: Some(kind),
            node,
            words,
            label,
            results,
            ..Step::default()
        }
    }
}
