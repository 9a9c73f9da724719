//! Uniform random walks that find the chosen action without listing the others.
//!
//! Each step of a walk waits for memory several times in turn, so many walks go in step.

use std::hint::select_unpredictable;
use std::ops::Range;

use rand_xoshiro::rand_core::Rng;

use super::actors::ActorWalker;
use super::batch::{Surveyed, Surveys};
use super::survey::{Survey, Surveyor, each_node};
use super::views::ENTERED;
use super::{Moment, Random, Strolled, World};

use crate::transition::{Group, Span};

const AT_A_TIME: usize = 32;
/// The limits are looked at once in this many rounds.
const ROUNDS_PER_LOOK: u32 = 64;

struct Walk {
    random: Random,
    states: u32,
    /// The number of the move that it is about to take. Without one, it is over.
    step: Option<u32>,
}

impl<const N: usize> ActorWalker<'_, N> {
    /// See [`super::Walker::stroll`].
    pub(super) fn walk_at_random(
        &mut self,
        start: World,
        randoms: &mut dyn Iterator<Item = Random>,
        most: u32,
        surveys: &mut Surveys<N>,
    ) -> Option<Strolled> {
        let (surveyor, memo) = (self.surveyor, self.surveyor.memo);
        let mut fresh = randoms.map(|random| Walk {
            random,
            states: 1,
            step: None,
        });
        let mut walks: Vec<_> = fresh.by_ref().take(AT_A_TIME).collect();
        let mut worlds = vec![start; walks.len()];
        let (mut strolled, mut round) = (Strolled::default(), 0u32);
        while !walks.is_empty() {
            round = round.wrapping_add(1);
            if round.is_multiple_of(ROUNDS_PER_LOOK) {
                surveyor.cells.rules.oversight.enforce_limits();
            }
            self.survey_batch(&worlds, surveys).ok()?;
            for Surveyed {
                survey,
                hash,
                world,
            } in &*surveys.surveyed
            {
                self.views.table.prefetch_entry(*hash);
                let (walk, world) = (
                    &mut walks[usize::from(*world)],
                    &worlds[usize::from(*world)],
                );
                walk.step = None;
                strolled.cut += u64::from(survey.count != 0 && walk.states == most);
                if survey.count != 0 && walk.states != most {
                    let position = (walk.random.next_u64() % u64::from(survey.count)) as u32;
                    let step = move_in_position(&surveyor, world, survey, position)?;
                    memo.prefetch_move(step);
                    walk.step = Some(step);
                }
            }
            surveys.sift(surveyor, &self.views.table, false);
            self.finish_fair_runs(&worlds, surveys).ok()?;
            for &position in &*surveys.unsettled {
                let Surveyed { survey, world, .. } = &surveys.surveyed[usize::from(position)];
                self.settle(&worlds[usize::from(*world)], survey)?;
            }
            for position in (0..walks.len()).rev() {
                let walk = &mut walks[position];
                if let Some(step) = walk.step {
                    memo.apply(&mut worlds[position], memo.move_at(step)).ok()?;
                    walk.states += 1;
                    continue;
                }
                strolled.states += u64::from(walk.states);
                strolled.deepest = strolled.deepest.max(walk.states);
                match fresh.next() {
                    Some(next) => (*walk, worlds[position]) = (next, start),
                    None => {
                        walks.swap_remove(position);
                        worlds.swap_remove(position);
                    }
                }
            }
        }
        Some(strolled)
    }

    /// Checks every property on a world and its actions, and sees no witness for the first time.
    fn settle(&mut self, world: &World, survey: &Survey<N>) -> Option<()> {
        (!survey.is_broken).then_some(())?;
        let entry = self.views.find(&survey.faces);
        if self.views.table.flags(entry) & ENTERED == 0 {
            let (mut trial, judge) = (
                self.findings.clone(),
                self.viewer.show(&survey.faces.view(), false),
            );
            trial.enter(self.run, judge, Moment::default()).ok()?;
            (trial.witnesses == self.findings.witnesses).then_some(())?;
            self.views.table.add_flags(entry, ENTERED);
        }
        self.inspect(world, survey, entry, false)
            .ok()?
            .then_some(())
    }
}

/// The move at a position in the list that [`super::Walker::list`] would make.
/// Has no branch on the position, since
/// none could be predicted.
#[inline(always)]
fn move_in_position<const N: usize>(
    surveyor: &Surveyor<N>,
    world: &World,
    survey: &Survey<N>,
    position: u32,
) -> Option<u32> {
    let span = |group, node: usize| surveyor.nodes[node].group(world.cells[node], group).span();
    let mut picker = Picker { chosen: 0 };
    let mut work = [Span::default(); N];
    let mut messages = 0;
    each_node::<N>(
        #[inline(always)]
        |node| {
            work[node] = span(Group::Work, node);
            messages += u32::from(work[node].deliveries);
        },
    );
    let at_node =
        |work: Span| work.start + u32::from(work.deliveries)..work.start + u32::from(work.len);
    if survey.left == [0; 4] {
        let (mut in_network, mut at_nodes) = (position, position.wrapping_sub(messages));
        each_node::<N>(
            #[inline(always)]
            |node| {
                picker.consider(&mut in_network, work[node].start..at_node(work[node]).start);
                picker.consider(&mut at_nodes, at_node(work[node]));
            },
        );
        return Some(picker.chosen);
    }

    // Each message has a delivery, then a drop and a dup if their budgets last.
    let [_, drops, dups, crashes] = survey.left.map(|left| left != 0);
    let (message, way) = match 1 + u32::from(drops) + u32::from(dups) {
        1 => (position, 0),
        2 => (position / 2, position % 2),
        _ => (position / 3, position % 3),
    };
    let on_messages = messages * (1 + u32::from(drops) + u32::from(dups));
    let (mut in_network, mut at_nodes) = (message, position.wrapping_sub(on_messages));
    let fault = if way == 1 && drops {
        Group::Drop
    } else {
        Group::Dup
    };
    let mut counted = on_messages;
    each_node::<N>(
        #[inline(always)]
        |node| {
            let start = select_unpredictable(way == 0, work[node].start, span(fault, node).start);
            picker.consider(
                &mut in_network,
                start..start + u32::from(work[node].deliveries),
            );
            let crashes = if crashes {
                span(Group::Crash, node).numbers()
            } else {
                0..0
            };
            for moves in [at_node(work[node]), crashes] {
                counted += moves.end - moves.start;
                picker.consider(&mut at_nodes, moves);
            }
        },
    );
    // A full entry has no dup, which is left to the general walk.
    (counted == survey.count).then_some(picker.chosen)
}

struct Picker {
    chosen: u32,
}

impl Picker {
    /// Passes over some moves, and takes the one at which `rest` runs out.
    #[inline(always)]
    fn consider(&mut self, rest: &mut u32, moves: Range<u32>) {
        let len = moves.end - moves.start;
        self.chosen =
            select_unpredictable(*rest < len, moves.start.wrapping_add(*rest), self.chosen);
        *rest = rest.wrapping_sub(len);
    }
}
