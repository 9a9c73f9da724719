//! The chunks of a level that no worker has claimed.
//!
//! Neighbouring worlds share cells, views and successors. So a worker goes on with the worlds that
//! it found itself, whose data its core has, and takes another's only from the far end.

use std::collections::VecDeque;

use crossbeam_utils::CachePadded;
use parking_lot::Mutex;

use super::Chunk;

#[derive(Default)]
pub struct Frontier {
    queues: Vec<CachePadded<Mutex<VecDeque<Chunk>>>>,
}

impl Frontier {
    /// Takes what each worker found.
    pub fn new(found: impl Iterator<Item = Vec<Chunk>>) -> Self {
        Self {
            queues: found
                .map(|chunks| Mutex::new(chunks.into()).into())
                .collect(),
        }
    }

    pub fn len(&self) -> usize {
        self.queues.iter().map(|queue| queue.lock().len()).sum()
    }

    pub fn to_vec(&self) -> Vec<Chunk> {
        let queues = self.queues.iter();
        queues.flat_map(|queue| queue.lock().clone()).collect()
    }

    pub fn claim(&self, worker: usize) -> Option<Chunk> {
        let own = self
            .queues
            .get(worker)
            .and_then(|own| own.lock().pop_front());
        own.or_else(|| {
            let (earlier, later) = self.queues.split_at(worker.min(self.queues.len()));
            let mut others = later.iter().chain(earlier);
            others.find_map(|queue| queue.lock().pop_back())
        })
    }
}
