//! The engine remembers fair runs, which must not move the limit on their steps.

use cmc_engine::PropertyKind::Eventually;

use crate::protocol::{Event, Output};
use crate::random::Dice;
use crate::reference::Ending;
use crate::script::{EXPLICIT, Script, count, count_up, send};

const LINKS: u8 = 7;
/// The byte of a state that is set while the node is busy.
const BUSY: usize = 4;

/// Makes an output that comes back to node 0 with a number.
type Carrier = fn(u8) -> Output;

const CARRIERS: [Carrier; 3] = [
    |number| send(0, &[number]),
    |number| Output::Persist(vec![number]),
    Output::Wake,
];

/// A node that counts `ticks` of a timer, and is then busy with a chain of [`LINKS`] events.
fn chain(ticks: u32, carrier: Carrier) -> Script {
    let script = Script::new(1, move |_, state, event| {
        let left = match event {
            Event::Recv { body, .. } | Event::Flushed(body) => body[0],
            Event::Wake(waiter) => waiter,
            _ if count_up(state) <= ticks => return vec![Output::SetTimer(0)],
            _ => LINKS,
        };
        state[BUSY] = left;
        Vec::from_iter(left.checked_sub(1).map(carrier))
    });
    script.with(Eventually, |view| view.states[0][BUSY] == 0)
}

fn steps(count: u8) -> std::num::NonZeroU32 {
    u32::from(count).try_into().unwrap()
}

#[test]
fn a_chain_of_any_kind_of_work_needs_each_of_its_steps() {
    for carrier in CARRIERS {
        for ticks in 0..3 {
            let mut script = chain(ticks, carrier);
            for live_steps in 1..=2 * LINKS {
                script.setup.budgets.live_steps = steps(live_steps);
                assert_eq!(script.passes_like_the_reference(), live_steps >= LINKS);
            }
        }
    }
}

/// Three timers and some messages move a number about, until it is back at 0.
fn wanderer(seed: u64) -> Script {
    let script = Script::new(1, move |_, state, event| {
        let dice = &mut Dice::new((seed, count(state), event));
        state[0] = dice.byte() % 12;
        match event {
            Event::Client { .. } => (0..3).map(Output::SetTimer).collect(),
            Event::Timer(timer) if state[BUSY] == 0 && dice.one_in(3) => {
                state[BUSY] = 1;
                vec![Output::SetTimer(timer), send(0, &[])]
            }
            Event::Timer(timer) => vec![Output::SetTimer(timer)],
            _ => {
                state[BUSY] = 0;
                vec![]
            }
        }
    });
    script.with(Eventually, |view| view.states[0][0] == 0)
}

#[test]
fn runs_that_join_others_fail_and_pass_at_the_same_limit() {
    let mut passes = 0;
    for seed in 0..60 {
        let mut script = wanderer(seed);
        passes += usize::from((1..30).any(|live_steps| {
            script.setup.budgets.live_steps = steps(live_steps);
            let expected = script.reference().breadth_first(u128::MAX);
            script.assert_agrees(&EXPLICIT, &expected);
            !matches!(expected.ending, Ending::Violation(_))
        }));
    }
    assert!(passes >= 10, "{passes}");
}
