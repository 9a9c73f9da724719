//! One random core with its budgets and properties, ready for the engine and for the reference.

use std::num::{NonZero, NonZeroUsize};
use std::ops::Range;
use std::time::Duration;

use cmc_budgets::Value;
use cmc_engine::{
    Budgets, Controls, Disk, Limits, Net, PropertyKind, Report, Run, Search, Setup, Timing, Tuning,
};

use crate::abi;
use crate::protocol::Property;
use crate::random::{Dice, Flaw, PROPERTIES, Recipe};
use crate::reference::{Ending, Outcome, Reference};

/// The cases for some seeds, or for those in `CMC_SEEDS`.
pub fn cases(seeds: Range<u64>) -> impl Iterator<Item = Case> {
    let chosen = std::env::var("CMC_SEEDS").ok().map(|range| {
        let (from, to) = range.split_once("..").expect("CMC_SEEDS is FROM..TO");
        from.parse().unwrap()..to.parse().unwrap()
    });
    chosen.unwrap_or(seeds).map(Case::new)
}

/// The size of a test's largest spaces, or that in `CMC_STATES`.
pub fn largest_space(states: u128) -> u128 {
    std::env::var("CMC_STATES").map_or(states, |states| states.parse().unwrap())
}

/// Whether the seeds were chosen by hand, so that nothing can be expected of their mix.
pub fn is_soak() -> bool {
    std::env::var_os("CMC_SEEDS").is_some()
}

#[derive(Debug)]
pub struct Case {
    pub recipe: Recipe,
    pub budgets: Budgets,
    /// The model's properties, in its order.
    offered: Vec<Property>,
    always: usize,
    /// Those checked, starting with the first `always`.
    pub selected: Vec<Property>,
    determinism: bool,
    tuning: Tuning,
}

impl Case {
    fn new(seed: u64) -> Self {
        let recipe = Recipe::new(seed);
        let dice = &mut Dice::new(("case", seed));
        let mut offered = PROPERTIES.to_vec();
        offered.retain(|p| !(recipe.shape.direct && p.kind == PropertyKind::Eventually));
        dice.shuffle(&mut offered);
        let always = dice.below(3);
        let mut selected = offered.clone();
        if dice.one_in(2) {
            dice.shuffle(&mut selected[always..]);
            selected.truncate(always + 1 + dice.below(6));
        }
        let mut budgets = if recipe.shape.direct {
            Budgets::libcmc()
        } else {
            draw_budgets(dice)
        };
        // Or a record could be torn in too many ways.
        if recipe.shape.msg_max > 100 {
            budgets.sector = Value::parse("512").unwrap();
        }
        Self {
            recipe,
            budgets,
            offered,
            always,
            selected,
            determinism: dice.one_in(2),
            tuning: draw_tuning(&mut Dice::new(("tuning", seed))),
        }
    }

    /// `None` for a case that cannot claim symmetry.
    pub fn make_symmetric(&mut self, flaw: Option<Flaw>) -> Option<()> {
        self.recipe.make_symmetric(flaw);
        self.budgets.live_steps = Budgets::default().live_steps;
        (!self.recipe.shape.direct).then_some(())
    }

    /// Choices for a test, which differ from case to case.
    pub fn dice(&self) -> Dice {
        Dice::new(("test", self.recipe.seed))
    }

    pub fn reference(&self) -> Reference<'_> {
        Reference {
            protocol: &self.recipe,
            budgets: self.budgets,
            properties: &self.selected,
            own_messages_survive_a_crash: false,
        }
    }

    /// The reference's breadth-first result, at lower budgets if the space is too large. A passing
    /// case may get caps that only just fit, or that miss by one, since those show an engine that
    /// reorders sends and deliveries.
    pub fn fit_and_search(&mut self, max_states: u128) -> Outcome {
        let dice = &mut Dice::new(("caps", self.recipe.seed));
        let mut roomy = self.reference().breadth_first(max_states);
        if roomy.ending == Ending::TooManyStates {
            self.lower_budgets(dice);
            roomy = self.reference().breadth_first(max_states);
        }
        if roomy.ending != Ending::Pass || !dice.one_in(3) {
            return roomy;
        }
        let mut snug = |peak: usize, odds| peak.saturating_sub(dice.one_in(odds).into()) as u8;
        self.budgets.net_cap = snug(roomy.peaks.network, 2);
        self.budgets.persist_cap = snug(roomy.peaks.writes, 6);
        self.budgets.reply_cap = snug(roomy.peaks.replies, 6);
        self.reference().breadth_first(max_states)
    }

    /// Keeps one kind of fault at most.
    fn lower_budgets(&mut self, dice: &mut Dice) {
        let budgets = &mut self.budgets;
        budgets.clients = 1;
        let mut faults = [
            &mut budgets.drops,
            &mut budgets.dups,
            &mut budgets.crashes,
            &mut budgets.resets,
            &mut budgets.partitions,
            &mut budgets.downs,
            &mut budgets.cuts,
            &mut budgets.failed_writes,
        ];
        dice.shuffle(&mut faults);
        faults.sort_by_key(|fault| **fault == 0);
        for (rank, fault) in faults.into_iter().enumerate() {
            *fault = u8::from(rank == 0 && *fault > 0);
        }
        budgets.torn_writes = budgets.torn_writes.min(budgets.crashes);
    }

    pub fn with_run<T>(&self, body: impl FnOnce(&Run) -> T) -> T {
        let named = self.selected[self.always..].iter().map(|p| p.name.into());
        let setup = Setup {
            properties: (self.selected != self.offered).then(|| named.collect()),
            budgets: self.budgets,
            determinism: self.determinism,
            symmetry: self.recipe.shape.is_symmetric(),
            pure_core: true,
            pure_properties: true,
            ..Setup::default()
        };
        abi::with_run(&self.recipe, &self.offered, self.always, setup, body)
    }

    /// The engine's report, without the one figure that may differ between runs.
    pub fn check(&self, search: &Search, workers: usize, max_states: Option<u64>) -> Report {
        let limits = Limits {
            workers: NonZeroUsize::new(workers),
            max_states,
            ..Limits::default()
        };
        let controls = Controls {
            tuning: Some(&self.tuning),
            ..Controls::default()
        };
        let mut report = self.with_run(|run| cmc_engine::check(run, search, &limits, controls));
        report.counts.elapsed = Default::default();
        report
    }
}

/// Thresholds so low that small spaces take the paths of large ones.
fn draw_tuning(dice: &mut Dice) -> Tuning {
    if dice.one_in(5) {
        return Tuning::DEFAULT;
    }
    let step_cache_trial = dice.pick(&[4, 32, 1 << 14]);
    Tuning {
        probe_states: dice.pick(&[0, 10, 300]),
        work_per_state: dice.pick(&[2000, 200, 7]),
        work_before_scouting: dice.pick(&[0, 1 << 14, 1 << 21]),
        chunk_worlds: dice.pick(&[1, 3, 20, 200]),
        work_per_thread: Duration::ZERO,
        first_capacity: dice.pick(&[64, 1 << 10]),
        move_cache_bytes: dice.pick(&[1 << 15, 1 << 16, 1 << 24]),
        step_cache_trial,
        step_cache_hits: step_cache_trial / dice.pick(&[1, 2, 16]),
        ordered_trace_states: dice.pick(&[1, 30, 1 << 12]),
        careful_worlds: dice.pick(&[0, 10]),
    }
}

fn draw_budgets(dice: &mut Dice) -> Budgets {
    let net = dice.pick(&[Net::Fifo, Net::Fifo, Net::Fifo, Net::Bag, Net::Bag]);
    let tight = dice.one_in(20);
    let mut budgets = Budgets {
        clients: dice.pick(&[1, 1, 1, 1, 2]),
        drops: dice.pick(&[0, 0, 1, 1, 2]),
        dups: if net == Net::Bag {
            dice.pick(&[0, 1, 1, 2])
        } else {
            0
        },
        crashes: dice.pick(&[0, 0, 1, 1, 2]),
        net,
        net_cap: if tight { dice.pick(&[1, 2, 3, 4]) } else { 40 },
        persist_cap: if tight { dice.pick(&[0, 1, 2]) } else { 12 },
        reply_cap: if tight { dice.pick(&[0, 1, 2]) } else { 20 },
        live_steps: NonZero::new(dice.pick(&[4, 9, 60, 1000, 1000, 1000, 1000, 1000, 1000, 1000]))
            .unwrap(),
        resets: u8::from(net == Net::Fifo) * dice.pick(&[0, 0, 0, 1, 2]),
        timeouts: Value::parse(dice.pick(&["any", "any", "any", "0", "2", "[1]", "[0,2,1]"]))
            .unwrap(),
        timing: dice.pick(&[Timing::Timely, Timing::Timely, Timing::Any]),
        drift: dice.pick(&[0, 200, 500]),
        disk: dice.pick(&[Disk::Ordered, Disk::Unordered]),
        sector: Value::parse(dice.pick(&["1", "8", "20"])).unwrap(),
        ..Budgets::default()
    };
    match dice.below(12) {
        0 => budgets.partitions = dice.pick(&[1, 1, 2]),
        1 => budgets.downs = dice.pick(&[1, 1, 2]),
        2 => budgets.cuts = dice.pick(&[1, 1, 2]),
        3 => budgets.failed_writes = dice.pick(&[1, 2]),
        4 => (budgets.torn_writes, budgets.crashes) = (1, budgets.crashes.max(1)),
        5 => (budgets.partitions, budgets.downs, budgets.cuts) = (1, 1, 1),
        _ => {}
    }
    budgets
}
