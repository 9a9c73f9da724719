//! A *lasso* is a way to a world, followed by a cycle that comes back to it.

use super::duties::{Owed, duties, duty_of};
use super::judge::{Aim, Judge};
use crate::explore::Explorer;
use crate::failure::Failure;
use crate::space::{ActorSpace, Space, World, WorldSet};
use crate::{Action, PropertyKind, Stall, Violation};

/// How many actions there are up to the last fault or request.
fn unfair_part(actions: &[Action]) -> usize {
    let is_progress = |it: &Action| it.kind().is_some_and(|kind| kind.rule().role.is_progress());
    actions
        .iter()
        .rposition(|it| !is_progress(it))
        .map_or(0, |position| position + 1)
}

/// The worlds of a behaviour, with no fault left, if it can be followed to its end.
fn worlds_of(
    space: &ActorSpace,
    explorer: &mut dyn Explorer,
    actions: &[Action],
) -> Option<Vec<World>> {
    let (mut worlds, mut choices) = (vec![explorer.initial().ok()?], Vec::new());
    for (position, &action) in actions.iter().enumerate() {
        choices.clear();
        explorer.list(&worlds[position], &mut choices).ok()?;
        let choice = choices.iter().find(|it| it.action == action)?;
        worlds.push(explorer.apply(&worlds[position], *choice).ok()?);
    }
    Some(worlds.iter().map(|it| space.without_faults(it)).collect())
}

fn set_of(space: &Space, worlds: &[World]) -> WorldSet {
    let mut set = WorldSet::new(space.cells());
    worlds.iter().for_each(|it| _ = set.insert(it));
    set
}

/// Adds the cycle to a trace that ends where one starts, and marks where faults and requests stop.
pub fn complete_stall(space: &Space, violation: &mut Violation) {
    if violation
        .stall
        .take_if(|it| *it == Stall::Cycle(0))
        .is_some()
        && let Some(lasso) = violation
            .trace
            .as_ref()
            .and_then(|stem| lasso_after(space, stem))
    {
        *violation = lasso;
    }
    if let (Some(trace), Some(_)) = (&violation.trace, violation.stall) {
        violation
            .fair_from
            .get_or_insert(unfair_part(trace) as u32 + 1);
    }
}

fn lasso_after(space: &Space, stem: &[Action]) -> Option<Violation> {
    let (cache, actors) = (space.cache()?, &*space.cache()?.space);
    let (mut judge, mut lasso) = (Judge::new(space, actors), None);
    let start = *worlds_of(actors, &mut *judge.explorer, stem)?.last()?;
    let admits = |world: &World| cache.failure_of_cycle(world).is_some();
    let judged = judge.each_aim(
        &set_of(space, &[start]),
        &admits,
        &|_| true,
        &mut |judge, aim, graph, fair| {
            if lasso.is_none() && graph.worlds.len() != 0 && fair.has(0) {
                let (mut actions, mut worlds) = (stem.to_vec(), Vec::new());
                for (from, edge) in graph.cycle(actors, fair, 0) {
                    let mut choices = Vec::new();
                    judge
                        .explorer
                        .list(worlds.push_mut(graph.worlds.get(from)), &mut choices)?;
                    actions.push(choices[usize::from(edge.choice)].action);
                }
                let failure = judge
                    .failure(aim, &worlds)?
                    .stalled(Stall::Cycle(worlds.len() as u32));
                lasso = Some(failure.reached_by(actions));
            }
            Ok(())
        },
    );
    judged.ok().and(lasso)
}

/// The failure of a behaviour that ends by stopping, or in a fair cycle, short of an aim.
pub fn stall_of(space: &Space, explorer: &mut dyn Explorer, actions: &[Action]) -> Option<Failure> {
    let actors = Some(&*space.cache()?.space).filter(|it| it.env.run.checks_cycles())?;
    let (worlds, mut judge) = (
        worlds_of(actors, explorer, actions)?,
        Judge::new(space, actors),
    );
    let last = *worlds.last()?;
    if duties(actors, &last).is_empty() {
        let misses_goal =
            actors.env.run.checks(PropertyKind::Eventually) && !explorer.meets_goal(&last).ok()?;
        // A quiescent property that fails there comes first.
        let failure = misses_goal.then(|| explorer.expand(&last, &mut Vec::new()).err())??;
        return Some(failure.without_fair_run());
    }
    let mut starts = (unfair_part(actions)..actions.len()).filter(|&it| worlds[it] == last);
    starts.find_map(|start| {
        judge_cycle(
            space,
            &mut judge,
            &worlds[start..actions.len()],
            &actions[start..],
        )
    })
}

/// Each action is taken from the world in the same position.
fn judge_cycle<'a>(
    space: &Space,
    judge: &mut Judge<'a>,
    worlds: &[World],
    actions: &[Action],
) -> Option<Failure> {
    let actors = judge.space;
    let (mut owed, mut done) = (Owed::at(actors, &worlds[0], |_| true), Vec::new());
    for (world, &action) in worlds.iter().zip(actions) {
        owed.take(*done.push_mut(duty_of(actors, world, action)?.0));
        owed.visit(actors, world);
    }
    let (own, mut failure) = ((owed.len() == 0).then(|| set_of(space, worlds))?, None);
    let is_own = |world: &World| own.number_of(world).is_some();
    let judged = judge.each_aim(
        &own,
        &|_| true,
        &is_own,
        &mut |judge, aim: Aim<'a>, graph, fair| {
            let has_step = |position: usize| {
                let [from, to] = [position, (position + 1) % worlds.len()]
                    .map(|it| graph.worlds.number_of(&worlds[it]));
                from.zip(to).is_some_and(|(from, to)| {
                    let mut edges = graph.edges_of(from).iter();
                    edges.any(|it| {
                        (it.to as usize, it.duty) == (to, done[position]) && fair.has_edge(from, it)
                    })
                })
            };
            if failure.is_none() && (0..worlds.len()).all(has_step) {
                failure = Some(
                    judge
                        .failure(aim, worlds)?
                        .stalled(Stall::Cycle(worlds.len() as u32)),
                );
            }
            Ok(())
        },
    );
    judged.ok().and(failure)
}
