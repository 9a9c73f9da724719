//! What a node has asked to be told later.

use cmc_budgets::Timeouts;
use cmc_sys::{CMC_EV_TIMER, CMC_EV_WAKE, CMC_MAX_TIMERS, CMC_MAX_WAKES};

use crate::env::parts::Input;
use crate::env::rule::{Budget, Quota, Role, Rule, Subject};

pub static FIRE: Rule = Rule {
    role: Role::Timer,
    subject: Subject::Node {
        operands: CMC_MAX_TIMERS,
        enabled: |_, _, _, pending, timer| {
            let firable = match pending.held {
                Some(_) => pending.timed,
                None if pending.overdue != 0 => pending.overdue,
                None => pending.timers,
            };
            firable & 1 << timer != 0
        },
        obstacle: |it| {
            format!(
                "timer {} is not set or not due at node {}",
                it.operand(),
                it.node()
            )
        },
    },
    budget: Budget::new(["timeout", "timeouts"], |budgets, timer| {
        match budgets.timeouts {
            Timeouts::Total(total) => Quota::Shared(total),
            Timeouts::Each(limits) => {
                limits[usize::from(timer)].map_or(Quota::Unlimited, Quota::Own)
            }
        }
    }),
    take: |draft, it| {
        let (pending, timer) = (&mut draft.pending, 1 << it.operand);
        draft.fired = (pending.timed & timer != 0).then_some(it.operand);
        pending.timed &= !timer;
        // A write may take longer than any timer.
        if pending.held.is_some() {
            pending.overdue |= timer;
            return Ok(());
        }
        (pending.timers, pending.overdue) = (pending.timers & !timer, pending.overdue & !timer);
        draft.step(Input::new(CMC_EV_TIMER, 0, it.operand, None))
    },
    text: |it, _| format!("FIRE node {} timer {}", it.node(), it.operand()),
};

pub static WAKE: Rule = Rule {
    role: Role::Work,
    subject: Subject::Node {
        operands: CMC_MAX_WAKES,
        enabled: |_, _, _, pending, waiter| pending.is_ready() && pending.wakes & 1 << waiter != 0,
        obstacle: |it| format!("waiter {} is not due at node {}", it.operand(), it.node()),
    },
    budget: None,
    take: |draft, it| {
        draft.pending.wakes &= !(1 << it.operand);
        draft.step(Input::new(CMC_EV_WAKE, 0, it.operand, None))
    },
    text: |it, _| format!("WAKE node {} waiter {}", it.node(), it.operand()),
};

pub static START: Rule = Rule {
    role: Role::Work,
    subject: Subject::Node {
        operands: 1,
        enabled: |_, _, _, pending, _| pending.is_unstarted,
        obstacle: |it| format!("node {} has started", it.node()),
    },
    budget: None,
    take: |draft, _| {
        draft.pending.is_unstarted = false;
        draft.step(Input::new(cmc_sys::CMC_EV_START, 0, 0, None))
    },
    text: |it, _| format!("START node {}", it.node()),
};
