//! The trace that a breadth-first search in the order of the actions would report.
//!
//! That search expands the worlds of one distance in the order of their least traces. So its
//! trace is the least of the shortest ones to a world whose expansion fails. Going backwards finds
//! the worlds on any such trace; going forwards, the real code takes the first action to each.

use super::nearest::Distances;
use super::ops::{Sets, Worlds};
use crate::Violation;
use crate::check::Moment;
use crate::explore::Explorer;
use crate::failure::Failure;
use crate::space::World;

/// For each distance from 1 on, the worlds that lie on a shortest way to a failure.
///
/// Garbage is collected on the way, so no other set stays valid.
pub fn corridor(sets: &mut Sets, mut distances: Distances, last: u32) -> Vec<Worlds> {
    let mut layers = vec![Worlds::default()];
    for (&slice, &set) in &distances.on_entry.0 {
        let nearest = sets.forest.nearest(set, last + 1);
        layers[0].add(&mut sets.forest, slice, nearest);
    }
    let slices = Vec::from_iter(distances.reached.0.keys().copied());
    for distance in (1..=last).rev() {
        let mut layer = Worlds::default();
        for &slice in &slices {
            let set = distances.reached.get(slice);
            if set.weight > distance {
                continue;
            }
            let failing = sets
                .forest
                .nearest(distances.on_expansion.get(slice), distance);
            layer.add(&mut sets.forest, slice, failing);
            for exit in sets.transitions(slice, set) {
                let targets = layers[layers.len() - 1].get(exit.to);
                let sources = sets.sources(exit.program, 0, exit.from, targets);
                let nearest = sets.forest.nearest(sources, distance);
                layer.add(&mut sets.forest, slice, nearest);
            }
            let kept = layers.iter_mut().chain([&mut layer]);
            sets.tidy(kept.flat_map(Worlds::roots).chain(distances.roots()));
        }
        layers.push(layer);
    }
    layers.into_iter().skip(1).rev().collect()
}

/// Walks the corridor. `None` if nothing fails at its end, which takes code that is not repeatable.
pub fn follow(
    sets: &mut Sets,
    explorer: &mut dyn Explorer,
    corridor: &[Worlds],
) -> Option<Violation> {
    let mut world = explorer.initial().ok()?;
    let (mut actions, mut choices) = (Vec::new(), Vec::new());
    for layer in corridor {
        choices.clear();
        explorer.list(&world, &mut choices).ok()?;
        let (action, after) = choices.iter().find_map(|&choice| {
            let after = explorer.apply(&world, choice).ok()?;
            let (slice, values) = sets.encoding.encode(&after);
            let is_inside = sets.forest.contains(layer.get(slice), &values);
            is_inside.then_some((choice.action, after))
        })?;
        actions.push(action);
        world = after;
    }
    choices.clear();
    if let Err(failure) = explorer.expand(&world, &mut choices) {
        return Some(failure.reached_by(actions));
    }
    choices.into_iter().find_map(|choice| {
        let taken = explorer.take(&world, choice);
        let failure = taken
            .and_then(|after| explorer.enter(&after, Moment::default()))
            .err()?;
        Some(failure.reached_by([&actions[..], &[choice.action]].concat()))
    })
}

/// The initial world, unless something fails there.
pub fn start(explorer: &mut dyn Explorer) -> Result<World, Failure> {
    let world = explorer.initial()?;
    explorer.enter(&world, Moment::at_depth(1))?;
    Ok(world)
}
