//! What the calls of one search share.

use cmc_heap::Identity;

use super::TwinLink;
use crate::Tuning;
use crate::model::Group;
use crate::monitor::Monitor;

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub monitor: Option<&'a Monitor<'a>>,
    pub twin: Option<&'a TwinLink<'a>>,
    pub tuning: &'a Tuning,
    /// When two nodes with heaps are in one state.
    pub identity: Identity,
    /// Whether each world that misses the goal gets a fair run.
    pub takes_fair_runs: bool,
    /// The renamings under which each step and view must be alike.
    pub group: Option<&'a Group>,
    /// Whether a call fails if it leaves another heap than it does without the selected mutant.
    pub compares_mutant: bool,
}

impl Context<'_> {
    /// For calls that are no part of a search.
    pub const NONE: Self = Self {
        monitor: None,
        twin: None,
        tuning: &Tuning::DEFAULT,
        identity: Identity::Exact,
        takes_fair_runs: false,
        group: None,
        compares_mutant: false,
    };

    /// Ends the search at a limit. It comes before each call, since one may take long and add
    /// much to the memory in use.
    #[inline]
    pub fn enforce_limits(self) {
        if let Some(monitor) = self.monitor {
            monitor.enforce();
        }
    }
}
