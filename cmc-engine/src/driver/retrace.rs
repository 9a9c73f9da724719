//! Finds the trace of a failure that the explicit search met.
//!
//! The ordered search says which failure comes first, and by which trace, but is ten times slower.
//! So in a large space it is confined to the worlds on shortest paths to a failure. Those are
//! found by searching again while keeping each level, and then working back from the last.

use std::sync::atomic::{AtomicUsize, Ordering};

use hashbrown::HashSet;

use crate::check::Moment;
use crate::explore::{BoxedExplorer, Choice, explorer};
use crate::failure::Failure;
use crate::search::explicit::{self, Chunk, Levels, Unpacker};
use crate::search::{Ending, Job, Outcome, ordered};
use crate::space::{Space, World};
use crate::store::{Id, SCATTER};
use crate::{Limit, Limits, Verdict};

/// Searches for a failure within `steps` actions of the start.
pub fn search(job: &Job, space: &Space, steps: u32) -> Outcome {
    let limits = &Limits {
        max_states: Some(job.tuning.ordered_trace_states),
        ..Limits::default()
    };
    let outcome = ordered::search(&Job { limits, ..*job }, space, &[], Some(steps));
    let Ending::Decided(Verdict::Incomplete(Limit::States)) = outcome.ending else {
        return outcome;
    };
    let limits = &Limits::default();
    let job = &Job { limits, ..*job };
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
struct Prober<'a> {
    space: &'a Space<'a>,
    explorer: BoxedExplorer<'a>,
    choices: Vec<Choice>,
}

impl Prober<'_> {
    fn enter(&mut self, world: &World) -> Result<(), Failure> {
        self.explorer.enter(world, Moment::default())
    }

    fn leave(&mut self, world: &World) -> Result<(), Failure> {
        self.choices.clear();
        self.explorer.expand(world, &mut self.choices)?;
        self.choices.iter().try_for_each(|&choice| {
            let after = self.explorer.take(world, choice)?;
            self.explorer.enter(&after, Moment::default())
        })
    }

    fn leads_into(&mut self, world: &World, targets: &HashSet<World>) -> bool {
        self.choices.clear();
        let listed = self.explorer.list(world, &mut self.choices);
        // A step that fails here leads to a world past the net cap, which is one of the targets.
        let mut successors = self
            .choices
            .iter()
            .map(|&choice| self.explorer.apply(world, choice));
        let is_target = |after| targets.contains(&self.space.representative(&after));
        listed.is_ok() && successors.any(|after| after.map_or(true, is_target))
    }

    /// For each node, a digest of the visible states of all the others. An action changes only one,
    /// so a world shares a digest with each of its successors.
    fn digests(&self, world: &World, nodes: usize) -> impl Iterator<Item = u64> + use<> {
        let visible = self.explorer.view(world).visible;
        let term = move |node: usize| {
            (u64::from(visible[node].number()) + 1)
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
    let prober = |_| Prober {
        space,
        explorer: explorer(space),
        choices: Vec::new(),
    };
    let probers = &mut (0..job.workers.min(last.len() / 4).max(1))
        .map(prober)
        .collect::<Vec<_>>();
    let mut targets = select(job, probers, &last, &unpacker, |prober, world| {
        prober.enter(world).is_err()
    })?;
    if targets.is_empty() {
        targets = select(job, probers, &last, &unpacker, |prober, world| {
            prober.leave(world).is_err()
        })?;
    }
    drop(last);

    let nodes = job.run.nodes();
    let mut all = targets.clone();
    while let Some(level) = levels.pop() {
        let digests: HashSet<_> = targets
            .iter()
            .flat_map(|world| probers[0].digests(world, nodes))
            .collect();
        targets = select(job, probers, &level, &unpacker, |prober, world| {
            (job.run.is_direct()
                || job.group.is_some()
                || prober
                    .digests(world, nodes)
                    .any(|digest| digests.contains(&digest)))
                && prober.leads_into(world, &targets)
        })?;
        all.extend(&targets);
    }
    Ok(all)
}

fn select(
    job: &Job,
    probers: &mut [Prober],
    level: &[Chunk],
    unpacker: &Unpacker,
    is_wanted: impl Fn(&mut Prober, &World) -> bool + Sync,
) -> Result<HashSet<World>, Limit> {
    let next = AtomicUsize::new(0);
    let found = job.threads.run_each(probers, |prober| {
        let mut found = Vec::new();
        while let Some(chunk) = level.get(next.fetch_add(1, Ordering::Relaxed)) {
            job.monitor.check(|| job.monitor.last_counts())?;
            let mut worlds = vec![World::default(); chunk.len()];
            chunk.unpack(0, unpacker, &mut worlds);
            found.extend(worlds.into_iter().filter(|world| is_wanted(prober, world)));
        }
        Ok(found)
    });
    let found: Result<Vec<_>, Limit> = found.into_iter().collect();
    Ok(found?.into_iter().flatten().collect())
}
