//! The memory of one node during one call. Nothing is used twice, so every misuse leaves a mark.

use std::ffi::c_int;
use std::ops::Range;
use std::sync::LazyLock;

use crate::WORD;
use crate::process::Allocator;

/// The block that holds the state.
pub const ROOT: usize = 0;
/// The block that holds the words in which the node's statics differ from the baseline.
pub const STATICS: usize = 1;
/// The most bytes that one node may have allocated.
pub const HEAP_LIMIT: usize = 16 << 20;
const OVER_LIMIT: &str = "took its node's heap past the limit of 16 MiB";
/// Room for all that one call allocates, even if it frees that again.
const BYTES: usize = 256 << 20;
const LEAST_ALIGNMENT: usize = 16;
/// Bytes on each side of a block in which a stray write is noticed.
const REDZONE: usize = 16;
const DANGLING_BYTES: usize = 1 << 20;

/// One of the two runs of a call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    /// Its blocks go up from the start of its arena.
    Rising,
    /// Its blocks go down from the end.
    Falling,
}

impl Side {
    /// Both, in the order in which they run.
    pub const BOTH: [Self; 2] = [Self::Rising, Self::Falling];

    /// What fresh memory holds. The sides differ in each bit.
    pub fn junk(self) -> u8 {
        [0xff, 0x00][self as usize]
    }

    fn canary(self) -> u8 {
        [0xc5, 0x3a][self as usize]
    }

    /// What a pointer to a freed block is restored as, and what each word of a freed block holds.
    pub(crate) fn dangling(self) -> usize {
        DANGLING.start + [0x4_ddb0, 0x9_2240][self as usize]
    }
}

/// Addresses that cannot be read.
pub static DANGLING: LazyLock<Range<usize>> = LazyLock::new(|| {
    let start = map(0x1357_0000_0000, DANGLING_BYTES, libc::PROT_NONE).unwrap_or(0);
    start..start + DANGLING_BYTES
});

/// The address is asked for so that junk which comes from an address is the same on every run.
fn map(address: usize, len: usize, access: c_int) -> Option<usize> {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    // SAFETY: without `MAP_FIXED`, the address is only a wish.
    let start = unsafe { libc::mmap(address as *mut _, len, access, flags, -1, 0) };
    (start != libc::MAP_FAILED).then_some(start as usize)
}

/// All arenas of a side share one mapping, since only one call runs at a time.
static MAPS: LazyLock<Option<[usize; 2]>> = LazyLock::new(|| {
    let [rising, falling] = [0x2468_a000_0000, 0x3b5d_4000_0000]
        .map(|at| map(at, BYTES, libc::PROT_READ | libc::PROT_WRITE));
    Some([rising?, falling?])
});

#[derive(Clone, Copy)]
pub struct Block {
    pub start: usize,
    pub size: usize,
    pub alignment: usize,
    /// The code that allocated it, if that was in this call, or else 0.
    pub caller: usize,
    pub is_freed: bool,
}

impl Block {
    pub fn bytes<'a>(self) -> &'a mut [u8] {
        bytes(self.start, self.size)
    }
}

fn bytes<'a>(start: usize, len: usize) -> &'a mut [u8] {
    // SAFETY: callers name memory that is mapped, and only while no call runs.
    unsafe { std::slice::from_raw_parts_mut(start as *mut u8, len) }
}

pub struct Arena {
    pub side: Side,
    start: usize,
    unused: Range<usize>,
    /// In the order of their allocation, which is the same on both sides.
    pub blocks: Vec<Block>,
    live_bytes: usize,
    /// While the node is being saved, the address and length of the statics that it has changed.
    pub statics: (usize, usize),
}

impl Arena {
    pub fn new(side: Side) -> Option<Self> {
        let start = (*MAPS)?[side as usize];
        LazyLock::force(&DANGLING);
        Some(Self {
            side,
            start,
            unused: start..start,
            blocks: Vec::new(),
            live_bytes: 0,
            statics: (1, 0),
        })
    }

    pub fn clear(&mut self) {
        // A stray access just beyond the first block must still be in the mapping.
        self.unused = self.start + (1 << 16)..self.start + BYTES - (1 << 16);
        self.blocks.clear();
        self.live_bytes = 0;
    }

    /// The bytes of a block, while the node is being saved.
    #[inline]
    pub fn bytes_of<'a>(&self, block: usize) -> &'a [u8] {
        match block {
            STATICS => bytes(self.statics.0, self.statics.1),
            _ => self.blocks[block].bytes(),
        }
    }

    /// The block that an address points into or just past, and how far in that is. A pointer may
    /// have a tag in its low bits.
    #[inline]
    pub fn locate(&self, address: usize) -> Option<(usize, usize)> {
        if address.wrapping_sub(self.start) >= BYTES {
            return None;
        }
        let number = match self.side {
            Side::Rising => self
                .blocks
                .partition_point(|it| it.start <= address)
                .checked_sub(1)?,
            Side::Falling => self.blocks.partition_point(|it| it.start > address),
        };
        let block = self.blocks.get(number)?;
        (address - block.start < block.size + WORD).then_some((number, address - block.start))
    }

    /// What the call did to memory that was not its own, if anything.
    pub fn misuse(&self) -> Option<(String, usize)> {
        let (canaries, poison) = (
            [self.side.canary(); REDZONE],
            self.side.dangling().to_ne_bytes(),
        );
        self.blocks.iter().find_map(|&block| {
            let deed = if bytes(block.start + block.size, REDZONE) != canaries {
                "wrote past the end of"
            } else if bytes(block.start - REDZONE, REDZONE) != canaries {
                "wrote before the start of"
            } else if block.is_freed
                && block
                    .bytes()
                    .chunks(WORD)
                    .any(|it| *it != poison[..it.len()])
            {
                "made a use after free: it wrote to"
            } else {
                return None;
            };
            Some((
                format!("{deed} a block of {} bytes", block.size),
                block.caller,
            ))
        })
    }

    fn live_block(&self, address: usize) -> Result<usize, &'static str> {
        match self.locate(address) {
            Some((number @ 2.., 0)) if !self.blocks[number].is_freed => Ok(number),
            Some((2.., 0)) => Err("made a double free"),
            _ if DANGLING.contains(&address) => Err("made a double free"),
            _ => Err("freed a pointer that it did not get from malloc"),
        }
    }
}

impl Allocator for Arena {
    fn allocate(
        &mut self,
        size: usize,
        alignment: usize,
        caller: usize,
    ) -> Result<usize, &'static str> {
        let alignment = alignment
            .clamp(LEAST_ALIGNMENT, 1 << 16)
            .next_power_of_two();
        if size > HEAP_LIMIT.saturating_sub(self.live_bytes) {
            return Err(OVER_LIMIT);
        } else if size + alignment + 8 * REDZONE > self.unused.len() {
            return Err("allocated over 256 MiB in one call");
        }
        let start = match self.side {
            Side::Rising => (self.unused.start + REDZONE).next_multiple_of(alignment),
            // Uneven gaps, so that the sides differ in the low bits of addresses too.
            Side::Falling => {
                (self.unused.end - size - REDZONE * (1 + self.blocks.len() % 3)) / alignment
                    * alignment
            }
        };
        match self.side {
            Side::Rising => self.unused.start = start + size + REDZONE,
            Side::Falling => self.unused.end = start - REDZONE,
        }
        let block = Block {
            start,
            size,
            alignment,
            caller,
            is_freed: false,
        };
        bytes(start - REDZONE, REDZONE).fill(self.side.canary());
        bytes(start + size, REDZONE).fill(self.side.canary());
        block.bytes().fill(self.side.junk());
        self.blocks.push(block);
        self.live_bytes += size.max(LEAST_ALIGNMENT);
        Ok(start)
    }

    fn size_of(&self, block: usize) -> Result<usize, &'static str> {
        Ok(self.blocks[self.live_block(block)?].size)
    }

    fn free(&mut self, block: usize) -> Result<(), &'static str> {
        let (number, poison) = (self.live_block(block)?, self.side.dangling().to_ne_bytes());
        let block = &mut self.blocks[number];
        block.is_freed = true;
        (block.bytes().chunks_mut(WORD))
            .for_each(|word| word.copy_from_slice(&poison[..word.len()]));
        self.live_bytes -= block.size.max(LEAST_ALIGNMENT);
        Ok(())
    }
}
