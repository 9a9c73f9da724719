//! Callbacks that may work in shared memory never run at the same time.

use crate::program::Program;

#[test]
fn scratch_memory_behind_a_static_does_not_race() {
    let program = Program::fixture("statics", "-O1");
    for model in ["direct", "nodes --clients 40"] {
        let finished = program.run(&format!("--model {model} --all-props --workers 8"));
        finished.passes(3 * 40 * 41 * 41 + 1, 41 * 41 * 41, 121);
    }
}
