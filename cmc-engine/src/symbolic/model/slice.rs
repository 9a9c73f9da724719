//! The part of a world that is kept outside the diagrams: the faults left, and the log.

use hashbrown::HashMap;

use super::{Learnt, Numbered, number};
use crate::transition::Group;
use crate::transition::cells::Shared;

/// What is left of each fault budget, by [`Group`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Left([u8; 4]);

impl Left {
    pub fn has(self, group: Group) -> bool {
        self.0[group as usize] != 0
    }

    /// A bit for each kind of fault that can still happen.
    pub fn bits(self) -> u8 {
        let bit = |group: Group| u8::from(self.has(group)) << group as u8;
        Group::ALL.into_iter().map(bit).sum()
    }
}

/// Faults are only spent and the log only grows, so every transition between slices leads to a
/// later one in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slice {
    /// The entries of the log, less the faults left.
    age: i32,
    /// `None` if poisoned.
    pub log: Option<u32>,
    pub left: Left,
}

pub(super) struct Logs {
    /// The rules' numbers for logs, and for what a step adds to one.
    logs: Numbered<u32>,
    appends: Numbered<u32>,
    appended: HashMap<(u32, u32), Option<u32>>,
}

impl Default for Logs {
    fn default() -> Self {
        Self {
            logs: Numbered::from_iter([0]),
            appends: Numbered::from_iter([0]),
            appended: HashMap::new(),
        }
    }
}

impl Learnt<'_> {
    pub(super) fn append_number(&mut self, append: u32) -> u32 {
        number(&mut self.logs.appends, append)
    }

    /// The rules' number for a log.
    pub fn rules_log(&self, log: u32) -> u32 {
        self.logs.logs[log as usize]
    }

    /// The log after a move's append, unless that breaks a rule.
    pub fn appended(&mut self, log: u32, append: u32) -> Option<u32> {
        if append == 0 {
            return Some(log);
        }
        let Logs {
            logs,
            appends,
            appended,
        } = &mut self.logs;
        *appended.entry((log, append)).or_insert_with(|| {
            let longer = self
                .rules
                .appended(logs[log as usize], appends[append as usize]);
            let longer = longer.map_err(|why| self.broken.get_or_insert(why));
            longer.ok().map(|longer| number(logs, longer))
        })
    }

    fn slice(&self, left: Left, log: Option<u32>) -> Slice {
        let faults: i32 = left.0.iter().map(|&count| i32::from(count)).sum();
        let entries = |log| self.rules.log_len(self.rules_log(log)) as i32;
        Slice {
            age: log.map_or(i32::MAX, |log| entries(log) - faults),
            log,
            left,
        }
    }

    pub(super) fn slice_of(&mut self, shared: Shared) -> Slice {
        let log = number(&mut self.logs.logs, shared.log);
        self.slice(Left(shared.left), Some(log))
    }

    /// Where a move of a group leads, if it adds `append` to the log.
    pub fn slice_after(&mut self, mut slice: Slice, group: Group, append: u32) -> Slice {
        slice.left.0[group as usize] -= u8::from(group != Group::Work);
        let log = slice.log.and_then(|log| self.appended(log, append));
        self.slice(slice.left, log)
    }
}
