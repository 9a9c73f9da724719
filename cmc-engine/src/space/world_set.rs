//! A set of worlds for one thread, numbered in the order in which they were added.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use super::world::World;
use crate::store::exhausted;

pub struct WorldSet {
    width: usize,
    words: Vec<u32>,
    index: HashTable<u32>,
}

impl WorldSet {
    pub fn new(cells: usize) -> Self {
        Self {
            width: 1 + cells,
            words: Vec::new(),
            index: HashTable::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.index.len()
    }

    pub fn get(&self, number: usize) -> World {
        let mut world = World::default();
        world.fields_mut()[..self.width]
            .copy_from_slice(&self.words[number * self.width..][..self.width]);
        world
    }

    pub fn iter(&self) -> impl Iterator<Item = World> {
        (0..self.len()).map(|number| self.get(number))
    }

    pub fn number_of(&self, world: &World) -> Option<usize> {
        let (words, width) = (&world.fields()[..self.width], self.width);
        let is_same = |&number: &u32| self.words[number as usize * width..][..width] == *words;
        Some(
            *self
                .index
                .find(FixedState::default().hash_one(words), is_same)? as usize,
        )
    }

    /// The world's number, and whether it is new.
    pub fn insert(&mut self, world: &World) -> (usize, bool) {
        let hash = |words: &[u32]| FixedState::default().hash_one(words);
        let (words, width) = (&world.fields()[..self.width], self.width);
        let stored = |number: &u32| &self.words[*number as usize * width..][..width];
        let next = u32::try_from(self.index.len()).unwrap_or_else(|_| exhausted());
        if self
            .index
            .try_reserve(1, |number| hash(stored(number)))
            .is_err()
        {
            exhausted();
        }
        match self.index.entry(
            hash(words),
            |number| stored(number) == words,
            |number| hash(stored(number)),
        ) {
            Entry::Occupied(entry) => (*entry.get() as usize, false),
            Entry::Vacant(entry) => {
                entry.insert(next);
                self.words
                    .try_reserve(width)
                    .unwrap_or_else(|_| exhausted());
                self.words.extend_from_slice(words);
                (next as usize, true)
            }
        }
    }
}
