//! Passes the messages that wait for a node up to its level.

use super::Sets;
use crate::symbolic::diagram::{Edge, Key, Operation, Set};
use crate::symbolic::encoding::{Level, Message};

/// A message, and an edge of the set that is left once it is taken.
pub type Offered = (u32, Edge);

impl Sets<'_> {
    /// For each message that the channels in `node` offer to `dst`, an edge to the tuples that
    /// offer it, with the message taken.
    #[inline]
    pub(super) fn offers(&mut self, dst: usize, level: usize, node: u32) -> Set {
        if level > self.encoding.order.last_inbound[dst] {
            return Set::EMPTY;
        }
        let key = Key::new(Operation::Offers, dst as u64, node, 0);
        self.forest.recall(key).unwrap_or_else(|| {
            let offers = self.gather_offers(dst, level, node);
            self.forest.remember(key, offers)
        })
    }

    fn gather_offers(&mut self, dst: usize, level: usize, node: u32) -> Set {
        let is_closed = self.forest.is_closed(node);
        let first = self.offered.len();
        let inbound = match self.encoding.order.levels[level] {
            Level::Channel { src, dst: to } if to == dst => Some(src as u8),
            _ => None,
        };
        for place in self.forest.visit(node) {
            let Edge { value, rest } = self.forest.edge(place);
            if let Some(src) = inbound {
                for position in 0..self.encoding.offers(value).len() {
                    let offer = self.encoding.offers(value)[position];
                    let (body, is_full, value) = (offer.body, offer.is_full, offer.without);
                    let message = self
                        .encoding
                        .message_number(dst, Message { src, body, is_full });
                    self.offered.push((message, Edge { value, rest }));
                }
            }
            let below = self.offers(dst, level + 1, rest.node).plus(rest.weight);
            self.offered
                .extend(self.forest.edges(below.node).iter().map(|edge| {
                    let rest = edge.rest.plus(below.weight);
                    (edge.value, Edge { value, rest })
                }));
        }
        let offered = &mut self.offered[first..];
        self.meter.charge(offered.len() as u64);
        offered.sort_unstable_by_key(|(message, edge)| {
            u64::from(*message) << 32 | u64::from(edge.value)
        });
        let start = self.forest.begin();
        for edges in offered.chunk_by(|a, b| a.0 == b.0) {
            let inner = self.forest.begin();
            for (_, edge) in edges {
                self.forest.push(edge.value, edge.rest);
            }
            let taken = self.forest.finish(inner);
            // The nodes below only add to these channels, which commutes with taking from them.
            if is_closed {
                self.forest.set_closure(taken.node, taken.node);
            }
            self.forest.push(edges[0].0, taken);
        }
        self.offered.truncate(first);
        self.forest.finish(start)
    }
}
