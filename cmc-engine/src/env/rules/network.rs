//! What the network does when all goes well.

use cmc_sys::{CMC_EV_CONN_RESET, CMC_EV_RECV, CMC_MAX_NODES};

use crate::env::parts::Input;
use crate::env::rule::{Reads, Role, Rule, Subject};
use crate::env::transition::Fate;

pub static DELIVER: Rule = Rule {
    role: Role::Work,
    subject: Subject::Message {
        fate: Fate::Taken,
        reads: |_| Reads::Body,
    },
    budget: None,
    take: |draft, it| draft.step(Input::new(CMC_EV_RECV, it.operand, 0, Some(it.body))),
    text: |it, _| format!("DELIVER {}->{} #{}", it.operand(), it.node(), it.index()),
};

pub static RESET: Rule = Rule {
    role: Role::Work,
    subject: Subject::Node {
        operands: CMC_MAX_NODES,
        enabled: |_, _, _, pending, peer| pending.is_ready() && pending.resets & 1 << peer != 0,
        obstacle: |it| {
            format!(
                "node {} has no reset due from node {}",
                it.node(),
                it.operand()
            )
        },
    },
    budget: None,
    take: |draft, it| {
        draft.pending.resets &= !(1 << it.operand);
        draft.step(Input::new(CMC_EV_CONN_RESET, it.operand, 0, None))
    },
    text: |it, _| format!("CONN_RESET node {} peer {}", it.node(), it.operand()),
};
