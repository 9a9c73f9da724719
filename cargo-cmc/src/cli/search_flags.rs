//! The flags with which a command departs from the kind of search that a check asks for.

use std::num::{NonZeroU32, NonZeroU64};
use std::path::PathBuf;

use clap::Args;
use cmc_build::manifest::{Check, Simulation};

pub(super) const SEARCH: &str = "Search";

#[derive(Args, Default)]
#[command(next_help_heading = SEARCH)]
pub struct SearchFlags {
    /// Check these properties in place of the check's
    #[arg(long, alias = "inv", value_name = "NAME", value_delimiter = ',')]
    pub prop: Vec<String>,
    /// Search the variant with this bug planted
    #[arg(long, value_name = "NAME")]
    pub bug: Option<String>,
    /// Take uniform random walks; the result can be no better than incomplete
    #[arg(long, conflicts_with = "dfs")]
    pub simulate: bool,
    /// How many walks to take [default: 1000]
    #[arg(long, value_name = "N")]
    pub walks: Option<NonZeroU64>,
    /// The most states in a walk [default: 100]
    #[arg(long, value_name = "N")]
    pub depth: Option<NonZeroU32>,
    /// The seed of the first walk [default: 0]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Search depth first, down to this depth
    #[arg(long, value_name = "DEPTH", conflicts_with_all = ["walks", "depth", "seed", "engine"])]
    pub dfs: Option<NonZeroU32>,
    /// Also save a violation's replay file here
    #[arg(long, value_name = "FILE")]
    pub trace_out: Option<PathBuf>,
}

impl SearchFlags {
    /// The walks that a check takes, if it takes any.
    pub fn simulation(&self, check: &Check) -> Option<Simulation> {
        let written = check.simulation.or(self.simulate.then(Simulation::default));
        written
            .filter(|_| self.dfs.is_none())
            .map(|written| Simulation {
                walks: self.walks.unwrap_or(written.walks),
                depth: self.depth.unwrap_or(written.depth),
                seed: self.seed.unwrap_or(written.seed),
            })
    }

    /// Whether a flag is given that only walks can use.
    pub fn shapes_walks(&self) -> bool {
        self.walks.is_some() || self.depth.is_some() || self.seed.is_some()
    }
}
