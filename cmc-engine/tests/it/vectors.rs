//! Holds the reference search itself to figures that libcmc 0.5.0 gave for a small core.

use cmc_engine::{Budgets, Net, PropertyKind};

use crate::protocol::{Event, Output, Property, Protocol, Shape, View};
use crate::reference::{Ending, Outcome, Reference};

/// Each of two nodes passes its requests to the other, which stores them and replies.
struct Relay;

const PROPERTIES: [(&str, PropertyKind); 5] = [
    ("T", PropertyKind::Invariant),
    ("I", PropertyKind::Invariant),
    ("A", PropertyKind::Action),
    ("Q", PropertyKind::Quiescent),
    ("E", PropertyKind::Eventually),
];

impl Protocol for Relay {
    fn shape(&self) -> Shape {
        Shape {
            nodes: 2,
            state_size: 2,
            durable_size: 1,
            msg_max: 32,
            out_max: 16,
            clients: 0b11,
            crashable: 0b11,
            has_apply_persist: true,
            has_request_log: false,
            direct: false,
            starts: false,
            on_heap: false,
            classes: [0; 8],
            has_history: false,
        }
    }

    fn init(&self, _node: usize, _state: &mut [u8]) {}

    fn step(&self, node: usize, state: &mut [u8], event: Event) -> Vec<Output> {
        let send = |dst, body: &[u8]| Output::Send {
            dst,
            body: body.into(),
        };
        match event {
            Event::Client { number, .. } => {
                vec![send(1 - node, &[number + 1]), Output::SetTimer(0)]
            }
            Event::Recv { body: [], .. } => {
                state[1] = 1;
                vec![]
            }
            Event::Recv { body, .. } => vec![Output::Persist(body.into())],
            Event::Timer(_) => vec![send(node, &[])],
            Event::Flushed(_) => vec![Output::Wake(0)],
            Event::Wake(_) => vec![Output::Reply {
                request: 0,
                value: state[0].into(),
            }],
            Event::Reset { peer } => vec![Output::CancelTimer(0), send(peer, &[])],
            Event::WriteFailed(_) => unreachable!("no write fails"),
            Event::Restart => vec![Output::SetTimer(0)],
            Event::Direct(_) | Event::Start => unreachable!("the model has neither"),
        }
    }

    fn apply_persist(&self, state: &mut [u8], record: &[u8]) {
        state[0] = record[0];
    }

    fn holds(&self, id: usize, view: &View) -> bool {
        match PROPERTIES[id].0 {
            "T" => true,
            "I" => view.replies.len() < 2,
            _ => view.replies.len() >= view.requests.iter().sum(),
        }
    }

    fn allows(&self, _id: usize, before: &View, _action: u64, after: &View) -> bool {
        after.states[0][1] >= before.states[0][1]
    }
}

/// The ending, then generated, distinct, left and depth, then the trace's length.
fn figures(names: &str, tune: fn(&mut Budgets), search: fn(&Reference) -> Outcome) -> String {
    let all = PROPERTIES.into_iter().enumerate();
    let all = all.map(|(id, (name, kind))| Property { id, name, kind });
    let properties: Vec<_> = all.filter(|p| names.contains(p.name)).collect();
    let mut budgets = Budgets::libcmc();
    tune(&mut budgets);
    let found = search(&Reference {
        protocol: &Relay,
        budgets,
        properties: &properties,
        own_messages_survive_a_crash: true,
    });
    let counts = format!(
        "{} {} {} {}",
        found.generated, found.distinct, found.left, found.depth
    );
    match found.ending {
        Ending::Pass => format!("pass {counts}"),
        Ending::Violation(failure) => {
            let states = failure.trace.map_or(0, |actions| actions.len() + 1);
            format!("{} {counts} {states}", failure.property)
        }
        _ => format!("incomplete {counts}"),
    }
}

#[test]
#[rustfmt::skip]
fn the_reference_gives_libcmcs_figures() {
    let bfs = |reference: &Reference| reference.breadth_first(u128::MAX);
    let crash = |b: &mut Budgets| b.crashes = 1;
    let crash_and_drop = |b: &mut Budgets| (b.crashes, b.drops) = (1, 1);
    let every_fault = |b: &mut Budgets| (b.net, b.crashes, b.drops, b.dups) = (Net::Bag, 1, 1, 1);
    assert_eq!(figures("TQE", |_| (), bfs), "pass 481 178 0 13");
    assert_eq!(figures("T", crash_and_drop, bfs), "pass 50135 14062 0 19");
    assert_eq!(figures("T", every_fault, bfs), "pass 72569 17179 0 20");
    assert_eq!(figures("T", |b| b.clients = 2, bfs), "pass 40599 10174 0 23");
    assert_eq!(figures("I", |_| (), bfs), "I 310 128 29 9 9");
    assert_eq!(figures("A", crash, bfs), "A 115 81 55 5 5");
    assert_eq!(figures("Q", |b| b.drops = 1, bfs), "Q 1204 511 169 8 8");
    let fair_runs = |b: &mut Budgets| (b.crashes, b.live_steps) = (1, 999.try_into().unwrap());
    assert_eq!(figures("E", fair_runs, bfs), "E 34 29 21 3 7");
    assert_eq!(figures("T", |b| (b.clients, b.persist_cap) = (2, 1), bfs), "cmc:engine 43 32 20 5 5");
    assert_eq!(figures("T", crash, |r| r.breadth_first(500)), "incomplete 925 501 266 7");
    assert_eq!(figures("T", crash, |r| r.depth_first(100, u128::MAX)), "pass 15315 3144 0 18");
    assert_eq!(figures("T", crash, |r| r.depth_first(8, u128::MAX)), "incomplete 2793 1093 0 8");
    assert_eq!(figures("T", crash_and_drop, |r| r.simulate(5, 100, 100)), "pass 1474 0 0 20");
}
