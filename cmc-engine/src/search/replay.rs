//! Follows one given behaviour, checking every property on the way.

use super::{Ending, Outcome};
use crate::check::Moment;
use crate::explore::{Explorer, explorer};
use crate::failure::Failure;
use crate::liveness::stall_of;
use crate::space::{Space, World};
use crate::{Action, Progress, Verdict};

pub fn search(space: &Space, actions: &[Action]) -> Outcome {
    let mut explorer = explorer(space);
    let mut generated = 1;
    let result = follow(space, &mut *explorer, actions, &mut generated).and_then(|last| {
        explorer.expand(&last, &mut Vec::new()).map_err(|failure| {
            let mut violation = failure.reached_by(actions.to_vec());
            // The fair run is not part of what was recorded.
            violation
                .stall
                .take_if(|_| violation.trace.as_deref() != Some(actions));
            (violation.trace, violation.fair_from) = (Some(actions.to_vec()), None);
            violation.into()
        })
    });
    let counts = Progress {
        generated,
        depth: Some(generated as u32),
        ..Progress::default()
    };
    Outcome::new(result, counts, explorer.findings().clone())
}

/// Takes the actions from the initial world, and returns the last world, entered.
pub fn follow(
    space: &Space,
    explorer: &mut dyn Explorer,
    actions: &[Action],
    generated: &mut u128,
) -> Result<World, Ending> {
    let (mut taken, mut choices) = (0, Vec::new());
    let mut follow = || {
        // A fair run from an earlier world would replace the rest of such a behaviour with its own.
        let stall = stall_of(space, explorer, actions);
        let mut world = explorer.initial()?;
        explorer.enter(&world, Moment::at_depth(1))?;
        for &action in actions {
            choices.clear();
            if stall.is_none() {
                explorer.check_liveness(&world)?;
            }
            explorer.list(&world, &mut choices)?;
            let Some(&choice) = choices.iter().find(|choice| choice.action == action) else {
                return Ok(None);
            };
            taken += 1;
            let next = explorer.apply(&world, choice)?;
            *generated += 1;
            explorer.judge(&world, choice, &next)?;
            explorer.enter(&next, Moment::at_depth(taken as u32 + 1))?;
            world = next;
        }
        stall.map_or(Ok(Some(world)), Err)
    };
    let last =
        follow().map_err(|failure: Failure| failure.reached_by(actions[..taken].to_vec()))?;
    last.ok_or_else(|| {
        let (number, action) = (taken + 1, actions[taken].0);
        let error = format!("action {number} of the replay ({action:016x}) is not enabled");
        Ending::Decided(Verdict::Error(error))
    })
}
