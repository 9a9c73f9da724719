//! Numbers sequences of any length. The empty one is 0, and the rest are not consecutive.

use std::sync::atomic::AtomicU32;

use smallvec::SmallVec;

use super::Pool;
use super::index::{Index, hash, same};
use super::records::seated;

pub struct Lists {
    /// Each list's length, its words, then its notes. Its number is where it starts.
    words: Pool<u32, 16>,
    index: Index,
    notes_for: fn(usize) -> usize,
}

impl Default for Lists {
    fn default() -> Self {
        Self::with_notes(|_| 0)
    }
}

impl Lists {
    /// Each list gets as many notes as `notes_for` says for its length. A note starts as 0, and
    /// lies beside its list, so what is worked out from a list can be kept at no further trip to
    /// memory.
    pub fn with_notes(notes_for: fn(usize) -> usize) -> Self {
        let lists = Self {
            words: Pool::default(),
            index: Index::default(),
            notes_for,
        };
        lists.store(&[]);
        lists
    }

    #[inline]
    pub fn intern(&self, words: &[u32]) -> u32 {
        if words.is_empty() {
            return 0;
        }
        let matches = |number| same(self.get(number), words);
        self.index
            .number(hash(words), matches, || self.store(words))
    }

    /// Numbers a list that always comes with this `seat`, and is the only one that does.
    #[inline]
    pub fn intern_at(&self, seat: &AtomicU32, words: &[u32]) -> u32 {
        seated(seat, || self.store(words))
    }

    fn store(&self, words: &[u32]) -> u32 {
        let len = 1 + words.len() + (self.notes_for)(words.len());
        let mut stored = SmallVec::<[u32; 32]>::from_elem(0, len);
        stored[0] = words.len() as u32;
        stored[1..=words.len()].copy_from_slice(words);
        self.words.push(len as u32, &stored)
    }

    #[inline]
    pub fn get(&self, number: u32) -> &[u32] {
        let len = self.words.run(number, 1)[0];
        &self.words.run(number, len + 1)[1..]
    }

    #[inline]
    pub fn prefetch(&self, number: u32) {
        self.words.prefetch(number);
    }

    /// One of a list's notes.
    #[inline]
    pub fn note(&self, number: u32, note: usize) -> &AtomicU32 {
        let len = self.get(number).len();
        debug_assert!(note < (self.notes_for)(len));
        // SAFETY: notes lie past the words that `get` gives.
        unsafe { self.words.atomic(number + (1 + len + note) as u32) }
    }

    /// How many there are, apart from those that have a seat.
    pub fn len(&self) -> u32 {
        self.index.len() + 1
    }
}
