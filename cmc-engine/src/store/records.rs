//! Gives each different sequence of one length a small number, counting from 0.

use std::sync::atomic::{AtomicU32, Ordering};

use super::index::{Index, hash, same};
use super::{Pool, prefetch};

/// Up to about this many sequences, an index stays in the cache.
const CACHED_RECORDS: u32 = 1 << 12;

pub struct Records {
    rows: Pool<u32>,
    index: Index,
}

impl Records {
    pub fn new(width: usize) -> Self {
        Self {
            rows: Pool::with_width(width),
            index: Index::default(),
        }
    }

    #[inline(always)]
    pub fn intern(&self, words: &[u32]) -> u32 {
        self.intern_and(words, |_| ())
    }

    /// Calls `if_new` with a new number before any other thread can learn of it.
    #[inline(always)]
    pub fn intern_and(&self, words: &[u32], if_new: impl FnOnce(u32)) -> u32 {
        let store = || {
            let number = self.rows.push(1, words);
            if_new(number);
            number
        };
        self.index
            .number(hash(words), |number| same(self.get(number), words), store)
    }

    /// As [`Self::intern`], but the first sequence to come with each `seat` is kept there and
    /// not in the index. Equal sequences must always come with the same seat.
    ///
    /// Where nothing repeats, the seat belongs to a value that was just made. It is then in the
    /// cache, as no place in a large index would be, and takes a third of the memory.
    #[inline]
    pub fn intern_at(&self, seat: &AtomicU32, words: &[u32]) -> u32 {
        match seated(seat, || self.rows.push(1, words)) {
            number if same(self.get(number), words) => number,
            _ => self.intern(words),
        }
    }

    /// Whether look-ups are worth starting early, with the two methods below.
    #[inline]
    pub fn is_large(&self) -> bool {
        self.rows.bound() > CACHED_RECORDS
    }

    /// Starts loading the place in the index of the sequence with this [`hash`].
    #[inline]
    pub fn prefetch_place(&self, hash: u64) {
        self.index.prefetch(hash);
    }

    /// The likeliest number of the sequence with this [`hash`], whose words start loading.
    #[inline]
    pub fn guess(&self, hash: u64) -> Option<u32> {
        self.index
            .find(hash, |_| true)
            .inspect(|&number| prefetch(self.get(number)))
    }

    /// Whether a number is that of a sequence.
    #[inline]
    pub fn is(&self, number: u32, words: &[u32]) -> bool {
        same(self.get(number), words)
    }

    #[inline]
    pub fn get(&self, number: u32) -> &[u32] {
        self.rows.row(number)
    }

    /// About how many there are.
    pub fn bound(&self) -> u32 {
        self.rows.bound()
    }

    /// How many there are. No thread may be adding any.
    pub fn len(&self) -> u32 {
        let filled = self.rows.filled();
        filled.iter().map(|rows| rows.end - rows.start).sum()
    }

    /// The numbers in use, oldest first, or nearly. No thread may be adding any.
    pub fn numbers(&self) -> impl DoubleEndedIterator<Item = u32> + use<> {
        self.rows.filled().into_iter().flatten()
    }
}

/// The number that a seat holds. If it has none, one caller gets to `make` it.
#[inline]
pub(super) fn seated(seat: &AtomicU32, make: impl FnOnce() -> u32) -> u32 {
    const BEING_TAKEN: u32 = u32::MAX;
    loop {
        match seat.load(Ordering::Acquire) {
            0 if seat
                .compare_exchange(0, BEING_TAKEN, Ordering::Acquire, Ordering::Relaxed)
                .is_ok() =>
            {
                // Running out of numbers unwinds, and must not leave others waiting.
                let taken = scopeguard::guard((), |()| seat.store(0, Ordering::Release));
                let number = make();
                scopeguard::ScopeGuard::into_inner(taken);
                seat.store(number + 1, Ordering::Release);
                return number;
            }
            0 | BEING_TAKEN => std::thread::yield_now(),
            taken => return taken - 1,
        }
    }
}
