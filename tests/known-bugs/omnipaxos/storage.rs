//! A log in memory. Nobody restarts, compacts or reconfigures.

use omnipaxos::ballot_leader_election::Ballot;
#[cfg(feature = "new-api")]
use omnipaxos::storage::StorageOp;
use omnipaxos::storage::{NoSnapshot, StopSign, Storage, StorageResult};

use crate::Command;

#[cfg(not(feature = "new-api"))]
type Index = u64;
#[cfg(feature = "new-api")]
type Index = usize;

#[cfg(not(feature = "new-api"))]
type Appended = u64;
#[cfg(feature = "new-api")]
type Appended = ();

#[derive(Default)]
pub struct Memory {
    log: Vec<Command>,
    decided: Index,
    promise: Option<Ballot>,
    accepted_round: Option<Ballot>,
}

fn unused<T>() -> StorageResult<T> {
    Err("this log is never compacted or stopped".into())
}

impl Storage<Command> for Memory {
    #[cfg(feature = "new-api")]
    fn write_atomically(&mut self, ops: Vec<StorageOp<Command>>) -> StorageResult<()> {
        ops.into_iter().try_for_each(|op| match op {
            StorageOp::AppendEntry(entry) => self.append_entry(entry),
            StorageOp::AppendEntries(entries) => self.append_entries(entries),
            StorageOp::AppendOnPrefix(from, entries) => self.append_on_prefix(from, entries),
            StorageOp::SetPromise(ballot) => self.set_promise(ballot),
            StorageOp::SetDecidedIndex(index) => self.set_decided_idx(index),
            StorageOp::SetAcceptedRound(ballot) => self.set_accepted_round(ballot),
            StorageOp::SetStopsign(sign) => self.set_stopsign(sign),
            _ => unused(),
        })
    }

    fn append_entry(&mut self, entry: Command) -> StorageResult<Appended> {
        self.append_entries(vec![entry])
    }

    fn append_entries(&mut self, entries: Vec<Command>) -> StorageResult<Appended> {
        self.log.extend(entries);
        #[cfg(not(feature = "new-api"))]
        return self.get_log_len();
        #[cfg(feature = "new-api")]
        Ok(())
    }

    /// As in the library's own `MemoryStorage`, a prefix may be longer than the log.
    fn append_on_prefix(&mut self, from: Index, entries: Vec<Command>) -> StorageResult<Appended> {
        self.log.truncate(from as _);
        self.append_entries(entries)
    }

    fn set_promise(&mut self, ballot: Ballot) -> StorageResult<()> {
        self.promise = Some(ballot);
        Ok(())
    }

    fn set_decided_idx(&mut self, index: Index) -> StorageResult<()> {
        self.decided = index;
        Ok(())
    }

    fn set_accepted_round(&mut self, ballot: Ballot) -> StorageResult<()> {
        self.accepted_round = Some(ballot);
        Ok(())
    }

    fn set_stopsign(&mut self, sign: Option<StopSign>) -> StorageResult<()> {
        sign.map_or(Ok(()), |_| unused())
    }

    fn trim(&mut self, _: Index) -> StorageResult<()> {
        unused()
    }

    fn set_compacted_idx(&mut self, _: Index) -> StorageResult<()> {
        unused()
    }

    fn set_snapshot(&mut self, _: Option<NoSnapshot>) -> StorageResult<()> {
        unused()
    }

    fn get_entries(&self, from: Index, to: Index) -> StorageResult<Vec<Command>> {
        Ok(self
            .log
            .get(from as _..to as _)
            .unwrap_or_default()
            .to_vec())
    }

    fn get_suffix(&self, from: Index) -> StorageResult<Vec<Command>> {
        self.get_entries(from, self.get_log_len()?)
    }

    fn get_log_len(&self) -> StorageResult<Index> {
        Ok(self.log.len() as _)
    }

    fn get_promise(&self) -> StorageResult<Option<Ballot>> {
        Ok(self.promise)
    }

    fn get_decided_idx(&self) -> StorageResult<Index> {
        Ok(self.decided)
    }

    fn get_accepted_round(&self) -> StorageResult<Option<Ballot>> {
        Ok(self.accepted_round)
    }

    fn get_stopsign(&self) -> StorageResult<Option<StopSign>> {
        Ok(None)
    }

    fn get_compacted_idx(&self) -> StorageResult<Index> {
        Ok(0)
    }

    fn get_snapshot(&self) -> StorageResult<Option<NoSnapshot>> {
        Ok(None)
    }
}
