//! Buffers for users' code, in which a stray access is noticed.

use memmap2::MmapMut;

use crate::store::{exhausted, zeroed_map};

/// Inaccessible bytes on each side. A multiple of every page size.
const FENCE: usize = 1 << 18;
/// Canaries before the fence, next to which the C library's `memcmp` is many times slower.
const GAP: usize = 64;
const ALIGNMENT: usize = 16;
const CANARY: u8 = 0xc5;
static CANARIES: [u8; 4096] = [CANARY; 4096];

pub type Block = [u64; 8];

/// Zeroed bytes between fences. The rest of their pages holds canaries.
pub struct Fenced {
    map: MmapMut,
    start: usize,
    len: usize,
}

impl Fenced {
    pub fn new(len: usize) -> Self {
        // SAFETY: no preconditions.
        let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
        let open = (len + GAP).next_multiple_of(page);
        // A type's alignment divides its size, so this is enough for any type of that size.
        let start = FENCE + open - GAP - len.next_multiple_of(ALIGNMENT);
        let map = zeroed_map(open + 2 * FENCE);
        let mut fenced = Self { map, start, len };
        fenced.protect(0, FENCE, libc::PROT_NONE);
        fenced.protect(FENCE + open, FENCE, libc::PROT_NONE);
        fenced.lay_canaries();
        fenced
    }

    fn protect(&mut self, at: usize, len: usize, access: i32) {
        // SAFETY: the pages are part of our own map, and no method touches a fence.
        if unsafe { libc::mprotect(self.map.as_mut_ptr().add(at).cast(), len, access) } != 0 {
            exhausted();
        }
    }

    /// Makes any write a fault. [`Self::bytes_mut`] must not be used afterwards.
    pub fn freeze(&mut self) {
        self.protect(FENCE, self.map.len() - 2 * FENCE, libc::PROT_READ);
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.map[self.start..][..self.len]
    }

    #[inline]
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.map[self.start..][..self.len]
    }

    /// The bytes as whole blocks, the last of which may end in canaries.
    #[inline]
    pub fn blocks_mut(&mut self) -> &mut [Block] {
        let len = self.len.next_multiple_of(size_of::<Block>());
        bytemuck::cast_slice_mut(&mut self.map[self.start..][..len])
    }

    /// Whether an address is in the buffer or its fences.
    pub fn is_near(&self, address: usize) -> bool {
        address.wrapping_sub(self.map.as_ptr() as usize) < self.map.len()
    }

    fn lay_canaries(&mut self) {
        let end = self.map.len() - FENCE;
        self.map[FENCE..self.start].fill(CANARY);
        self.map[self.start + self.len..end].fill(CANARY);
    }

    /// Whether anything was written beside the buffer. Mends the damage.
    pub fn take_damage(&mut self) -> bool {
        let before = &self.map[FENCE..self.start];
        let after = &self.map[self.start + self.len..self.map.len() - FENCE];
        let whole = |part: &[u8]| part == &CANARIES[..part.len()];
        let damaged = !(before.chunks(CANARIES.len()).all(whole) && whole(after));
        if damaged {
            self.lay_canaries();
        }
        damaged
    }
}
