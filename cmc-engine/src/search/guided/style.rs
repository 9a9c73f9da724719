//! The leanings of one walk.

use rand_xoshiro::rand_core::Rng;

use super::Random;
use crate::explore::Choice;
use crate::store::SCATTER;
use crate::{Action, ActionKind};

/// Gives each kind of action, each node, each kind at each node and each link a speed of its own.
/// One walk thus has a slow disk at one node, and the next many crashes and eager timers.
pub struct Style {
    salt: u64,
    direct: bool,
    /// How many halvings each way of being slow costs. At 0, the walk is uniform but for its faults.
    spread: u32,
    /// Faults are this many halvings less likely than other actions.
    fault_rarity: u32,
}

impl Style {
    pub fn draw(random: &mut Random, direct: bool) -> Self {
        Self {
            salt: random.0.next_u64(),
            direct,
            spread: random.below(5) as u32,
            fault_rarity: random.below(8) as u32,
        }
    }

    /// The position of one of the choices that are `allowed`, of which there must be one.
    pub fn choose(
        &self,
        choices: &[Choice],
        allowed: impl Fn(usize) -> bool,
        random: &mut Random,
    ) -> usize {
        let (mut chosen, mut total) = (0, 0);
        for (position, choice) in choices.iter().enumerate().filter(|&(at, _)| allowed(at)) {
            let weight = self.weight(choice.action);
            total += weight;
            if random.below(total) < weight {
                chosen = position;
            }
        }
        chosen
    }

    fn weight(&self, action: Action) -> usize {
        const KIND: u64 = 0xff << 56;
        const NODE: u64 = 0xff << 48;
        const OPERAND: u64 = 0xff << 40;
        // An index shifts as messages come and go. In a direct action, its bits may mean anything.
        let all = if self.direct {
            u64::MAX
        } else {
            KIND | NODE | OPERAND
        };
        let classes = [KIND, NODE, KIND | NODE, all].into_iter().zip(1..);
        let slow = classes
            .filter(|&(mask, class)| self.is_slow(action.0 & mask, class))
            .count();
        let is_fault = !self.direct && action.kind().is_some_and(ActionKind::is_fault);
        1 << (40 - slow as u32 * self.spread - u32::from(is_fault) * self.fault_rarity)
    }

    /// True of about three members in eight, chosen by the salt.
    fn is_slow(&self, member: u64, class: u32) -> bool {
        let mixed =
            (member.swap_bytes() ^ self.salt.rotate_left(13 * class)).wrapping_mul(self.salt | 1);
        (mixed ^ mixed >> 32).wrapping_mul(SCATTER) >> 60 < 6
    }
}
