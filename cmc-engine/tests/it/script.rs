//! A core written for one test, for what random cores seldom or never do.

use std::num::NonZeroUsize;

use cmc_engine::{
    Budgets, Controls, Engine, Limits, PropertyKind, Report, Search, Setup, Verdict, Violation,
};

use crate::abi;
use crate::agreement::assert_stalls_alike;
use crate::protocol::{Event, Output, Property, Protocol, Shape, View};
use crate::reference::{Ending, Outcome, Reference};

/// The name of a script's property.
pub const PROPERTY: &str = "Property";
pub const EXPLICIT: Search = Search::Exhaustive(Engine::Explicit);

type Step = dyn Fn(usize, &mut [u8], Event) -> Vec<Output> + Sync;
type Actions = dyn Fn(&[u8]) -> Vec<u64> + Sync;

/// States are zero at first. Node 0 takes the requests, and there is one property.
pub struct Script {
    pub shape: Shape,
    pub setup: Setup,
    pub limits: Limits,
    pub properties: [Property; 1],
    step: Box<Step>,
    actions: Box<Actions>,
    holds: Box<dyn Fn(&View) -> bool + Sync>,
}

pub fn send(dst: usize, body: &[u8]) -> Output {
    let body = body.into();
    Output::Send { dst, body }
}

/// Adds one to the number in a state's first four bytes, and returns it.
pub fn count_up(state: &mut [u8]) -> u32 {
    let count = count(state) + 1;
    state[..4].copy_from_slice(&count.to_le_bytes());
    count
}

pub fn count(state: &[u8]) -> u32 {
    u32::from_le_bytes(*state.first_chunk().unwrap())
}

#[track_caller]
pub fn violation(report: Report, property: &str) -> Violation {
    match report.verdict {
        Verdict::Violation(found) if found.property == property => found,
        other => panic!("expected {property} to fail, and got {other:?}"),
    }
}

impl Script {
    pub fn new(
        nodes: usize,
        step: impl Fn(usize, &mut [u8], Event) -> Vec<Output> + Sync + 'static,
    ) -> Self {
        Self {
            shape: Shape {
                nodes,
                state_size: 5,
                durable_size: 0,
                msg_max: 32,
                out_max: 16,
                clients: 1,
                crashable: 0,
                has_apply_persist: true,
                has_request_log: false,
                direct: false,
                starts: false,
                on_heap: false,
                classes: [0; 8],
                has_history: false,
            },
            setup: Setup {
                budgets: Budgets {
                    net_cap: u8::MAX,
                    ..Budgets::libcmc()
                },
                ..Setup::default()
            },
            limits: Limits {
                workers: NonZeroUsize::new(1),
                ..Limits::default()
            },
            properties: [Property {
                id: 0,
                name: PROPERTY,
                kind: PropertyKind::Invariant,
            }],
            step: Box::new(step),
            actions: Box::new(|_| Vec::new()),
            holds: Box::new(|_| true),
        }
    }

    pub fn direct(
        actions: impl Fn(&[u8]) -> Vec<u64> + Sync + 'static,
        step: impl Fn(&mut [u8], u64) + Sync + 'static,
    ) -> Self {
        let mut script = Self::new(1, move |_, state, event| {
            let Event::Direct(action) = event else {
                unreachable!("a direct-action model has no environment")
            };
            step(state, action);
            Vec::new()
        });
        script.shape.direct = true;
        script.actions = Box::new(actions);
        script
    }

    /// Replaces the property. An action property is asked of the world afterwards.
    pub fn with(
        mut self,
        kind: PropertyKind,
        holds: impl Fn(&View) -> bool + Sync + 'static,
    ) -> Self {
        self.properties[0].kind = kind;
        self.holds = Box::new(holds);
        self
    }

    pub fn check(&self, search: &Search) -> Report {
        self.check_under(search, Controls::default())
    }

    pub fn check_under(&self, search: &Search, controls: Controls) -> Report {
        abi::with_run(self, &self.properties, 0, self.setup.clone(), |run| {
            cmc_engine::check(run, search, &self.limits, controls)
        })
    }

    pub fn reference(&self) -> Reference<'_> {
        Reference {
            protocol: self,
            budgets: self.setup.budgets,
            properties: &self.properties,
            own_messages_survive_a_crash: false,
        }
    }

    /// Whether the explicit search passes. It must end as the reference's does.
    #[track_caller]
    pub fn passes_like_the_reference(&self) -> bool {
        let expected = self.reference().breadth_first(u128::MAX);
        self.assert_agrees(&EXPLICIT, &expected);
        expected.ending == Ending::Pass
    }

    #[track_caller]
    pub fn assert_agrees(&self, search: &Search, expected: &Outcome) -> Report {
        let report = self.check(search);
        assert_stalls_alike(
            &self.reference(),
            &report,
            &expected.ending,
            &format!("{:?}", self.setup),
        );
        assert!(expected.ending != Ending::Pass || report.counts.distinct == expected.distinct);
        report
    }
}

impl Protocol for Script {
    fn shape(&self) -> Shape {
        self.shape
    }

    fn init(&self, _node: usize, _state: &mut [u8]) {}

    fn step(&self, node: usize, state: &mut [u8], event: Event) -> Vec<Output> {
        (self.step)(node, state, event)
    }

    fn apply_persist(&self, _state: &mut [u8], _record: &[u8]) {}

    fn holds(&self, _id: usize, view: &View) -> bool {
        (self.holds)(view)
    }

    fn allows(&self, _id: usize, _before: &View, _action: u64, after: &View) -> bool {
        (self.holds)(after)
    }

    fn direct_actions(&self, state: &[u8]) -> Option<Vec<u64>> {
        Some((self.actions)(state))
    }
}
