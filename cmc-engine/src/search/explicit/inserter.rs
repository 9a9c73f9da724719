//! Adds successors to the visited set, and the new ones to the next level.

use bytemuck::Zeroable;

use super::chunk::Chunk;
use super::keys::{Key, KeyLayout, Packer};
use super::visited::{BUCKET, Buckets};
use crate::explore::Successors;
use crate::space::SleepSet;
use crate::store::BranchlessVec;

#[derive(Clone, Copy, Zeroable)]
struct Candidate<const TAIL: usize> {
    key: Key<TAIL>,
    sleep_set: SleepSet,
    bucket: u32,
}

pub struct Inserter<const TAIL: usize> {
    packer: Packer<TAIL>,
    chunk_worlds: usize,
    /// The keys of the batch that is being expanded.
    pub parents: Box<[Key<TAIL>; 1 << u8::BITS]>,
    /// Those whose buckets are on their way into the cache.
    waiting: BranchlessVec<Candidate<TAIL>>,
    /// Those that their bucket lacked, and how many of its places were taken.
    absent: BranchlessVec<(Candidate<TAIL>, u64)>,
    new: BranchlessVec<Candidate<TAIL>>,
}

impl<const TAIL: usize> Inserter<TAIL> {
    pub fn new(cells: usize, chunk_worlds: usize) -> Self {
        Self {
            chunk_worlds,
            packer: Packer::new(cells),
            parents: bytemuck::zeroed_box(),
            waiting: BranchlessVec::default(),
            absent: BranchlessVec::default(),
            new: BranchlessVec::default(),
        }
    }

    pub fn waiting(&self) -> usize {
        self.waiting.len()
    }

    /// Makes successors of [`Self::parents`] wait, unless their keys need a longer tail.
    #[inline(never)]
    pub fn approach(
        &mut self,
        layout: &KeyLayout,
        table: Buckets<TAIL>,
        successors: &Successors,
    ) -> bool {
        let first = self.waiting.len();
        while !self.make_keys(successors) {
            self.waiting.truncate(first);
            layout.include(successors);
            if !self.packer.update(layout) {
                return false;
            }
        }
        for candidate in &mut self.waiting[first..] {
            let home = table.home(&candidate.key);
            table.prefetch(home);
            candidate.bucket = home as u32;
        }
        true
    }

    /// Returns whether every bit had its place.
    #[inline(always)]
    fn make_keys(&mut self, successors: &Successors) -> bool {
        let (packer, parents, mut unplaced) = (&self.packer, &*self.parents, 0);
        let candidates = self.waiting.grow(successors.list.len());
        for (candidate, successor) in candidates.iter_mut().zip(&*successors.list) {
            let flips = packer.pack(successor.field.into(), successor.difference, &mut unplaced);
            candidate.key = parents[usize::from(successor.parent)] ^ flips;
            candidate.sleep_set = successor.sleep_set;
        }
        for change in &*successors.changes {
            let key = &mut candidates[change.successor as usize].key;
            *key = *key ^ packer.pack(change.field as usize, change.difference, &mut unplaced);
        }
        unplaced == 0
    }

    /// Looks at one bucket for each waiting key, and returns how many were new. One that needs
    /// another look waits on.
    #[inline(never)]
    pub fn insert(&mut self, table: Buckets<TAIL>) -> usize {
        self.absent.clear();
        let mut absent = self.absent.fill(self.waiting.len());
        for candidate in &*self.waiting {
            let (seen, taken) = table.scan(candidate.bucket as usize, &candidate.key);
            absent.offer((*candidate, taken as u64), !seen);
        }
        drop(absent);
        self.waiting.clear();
        let earlier = self.new.len();
        let mut new = self.new.fill(self.absent.len());
        let mut waiting = self.waiting.fill(self.absent.len());
        for (candidate, taken) in &*self.absent {
            let is_new = table.claim(candidate.bucket as usize, *taken as usize, &candidate.key);
            new.offer(*candidate, is_new);
            *waiting.next() = *candidate;
            waiting.next().bucket += (*taken as usize / BUCKET) as u32;
            waiting.len += usize::from(!is_new);
        }
        drop((new, waiting));
        for candidate in &*self.waiting {
            table.prefetch(candidate.bucket as usize);
        }
        self.new.len() - earlier
    }

    /// Moves new worlds to chunks: those that fill one, or `all`.
    pub fn flush(&mut self, all: bool, chunks: &mut Vec<Chunk>) {
        let mut moved = 0;
        let full = Chunk::split_off(&self.new, self.chunk_worlds, all, |new| {
            (new.key, new.sleep_set)
        });
        chunks.extend(full.inspect(|chunk| moved += chunk.len()));
        if moved != 0 {
            self.new.copy_within(moved.., 0);
            self.new.truncate(self.new.len() - moved);
        }
    }
}
