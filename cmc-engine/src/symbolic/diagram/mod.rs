//! Multi-valued decision diagrams with weighted edges.
//!
//! A diagram is a set of equally long tuples, each with a distance: the sum of the weights on its
//! path. No level is skipped, and every node has an edge of weight 0, so equal sets are one node.
//! Where distances are not wanted, all weights are 0.

mod algebra;
mod cache;
mod garbage;
mod unique;

use std::ops::Range;
use std::rc::Rc;

use bytemuck::{Pod, Zeroable};

pub use cache::{Key, Operation};

use super::meter::Meter;
use crate::store::Mapped;
use crate::store::exhausted;
use cache::Cache;
use unique::{Unique, hash};

const FIRST_ARENA: usize = 1 << 16;
/// Those before it are the empty set and [`Set::END`].
const FIRST_NODE: u32 = 2;
/// The work of coming to a node, of looking one up by its edges, and of storing one.
const VISIT_COST: u64 = 4;
const LOOKUP_COST: u64 = 7;
const NEW_NODE_COST: u64 = 21;

/// A node, with a weight that is added to all its distances.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
pub struct Set {
    pub node: u32,
    /// The least distance in the set.
    pub weight: u32,
}

impl Set {
    pub const EMPTY: Self = Self::of(0);
    /// The set of the one tuple that has no values.
    pub const END: Self = Self::of(1);

    pub const fn of(node: u32) -> Self {
        Self { node, weight: 0 }
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.node == 0
    }

    /// The same tuples, each further away.
    #[inline]
    pub fn plus(self, weight: u32) -> Self {
        Self {
            node: self.node,
            weight: if self.is_empty() {
                0
            } else {
                self.weight + weight
            },
        }
    }
}

/// The tuples of a node that start with one value.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
pub struct Edge {
    pub value: u32,
    pub rest: Set,
}

/// What stands before a node's edges, in the space of one.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Header {
    len: u32,
    /// The node's closure, or 0 if that is not known.
    closure: u32,
    /// Used only while garbage is collected.
    moved_to: u32,
}

/// All the nodes of one search.
pub struct Forest<'a> {
    /// A node is the position of its header. Children come before their parents.
    arena: Mapped<Edge>,
    /// How much of the arena holds nodes.
    used: usize,
    unique: Unique,
    cache: Cache,
    /// The edges of the nodes that are being built, the innermost last.
    building: Vec<Edge>,
    /// The size of the arena at which garbage is due to be collected.
    crowded_at: usize,
    meter: Rc<Meter<'a>>,
}

impl<'a> Forest<'a> {
    pub fn new(meter: Rc<Meter<'a>>, max_memory: Option<u64>) -> Self {
        Self {
            arena: Mapped::sparse(FIRST_ARENA),
            used: FIRST_NODE as usize,
            unique: Unique::default(),
            cache: Cache::default(),
            building: Vec::new(),
            crowded_at: garbage::first_collection(max_memory),
            meter,
        }
    }

    #[inline]
    fn header(&self, node: u32) -> Header {
        bytemuck::cast(self.arena[node as usize])
    }

    #[inline]
    fn header_mut(&mut self, node: u32) -> &mut Header {
        bytemuck::cast_mut(&mut self.arena[node as usize])
    }

    /// Where a node's edges are, in the order of their values.
    #[inline]
    pub fn places(&self, node: u32) -> Range<usize> {
        let first = node as usize + 1;
        first..first + self.header(node).len as usize
    }

    /// As [`Self::places`], and charges for the visit.
    #[inline]
    pub fn visit(&self, node: u32) -> Range<usize> {
        let places = self.places(node);
        self.meter.charge(places.len() as u64 + VISIT_COST);
        places
    }

    #[inline]
    pub fn edge(&self, place: usize) -> Edge {
        self.arena[place]
    }

    #[inline]
    pub fn edges(&self, node: u32) -> &[Edge] {
        &self.arena[self.places(node)]
    }

    /// What follows `value` in the tuples that start with it.
    #[inline]
    pub fn child(&self, set: Set, value: u32) -> Set {
        let edges = self.edges(set.node);
        let found = edges.binary_search_by_key(&value, |edge| edge.value);
        found.map_or(Set::EMPTY, |at| edges[at].rest.plus(set.weight))
    }

    pub fn contains(&self, set: Set, tuple: &[u32]) -> bool {
        let rest = tuple.iter().fold(set, |set, &value| self.child(set, value));
        !rest.is_empty()
    }

    /// Shows `visit` each tuple that starts with `prefix`, of which `set` has the rest.
    pub fn each_tuple(&self, set: Set, prefix: &mut Vec<u32>, visit: &mut impl FnMut(&[u32])) {
        if set.node == Set::END.node {
            return visit(prefix);
        }
        for place in self.visit(set.node) {
            let edge = self.edge(place);
            prefix.push(edge.value);
            self.each_tuple(edge.rest, prefix, visit);
            prefix.pop();
        }
    }

    pub fn singleton(&mut self, tuple: &[u32]) -> Set {
        tuple.iter().rev().fold(Set::END, |rest, &value| {
            let start = self.begin();
            self.push(value, rest);
            self.finish(start)
        })
    }

    /// Starts a node. Others may be built before it is finished.
    #[inline]
    pub fn begin(&self) -> usize {
        self.building.len()
    }

    #[inline]
    pub fn push(&mut self, value: u32, rest: Set) {
        if !rest.is_empty() {
            self.building.push(Edge { value, rest });
        }
    }

    /// Forgets the nodes that were begun and not finished.
    pub fn abandon(&mut self, start: usize) {
        self.building.truncate(start);
    }

    /// Finishes a node whose edges were pushed in strictly rising order of value.
    pub fn finish(&mut self, start: usize) -> Set {
        let edges = &mut self.building[start..];
        let Some(weight) = edges.iter().map(|edge| edge.rest.weight).min() else {
            return Set::EMPTY;
        };
        if weight != 0 {
            edges.iter_mut().for_each(|edge| edge.rest.weight -= weight);
        }
        let edges = &self.building[start..];
        self.meter.charge(LOOKUP_COST);
        let code = hash(edges);
        let known = self.unique.find(code, |node| self.edges(node) == edges);
        let node = known.unwrap_or_else(|| self.add(start, code));
        self.building.truncate(start);
        Set { node, weight }
    }

    fn add(&mut self, start: usize, code: u32) -> u32 {
        let len = self.building.len() - start;
        self.meter.charge(NEW_NODE_COST);
        let end = self.used + 1 + len;
        if end > self.arena.len() || self.unique.is_full() {
            self.grow(end);
        }
        let node = self.used as u32;
        self.arena[self.used + 1..end].copy_from_slice(&self.building[start..]);
        *self.header_mut(node) = Header {
            len: len as u32,
            ..Header::zeroed()
        };
        self.used = end;
        self.unique.insert(code, node);
        node
    }

    #[cold]
    fn grow(&mut self, end: usize) {
        if end > u32::MAX as usize {
            exhausted();
        } else if end > self.arena.len() {
            self.meter.reserve(end * size_of::<Edge>());
            let mut larger = Mapped::sparse((end * 4).min(u32::MAX as usize));
            larger[..self.used].copy_from_slice(&self.arena[..self.used]);
            self.arena = larger;
        }
        if self.unique.is_full() {
            self.meter.reserve(2 * self.unique.bytes());
            self.cache.grow_to(self.unique.grow(), &self.meter);
        }
    }

    #[inline]
    pub fn recall(&self, key: Key) -> Option<Set> {
        self.cache.get(key)
    }

    #[inline]
    pub fn remember(&mut self, key: Key, result: Set) -> Set {
        self.cache.put(key, result);
        result
    }

    /// The set's closure under the transitions of its levels, if that was recorded.
    #[inline]
    pub fn closure(&self, set: Set) -> Option<Set> {
        let node = self.header(set.node).closure;
        (node != 0).then_some(Set { node, ..set })
    }

    #[inline]
    pub fn is_closed(&self, node: u32) -> bool {
        self.header(node).closure == node
    }

    #[inline]
    pub fn set_closure(&mut self, node: u32, closure: u32) {
        self.header_mut(node).closure = closure;
    }
}
