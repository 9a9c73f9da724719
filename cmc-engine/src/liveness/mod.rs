//! Finds the fair cycles on which an eventually or a quiescent property is never true.
//!
//! `docs/liveness.md` explains it. [`Recurrence`] first shows, from the nodes' steps alone, that
//! most worlds can be on no cycle. The rest become a graph, whose strongly connected components
//! are tested for fairness as in Lichtenstein and Pnueli (1985).

mod components;
mod duties;
mod graph;
mod judge;
mod lasso;
mod recurrence;

use std::collections::BTreeMap;

pub use lasso::{complete_stall, stall_of};
pub use recurrence::Recurrence;

use crate::Stall;
use crate::failure::Failure;
use crate::space::{Cycles, Space, World, WorldSet};
use crate::store::Id;
use judge::Judge;

/// Fails if some world is on such a cycle, and leaves all of those in the space. `worlds` must offer
/// at least each reachable world for which [`Recurrence::is_seed`] holds, or its representative. The
/// graphs are not reduced, since a renaming would confuse whose turn it is.
pub fn find_cycles(
    space: &Space,
    recurrence: &Recurrence,
    worlds: impl FnOnce(&mut dyn FnMut(&World)),
) -> Result<(), Failure> {
    let (actors, mut judge) = (recurrence.space, Judge::new(space, recurrence.space));
    // No cycle leaves its stage, so each has a graph of its own.
    let mut stages = BTreeMap::new();
    worlds(&mut |world| {
        if recurrence.is_seed(world) {
            actors.env.context.enforce_limits();
            let world = actors.without_faults(world);
            let seeds = stages.entry(judge.stage(&world).number());
            seeds
                .or_insert_with(|| WorldSet::new(space.cells()))
                .insert(&world);
        }
    });
    let (mut on_cycles, mut failure) = (WorldSet::new(space.cells()), None);
    for seeds in stages.into_values() {
        let (admits, may_fire) = (
            |it: &World| recurrence.admits(it),
            |it: &World| recurrence.is_seed(it),
        );
        judge.each_aim(
            &seeds,
            &admits,
            &may_fire,
            &mut |judge, aim, graph, fair| {
                for world in fair.worlds().map(|number| graph.worlds.get(number)) {
                    on_cycles.insert(&space.representative(&world));
                    if failure.is_none() {
                        failure = Some(judge.failure(aim, &[world])?.stalled(Stall::Cycle(0)));
                    }
                }
                Ok(())
            },
        )?;
    }
    failure.map_or(Ok(()), |failure| {
        let cycles = actors.cycles.get_or_init(|| Cycles {
            worlds: on_cycles,
            failure,
        });
        Err(cycles.failure.clone())
    })
}
