//! Which records a [`Node`](crate::Node) must apply because a blocking write made them durable.

use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::mem;

use crate::storage::decode;
use crate::{Core, Data, Glue, Output};

/// Records are kept as their encodings, since they need not be `Clone`.
#[derive(Default)]
pub struct Writes {
    /// Those that are not yet on the disk, oldest first.
    pending: VecDeque<Vec<u8>>,
    /// Those that the step under way has made durable.
    unapplied: Vec<Vec<u8>>,
    /// How many that are applied already still have an `Event::Flushed` to come.
    early: usize,
    /// The blocking write that has failed in the step under way, whose later outputs are lost.
    failed: Option<Vec<u8>>,
}

impl Writes {
    /// Notes that the oldest record has been flushed, and tells whether it must now be applied.
    pub fn flushed(&mut self) -> bool {
        if self.early > 0 {
            self.early -= 1;
            return false;
        }
        self.forget_oldest();
        true
    }

    pub fn forget_oldest(&mut self) {
        self.pending.pop_front();
    }

    pub fn take_failed<Record: Data>(&mut self) -> Option<Record> {
        self.failed.take().map(|bytes| decode(&bytes))
    }

    pub fn take_unapplied<Record: Data>(&mut self) -> impl Iterator<Item = Record> {
        (mem::take(&mut self.unapplied).into_iter()).map(|bytes| decode(&bytes))
    }
}

/// Glue whose writes are noted.
pub struct Noted<'a, G>(pub &'a mut Writes, pub &'a mut G);

impl<C: Core, G: Glue<C>> Glue<C> for Noted<'_, G> {
    fn output(&mut self, output: Output<C>) {
        if self.0.failed.is_some() {
            return;
        }
        if let Output::Persist(record) = &output {
            self.0.pending.push_back(record.to_bytes());
        }
        self.1.output(output);
    }

    fn set_timer_for(&mut self, timer: u8, duration: u32) {
        if self.0.failed.is_none() {
            self.1.set_timer_for(timer, duration);
        }
    }

    fn choose(&mut self, n: usize) -> usize {
        self.1.choose(n)
    }

    fn persist_sync(&mut self, record: &C::Record) {
        let Self(writes, glue) = self;
        if writes.failed.is_some() {
            return;
        }
        if !glue.try_persist_sync(record) {
            writes.failed = Some(record.to_bytes());
            return;
        }
        writes.early += writes.pending.len();
        writes.unapplied.extend(writes.pending.drain(..));
        writes.unapplied.push(record.to_bytes());
    }
}
