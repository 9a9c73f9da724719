//! The search for an order.
//!
//! It goes from prefix to prefix of an order, and remembers each by the operations taken and the
//! object's state. The problem is NP-complete, but in real protocols requests take effect in
//! nearly the order of their replies, so prefixes that keep to that order are extended first.

use core::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::vec;
use std::vec::Vec;

use super::Op;
use crate::Sequential;

/// How many replies an operation taken out of turn must explain to be worth it. This only orders
/// the search: 0 makes it depth first, which drowns in concurrent writes, and a large value
/// breadth first, which drowns in long histories.
const OUT_OF_TURN_COST: usize = 8;

/// The first reply that no order gives.
pub struct DeadEnd<Reply> {
    /// The operation's index.
    pub operation: usize,
    /// What it could have been answered.
    pub possible: Vec<Reply>,
}

/// A set of operations, by index.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Set(Vec<u64>);

impl Set {
    fn with_room(operations: usize) -> Self {
        Self(vec![0; operations.div_ceil(64)])
    }

    fn has(&self, index: usize) -> bool {
        self.0[index / 64] >> (index % 64) & 1 == 1
    }

    fn add(&mut self, index: usize) {
        self.0[index / 64] |= 1 << (index % 64);
    }

    fn len(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    fn is_within(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).all(|(a, b)| a & !b == 0)
    }
}

/// The start of an order.
#[derive(Clone)]
struct Prefix<S> {
    /// The answered operations in it.
    answered: Set,
    /// The pending operations in it, counted from the first pending one.
    pending: Set,
    /// The first answered operation that it lacks.
    due: usize,
    state: S,
    /// The state before its last operation, if that one is pending.
    before_pending: Option<S>,
}

/// The prefixes found so far.
struct Frontier<S> {
    /// For some answered operations and a state, the sets of pending ones that led there.
    seen: HashMap<(Set, S), Vec<Set>>,
    prefixes: Vec<Option<Prefix<S>>>,
    /// Positions in `prefixes`, by promise and then by age.
    queue: BinaryHeap<(isize, Reverse<usize>)>,
}

impl<S: Sequential> Frontier<S> {
    fn push(&mut self, prefix: Prefix<S>) {
        // Another prefix that got as far on fewer pending operations can do all that this one can.
        let key = (prefix.answered.clone(), prefix.state.clone());
        let rivals = self.seen.entry(key).or_default();
        if rivals.iter().any(|rival| rival.is_within(&prefix.pending)) {
            return;
        }
        rivals.retain(|rival| !prefix.pending.is_within(rival));
        rivals.push(prefix.pending.clone());

        let out_of_turn = prefix.answered.len() - prefix.due + prefix.pending.len();
        let promise = prefix.due as isize - (OUT_OF_TURN_COST * out_of_turn) as isize;
        self.queue.push((promise, Reverse(self.prefixes.len())));
        self.prefixes.push(Some(prefix));
    }

    fn pop(&mut self) -> Option<Prefix<S>> {
        let (_, Reverse(position)) = self.queue.pop()?;
        self.prefixes[position].take()
    }
}

/// The state after an operation, unless it then has the wrong reply.
fn perform<S: Sequential>(state: &S, operation: &Op<S>) -> Option<S> {
    let mut state = state.clone();
    let reply = state.apply(&operation.request);
    let fits = operation.reply().is_none_or(|given| *given == reply);
    fits.then_some(state)
}

/// `operations` are in the order of their replies, with the pending ones last.
pub fn find_order<S: Sequential>(
    initial: &S,
    operations: &[Op<S>],
) -> Result<(), DeadEnd<S::Reply>> {
    let answered = operations.partition_point(|operation| operation.reply().is_some());
    let mut state = initial.clone();
    let in_reply_order = |op: &Op<S>| op.reply() == Some(&state.apply(&op.request));
    if operations[..answered].iter().all(in_reply_order) {
        return Ok(());
    }

    let mut frontier = Frontier {
        seen: HashMap::new(),
        prefixes: Vec::new(),
        queue: BinaryHeap::new(),
    };
    frontier.push(Prefix {
        answered: Set::with_room(answered),
        pending: Set::with_room(operations.len() - answered),
        due: 0,
        state: initial.clone(),
        before_pending: None,
    });
    let mut dead_end = DeadEnd {
        operation: 0,
        possible: Vec::new(),
    };
    let mut choices: Vec<&Op<S>> = Vec::new();

    while let Some(prefix) = frontier.pop() {
        let due = &operations[prefix.due];
        dead_end.note(prefix.due, || prefix.state.clone().apply(&due.request));
        choices.clear();
        for (index, operation) in operations.iter().enumerate().skip(prefix.due) {
            let pending = index.checked_sub(answered);
            let taken = match pending {
                Some(index) => prefix.pending.has(index),
                None => prefix.answered.has(index),
            };
            // Of two that are alike, the one with the earlier deadline can always go first.
            let alike = |other: &&Op<S>| {
                other.request == operation.request && other.reply() == operation.reply()
            };
            if taken || operation.made_after > due.answered_at() || choices.iter().any(alike) {
                continue;
            }
            choices.push(operation);
            let Some(state) = perform(&prefix.state, operation) else {
                continue;
            };
            // A pending operation is best left out if the next one hides its effect.
            let same_without = |before| perform(before, operation).as_ref() == Some(&state);
            if prefix.before_pending.as_ref().is_some_and(same_without) {
                continue;
            }
            let mut next = Prefix {
                state,
                before_pending: pending.map(|_| prefix.state.clone()),
                answered: prefix.answered.clone(),
                pending: prefix.pending.clone(),
                due: prefix.due,
            };
            match pending {
                Some(index) => next.pending.add(index),
                None => next.answered.add(index),
            }
            match (prefix.due..answered).find(|&index| !next.answered.has(index)) {
                Some(due) => frontier.push(Prefix { due, ..next }),
                None => return Ok(()),
            }
        }
    }
    Err(dead_end)
}

impl<Reply: PartialEq> DeadEnd<Reply> {
    /// More than an explanation has room for.
    const MOST_REPLIES: usize = super::explain::LISTED_REPLIES + 1;

    /// Records that a prefix got as far as `operation`, and would give it `reply`.
    fn note(&mut self, operation: usize, reply: impl FnOnce() -> Reply) {
        if operation > self.operation {
            self.operation = operation;
            self.possible.clear();
        }
        if operation == self.operation && self.possible.len() < Self::MOST_REPLIES {
            let reply = reply();
            if !self.possible.contains(&reply) {
                self.possible.push(reply);
            }
        }
    }
}
