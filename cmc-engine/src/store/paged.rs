//! Arrays that grow without moving, so that one thread can read while another appends.

use std::marker::PhantomData;
use std::ops::Range;
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicPtr, AtomicU32, Ordering};

use bytemuck::Zeroable;
use memmap2::MmapMut;
use parking_lot::Mutex;

use super::memory::populate;
use super::{small_pages, zeroed_map};

/// The least and the most that is populated ahead of its use.
const BYTES_AHEAD: Range<usize> = 1 << 12..1 << 16;

/// 2^32 rows that all start as zeros. The first page has `2^FIRST` rows, which are the quickest
/// to reach, and each later page as many as all before it. A page is mapped when first written.
pub struct Paged<T, const FIRST: u32 = 12> {
    pub(super) width: usize,
    /// No row from here on has been written.
    ready: AtomicU32,
    /// The same, but within the first page.
    ready_in_first: AtomicU32,
    /// The first, then the others by the position of the top bit of their rows.
    pages: [AtomicPtr<T>; 32],
    /// Each with the number of its first row.
    maps: Mutex<Vec<(u32, MmapMut)>>,
    rows: PhantomData<T>,
}

impl<T: Zeroable, const FIRST: u32> Default for Paged<T, FIRST> {
    fn default() -> Self {
        Self::with_width(1)
    }
}

impl<T: Zeroable, const FIRST: u32> Paged<T, FIRST> {
    pub(super) fn with_width(width: usize) -> Self {
        Self {
            width,
            ready: AtomicU32::new(0),
            ready_in_first: AtomicU32::new(0),
            pages: [const { AtomicPtr::new(ptr::null_mut()) }; 32],
            maps: Mutex::default(),
            rows: PhantomData,
        }
    }

    /// A row's page, which is null if it was never written, and its position there.
    #[inline(always)]
    pub(super) fn locate(&self, row: u32) -> (*mut T, usize) {
        if row >> FIRST == 0 {
            return (self.pages[0].load(Ordering::Acquire), row as usize);
        }
        std::hint::cold_path();
        let page = row.ilog2() as usize;
        let start = self.pages[page].load(Ordering::Acquire);
        (start, (row ^ 1 << page) as usize)
    }

    /// A row of one element, if it is among the quickest to reach.
    #[inline(always)]
    fn in_first_page(&self, row: u32) -> Option<&T> {
        (row < self.ready_in_first.load(Ordering::Acquire)).then(|| {
            // SAFETY: the page was mapped before that was raised, and stays while `self` lives.
            // It has room for the row, and zeros are a valid `T`.
            unsafe {
                NonNull::new_unchecked(self.pages[0].load(Ordering::Relaxed))
                    .add(row as usize)
                    .as_ref()
            }
        })
    }

    /// Lets a row be written.
    #[inline]
    pub(super) fn prepare(&self, row: u32) {
        if row >= self.ready.load(Ordering::Relaxed) || self.locate(row).0.is_null() {
            let ahead =
                (row as usize / 4 * self.row_bytes()).clamp(BYTES_AHEAD.start, BYTES_AHEAD.end);
            self.make_ready(row..row.saturating_add(ahead.div_ceil(self.row_bytes()) as u32));
        }
    }

    fn row_bytes(&self) -> usize {
        self.width.max(1) * size_of::<T>()
    }

    /// Maps the page of the first of some rows, and populates those that lie in it.
    #[cold]
    pub fn make_ready(&self, rows: Range<u32>) {
        let (page, first, len) = match rows.start >> FIRST {
            0 => (0, 0, 1 << FIRST),
            _ => (
                rows.start.ilog2(),
                1 << rows.start.ilog2(),
                1u32 << rows.start.ilog2(),
            ),
        };
        let bytes = |rows: u32| rows as usize * self.row_bytes();
        let mut maps = self.maps.lock();
        let mapped = maps.iter().position(|map| map.0 == first);
        let position = mapped.unwrap_or_else(|| {
            // Most searches use little of the first page.
            let mut map = if page == 0 {
                small_pages(bytes(len))
            } else {
                zeroed_map(bytes(len))
            };
            self.pages[page as usize].store(map.as_mut_ptr().cast(), Ordering::Release);
            maps.push((first, map));
            maps.len() - 1
        });
        let end = (rows.end - first).min(len);
        populate(&maps[position].1, bytes(rows.start - first)..bytes(end));
        // The lock keeps other writers out. ThreadSanitizer would not see a `fetch_max`.
        let raise = |mark: &AtomicU32, to: u32| {
            mark.store(mark.load(Ordering::Relaxed).max(to), Ordering::Release);
        };
        raise(&self.ready, first.saturating_add(end));
        if page == 0 {
            raise(&self.ready_in_first, end);
        }
    }

    /// One element of a table whose rows are single elements.
    #[inline(always)]
    pub fn at(&self, row: u32) -> &T {
        self.in_first_page(row).unwrap_or_else(|| {
            self.prepare(row);
            self.elsewhere(row).expect("the row was prepared")
        })
    }

    /// As [`Self::at`], unless the row is known to be all zeros. It makes no call, so a loop
    /// around it keeps its registers. It may overlook what another thread has just written.
    #[inline(always)]
    pub fn peek(&self, row: u32) -> Option<&T> {
        self.in_first_page(row).or_else(|| {
            std::hint::cold_path();
            self.elsewhere(row)
                .filter(|_| row < self.ready.load(Ordering::Relaxed))
        })
    }

    #[inline(always)]
    fn elsewhere(&self, row: u32) -> Option<&T> {
        let (page, position) = self.locate(row);
        // SAFETY: a page stays mapped while `self` lives, has room for the position, and zeros
        // are a valid `T`.
        (!page.is_null()).then(|| unsafe { &*page.add(position) })
    }
}
