//! How a behaviour ends in a violation.

use cmc_engine::{PropertyKind, Run, Stall, Violation};

use super::words;
use crate::description::one_line;
use crate::story::{Failure, Story};

/// Adds the failure to the story of its trace, and marks the parts of a counterexample of liveness.
pub(super) fn add(story: &mut Story, run: &Run, violation: &Violation) {
    let last = story.steps.len() - 1;
    story.fair_after = (violation.fair_from).map(|depth| depth.saturating_sub(1) as usize);
    story.cycle_after = match violation.stall {
        Some(Stall::Cycle(steps)) => last.checked_sub(steps as usize),
        _ => None,
    };
    let mut head = |after: usize, text: String| {
        if let Some(step) = story.steps.get_mut(after + 1) {
            step.headings.insert(0, text);
        }
    };
    if let Some(after) = story.cycle_after {
        let steps = words::count(last - after, "step", "steps");
        head(
            after,
            format!("a cycle of {steps}, which can repeat for ever"),
        );
    }
    if let Some(after) = story.fair_after.filter(|&it| Some(it) != story.cycle_after) {
        head(after, "from here on, no fault or request".to_owned());
    }
    let property = one_line(&violation.property);
    story.failure = Some(Failure {
        ending: (violation.stall).map(|stall| ending(story, run, stall, violation.kind, &property)),
        stall: violation.stall,
        property,
        kind: violation.kind,
        why: one_line(&violation.why),
    });
}

fn has_several_goals(run: &Run) -> bool {
    let named = run.setup().properties.as_ref();
    let goals = run.model().properties().iter().filter(|it| {
        it.kind == PropertyKind::Eventually
            && (it.always || named.is_none_or(|names| names.contains(&it.name)))
    });
    goals.count() > 1
}

fn ending(story: &Story, run: &Run, stall: Stall, kind: PropertyKind, property: &str) -> String {
    let reason = match story.cycle_after {
        Some(0) => format!("this is the initial state again, so {}", stall.reason()),
        Some(step) => format!(
            "this is the state after step {step} again, so {}",
            stall.reason()
        ),
        None => stall.reason(),
    };
    match (stall, kind) {
        (Stall::OutOfSteps, _) => format!("{reason}, and {property} is not yet true"),
        (Stall::Cycle(_), PropertyKind::Quiescent) => {
            format!("{reason}; the nodes never come to rest, and {property} never comes true")
        }
        // Each may be true somewhere on the cycle.
        (Stall::Cycle(_), _) if has_several_goals(run) => {
            format!(
                "{reason}, and {property} is never true together with the other eventually properties"
            )
        }
        _ => format!("{reason}, and {property} never comes true"),
    }
}
