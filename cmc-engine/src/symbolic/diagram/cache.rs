//! Results of operations on nodes. A new entry replaces whichever has its place.

use bytemuck::{Pod, Zeroable};

use super::Set;
use crate::store::{Mapped, SCATTER};
use crate::symbolic::meter::Meter;

const FIRST_ENTRIES: usize = 1 << 10;

/// Every operation that is cached, so that no two can share a key.
#[derive(Clone, Copy)]
pub enum Operation {
    Union = 1,
    Minus,
    Nearest,
    Farthest,
    Offers,
    Fire,
    HeaviestLoad,
    Program,
    Exits,
    Overload,
    Projection,
    AddToIndex,
}

#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
pub struct Key([u64; 2]);

impl Key {
    /// `detail` has at most 56 bits.
    #[inline]
    pub fn new(operation: Operation, detail: u64, first: u32, second: u32) -> Self {
        Self([
            detail << 8 | operation as u64,
            u64::from(first) << 32 | u64::from(second),
        ])
    }
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Entry {
    key: Key,
    result: Set,
}

pub struct Cache(Mapped<Entry>);

impl Default for Cache {
    fn default() -> Self {
        Self(Mapped::sparse(FIRST_ENTRIES))
    }
}

impl Cache {
    #[inline]
    fn place(&self, Key([head, nodes]): Key) -> usize {
        let mixed =
            (head.wrapping_mul(SCATTER) ^ nodes ^ nodes >> 29).wrapping_mul(0xd6e8_feb8_6659_fd93);
        ((u128::from(mixed) * self.0.len() as u128) >> 64) as usize
    }

    #[inline]
    pub fn get(&self, key: Key) -> Option<Set> {
        let entry = &self.0[self.place(key)];
        (entry.key == key).then_some(entry.result)
    }

    #[inline]
    pub fn put(&mut self, key: Key, result: Set) {
        let place = self.place(key);
        self.0[place] = Entry { key, result };
    }

    pub fn grow_to(&mut self, entries: usize, meter: &Meter) {
        meter.reserve(entries * size_of::<Entry>());
        let old = std::mem::replace(&mut self.0, Mapped::sparse(entries));
        for entry in old.iter().filter(|entry| entry.key != Key::zeroed()) {
            self.put(entry.key, entry.result);
        }
    }

    pub fn clear(&mut self) {
        self.0.fill(Entry::zeroed());
    }
}
