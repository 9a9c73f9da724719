//! Buffers for users' code, in which a stray access is noticed.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;

use memmap2::MmapMut;
use rustix::fs::{MemfdFlags, memfd_create};

use crate::store::{exhausted, small_pages};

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
        let map = small_pages(open + 2 * FENCE);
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

    /// Two buffers over the same memory, of which the second cannot be written.
    pub fn with_read_only_alias(len: usize) -> io::Result<[Self; 2]> {
        let mut pair = [Self::new(len), Self::new(len)];
        let open = pair[0].map.len() - 2 * FENCE;
        let file = File::from(memfd_create(c"cmc-world", MemfdFlags::CLOEXEC)?);
        file.set_len(open as u64)?;
        let accesses = [libc::PROT_READ | libc::PROT_WRITE, libc::PROT_READ];
        for (buffer, access) in pair.iter_mut().zip(accesses) {
            let flags = libc::MAP_SHARED | libc::MAP_FIXED;
            // SAFETY: it replaces pages of our own map, which is unmapped as a whole.
            let mapped = unsafe {
                let at = buffer.map.as_mut_ptr().add(FENCE).cast();
                libc::mmap(at, open, access, flags, file.as_raw_fd(), 0)
            };
            if mapped == libc::MAP_FAILED {
                return Err(io::Error::last_os_error());
            }
        }
        Ok(pair)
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

    /// The first byte, for users' code.
    #[inline]
    pub fn as_ptr(&self) -> *const u8 {
        self.map.as_ptr().wrapping_add(self.start)
    }

    /// Whether an address is in the buffer itself.
    pub fn contains(&self, address: usize) -> bool {
        address.wrapping_sub(self.as_ptr().addr()) < self.len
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
