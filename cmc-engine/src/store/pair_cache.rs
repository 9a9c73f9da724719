//! Remembers what an operation makes of a value, for all workers and with no lock.

use std::hint::select_unpredictable;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use crossbeam_utils::CachePadded;

use super::{Paged, SCATTER, prefetch};

const VALUE_BITS: u32 = 23;
const VALUES: u64 = (1 << VALUE_BITS) - 1;
const FIRST_PAIRS: u32 = 1 << 8;
const MOST_PAIRS: u32 = 1 << 25;
/// Pairs of slots in which an entry may lie.
const REACH: u32 = 4;
/// One entry in this many is counted, so that workers seldom write to the count.
const SAMPLE: u32 = 16;

/// A cache from (value, operation) to value. Each entry is one word that holds all three, so a
/// reader sees all of it or none, and losing one to a race only costs computing it again.
/// Numbers too large to fit are not cached: a model that has so many repeats little.
pub struct PairCache {
    pairs: Paged<[AtomicU64; 2], 17>,
    mask: AtomicU32,
    sampled: CachePadded<AtomicU32>,
}

impl Default for PairCache {
    fn default() -> Self {
        Self {
            pairs: Paged::default(),
            mask: AtomicU32::new(FIRST_PAIRS - 1),
            sampled: CachePadded::default(),
        }
    }
}

/// A look-up that has begun.
#[derive(Clone, Copy)]
pub struct Probe<'a> {
    key: u64,
    pair: &'a [AtomicU64; 2],
}

impl Probe<'_> {
    #[inline(always)]
    pub fn prefetch(self) -> Self {
        prefetch(self.pair);
        self
    }

    /// The result, if it is where it most likely would be, and whether it is. Has no branch.
    #[inline(always)]
    pub fn peek(self) -> (u32, bool) {
        let [first, second] = self
            .pair
            .each_ref()
            .map(|slot| slot.load(Ordering::Acquire));
        let entry = select_unpredictable(first >> VALUE_BITS == self.key, first, second);
        ((entry & VALUES) as u32, entry >> VALUE_BITS == self.key)
    }
}

#[inline(always)]
fn hash(key: u64) -> u32 {
    (key.wrapping_mul(SCATTER) >> 32) as u32
}

/// Never 0, as the key of an empty slot is. No entry has the key of a number that does not fit.
#[inline(always)]
fn key(value: u32, operation: u32) -> u64 {
    (u64::from(operation) + 1) << VALUE_BITS | u64::from(value).min(VALUES)
}

impl PairCache {
    #[inline(always)]
    pub fn probe(&self, value: u32, operation: u32) -> Probe<'_> {
        let key = key(value, operation);
        Probe {
            key,
            pair: self.pair(key, 0),
        }
    }

    #[inline(always)]
    fn place_of(&self, key: u64, step: u32) -> u32 {
        hash(key).wrapping_add(step) & self.mask.load(Ordering::Relaxed)
    }

    #[inline(always)]
    fn pair(&self, key: u64, step: u32) -> &[AtomicU64; 2] {
        static EMPTY: [AtomicU64; 2] = [const { AtomicU64::new(0) }; 2];
        self.pairs.peek(self.place_of(key, step)).unwrap_or(&EMPTY)
    }

    #[inline(always)]
    pub fn get(&self, value: u32, operation: u32) -> Option<u32> {
        let key = key(value, operation);
        for step in 0..REACH {
            let pair = self.pair(key, step);
            if let (result, true) = (Probe { key, pair }).peek() {
                return Some(result);
            } else if pair[1].load(Ordering::Relaxed) == 0 {
                break;
            }
        }
        None
    }

    pub fn put(&self, value: u32, operation: u32, result: u32) {
        let key = key(value, operation);
        if u64::from(value.max(result)) >= VALUES || key.leading_zeros() < VALUE_BITS {
            return;
        }
        self.place(key << VALUE_BITS | u64::from(result));
        if hash(key) <= u32::MAX / SAMPLE {
            let mask = self.mask.load(Ordering::Relaxed);
            if self.sampled.fetch_add(1, Ordering::Relaxed) >= mask / SAMPLE
                && mask < MOST_PAIRS - 1
            {
                self.double(mask);
            }
        }
    }

    /// About how much memory it holds.
    pub fn bytes(&self) -> usize {
        self.mask.load(Ordering::Relaxed) as usize * size_of::<[u64; 2]>()
    }

    fn place(&self, entry: u64) {
        let key = entry >> VALUE_BITS;
        let pair = |step| self.pairs.at(self.place_of(key, step));
        for step in 0..REACH {
            let [first, second] = pair(step);
            let is_free = |slot: &AtomicU64| [0, entry].contains(&slot.load(Ordering::Relaxed));
            let slot = select_unpredictable(is_free(first), first, second);
            if is_free(slot) {
                return slot.store(entry, Ordering::Release);
            }
        }
        pair(0)[0].store(entry, Ordering::Release);
    }

    #[cold]
    fn double(&self, mask: u32) {
        let widened =
            self.mask
                .compare_exchange(mask, mask * 2 + 1, Ordering::Relaxed, Ordering::Relaxed);
        if widened.is_err() {
            return;
        }
        self.pairs.make_ready(mask + 1..2 * (mask + 1));
        for slot in (0..=mask).flat_map(|pair| self.pairs.at(pair)) {
            let entry = slot.load(Ordering::Acquire);
            if entry != 0 {
                slot.store(0, Ordering::Relaxed);
                self.place(entry);
            }
        }
    }
}
