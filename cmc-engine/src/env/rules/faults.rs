//! What goes wrong.

use cmc_sys::CMC_EV_RESTART;

use crate::Net;
use crate::env::draft::Draft;
use crate::env::parts::{Input, Pending};
use crate::env::rule::{Budget, Quota, Reads, Role, Rule, Subject};
use crate::env::transition::{Fate, Op};

/// Empties both directions between the node and a peer, and lets the peer know.
fn disconnect(draft: &mut Draft, peer: usize) {
    let node = draft.node;
    draft.push(peer, node, Op::Clear);
    if peer != node {
        draft.push(node, peer, Op::Clear);
        draft.push(node, peer, Op::Reset);
    }
}

/// As [`disconnect`], and lets the node know too.
fn reset_connection(draft: &mut Draft, peer: u8) {
    disconnect(draft, peer.into());
    draft.pending.resets |= 1 << peer;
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
    budget: Some(Budget {
        nouns: ["drop", "drops"],
        quota: |budgets, _| Quota::Shared(budgets.drops),
    }),
    take: |draft, it| {
        if draft.is_fifo() {
            reset_connection(draft, it.operand);
        }
        Ok(())
    },
    text: |it, net| {
        let effect = if net == Net::Fifo {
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
    budget: Some(Budget {
        nouns: ["dup", "dups"],
        quota: |budgets, _| Quota::Shared(budgets.dups),
    }),
    take: |_, _| Ok(()),
    text: |it, _| format!("DUP {}->{} #{}", it.operand(), it.node(), it.index()),
};

/// The operand is how many of the pending writes reach the disk.
pub static CRASH: Rule = Rule {
    role: Role::Fault,
    subject: Subject::Node {
        operands: 256,
        enabled: |run, node, pending, kept| {
            let writes = if run.durable_size() == 0 {
                0
            } else {
                pending.writes.len() - usize::from(pending.durable_writes)
            };
            run.is_crashable(node) && !pending.is_unstarted && usize::from(kept) <= writes
        },
        obstacle: |it| match (it.node(), it.operand()) {
            (node, 0) => format!("node {node} never crashes"),
            (node, kept) => {
                format!("node {node} cannot keep {kept} of its pending writes in a crash")
            }
        },
    },
    budget: Some(Budget {
        nouns: ["crash", "crashes"],
        quota: |budgets, _| Quota::Shared(budgets.crashes),
    }),
    take: |draft, it| {
        let Pending {
            writes,
            durable_writes,
            requests,
            ..
        } = std::mem::take(&mut draft.pending);
        draft.pending.requests = requests;
        for &record in &writes[durable_writes.into()..][..it.operand.into()] {
            draft.apply_persist(record)?;
        }
        draft.lose_memory()?;
        for peer in 0..draft.run.nodes() {
            if peer == draft.node || draft.is_fifo() {
                disconnect(draft, peer);
            }
        }
        draft.step(Input::new(CMC_EV_RESTART, 0, 0, None))
    },
    text: |it, _| match (it.node(), it.operand()) {
        (node, 0) => format!("CRASH node {node}"),
        (node, kept) => format!("CRASH node {node} (pending writes kept: {kept})"),
    },
};

/// The operand is the peer. Each connection is listed once, at the lower of its nodes.
pub static BREAK: Rule = Rule {
    role: Role::Fault,
    subject: Subject::Node {
        operands: cmc_sys::CMC_MAX_NODES,
        enabled: |run, node, _, peer| (node + 1..run.nodes()).contains(&peer.into()),
        obstacle: |it| format!("there is no node {}", it.operand()),
    },
    budget: Some(Budget {
        nouns: ["reset", "resets"],
        quota: |budgets, _| Quota::Shared(budgets.resets),
    }),
    take: |draft, it| {
        reset_connection(draft, it.operand);
        Ok(())
    },
    text: |it, _| format!("BREAK node {} peer {}", it.node(), it.operand()),
};
