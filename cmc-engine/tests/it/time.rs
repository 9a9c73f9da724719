//! Timers that have durations.

use cmc_engine::PropertyKind::Invariant;
use cmc_engine::{Engine, Search, Verdict};

use crate::protocol::{Event, Output};
use crate::script::{Script, send};

const OWNS: usize = 0;
const ASKS: usize = 1;

/// Node 0 counts on a lease of 90, and node 1 takes over 100 after it has granted that.
fn lease(drift: u16) -> Script {
    let script = Script::new(2, |node, state, event| {
        let outputs = match (node, event) {
            (0, Event::Client { .. }) => vec![Output::SetTimed(0, 90), send(1, &[])],
            (1, Event::Recv { .. }) => vec![Output::SetTimed(0, 100), send(0, &[])],
            _ => vec![],
        };
        (state[OWNS], state[ASKS]) = match (node, event) {
            (0, Event::Client { .. }) => (0, 1),
            (0, Event::Recv { .. }) => (state[ASKS], state[ASKS]),
            (1, Event::Timer(_)) => (1, 0),
            _ => (0, 0),
        };
        outputs
    });
    let mut script = script.with(Invariant, |view| view.states.iter().any(|it| it[OWNS] == 0));
    script.setup.budgets.drift = drift;
    script
}

#[test]
fn a_lease_is_judged_right_on_both_sides_of_its_limit() {
    for engine in [Engine::Explicit, Engine::Symbolic] {
        let passes =
            |drift| lease(drift).check(&Search::Exhaustive(engine)).verdict == Verdict::Pass;
        assert_eq!([0, 52, 53, 999].map(passes), [true, true, false, false]);
    }
}
