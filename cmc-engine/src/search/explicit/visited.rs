//! The set of visited keys, which all workers add to with no lock.
//!
//! Like the table of Laarman, van de Pol and Weber ("Boosting Multi-Core Reachability Performance
//! with Shared Hash Tables", 2010), it probes within a cache line and claims a place with one
//! compare-and-swap. Unlike theirs it holds the keys themselves, and grows between levels.

use std::hint::select_unpredictable;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize, Ordering};

use bytemuck::{Zeroable, cast_slice, cast_slice_mut};
use memmap2::MmapMut;

use super::keys::{Key, TAIL_MARK, Unpacker, with_tail};
use crate::search::Threads;
use crate::space::World;
use crate::store::{SCATTER, exhausted, extend_map, prefetch_to_write, scan_line, zeroed_map};

/// Keys in a bucket. Their heads fill one cache line.
pub const BUCKET: usize = 8;
/// How many of each bucket's places may be taken, on average, before the table must grow.
const LOAD: u64 = 7;
/// Buckets past the last home, into which keys may spill.
const SPILL: usize = 256;
/// Buckets that a worker moves at a time when the table grows.
const STRETCH: usize = 1 << 11;

pub struct Visited {
    heads: MmapMut,
    tails: MmapMut,
    homes: usize,
    tail: usize,
}

/// The table, for one length of tail.
#[derive(Clone, Copy)]
pub struct Buckets<'a, const TAIL: usize> {
    heads: &'a [[AtomicU64; BUCKET]],
    tails: &'a [[[AtomicU32; TAIL]; BUCKET]],
    /// Whether only one thread is adding keys, which spares the locked instruction.
    alone: bool,
}

fn sizes(keys: u64, tail: usize) -> (usize, [usize; 2]) {
    let homes = keys.div_ceil(LOAD) as usize;
    (
        homes,
        [size_of::<u64>(), tail * size_of::<u32>()].map(|bytes| (homes + SPILL) * BUCKET * bytes),
    )
}

impl Visited {
    /// A table with room for `keys` keys that have no tail.
    pub fn new(keys: u64) -> Self {
        let (homes, [heads, tails]) = sizes(keys, 0);
        Self {
            heads: zeroed_map(heads),
            tails: zeroed_map(tails),
            homes,
            tail: 0,
        }
    }

    pub fn bytes_for(keys: u64, tail: usize) -> u64 {
        sizes(keys, tail).1.iter().sum::<usize>() as u64
    }

    /// The most keys that any table may have room for, so that a bucket's number fits 32 bits.
    pub const MOST_KEYS: u64 = (u32::MAX as u64 - 2 * SPILL as u64) * LOAD;

    /// The most keys that may be added in all.
    pub fn capacity(&self) -> u64 {
        self.homes as u64 * LOAD
    }

    pub fn tail(&self) -> usize {
        self.tail
    }

    pub fn buckets<const TAIL: usize>(&self, alone: bool) -> Buckets<'_, TAIL> {
        assert_eq!(TAIL, self.tail);
        let count = self.homes + SPILL;
        // SAFETY: the maps are this large and aligned to a page, and while they are shared they
        // are only used through these atomics.
        unsafe {
            Buckets {
                heads: std::slice::from_raw_parts(self.heads.as_ptr().cast(), count),
                tails: std::slice::from_raw_parts(self.tails.as_ptr().cast(), count),
                alone,
            }
        }
    }

    /// Shows `visit` the world of each key.
    pub fn for_each(&self, unpacker: &Unpacker, visit: &mut dyn FnMut(&World)) {
        let all_heads: &[u64] = &cast_slice(&self.heads)[..(self.homes + SPILL) * BUCKET];
        let all_tails: &[u32] = if self.tail == 0 {
            &[]
        } else {
            cast_slice(&self.tails)
        };
        let (mut heads, mut tails, mut worlds) =
            (Vec::new(), Vec::new(), vec![World::default(); STRETCH]);
        for (first, stretch) in (0..).step_by(STRETCH).zip(all_heads.chunks(STRETCH)) {
            for (place, &head) in (first..).zip(stretch).filter(|it| *it.1 != 0) {
                heads.push(head);
                tails.extend_from_slice(&all_tails[place * self.tail..][..self.tail]);
            }
            unpacker.unpack(&heads, &tails, &mut worlds);
            worlds[..heads.len()].iter().for_each(&mut *visit);
            heads.clear();
            tails.clear();
        }
    }

    /// Gives every key a longer tail. No key moves, as a word with no bits adds nothing to a hash.
    pub fn widen(&mut self, tail: usize, threads: &Threads, workers: usize) {
        let mut tails = zeroed_map(sizes(self.capacity(), tail).1[1]);
        let heads: &[u64] = &cast_slice(&self.heads)[..(self.homes + SPILL) * BUCKET];
        let old: &[u32] = if self.tail == 0 {
            &[]
        } else {
            cast_slice(&self.tails)
        };
        let (old_tail, share) = (
            self.tail,
            heads.len().div_ceil(workers).max(2 * STRETCH * BUCKET),
        );
        let shares = cast_slice_mut(&mut tails)[..heads.len() * tail].chunks_mut(share * tail);
        let mut shares: Vec<_> = (0..).step_by(share).zip(shares).collect();
        threads.run_each(&mut shares, |(first, new)| {
            for (place, new) in (*first..).zip(new.chunks_exact_mut(tail)) {
                let mark = TAIL_MARK * u32::from(heads[place] != 0);
                for (word, new) in new.iter_mut().enumerate() {
                    *new = if word < old_tail {
                        old[place * old_tail + word]
                    } else {
                        mark
                    };
                }
            }
        });
        (self.tails, self.tail) = (tails, tail);
    }

    /// Makes room for `keys` keys, in place, so that no memory is held or touched twice.
    pub fn grow(&mut self, keys: u64, threads: &Threads, workers: usize) {
        let old_homes = self.homes;
        let (homes, [heads, tails]) = sizes(keys, self.tail);
        extend_map(&mut self.heads, heads);
        if self.tail != 0 {
            extend_map(&mut self.tails, tails);
        }
        self.homes = homes;
        with_tail!(self.tail, self.spread(old_homes, threads, workers));
    }

    /// Homes are in the order of the hash, so keys move up. Working down from the top, each wave
    /// is the buckets whose keys land above it, where all is settled.
    fn spread<const TAIL: usize>(&self, old_homes: usize, threads: &Threads, workers: usize) {
        let mut strays = Vec::new();
        let mut end = old_homes + SPILL;
        let moved = |bucket: usize, settled: usize| {
            let home = (bucket as u128 * self.homes as u128 / old_homes as u128) as usize;
            home.clamp(settled, self.homes + SPILL)
        };
        while end > 0 {
            let start = (end as u128 * old_homes as u128 / self.homes as u128) as usize;
            let start = if start < SPILL { 0 } else { start };
            let busy = workers.min((end - start) / (2 * STRETCH)).max(1);
            let (buckets, next) = (self.buckets::<TAIL>(busy == 1), AtomicUsize::new(start));
            let left = threads.run_each(&mut vec![(); busy], |()| {
                let mut strays = Vec::new();
                while let Some(first) =
                    Some(next.fetch_add(STRETCH, Ordering::Relaxed)).filter(|&first| first < end)
                {
                    let last = end.min(first + STRETCH);
                    buckets.move_up(
                        first..last,
                        moved(first, end)..moved(last, end),
                        &mut strays,
                    );
                }
                strays
            });
            strays.extend(left.into_iter().flatten());
            end = start;
        }
        let buckets = self.buckets::<TAIL>(true);
        for key in strays {
            buckets.insert(&key, buckets.home(&key));
        }
    }
}

impl<const TAIL: usize> Buckets<'_, TAIL> {
    #[inline(always)]
    pub fn home(self, key: &Key<TAIL>) -> usize {
        let tail = key.tail.iter().rev().fold(0, |sum: u64, word| {
            (sum ^ u64::from(word & !TAIL_MARK)).wrapping_mul(SCATTER)
        });
        let product = u128::from(key.head ^ tail) * u128::from(SCATTER);
        let hash = (product as u64 ^ (product >> 64) as u64).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        ((u128::from(hash) * (self.heads.len() - SPILL) as u128) >> 64) as usize
    }

    /// Starts loading a bucket.
    #[inline(always)]
    pub fn prefetch(self, bucket: usize) {
        prefetch_to_write(self.heads.as_ptr().wrapping_add(bucket));
        let tails = self.tails.as_ptr().wrapping_add(bucket).cast::<[u8; 64]>();
        (0..TAIL.div_ceil(2)).for_each(|line| prefetch_to_write(tails.wrapping_add(line)));
    }

    /// Whether a bucket has the key, and how many of its places are taken. If it is full and
    /// lacks the key, the next bucket must be asked.
    #[inline(always)]
    pub fn scan(self, bucket: usize, key: &Key<TAIL>) -> (bool, usize) {
        let Some(heads) = self.heads.get(bucket) else {
            exhausted()
        };
        let (matches, taken) = scan_line::<true>(heads, key.head);
        let mut seen = matches != 0;
        if TAIL != 0 {
            // Nearly always, either no head matches or the first one is the key's.
            let tail = &self.tails[bucket][matches.trailing_zeros() as usize % BUCKET];
            let is_first = tail.each_ref().map(|word| word.load(Ordering::Acquire)) == key.tail;
            if seen & !is_first {
                seen = self.holds(bucket, key);
            }
        }
        (seen, taken)
    }

    /// Adds a key that is known to be absent.
    #[inline(always)]
    fn insert(self, key: &Key<TAIL>, mut bucket: usize) {
        loop {
            match self.scan(bucket, key).1 {
                BUCKET => bucket += 1,
                taken if self.claim(bucket, taken, key) => return,
                _ => {}
            }
        }
    }

    #[cold]
    fn holds(self, bucket: usize, key: &Key<TAIL>) -> bool {
        self.heads[bucket]
            .iter()
            .zip(&self.tails[bucket])
            .any(|(head, tail)| {
                head.load(Ordering::Acquire) == key.head && tail.each_ref().map(written) == key.tail
            })
    }

    /// Puts a key in the first free place that a scan found, unless there was none, or it was taken
    /// since. Places fill in order, so if any was taken during or after the scan, this one was.
    #[inline(always)]
    pub fn claim(self, bucket: usize, place: usize, key: &Key<TAIL>) -> bool {
        let head = &self.heads[bucket][place % BUCKET];
        let is_claimed = if self.alone {
            let held = head.load(Ordering::Relaxed);
            head.store(
                select_unpredictable(held == 0, key.head, held),
                Ordering::Relaxed,
            );
            held == 0
        } else {
            head.compare_exchange(0, key.head, Ordering::AcqRel, Ordering::Acquire)
                .is_ok()
        };
        if TAIL == 0 || !is_claimed {
            return is_claimed;
        }
        for (word, &value) in self.tails[bucket][place % BUCKET].iter().zip(&key.tail) {
            word.store(value, Ordering::Release);
        }
        true
    }

    /// Empties buckets into `targets`, which are empty and which no other thread is using. Keys
    /// that have no place there go to `strays`.
    fn move_up(self, buckets: Range<usize>, targets: Range<usize>, strays: &mut Vec<Key<TAIL>>) {
        const AT_A_TIME: usize = 32;
        let mut keys = [Key::zeroed(); AT_A_TIME * BUCKET];
        let mut taken = vec![0u8; targets.len()];
        let (heads, tails) = (&self.heads[targets.clone()], &self.tails[targets.clone()]);
        let sources = self.heads[buckets.clone()].chunks(AT_A_TIME);
        for (old_heads, old_tails) in sources.zip(self.tails[buckets].chunks(AT_A_TIME)) {
            // With no branch on where a bucket's keys end, since none could be predicted.
            let mut count = 0;
            for (head, tail) in old_heads
                .as_flattened()
                .iter()
                .zip(old_tails.as_flattened())
            {
                let key = Key {
                    head: head.load(Ordering::Relaxed),
                    tail: tail.each_ref().map(|word| word.load(Ordering::Relaxed)),
                };
                keys[count % keys.len()] = key;
                count += (key.head >> 63) as usize;
                head.store(0, Ordering::Relaxed);
                tail.iter()
                    .for_each(|word| word.store(0, Ordering::Relaxed));
            }
            for key in &keys[..count] {
                let mut target = self.home(key).wrapping_sub(targets.start);
                while taken.get(target) == Some(&(BUCKET as u8)) {
                    target += 1;
                }
                let Some(taken) = taken.get_mut(target) else {
                    strays.push(*key);
                    continue;
                };
                let place = usize::from(*taken) % BUCKET;
                heads[target][place].store(key.head, Ordering::Relaxed);
                for (word, value) in tails[target][place].iter().zip(key.tail) {
                    word.store(value, Ordering::Relaxed);
                }
                *taken += 1;
            }
        }
    }
}

/// A word of a tail, which its writer stores just after claiming the place.
#[inline(always)]
fn written(word: &AtomicU32) -> u32 {
    loop {
        match word.load(Ordering::Acquire) {
            0 => std::thread::yield_now(),
            word => return word,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key<const TAIL: usize>(number: u64, last_word: u32) -> Key<TAIL> {
        let word = |position| TAIL_MARK | if position + 1 == TAIL { last_word } else { 0 };
        Key {
            head: 1 << 63 | number,
            tail: std::array::from_fn(word),
        }
    }

    fn contains<const TAIL: usize>(visited: &Visited, key: Key<TAIL>) -> bool {
        let buckets = visited.buckets::<TAIL>(true);
        let mut scans = (buckets.home(&key)..).map(|bucket| buckets.scan(bucket, &key));
        scans
            .find(|&(seen, taken)| seen || taken < BUCKET)
            .is_some_and(|(seen, _)| seen)
    }

    /// No search in the tests is large enough to grow on several threads, or to need every word.
    #[test]
    fn growing_and_widening_keep_exactly_the_keys_that_were_added() {
        const COUNT: u64 = 600_000;
        let (mut visited, threads) = (Visited::new(COUNT), Threads::new(3));
        let buckets = visited.buckets::<0>(true);
        for key in (0..COUNT).map(|number| key(number, 0)) {
            buckets.insert(&key, buckets.home(&key));
        }
        visited.grow(2 * COUNT, &threads, 3);
        visited.widen(1, &threads, 3);
        visited.widen(8, &threads, 3);
        let buckets = visited.buckets::<8>(true);
        for key in (0..COUNT).step_by(2).map(|number| key(number, 1)) {
            buckets.insert(&key, buckets.home(&key));
        }
        visited.grow(2 * COUNT + COUNT / 4, &threads, 3);
        for number in 0..COUNT + 1000 {
            assert_eq!(contains::<8>(&visited, key(number, 0)), number < COUNT);
            assert_eq!(
                contains::<8>(&visited, key(number, 1)),
                number < COUNT && number % 2 == 0
            );
        }
    }
}
