//! Checking a Rust model from a plain `#[test]`.

use cmc_core::{Exported, Settings};

use crate::guard::in_own_process;
use crate::{Controls, Engine, Limits, Model, Net, Report, Run};
use crate::{Search, Setup, Verdict, Violation, capi, check, print_trace, recovering};

/// An exhaustive search of a Rust model, with the defaults of a check in a manifest: one request
/// for each node, no faults, every property, and each step run twice.
///
/// There is no purity scan and no twin, which need `cargo cmc`.
#[must_use = "nothing is checked until `assert_passes`, `assert_violates` or `run`"]
pub struct Test {
    model: Model,
    setup: Setup,
}

impl Test {
    /// # Panics
    ///
    /// If the engine refuses the model.
    #[track_caller]
    pub fn new<C: Exported<Config: Settings>>(model: cmc_core::Model<C>) -> Self {
        // SAFETY: `cmc-core` makes a whole model of the current layout, and never frees it.
        let model = unsafe { Model::from_raw(model.leak(capi::cmc_fail)) };
        Self {
            model: model.unwrap_or_else(|error| panic!("{error}")),
            setup: Setup {
                determinism: true,
                ..Setup::default()
            },
        }
    }

    /// Settings for the core, as `key=value,key=value`.
    pub fn cfg(mut self, settings: &str) -> Self {
        self.setup.cfg = settings.to_owned();
        self
    }

    /// Checks only these properties, and those that are always checked.
    pub fn properties(mut self, names: &[&str]) -> Self {
        self.setup.properties = Some(names.iter().map(|&name| name.to_owned()).collect());
        self
    }

    /// Sets any budget, by its key in a manifest.
    ///
    /// # Panics
    ///
    /// If there is no such key, or the value does not suit it.
    #[track_caller]
    pub fn budget(mut self, key: &str, value: impl ToString) -> Self {
        let changed = self
            .setup
            .budgets
            .with_text(&format!("{key}={}", value.to_string().replace(' ', "")));
        self.setup.budgets = changed.unwrap_or_else(|error| panic!("{error}"));
        self
    }

    /// Requests for each node that takes them.
    pub fn clients(mut self, requests: u8) -> Self {
        self.setup.budgets.clients = requests;
        self
    }

    /// Lost messages or connections.
    pub fn drops(mut self, drops: u8) -> Self {
        self.setup.budgets.drops = drops;
        self
    }

    /// Repeated messages; needs [`Net::Bag`].
    pub fn dups(mut self, dups: u8) -> Self {
        self.setup.budgets.dups = dups;
        self
    }

    /// Crashes, over all nodes.
    pub fn crashes(mut self, crashes: u8) -> Self {
        self.setup.budgets.crashes = crashes;
        self
    }

    /// The kind of network.
    pub fn net(mut self, net: Net) -> Self {
        self.setup.budgets.net = net;
        self
    }

    /// Counts states that differ only in the names of interchangeable nodes as one.
    pub fn symmetry(mut self) -> Self {
        self.setup.symmetry = true;
        self
    }

    /// Returns the report, and its verdict in words.
    #[track_caller]
    fn search(&self) -> (Report, String) {
        let search = || {
            let run = Run::new(&self.model, &self.setup).map_err(|error| error.to_string())?;
            let search = Search::Exhaustive(Engine::Auto);
            let report =
                recovering(|| check(&run, &search, &Limits::default(), Controls::default()));
            let words = tell(&run, &report.verdict);
            Ok::<_, String>((report, words))
        };
        // Each node has statics of its own, which the threads of other tests must not see.
        let searched = match self.model.core.heap {
            true => in_own_process(search)
                .unwrap_or_else(|error| Err(format!("the search failed: {error}"))),
            false => search(),
        };
        match searched {
            Ok(searched) => searched,
            Err(error) => panic!("{error}"),
        }
    }

    /// Searches, and leaves the verdict to the caller. Panics at a bad setting or name.
    #[must_use = "the verdict may be a violation"]
    #[track_caller]
    pub fn run(&self) -> Report {
        self.search().0
    }

    /// Searches, and panics with the trace unless every property was checked and holds.
    #[track_caller]
    pub fn assert_passes(&self) -> Report {
        let (report, words) = self.search();
        assert!(report.verdict == Verdict::Pass, "{words}");
        let unevaluated = &report.unevaluated;
        assert!(
            unevaluated.is_empty(),
            "no state is quiescent, so {unevaluated:?} never ran"
        );
        report
    }

    /// Searches, and panics unless the first failure is of this property.
    #[track_caller]
    pub fn assert_violates(&self, property: &str) -> Violation {
        let (report, words) = self.search();
        match report.verdict {
            Verdict::Violation(violation) if violation.property == property => violation,
            _ => panic!("{property} should fail, but {words}"),
        }
    }
}

fn tell(run: &Run, verdict: &Verdict) -> String {
    match verdict {
        Verdict::Pass => "every property holds".to_owned(),
        Verdict::Incomplete(limit) => format!("the search stopped at a limit: {limit:?}"),
        Verdict::Error(error) => format!("the search failed: {error}"),
        Verdict::Violation(violation) => {
            let mut trace = Vec::new();
            if let Some(actions) = &violation.trace {
                print_trace(
                    run,
                    actions,
                    violation.fair_from,
                    violation.stall,
                    &mut trace,
                )
                .expect("a vector takes any bytes");
            }
            let Violation { property, why, .. } = violation;
            format!(
                "{property} is violated: {why}\n{}",
                String::from_utf8_lossy(&trace)
            )
        }
    }
}
