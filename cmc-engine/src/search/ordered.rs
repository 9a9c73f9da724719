//! Breadth-first search on one thread, in the order of the actions, keeping each state's parent.
//!
//! The first failure that it meets does not depend on how values were numbered, so this is what
//! gives a trace once a faster search has shown that there is one.

use std::collections::BTreeMap;

use hashbrown::HashSet;

use super::{Ending, Job, Outcome, replay, require_no_cycle};
use crate::check::Moment;
use crate::explore::{BoxedExplorer, explorer};
use crate::failure::Failure;
use crate::space::{Space, World, WorldSet};
use crate::{Action, Coverage, Limit, Progress};

struct Ordered<'a> {
    job: &'a Job<'a>,
    space: &'a Space<'a>,
    explorer: BoxedExplorer<'a>,
    prefix: &'a [Action],
    /// If given, other worlds are entered but not expanded.
    among: Option<&'a HashSet<World>>,
    seen: WorldSet,
    /// Under symmetry, the representatives of those. Each orbit is kept as the first world that was
    /// met, so the trace is the one that a search with no symmetry finds.
    orbits: WorldSet,
    parents: Vec<u32>,
    expanded: usize,
    generated: u128,
    /// Of the deepest level whose states have all been entered.
    depth: u32,
    coverage: BTreeMap<u8, Coverage>,
}

/// Searches all continuations of `prefix`, of at most `steps` actions if that is given.
pub fn search(job: &Job, space: &Space, prefix: &[Action], steps: Option<u32>) -> Outcome {
    search_with(job, space, prefix, steps, None)
}

/// Searches the behaviours of at most `steps` actions that pass through `worlds` alone.
pub fn search_among(job: &Job, space: &Space, worlds: &HashSet<World>, steps: u32) -> Outcome {
    search_with(job, space, &[], Some(steps), Some(worlds))
}

fn search_with(
    job: &Job,
    space: &Space,
    prefix: &[Action],
    steps: Option<u32>,
    among: Option<&HashSet<World>>,
) -> Outcome {
    let mut search = Ordered {
        job,
        space,
        explorer: explorer(space),
        prefix,
        among,
        seen: WorldSet::new(space.cells()),
        orbits: WorldSet::new(space.cells()),
        parents: Vec::new(),
        expanded: 0,
        generated: 1,
        depth: prefix.len() as u32 + 1,
        coverage: BTreeMap::new(),
    };
    let result = search.run(steps).and_then(|()| match steps {
        None => require_no_cycle(space, |offer| search.seen.iter().for_each(|it| offer(&it))),
        Some(_) => Ok(()),
    });
    let (counts, coverage) = (search.counts(), search.coverage.into_values().collect());
    Outcome {
        coverage,
        ..Outcome::new(result, counts, search.explorer.findings().clone())
    }
}

impl Ordered<'_> {
    fn counts(&self) -> Progress {
        Progress {
            distinct: self.seen.len() as u128,
            generated: self.generated,
            left: (self.seen.len() - self.expanded) as u64,
            depth: Some(self.depth),
            ..Progress::default()
        }
    }

    fn run(&mut self, steps: Option<u32>) -> Result<(), Ending> {
        let start = replay::follow(
            self.space,
            &mut *self.explorer,
            self.prefix,
            &mut self.generated,
        )?;
        self.insert(&start, &self.space.representative(&start));
        self.parents.push(0);
        let last_depth = steps.map(|steps| self.depth.saturating_add(steps));
        let mut choices = Vec::new();
        let mut level_end = 1;
        while self.expanded < self.seen.len() {
            if self.expanded == level_end {
                self.depth += 1;
                level_end = self.seen.len();
            }
            self.check_limits()?;
            let number = self.expanded;
            self.expanded += 1;
            let world = self.seen.get(number);
            choices.clear();
            if let Err(failure) = self.explorer.expand(&world, &mut choices) {
                return Err(self.violation(failure, number, None));
            }
            if last_depth == Some(self.depth) {
                continue;
            }
            for &choice in &choices {
                let taken = self.explorer.apply(&world, choice).and_then(|after| {
                    self.generated += 1;
                    self.explorer.judge(&world, choice, &after)?;
                    self.admit(number, choice.action, &after)
                });
                if let Err(failure) = taken {
                    return Err(self.violation(failure, number, Some(choice.action)));
                }
            }
        }
        Ok(())
    }

    fn check_limits(&self) -> Result<(), Limit> {
        self.job.check_states(self.seen.len())?;
        let stops_on_witness = self.job.limits.stop_on_witness && !self.job.retracing;
        if stops_on_witness && self.explorer.findings().saw_all_witnesses() {
            return Err(Limit::Witnesses);
        }
        self.job.monitor.check(|| self.counts())
    }

    /// Returns whether the world's orbit is new.
    fn insert(&mut self, world: &World, representative: &World) -> bool {
        (self.job.group.is_none() || self.orbits.insert(representative).1)
            && self.seen.insert(world).1
    }

    fn admit(&mut self, parent: usize, action: Action, world: &World) -> Result<(), Failure> {
        let moment = Moment::at_depth(self.depth + 1);
        let representative = self.space.representative(world);
        if self.among.is_some_and(|it| !it.contains(&representative)) {
            return self.explorer.enter(world, moment);
        }
        let is_new = self.insert(world, &representative);
        if self.job.limits.coverage {
            let kind = self.coverage.entry(action.kind_number()).or_default();
            (kind.sample, kind.generated) = (action, kind.generated + 1);
            kind.new += u64::from(is_new);
        }
        if !is_new {
            return Ok(());
        }
        self.parents.push(parent as u32);
        self.explorer.enter(world, moment)
    }

    fn violation(&mut self, failure: Failure, mut number: usize, last: Option<Action>) -> Ending {
        let mut backwards = Vec::from_iter(last);
        while number != 0 {
            let (parent, child) = (self.parents[number] as usize, self.seen.get(number));
            let (world, mut choices) = (self.seen.get(parent), Vec::new());
            let _ = self.explorer.list(&world, &mut choices);
            let leads_there = |&it: &_| self.explorer.apply(&world, it).ok() == Some(child);
            let Some(choice) = choices.into_iter().find(leads_there) else {
                // Only steps that are not cached, and not repeatable, can fail to lead there again.
                return failure.untraced().into();
            };
            backwards.push(choice.action);
            number = parent;
        }
        backwards.reverse();
        failure
            .reached_by([self.prefix, &backwards].concat())
            .into()
    }
}
