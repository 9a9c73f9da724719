//! Finds the trace of a failure that the explicit search met.
//!
//! The ordered search says which failure comes first, and by which trace, but is ten times slower.
//! So in a large space it is confined to the worlds on shortest paths to a failure. Those are
//! found by searching again while keeping each level, and then working back from the last.

use std::sync::atomic::{AtomicUsize, Ordering};

use hashbrown::HashSet;

use super::explicit::{self, Chunk, Levels, Unpacker};
use super::{Ending, Job, Outcome, ordered};
use crate::failure::Failure;
use crate::store::SCATTER;
use crate::walk::{BoxedWalker, Choice, Moment, Space, World};
use crate::{Limit, Limits, Verdict};

/// The ordered search alone is tried on this many states first.
const SMALL: u64 = 1 << 12;

/// Searches for a failure within `steps` actions of the start.
pub fn search(job: &Job, space: &Space, steps: u32) -> Outcome {
    let limited = |max_states| Limits {
        max_states,
        ..Limits::default()
    };
    let limits = limited(Some(SMALL));
    let outcome = ordered::search(
        &Job {
            limits: &limits,
            ..*job
        },
        space,
        &[],
        Some(steps),
    );
    if !matches!(
        outcome.ending,
        Ending::Decided(Verdict::Incomplete(Limit::States))
    ) {
        return outcome;
    }

    let limits = limited(None);
    let job = &Job {
        limits: &limits,
        ..*job
    };
    let (mut outcome, levels) = explicit::search_keeping_levels(job, space, steps);
    if let Ending::Untraced(_, depth) = outcome.ending {
        outcome.ending = match paths_to_failure(job, space, levels) {
            Ok(worlds) => ordered::search_among(job, space, &worlds, depth).ending,
            Err(limit) => limit.into(),
        };
    }
    outcome
}

/// One worker's means of asking about worlds.
struct Asker<'a> {
    walker: BoxedWalker<'a>,
    choices: Vec<Choice>,
}

impl Asker<'_> {
    fn enter(&mut self, world: &World) -> Result<(), Failure> {
        self.walker.enter(world, Moment::default())
    }

    fn leave(&mut self, world: &World) -> Result<(), Failure> {
        self.choices.clear();
        self.walker.expand(world, &mut self.choices)?;
        self.choices.iter().try_for_each(|&choice| {
            let after = self.walker.take(world, choice)?;
            self.walker.enter(&after, Moment::default())
        })
    }

    fn leads_into(&mut self, world: &World, targets: &HashSet<World>) -> bool {
        self.choices.clear();
        let listed = self.walker.list(world, &mut self.choices);
        // A step that fails here leads to a world past the net cap, which is one of the targets.
        let mut successors = self
            .choices
            .iter()
            .map(|&choice| self.walker.apply(world, choice));
        listed.is_ok()
            && successors.any(|after| after.map_or(true, |after| targets.contains(&after)))
    }

    /// A digest of the faces of all nodes but one, for each node. An action changes one face at
    /// most, so a world shares a digest with each of its successors.
    fn digests(&self, world: &World, nodes: usize) -> impl Iterator<Item = u64> + use<> {
        let faces = self.walker.view(world).faces;
        let term = move |node: usize| {
            (u64::from(faces[node]) + 1)
                .wrapping_mul(SCATTER)
                .rotate_left(8 * node as u32)
        };
        let all = (0..nodes).map(term).fold(0, u64::wrapping_add);
        (0..nodes).map(move |node| all.wrapping_sub(term(node)))
    }
}

/// The worlds on shortest paths to the failures that come first, which lie in the last level.
fn paths_to_failure(
    job: &Job,
    space: &Space,
    Levels {
        chunks: mut levels,
        unpacker,
    }: Levels,
) -> Result<HashSet<World>, Limit> {
    let last = levels.pop().unwrap_or_default();
    let asker = |_| Asker {
        walker: space.walker(),
        choices: Vec::new(),
    };
    let askers = &mut (0..job.workers.min(last.len() / 4).max(1))
        .map(asker)
        .collect::<Vec<_>>();
    let mut targets = select(job, askers, &last, &unpacker, |asker, world| {
        asker.enter(world).is_err()
    })?;
    if targets.is_empty() {
        targets = select(job, askers, &last, &unpacker, |asker, world| {
            asker.leave(world).is_err()
        })?;
    }
    drop(last);

    let nodes = job.run.nodes();
    let mut all = targets.clone();
    while let Some(level) = levels.pop() {
        let digests: HashSet<_> = targets
            .iter()
            .flat_map(|world| askers[0].digests(world, nodes))
            .collect();
        targets = select(job, askers, &level, &unpacker, |asker, world| {
            (job.run.is_direct()
                || asker
                    .digests(world, nodes)
                    .any(|digest| digests.contains(&digest)))
                && asker.leads_into(world, &targets)
        })?;
        all.extend(&targets);
    }
    Ok(all)
}

fn select(
    job: &Job,
    askers: &mut [Asker],
    level: &[Chunk],
    unpacker: &Unpacker,
    is_wanted: impl Fn(&mut Asker, &World) -> bool + Sync,
) -> Result<HashSet<World>, Limit> {
    let next = AtomicUsize::new(0);
    let found = job.threads.side_by_side(askers, |asker| {
        let mut found = Vec::new();
        while let Some(chunk) = level.get(next.fetch_add(1, Ordering::Relaxed)) {
            job.monitor.check(|| job.monitor.last_counts())?;
            let mut worlds = vec![World::default(); chunk.len()];
            chunk.unpack(0, unpacker, &mut worlds);
            found.extend(worlds.into_iter().filter(|world| is_wanted(asker, world)));
        }
        Ok(found)
    });
    Ok(found
        .into_iter()
        .collect::<Result<Vec<_>, Limit>>()?
        .into_iter()
        .flatten()
        .collect())
}
