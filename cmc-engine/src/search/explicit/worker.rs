//! One worker's share of a level: expand a batch while the buckets of the last one's successors
//! load, and add the new ones to the next level.

use std::any::Any;
use std::sync::atomic::Ordering;

use super::chunk::Chunk;
use super::inserter::Inserter;
use super::keys::{Unpacker, with_tail};
use super::visited::Buckets;
use super::{Level, Stop};
use crate::Limit;
use crate::explore::{BATCH, Batch, Explorer, Successors};
use crate::space::{Space, World};

/// Places in the visited set that a worker reserves at a time.
const RESERVE: u64 = 1024;

pub struct Worker {
    number: usize,
    cells: usize,
    unpacker: Unpacker,
    /// An [`Inserter`] for the length of tail that was last in use.
    inserter: Option<Box<dyn Any + Send>>,
    /// The chunk in hand, and where its next batch starts.
    chunk: Chunk,
    position: usize,
    worlds: Vec<World>,
    /// Between two calls of [`Self::work`], those of the next batch, which must wait for a larger
    /// or wider table.
    successors: Successors,
    reserved: u64,
    /// Not yet told to the level.
    found: u64,
    generated: u64,
    next_level: Vec<Chunk>,
}

impl Worker {
    pub fn new(number: usize, space: &Space) -> Self {
        Self {
            number,
            cells: space.cells(),
            unpacker: Unpacker::new(space.cells()),
            inserter: None,
            chunk: Chunk::default(),
            position: 0,
            worlds: vec![World::default(); BATCH],
            successors: Successors::default(),
            reserved: 0,
            found: 0,
            generated: 0,
            next_level: Vec::new(),
        }
    }

    /// Makes a world the only successor of the level at hand.
    pub fn start_at(&mut self, world: &World) {
        self.chunk = Chunk::origin();
        self.successors.push_world(0, &World::default(), world);
    }

    /// How many successors wait for a larger or wider table.
    pub fn deferred(&self) -> usize {
        self.successors.list.len()
    }

    pub fn take_next_level(&mut self) -> Vec<Chunk> {
        std::mem::take(&mut self.next_level)
    }

    /// Works until the level is done, the table must grow, or the search must stop.
    pub fn work(&mut self, explorer: &mut dyn Explorer, level: &Level) -> Result<(), Stop> {
        self.unpacker.update(level.layout);
        let work = || with_tail!(level.visited.tail(), self.work_with(explorer, level));
        let result = Limit::catch(work).unwrap_or_else(|limit| Err(Stop::Limit(limit)));
        self.reserved = 0;
        if result.is_err() || self.deferred() != 0 {
            level.pause.store(true, Ordering::Relaxed);
        }
        result
    }

    fn work_with<const TAIL: usize>(
        &mut self,
        explorer: &mut dyn Explorer,
        level: &Level,
    ) -> Result<(), Stop> {
        let table = level.visited.buckets::<TAIL>(level.alone);
        let kept = self.inserter.take().and_then(|old| old.downcast().ok());
        let mut inserter = kept.unwrap_or_else(|| {
            Box::new(Inserter::<TAIL>::new(
                self.cells,
                level.job.tuning.chunk_worlds,
            ))
        });
        loop {
            if self.position == self.chunk.len() {
                self.report(level);
                let Some(chunk) = level.claim(self.number) else {
                    break;
                };
                (self.chunk, self.position) = (chunk, 0);
            }
            let len = BATCH.min(self.chunk.len() - self.position);
            if self.deferred() == 0 {
                self.expand(explorer, level, len)?;
            }
            self.insert(table, &mut inserter);
            self.chunk
                .read_keys(self.position, &mut inserter.parents[..len]);
            if !self.approach(level, table, &mut inserter) {
                break;
            }
            self.position += len;
            level.check()?;
        }
        while inserter.waiting() != 0 {
            self.insert(table, &mut inserter);
        }
        inserter.flush(true, &mut self.next_level);
        self.inserter = Some(inserter);
        self.report(level);
        Ok(())
    }

    fn report(&mut self, level: &Level) {
        level.add(
            std::mem::take(&mut self.found),
            std::mem::take(&mut self.generated),
        );
    }

    fn expand(
        &mut self,
        explorer: &mut dyn Explorer,
        level: &Level,
        len: usize,
    ) -> Result<(), Stop> {
        let worlds = &mut self.worlds[..len];
        self.chunk.unpack(self.position, &self.unpacker, worlds);
        let sleep_sets = &self.chunk.sleep_sets[self.position..][..len];
        self.generated += explorer.advance(
            Batch { worlds, sleep_sets },
            level.depth,
            &mut self.successors,
        )?;
        if level.drops_successors() {
            self.successors.clear();
        }
        Ok(())
    }

    fn insert<const TAIL: usize>(&mut self, table: Buckets<TAIL>, inserter: &mut Inserter<TAIL>) {
        let waited = inserter.waiting();
        let new = inserter.insert(table);
        self.found += new as u64;
        self.reserved += (waited - inserter.waiting() - new) as u64;
        inserter.flush(false, &mut self.next_level);
    }

    /// Hands the successors to the inserter, if the table has room for them.
    fn approach<const TAIL: usize>(
        &mut self,
        level: &Level,
        table: Buckets<TAIL>,
        inserter: &mut Inserter<TAIL>,
    ) -> bool {
        let needed = self.deferred() as u64;
        if self.reserved < needed && level.reserve(needed.max(RESERVE)) {
            self.reserved += needed.max(RESERVE);
        }
        let fits =
            self.reserved >= needed && inserter.approach(level.layout, table, &self.successors);
        if fits {
            self.reserved -= needed;
            self.successors.clear();
        }
        fits
    }
}
