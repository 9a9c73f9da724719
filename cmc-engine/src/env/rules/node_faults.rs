//! What goes wrong with a node and its disk.

use cmc_sys::{CMC_EV_RESTART, CMC_EV_WRITE_FAILED};

use super::network_faults::disconnect;
use crate::env::draft::Draft;
use crate::env::parts::{Bodies, Input, Logged, Mark, Pending, bits};
use crate::env::rule::{Budget, Quota, Role, Rule, Subject};
use crate::env::transition::Op;
use crate::failure::Broken;
use crate::{Action, ActionKind, Budgets, Disk, Run, Tear};

/// The positions, among the writes that are not yet durable, of those that the operand of a crash keeps.
pub fn kept_writes(budgets: &Budgets, operand: u8) -> Vec<usize> {
    match budgets.disk {
        Disk::Ordered => (0..operand.into()).collect(),
        Disk::Unordered => bits(operand).map(usize::from).collect(),
    }
}

fn can_stop(run: &Run, node: usize, pending: &Pending) -> bool {
    run.is_crashable(node) && !pending.is_unstarted && !pending.is_down
}

fn can_crash(run: &Run, node: usize, pending: &Pending, kept: u8) -> bool {
    let writes = pending.undurable_writes().len() * usize::from(run.durable_size() != 0);
    can_stop(run, node, pending)
        && kept_writes(run.budgets(), kept)
            .last()
            .is_none_or(|&last| last < writes)
}

fn crash_obstacle(action: Action) -> String {
    match (action.node(), action.operand()) {
        (node, 0) => format!("node {node} never crashes"),
        (node, kept) => format!("node {node} cannot keep {kept} of its pending writes in a crash"),
    }
}

/// What a node's peers see when it stops.
fn lose_connections(draft: &mut Draft) {
    for peer in 0..draft.run.nodes() {
        if peer == draft.node || draft.is_fifo() {
            disconnect(draft, peer);
        }
    }
}

fn crash(draft: &mut Draft, kept: u8, tear: Option<Tear>) -> Result<(), Broken> {
    let (before, budgets) = (draft.pending.clone(), draft.run.budgets());
    let writes = before.undurable_writes();
    if budgets.disk == Disk::Unordered && writes.len() > u8::BITS as usize {
        return Err(format!(
            "a node has over {} pending writes at a crash, which is the most for an unordered disk",
            u8::BITS
        ));
    }
    (draft.pending, draft.tear) = (before.stopped(), tear);
    for write in kept_writes(budgets, kept) {
        let start = |tear: Tear| {
            draft
                .bodies
                .intern(&draft.bodies.get(writes[write])[..tear.len])
        };
        draft.apply_persist(
            tear.filter(|it| it.write == write)
                .map_or(writes[write], start),
        )?;
    }
    draft.lose_memory()?;
    lose_connections(draft);
    draft.step(Input::new(CMC_EV_RESTART, 0, 0, None))
}

pub static CRASH: Rule = Rule {
    role: Role::Fault,
    subject: Subject::Node {
        operands: 256,
        enabled: |run, _, node, pending, kept| can_crash(run, node, pending, kept),
        obstacle: crash_obstacle,
    },
    budget: Budget::new(["crash", "crashes"], |budgets, _| {
        Quota::Shared(budgets.crashes)
    }),
    take: |draft, it| crash(draft, it.operand, None),
    text: |it, budgets| match (it.node(), it.operand()) {
        (node, 0) => format!("CRASH node {node}"),
        (node, kept) => format!(
            "CRASH node {node} (pending writes kept: {})",
            kept_text(budgets, kept)
        ),
    },
};

fn kept_text(budgets: &Budgets, kept: u8) -> String {
    match budgets.disk {
        Disk::Ordered => kept.to_string(),
        Disk::Unordered => format!("{:?}", kept_writes(budgets, kept)),
    }
}

/// The ways in which one of the writes that a crash keeps can be cut short. On an ordered disk, that
/// is the last of them.
fn tears(run: &Run, bodies: &Bodies, pending: &Pending, kept: u8) -> impl Iterator<Item = Tear> {
    let (kept, sector) = (
        kept_writes(run.budgets(), kept),
        run.budgets().sector.0.get() as usize,
    );
    let whole = if run.budgets().disk == Disk::Ordered {
        kept.len().saturating_sub(1)
    } else {
        0
    };
    kept.into_iter().skip(whole).flat_map(move |write| {
        let lens = sector..bodies.get(pending.undurable_writes()[write]).len();
        lens.step_by(sector).map(move |len| Tear { write, len })
    })
}

pub static TEAR: Rule = Rule {
    role: Role::Fault,
    subject: Subject::Node {
        operands: 256,
        enabled: |run, bodies, node, pending, kept| {
            can_crash(run, node, pending, kept)
                && tears(run, bodies, pending, kept).next().is_some()
        },
        obstacle: |it| format!("node {} has no such write to tear", it.node()),
    },
    budget: Some(Budget {
        nouns: Some(["torn write", "torn writes"]),
        quota: |budgets, _| Quota::Shared(budgets.torn_writes),
        also: Some(ActionKind::Crash),
    }),
    take: |draft, it| {
        let ways = Vec::from_iter(tears(draft.run, draft.bodies, &draft.pending, it.operand));
        draft.one_of(&ways, |draft, tear| crash(draft, it.operand, Some(tear)))
    },
    text: |it, budgets| {
        format!(
            "TEAR node {} (pending writes kept: {})",
            it.node(),
            kept_text(budgets, it.operand())
        )
    },
};

pub static FAIL: Rule = Rule {
    role: Role::Fault,
    subject: Subject::Node {
        operands: 1,
        enabled: |_, _, _, pending, _| match pending.held {
            Some(_) => true,
            None => pending.is_ready() && pending.durable_writes == 0 && !pending.writes.is_empty(),
        },
        obstacle: |it| format!("node {} has no write pending", it.node()),
    },
    budget: Budget::new(["failed write", "failed writes"], |budgets, _| {
        Quota::Shared(budgets.failed_writes)
    }),
    take: |draft, _| {
        let pending = &mut draft.pending;
        let position = pending.held.take().map_or(0, |_| pending.writes.len() - 1);
        let record = pending.writes.remove(position);
        draft.step(Input::new(CMC_EV_WRITE_FAILED, 0, 0, Some(record)))
    },
    text: |it, _| format!("FAIL node {}", it.node()),
};

/// The node keeps its state, so that to a property it is only very slow.
pub static DOWN: Rule = Rule {
    role: Role::Fault,
    subject: Subject::Node {
        operands: 1,
        enabled: |run, _, node, pending, _| can_stop(run, node, pending),
        obstacle: |it| format!("node {} never crashes, or is down", it.node()),
    },
    budget: Budget::new(["node down", "nodes down"], |budgets, _| {
        Quota::Shared(budgets.downs)
    }),
    take: |draft, _| {
        let node = draft.node;
        draft.pending = Pending {
            is_down: true,
            ..draft.pending.stopped()
        };
        lose_connections(draft);
        for peer in (0..draft.run.nodes()).filter(|&peer| peer != node) {
            draft.push(peer, node, Op::Clear);
            draft.mark(peer, node, Mark::Down);
        }
        draft.log.push(Logged::Down { node: node as u8 }.into());
        Ok(())
    },
    text: |it, _| format!("DOWN node {}", it.node()),
};
