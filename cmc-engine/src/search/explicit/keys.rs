//! Packs a world's numbers into a key of a few words, with no loss.
//!
//! Nobody knows beforehand how many bits a number will need. So when a field first needs another
//! bit, it takes the next free bit of the key, wherever that is, and stored keys stay right.
//! A key is thus linear in its world: a successor's is its parent's, with a few bits flipped.

use std::array::from_fn;
use std::ops::BitXor;

use bytemuck::Zeroable;
use parking_lot::Mutex;

use crate::explore::Successors;
use crate::space::FIELDS;
use crate::space::World;

const HEAD_BITS: usize = 63;
const TAIL_BITS: usize = 31;
/// The lengths of tail in use. The last has room for every bit of every field.
const TAILS: [usize; 5] = [0, 1, 2, 4, 8];
/// Fields that are unpacked at a time, in one vector register.
const WINDOW: usize = 4;

/// Calls a method that is generic over the length of a key's tail.
macro_rules! with_tail {
    ($tail:expr, $this:ident.$method:ident($($argument:expr),*)) => {
        match $tail {
            0 => $this.$method::<0>($($argument),*),
            1 => $this.$method::<1>($($argument),*),
            2 => $this.$method::<2>($($argument),*),
            4 => $this.$method::<4>($($argument),*),
            _ => $this.$method::<8>($($argument),*),
        }
    };
}
pub(super) use with_tail;

/// In a stored key the top bit of each word is set, so that none is zero.
#[derive(Clone, Copy, Zeroable)]
pub struct Key<const TAIL: usize> {
    pub head: u64,
    pub tail: [u32; TAIL],
}

pub const HEAD_MARK: u64 = 1 << HEAD_BITS;
pub const TAIL_MARK: u32 = 1 << TAIL_BITS;

impl<const TAIL: usize> BitXor for Key<TAIL> {
    type Output = Self;

    #[inline(always)]
    fn bitxor(self, other: Self) -> Self {
        Self {
            head: self.head ^ other.head,
            tail: from_fn(|word| self.tail[word] ^ other.tail[word]),
        }
    }
}

/// A bit of a field.
#[derive(Clone, Copy)]
struct Source {
    field: usize,
    bit: usize,
}

/// Where a place lies among the bits of a key's words, marks included.
fn position(place: usize) -> usize {
    match place.checked_sub(HEAD_BITS) {
        None => place,
        Some(place) => 64 + place / TAIL_BITS * 32 + place % TAIL_BITS,
    }
}

/// The source of each of a key's places that is in use.
#[derive(Default)]
pub struct KeyLayout(Mutex<Vec<Source>>);

impl KeyLayout {
    /// The length of tail that a key needs so far.
    pub fn tail(&self) -> usize {
        let places = self.0.lock().len();
        TAILS[TAILS.partition_point(|tail| HEAD_BITS + tail * TAIL_BITS < places)]
    }

    /// Gives a place to every bit in which the successors differ.
    pub fn include(&self, successors: &Successors) {
        let mut used = [0; FIELDS];
        for successor in &*successors.list {
            used[usize::from(successor.field)] |= successor.difference;
        }
        for change in &*successors.changes {
            used[change.field as usize] |= change.difference;
        }
        let mut sources = self.0.lock();
        for (field, used) in used.into_iter().enumerate() {
            let placed = sources
                .iter()
                .filter(|source| source.field == field)
                .count();
            let needed = (u32::BITS - used.leading_zeros()) as usize;
            sources.extend((placed..needed).map(|bit| Source { field, bit }));
        }
    }

    /// Each source from a place on, with its position in a key.
    fn since(&self, place: usize) -> Vec<(Source, usize)> {
        let sources = self.0.lock();
        let placed = sources.iter().copied().zip((0..).map(position));
        placed.skip(place).collect()
    }
}

/// One worker's tables for turning a difference between worlds into that between their keys.
pub struct Packer<const TAIL: usize> {
    /// For each field, each of its bytes, and each value of that byte.
    tables: Vec<[[Key<TAIL>; 256]; 4]>,
    /// For each field, the bits that the tables have.
    known: [u32; FIELDS.next_power_of_two()],
    places: usize,
}

impl<const TAIL: usize> Packer<TAIL> {
    pub fn new(cells: usize) -> Self {
        Self {
            tables: bytemuck::zeroed_vec(1 + cells),
            known: Default::default(),
            places: 0,
        }
    }

    /// Takes in the layout's new places, and returns whether they all fit.
    pub fn update(&mut self, layout: &KeyLayout) -> bool {
        for (Source { field, bit }, position) in layout.since(self.places) {
            let mut key = Key::<TAIL>::zeroed();
            match position.checked_sub(64) {
                None => key.head = 1 << position,
                Some(position) if position / 32 >= TAIL => return false,
                Some(position) => key.tail[position / 32] = 1 << (position % 32),
            }
            let (lower, upper) = self.tables[field][bit / 8].split_at_mut(1 << (bit % 8));
            for (lower, upper) in lower.iter().zip(upper) {
                *upper = *lower ^ key;
            }
            self.known[field] |= 1 << bit;
            self.places += 1;
        }
        true
    }

    /// Also adds to `unplaced` the bits that it had to leave out.
    #[inline(always)]
    pub fn pack(&self, field: usize, difference: u32, unplaced: &mut u32) -> Key<TAIL> {
        let [first, second, third, fourth] = &self.tables[field];
        let byte = |number: u32| usize::from((difference >> (8 * number)) as u8);
        *unplaced |= difference & !self.known[field % FIELDS.next_power_of_two()];
        first[byte(0)] ^ second[byte(1)] ^ third[byte(2)] ^ fourth[byte(3)]
    }
}

/// What each value of a key's byte gives to some neighbouring fields.
type ByteTable = [[u32; WINDOW]; 256];

/// Tables for turning keys back into worlds.
pub struct Unpacker {
    /// The first field of each window, and a table for each byte of a key.
    windows: Vec<(usize, Vec<ByteTable>)>,
    places: usize,
}

impl Unpacker {
    pub fn new(cells: usize) -> Self {
        let firsts = (0..=cells).step_by(WINDOW);
        Self {
            windows: firsts
                .map(|first| {
                    (
                        first.min(FIELDS - WINDOW),
                        bytemuck::zeroed_vec(size_of::<u64>()),
                    )
                })
                .collect(),
            places: 0,
        }
    }

    /// Takes in the layout's new places.
    pub fn update(&mut self, layout: &KeyLayout) {
        for (Source { field, bit }, position) in layout.since(self.places) {
            for (first, tables) in &mut self.windows {
                tables.resize(
                    tables.len().max((position / 32 + 1) * size_of::<u32>()),
                    [[0; WINDOW]; 256],
                );
                let Some(lane) = field.checked_sub(*first).filter(|&lane| lane < WINDOW) else {
                    continue;
                };
                for (byte, fields) in tables[position / 8].iter_mut().enumerate() {
                    fields[lane] |= (byte as u32 >> (position % 8) & 1) << bit;
                }
            }
            self.places += 1;
        }
    }

    /// Overwrites the fields in use. `tails` has the same number of words for each key.
    #[inline(never)]
    pub fn unpack(&self, heads: &[u64], tails: &[u32], worlds: &mut [World]) {
        #[inline(always)]
        fn gather(tables: &[ByteTable], bytes: &[u8], start: [u32; WINDOW]) -> [u32; WINDOW] {
            tables
                .iter()
                .zip(bytes)
                .fold(start, |fields, (table, &byte)| {
                    from_fn(|lane| fields[lane] | table[usize::from(byte)][lane])
                })
        }
        for (first, tables) in &self.windows {
            let (of_head, of_tail) = tables.split_at(size_of::<u64>());
            let window = *first..first + WINDOW;
            for (world, head) in worlds.iter_mut().zip(heads) {
                let fields = gather(of_head, &head.to_le_bytes(), [0; WINDOW]);
                world.fields_mut()[window.clone()].copy_from_slice(&fields);
            }
            let words = tails.len() / heads.len().max(1);
            for (word, tables) in of_tail.as_chunks::<4>().0.iter().enumerate().take(words) {
                for (world, tail) in worlds.iter_mut().zip(tails[word..].iter().step_by(words)) {
                    let fields = &mut world.fields_mut()[window.clone()];
                    let more = gather(tables, &tail.to_le_bytes(), from_fn(|lane| fields[lane]));
                    fields.copy_from_slice(&more);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use rand_xoshiro::rand_core::{Rng, SeedableRng};

    use super::*;
    use crate::explore::Random;
    use crate::model::MAX_NODES;

    /// No search in the tests needs every bit of every field.
    #[test]
    fn keys_give_their_worlds_back_however_the_fields_grow() {
        let mut random = Random::seed_from_u64(1);
        let (layout, mut packer) = (KeyLayout::default(), Packer::<8>::new(MAX_NODES));
        let (mut worlds, mut heads, mut tails) = (Vec::new(), Vec::new(), Vec::new());
        let mut unpacker = Unpacker::new(MAX_NODES);
        for most_bits in (1..=u32::BITS).flat_map(|bits| [bits; 20]) {
            let mut world = World::default();
            for field in world.fields_mut() {
                *field = random.next_u32() >> (u32::BITS - 1 - random.next_u32() % most_bits);
            }
            let mut successors = Successors::default();
            successors.push_world(0, &World::default(), &world);
            layout.include(&successors);
            assert!(packer.update(&layout));
            unpacker.update(&layout);
            let (mut key, mut unplaced) = (Key::zeroed(), 0);
            for (field, &value) in world.fields().iter().enumerate() {
                key = key ^ packer.pack(field, value, &mut unplaced);
            }
            assert_eq!(unplaced, 0);
            worlds.push(world);
            heads.push(key.head ^ HEAD_MARK);
            tails.extend(key.tail.map(|word| word ^ TAIL_MARK));
        }
        assert_eq!(layout.tail(), 8);
        assert!(!Packer::<4>::new(MAX_NODES).update(&layout));
        let mut unpacked = vec![World::default(); worlds.len()];
        unpacker.unpack(&heads, &tails, &mut unpacked);
        assert_eq!(unpacked, worlds);
    }
}
