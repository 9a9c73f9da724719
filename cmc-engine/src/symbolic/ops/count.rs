//! Exact counts of worlds and of their actions.

use hashbrown::HashMap;

use super::Sets;
use crate::env::Mode;
use crate::store::exhausted;
use crate::symbolic::diagram::{Edge, Set};
use crate::symbolic::encoding::Level;

#[derive(Default)]
pub struct Counts {
    tuples: HashMap<u32, u128>,
    /// By node and mode.
    actions: HashMap<(u32, Mode), u128>,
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
    pub fn count_actions(&mut self, level: usize, set: Set, mode: Mode) -> u128 {
        if set.node <= Set::END.node {
            return 0;
        } else if let Some(&known) = self.counts.actions.get(&(set.node, mode)) {
            return known;
        }
        let mut sum = 0;
        for place in self.forest.visit(set.node) {
            let edge = self.forest.edge(place);
            sum = add(sum, self.count_actions(level + 1, edge.rest, mode), 1);
            sum = add(sum, self.count_actions_at(level, edge, mode), 1);
        }
        self.counts.actions.insert((set.node, mode), sum);
        sum
    }

    fn count_actions_at(&mut self, level: usize, edge: Edge, mode: Mode) -> u128 {
        let Level::Local(node) = self.encoding.order.levels[level] else {
            return 0;
        };
        let own = mode
            .costs()
            .map(|cost| self.encoding.own_moves(node, edge.value, cost).len())
            .sum();
        let mut sum = add(0, self.count(edge.rest), own);
        let offers = self.offers(node, level + 1, edge.rest.node);
        for place in self.forest.visit(offers.node) {
            let offer = self.forest.edge(place);
            let rules = self
                .encoding
                .env
                .message_rules
                .iter()
                .filter(|it| mode.allows(it.cost));
            let moves = rules
                .map(|&it| {
                    self.encoding
                        .on_message(node, edge.value, offer.value, it)
                        .len()
                })
                .sum();
            sum = add(sum, self.count(offer.rest), moves);
        }
        sum
    }
}
