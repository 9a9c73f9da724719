//! Memory straight from the kernel, and advice about its use.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Range};
use std::ptr;
use std::sync::atomic::AtomicU64;

use bytemuck::Zeroable;
use memmap2::{Advice, MmapMut, MmapOptions, RemapOptions, UncheckedAdvice};

use crate::Limit;

const HUGE_PAGE: usize = 2 << 20;
/// Huge pages are asked for from this size up, where a part-used one wastes little.
const HUGE_FROM: usize = 2 * HUGE_PAGE;

/// Ends a search whose ids or address space have run out, as incomplete.
#[cold]
pub fn exhausted() -> ! {
    Limit::Memory.raise()
}

/// Maps zeroed memory, which costs nothing until it is touched.
pub fn small_pages(bytes: usize) -> MmapMut {
    MmapOptions::new()
        .len(bytes)
        .no_reserve_swap()
        .map_anon()
        .unwrap_or_else(|_| exhausted())
}

/// As [`small_pages`], but a large map gets huge pages, without which a random access to it
/// costs a second trip to memory for the page table.
pub fn zeroed_map(bytes: usize) -> MmapMut {
    let map = small_pages(rounded(bytes));
    advise(&map);
    map
}

/// Adds zeros to the end of a map, which may move. Its pages are kept, not copied.
pub fn extend_map(map: &mut MmapMut, bytes: usize) {
    // SAFETY: the map has no file whose end it could pass.
    unsafe { map.remap(rounded(bytes), RemapOptions::new().may_move(true)) }
        .unwrap_or_else(|_| exhausted());
    advise(map);
}

/// The kernel aligns a map for huge pages only if its size is a multiple of one.
fn rounded(bytes: usize) -> usize {
    if bytes >= HUGE_FROM {
        bytes.next_multiple_of(HUGE_PAGE)
    } else {
        bytes
    }
}

fn advise(map: &MmapMut) {
    if map.len() >= HUGE_FROM {
        // Only advice: a kernel without huge pages refuses, and all still works.
        let _ = map.advise(Advice::HugePage);
    }
}

/// Gives pages to part of a map ahead of their use. A page that is read before it is written is
/// first the kernel's page of zeros, and replacing that interrupts every other worker.
pub fn populate(map: &MmapMut, bytes: Range<usize>) {
    // Only advice: an older kernel refuses, and all still works.
    let _ = map.advise_range(Advice::PopulateWrite, bytes.start, bytes.len());
}

/// An array that starts as zeros, on huge pages if it is large.
pub struct Mapped<T> {
    map: MmapMut,
    len: usize,
    elements: PhantomData<T>,
}

impl<T: Zeroable> Mapped<T> {
    /// For an array of which all is likely to be used.
    pub fn new(len: usize) -> Self {
        let array = Self::sparse(len);
        populate(&array.map, 0..len * size_of::<T>());
        array
    }

    /// Takes memory only as it is written.
    pub fn sparse(len: usize) -> Self {
        Self {
            map: zeroed_map(len * size_of::<T>()),
            len,
            elements: PhantomData,
        }
    }
}

impl<const N: usize> Mapped<[AtomicU64; N]> {
    /// Gives the memory back. The words may read as zeros from then on.
    pub fn discard(&self) {
        // SAFETY: to an atomic, this is as another thread's store.
        let _ = unsafe { self.map.unchecked_advise(UncheckedAdvice::DontNeed) };
    }
}

impl<T> Deref for Mapped<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: the map is this large and aligned to a page, and zeros are a valid `T`.
        unsafe { std::slice::from_raw_parts(self.map.as_ptr().cast(), self.len) }
    }
}

impl<T> DerefMut for Mapped<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as above.
        unsafe { std::slice::from_raw_parts_mut(self.map.as_mut_ptr().cast(), self.len) }
    }
}

/// As [`prefetch_address`], and takes the line from other cores, so that a write need not wait.
#[inline(always)]
pub fn prefetch_to_write<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch accesses nothing, and a processor without this one ignores it.
    unsafe {
        std::arch::asm!("prefetchw [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch accesses nothing.
    unsafe {
        std::arch::asm!("prfm pstl1keep, [{}]", in(reg) address, options(nostack, readonly));
    }
    let _ = address;
}

/// Starts loading the cache line at an address, which need not be valid.
#[inline(always)]
pub fn prefetch_address<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of x86-64, and a prefetch accesses nothing.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch accesses nothing.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly));
    }
    let _ = address;
}

/// Starts loading the cache line that holds the start of `value`.
#[inline(always)]
pub fn prefetch<T: ?Sized>(value: &T) {
    prefetch_address(ptr::from_ref(value).cast::<u8>());
}
