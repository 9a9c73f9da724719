//! The global part of a world is kept outside the diagrams. A *slice* is the worlds that share one.

use hashbrown::HashMap;

use super::{Encoding, Numbered, number};
use crate::env::{AppendId, Change, GlobalId, LogId, Mode};
use crate::failure::Broken;

/// Every transition between slices leads to a later one in this order, or to one of the same stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slice {
    /// The entries of the log, less the budgets left.
    age: i32,
    pub stage: u32,
    number: u32,
}

const POISONED_SLICE: Slice = Slice {
    age: i32::MAX,
    stage: u32::MAX,
    number: u32::MAX,
};

#[derive(Default)]
pub(super) struct Globals {
    ids: Numbered<GlobalId>,
    /// For each of those.
    slices: Vec<Slice>,
    stages: Numbered<GlobalId>,
    modes: Numbered<Mode>,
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

    /// A number that is not 0.
    pub fn mode_number(&mut self, mode: Mode) -> u32 {
        number(&mut self.globals.modes, mode) + 1
    }

    pub fn mode(&self, number: u32) -> Mode {
        self.globals.modes[number as usize - 1]
    }

    pub(super) fn slice_of(&mut self, global: GlobalId) -> Slice {
        let (env, own) = (self.env, number(&mut self.globals.ids, global));
        if own as usize == self.globals.slices.len() {
            let (log, _) = env.globals.log_and_mode(global);
            let left: i32 = env
                .globals
                .left(global)
                .iter()
                .map(|&it| i32::from(it))
                .sum();
            let stage = number(
                &mut self.globals.stages,
                env.globals.stage(global, &env.logs),
            );
            let age = env.logs.logs.get(log).len() as i32 - left;
            self.globals.slices.push(Slice {
                age,
                stage,
                number: own,
            });
        }
        self.globals.slices[own as usize]
    }

    /// That of a slice, unless it is poisoned.
    pub(super) fn global_of(&self, slice: Slice) -> Option<GlobalId> {
        self.globals.ids.get_index(slice.number as usize).copied()
    }

    pub fn without_faults(&mut self, slice: Slice) -> Slice {
        let faultless = self
            .global_of(slice)
            .map(|it| self.env.globals.without_faults(it));
        faultless.map_or(slice, |it| self.slice_of(it))
    }

    /// The same slice with another log, or the poisoned one.
    pub fn with_log(&mut self, slice: Slice, log: Result<LogId, Broken>) -> Slice {
        let global = self.globals.ids[slice.number as usize];
        self.slice_or_poison(log.map(|log| self.env.globals.with_log(global, log)))
    }

    /// Where a change leads from a slice that allows it.
    pub fn slice_after(&mut self, slice: Slice, change: Change) -> Slice {
        let global = self.globals.ids[slice.number as usize];
        self.slice_or_poison(self.env.globals.after(global, change, &self.env.logs))
    }

    fn slice_or_poison(&mut self, global: Result<GlobalId, Broken>) -> Slice {
        global.map(|it| self.slice_of(it)).unwrap_or_else(|why| {
            self.broken.get_or_insert(why);
            POISONED_SLICE
        })
    }
}
