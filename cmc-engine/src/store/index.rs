//! Finds the number of a sequence from its hash. Only adding one takes a lock.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{LazyLock, OnceLock};

use crossbeam_utils::CachePadded;
use parking_lot::Mutex;

use super::{Mapped, exhausted, prefetch, scan_line};

/// 2^64 over the golden ratio. Multiplying by it spreads neighbouring numbers over the top bits.
pub const SCATTER: u64 = 0x9e37_79b9_7f4a_7c15;
const FIRST_LINES: usize = 1 << 6;
/// How many slots of a line may be taken, on average.
const LOAD: usize = 7;
/// Enough for 2^32 numbers in one shard.
const GENERATIONS: usize = 40;

/// The hash under which a sequence is numbered.
#[inline]
pub fn hash(words: &[u32]) -> u64 {
    let fold = |a: u64, b: u64| {
        let product = u128::from(a) * u128::from(b);
        product as u64 ^ (product >> 64) as u64
    };
    let mix = |sum: u64, word: u64| fold(sum ^ word, SCATTER);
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

/// Slots fill in order. One that is taken has its top bit set, then the top of a hash, then a
/// number. The hash also gives its line, so a look-up is one trip to memory, and growing needs no
/// content.
type Line = [AtomicU64; 8];

const TAKEN: u64 = 1 << 63;

struct Shard {
    /// An outgrown table is emptied but stays mapped. A reader who is still in it finds nothing,
    /// and looks again under the lock.
    tables: [OnceLock<Mapped<Line>>; GENERATIONS],
    newest: AtomicUsize,
    filled: CachePadded<Mutex<usize>>,
}

/// Enough that two workers seldom want the same one.
static SHARDS: LazyLock<usize> = LazyLock::new(|| {
    std::thread::available_parallelism().map_or(4, |cores| 4 * cores.get().next_power_of_two())
});

pub struct Index {
    /// Most are never made in a small index.
    shards: Box<[OnceLock<Box<Shard>>]>,
}

impl Default for Index {
    fn default() -> Self {
        Self {
            shards: (0..*SHARDS).map(|_| OnceLock::new()).collect(),
        }
    }
}

#[inline]
fn home(hash: u64, lines: usize) -> usize {
    ((((hash & !TAKEN) >> 32) * lines as u64) >> 31) as usize
}

/// The number for which `matches` is true, or else the free slot where it belongs.
#[inline(always)]
fn probe(lines: &[Line], hash: u64, matches: impl Fn(u32) -> bool) -> Result<u32, &AtomicU64> {
    let mut at = home(hash, lines.len());
    loop {
        let (mut alike, taken) = scan_line::<false>(&lines[at], hash | TAKEN);
        while alike != 0 {
            let slot = lines[at][alike.trailing_zeros() as usize].load(Ordering::Acquire);
            // It is 0 if the table has just been discarded.
            if slot != 0 && matches(slot as u32) {
                return Ok(slot as u32);
            }
            alike &= alike - 1;
        }
        if let Some(free) = lines[at].get(taken) {
            return Err(free);
        }
        at = if at + 1 == lines.len() { 0 } else { at + 1 };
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
        let lines = self.shard(hash).lines();
        prefetch(&lines[home(hash, lines.len())]);
    }

    /// A number for which `matches` is true. It may miss one that another thread is moving.
    #[inline(always)]
    pub fn find(&self, hash: u64, matches: impl Fn(u32) -> bool) -> Option<u32> {
        probe(self.shard(hash).lines(), hash, matches).ok()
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

    #[inline(never)]
    fn add(&self, hash: u64, matches: impl Fn(u32) -> bool, store: impl FnOnce() -> u32) -> u32 {
        let shard = self.shard(hash);
        let mut filled = shard.filled.lock();
        if *filled >= shard.lines().len() * LOAD {
            shard.grow();
        }
        probe(shard.lines(), hash, matches).unwrap_or_else(|free| {
            let number = store();
            free.store(
                TAKEN | hash >> 32 << 32 | u64::from(number),
                Ordering::Release,
            );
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
        shard.tables[0].get_or_init(|| Mapped::new(FIRST_LINES));
        shard
    }

    #[inline(always)]
    fn lines(&self) -> &Mapped<Line> {
        self.tables[self.newest.load(Ordering::Acquire)].wait()
    }

    /// Needs the lock.
    #[cold]
    fn grow(&self) {
        let (old, next) = (self.lines(), self.newest.load(Ordering::Relaxed) + 1);
        if old.len() >> 29 != 0 {
            exhausted();
        }
        // Doubling is quicker, and growing by half wastes less.
        let more = old.len() >> u32::from(old.len() >= 1 << 13);
        let new = self.tables[next].get_or_init(|| Mapped::new(old.len() + more));
        let mut taken = vec![0u8; new.len()];
        for slot in old
            .as_flattened()
            .iter()
            .map(|slot| slot.load(Ordering::Relaxed))
        {
            if slot != 0 {
                let mut at = home(slot, new.len());
                while usize::from(taken[at]) == new[at].len() {
                    at = (at + 1) % new.len();
                }
                new[at][usize::from(taken[at])].store(slot, Ordering::Relaxed);
                taken[at] += 1;
            }
        }
        self.newest.store(next, Ordering::Release);
        old.discard();
    }
}
