//! One protocol, written flat and with a heap, must have the same states.

use cmc_engine::{Net, Test};

use crate::flat::flat;
use crate::heap::heap;

fn have_the_same_states(check: fn(Test) -> Test) {
    let [flat, heap] = [Test::new(flat()), Test::new(heap())].map(|test| {
        let counts = check(test).assert_passes().counts;
        (counts.distinct, counts.generated)
    });
    assert!(flat.0 > 1000, "{flat:?}");
    assert_eq!(heap, flat);
}

#[test]
fn with_three_nodes() {
    have_the_same_states(|test| test.cfg("nodes=3"));
}

#[test]
fn with_two_requests_each() {
    have_the_same_states(|test| test.clients(2));
}

#[test]
fn with_reordering_a_repeat_and_a_crash() {
    have_the_same_states(|test| test.net(Net::Bag).dups(1).crashes(1));
}
