//! The symbolic search must report what the reference's breadth-first search does.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Mutex;

use cmc_engine::{
    Budgets, Calls, Controls, Difference, Engine, Limit, Limits, PropertyKind, Report, Search,
    Twin, Verdict,
};

use crate::agreement::assert_agrees;
use crate::case::{Case, cases, is_soak, largest_space};
use crate::reference::{Ending, Outcome};

const SYMBOLIC: Search = Search::Exhaustive(Engine::Symbolic);

/// The cases that the search can take, with what the reference finds in each.
fn fitting_cases(seeds: Range<u64>, states: u128) -> impl Iterator<Item = (Case, Outcome)> {
    cases(seeds).filter_map(move |mut case| {
        case.budgets.live_steps = Budgets::default().live_steps;
        let expected = case.fit_and_search(states);
        let fits = !case.recipe.shape.direct && expected.ending != Ending::TooManyStates;
        fits.then_some((case, expected))
    })
}

fn assert_symbolic_agrees(case: &Case, expected: &Outcome) {
    let report = case.check(&SYMBOLIC, 1, None);
    assert_agrees(case, &report, expected);
    assert_eq!(report.engine, Some(Engine::Symbolic), "{case:?}");
    assert!(report.counts.depth.is_some(), "{case:?}");
}

#[test]
fn the_symbolic_search_agrees_on_small_spaces() {
    let mut failed = BTreeSet::new();
    for (case, expected) in fitting_cases(9_000..9_250, 2_000) {
        assert_symbolic_agrees(&case, &expected);
        if let Ending::Violation(failure) = expected.ending {
            failed.insert(failure.property.trim_end_matches(['0', '1']).to_owned());
        }
    }
    assert!(is_soak() || failed.len() >= 6, "{failed:?}");
}

/// These take long enough for saturation to pause, and to find failures before breadth first.
#[test]
fn the_symbolic_search_agrees_on_larger_spaces() {
    let largest = largest_space(20_000);
    for (case, expected) in fitting_cases(10_000..10_030, largest) {
        assert_symbolic_agrees(&case, &expected);
    }
}

#[test]
fn the_two_searches_agree_when_they_take_turns() {
    let mut finishers = Vec::new();
    for (case, expected) in fitting_cases(14_000..14_120, 4_000) {
        let report = case.check(&Search::Exhaustive(Engine::Auto), 2, None);
        assert_agrees(&case, &report, &expected);
        finishers.extend(report.engine);
    }
    // How often each is first depends on the machine.
    let each_won = [Engine::Symbolic, Engine::Explicit].map(|it| finishers.contains(&it));
    assert!(is_soak() || each_won == [true; 2], "{finishers:?}");
}

#[test]
fn a_limit_on_states_is_never_a_symbolic_pass() {
    for (case, expected) in fitting_cases(11_000..11_100, 2_000) {
        if expected.ending == Ending::Pass && expected.distinct > 20 {
            let verdict = |most: u128| case.check(&SYMBOLIC, 1, Some(most as u64)).verdict;
            assert_eq!(verdict(expected.distinct), Verdict::Pass, "{case:?}");
            let incomplete = Verdict::Incomplete(Limit::States);
            assert_eq!(verdict(expected.distinct - 1), incomplete, "{case:?}");
        }
    }
}

#[test]
fn what_it_cannot_check_is_refused_by_name() {
    for case in cases(12_000..12_050) {
        let mut selected = case.selected.iter();
        let cause = match selected.find(|property| property.kind == PropertyKind::Eventually) {
            Some(_) if case.budgets.live_steps.get() < 1000 => "live-steps",
            _ if case.recipe.shape.direct => "direct-action",
            _ => continue,
        };
        let report = case.with_run(|run| {
            cmc_engine::check(run, &SYMBOLIC, &Limits::default(), Controls::default())
        });
        let is_named = matches!(&report.verdict, Verdict::Error(error) if error.contains(cause));
        assert!(is_named, "{report:?}");
    }
}

/// A twin that keeps the calls it is shown, and disagrees on any that holds some bytes.
#[derive(Default)]
struct Onlooker {
    seen: Mutex<Vec<u8>>,
    disputed: Vec<u8>,
}

impl Twin for Onlooker {
    fn first_difference(&self, calls: &Calls, _: &dyn Fn()) -> Result<Option<Difference>, String> {
        let bytes = calls.as_bytes();
        self.seen.lock().unwrap().extend_from_slice(bytes);
        let disputes = !self.disputed.is_empty()
            && (bytes.windows(self.disputed.len())).any(|part| part == self.disputed);
        let message = "disputed".to_owned();
        Ok(disputes.then_some(Difference {
            index: 0,
            message,
            place: None,
        }))
    }
}

impl Onlooker {
    fn watch(&self, case: &Case, engine: Engine) -> Report {
        let controls = Controls {
            twin: Some(self),
            ..Controls::default()
        };
        case.with_run(|run| {
            cmc_engine::check(
                run,
                &Search::Exhaustive(engine),
                &Limits::default(),
                controls,
            )
        })
    }
}

#[test]
fn the_twin_sees_the_same_steps_and_its_dissent_gets_the_same_trace() {
    let (mut same, mut traced) = (0, 0);
    for (case, expected) in fitting_cases(13_000..13_060, 1_000) {
        if expected.ending != Ending::Pass || expected.distinct < 50 {
            continue;
        }
        let engines = [Engine::Explicit, Engine::Symbolic];
        let [by_states, by_sets] = engines.map(|engine| {
            let twin = Onlooker::default();
            twin.watch(&case, engine);
            twin.seen.into_inner().unwrap()
        });
        // It calls `init` again each time that it starts over with another order.
        assert!(by_sets.len() >= by_states.len(), "{case:?}");
        same += usize::from(by_sets.len() == by_states.len());

        let twin = Onlooker {
            disputed: by_states[by_states.len() - 16..].to_vec(),
            ..Onlooker::default()
        };
        let [by_states, by_sets] = engines.map(|engine| twin.watch(&case, engine).verdict);
        assert_eq!(by_sets, by_states, "{case:?}");
        traced +=
            usize::from(matches!(by_sets, Verdict::Violation(found) if found.trace_len() > 2));
    }
    assert!(same > 0 && traced > 0);
}
