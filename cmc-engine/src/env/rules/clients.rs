//! What clients do. Their budget is each node's own, so it is counted in the node's local.

use cmc_sys::CMC_EV_CLIENT;

use crate::env::parts::{Input, Logged};
use crate::env::rule::{Role, Rule, Subject};

pub static CLIENT: Rule = Rule {
    role: Role::Request,
    subject: Subject::Node {
        operands: 1,
        enabled: |run, _, node, pending, _| {
            pending.is_ready() && pending.requests < run.requests_allowed(node)
        },
        obstacle: |it| format!("node {} takes no requests", it.node()),
    },
    budget: None,
    take: |draft, _| {
        let (node, number) = (draft.node, draft.pending.requests);
        let body = draft
            .run
            .request_body(node, number)
            .map(|body| draft.bodies.intern(body));
        draft.pending.requests += 1;
        let request = Logged::Request {
            node: node as u8,
            number,
        };
        draft.log.extend(body.map(|_| request.into()));
        draft.step(Input::new(CMC_EV_CLIENT, 0, number, body))
    },
    text: |it, _| format!("CLIENT node {}", it.node()),
};
