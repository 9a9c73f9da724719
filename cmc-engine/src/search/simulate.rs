//! Uniform random walks. Each depends on its seed alone, so workers may share them out freely.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use rand_xoshiro::rand_core::{Rng, SeedableRng};

use super::{Ending, Job, Outcome, Stop};
use crate::check::{Findings, Moment};
use crate::explore::{BoxedExplorer, Explorer, Random, explorer};
use crate::space::{Space, World};
use crate::{Action, Limit, Progress};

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
    if count == 0 || depth == 0 {
        return job.refuse("a simulation needs at least one walk of one state");
    }
    let mut findings = Findings::new(job.run);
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
        let mut explorers = vec![explorer(space)];
        let full = AtomicBool::new(false);
        // The first round is short and on one thread, as most simulations are short.
        let mut blocks = 1;
        while total.ending.is_none() && total.walks < count && !full.load(Ordering::Relaxed) {
            let full_at =
                *full_at.get_or_insert_with(|| memory.used() + CACHE_BYTES.min(memory.room() / 2));
            let next = AtomicU64::new(total.walks);
            let end = AtomicU64::new(count.min(total.walks.saturating_add(blocks * BLOCK)));
            let work = |explorer: &mut BoxedExplorer| {
                let mut stretches = Vec::new();
                while !full.load(Ordering::Relaxed) {
                    let first = next.fetch_add(BLOCK, Ordering::Relaxed);
                    let block = first..end.load(Ordering::Relaxed).min(first.saturating_add(BLOCK));
                    if block.is_empty() {
                        break;
                    }
                    let stretch = Limit::catch(|| self.block(&mut **explorer, block.clone()));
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
            let stretches = self.job.threads.run_each(&mut explorers, work);
            let mut stretches = Vec::from_iter(stretches.into_iter().flatten());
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
            explorers.resize_with(self.job.workers.min(count.div_ceil(BLOCK) as usize), || {
                explorer(space)
            });
        }
        explorers
            .iter()
            .for_each(|explorer| findings.merge(explorer.findings()));
    }

    fn block(&self, explorer: &mut dyn Explorer, numbers: Range<u64>) -> Stretch {
        let (mut stretch, start) = (Stretch::default(), explorer.initial());
        let randoms = &mut numbers.clone().map(|number| self.random(number));
        if let (Ok(start), false) = (&start, self.job.retracing)
            && let Some(totals) = explorer.walk_in_lockstep(*start, randoms, self.depth)
        {
            (stretch.walks, stretch.deepest) = (numbers.end - numbers.start, totals.deepest);
            (stretch.generated, stretch.cut_walks) = (totals.states.into(), totals.cut);
            stretch.ending = self.check_limits(&mut stretch).err().map(Ending::from);
            return stretch;
        }
        for number in numbers {
            let mut actions = Vec::new();
            let walk = |start| self.walk(explorer, start, number, &mut actions, &mut stretch);
            if let Err(stop) = start.clone().map_err(Stop::from).and_then(walk) {
                stretch.ending = Some(stop.after(actions).of_seed(self.seed.wrapping_add(number)));
                break;
            }
            stretch.walks += 1;
        }
        stretch
    }

    fn walk(
        &self,
        explorer: &mut dyn Explorer,
        mut world: World,
        walk: u64,
        actions: &mut Vec<Action>,
        stretch: &mut Stretch,
    ) -> Result<(), Stop> {
        let (mut random, mut choices) = (self.random(walk), Vec::new());
        self.check_limits(stretch)?;
        stretch.generated += 1;
        loop {
            self.check_limits(stretch)?;
            let depth = actions.len() as u32 + 1;
            explorer.visit(&world, Moment { walk, depth }, &mut choices)?;
            // Steps run ahead of being chosen, so the one at fault may be one that no walk takes.
            for &choice in choices.iter().filter(|_| self.job.retracing) {
                (explorer.apply(&world, choice)).inspect_err(|_| actions.push(choice.action))?;
            }
            if choices.is_empty() || depth == self.depth {
                stretch.deepest = stretch.deepest.max(depth);
                stretch.cut_walks += u64::from(!choices.is_empty());
                return Ok(());
            }
            let choice = choices[(random.next_u64() % choices.len() as u64) as usize];
            actions.push(choice.action);
            let after = explorer.apply(&world, choice)?;
            stretch.generated += 1;
            explorer.judge(&std::mem::replace(&mut world, after), choice, &after)?;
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
}
