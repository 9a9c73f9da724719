//! What a node's disk does when all goes well.

use cmc_sys::CMC_EV_FLUSHED;

use crate::env::parts::Input;
use crate::env::rule::{Role, Rule, Subject};

pub static FLUSH: Rule = Rule {
    role: Role::Work,
    subject: Subject::Node {
        operands: 1,
        enabled: |_, _, pending, _| !pending.writes.is_empty(),
        obstacle: |it| format!("node {} has no write pending", it.node()),
    },
    budget: None,
    take: |draft, _| {
        let record = draft.pending.writes.remove(0);
        draft.apply_persist(record)?;
        draft.step(Input::new(CMC_EV_FLUSHED, 0, 0, Some(record)))
    },
    text: |it, _| format!("FLUSH node {}", it.node()),
};
