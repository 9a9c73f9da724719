//! A crash that leaves a lock held or the heap broken is still told once, with its own trace.

use crate::program::{Finished, Program};

fn run(model: &str, case: &str, args: &str) -> Finished {
    let args = format!("--model {model} --all-props --clients 4 --cfg case={case} {args}");
    let finished = Program::fixture("damage", "-O0").run(&args);
    for line in ["cmc: model", "is violated", "cmc_main returned 1"] {
        assert_eq!(finished.stdout.matches(line).count(), 1, "{finished}");
    }
    finished
}

#[test]
fn in_a_property() {
    for case in ["mutex", "flag", "double-free", "overrun"] {
        let finished = run("property", case, "--workers 2");
        finished
            .violates("cmc:engine", 7)
            .says("Working")
            .says("abort");
    }
    for search in ["--engine symbolic", "--simulate", "--dfs 99"] {
        run("property", "mutex", search).says("Working called abort()");
    }
}

#[test]
fn in_a_step() {
    for case in ["mutex", "flag", "spin-lock"] {
        let finished = run("step", case, "");
        finished
            .violates("cmc:engine", 4)
            .says("step called abort()");
    }
}

#[test]
fn in_a_describe_hook() {
    for case in ["mutex", "double-free"] {
        let finished = run("describe", case, "");
        finished.violates("Elsewhere", 7).says("the describe hook");
        finished.says("node 3: count=3");
    }
}
