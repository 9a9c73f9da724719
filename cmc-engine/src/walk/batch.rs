//! Surveys many worlds at a time, so that they wait for memory together and not in turn.

use bytemuck::Zeroable;

use super::World;
use super::actors::ActorWalker;
use super::survey::{Survey, Surveyor};
use super::views::Table;
use crate::failure::Failure;
use crate::store::Sieve;
use crate::transition::{Group, Request};

/// Requests are remembered in this many places, as neighbouring worlds share most cells.
const RECENT_REQUESTS: usize = 512;

/// A larger memo is worth prefetching from.
const CACHED_BYTES: u64 = 3 << 19;

/// A world of the batch whose moves are all known.
#[derive(Clone, Copy, Zeroable)]
pub struct Surveyed<const N: usize> {
    pub survey: Survey<N>,
    pub hash: u32,
    pub world: u8,
}

#[derive(Default)]
pub struct Surveys<const N: usize> {
    /// Positions in the batch: worlds that are yet to be surveyed, and those tried in vain.
    unsurveyed: Sieve<u8>,
    unknown: Sieve<u8>,
    requests: Vec<Request>,
    recent: Vec<Option<Request>>,
    pub surveyed: Sieve<Surveyed<N>>,
    /// Positions in `surveyed`.
    pub unsettled: Sieve<u8>,
    /// Positions in the batch of the worlds that need nothing but their fair run.
    short_of_goal: Sieve<u8>,
}

impl<const N: usize> Surveys<N> {
    /// Surveys each unsurveyed world, or finds that it is unknown.
    #[inline(never)]
    fn survey_all(&mut self, surveyor: Surveyor<N>, views: &Table<N>, worlds: &[World]) {
        let mut surveyed = self.surveyed.fill(self.unsurveyed.len());
        self.unknown.clear();
        let mut unknown = self.unknown.fill(self.unsurveyed.len());
        for &world in &*self.unsurveyed {
            let next = surveyed.next();
            let is_known = surveyor.survey(&worlds[usize::from(world)], &mut next.survey);
            (next.hash, next.world) = (next.survey.faces.hash(), world);
            views.prefetch_slot(next.hash);
            surveyed.len += usize::from(is_known);
            unknown.offer(world, !is_known);
        }
    }

    /// Lists what the unknown worlds need.
    fn make_requests(&mut self, surveyor: Surveyor<N>, worlds: &[World]) {
        self.requests.clear();
        self.recent.resize(RECENT_REQUESTS, None);
        for world in self
            .unknown
            .iter()
            .map(|&world| &worlds[usize::from(world)])
        {
            surveyor.find_unknown(world, |request| {
                let place = (request.cell as usize * N + usize::from(request.node))
                    ^ (request.group as usize * RECENT_REQUESTS / Group::ALL.len());
                if self.recent[place % RECENT_REQUESTS].replace(request) != Some(request) {
                    self.requests.push(request);
                }
            });
        }
    }

    /// Finds the worlds that need a closer look, and returns the number of moves of all.
    #[inline(never)]
    pub fn sift(&mut self, surveyor: Surveyor<N>, views: &Table<N>, defers: bool) -> u64 {
        self.unsettled.clear();
        let mut unsettled = self.unsettled.fill(self.surveyed.len());
        self.short_of_goal.clear();
        let mut short_of_goal = self.short_of_goal.fill(self.surveyed.len());
        let mut generated = 0;
        for (
            position,
            Surveyed {
                survey,
                hash,
                world,
            },
        ) in self.surveyed.iter().enumerate()
        {
            let (is_settled, needs_run) = surveyor.standing(survey, *hash, views, defers);
            unsettled.offer(position as u8, !is_settled);
            short_of_goal.offer(*world, needs_run);
            generated += u64::from(survey.count);
        }
        generated
    }
}

impl<const N: usize> ActorWalker<'_, N> {
    /// Surveys each world, in any order. Any failure of the worlds or their moves may be returned.
    pub(super) fn survey_batch(
        &mut self,
        worlds: &[World],
        surveys: &mut Surveys<N>,
    ) -> Result<(), Failure> {
        let surveyor = self.surveyor;
        self.views.lookups += worlds.len() as u64;
        if surveyor.memo.bytes() > CACHED_BYTES {
            for world in worlds {
                surveyor.prefetch(world);
            }
        }
        surveys.surveyed.clear();
        surveys.unsurveyed.clear();
        let all = surveys.unsurveyed.grow(worlds.len());
        all.iter_mut()
            .enumerate()
            .for_each(|(position, world)| *world = position as u8);
        surveys.survey_all(surveyor, &self.views.table, worlds);

        if surveys.unknown.is_empty() {
            return Ok(());
        }
        surveys.make_requests(surveyor, worlds);
        self.learner.prefetch(&surveys.requests);
        for &world in &*surveys.unknown {
            surveyor.outline(&worlds[usize::from(world)])?;
        }
        self.learner.learn(&surveys.requests);
        loop {
            std::mem::swap(&mut surveys.unsurveyed, &mut surveys.unknown);
            surveys.survey_all(surveyor, &self.views.table, worlds);
            if surveys.unknown.is_empty() {
                return Ok(());
            }
            // Learning stopped at a broken move, or left a request to an earlier one that did.
            for world in worlds {
                self.take_each(world)?;
            }
        }
    }

    /// Makes the fair runs of the worlds that [`Surveys::sift`] found to need nothing else.
    pub(super) fn finish_fair_runs(
        &mut self,
        worlds: &[World],
        surveys: &Surveys<N>,
    ) -> Result<(), Failure> {
        let worlds = surveys
            .short_of_goal
            .iter()
            .map(|&world| &worlds[usize::from(world)]);
        worlds
            .clone()
            .for_each(|world| self.prefetch_fair_run(world));
        worlds
            .clone()
            .try_for_each(|world| self.check_fair_run(world))
    }
}
