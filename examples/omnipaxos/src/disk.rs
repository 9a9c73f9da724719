//! The library's storage. It expects a write to be durable when the call returns.

use std::cell::RefCell;
use std::rc::Rc;

use omnipaxos::ballot_leader_election::Ballot;
use omnipaxos::storage::{Entry, StopSign, Storage, StorageOp, StorageResult};
use serde::{Deserialize, Serialize};

/// What survives a crash.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Disk<T> {
    pub log: Vec<T>,
    pub decided: usize,
    pub promise: Option<Ballot>,
    accepted_round: Option<Ballot>,
    stop_sign: Option<StopSign>,
}

impl<T> Default for Disk<T> {
    fn default() -> Self {
        Self {
            log: Vec::new(),
            decided: 0,
            promise: None,
            accepted_round: None,
            stop_sign: None,
        }
    }
}

/// The disk after each write of the step that is under way. A crash can come between any two.
pub type Writes<T> = Rc<RefCell<Vec<Disk<T>>>>;

/// A storage that tells the adapter of each write.
pub struct Recorder<T> {
    pub disk: Disk<T>,
    pub writes: Writes<T>,
}

impl<T: Entry + PartialEq> Storage<T> for Recorder<T> {
    fn write_atomically(&mut self, ops: Vec<StorageOp<T>>) -> StorageResult<()> {
        let mut disk = self.disk.clone();
        for op in ops {
            match op {
                StorageOp::AppendEntry(entry) => disk.log.push(entry),
                StorageOp::AppendEntries(entries) => disk.log.extend(entries),
                StorageOp::AppendOnPrefix(from, entries) => _ = disk.log.splice(from.., entries),
                StorageOp::SetPromise(ballot) => disk.promise = Some(ballot),
                StorageOp::SetDecidedIndex(index) => disk.decided = index,
                StorageOp::SetAcceptedRound(ballot) => disk.accepted_round = Some(ballot),
                StorageOp::SetStopsign(sign) => disk.stop_sign = sign,
                StorageOp::SetCompactedIdx(_) | StorageOp::Trim(_) | StorageOp::SetSnapshot(_) => {
                    return Err("this log is never compacted".into());
                }
            }
        }
        if disk != self.disk {
            self.writes.borrow_mut().push(disk.clone());
            self.disk = disk;
        }
        Ok(())
    }

    fn append_entry(&mut self, entry: T) -> StorageResult<()> {
        self.write_atomically(vec![StorageOp::AppendEntry(entry)])
    }

    fn append_entries(&mut self, entries: Vec<T>) -> StorageResult<()> {
        self.write_atomically(vec![StorageOp::AppendEntries(entries)])
    }

    fn append_on_prefix(&mut self, from: usize, entries: Vec<T>) -> StorageResult<()> {
        self.write_atomically(vec![StorageOp::AppendOnPrefix(from, entries)])
    }

    fn set_promise(&mut self, ballot: Ballot) -> StorageResult<()> {
        self.write_atomically(vec![StorageOp::SetPromise(ballot)])
    }

    fn set_decided_idx(&mut self, index: usize) -> StorageResult<()> {
        self.write_atomically(vec![StorageOp::SetDecidedIndex(index)])
    }

    fn set_accepted_round(&mut self, ballot: Ballot) -> StorageResult<()> {
        self.write_atomically(vec![StorageOp::SetAcceptedRound(ballot)])
    }

    fn set_stopsign(&mut self, sign: Option<StopSign>) -> StorageResult<()> {
        self.write_atomically(vec![StorageOp::SetStopsign(sign)])
    }

    fn trim(&mut self, index: usize) -> StorageResult<()> {
        self.write_atomically(vec![StorageOp::Trim(index)])
    }

    fn set_compacted_idx(&mut self, index: usize) -> StorageResult<()> {
        self.write_atomically(vec![StorageOp::SetCompactedIdx(index)])
    }

    fn set_snapshot(&mut self, snapshot: Option<T::Snapshot>) -> StorageResult<()> {
        self.write_atomically(vec![StorageOp::SetSnapshot(snapshot)])
    }

    fn get_entries(&self, from: usize, to: usize) -> StorageResult<Vec<T>> {
        Ok(self.disk.log.get(from..to).unwrap_or_default().to_vec())
    }

    fn get_suffix(&self, from: usize) -> StorageResult<Vec<T>> {
        Ok(self.disk.log.get(from..).unwrap_or_default().to_vec())
    }

    fn get_log_len(&self) -> StorageResult<usize> {
        Ok(self.disk.log.len())
    }

    fn get_promise(&self) -> StorageResult<Option<Ballot>> {
        Ok(self.disk.promise)
    }

    fn get_decided_idx(&self) -> StorageResult<usize> {
        Ok(self.disk.decided)
    }

    fn get_accepted_round(&self) -> StorageResult<Option<Ballot>> {
        Ok(self.disk.accepted_round)
    }

    fn get_stopsign(&self) -> StorageResult<Option<StopSign>> {
        Ok(self.disk.stop_sign.clone())
    }

    fn get_compacted_idx(&self) -> StorageResult<usize> {
        Ok(0)
    }

    fn get_snapshot(&self) -> StorageResult<Option<T::Snapshot>> {
        Ok(None)
    }
}
