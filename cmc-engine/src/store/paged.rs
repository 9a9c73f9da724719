//! Arrays that grow without moving, so that one thread can read while another appends.

use std::ops::Range;
use std::ptr;
use std::sync::atomic::{AtomicPtr, AtomicU32, Ordering};

use bytemuck::Zeroable;
use memmap2::MmapMut;
use parking_lot::Mutex;

use super::memory::populate;
use super::{small_pages, zeroed_map};

const LEAST_PAGE: usize = 1 << 12;
/// The most that is populated ahead of its use.
const READY_BYTES: usize = 1 << 16;

/// 2^32 rows that all start as zeros. The first page has `2^FIRST` rows, which are the quickest
/// to reach, and each later page as many as all before it.
pub struct Paged<T, const FIRST: u32 = 12> {
    pub(super) width: usize,
    first: *mut T,
    /// No row from here on has been written.
    ready: AtomicU32,
    /// The same, but within the first page.
    ready_in_first: AtomicU32,
    /// By the position of the top bit of their rows.
    later: [AtomicPtr<T>; 32],
    /// Each with the number of its first row.
    maps: Mutex<Vec<(u32, MmapMut)>>,
}

// SAFETY: it owns its rows, and lends them only by shared reference.
unsafe impl<T: Send, const FIRST: u32> Send for Paged<T, FIRST> {}
// SAFETY: as above.
unsafe impl<T: Sync, const FIRST: u32> Sync for Paged<T, FIRST> {}

impl<T: Zeroable, const FIRST: u32> Default for Paged<T, FIRST> {
    fn default() -> Self {
        Self::with_width(1)
    }
}

impl<T: Zeroable, const FIRST: u32> Paged<T, FIRST> {
    pub(super) fn with_width(width: usize) -> Self {
        // Most searches use little of the first page.
        let mut first = small_pages((width.max(1) * size_of::<T>()) << FIRST);
        Self {
            width,
            first: first.as_mut_ptr().cast(),
            ready: AtomicU32::new(0),
            ready_in_first: AtomicU32::new(0),
            later: [const { AtomicPtr::new(ptr::null_mut()) }; 32],
            maps: Mutex::new(vec![(0, first)]),
        }
    }

    /// A row's page, which is null if it was never used, and its position there.
    #[inline(always)]
    pub(super) fn locate(&self, row: u32) -> (*mut T, usize) {
        if row >> FIRST == 0 {
            return (self.first, row as usize);
        }
        std::hint::cold_path();
        let page = row.ilog2() as usize;
        (
            self.later[page].load(Ordering::Acquire),
            (row ^ 1 << page) as usize,
        )
    }

    /// As [`Self::locate`], for a row that may be written. The page is never null.
    #[inline(always)]
    pub(super) fn locate_to_write(&self, row: u32) -> (*mut T, usize) {
        if row < self.ready_in_first.load(Ordering::Relaxed) {
            return (self.first, row as usize);
        }
        if row >= self.ready.load(Ordering::Relaxed) || self.locate(row).0.is_null() {
            let row_bytes = self.width.max(1) * size_of::<T>();
            let ahead = (row as usize / 4).min(READY_BYTES / row_bytes) + LEAST_PAGE / row_bytes;
            self.make_ready(row..row.saturating_add(1 + ahead as u32));
        }
        self.locate(row)
    }

    /// Maps the page of the first of some rows, and populates those that lie in it.
    #[cold]
    pub fn make_ready(&self, rows: Range<u32>) {
        let row_bytes = self.width.max(1) * size_of::<T>();
        let (first, len) = match rows.start >> FIRST {
            0 => (0, 1 << FIRST),
            _ => (1 << rows.start.ilog2(), 1u32 << rows.start.ilog2()),
        };
        let mut maps = self.maps.lock();
        let position = maps
            .iter()
            .position(|map| map.0 == first)
            .unwrap_or_else(|| {
                let mut map = zeroed_map(len as usize * row_bytes);
                self.later[first.ilog2() as usize]
                    .store(map.as_mut_ptr().cast(), Ordering::Release);
                maps.push((first, map));
                maps.len() - 1
            });
        let end = (rows.end - first).min(len);
        let bytes = (rows.start - first) as usize * row_bytes..end as usize * row_bytes;
        populate(&maps[position].1, bytes);
        let ready = first.saturating_add(end);
        self.ready.fetch_max(ready, Ordering::Relaxed);
        self.ready_in_first
            .fetch_max(ready.min(1 << FIRST), Ordering::Relaxed);
    }

    /// One element of a table whose rows are single elements.
    #[inline(always)]
    pub fn at(&self, row: u32) -> &T {
        let (page, position) = self.locate_to_write(row);
        // SAFETY: the page is mapped while `self` lives, has room for the position, and zeros
        // are a valid `T`.
        unsafe { &*page.add(position) }
    }

    /// As [`Self::at`], unless the row is known to be all zeros. It makes no call, so a loop
    /// around it keeps its registers. It may overlook what another thread has just written.
    #[inline(always)]
    pub fn peek(&self, row: u32) -> Option<&T> {
        if row < self.ready_in_first.load(Ordering::Relaxed) {
            // SAFETY: as above.
            return Some(unsafe { &*self.first.add(row as usize) });
        }
        std::hint::cold_path();
        let (page, position) = self.locate(row);
        // SAFETY: as above.
        (row < self.ready.load(Ordering::Relaxed) && !page.is_null())
            .then(|| unsafe { &*page.add(position) })
    }
}
