//! Interns large values exactly, while storing only the pieces in which they differ.
//!
//! This is the tree compression of Laarman, van de Pol and Weber ("Parallel Recursive State
//! Compression for Free", 2011), with eight children to a node in place of two.

use std::ops::Range;
use std::sync::atomic::AtomicU32;

use super::{Paged, Records};

/// The most pieces that one level splits into.
const MAX_PIECES: usize = 8;

/// Numbers sequences of one length, as a tree whose equal subtrees are stored once.
pub struct Tree {
    /// Absent in a leaf, whose records are the words themselves.
    parts: Option<Pieces>,
    records: Records,
    /// One for each record; see [`Records::intern_inline`].
    inline_slots: Paged<AtomicU32>,
}

impl Tree {
    /// A leaf size that keeps both the leaves and their number small.
    pub fn leaf_for(words: usize) -> usize {
        words.div_ceil(MAX_PIECES).clamp(2, 8).max(words / 512)
    }

    /// A tree for `words` words, which is one leaf if there are at most `leaf` of them.
    pub fn new(words: usize, leaf: usize) -> Self {
        let parts = (words > leaf).then(|| Pieces::new(words, leaf));
        let records = Records::new(parts.as_ref().map_or(words, Pieces::len));
        Self {
            parts,
            records,
            inline_slots: Paged::default(),
        }
    }

    /// Numbers `words`. Only what differs from `like`, a number with its words, is looked up.
    #[inline]
    pub fn intern(&self, words: &[u32], like: Option<(u32, &[u32])>) -> u32 {
        let Some(parts) = &self.parts else {
            return self.records.intern(words);
        };
        let mut numbers = [0; MAX_PIECES];
        let like = like.map(|(number, old)| (self.records.get(number), old));
        parts.intern(words, like, &mut numbers);
        let numbers = &numbers[..parts.len()];
        // The highest number is the likeliest to be new.
        let (part, &newest) = numbers
            .iter()
            .enumerate()
            .max_by_key(|part| part.1)
            .expect("there are parts");
        self.records
            .intern_inline(parts.pieces[part].1.inline_slot(newest), numbers)
    }

    /// The words that a number stands for, if they are stored in one piece.
    #[inline]
    pub fn whole(&self, number: u32) -> Option<&[u32]> {
        self.parts.is_none().then(|| self.records.get(number))
    }

    /// Writes the words that `number` stands for over those that `held` stands for.
    #[inline]
    pub fn read(&self, number: u32, held: Option<u32>, words: &mut [u32]) {
        if held == Some(number) {
            return;
        }
        let record = self.records.get(number);
        match &self.parts {
            Some(parts) => parts.read(record, held.map(|held| self.records.get(held)), words),
            None => words.copy_from_slice(record),
        }
    }

    /// The inline slot of a number, for a record that holds it.
    #[inline]
    pub fn inline_slot(&self, number: u32) -> &AtomicU32 {
        self.inline_slots.at(number)
    }
}

/// One level of a [`Tree`]: a sequence as a number for each of its pieces.
pub struct Pieces {
    pieces: Vec<(Range<usize>, Tree)>,
}

impl Pieces {
    pub fn new(words: usize, leaf: usize) -> Self {
        let piece = words.div_ceil(MAX_PIECES).next_multiple_of(leaf).max(1);
        let part = |start: usize| {
            let range = start..words.min(start + piece);
            let tree = Tree::new(range.len(), leaf);
            (range, tree)
        };
        Self {
            pieces: (0..words).step_by(piece).map(part).collect(),
        }
    }

    pub fn len(&self) -> usize {
        self.pieces.len()
    }

    /// As [`Tree::intern`].
    #[inline]
    pub fn intern(&self, words: &[u32], like: Option<(&[u32], &[u32])>, numbers: &mut [u32]) {
        for (position, (range, tree)) in self.pieces.iter().enumerate() {
            let piece = &words[range.clone()];
            let like = like.map(|(numbers, old)| (numbers[position], &old[range.clone()]));
            numbers[position] = match like {
                Some((number, old)) if !differ(old, piece) => number,
                _ => tree.intern(piece, like),
            };
        }
    }

    /// The numbering of each piece, if each is a pair of words.
    pub fn pairs(&self) -> Option<Vec<&Records>> {
        let is_pair = |(range, _): &(Range<usize>, Tree)| range.len() == 2;
        let records = self.pieces.iter().map(|(_, tree)| &tree.records);
        self.pieces.iter().all(is_pair).then(|| records.collect())
    }

    /// As [`Tree::read`].
    #[inline]
    pub fn read(&self, numbers: &[u32], held: Option<&[u32]>, words: &mut [u32]) {
        for (position, (range, tree)) in self.pieces.iter().enumerate() {
            let held = held.map(|held| held[position]);
            tree.read(numbers[position], held, &mut words[range.clone()]);
        }
    }
}

/// Has no early exit, so it vectorises.
#[inline]
fn differ(a: &[u32], b: &[u32]) -> bool {
    a.iter().zip(b).fold(0, |bits, (a, b)| bits | (a ^ b)) != 0
}
