//! The two runs of a call, side by side. Places are addresses on the rising side.

use crate::WORD;
use crate::arena::{Arena, Block, DANGLING, Side};
use crate::process::Module;
use crate::types::Memory;

/// What a word that differs between the sides turns out to be.
pub enum Word {
    /// A block, and how far in.
    Pointer(usize, usize),
    Dangling,
    /// The sides point to different things, so the core went by an address.
    Divergent,
    Other,
}

/// Why a byte that is no part of a pointer differs between the sides.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Byte {
    /// It was never written.
    Junk,
    /// Only some of its bits were, as beside a bit-field.
    Mixed,
    /// It is what is left of a pointer, as in padding that was copied from the stack.
    Stale,
    /// It was worked out from an address, or from junk.
    Computed,
}

#[derive(Clone, Copy)]
pub struct Sides<'a> {
    pub arenas: &'a [Arena; 2],
    pub modules: &'a [Module],
}

impl<'a> Sides<'a> {
    pub fn blocks(self) -> &'a [Block] {
        &self.arenas[0].blocks
    }

    /// Whether both runs allocated and freed alike.
    pub fn agree(self) -> bool {
        let [rising, falling] = self
            .arenas
            .each_ref()
            .map(|it| it.blocks.iter().map(|it| (it.size, it.is_freed)));
        rising.eq(falling)
    }

    pub fn bytes(self, block: usize) -> [&'a [u8]; 2] {
        self.arenas.each_ref().map(|it| it.bytes_of(block))
    }

    /// The live block and the offset of a place.
    #[inline]
    pub fn locate(self, address: usize) -> Option<(usize, usize)> {
        let blocks = self.blocks();
        self.arenas[0]
            .locate(address)
            .filter(|&(block, offset)| !blocks[block].is_freed && offset <= blocks[block].size)
    }

    pub fn byte(self, block: usize, offset: usize) -> Byte {
        let bytes = self.bytes(block);
        let pair = |at: usize| bytes.map(|it| it.get(at).copied());
        // Each of these is the same in all pointers of a kind on one side.
        let (starts, danglings) = (
            self.arenas.each_ref().map(|it| it.blocks[0].start),
            Side::BOTH.map(Side::dangling),
        );
        let is_piece = |(addresses, at): ([usize; 2], usize)| {
            pair(offset / 4 * 4 + at % 4) == addresses.map(|it| Some(it.to_le_bytes()[at]))
        };
        match bytes.map(|it| it[offset]) {
            both if both == Side::BOTH.map(Side::junk) => Byte::Junk,
            _ if [(starts, 3), (starts, 5), (danglings, 2)]
                .into_iter()
                .any(is_piece) =>
            {
                Byte::Stale
            }
            [rising, falling] if falling & !rising == 0 => Byte::Mixed,
            _ => Byte::Computed,
        }
    }

    #[inline]
    pub fn classify(self, bytes: [&[u8]; 2]) -> Word {
        let [Some(rising), Some(falling)] =
            bytes.map(|it| it.first_chunk::<WORD>().map(|it| usize::from_ne_bytes(*it)))
        else {
            return Word::Other;
        };
        match (
            self.arenas[0].locate(rising),
            self.arenas[1].locate(falling),
        ) {
            (Some(a), Some(b)) if a == b && self.blocks()[a.0].is_freed => Word::Dangling,
            (Some(a), Some(b)) if a == b => Word::Pointer(a.0, a.1),
            (Some((_, 0)), Some((_, 0))) => Word::Divergent,
            (Some((_, 0)), None) if falling == 0 => Word::Divergent,
            (None, Some((_, 0))) if rising == 0 => Word::Divergent,
            _ if DANGLING.contains(&rising) && DANGLING.contains(&falling) => Word::Dangling,
            _ => Word::Other,
        }
    }
}

impl Memory for Sides<'_> {
    #[inline]
    fn rest(&self, address: usize) -> Option<&[u8]> {
        match self.locate(address) {
            Some((block, offset)) => Some(&self.bytes(block)[0][offset..]),
            None => self.modules.iter().find_map(|it| it.rest(address)),
        }
    }
}
