//! The global part of a world is kept outside the diagrams. A *slice* is the worlds that share one.

use hashbrown::HashMap;

use super::{Encoding, Numbered, number};
use crate::env::{AppendId, Change, GlobalId, LogId, Mode};

/// Budgets are only spent and the log only grows, so every transition between slices leads to a
/// later one in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slice {
    /// The entries of the log, less the budgets left.
    age: i32,
    number: u32,
}

const POISONED_SLICE: Slice = Slice {
    age: i32::MAX,
    number: u32::MAX,
};

#[derive(Default)]
pub(super) struct Globals {
    ids: Numbered<GlobalId>,
    appended: HashMap<(LogId, AppendId), Option<LogId>>,
}

impl Encoding<'_> {
    /// Those of a slice, unless it is poisoned.
    pub fn log_and_mode(&self, slice: Slice) -> Option<(LogId, Mode)> {
        let global = *self.globals.ids.get_index(slice.number as usize)?;
        let (log, mode) = self.env.globals.log_and_mode(global);
        Some((log, self.env.globals.mode(mode)))
    }

    /// The log after a move, unless that breaks a rule.
    pub fn appended(&mut self, log: LogId, append: AppendId) -> Option<LogId> {
        *self
            .globals
            .appended
            .entry((log, append))
            .or_insert_with(|| {
                let longer = self.env.logs.appended(log, append);
                longer.map_err(|why| self.broken.get_or_insert(why)).ok()
            })
    }

    pub(super) fn slice_of(&mut self, global: GlobalId) -> Slice {
        let (log, _) = self.env.globals.log_and_mode(global);
        let left: i32 = self
            .env
            .globals
            .left(global)
            .iter()
            .map(|&it| i32::from(it))
            .sum();
        Slice {
            age: self.env.logs.logs.get(log).len() as i32 - left,
            number: number(&mut self.globals.ids, global),
        }
    }

    /// Where a change leads from a slice that can pay for it.
    pub fn slice_after(&mut self, slice: Slice, change: Change) -> Slice {
        let global = self.globals.ids[slice.number as usize];
        match self.env.globals.after(global, change, &self.env.logs) {
            Ok(after) => self.slice_of(after),
            Err(why) => {
                self.broken.get_or_insert(why);
                POISONED_SLICE
            }
        }
    }
}
