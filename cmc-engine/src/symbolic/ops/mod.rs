//! Operations on sets of worlds.

mod count;
mod offers;
mod projection;
mod relation;
mod saturate;
mod transitions;
mod worklist;
mod worlds;

use std::rc::Rc;

pub use count::add;
pub use projection::{Observation, Projection};
pub use saturate::Closing;
pub use worlds::Worlds;

use super::diagram::{Forest, Set};
use super::encoding::Encoding;
use super::meter::{Meter, Paused};
use crate::check::Viewer;
use count::Counts;
use worklist::Worklist;

const FIRST_PATIENCE: u64 = 1 << 15;

/// The diagrams, with all that gives them meaning.
///
/// Long operations are cut into tasks, between which no set is held but the callers' own. That is
/// where the search can collect garbage, or let another search have a turn.
pub struct Sets<'a> {
    pub forest: Forest<'a>,
    pub encoding: Encoding<'a>,
    pub meter: Rc<Meter<'a>>,
    /// No task starts once this much work is done.
    pub pause_at: u64,
    /// The task under way is given up at this much work.
    give_up_at: u64,
    /// How much work a task may take.
    patience: u64,
    /// What saturation adds to the distance for each transition: 0 or 1.
    pub step_cost: u32,
    /// One for each node, lent to the saturation at its level.
    worklists: Vec<Option<Box<Worklist>>>,
    offered: Vec<offers::Offered>,
    counts: Counts,
    /// For a model with a history.
    viewer: Option<Viewer<'a>>,
}

impl<'a> Sets<'a> {
    pub fn new(encoding: Encoding<'a>, meter: Rc<Meter<'a>>, max_memory: Option<u64>) -> Self {
        Self {
            forest: Forest::new(meter.clone(), max_memory),
            worklists: encoding.order.nodes.iter().map(|_| None).collect(),
            encoding,
            meter,
            pause_at: 0,
            give_up_at: 0,
            patience: FIRST_PATIENCE,
            step_cost: 0,
            offered: Vec::new(),
            counts: Counts::default(),
            viewer: None,
        }
    }

    /// From now on, saturation gives each world its distance.
    pub fn keep_distances(&mut self) {
        if std::mem::replace(&mut self.step_cost, 1) == 0 {
            self.forest.forget_closures();
        }
    }

    pub fn start_task(&mut self) -> Result<(), Paused> {
        if self.meter.work() >= self.pause_at || self.forest.is_crowded() {
            return Err(Paused);
        }
        self.give_up_at = self.meter.work() + self.patience;
        Ok(())
    }

    /// Gives up a task that may never end. The next try gets twice as long.
    #[inline]
    pub fn go_on(&mut self) -> Result<(), Paused> {
        if self.meter.work() > self.give_up_at {
            self.patience *= 2;
            return Err(Paused);
        }
        Ok(())
    }

    /// Called between tasks, with every set that is still wanted.
    pub fn tidy<'r>(&mut self, roots: impl Iterator<Item = &'r mut Set>) {
        self.forest.abandon(0);
        if self.forest.is_crowded() {
            self.counts = Counts::default();
            self.forest.collect(roots.collect());
        }
    }
}
