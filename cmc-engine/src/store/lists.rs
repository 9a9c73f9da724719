//! Interns lists of any length. The empty list has id 0, and the other ids are not consecutive.

use std::marker::PhantomData;
use std::sync::atomic::AtomicU32;

use bytemuck::{Pod, cast_slice};
use smallvec::SmallVec;

use super::index::{Index, hash, same};
use super::records::fill_once;
use super::{Id, Pool};

/// Lists of `T`, whose size must be a multiple of four bytes.
pub struct Lists<I, T = u32> {
    /// Each list's length in words, its words, then its notes. Its id is where it starts.
    words: Pool<u32, 16>,
    index: Index,
    notes_for: fn(usize) -> usize,
    types: PhantomData<fn(T) -> I>,
}

impl<I: Id, T: Pod> Default for Lists<I, T> {
    fn default() -> Self {
        Self::with_notes(|_| 0)
    }
}

impl<I: Id, T: Pod> Lists<I, T> {
    /// Each list gets as many *notes* as `notes_for` says for its length. A note is a word that
    /// starts as 0. It lies beside its list, so reading it takes no further trip to memory.
    pub fn with_notes(notes_for: fn(usize) -> usize) -> Self {
        let lists = Self {
            words: Pool::default(),
            index: Index::default(),
            notes_for,
            types: PhantomData,
        };
        lists.store(&[]);
        lists
    }

    #[inline]
    pub fn intern(&self, items: &[T]) -> I {
        if items.is_empty() {
            return I::of(0);
        }
        let words = cast_slice(items);
        let matches = |number| same(self.words_of(I::of(number)), words);
        I::of((self.index).number(hash(words), matches, || self.store(items)))
    }

    /// Interns a list that always comes with this slot, and is the only list that does.
    #[inline]
    pub fn intern_inline(&self, slot: &AtomicU32, items: &[T]) -> I {
        I::of(fill_once(slot, || self.store(items)))
    }

    fn store(&self, items: &[T]) -> u32 {
        let words: &[u32] = cast_slice(items);
        let len = 1 + words.len() + (self.notes_for)(items.len());
        let mut stored = SmallVec::<[u32; 32]>::from_elem(0, len);
        stored[0] = words.len() as u32;
        stored[1..=words.len()].copy_from_slice(words);
        self.words.push(len as u32, &stored)
    }

    #[inline]
    fn words_of(&self, id: I) -> &[u32] {
        let len = self.words.run(id.number(), 1)[0];
        &self.words.run(id.number(), len + 1)[1..]
    }

    #[inline]
    pub fn get(&self, id: I) -> &[T] {
        cast_slice(self.words_of(id))
    }

    #[inline]
    pub fn prefetch(&self, id: I) {
        self.words.prefetch(id.number());
    }

    /// One of a list's notes.
    #[inline]
    pub fn note(&self, id: I, note: usize) -> &AtomicU32 {
        debug_assert!(note < (self.notes_for)(self.get(id).len()));
        let position = 1 + self.words_of(id).len() + note;
        // SAFETY: notes lie past the words that `get` gives.
        unsafe { self.words.atomic(id.number() + position as u32) }
    }

    /// How many there are, apart from those in inline slots.
    pub fn len(&self) -> u32 {
        self.index.len() + 1
    }
}
