//! Exact counts of worlds and of their actions.

use hashbrown::HashMap;

use super::Sets;
use crate::store::exhausted;
use crate::symbolic::diagram::{Edge, Set};
use crate::symbolic::model::{Left, Level};
use crate::transition::Group;

#[derive(Default)]
pub struct Counts {
    tuples: HashMap<u32, u128>,
    /// By node and the faults allowed.
    actions: HashMap<(u32, u8), u128>,
}

/// `sum + count * times`. A count that does not fit ends the search, and is never wrong.
pub fn add(sum: u128, count: u128, times: usize) -> u128 {
    let product = count.checked_mul(times as u128);
    let sum = product.and_then(|product| sum.checked_add(product));
    sum.unwrap_or_else(|| exhausted())
}

impl Sets<'_> {
    pub fn count(&mut self, set: Set) -> u128 {
        if set.node <= Set::END.node {
            return set.node.into();
        } else if let Some(&known) = self.counts.tuples.get(&set.node) {
            return known;
        }
        let count = self.forest.visit(set.node).fold(0, |sum, place| {
            add(sum, self.count(self.forest.edge(place).rest), 1)
        });
        self.counts.tuples.insert(set.node, count);
        count
    }

    /// The enabled actions of the levels from `level` down, summed over all tuples.
    pub fn count_actions(&mut self, level: usize, set: Set, left: Left) -> u128 {
        if set.node <= Set::END.node {
            return 0;
        } else if let Some(&known) = self.counts.actions.get(&(set.node, left.bits())) {
            return known;
        }
        let mut sum = 0;
        for place in self.forest.visit(set.node) {
            let edge = self.forest.edge(place);
            sum = add(sum, self.count_actions(level + 1, edge.rest, left), 1);
            sum = add(sum, self.count_actions_at(level, edge, left), 1);
        }
        self.counts.actions.insert((set.node, left.bits()), sum);
        sum
    }

    fn count_actions_at(&mut self, level: usize, edge: Edge, left: Left) -> u128 {
        match self.learnt.order.levels[level] {
            Level::Local(node) => {
                let mut own = self.learnt.triggers(node, edge.value).len();
                if left.has(Group::Crash) {
                    own += self.learnt.crashes(node, edge.value).len();
                }
                let mut sum = add(0, self.count(edge.rest), own);
                let offers = self.offers(node, level + 1, edge.rest.node);
                for place in self.forest.visit(offers.node) {
                    let offer = self.forest.edge(place);
                    let src = self.learnt.message(node, offer.value).src;
                    if !self.learnt.is_blocked(node, edge.value, src) {
                        let ways = 1 + usize::from(left.has(Group::Drop));
                        sum = add(sum, self.count(offer.rest), ways);
                    }
                }
                sum
            }
            Level::Channel { .. } if left.has(Group::Dup) => {
                let offers = self.learnt.offers(edge.value).iter();
                let dups = offers.filter(|offer| offer.has_room_for_copy).count();
                add(0, self.count(edge.rest), dups)
            }
            _ => 0,
        }
    }
}
