//! Uniform random walks. Each depends on its seed alone, so workers may share them out freely.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use rand_xoshiro::rand_core::{Rng, SeedableRng};

use super::{Ending, Job, Outcome};
use crate::failure::Failure;
use crate::walk::{BoxedWalker, Choice, Findings, Moment, Random, Space, Walker, World};
use crate::{Action, Limit, Progress, Verdict, Violation};

/// Walks that a worker claims at a time.
const BLOCK: u64 = 256;
/// Blocks after which the workers' results are added up.
const ROUND: u64 = 1 << 14;
/// Once the caches hold this many bytes they start afresh, so that memory stays bounded.
const CACHE_BYTES: u64 = 256 << 20;

struct Walks<'a> {
    job: &'a Job<'a>,
    seed: u64,
    depth: u32,
    /// For progress only.
    steps: AtomicU64,
}

/// What a stretch of walks came to.
#[derive(Default)]
struct Stretch {
    walks: u64,
    cut_walks: u64,
    generated: u128,
    /// What `generated` was when the limits were last checked.
    checked_at: u128,
    deepest: u32,
    ending: Option<Ending>,
}

pub fn search<'a>(
    job: &Job<'a>,
    space: &mut Space<'a>,
    seed: u64,
    count: u64,
    depth: u32,
) -> Outcome {
    let mut findings = Findings::new(job.run);
    if count == 0 || depth == 0 {
        let error = Verdict::Error("a simulation needs at least one walk of one state".to_owned());
        return Outcome::new(Err(Ending::Decided(error)), Progress::default(), findings);
    }
    let walks = Walks {
        job,
        seed,
        depth,
        steps: AtomicU64::new(0),
    };
    let mut total = Stretch::default();
    loop {
        walks.until_full(space, count, &mut total, &mut findings);
        // A failed recheck is met again by the audit that follows every search.
        if total.ending.is_some() || total.walks == count || space.recheck().is_some() {
            break;
        }
        *space = job.space();
    }
    for seen in &mut findings.witnesses {
        seen.take_if(|moment| moment.walk > total.walks);
    }
    let counts = Progress {
        generated: total.generated,
        depth: Some(total.deepest),
        ..Progress::default()
    };
    Outcome {
        walks: total.walks,
        cut_walks: total.cut_walks,
        ..Outcome::new(total.ending.map_or(Ok(()), Err), counts, findings)
    }
}

impl Walks<'_> {
    /// Walks on until the search ends or the caches are full.
    fn until_full(&self, space: &Space, count: u64, total: &mut Stretch, findings: &mut Findings) {
        let memory = &self.job.monitor.memory;
        let mut full_at = None;
        let mut walkers = vec![space.walker()];
        let full = AtomicBool::new(false);
        // The first round is short and on one thread, as most simulations are short.
        let mut blocks = 1;
        while total.ending.is_none() && total.walks < count && !full.load(Ordering::Relaxed) {
            let full_at =
                *full_at.get_or_insert_with(|| memory.used() + CACHE_BYTES.min(memory.room() / 2));
            let next = AtomicU64::new(total.walks);
            let end = AtomicU64::new(count.min(total.walks.saturating_add(blocks * BLOCK)));
            let work = |walker: &mut BoxedWalker| {
                let mut stretches = Vec::new();
                while !full.load(Ordering::Relaxed) {
                    let first = next.fetch_add(BLOCK, Ordering::Relaxed);
                    let block = first..end.load(Ordering::Relaxed).min(first.saturating_add(BLOCK));
                    if block.is_empty() {
                        break;
                    }
                    let stretch = Limit::catch(|| self.block(&mut **walker, block.clone()));
                    let stretch = stretch.unwrap_or_else(|limit| Stretch {
                        ending: Some(limit.into()),
                        ..Stretch::default()
                    });
                    if stretch.ending.is_some() {
                        end.fetch_min(block.end, Ordering::Relaxed);
                    }
                    stretches.push((first, stretch));
                    full.fetch_or(memory.used() > full_at, Ordering::Relaxed);
                }
                stretches
            };
            let mut stretches: Vec<_> = self
                .job
                .threads
                .side_by_side(&mut walkers, work)
                .into_iter()
                .flatten()
                .collect();
            stretches.sort_by_key(|&(first, _)| first);
            for (_, stretch) in stretches {
                total.walks += stretch.walks;
                total.cut_walks += stretch.cut_walks;
                total.generated += stretch.generated;
                total.deepest = total.deepest.max(stretch.deepest);
                total.ending = stretch.ending;
                if total.ending.is_some() {
                    break;
                }
            }
            blocks = ROUND;
            if total.ending.is_some() {
                break;
            }
            walkers.resize_with(self.job.workers.min(count.div_ceil(BLOCK) as usize), || {
                space.walker()
            });
        }
        walkers
            .iter()
            .for_each(|walker| findings.merge(walker.findings()));
    }

    fn block(&self, walker: &mut dyn Walker, numbers: Range<u64>) -> Stretch {
        let mut stretch = Stretch::default();
        let (mut choices, mut actions) = (Vec::new(), Vec::new());
        let start = walker.initial();
        if let (Ok(start), false) = (&start, self.job.retracing) {
            let mut randoms = numbers.clone().map(|number| self.random(number));
            if let Some(strolled) = walker.stroll(*start, &mut randoms, self.depth) {
                (stretch.walks, stretch.deepest) = (numbers.end - numbers.start, strolled.deepest);
                (stretch.generated, stretch.cut_walks) = (strolled.states.into(), strolled.cut);
                stretch.ending = self.check_limits(&mut stretch).err().map(Ending::from);
                return stretch;
            }
        }
        for number in numbers {
            actions.clear();
            let walked = match &start {
                Ok(start) => self.walk(
                    walker,
                    *start,
                    number,
                    &mut choices,
                    &mut actions,
                    &mut stretch,
                ),
                Err(failure) => Err(self.violation(failure.clone(), number, &actions)),
            };
            if let Err(ending) = walked {
                stretch.ending = Some(ending);
                break;
            }
            stretch.walks += 1;
        }
        stretch
    }

    fn walk(
        &self,
        walker: &mut dyn Walker,
        mut world: World,
        number: u64,
        choices: &mut Vec<Choice>,
        actions: &mut Vec<Action>,
        stretch: &mut Stretch,
    ) -> Result<(), Ending> {
        let mut random = self.random(number);
        self.check_limits(stretch)?;
        stretch.generated += 1;
        loop {
            self.check_limits(stretch)?;
            let moment = Moment {
                walk: number,
                depth: actions.len() as u32 + 1,
            };
            choices.clear();
            let expanded = walker
                .enter(&world, moment)
                .and_then(|()| walker.expand(&world, choices));
            expanded.map_err(|failure| self.violation(failure, number, actions))?;
            // Steps run ahead of being chosen, so the one at fault may be one that no walk takes.
            if self.job.retracing {
                for &choice in choices.iter() {
                    if let Err(failure) = walker.apply(&world, choice) {
                        actions.push(choice.action);
                        return Err(self.violation(failure, number, actions));
                    }
                }
            }
            if choices.is_empty() || moment.depth == self.depth {
                stretch.deepest = stretch.deepest.max(moment.depth);
                stretch.cut_walks += u64::from(!choices.is_empty());
                return Ok(());
            }
            let choice = choices[(random.next_u64() % choices.len() as u64) as usize];
            actions.push(choice.action);
            let taken = walker.apply(&world, choice).and_then(|after| {
                stretch.generated += 1;
                walker.judge(&world, choice, &after).map(|()| after)
            });
            world = taken.map_err(|failure| self.violation(failure, number, actions))?;
        }
    }

    fn random(&self, number: u64) -> Random {
        Random::seed_from_u64(self.seed.wrapping_add(number))
    }

    fn check_limits(&self, stretch: &mut Stretch) -> Result<(), Limit> {
        let steps = (stretch.generated - stretch.checked_at) as u64;
        if steps < 512 && stretch.generated != 0 {
            return Ok(());
        }
        stretch.checked_at = stretch.generated;
        let generated = self.steps.fetch_add(steps, Ordering::Relaxed).into();
        self.job.monitor.check(|| Progress {
            generated,
            ..Progress::default()
        })
    }

    fn violation(&self, failure: Failure, number: u64, actions: &[Action]) -> Ending {
        let seed = Some(self.seed.wrapping_add(number));
        Violation {
            seed,
            ..failure.reached_by(actions.to_vec())
        }
        .into()
    }
}
