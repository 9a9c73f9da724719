//! A uniform random walk that finds the chosen action without listing the others.

use std::hint::select_unpredictable;

use bytemuck::Zeroable;
use rand_xoshiro::rand_core::Rng;

use super::actors::ActorWalker;
use super::survey::Survey;
use super::{Moment, Random, World};
use crate::transition::Span;

impl<const N: usize> ActorWalker<'_, N> {
    /// See [`super::Walker::stroll`].
    pub(super) fn walk_at_random(
        &mut self,
        mut world: World,
        walk: u64,
        most: u32,
        mut random: Random,
    ) -> Option<u32> {
        let (surveyor, memo) = (self.surveyor, self.surveyor.memo);
        let (mut depth, mut survey) = (1, Survey::zeroed());
        loop {
            if !surveyor.survey(&world, &mut survey) {
                survey = self.survey(&world).ok()?;
            }
            self.views.lookups += 1;
            if !surveyor.is_settled(&survey, survey.faces.hash(), &self.views.table, false) {
                (!survey.is_broken).then_some(())?;
                let entry = self
                    .enter_view(&survey.faces, Moment { walk, depth })
                    .ok()?;
                self.inspect(&world, &survey, entry, false)
                    .ok()
                    .filter(|&judged| judged)?;
            }
            if survey.count == 0 || depth == most {
                return Some(depth);
            }
            let position = (random.next_u64() % u64::from(survey.count)) as u32;
            let step = move_in_position(&surveyor.spans(&world), position)?;
            memo.apply(&mut world, memo.move_at(step)).ok()?;
            depth += 1;
        }
    }
}

/// The move at a position in the list of enabled actions. Has no branch on the position, since
/// none could be predicted.
#[inline(always)]
fn move_in_position<const N: usize>(spans: &[[Span; N]; 4], position: u32) -> Option<u32> {
    let [work, drops, dups, crashes] = spans;
    let total = |spans: &[Span; N]| spans.iter().map(|span| u32::from(span.len)).sum::<u32>();
    let deliveries: u32 = work.iter().map(|span| u32::from(span.deliveries)).sum();
    let (all_drops, all_dups) = (total(drops), total(dups));
    // Each message has a delivery, then a drop and a dup if their budgets last. A full entry,
    // which has no dup, is left to the general walk.
    if all_dups != 0 && all_dups != deliveries {
        return None;
    }
    let (has_drops, has_dups) = (u32::from(all_drops != 0), u32::from(all_dups != 0));
    let (message, way) = match 1 + has_drops + has_dups {
        1 => (position, 0),
        2 => (position / 2, position % 2),
        _ => (position / 3, position % 3),
    };
    let on_message = &spans[(way + u32::from(way != 0) * (1 - has_drops)) as usize % 4];
    let mut chosen = 0;
    let mut consider = |rest: &mut u32, start: u32, len: u32| {
        chosen = select_unpredictable(*rest < len, start.wrapping_add(*rest), chosen);
        *rest = rest.wrapping_sub(len);
    };
    let (mut in_network, mut at_nodes) = (
        message,
        position.wrapping_sub(deliveries + all_drops + all_dups),
    );
    for node in 0..N {
        let (len, deliveries) = (u32::from(work[node].len), u32::from(work[node].deliveries));
        consider(&mut in_network, on_message[node].start, deliveries);
        consider(
            &mut at_nodes,
            work[node].start + deliveries,
            len - deliveries,
        );
        consider(&mut at_nodes, crashes[node].start, crashes[node].len.into());
    }
    Some(chosen)
}
