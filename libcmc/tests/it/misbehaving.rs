//! A callback that crashes, hangs or cheats is a violation with a trace, never a crash or a pass.

use crate::program::{Finished, Program};

const ENGINE: &str = "cmc:engine";

fn run(args: &str) -> Finished {
    Program::fixture("misbehaving", "-O0").run(args)
}

fn run_case(case: &str, args: &str) -> Finished {
    run(&format!("--model m --cfg case={case} {args}"))
}

#[track_caller]
fn assert_blames(finished: &Finished, trace_len: usize, words: &str) {
    finished.violates(ENGINE, trace_len);
    assert!(finished.why().contains(words), "no {words:?} in {finished}");
}

/// Faults of a step, with words that the reason must have.
const STEP_FAULTS: &[(&str, &str)] = &[
    ("segfault", "segmentation fault"),
    ("abort", "abort"),
    ("exit", "called exit()"),
    ("pthread_exit", "called pthread_exit()"),
    ("assert", "failed the assertion `!is(cfg, \"assert\")` at "),
    ("pointer", "a pointer into itself (at byte 3)"),
    ("trap", "step"),
    // Other processors give 0.
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    ("divide", "zero"),
    ("recurse", "stack"),
    ("past-state", "state"),
    ("zero-past-state", "state"),
    ("far-past-state", "state"),
    ("before-state", "state"),
    ("into-event", "event"),
    ("into-cfg", "cfg"),
];

#[test]
fn the_core_passes_when_it_behaves() {
    run_case("none", "--prop Answered --det").passes(4, 4, 4);
    run("--model direct --all-props --det").passes(3, 3, 3);
}

#[test]
fn each_fault_of_a_step_is_named_in_every_search() {
    for (case, words) in STEP_FAULTS {
        for search in [
            "--workers 1",
            "--workers 3",
            "--engine symbolic",
            "--det",
            "--dfs 9",
            "--simulate",
        ] {
            assert_blames(
                &run_case(case, &format!("--prop Answered {search}")),
                3,
                words,
            );
        }
        assert_blames(
            &run(&format!("--model direct --all-props --cfg case={case}")),
            3,
            words,
        );
    }
    assert_blames(&run_case("into-body", "--prop Answered"), 3, "event");
    assert_blames(&run_case("negative-count", "--prop Answered"), 3, "outputs");
}

#[test]
fn a_fault_in_a_fair_run_keeps_its_reason() {
    assert_blames(&run_case("abort", "--prop BluntGoal"), 3, "abort");
}

#[test]
fn a_step_that_never_returns_is_a_violation() {
    assert_blames(&run_case("spin", "--prop Answered"), 3, "return");
}

#[test]
fn a_step_that_never_returns_is_not_stopped_inside_the_allocator() {
    assert_blames(&run_case("churn", "--prop Answered"), 3, "return");
}

#[test]
fn no_way_to_exit_reads_as_a_pass() {
    for case in ["_exit", "_Exit", "quick_exit"] {
        assert_blames(&run_case(case, "--prop Answered"), 3, "called exit()");
    }
}

#[test]
fn only_a_null_pointer_is_called_one() {
    for (case, is_null) in [("segfault", true), ("wild", false)] {
        let finished = run_case(case, "--prop Answered");
        assert_blames(&finished, 3, "segmentation fault");
        assert_eq!(finished.why().contains("null"), is_null, "{finished}");
    }
}

#[test]
fn a_host_may_handle_and_block_signals_and_fork() {
    for (case, words) in [("segfault", "segmentation fault"), ("spin", "return")] {
        let args = format!("host --model m --prop Answered --cfg case={case}");
        assert_blames(&run(&args), 3, words);
    }
}

#[test]
fn a_property_that_never_returns_is_named() {
    assert_blames(
        &run_case("property-spin", "--prop FragileInvariant"),
        3,
        "FragileInvariant",
    );
}

#[test]
fn the_determinism_gate_sees_uninitialised_bytes() {
    for (case, trace_len) in [
        ("junk-in-state", 3),
        ("junk-in-output", 3),
        ("junk-in-init", 1),
    ] {
        assert_blames(
            &run_case(case, "--prop Answered --det"),
            trace_len,
            "determinism gate",
        );
    }
}

#[test]
fn the_step_cache_does_not_hide_a_static() {
    for args in ["", "--det", "--workers 2", "--dfs 9", "--simulate"] {
        let finished = run_case("static", &format!("--prop Answered {args}"));
        finished.exits(1).has("property", ENGINE);
    }
}

#[test]
fn a_crash_in_another_hook_names_it() {
    assert_blames(&run_case("init", "--prop Answered"), 1, "init");
    assert_blames(
        &run_case("apply_persist", "--prop Answered"),
        4,
        "apply_persist",
    );
    for case in ["direct_actions", "too-many", "negative-count"] {
        let finished = run(&format!("--model direct --all-props --cfg case={case}"));
        assert_blames(&finished, 3, "direct_actions");
    }
}

#[test]
fn a_crash_in_a_property_names_it() {
    for (property, trace_len) in [
        ("FragileInvariant", 3),
        ("FragileAction", 3),
        ("FragileAtRest", 4),
        ("FragileGoal", 3),
    ] {
        assert_blames(
            &run_case("property", &format!("--prop {property}")),
            trace_len,
            property,
        );
    }
}

#[test]
fn a_property_may_only_read() {
    for (case, deed) in [
        ("writes-state", "wrote to the read-only world"),
        ("writes-log", "wrote to the read-only world"),
        ("writes-handle", "wrote to the read-only world"),
        ("writes-cfg", "wrote into its cfg"),
        ("writes-request", "wrote into the request log"),
        ("writes-past-why", "wrote past the end of its CmcWhy"),
        ("lists-actions", "failed: it called cmc_enabled"),
    ] {
        for (property, search) in [
            ("FragileInvariant", "--engine explicit"),
            ("FragileAction", "--engine symbolic"),
            ("FragileGoal", "--simulate"),
        ] {
            let finished = run(&format!(
                "--model logged --cfg case={case} --prop {property} {search}"
            ));
            assert_blames(&finished, 3, &format!("the property {property} {deed}"));
        }
    }
}

#[test]
fn a_crash_in_a_describe_hook_names_it_and_keeps_the_verdict() {
    for hook in ["describe", "describe_msg"] {
        let finished = run_case(hook, "--prop NeverReceived");
        finished.violates("NeverReceived", 3);
        let mut report = finished.stdout.lines().skip(1);
        assert!(report.any(|line| line.contains(hook)), "{finished}");
    }
}

#[test]
fn any_property_may_write_its_reason() {
    run_case("none", "--prop BluntWitness,BluntGoal").exits(0);
}

#[test]
fn a_crashing_step_crashes_again_in_its_replay() {
    let (folder, program) = (
        tempfile::tempdir().unwrap(),
        Program::fixture("misbehaving", "-O0"),
    );
    for (case, flags) in [("segfault", ""), ("junk-in-state", "--det")] {
        let record = format!("--model m --cfg case={case} --prop Answered {flags} --trace-out t");
        program.run_in(folder.path(), &record).violates(ENGINE, 3);
        program
            .run_in(folder.path(), "--prop Answered --replay t")
            .violates(ENGINE, 3);
    }
}
