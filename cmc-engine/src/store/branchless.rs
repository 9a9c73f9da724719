//! A list that is filled with no branch on what it keeps.
//!
//! Whether a move is taken, or a state is new, cannot be predicted, and a wrong guess costs more
//! than the rest of the work on it. So each item is written, and counted only if it is kept.

use std::ops::{Deref, DerefMut};

use bytemuck::Zeroable;

pub struct BranchlessVec<T> {
    items: Vec<T>,
    len: usize,
}

/// Appends to a [`BranchlessVec`], with the length in a register.
pub struct Filler<'a, T> {
    items: &'a mut [T],
    pub len: usize,
    final_len: &'a mut usize,
}

impl<T> Default for BranchlessVec<T> {
    fn default() -> Self {
        Self {
            items: Vec::new(),
            len: 0,
        }
    }
}

impl<T: Copy + Zeroable> BranchlessVec<T> {
    pub fn clear(&mut self) {
        self.len = 0;
    }

    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    /// Adds items that hold any values, for the caller to write.
    #[inline(always)]
    pub fn grow(&mut self, count: usize) -> &mut [T] {
        self.fill(count).len += count;
        &mut self.items[self.len - count..self.len]
    }

    /// Makes room for `most` more items to be offered.
    #[inline(always)]
    pub fn fill(&mut self, most: usize) -> Filler<'_, T> {
        if self.items.len() < self.len + most {
            self.make_room(most);
        }
        Filler {
            items: &mut self.items,
            len: self.len,
            final_len: &mut self.len,
        }
    }

    #[cold]
    fn make_room(&mut self, most: usize) {
        self.items.resize(2 * (self.len + most), T::zeroed());
    }

    #[inline(always)]
    pub fn push(&mut self, item: T) {
        self.fill(1).offer(item, true);
    }
}

impl<T> Filler<'_, T> {
    #[inline(always)]
    pub fn offer(&mut self, item: T, keep: bool) {
        *self.next() = item;
        self.len += usize::from(keep);
    }

    /// Offers several items, and keeps the first few.
    #[inline(always)]
    pub fn offer_all<const COUNT: usize>(&mut self, items: [T; COUNT], keep: usize) {
        *self.items[self.len..]
            .first_chunk_mut()
            .expect("there is room") = items;
        self.len += keep;
    }

    /// The place of the next item, for writing it piece by piece.
    #[inline(always)]
    pub fn next(&mut self) -> &mut T {
        &mut self.items[self.len]
    }
}

impl<T> Drop for Filler<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        *self.final_len = self.len;
    }
}

impl<T> Deref for BranchlessVec<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.items[..self.len]
    }
}

impl<T> DerefMut for BranchlessVec<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.items[..self.len]
    }
}
