//! What a node's disk does when all goes well.

use cmc_sys::CMC_EV_FLUSHED;

use crate::env::parts::Input;
use crate::env::rule::{Role, Rule, Subject};

pub static FLUSH: Rule = Rule {
    role: Role::Work,
    subject: Subject::Node {
        operands: 1,
        enabled: |_, _, _, pending, _| {
            pending.held.is_some() || pending.is_ready() && !pending.writes.is_empty()
        },
        obstacle: |it| format!("node {} has no write pending", it.node()),
    },
    budget: None,
    take: |draft, _| {
        if let Some(held) = draft.pending.held.take() {
            // Writes become durable in order, so a blocking one takes those before it along.
            for position in draft.pending.durable_writes.into()..draft.pending.writes.len() {
                draft.apply_persist(draft.pending.writes[position])?;
            }
            draft.pending.writes.pop();
            draft.pending.durable_writes = draft.pending.writes.len() as u8;
            return draft.carry_out_all(draft.steps.outputs.get(held));
        }
        let record = draft.pending.writes.remove(0);
        match draft.pending.durable_writes {
            0 => draft.apply_persist(record)?,
            _ => draft.pending.durable_writes -= 1,
        }
        draft.step(Input::new(CMC_EV_FLUSHED, 0, 0, Some(record)))
    },
    text: |it, _| format!("FLUSH node {}", it.node()),
};
