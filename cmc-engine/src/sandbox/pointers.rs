//! Finds addresses in a state.
//!
//! The engine copies states from place to place, so a pointer in one would lead to another
//! node's bytes, or to an older state's.

use std::ops::Range;

use memchr::memmem::Finder;

const WORD: usize = size_of::<usize>();
const HALF: usize = WORD / 2;

/// Looks for pointers into one buffer, at any alignment.
pub struct Pointers {
    addresses: Range<usize>,
    /// For each upper half that such a pointer can have.
    finders: Vec<Finder<'static>>,
}

impl Pointers {
    /// A pointer just past the end counts too.
    pub fn to(buffer: &[u8]) -> Self {
        let start = buffer.as_ptr().addr();
        let addresses = start..start + buffer.len() + 1;
        let upper_halves = start >> (8 * HALF)..=addresses.end >> (8 * HALF);
        let finder = |half: usize| Finder::new(&half.to_le_bytes()[..HALF]).into_owned();
        Self {
            finders: upper_halves.map(finder).collect(),
            addresses,
        }
    }

    /// The offset of the first word that could be one.
    #[inline]
    pub fn find(&self, bytes: &[u8]) -> Option<usize> {
        let is_pointer = |&at: &usize| {
            let word = bytemuck::pod_read_unaligned(&bytes[at..at + WORD]);
            self.addresses.contains(&word)
        };
        let upper_halves = bytes.get(HALF..)?;
        let mut finders = self.finders.iter();
        finders.find_map(|finder| finder.find_iter(upper_halves).find(is_pointer))
    }
}
