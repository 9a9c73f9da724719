//! A result that rests on steps which do not repeat, or on a twin that failed, is never a pass.

use std::sync::atomic::{AtomicU32, Ordering};

use cmc_engine::{Calls, Controls, Difference, ENGINE_PROPERTY, Search, Twin, Verdict};

use crate::protocol::Output;
use crate::random::Dice;
use crate::script::{EXPLICIT, Script, count_up, violation};

/// A long simulation empties its caches now and then, and rechecks them first.
#[test]
fn a_recheck_that_fails_in_mid_simulation_is_the_verdict() {
    let calls = AtomicU32::new(0);
    let script = Script::new(1, move |_, state, event| {
        // Hardly any state repeats, and only the first calls differ from their repeats.
        let dice = &mut Dice::new((&*state, event));
        state[..3].fill_with(|| dice.byte() % 128);
        state[0] ^= u8::from(calls.fetch_add(1, Ordering::Relaxed) < 100);
        vec![Output::SetTimer(0), Output::Wake(dice.byte() & 1)]
    });
    let steps = 20_000_000;
    let found = violation(
        script.check(&Search::Guided { seed: 0, steps }),
        ENGINE_PROPERTY,
    );
    assert!(found.why.contains("run again later"), "{found:?}");
}

struct Unreachable;

impl Twin for Unreachable {
    fn first_difference(&self, _: &Calls, _: &dyn Fn()) -> Result<Option<Difference>, String> {
        Err("the twin is gone".to_owned())
    }
}

#[test]
fn a_twin_that_cannot_be_asked_is_an_error() {
    // The calls of the longer search fill a batch before it ends.
    for ticks in [1, 30_000] {
        let script = Script::new(1, move |_, state, _| {
            Vec::from_iter((count_up(state) < ticks).then_some(Output::SetTimer(0)))
        });
        let controls = Controls {
            twin: Some(&Unreachable),
            ..Controls::default()
        };
        let verdict = script.check_under(&EXPLICIT, controls).verdict;
        assert_eq!(verdict, Verdict::Error("the twin is gone".to_owned()));
    }
}
