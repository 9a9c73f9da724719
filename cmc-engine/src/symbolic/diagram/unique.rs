//! Finds a node by its edges, so that no set is stored twice.

use std::hash::BuildHasher;

use bytemuck::cast_slice;
use foldhash::fast::FixedState;

use super::Edge;
use crate::store::Mapped;

const FIRST_SLOTS: usize = 1 << 10;

#[inline]
pub fn hash(edges: &[Edge]) -> u32 {
    FixedState::default().hash_one(cast_slice::<_, u8>(edges)) as u32
}

/// Open addressing, at most half full, so that a look-up reads one cache line.
pub struct Unique {
    /// A hash and a node, which is 0 in a free slot.
    slots: Mapped<[u32; 2]>,
    len: usize,
}

impl Default for Unique {
    fn default() -> Self {
        Self {
            slots: Mapped::sparse(FIRST_SLOTS),
            len: 0,
        }
    }
}

impl Unique {
    /// The node with this hash that `is_wanted` accepts or, failing that, a free slot for it.
    #[inline]
    fn probe(&self, hash: u32, is_wanted: impl Fn(u32) -> bool) -> Result<u32, usize> {
        let mask = self.slots.len() - 1;
        let mut slot = hash as usize & mask;
        loop {
            match self.slots[slot] {
                [_, 0] => return Err(slot),
                [other, node] if other == hash && is_wanted(node) => return Ok(node),
                _ => slot = (slot + 1) & mask,
            }
        }
    }

    #[inline]
    pub fn find(&self, hash: u32, is_wanted: impl Fn(u32) -> bool) -> Option<u32> {
        self.probe(hash, is_wanted).ok()
    }

    #[inline]
    pub fn insert(&mut self, hash: u32, node: u32) {
        if let Err(slot) = self.probe(hash, |_| false) {
            self.slots[slot] = [hash, node];
            self.len += 1;
        }
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.len * 2 >= self.slots.len()
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.slots)
    }

    /// Returns how many nodes now fit.
    pub fn grow(&mut self) -> usize {
        let larger = Mapped::sparse(self.slots.len() * 2);
        let old = std::mem::replace(&mut self.slots, larger);
        self.len = 0;
        for &[hash, node] in old.iter().filter(|slot| slot[1] != 0) {
            self.insert(hash, node);
        }
        old.len()
    }

    pub fn clear(&mut self) {
        self.slots.fill([0; 2]);
        self.len = 0;
    }
}
