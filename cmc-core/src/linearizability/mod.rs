//! Whether a history of requests and replies could have come from a [`Sequential`] object.
//!
//! Models in Rust call [`World::linearizable`](crate::World::linearizable). Those in C reach the
//! same code through the engine.

use std::string::String;
use std::vec::Vec;

use cmc_sys::world::WorldRef;

use crate::{NodeId, RequestId, Sequential};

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
    /// The time of the reply; for a pending request, later than any.
    fn answered_at(&self) -> usize {
        self.answer.as_ref().map_or(usize::MAX, |answer| answer.0)
    }

    fn reply(&self) -> Option<&Reply> {
        self.answer.as_ref().map(|answer| &answer.1)
    }
}

/// An operation on an object of type `S`.
type Op<S> = Operation<<S as Sequential>::Request, <S as Sequential>::Reply>;

/// The request log of a raw world, or `None` if `request` cannot read one of its bodies.
#[doc(hidden)]
pub fn history<'a, Request, Reply>(
    world: WorldRef<'a>,
    request: impl Fn(&'a [u8]) -> Option<Request>,
    reply: impl Fn(&'a [u8]) -> Reply,
) -> Option<Vec<Operation<Request, Reply>>> {
    let mut operations = Vec::new();
    for entry in world.request_log() {
        operations.push(Operation {
            node: entry.node as NodeId,
            id: entry.number as RequestId,
            request: request(entry.body)?,
            made_after: entry.made_after,
            answer: entry.answer.map(|(at, value)| (at, reply(value))),
        });
    }
    Some(operations)
}

/// Looks for an order of the operations that gives every reply, and that keeps each request
/// after those answered before it was made. A pending request may take effect or not.
///
/// # Errors
///
/// If there is none: the first reply that no order gives, what it could have been, and the
/// operations around it.
pub fn check<S: Sequential>(initial: &S, mut history: Vec<Op<S>>) -> Result<(), String> {
    let part = |operation: &Op<S>| S::part(&operation.request);
    history.sort_unstable_by_key(|op| (part(op), op.answered_at(), op.made_after));
    for operations in history.chunk_by(|a, b| part(a) == part(b)) {
        search::find_order(initial, operations).map_err(|dead_end| {
            explain::dead_end(operations, dead_end.operation, &dead_end.possible)
        })?;
    }
    Ok(())
}
