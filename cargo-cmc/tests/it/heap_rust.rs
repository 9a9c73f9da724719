//! The protocol of `tests/heap-rust`, which is written flat and with a heap.

use crate::project::{Project, repository};

#[test]
fn every_search_finds_the_same_states_in_both_forms() {
    let project = Project::empty();
    let manifest = repository().join("tests/heap-rust/Cargo.toml");
    let compare = |flags: &str, status, keys: &[&str]| {
        let place = format!("--offline --manifest-path {manifest:?} --target-dir target");
        let ran = project.json(&format!("check {place} --crashes 1 --drops 1 {flags}"));
        let checks = ran.exits(status).events("check");
        assert_eq!(checks.len(), 2);
        for key in keys {
            assert!(!checks[0][key].is_null(), "{key} with {flags}");
            assert_eq!(checks[0][key], checks[1][key], "{key} with {flags}");
        }
        checks[0]["distinct"].clone()
    };
    let counts = ["verdict", "distinct", "generated"];
    let states = compare("--dfs 1000", 0, &counts[..2]);
    for engine in ["explicit", "symbolic"] {
        for workers in [1, 2] {
            let flags = format!("--workers {workers} --engine {engine}");
            assert_eq!(compare(&flags, 0, &counts), states, "{flags}");
        }
        let hasty = format!("--engine {engine} --cfg hasty=true");
        compare(&hasty, 1, &["property", "trace_len"]);
    }
    compare("--simulate --walks 200", 2, &["verdict", "generated"]);
}
