//! Interns records, which are sequences of one length. Ids count up from 0.

use std::marker::PhantomData;
use std::sync::atomic::{AtomicU32, Ordering};

use super::index::{Index, hash, same};
use super::{Id, Pool, prefetch};

/// Up to about this many records, an index stays in the processor's cache.
const CACHED_RECORDS: u32 = 1 << 12;

pub struct Records<I = u32> {
    rows: Pool<u32>,
    index: Index,
    ids: PhantomData<fn() -> I>,
}

impl<I: Id> Records<I> {
    pub fn new(width: usize) -> Self {
        Self {
            rows: Pool::with_width(width),
            index: Index::default(),
            ids: PhantomData,
        }
    }

    #[inline(always)]
    pub fn intern(&self, words: &[u32]) -> I {
        self.intern_and(words, |_| ())
    }

    /// Calls `if_new` with a new id before any other thread can learn of it.
    #[inline(always)]
    pub fn intern_and(&self, words: &[u32], if_new: impl FnOnce(I)) -> I {
        let store = || {
            let number = self.rows.push(1, words);
            if_new(I::of(number));
            number
        };
        let matches = |number| self.is(I::of(number), words);
        I::of(self.index.number(hash(words), matches, store))
    }

    /// As [`Self::intern`], but the id of the first record to come with each *inline slot* is kept
    /// there and not in the index. Equal records must always come with the same slot.
    ///
    /// The slot belongs to a value in the record. Where nothing repeats, that value was just made,
    /// so its slot is in the processor's cache as no place in a large index would be.
    #[inline]
    pub fn intern_inline(&self, slot: &AtomicU32, words: &[u32]) -> I {
        match I::of(fill_once(slot, || self.rows.push(1, words))) {
            id if self.is(id, words) => id,
            _ => self.intern(words),
        }
    }

    /// Whether look-ups are worth starting early, with the two methods below.
    #[inline]
    pub fn is_large(&self) -> bool {
        self.rows.len() > CACHED_RECORDS
    }

    /// Starts loading the place in the index of the record with this [`hash`].
    #[inline]
    pub fn prefetch_place(&self, hash: u64) {
        self.index.prefetch(hash);
    }

    /// The likeliest id of the record with this [`hash`], whose words start loading.
    #[inline]
    pub fn guess(&self, hash: u64) -> Option<I> {
        let id = I::of(self.index.find(hash, |_| true)?);
        prefetch(self.get(id));
        Some(id)
    }

    /// Whether an id is that of a record.
    #[inline]
    pub fn is(&self, id: I, words: &[u32]) -> bool {
        same(self.get(id), words)
    }

    #[inline]
    pub fn get(&self, id: I) -> &[u32] {
        self.rows.row(id.number())
    }

    pub fn len(&self) -> u32 {
        self.rows.len()
    }

    /// The ids in use, oldest first. No thread may be adding any.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = I> + use<I> {
        (0..self.len()).map(I::of)
    }
}

/// The number that a slot holds. If it has none, one caller gets to `make` it.
#[inline]
pub(super) fn fill_once(slot: &AtomicU32, make: impl FnOnce() -> u32) -> u32 {
    const BEING_FILLED: u32 = u32::MAX;
    let claim = || slot.compare_exchange(0, BEING_FILLED, Ordering::Acquire, Ordering::Relaxed);
    loop {
        match slot.load(Ordering::Acquire) {
            0 if claim().is_ok() => {
                // Running out of numbers unwinds, and must not leave others waiting.
                let claimed = scopeguard::guard((), |()| slot.store(0, Ordering::Release));
                let number = make();
                scopeguard::ScopeGuard::into_inner(claimed);
                slot.store(number + 1, Ordering::Release);
                return number;
            }
            0 | BEING_FILLED => std::thread::yield_now(),
            filled => return filled - 1,
        }
    }
}
