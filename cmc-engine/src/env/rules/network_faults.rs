//! What goes wrong between nodes.

use crate::env::draft::Draft;
use crate::env::parts::{Logged, Mark, Pending, bits};
use crate::env::rule::{Budget, Quota, Reads, Role, Rule, Subject};
use crate::env::transition::{Fate, Op};
use crate::{Net, Run};

/// Empties both directions between the node and a peer, and lets the peer know.
pub(super) fn disconnect(draft: &mut Draft, peer: usize) {
    let node = draft.node;
    draft.push(peer, node, Op::Clear);
    if peer != node {
        draft.push(node, peer, Op::Clear);
        draft.mark(peer, node, Mark::Reset);
    }
}

/// As [`disconnect`], and lets the node know too.
fn reset_connection(draft: &mut Draft, peer: u8) {
    disconnect(draft, peer.into());
    draft.mark(draft.node, peer.into(), Mark::Reset);
}

/// Whether there is such a peer, and neither it nor the node is down.
fn is_live_link(run: &Run, pending: &Pending, peer: u8) -> bool {
    usize::from(peer) < run.nodes() && !pending.is_down && pending.unreachable.down >> peer & 1 == 0
}

pub static DROP: Rule = Rule {
    role: Role::Fault,
    subject: Subject::Message {
        fate: Fate::Taken,
        reads: |net| match net {
            Net::Fifo => Reads::Sender,
            Net::Bag => Reads::Nothing,
        },
    },
    budget: Budget::new(["drop", "drops"], |budgets, _| Quota::Shared(budgets.drops)),
    take: |draft, it| {
        if draft.is_fifo() {
            reset_connection(draft, it.operand);
        }
        Ok(())
    },
    text: |it, budgets| {
        let effect = if budgets.net == Net::Fifo {
            " (resets the link)"
        } else {
            ""
        };
        format!(
            "DROP {}->{} #{}{effect}",
            it.operand(),
            it.node(),
            it.index()
        )
    },
};

pub static DUP: Rule = Rule {
    role: Role::Fault,
    subject: Subject::Message {
        fate: Fate::Repeated,
        reads: |_| Reads::Nothing,
    },
    budget: Budget::new(["dup", "dups"], |budgets, _| Quota::Shared(budgets.dups)),
    take: |_, _| Ok(()),
    text: |it, _| format!("DUP {}->{} #{}", it.operand(), it.node(), it.index()),
};

/// The operand is the peer. Each connection is listed once, at the lower of its nodes.
pub static BREAK: Rule = Rule {
    role: Role::Fault,
    subject: Subject::Node {
        operands: cmc_sys::CMC_MAX_NODES,
        enabled: |run, _, node, pending, peer| {
            peer > node as u8 && is_live_link(run, pending, peer)
        },
        obstacle: |it| {
            format!(
                "node {} has no connection to node {}",
                it.node(),
                it.operand()
            )
        },
    },
    budget: Budget::new(["reset", "resets"], |budgets, _| {
        Quota::Shared(budgets.resets)
    }),
    take: |draft, it| {
        reset_connection(draft, it.operand);
        Ok(())
    },
    text: |it, _| format!("BREAK node {} peer {}", it.node(), it.operand()),
};

/// The operand is the receiver. Neither end is told.
pub static CUT: Rule = Rule {
    role: Role::Fault,
    subject: Subject::Node {
        operands: cmc_sys::CMC_MAX_NODES,
        enabled: |run, _, node, pending, peer| {
            peer != node as u8
                && is_live_link(run, pending, peer)
                && pending.unreachable.cut >> peer & 1 == 0
        },
        obstacle: |it| format!("node {} has no link to node {}", it.node(), it.operand()),
    },
    budget: Budget::new(["cut", "cuts"], |budgets, _| Quota::Shared(budgets.cuts)),
    take: |draft, it| {
        let (node, peer) = (draft.node as u8, it.operand);
        draft.pending.unreachable.cut |= 1 << peer;
        draft.push(node.into(), peer.into(), Op::Clear);
        draft.log.push(Logged::Cut { node, peer }.into());
        Ok(())
    },
    text: |it, _| format!("CUT {}->{}", it.node(), it.operand()),
};

/// Marks each link between a group and the other nodes. A connection loses no message unnoticed, so
/// it is reset when a partition starts and again when that ends.
fn mark_across(draft: &mut Draft, group: u8, mark: Mark) {
    let nodes = draft.run.nodes();
    for (node, peer) in (0..nodes).flat_map(|node| (0..nodes).map(move |peer| (node, peer))) {
        if (group >> node ^ group >> peer) & 1 != 0 {
            draft.push(peer, node, Op::Clear);
            draft.mark(node, peer, mark);
            if draft.is_fifo() {
                draft.mark(node, peer, Mark::Reset);
            }
        }
    }
}

/// It is listed at node 0, and the operand is the other group. There is one partition at a time.
pub static PARTITION: Rule = Rule {
    role: Role::Fault,
    subject: Subject::Node {
        operands: 256,
        enabled: |run, _, node, pending, group| {
            let is_group =
                group != 0 && bits(group).all(|it| (1..run.nodes()).contains(&it.into()));
            node == 0 && pending.unreachable.parted == 0 && is_group
        },
        obstacle: |_| "the nodes cannot fall into those groups".to_owned(),
    },
    budget: Budget::new(["partition", "partitions"], |budgets, _| {
        Quota::Shared(budgets.partitions)
    }),
    take: |draft, it| {
        mark_across(draft, it.operand, Mark::Parted);
        Ok(())
    },
    text: |it, _| format!("PARTITION nodes {:?}", Vec::from_iter(bits(it.operand()))),
};

/// Its budget never runs out. It has one since only an action that is paid for may reach other nodes.
pub static HEAL: Rule = Rule {
    role: Role::Work,
    subject: Subject::Node {
        operands: 1,
        enabled: |_, _, node, pending, _| node == 0 && pending.unreachable.parted != 0,
        obstacle: |_| "there is no partition".to_owned(),
    },
    budget: Some(Budget {
        nouns: None,
        quota: |budgets, _| Quota::Shared(budgets.partitions),
        also: None,
    }),
    take: |draft, _| {
        mark_across(draft, draft.pending.unreachable.parted, Mark::Healed);
        Ok(())
    },
    text: |_, _| "HEAL".to_owned(),
};
