//! Finds the number of a sequence from its hash. Only adding one takes a lock.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};

use crossbeam_utils::CachePadded;
use parking_lot::Mutex;

use super::Mapped;
use super::pool::LANES;
use super::{exhausted, prefetch};

const FIRST_SLOTS: usize = 1 << 9;
/// Enough for 2^32 numbers in one shard.
const GENERATIONS: usize = 40;

/// The hash under which a sequence is numbered.
#[inline]
pub fn hash(words: &[u32]) -> u64 {
    let fold = |a: u64, b: u64| {
        let product = u128::from(a) * u128::from(b);
        product as u64 ^ (product >> 64) as u64
    };
    let mix = |sum: u64, word: u64| fold(sum ^ word, 0x9e37_79b9_7f4a_7c15);
    // A general hasher costs more than the rest of a look-up for a few words.
    let (pairs, odd) = words.as_chunks::<2>();
    let sum = pairs.iter().fold(0x2545_f491_4f6c_dd1d, |sum, &pair| {
        mix(sum, bytemuck::cast(pair))
    });
    mix(sum, odd.first().map_or(u64::MAX, |&word| word.into()))
}

/// Most sequences are a few words, for which a call of `memcmp` would be most of the cost.
#[inline]
pub fn same(a: &[u32], b: &[u32]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a == b)
}

/// A slot is the top half of a hash above a number plus one. That half also gives its place, so
/// a look-up is one trip to memory, and growing needs no content.
struct Shard {
    /// An outgrown table is emptied but stays mapped. A reader who is still in it finds nothing,
    /// and looks again under the lock.
    tables: [OnceLock<Mapped<AtomicU64>>; GENERATIONS],
    newest: AtomicUsize,
    filled: CachePadded<Mutex<usize>>,
}

pub struct Index {
    /// Enough that two workers seldom want the same one. Most are never made in a small index.
    shards: Box<[OnceLock<Box<Shard>>]>,
}

impl Default for Index {
    fn default() -> Self {
        Self {
            shards: (0..4 * *LANES).map(|_| OnceLock::new()).collect(),
        }
    }
}

#[inline]
fn place(hash: u64, capacity: usize) -> usize {
    (((hash >> 32) * capacity as u64) >> 32) as usize
}

/// The number for which `matches` is true, or else the free slot where it belongs.
#[inline(always)]
fn probe(slots: &[AtomicU64], hash: u64, matches: impl Fn(u32) -> bool) -> Result<u32, &AtomicU64> {
    let mut at = place(hash, slots.len());
    loop {
        let slot = slots[at].load(Ordering::Acquire);
        if slot == 0 {
            return Err(&slots[at]);
        } else if (slot ^ hash) >> 32 == 0 && matches(slot as u32 - 1) {
            return Ok(slot as u32 - 1);
        }
        at = if at + 1 == slots.len() { 0 } else { at + 1 };
    }
}

impl Index {
    #[inline(always)]
    fn shard(&self, hash: u64) -> &Shard {
        self.shards[(hash >> 16) as usize & (self.shards.len() - 1)].get_or_init(Shard::new)
    }

    /// Starts loading the slot of a hash.
    #[inline]
    pub fn prefetch(&self, hash: u64) {
        let slots = self.shard(hash).slots();
        prefetch(&slots[place(hash, slots.len())]);
    }

    /// A number for which `matches` is true. It may miss one that another thread is moving.
    #[inline(always)]
    pub fn find(&self, hash: u64, matches: impl Fn(u32) -> bool) -> Option<u32> {
        probe(self.shard(hash).slots(), hash, matches).ok()
    }

    /// The number for which `matches` is true, or else the one that `store` makes.
    #[inline(always)]
    pub fn number(
        &self,
        hash: u64,
        matches: impl Fn(u32) -> bool,
        store: impl FnOnce() -> u32,
    ) -> u32 {
        self.find(hash, &matches)
            .unwrap_or_else(|| self.add(hash, matches, store))
    }

    /// As [`Self::number`], for a sequence that is likely to be new.
    #[inline(never)]
    pub fn add(
        &self,
        hash: u64,
        matches: impl Fn(u32) -> bool,
        store: impl FnOnce() -> u32,
    ) -> u32 {
        let shard = self.shard(hash);
        let mut filled = shard.filled.lock();
        if *filled * 5 >= shard.slots().len() * 4 {
            shard.grow();
        }
        probe(shard.slots(), hash, matches).unwrap_or_else(|free| {
            let number = store();
            free.store(hash >> 32 << 32 | u64::from(number + 1), Ordering::Release);
            *filled += 1;
            number
        })
    }

    pub fn len(&self) -> u32 {
        let shards = self.shards.iter().filter_map(OnceLock::get);
        shards.map(|shard| *shard.filled.lock() as u32).sum()
    }
}

impl Shard {
    #[cold]
    fn new() -> Box<Self> {
        let shard = Box::new(Self {
            tables: [const { OnceLock::new() }; GENERATIONS],
            newest: AtomicUsize::new(0),
            filled: CachePadded::default(),
        });
        shard.tables[0].get_or_init(|| Mapped::new(FIRST_SLOTS));
        shard
    }

    #[inline(always)]
    fn slots(&self) -> &Mapped<AtomicU64> {
        self.tables[self.newest.load(Ordering::Acquire)].wait()
    }

    /// Needs the lock.
    #[cold]
    fn grow(&self) {
        let (old, next) = (self.slots(), self.newest.load(Ordering::Relaxed) + 1);
        if old.len() >> 31 != 0 {
            exhausted();
        }
        // Doubling is quicker, and growing by half wastes less.
        let more = old.len() >> u32::from(old.len() >= 1 << 16);
        let new = self.tables[next].get_or_init(|| Mapped::new(old.len() + more));
        for slot in old.iter().map(|slot| slot.load(Ordering::Relaxed)) {
            if slot != 0
                && let Err(free) = probe(new, slot, |_| false)
            {
                free.store(slot, Ordering::Relaxed);
            }
        }
        self.newest.store(next, Ordering::Release);
        old.discard();
    }
}
