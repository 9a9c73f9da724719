//! Random walks that go where earlier walks have not.
//!
//! Uniform walks spend nearly all their steps on the same few beginnings, use up their faults at
//! once, and almost never keep one event waiting while many others happen. So each walk here
//! draws its own [`Style`], takes only actions that are untried in their state, and most walks
//! start where an earlier one saw something new. All runs on one thread from one seed, and so
//! the result is the same every time.

mod archive;
mod style;

use rand_xoshiro::Xoshiro256StarStar;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

use super::{Job, Outcome, Stop};
use crate::Progress;
use crate::check::{Findings, Moment};
use crate::explore::{Choice, Explorer, explorer};
use crate::failure::Failure;
use crate::space::{Space, World};
use archive::{Archive, News};
use style::Style;

/// One walk in this many starts at the initial state, and does not mind known ground.
const FRESH_WALKS: usize = 32;
/// The fewest states in a row, with no news but the world itself, after which a walk may end.
const PATIENCE: usize = 4;
/// No walk is longer, so that one which goes round in circles gives way to others.
const MOST_WALK_STEPS: usize = 1_000;

struct Random(Xoshiro256StarStar);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.0.next_u64()) * bound as u128) >> 64) as usize
    }
}

struct Guided<'a> {
    job: &'a Job<'a>,
    random: Random,
    /// Actions taken, plus one for each start.
    steps: u64,
    most_steps: u64,
    walks: u64,
    deepest: u32,
    choices: Vec<Choice>,
}

pub fn search<'a>(job: &Job<'a>, space: &mut Space<'a>, seed: u64, most_steps: u64) -> Outcome {
    if most_steps == 0 {
        return job.refuse("a simulation needs at least one step");
    }
    let mut findings = Findings::new(job.run);
    let mut guided = Guided {
        job,
        random: Random(Xoshiro256StarStar::seed_from_u64(seed)),
        steps: 0,
        most_steps,
        walks: 0,
        deepest: 0,
        choices: Vec::new(),
    };
    let result = loop {
        let mut explorer = explorer(space);
        let mut archive = Archive::new(space.cells());
        let result = guided.fill(&mut *explorer, &mut archive);
        findings.merge(explorer.findings());
        drop(explorer);
        // A failed recheck is met again by the audit that follows every search.
        if result.is_err() || !archive.is_full() || space.recheck().is_some() {
            break result.map_err(|stop| stop.after(archive.behaviour()).of_seed(seed));
        }
        *space = job.space();
    };
    Outcome {
        walks: guided.walks,
        ..Outcome::new(result, guided.counts(), findings)
    }
}

impl Guided<'_> {
    fn counts(&self) -> Progress {
        Progress {
            generated: self.steps.into(),
            depth: Some(self.deepest),
            ..Progress::default()
        }
    }

    /// Walks until the steps are spent, nothing is left to try, or the archive is full, which
    /// bounds the caches too.
    fn fill(&mut self, explorer: &mut dyn Explorer, archive: &mut Archive) -> Result<(), Stop> {
        let initial = explorer.initial()?;
        let mut fresh = true;
        while self.steps < self.most_steps && !archive.is_full() {
            if self.walks.is_multiple_of(16) {
                self.job.monitor.check(|| self.counts())?;
            }
            archive.start_afresh();
            let start = if fresh {
                Some(initial)
            } else {
                archive.go_back(&mut self.random)
            };
            let Some(start) = start else { break };
            self.walk(explorer, archive, start, fresh)?;
            self.walks += 1;
            fresh = self.random.below(FRESH_WALKS) == 0;
        }
        Ok(())
    }

    fn walk(
        &mut self,
        explorer: &mut dyn Explorer,
        archive: &mut Archive,
        mut world: World,
        fresh: bool,
    ) -> Result<(), Failure> {
        let style = Style::draw(&mut self.random, self.job.run.is_direct());
        // Mostly a few times the least, and now and then very much more.
        let patience = PATIENCE * 256 / (1 + self.random.below(256));
        let patience = if fresh { 8 * patience } else { patience };
        let mut dull = 0;
        for taken in 0..=MOST_WALK_STEPS {
            self.steps += 1;
            let moment = Moment {
                walk: self.walks,
                depth: archive.steps() as u32 + 1,
            };
            self.deepest = self.deepest.max(moment.depth);
            explorer.visit(&world, moment, &mut self.choices)?;
            // Steps run ahead of being chosen, so the one at fault may be one that no walk takes.
            for &choice in self.choices.iter().filter(|_| self.job.retracing) {
                (explorer.apply(&world, choice)).inspect_err(|_| archive.take(choice.action))?;
            }
            let (place, news) =
                archive.arrive(&world, self.choices.len(), || explorer.view(&world));
            dull = if news.is_some_and(|news| news < News::World) {
                0
            } else {
                dull + 1
            };
            if dull > patience || taken == MOST_WALK_STEPS || self.steps == self.most_steps {
                break;
            }
            // An impure model may list other actions than it did before.
            let tried = archive
                .tried(place)
                .filter(|it| it.len() == self.choices.len());
            let position = match tried {
                Some(tried) => {
                    let position = style.choose(&self.choices, |at| !tried[at], &mut self.random);
                    archive.mark_tried(place, position);
                    position
                }
                None if fresh && !self.choices.is_empty() => {
                    style.choose(&self.choices, |_| true, &mut self.random)
                }
                None => break,
            };
            archive.take(self.choices[position].action);
            world = explorer.take(&world, self.choices[position])?;
        }
        Ok(())
    }
}
