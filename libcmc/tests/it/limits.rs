//! Limits hold however much each step costs.

use crate::program::Program;

const SEARCHES: [&str; 5] = [
    "--engine auto",
    "--engine explicit",
    "--engine symbolic",
    "--dfs 1000",
    "--coverage",
];

/// The steps made, and the peak memory in MiB.
fn spent(args: &str, limit: &str) -> (u64, u64) {
    let finished =
        Program::fixture("costly", "-O2").run(&format!("--model costly --all-props {args}"));
    finished.exits(2).says(limit);
    let (steps, memory) = finished
        .stdout
        .lines()
        .last()
        .unwrap()
        .split_once(' ')
        .unwrap();
    (steps.parse().unwrap(), memory.parse().unwrap())
}

#[test]
fn slow_steps_end_with_the_time() {
    for search in SEARCHES.into_iter().chain(["--simulate"]) {
        // Each step takes at least 20 ms, however busy the machine is.
        let (steps, _) = spent(
            &format!("--cfg case=slow --time 0.2 {search}"),
            "time limit",
        );
        assert!(steps <= 60, "{steps} steps under {search}");
    }
}

#[test]
fn large_states_end_with_the_memory() {
    for search in SEARCHES {
        let (_, memory) = spent(
            &format!("--cfg case=large --max-memory 100MiB {search}"),
            "memory limit",
        );
        assert!(memory <= 110, "{memory} MiB under {search}");
    }
}
