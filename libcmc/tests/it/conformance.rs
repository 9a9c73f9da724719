//! Every quick row of `tests/conformance/expected.tsv`. The benchmark checks the others.

use crate::program::{Program, repository};

/// Rows run in order, in one folder, since one replays the trace of another. Each also runs on the
/// symbolic search, unless that refuses it.
fn assert_rows(model: &str, expected_rows: usize) {
    let table =
        std::fs::read_to_string(repository().join("tests/conformance/expected.tsv")).unwrap();
    let mut rows = table.lines().map(|line| Vec::from_iter(line.split('\t')));
    let columns = rows.next().unwrap();
    let folder = tempfile::tempdir().unwrap();
    let (mut checked, mut wrong) = (0, Vec::new());
    for row in rows {
        let [name, bug, args, values @ .., tier] = &row[..] else {
            panic!("a short row: {row:?}");
        };
        if (*name, *tier) != (model, "quick") {
            continue;
        }
        checked += 1;
        for engine in ["", "--engine symbolic"] {
            let args = format!("{args} {engine}");
            let finished = Program::conformance(model, bug).run_in(folder.path(), &args);
            if !engine.is_empty() && finished.stdout.contains("symbolic search cannot") {
                continue;
            }
            for (column, &expected) in columns[3..].iter().zip(values) {
                let found = finished.value(column);
                if expected != "-" && found.as_deref() != Some(expected) {
                    wrong.push(format!(
                        "bug {bug}, {args}: {column} is {found:?}, not {expected}"
                    ));
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert_eq!(checked, expected_rows);
}

#[test]
fn abd() {
    assert_rows("abd", 8);
}

#[test]
fn paxos() {
    assert_rows("paxos", 8);
}

#[test]
fn raft() {
    assert_rows("raft", 18);
}

#[test]
fn rules() {
    assert_rows("rules", 57);
}

#[test]
fn rules_impure() {
    assert_rows("rules_impure", 4);
}

#[test]
fn tcommit() {
    assert_rows("tcommit", 5);
}

#[test]
fn twophase() {
    assert_rows("twophase", 11);
}

#[test]
fn symmetry_shrinks_a_space_and_keeps_its_traces() {
    let args =
        "--model twophase --all-props --cfg participants=3,vetoers=0 --crashes 1 --net-cap 32";
    let states = |flags: &str| -> u64 {
        let finished = Program::conformance("twophase", "0").run(&format!("{args} {flags}"));
        finished
            .exits(0)
            .value("distinct")
            .unwrap()
            .parse()
            .unwrap()
    };
    let (all, orbits) = (states(""), states("--symmetry"));
    assert!(5 * orbits < all && all < 6 * orbits, "{orbits} of {all}");

    let args =
        "--model twophase --all-props --cfg participants=3,vetoers=1 --crashes 1 --net-cap 32";
    let [plain, reduced] = ["", "--symmetry"].map(|flags| {
        let finished = Program::conformance("twophase", "1").run(&format!("{args} {flags}"));
        finished.exits(1).value("trace_len").unwrap()
    });
    assert_eq!(plain, reduced);
}
