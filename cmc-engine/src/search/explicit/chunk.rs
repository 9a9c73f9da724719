//! A level of the search, in pieces that a worker claims one at a time.

use std::array::from_fn;

use super::keys::{HEAD_MARK, Key, TAIL_MARK, Unpacker};
use crate::space::SleepSet;
use crate::space::World;

/// The keys of some worlds, and how each was reached.
#[derive(Clone, Default)]
pub struct Chunk {
    heads: Box<[u64]>,
    /// The same number of words for each key.
    tails: Box<[u32]>,
    pub sleep_sets: Box<[SleepSet]>,
}

impl Chunk {
    /// Holds the world whose fields are all 0.
    pub fn origin() -> Self {
        Self {
            heads: Box::new([HEAD_MARK]),
            tails: Box::default(),
            sleep_sets: Box::new([SleepSet::default()]),
        }
    }

    /// Takes chunks of `worlds` worlds off the front of a list and, with `all`, what is left too.
    pub fn split_off<const TAIL: usize, T>(
        items: &[T],
        worlds: usize,
        all: bool,
        entry: impl Fn(&T) -> (Key<TAIL>, SleepSet) + Copy,
    ) -> impl Iterator<Item = Self> {
        let pieces = items.chunks(worlds);
        pieces
            .filter(move |items| all || items.len() == worlds)
            .map(move |items| {
                let entries = || items.iter().map(entry);
                let tails: Vec<_> = entries().map(|(key, _)| key.tail).collect();
                Self {
                    heads: entries().map(|(key, _)| key.head).collect(),
                    tails: tails.into_flattened().into(),
                    sleep_sets: entries().map(|(_, sleep_set)| sleep_set).collect(),
                }
            })
    }

    pub fn len(&self) -> usize {
        self.heads.len()
    }

    fn tail(&self) -> usize {
        self.tails.len() / self.len().max(1)
    }

    /// Fills `keys` from a position on. Their tails may be longer than when they were stored.
    pub fn read_keys<const TAIL: usize>(&self, first: usize, keys: &mut [Key<TAIL>]) {
        let stored = self.tail();
        for ((position, key), &head) in (first..).zip(keys).zip(&self.heads[first..]) {
            let word = |word| match word < stored {
                true => self.tails[position * stored + word],
                false => TAIL_MARK,
            };
            *key = Key {
                head,
                tail: from_fn(word),
            };
        }
    }

    /// Fills `worlds` from a position on.
    pub fn unpack(&self, first: usize, unpacker: &Unpacker, worlds: &mut [World]) {
        let (end, tail) = (first + worlds.len(), self.tail());
        let tails = &self.tails[first * tail..end * tail];
        unpacker.unpack(&self.heads[first..end], tails, worlds);
    }
}
