//! Whether a history of requests and replies could have come from a [`Sequential`] object.
//!
//! Models in Rust call [`World::linearizable`](crate::World::linearizable). Those in C reach the
//! same code through the engine.

use std::string::String;
use std::vec::Vec;

use cmc_sys::world::WorldRef;

use crate::{Answer, NodeId, RequestId, Sequential};

mod explain;
mod search;

/// A request, and its answer if it has one. Time is counted in replies, over all nodes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Operation<Request, Reply> {
    /// The node that was asked.
    pub node: NodeId,
    /// How many requests that node had been given before.
    pub id: RequestId,
    /// What was asked.
    pub request: Request,
    /// How many replies had been given when it was made.
    pub made_after: usize,
    /// How many replies had been given before its own, and that reply.
    pub answer: Option<(usize, Reply)>,
}

impl<Request, Reply> Operation<Request, Reply> {
    /// The same operation, with its request and its reply converted.
    pub fn map<A, B>(
        self,
        request: impl FnOnce(Request) -> A,
        reply: impl FnOnce(Reply) -> B,
    ) -> Operation<A, B> {
        Operation {
            node: self.node,
            id: self.id,
            request: request(self.request),
            made_after: self.made_after,
            answer: self.answer.map(|(at, given)| (at, reply(given))),
        }
    }
}

impl<Request, Reply> Operation<Request, Answer<Reply>> {
    /// The time by which it must have taken effect; for one with no result, later than any.
    fn answered_at(&self) -> usize {
        match self.answer {
            Some((at, Answer::Done(_))) => at,
            _ => usize::MAX,
        }
    }

    /// Its result. One that has none and is not refused is *pending*.
    fn reply(&self) -> Option<&Reply> {
        match &self.answer {
            Some((_, Answer::Done(reply))) => Some(reply),
            _ => None,
        }
    }

    fn is_refused(&self) -> bool {
        matches!(self.answer, Some((_, Answer::Refused)))
    }
}

/// An operation on an object of type `S`.
type Op<S> = Operation<<S as Sequential>::Request, Answer<<S as Sequential>::Reply>>;

/// The request log of a raw world.
#[doc(hidden)]
pub fn history(world: WorldRef<'_>) -> impl Iterator<Item = Operation<&[u8], &[u8]>> {
    world.request_log().map(|entry| Operation {
        node: entry.node as NodeId,
        id: entry.number as RequestId,
        request: entry.body,
        made_after: entry.made_after,
        answer: entry.answer,
    })
}

/// Looks for an order of the operations that gives every reply, and that keeps each request
/// after those answered before it was made. A pending request may take effect or not.
///
/// # Errors
///
/// If there is none: the first reply that no order gives, what it could have been, and the
/// operations around it.
pub fn check<S: Sequential>(
    initial: &S,
    history: Vec<Operation<S::Request, S::Reply>>,
) -> Result<(), String> {
    let answers = history.into_iter().map(|op| op.map(|it| it, Answer::Done));
    check_answers(initial, answers.collect())
}

/// As [`check`], where a reply may say that its request was refused or has an unknown outcome.
pub fn check_answers<S: Sequential>(initial: &S, mut history: Vec<Op<S>>) -> Result<(), String> {
    let part = |operation: &Op<S>| S::part(&operation.request);
    history.sort_unstable_by_key(|op| (part(op), op.is_refused(), op.answered_at(), op.made_after));
    for operations in history.chunk_by(|a, b| part(a) == part(b)) {
        let accepted = operations.partition_point(|op| !op.is_refused());
        search::find_order(initial, &operations[..accepted]).map_err(|dead_end| {
            explain::dead_end(operations, dead_end.operation, &dead_end.possible)
        })?;
    }
    Ok(())
}
