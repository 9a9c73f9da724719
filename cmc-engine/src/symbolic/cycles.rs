//! Hands the search for fair cycles the few worlds of a whole space that it needs.

use hashbrown::HashMap;

use super::diagram::Set;
use super::encoding::Level;
use super::ops::{Sets, Worlds};
use crate::failure::Failure;
use crate::liveness::{Recurrence, find_cycles};
use crate::space::Space;

/// A failure and the worlds that are on its cycles, if there is one.
pub fn failing_cycles(
    space: &Space,
    sets: &mut Sets,
    reached: &Worlds,
) -> Option<(Failure, Worlds)> {
    let (recurrence, mut known) = (Recurrence::of(space)?, HashMap::new());
    let found = find_cycles(space, &recurrence, |offer| {
        for (&slice, &set) in &reached.0 {
            let seeds = seeds(sets, &recurrence, 0, set.node, &mut known);
            sets.forest
                .each_tuple(seeds, &mut Vec::new(), &mut |values| {
                    sets.encoding.decode(slice, values).inspect(|it| offer(it));
                });
        }
    });
    let (failure, mut on_cycles) = (found.err()?, Worlds::default());
    for world in space
        .cache()?
        .space
        .cycles
        .get()
        .into_iter()
        .flat_map(|it| it.worlds.iter())
    {
        let (slice, values) = sets.encoding.encode(&world);
        let world = sets.forest.singleton(&values);
        on_cycles.add(&mut sets.forest, slice, world);
    }
    Some((failure, on_cycles))
}

/// The tuples below a node of a diagram in which each value is one that a seed can have.
fn seeds(
    sets: &mut Sets,
    recurrence: &Recurrence,
    level: usize,
    node: u32,
    known: &mut HashMap<u32, Set>,
) -> Set {
    if node == Set::END.node {
        return Set::END;
    } else if let Some(&known) = known.get(&node) {
        return known;
    }
    let start = sets.forest.begin();
    for place in sets.forest.visit(node) {
        let (edge, encoding) = (sets.forest.edge(place), &sets.encoding);
        let fits = match encoding.order.levels[level] {
            Level::Local(node) => encoding
                .local(node, edge.value)
                .is_some_and(|it| recurrence.seeds_with_local(node, it)),
            Level::Channel { src, dst } => encoding
                .channel(edge.value)
                .is_some_and(|it| recurrence.seeds_with_channel(src, dst, it)),
            Level::Floor => true,
        };
        if fits {
            let rest = seeds(sets, recurrence, level + 1, edge.rest.node, known);
            sets.forest.push(edge.value, rest);
        }
    }
    *known.entry(node).insert(sets.forest.finish(start)).get()
}
