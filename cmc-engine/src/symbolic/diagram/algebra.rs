//! Operations that need to know nothing of what the values mean.

use std::cmp::Ordering;

use super::{Forest, Key, Operation, Set};

impl Forest<'_> {
    /// The tuples of both, each at the lesser of its distances.
    #[inline]
    pub fn union(&mut self, a: Set, b: Set) -> Set {
        if a.is_empty() {
            return b;
        } else if b.is_empty() {
            return a;
        }
        let (near, far) = if (a.weight, a.node) <= (b.weight, b.node) {
            (a, b)
        } else {
            (b, a)
        };
        if near.node == far.node {
            return near;
        }
        let gap = far.weight - near.weight;
        let key = Key::new(Operation::Union, gap.into(), near.node, far.node);
        let merged = self.recall(key).unwrap_or_else(|| {
            let merged = self.merge(near.node, far.node, gap);
            // The union of closed sets is closed.
            if self.is_closed(near.node) && self.is_closed(far.node) {
                self.set_closure(merged.node, merged.node);
            }
            self.remember(key, merged)
        });
        Set {
            node: merged.node,
            weight: near.weight,
        }
    }

    fn merge(&mut self, near: u32, far: u32, gap: u32) -> Set {
        let start = self.begin();
        let (mut left, mut right) = (self.visit(near), self.visit(far));
        while !left.is_empty() && !right.is_empty() {
            let (a, b) = (self.edge(left.start), self.edge(right.start));
            let (value, rest) = match a.value.cmp(&b.value) {
                Ordering::Less => (a.value, a.rest),
                Ordering::Greater => (b.value, b.rest.plus(gap)),
                Ordering::Equal => (a.value, self.union(a.rest, b.rest.plus(gap))),
            };
            left.start += usize::from(a.value == value);
            right.start += usize::from(b.value == value);
            self.push(value, rest);
        }
        self.building.extend_from_slice(&self.arena[left]);
        for place in right {
            let edge = self.edge(place);
            self.push(edge.value, edge.rest.plus(gap));
        }
        self.finish(start)
    }

    /// Finishes a node whose edges were pushed in any order, perhaps several for one value.
    pub fn finish_unordered(&mut self, start: usize) -> Set {
        self.combine(start);
        self.finish(start)
    }

    /// As [`Self::finish_unordered`], but the tuples that start with `hidden` lose that value.
    /// It must be the greatest.
    pub fn finish_hiding(&mut self, start: usize, hidden: u32) -> Set {
        self.combine(start);
        match self.building[start..].last() {
            Some(&last) if last.value == hidden => {
                self.building.pop();
                let shown = self.finish(start);
                self.union(shown, last.rest)
            }
            _ => self.finish(start),
        }
    }

    /// Sorts the edges being built, and leaves one for each value.
    fn combine(&mut self, start: usize) {
        if self.building[start..].is_sorted_by(|a, b| a.value < b.value) {
            return;
        }
        self.building[start..].sort_unstable();
        let (mut from, mut to, end) = (start, start, self.building.len());
        while from < end {
            let value = self.building[from].value;
            let run = self.building[from..].iter();
            let count = run.take_while(|edge| edge.value == value).count();
            let rest = self.union_of(from, count);
            self.building[to] = super::Edge { value, rest };
            (from, to) = (from + count, to + 1);
        }
        self.building.truncate(to);
    }

    /// By halves, since adding small sets one by one to a large one takes quadratic time.
    fn union_of(&mut self, first: usize, count: usize) -> Set {
        let edge = self.building[first];
        if edge.rest.node == self.building[first + count - 1].rest.node {
            return edge.rest;
        }
        let left = self.union_of(first, count / 2);
        let right = self.union_of(first + count / 2, count - count / 2);
        self.union(left, right)
    }

    /// The tuples of `a` that are not in `b`, without their distances.
    pub fn minus(&mut self, a: Set, b: Set) -> Set {
        if a.is_empty() || a.node == b.node {
            return Set::EMPTY;
        } else if a.node == Set::END.node {
            return Set::END;
        }
        let key = Key::new(Operation::Minus, 0, a.node, b.node);
        if let Some(known) = self.recall(key) {
            return known;
        }
        let start = self.begin();
        for place in self.visit(a.node) {
            let edge = self.edge(place);
            let rest = self.minus(edge.rest, self.child(b, edge.value));
            self.push(edge.value, rest);
        }
        let result = self.finish(start);
        self.remember(key, result)
    }

    /// The tuples at `distance`, given that none is nearer.
    pub fn nearest(&mut self, set: Set, distance: u32) -> Set {
        if set.is_empty() || set.weight != distance {
            return Set::EMPTY;
        } else if set.node == Set::END.node {
            return set;
        }
        let key = Key::new(Operation::Nearest, 0, set.node, 0);
        let nearest = self.recall(key).unwrap_or_else(|| {
            let start = self.begin();
            for place in self.visit(set.node) {
                let edge = self.edge(place);
                let rest = self.nearest(edge.rest, 0);
                self.push(edge.value, rest);
            }
            let result = self.finish(start);
            self.remember(key, result)
        });
        nearest.plus(distance)
    }

    /// The greatest distance in the set.
    pub fn farthest(&mut self, set: Set) -> u32 {
        let key = Key::new(Operation::Farthest, 0, set.node, 0);
        let known = self.recall(key).unwrap_or_else(|| {
            let below = self
                .visit(set.node)
                .map(|place| self.farthest(self.edge(place).rest));
            let most = below.max().unwrap_or(0);
            self.remember(key, Set::END.plus(most))
        });
        set.weight + known.weight
    }
}
