//! Fair cycles, in cores that never stop.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use cmc_engine::PropertyKind::{Eventually, Quiescent};
use cmc_engine::{Engine, Limit, Net, Search, Stall, Timing, Verdict};

use crate::agreement::ending;
use crate::protocol::{Event, Output};
use crate::random::Dice;
use crate::reference::Ending;
use crate::script::{EXPLICIT, PROPERTY, Script, count_up, send, violation};

/// A request starts a few errands. Each step ends one and mostly starts another, of any kind.
fn restless(seed: u64) -> Script {
    let dice = &mut Dice::new(("restless", seed));
    let (nodes, phases, errands) = (
        dice.pick(&[1, 2, 2, 3]),
        dice.pick(&[2, 3, 4]),
        dice.pick(&[1, 2, 2, 3]),
    );
    let kinds = Vec::from_iter(
        (0..8)
            .flat_map(|kind| vec![kind; dice.pick(&[0, 0, 1, 3])])
            .chain([0, 1]),
    );
    let (ends, goals) = (dice.pick(&[0, 0, 6]), dice.pick(&[2, 2, 3]));
    let script = Script::new(nodes, move |node, state, event| {
        let dice = &mut Dice::new((seed, node, state[0], event));
        state[0] = dice.byte() % phases;
        let count = match event {
            Event::Client { .. } => errands,
            Event::Flushed([1]) | Event::Reset { .. } => 0,
            Event::Timer(timer) if dice.one_in(2) => return vec![Output::SetTimer(timer)],
            _ => usize::from(!dice.one_in(ends)),
        };
        let errand = |_| match dice.pick(&kinds) {
            0 | 2 => vec![send(dice.below(nodes), &[dice.byte() & 1])],
            1 => vec![Output::SetTimer(dice.byte() & 1)],
            3 => vec![Output::Wake(0)],
            4 => vec![Output::Persist(vec![0])],
            5 => vec![Output::PersistSync(vec![1]), send(node, &[])],
            6 => vec![Output::SetTimed(2, dice.pick(&[1, 2]))],
            _ => vec![Output::CancelTimer(0), Output::SetTimer(1)],
        };
        (0..count).flat_map(errand).collect()
    });
    let mut script = script.with(
        dice.pick(&[Eventually, Eventually, Quiescent]),
        move |view| {
            view.requests[0] == 0
                || !view.down.is_empty()
                || !Dice::new((seed, &view.states)).one_in(goals)
        },
    );
    let budgets = &mut script.setup.budgets;
    budgets.timing = dice.pick(&[Timing::Timely, Timing::Timely, Timing::Any]);
    (budgets.net, budgets.drift) = (dice.pick(&[Net::Fifo, Net::Bag]), dice.pick(&[0, 500]));
    (budgets.persist_cap, budgets.drops) = (8, dice.pick(&[0, 0, 0, 1]));
    (budgets.cuts, budgets.partitions) =
        dice.pick(&[(0, 0), (0, 0), (0, 0), (0, 0), (1, 0), (0, 1)]);
    script
}

#[test]
fn every_exhaustive_search_finds_the_cycle_that_the_reference_does() {
    let mut tally = BTreeMap::<_, u32>::new();
    for seed in 0..400 {
        println!("seed {seed}");
        let mut script = restless(seed);
        let expected = script.reference().breadth_first(1_500);
        let outcome = match expected.ending {
            Ending::TooManyStates => continue,
            Ending::Cycle(_) => "cycle",
            Ending::Pass => "pass",
            _ => "stop",
        };
        let report = script.assert_agrees(&EXPLICIT, &expected);
        script.limits.workers = NonZeroUsize::new(3);
        for engine in [Engine::Explicit, Engine::Symbolic] {
            assert_eq!(
                ending(&script.assert_agrees(&Search::Exhaustive(engine), &expected)),
                ending(&report)
            );
        }
        if let (Verdict::Violation(found), "cycle") = (&report.verdict, outcome) {
            let replayed = script.check(&Search::Replay(found.trace.clone().unwrap()));
            assert_eq!(replayed.verdict, report.verdict);
        }
        let timing = script.setup.budgets.timing;
        *tally
            .entry(format!(
                "{outcome} {:?} {timing}",
                script.properties[0].kind
            ))
            .or_default() += 1;
    }
    // Agreement would mean little if most cores ended alike.
    assert!(
        tally.len() == 12 && tally.values().all(|&count| count >= 4),
        "{tally:#?}"
    );
}

/// Node 0 asks node 1, and asks again if its timer fires before the answer comes.
fn impatient() -> Script {
    let script = Script::new(2, |node, state, event| match event {
        _ if node == 1 => vec![send(0, &[])],
        Event::Timer(_) => {
            state[1] = 1;
            vec![]
        }
        Event::Recv { .. } if state[1] == 0 => {
            state[0] = 1;
            vec![Output::CancelTimer(0)]
        }
        _ => {
            state[1] = 0;
            vec![send(1, &[]), Output::SetTimer(0)]
        }
    });
    script.with(Eventually, |view| {
        view.requests[0] == 0 || view.states[0][0] == 1
    })
}

#[test]
fn a_timeout_may_beat_its_answer_for_ever_only_under_any_timing() {
    let mut script = impatient();
    assert!(script.passes_like_the_reference());
    script.setup.budgets.timing = Timing::Any;
    let found = violation(script.check(&EXPLICIT), PROPERTY);
    assert_eq!(
        (found.fair_from, found.stall),
        (Some(2), Some(Stall::Cycle(3)))
    );
}

#[test]
fn a_core_that_counts_for_ever_runs_out_of_steps_and_has_no_cycle() {
    let script = Script::new(1, |_, state, _| {
        vec![Output::Wake(count_up(state) as u8 & 1)]
    });
    let mut script = script.with(Eventually, |view| view.requests[0] == 0);
    script.limits.max_states = Some(5_000);
    assert_eq!(
        violation(script.check(&EXPLICIT), PROPERTY).stall,
        Some(Stall::OutOfSteps)
    );
    let script = script.with(Eventually, |_| true);
    assert_eq!(
        script.check(&EXPLICIT).verdict,
        Verdict::Incomplete(Limit::States)
    );
}
