//! Rows that are written once, before their number is known to anyone else.

use std::cell::UnsafeCell;

use std::ops::Range;
use std::ptr;

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use bytemuck::Zeroable;
use crossbeam_utils::CachePadded;

use super::{Paged, PerLane, exhausted, prefetch_address};

/// A lease that a thread is using.
const IN_USE: u64 = u64::MAX;
const LONGEST_LEASE: u64 = 512;

/// Each lane leases rows by the block, so that workers seldom write to the same cache line.
pub struct Pool<T, const FIRST: u32 = 12> {
    rows: Paged<UnsafeCell<T>, FIRST>,
    leased: CachePadded<AtomicU64>,
    /// For each lane, the next free row in the low half, and the end of its block in the high one.
    leases: PerLane<AtomicU64>,
}

// SAFETY: no row is written while it can be read; see `push` and `row`.
unsafe impl<T: Sync, const FIRST: u32> Sync for Pool<T, FIRST> {}

impl<T: Copy + Zeroable, const FIRST: u32> Default for Pool<T, FIRST> {
    fn default() -> Self {
        Self::with_width(1)
    }
}

fn unused(lease: u64) -> Range<u32> {
    lease as u32..(lease >> 32) as u32
}

impl<T: Copy + Zeroable, const FIRST: u32> Pool<T, FIRST> {
    /// A pool whose rows have `width` elements.
    pub fn with_width(width: usize) -> Self {
        Self {
            rows: Paged::with_width(width),
            leased: CachePadded::default(),
            leases: PerLane::default(),
        }
    }

    /// A number above that of every row.
    #[inline]
    pub fn bound(&self) -> u32 {
        self.leased.load(Ordering::Relaxed) as u32
    }

    /// The rows of a pool to which they were pushed one at a time. No thread may be adding any.
    pub fn filled(&self) -> Vec<Range<u32>> {
        let leases = self.leases.all();
        let mut gaps: Vec<_> = leases
            .map(|lease| unused(lease.load(Ordering::Relaxed)))
            .filter(|gap| !gap.is_empty())
            .chain(std::iter::once(self.bound()..self.bound()))
            .collect();
        gaps.sort_by_key(|gap| gap.start);
        let mut start = 0;
        gaps.into_iter()
            .map(|gap| std::mem::replace(&mut start, gap.end)..gap.start)
            .collect()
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
        let lease = self.leases.own();
        let mut free = match lease.swap(IN_USE, Ordering::Relaxed) {
            IN_USE => return self.lease(rows.into()).start,
            lease => unused(lease),
        };
        if free.end - free.start < rows {
            // Small tables stay dense, as their numbers take bits of every state.
            let spare = u64::from(self.bound() >> 8).min(LONGEST_LEASE);
            free = self.lease(u64::from(rows) + spare * u64::from(rows.min(16)));
        }
        lease.store(
            u64::from(free.end) << 32 | u64::from(free.start + rows),
            Ordering::Relaxed,
        );
        free.start
    }

    #[cold]
    fn lease(&self, rows: u64) -> Range<u32> {
        let first = self.leased.fetch_add(rows, Ordering::Relaxed);
        if first + rows >= u64::from(u32::MAX) {
            exhausted();
        }
        first as u32..(first + rows) as u32
    }

    /// A row that [`Self::push`] stored.
    #[inline(always)]
    pub fn row(&self, row: u32) -> &[T] {
        debug_assert!(row < self.bound());
        // SAFETY: `push` has returned, so the row never changes again.
        unsafe { std::slice::from_raw_parts(self.start(row, self.rows.width), self.rows.width) }
    }

    /// Elements that one call of [`Self::push`] stored, in a pool whose rows are single elements.
    #[inline(always)]
    pub fn run(&self, first: u32, len: u32) -> &[T] {
        debug_assert!(
            self.rows.width == 1 && Self::in_one_page(first, len) && first + len <= self.bound()
        );
        if len == 0 {
            return &[];
        }
        // SAFETY: `push` kept them in one page and has returned, so they never change again.
        unsafe { std::slice::from_raw_parts(self.start(first, 1), len as usize) }
    }

    /// Starts loading a row, which need not exist, of a pool whose rows are single elements.
    #[inline(always)]
    pub fn prefetch(&self, row: u32) {
        prefetch_address(self.start(row, 1));
    }

    #[inline(always)]
    fn start(&self, row: u32, width: usize) -> *mut T {
        let (page, position) = self.rows.locate(row);
        page.cast::<T>().wrapping_add(position * width)
    }

    fn in_one_page(first: u32, rows: u32) -> bool {
        let page = |row: u32| (row >> FIRST).leading_zeros();
        rows <= 1 || page(first) == page(first + rows - 1)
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::take_lane;

    #[test]
    fn the_filled_rows_are_those_that_threads_pushed() {
        let pool = Pool::<u32>::default();
        let push_many = |worker| {
            take_lane(worker);
            (0..20_001).map(|_| pool.push(1, &[7])).collect::<Vec<_>>()
        };
        let mut pushed: Vec<_> = std::thread::scope(|scope| {
            let threads = [0, 1, 1, 2].map(|worker| scope.spawn(move || push_many(worker)));
            threads.map(|thread| thread.join().unwrap()).concat()
        });
        pushed.sort_unstable();
        let filled: Vec<_> = pool.filled().into_iter().flatten().collect();
        assert_eq!(filled, pushed);
    }
}
