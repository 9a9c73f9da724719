//! Interns byte strings of any length. Long ones share the pieces in which they are equal.

use std::ptr;
use std::sync::OnceLock;

use bytemuck::{cast_slice, cast_slice_mut};

use super::{Id, Records, Tree, exhausted};

/// Values of up to this many words are stored whole.
const WHOLE_WORDS: usize = 32;
/// A longer value is padded to one of this many sizes for each doubling.
const SIZES_PER_DOUBLING: usize = 8;
const SIZES: usize = WHOLE_WORDS + SIZES_PER_DOUBLING * u32::BITS as usize;

/// The position of a value's size among all sizes, and the words that it is padded to.
#[inline]
fn size_of_value(bytes: usize) -> (usize, usize) {
    let words = bytes.div_ceil(size_of::<u32>());
    if words <= WHOLE_WORDS {
        return (words, words);
    }
    let shift = (words / SIZES_PER_DOUBLING).ilog2() as usize;
    let steps = words.div_ceil(1 << shift);
    (
        WHOLE_WORDS + shift * SIZES_PER_DOUBLING + steps,
        steps << shift,
    )
}

pub struct Values<I> {
    /// Each value's length, and its number in the tree of its size.
    headers: Records<I>,
    trees: Box<[OnceLock<Box<Tree>>; SIZES]>,
}

/// One worker's room for values. It keeps the last one read, so that reading or interning a
/// similar one touches little.
#[derive(Default)]
pub struct ValueBuffer {
    last: Vec<u32>,
    /// The address of its tree, and its number there.
    holds: Option<(usize, u32)>,
    next: Vec<u32>,
}

impl ValueBuffer {
    #[inline]
    fn number_in(&self, tree: &Tree) -> Option<u32> {
        let (address, number) = self.holds?;
        (address == ptr::from_ref(tree).addr()).then_some(number)
    }
}

/// The values of one length that a worker has read lately, kept whole. The last one is not enough
/// for a reader that goes back and forth among the same few thousand.
pub struct RecentValues {
    buffer: ValueBuffer,
    /// For each slot, the number of its value plus one. Their count is a power of two.
    held: Vec<u32>,
    slots: Vec<u8>,
}

impl RecentValues {
    const BYTES: usize = 1 << 20;

    pub fn new(len: usize) -> Self {
        let is_in_pieces = len > WHOLE_WORDS * size_of::<u32>();
        let fit = Self::BYTES.checked_div(len).filter(|_| is_in_pieces);
        let slots = fit
            .and_then(usize::checked_ilog2)
            .map_or(0, |bits| 1 << bits);
        Self {
            buffer: ValueBuffer::default(),
            held: vec![0; slots],
            slots: vec![0; slots * len],
        }
    }

    #[inline]
    pub fn read<'a, I: Id>(&'a mut self, values: &'a Values<I>, id: I) -> &'a [u8] {
        let Some(len) = self.slots.len().checked_div(self.held.len()) else {
            return values.read(id, &mut self.buffer);
        };
        let slot = id.number() as usize & (self.held.len() - 1);
        let bytes = &mut self.slots[slot * len..][..len];
        if self.held[slot] != id.number() + 1 {
            bytes.copy_from_slice(values.read(id, &mut self.buffer));
            self.held[slot] = id.number() + 1;
        }
        bytes
    }
}

impl<I: Id> Default for Values<I> {
    fn default() -> Self {
        Self {
            headers: Records::new(2),
            trees: Box::new([const { OnceLock::new() }; SIZES]),
        }
    }
}

impl<I: Id> Values<I> {
    #[inline]
    fn tree(&self, bytes: usize) -> (&Tree, usize) {
        let (size, words) = size_of_value(bytes);
        let leaf = || {
            if words <= WHOLE_WORDS {
                words
            } else {
                Tree::leaf_for(words)
            }
        };
        (
            self.trees[size].get_or_init(|| Box::new(Tree::new(words, leaf()))),
            words,
        )
    }

    pub fn intern(&self, bytes: &[u8], buffer: &mut ValueBuffer) -> I {
        let len = u32::try_from(bytes.len()).unwrap_or_else(|_| exhausted());
        let (tree, words) = self.tree(bytes.len());
        buffer.next.resize(words, 0);
        let (value, padding) = cast_slice_mut(&mut buffer.next).split_at_mut(bytes.len());
        value.copy_from_slice(bytes);
        padding.fill(0);
        let like = buffer.number_in(tree).map(|last| (last, &buffer.last[..]));
        let number = tree.intern(&buffer.next, like);
        (self.headers).intern_inline(tree.inline_slot(number), &[len, number])
    }

    #[inline]
    pub fn read<'a>(&'a self, id: I, buffer: &'a mut ValueBuffer) -> &'a [u8] {
        let header = self.headers.get(id);
        let (len, number) = (header[0] as usize, header[1]);
        let (tree, words) = self.tree(len);
        let words = tree.whole(number).unwrap_or_else(|| {
            buffer.last.resize(words, 0);
            tree.read(number, buffer.number_in(tree), &mut buffer.last);
            buffer.holds = Some((ptr::from_ref(tree).addr(), number));
            &buffer.last
        });
        &cast_slice(words)[..len]
    }

    /// The table of their ids.
    pub fn all(&self) -> &Records<I> {
        &self.headers
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_of_any_length_keep_their_bytes_and_their_identity() {
        let (values, buffer) = (Values::<u32>::default(), &mut ValueBuffer::default());
        let lengths = (0..700).chain([4095, 4096, 4097, 1 << 20]);
        let value = |len, last: u8| Vec::from_iter((1..=len).map(|at| last * u8::from(at == len)));
        let all = Vec::from_iter(lengths.flat_map(|len| [value(len, 0), value(len + 1, 1)]));
        let ids = Vec::from_iter(all.iter().map(|value| values.intern(value, buffer)));
        for (value, &id) in all.iter().zip(&ids) {
            assert_eq!(values.intern(value, buffer), id);
            assert_eq!(values.read(id, buffer), value);
        }
    }
}
