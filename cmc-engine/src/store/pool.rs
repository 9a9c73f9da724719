//! Rows that are written once, before their number is known to anyone else.

use std::cell::UnsafeCell;
use std::ptr;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use bytemuck::Zeroable;
use crossbeam_utils::CachePadded;

use super::{Paged, exhausted, prefetch_address};

pub struct Pool<T, const FIRST: u32 = 12> {
    rows: Paged<UnsafeCell<T>, FIRST>,
    /// How many have been handed out.
    len: CachePadded<AtomicU64>,
}

// SAFETY: no row is written while it can be read; see `push` and `row`.
unsafe impl<T: Sync, const FIRST: u32> Sync for Pool<T, FIRST> {}

impl<T: Copy + Zeroable, const FIRST: u32> Default for Pool<T, FIRST> {
    fn default() -> Self {
        Self::with_width(1)
    }
}

impl<T: Copy + Zeroable, const FIRST: u32> Pool<T, FIRST> {
    /// A pool whose rows have `width` elements.
    pub fn with_width(width: usize) -> Self {
        Self {
            rows: Paged::with_width(width),
            len: CachePadded::default(),
        }
    }

    /// A number above that of every row. If rows are pushed one at a time, it is their count.
    #[inline]
    pub fn len(&self) -> u32 {
        self.len.load(Ordering::Relaxed) as u32
    }

    /// Stores whole rows side by side, and returns the number of the first.
    #[inline]
    pub fn push(&self, rows: u32, elements: &[T]) -> u32 {
        assert_eq!(elements.len(), rows as usize * self.rows.width);
        let mut first = self.reserve(rows);
        while !Self::in_one_page(first, rows) {
            first = self.reserve(rows);
        }
        self.rows.prepare(first);
        let start = self.start(first, self.rows.width);
        // SAFETY: these rows lie in one page, and were handed to this call alone.
        unsafe { ptr::copy_nonoverlapping(elements.as_ptr(), start, elements.len()) };
        first
    }

    #[inline]
    fn reserve(&self, rows: u32) -> u32 {
        let first = self.len.fetch_add(rows.into(), Ordering::Relaxed);
        if first + u64::from(rows) >= u64::from(u32::MAX) {
            exhausted();
        }
        first as u32
    }

    /// A row that [`Self::push`] stored.
    #[inline(always)]
    pub fn row(&self, row: u32) -> &[T] {
        debug_assert!(row < self.len());
        // SAFETY: the page is mapped. `push` has returned, so the row never changes again.
        unsafe { std::slice::from_raw_parts(self.start(row, self.rows.width), self.rows.width) }
    }

    /// Elements that one call of [`Self::push`] stored, in a pool whose rows are single elements.
    #[inline(always)]
    pub fn run(&self, first: u32, len: u32) -> &[T] {
        debug_assert!(self.rows.width == 1 && first + len <= self.len());
        if len == 0 {
            return &[];
        }
        assert!(Self::in_one_page(first, len), "no such rows were stored");
        // SAFETY: `push` kept them in one page and has returned, so they never change again.
        unsafe { std::slice::from_raw_parts(self.start(first, 1), len as usize) }
    }

    /// Starts loading a row, which need not exist, of a pool whose rows are single elements.
    #[inline(always)]
    pub fn prefetch(&self, row: u32) {
        let (page, position) = self.rows.locate(row);
        prefetch_address(page.wrapping_add(position));
    }

    #[inline(always)]
    fn start(&self, row: u32, width: usize) -> *mut T {
        let (page, position) = self.rows.locate(row);
        assert!(!page.is_null(), "no such row was stored");
        page.cast::<T>().wrapping_add(position * width)
    }

    #[inline(always)]
    fn in_one_page(first: u32, rows: u32) -> bool {
        let (page, last) = (
            |row: u32| (row >> FIRST).leading_zeros(),
            first.saturating_add(rows.max(1) - 1),
        );
        rows <= 1 || last >> FIRST == 0 || page(first) == page(last)
    }
}

impl<const FIRST: u32> Pool<u32, FIRST> {
    /// A word that [`Self::push`] stored, and that may still change.
    ///
    /// # Safety
    ///
    /// The word must never be read in another way.
    #[inline(always)]
    pub(super) unsafe fn atomic(&self, row: u32) -> &AtomicU32 {
        // SAFETY: the word is mapped and aligned, and the caller vouches for the rest.
        unsafe { AtomicU32::from_ptr(self.start(row, 1)) }
    }
}
