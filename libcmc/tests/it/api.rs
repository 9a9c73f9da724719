//! The C functions, and objects built with other layouts. The assertions are in `tests/c`.

use crate::program::{Finished, Program};

fn run_part(part: &str) -> Finished {
    let folder = tempfile::tempdir().unwrap();
    let finished = Program::fixture("api", "").run_in(folder.path(), part);
    finished.exits(0);
    finished
}

#[test]
fn options_have_libcmcs_defaults() {
    run_part("defaults");
}

#[test]
fn a_check_fills_in_its_result_and_prints_nothing() {
    assert_eq!(run_part("results").stdout, "");
}

#[test]
fn coverage_adds_up_to_the_counts() {
    run_part("coverage");
}

#[test]
fn stopping_on_a_witness_is_incomplete() {
    run_part("stop_on_witness");
}

#[test]
fn raw_worlds_can_be_stepped_by_hand() {
    run_part("worlds");
}

#[test]
fn traces_are_described_saved_and_replayed() {
    let finished = run_part("traces");
    finished.says("DELIVER 0->1 #2;DUP 1->0 #0;FIRE node 1 timer 15;FLUSH node 1;");
    finished.says("WAKE node 0 waiter 7;CLIENT node 1;CRASH node 0;CONN_RESET node 0 peer 1;\n");
    finished
        .says("State 1: <Initial predicate>")
        .has("trace_len", 9);
}

#[test]
fn a_bad_setup_is_refused_with_a_message() {
    run_part("refusals");
}

#[test]
fn a_model_may_have_a_hundred_properties() {
    run_part("many_properties");
}

#[test]
fn an_object_built_with_another_header_is_refused() {
    for flags in [
        "-DOFFSET=8 -DMAIN=cmc_main -DRUN_NEW=cmc_run_new",
        "-DOFFSET=8 -DMAIN=cmc_main2 -DRUN_NEW=cmc_run_new2",
        "-DOFFSET=8",
        "-DOFFSET=696",
    ] {
        let program = Program::fixture("other_header", flags);
        let finished = program.run("--model relay --all-props");
        finished.exits(3).says("compiled with another cmc.h");
    }
}

#[test]
fn raised_limits_hold_to_the_byte() {
    for (msg_max, out_max) in [(1024, 16), (33, 40), (1024, 250)] {
        let program = Program::fixture(
            "wide",
            &format!("-DCMC_MSG_MAX={msg_max} -DCMC_OUT_MAX={out_max}"),
        );
        let run = |args| program.run(&format!("--model wide --all-props --net-cap 255 {args}"));
        let states = out_max + 3;
        run("").passes(states.into(), states.into(), states);
        run("--det").passes(states.into(), states.into(), states);
        run("--net bag").violates("Intact", 3);
        run("--cfg case=long").violates("cmc:engine", 2);
        run("--cfg case=many")
            .violates("cmc:engine", 2)
            .says("outputs");
    }
}
