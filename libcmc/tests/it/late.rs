//! Faults that a search meets only once it is well under way.

use crate::program::{Finished, Program};

fn late(case: &str, args: &str) -> Finished {
    Program::fixture("late", "").run(&format!(
        "--model late --all-props --cfg case={case} {args}"
    ))
}

#[test]
fn a_late_fault_is_found_with_its_shortest_trace() {
    for (case, reason) in [
        ("next_byte", "outside its state"),
        ("far_before", "outside its state"),
        ("event", "into its event"),
        ("output", "unknown kind"),
        ("abort", "called abort()"),
        ("junk", "determinism gate"),
    ] {
        let finished = late(case, "--det --workers 3");
        finished.violates("cmc:engine", 61).says(reason);
    }
    late("too_far", "").violates("WithinTop", 61);
}

#[test]
fn a_property_with_static_data_does_not_race_with_itself() {
    let states = 71 * 71 * 71;
    late("scratch", "--workers 8").passes(3 * 70 * 71 * 71 + 1, states, 211);
}

fn many_values(args: &str) -> Finished {
    Program::fixture("many_values", "").run(&format!("--model values {args}"))
}

#[test]
fn each_action_on_each_of_many_messages_is_judged() {
    use cmc_sys::{CMC_A_DELIVER, CMC_A_DROP, CMC_A_DUP};

    for (kind, budgets) in [
        (CMC_A_DELIVER, ""),
        (CMC_A_DROP, "--drops 1"),
        (CMC_A_DROP, "--net bag --drops 1 --dups 1"),
        (CMC_A_DUP, "--net bag --drops 1 --dups 1"),
    ] {
        for value in [1, 5, 27, 28, 29, 31, 40] {
            let args = format!("--prop NotThatOne --cfg kind={kind},value={value} {budgets}");
            many_values(&format!("{args} --engine explicit")).violates("NotThatOne", value + 3);
            many_values(&format!("{args} --dfs 100")).exits(1);
        }
    }
}

#[test]
fn a_witness_that_fails_after_it_was_seen_is_a_violation_in_each_search() {
    for search in ["--engine explicit", "--engine symbolic", "--coverage"] {
        let finished = many_values(&format!("--prop FailsOnceSeen {search}"));
        finished.violates("cmc:engine", 41).says("past the end");
    }
}
