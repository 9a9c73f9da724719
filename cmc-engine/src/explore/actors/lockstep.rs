//! Uniform random walks that find the chosen action without listing the others.
//!
//! Each step of a walk waits for memory several times in turn, so many walks go in lockstep.

use std::hint::select_unpredictable;

use rand_xoshiro::rand_core::Rng;

use super::batch::{Checks, Known};
use super::inspector::Inspector;
use super::summary::{Summary, each_node};
use crate::check::Moment;
use crate::check::view_cache::ENTERED;
use crate::explore::explorer::{Random, WalkTotals};
use crate::failure::Failure;
use crate::space::{MoveId, Span, World};
use crate::store::Id;

const AT_A_TIME: usize = 32;

struct Walk {
    random: Random,
    states: u32,
    /// The move that it is about to take. Without one, it is over.
    step: Option<MoveId>,
}

/// See [`crate::explore::Explorer::walk_in_lockstep`].
pub fn walk<const N: usize>(
    checks: &mut Checks<N>,
    start: World,
    randoms: &mut dyn Iterator<Item = Random>,
    most: u32,
) -> Option<WalkTotals> {
    let (reader, cache) = (checks.inspector.reader, checks.inspector.reader.cache);
    let mut fresh = randoms.map(|random| Walk {
        random,
        states: 1,
        step: None,
    });
    let mut walks: Vec<_> = fresh.by_ref().take(AT_A_TIME).collect();
    let (mut worlds, mut totals) = (vec![start; walks.len()], WalkTotals::default());
    while !walks.is_empty() {
        reader.env.context.enforce_limits();
        checks.summarise(&worlds).ok()?;
        for Known {
            summary,
            hash,
            world,
        } in &*checks.known
        {
            checks.inspector.views.table.prefetch_entry(*hash);
            let walk = &mut walks[usize::from(*world)];
            let count = u64::from(summary.stats.moves());
            totals.cut += u64::from(count != 0 && walk.states == most);
            walk.step = (count != 0 && walk.states != most).then(|| {
                let step = move_in_position(summary.spans, (walk.random.next_u64() % count) as u32);
                cache.prefetch_move(step);
                step
            });
        }
        checks.check(&worlds, enter_without_new_witness).ok()?;
        for position in (0..walks.len()).rev() {
            let walk = &mut walks[position];
            if let Some(step) = walk.step {
                (cache.apply(&mut worlds[position], cache.move_at(step))).ok()?;
                walk.states += 1;
                continue;
            }
            totals.states += u64::from(walk.states);
            totals.deepest = totals.deepest.max(walk.states);
            match fresh.next() {
                Some(next) => (*walk, worlds[position]) = (next, start),
                None => _ = (walks.swap_remove(position), worlds.swap_remove(position)),
            }
        }
    }
    Some(totals)
}

/// Fails, and forgets what it saw, if the view is the first to satisfy a witness. Which walk sees
/// that first depends on taking them in their order.
fn enter_without_new_witness<const N: usize>(
    inspector: &mut Inspector<N>,
    summary: &Summary<N>,
) -> Result<usize, Failure> {
    let before = inspector.viewer.checker.findings.witnesses.clone();
    let entered = inspector.enter(&summary.view, Moment::default());
    if std::mem::replace(&mut inspector.viewer.checker.findings.witnesses, before)
        != inspector.viewer.checker.findings.witnesses
    {
        inspector.views.table.clear_flags(entered?, ENTERED);
        return Err(Failure::engine(String::new()));
    }
    entered
}

/// The move at a position in the list of a world's actions. It has no branch on the position, since
/// none could be predicted.
#[inline(always)]
fn move_in_position<const N: usize>(spans: [Span; N], mut position: u32) -> MoveId {
    let mut chosen = 0;
    for part in 0..2 {
        each_node::<N>(
            #[inline(always)]
            |node| {
                let moves = &spans[node].split()[part];
                let len = moves.end - moves.start;
                chosen = select_unpredictable(
                    position < len,
                    moves.start.wrapping_add(position),
                    chosen,
                );
                position = position.wrapping_sub(len);
            },
        );
    }
    MoveId::of(chosen)
}
