use cmc_engine::{Budgets, Growth};
use cmc_trace::{Field, varied_fields};

use crate::support::Core;

#[test]
fn each_field_has_its_own_number_of_values() {
    let core = Core::build("votes.c", "cc -O2 -g", Budgets::libcmc());
    // The bytes of `disk.term`, the byte that `votes` shares with `drift`, and two bytes of `log`.
    let row = |n: u16| {
        let ([low, high], [votes, drift]) = (n.to_le_bytes(), [n % 7, n % 2]);
        [low, high, (votes | drift << 3) as u8, low % 3, low % 4]
    };
    let told = |values, fields: &[Field]| {
        let part = Growth::Node {
            shown: Vec::new(),
            node: 0,
            values,
            varied: vec![0, 1, 8, 28, 40],
            sample: (0..1000).flat_map(row).collect(),
        };
        let found = varied_fields(&part, fields);
        Vec::from_iter(found.iter().map(ToString::to_string))
    };
    let fields = core.layouts.state_fields();
    assert_eq!(
        told(1000, &fields),
        ["disk.term (1000)", "log (12)", "votes (7)", "drift (2)"]
    );
    assert_eq!(told(3000, &fields)[0], "disk.term (at least 1000)");
    assert_eq!(told(1000, &[])[..2], ["byte[0] (256)", "byte[8] (14)"]);
}
