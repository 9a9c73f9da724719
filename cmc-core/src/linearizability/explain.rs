//! A history that is not linearizable, in words. What matters most comes first, since a
//! property's reason is cut at 511 bytes.

use core::fmt::Debug;
use std::format;
use std::string::String;
use std::vec::Vec;

use super::Operation;
use crate::Answer;

/// How many of the possible replies are named.
pub const LISTED_REPLIES: usize = 4;

/// An operation without its types, so that this file is compiled once and not for each model.
type Untyped<'a> = Operation<&'a dyn Debug, Answer<&'a dyn Debug>>;

/// Says why operation `stuck`, of some in the order of their replies, has the wrong reply.
pub fn dead_end<Request: Debug, Reply: Debug>(
    operations: &[Operation<Request, Answer<Reply>>],
    stuck: usize,
    possible: &[Reply],
) -> String {
    let operations = operations.iter().map(|op| Untyped {
        node: op.node,
        id: op.id,
        request: &op.request,
        made_after: op.made_after,
        answer: op.answer.as_ref().map(|(at, answer)| match answer {
            Answer::Done(reply) => (*at, Answer::Done(reply as _)),
            Answer::Refused => (*at, Answer::Refused),
            Answer::Unknown => (*at, Answer::Unknown),
        }),
    });
    let possible = possible.iter().map(|reply| reply as _);
    tell(operations.collect(), stuck, possible.collect())
}

fn tell(mut others: Vec<Untyped>, stuck: usize, possible: Vec<&dyn Debug>) -> String {
    let stuck = others.remove(stuck);
    let mut possible = Vec::from_iter(possible.iter().map(|reply| format!("{reply:?}")));
    if possible.len() > LISTED_REPLIES {
        possible[LISTED_REPLIES] = "others".into();
    }
    let mut text = format!(
        "{}, but any order of the requests gives {}.",
        describe(&stuck),
        possible.join(" or "),
    );
    others.retain(|op| op.made_after <= stuck.answered_at());
    let told_at = |op: &Untyped| op.answer.map_or(usize::MAX, |(at, _)| at);
    others.sort_by_key(told_at);
    let (mut before, during): (Vec<_>, Vec<_>) =
        others.iter().partition(|op| told_at(op) < stuck.made_after);
    before.reverse();
    for (heading, operations) in [
        ("Before it was asked, latest first", before),
        ("Meanwhile", during),
    ] {
        if !operations.is_empty() {
            let operations = Vec::from_iter(operations.into_iter().map(describe));
            text += &format!(" {heading}: {}.", operations.join("; "));
        }
    }
    text
}

fn describe(operation: &Untyped) -> String {
    let Operation { node, request, .. } = operation;
    match operation.answer.map(|(_, answer)| answer) {
        Some(Answer::Done(reply)) => format!("node {node} answered {request:?} with {reply:?}"),
        Some(Answer::Refused) => format!("node {node} refused {request:?}"),
        Some(Answer::Unknown) => format!("node {node} did not know the outcome of {request:?}"),
        None => format!("node {node} had not answered {request:?}"),
    }
}
