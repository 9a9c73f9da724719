//! The engine asks a property once for many worlds. It must still ask all that the reference does.
//!
//! A property that fails in one place shows a skipped question only if it is that one. Comparing
//! the questions shows each of them.

use std::collections::HashSet;
use std::hash::Hash;
use std::sync::Mutex;

use cmc_engine::{Budgets, Controls, Limits, Net, PropertyKind, Setup};

use crate::abi;
use crate::case::{cases, is_soak};
use crate::protocol::{Event, Output, Property, Protocol, Shape, View};
use crate::random::{Dice, PROPERTIES};
use crate::reference::{Ending, Reference};
use crate::script::{EXPLICIT, Script, send};

/// A protocol whose properties all hold, and note what they are asked.
struct Listener<'a> {
    protocol: &'a dyn Protocol,
    questions: Mutex<HashSet<usize>>,
}

impl Listener<'_> {
    fn note(&self, question: impl Hash) -> bool {
        let digest = Dice::new(question).below(usize::MAX);
        self.questions.lock().unwrap().insert(digest);
        true
    }

    fn take_questions(&self) -> HashSet<usize> {
        std::mem::take(&mut self.questions.lock().unwrap())
    }
}

impl Protocol for Listener<'_> {
    fn shape(&self) -> Shape {
        self.protocol.shape()
    }

    fn init(&self, node: usize, state: &mut [u8]) {
        self.protocol.init(node, state);
    }

    fn step(&self, node: usize, state: &mut [u8], event: Event) -> Vec<Output> {
        self.protocol.step(node, state, event)
    }

    fn apply_persist(&self, state: &mut [u8], record: &[u8]) {
        self.protocol.apply_persist(state, record);
    }

    fn holds(&self, id: usize, view: &View) -> bool {
        self.note((id, view))
    }

    fn allows(&self, id: usize, before: &View, action: u64, after: &View) -> bool {
        self.note((id, before, action, after))
    }

    fn request(&self, node: usize, number: u8) -> Vec<u8> {
        self.protocol.request(node, number)
    }

    fn direct_actions(&self, state: &[u8]) -> Option<Vec<u64>> {
        self.protocol.direct_actions(state)
    }
}

/// How many questions the engine leaves out. `None` if the space is too large or breaks a rule.
fn skipped(protocol: &dyn Protocol, budgets: Budgets, max_states: u128) -> Option<usize> {
    let first_of = |kind| PROPERTIES.into_iter().find(|it| it.kind == kind).unwrap();
    let properties: [Property; 3] = [
        PropertyKind::Invariant,
        PropertyKind::Action,
        PropertyKind::Quiescent,
    ]
    .map(first_of);
    let listener = Listener {
        protocol,
        questions: Mutex::default(),
    };
    let reference = Reference {
        protocol: &listener,
        budgets,
        properties: &properties,
        own_messages_survive_a_crash: false,
    };
    if reference.breadth_first(max_states).ending != Ending::Pass {
        return None;
    }
    let expected = listener.take_questions();
    let setup = Setup {
        budgets,
        ..Setup::default()
    };
    abi::with_run(&listener, &properties, 0, setup, |run| {
        cmc_engine::check(run, &EXPLICIT, &Limits::default(), Controls::default())
    });
    Some(expected.difference(&listener.take_questions()).count())
}

#[test]
fn none_is_skipped_in_random_cores() {
    let mut compared = 0;
    for case in cases(14_000..14_170) {
        if let Some(skipped) = skipped(&case.recipe, case.budgets, 1_500) {
            assert_eq!(skipped, 0, "{case:?}");
            compared += 1;
        }
    }
    assert!(is_soak() || compared > 40, "{compared}");
}

#[test]
fn none_is_skipped_where_worlds_differ_in_their_network_alone() {
    for seed in 0..60 {
        let script = Script::new(3, move |node, _, event| {
            let dice = &mut Dice::new((seed, node, event));
            let energy = match event {
                Event::Client { .. } => 3,
                Event::Recv { body, .. } => body[0],
                _ => 0,
            };
            let sends = if energy == 0 { 0 } else { 1 + dice.below(2) };
            let draw = |_| send(dice.below(3), &[energy - 1, dice.byte() & 1]);
            (0..sends).map(draw).collect()
        });
        let budgets = Budgets {
            net: [Net::Fifo, Net::Bag][seed % 2],
            drops: u8::from(seed % 3 == 0),
            ..script.setup.budgets
        };
        assert_eq!(skipped(&script, budgets, u128::MAX), Some(0), "seed {seed}");
    }
}

/// A set of edges has room for only so many network indexes.
#[test]
fn none_is_skipped_behind_a_long_queue() {
    let mut script = Script::new(2, |_, _, event| match event {
        Event::Client { .. } => [vec![send(0, &[]); 13], vec![send(1, &[])]].concat(),
        _ => vec![],
    });
    script.setup.budgets.clients = 2;
    assert_eq!(skipped(&script, script.setup.budgets, u128::MAX), Some(0));
}

/// It has room for only so many edges, too.
#[test]
fn none_is_skipped_among_many_timers_and_wakes() {
    let mut script = Script::new(1, |_, _, event| match event {
        Event::Client { number: 0, .. } => (0..16).map(Output::SetTimer).collect(),
        Event::Timer(timer) => vec![Output::SetTimer(timer)],
        _ => (0..8).map(Output::Wake).collect(),
    });
    script.setup.budgets.clients = 2;
    assert_eq!(skipped(&script, script.setup.budgets, u128::MAX), Some(0));
}

#[test]
fn none_is_skipped_where_worlds_differ_in_their_replies_alone() {
    let script = Script::new(1, |_, _, event| match event {
        Event::Timer(timer) => vec![Output::Reply {
            request: 0,
            value: timer.into(),
        }],
        _ => (0..7).map(Output::SetTimer).collect(),
    });
    assert_eq!(skipped(&script, script.setup.budgets, u128::MAX), Some(0));
}
