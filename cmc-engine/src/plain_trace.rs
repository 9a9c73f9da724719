//! A trace in the words of libcmc, which scripts match.

use std::io::{self, Write};

use crate::env::bits;
use crate::{Action, Allowance, Cursor, Describer, Envelope, Reply, Run, Snapshot, Stall, Text};

/// A hook's text, or the bytes where there is no hook or it failed.
fn described(text: Text, bytes: &[u8]) -> String {
    match text {
        Some(Ok(text)) => text,
        Some(Err(crash)) => format!("{} ({crash})", hex::encode(bytes)),
        None => hex::encode(bytes),
    }
}

/// An action in libcmc's words, or in direct mode those of the `describe_action` hook.
pub fn describe_action(run: &Run, action: Action) -> String {
    let numbers = format!("ACTION {:#018x}", action.0);
    let text = match action.kind() {
        _ if run.is_direct() => Describer(run).direct_action(action),
        kind => kind.map(|kind| {
            let text = (kind.rule().text)(action, run.budgets());
            Ok(match action.outcome() {
                0 => text,
                outcome => format!("{text} (outcome {outcome})"),
            })
        }),
    };
    match text {
        Some(text) => text.unwrap_or_else(|error| format!("{numbers} ({error})")),
        None => numbers,
    }
}

/// Takes the actions from the start, and prints each world. See [`Violation`](crate::Violation)
/// for `fair_from` and `stall`.
pub fn print_trace(
    run: &Run,
    actions: &[Action],
    fair_from: Option<u32>,
    stall: Option<Stall>,
    out: &mut dyn Write,
) -> io::Result<()> {
    writeln!(out, "State 1: <Initial predicate>")?;
    let mut cursor = match Cursor::new(run) {
        Ok(cursor) => cursor,
        Err(error) => return writeln!(out, "  (no state: {error})"),
    };
    print_world(run, &cursor.snapshot(), out)?;
    for (depth, &action) in (1..).zip(actions) {
        if fair_from == Some(depth) {
            out.write_all(b"(a fair run, with no more faults or requests, starts here)\n")?;
        }
        if stall == Some(Stall::Cycle(actions.len() as u32 + 1 - depth)) {
            out.write_all(b"(the cycle starts here)\n")?;
        }
        let text = describe_action(run, action);
        writeln!(out, "State {}: <{text}>", depth + 1)?;
        match cursor.take(action) {
            Ok(_) => print_world(run, &cursor.snapshot(), out)?,
            Err(error) => writeln!(out, "  (no state: {error})")?,
        }
    }
    stall.map_or(Ok(()), |stall| writeln!(out, "({})", stall.reason()))
}

fn print_world(run: &Run, world: &Snapshot, out: &mut dyn Write) -> io::Result<()> {
    let describer = Describer(run);
    for (number, node) in world.nodes.iter().enumerate() {
        let fields = || Some(Ok(describer.fields(&node.state)?.to_string()));
        let text = described(
            describer.state(number, &node.state).or_else(fields),
            &node.state,
        );
        write!(out, "  node {number}: {text}")?;
        let sets = [node.timers, node.wakes.into(), node.resets.into()];
        for (name, set) in ["timers", "wakes", "resets"].into_iter().zip(sets) {
            if set != 0 {
                write!(out, " {name}={:?}", Vec::from_iter(bits(set)))?;
            }
        }
        if !node.writes.is_empty() {
            write!(out, " pending_writes={}", node.writes.len())?;
        }
        writeln!(out, "{}", if node.is_down { " down" } else { "" })?;
    }
    if run.is_direct() {
        return Ok(());
    }
    for (index, sent @ Envelope { src, dst, .. }) in world.network.iter().enumerate() {
        let text = described(describer.message(&sent.body), &sent.body);
        write!(out, "  net: #{index} {src}->{dst} {text}")?;
        match sent.copies {
            1 => writeln!(out)?,
            copies => writeln!(out, " x{copies}")?,
        }
    }
    let requests = Vec::from_iter(world.nodes.iter().map(|node| node.requests));
    let left = Vec::from_iter(
        world
            .left
            .iter()
            .filter(|it| it.kind.nouns().is_some())
            .map(Allowance::to_string),
    );
    match left.join(", ").as_str() {
        "" => writeln!(out, "  env: requests made {requests:?}")?,
        left => writeln!(out, "  env: requests made {requests:?}; {left} left")?,
    }
    if !world.history.is_empty() {
        writeln!(out, "  history: {}", hex::encode(&world.history))?;
    }
    let reply = |reply: &Reply| match describer.reply(&reply.body) {
        Some(Ok(text)) if !text.is_empty() => format!("{}:{text}", reply.node),
        _ if reply.body.len() == 4 => format!("{}:{}", reply.node, reply.value()),
        _ => format!("{}:{}", reply.node, hex::encode(&reply.body)),
    };
    if !world.replies.is_empty() {
        let replies = Vec::from_iter(world.replies.iter().map(reply));
        writeln!(out, "  replies: {}", replies.join(" "))?;
    }
    Ok(())
}
