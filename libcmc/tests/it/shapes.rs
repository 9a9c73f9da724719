//! The benchmark's other shapes, each just large enough for the paths that small spaces never take.
//! The figures are those of `--coverage`, whose search has no keys, hints or workers.

use crate::program::{Program, repository};

fn assert_shape(model: &str, args: &str, (generated, distinct, depth): (u64, u64, u32)) {
    let source = repository().join(format!("bench/models/{model}.c"));
    let program = Program::build(&format!("shape-{model}"), &[source], "-O2");
    for workers in [1, 3] {
        let search = format!("--all-props --engine explicit --workers {workers}");
        let finished = program.run(&format!("--model {model} {search} {args}"));
        finished.passes(generated, distinct, depth);
    }
}

#[test]
fn long_bags_outgrow_the_memo() {
    let args = "--cfg size=10 --net bag --dups 1 --net-cap 12";
    assert_shape("window", args, (8_256_622, 1_101_225, 24));
}

#[test]
fn states_that_never_repeat_go_past_the_caches() {
    assert_shape("history", "--cfg size=8", (174_762, 174_762, 18));
}

#[test]
fn many_different_messages_fill_large_indexes() {
    assert_shape("clocks", "--cfg size=18", (2_037_586, 894_881, 58));
}

#[test]
fn long_fair_runs_and_keys_with_a_tail() {
    assert_shape("pipeline", "--cfg size=14", (3_181_025, 963_956, 113));
}

#[test]
fn eight_nodes_leave_out_most_moves() {
    assert_shape("ring", "--cfg size=8 --drops 1", (5_183_521, 797_056, 28));
}
