//! Each guard on a call holds on its own, where no other sends the engine down its careful path.

use crate::program::{Finished, Program};

// Sizes for the rest of a state, which decide where in a word it ends.
const RAGGED: usize = 18;
const EVEN: usize = 20;
const LARGE: usize = 12_000;

fn lone(rest: usize, model: &str, case: &str) -> Finished {
    let program = Program::fixture("lone", &format!("-O0 -DREST={rest}"));
    program.run(&format!(
        "--model {model} --all-props --det --cfg case={case}"
    ))
}

#[test]
fn a_late_fault_of_a_direct_action_is_found_without_company() {
    for (case, trace_len, reason) in [
        ("list", 1501, "changed the state"),
        ("durable", 1502, "durable rule"),
        ("next_byte", 1502, "outside its state"),
        ("event", 1502, "into its event"),
        ("output", 1502, "unknown kind"),
        ("junk", 1502, "another state (at byte 21)"),
        ("stale", 1502, "another state (at byte 21)"),
    ] {
        let finished = lone(RAGGED, "counter", case);
        finished.violates("cmc:engine", trace_len).says(reason);
    }
}

#[test]
fn every_direct_action_is_taken_whatever_the_size_of_the_state() {
    for rest in [EVEN, LARGE] {
        lone(rest, "counter", "wide").passes(2101 + 2047, 2101, 2101);
    }
}

#[test]
fn a_write_just_outside_a_buffer_is_named() {
    for (case, reason) in [
        ("before_body", "event"),
        ("past_outputs", "past the end of its outputs"),
        ("further_past_outputs", "past the end of its outputs"),
    ] {
        lone(RAGGED, "pair", case)
            .violates("cmc:engine", 3)
            .says(reason);
    }
}

#[test]
fn the_determinism_gate_sees_junk_as_deep_as_two_copies_of_the_state() {
    let finished = lone(LARGE, "pair", "junk");
    finished.violates("cmc:engine", 3).says("determinism gate");
}
