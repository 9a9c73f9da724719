//! Every row of `tests/svcomp/expected.tsv`.

use std::fs;
use std::time::Duration;

use cmc_svcomp::{
    Expected, Finding, ImportOptions, Limits, Malloc, Opinion, Replay, Replayed, examine,
    second_opinion,
};

use crate::suite::*;

#[test]
fn every_row_is_right() {
    if !needs_32_bits() {
        return;
    }
    for row in fs::read_to_string(fixtures().join("expected.tsv"))
        .unwrap()
        .lines()
        .skip(1)
    {
        let [task, property, expected, exhaustible, note] = row.split('\t').collect::<Vec<_>>()[..]
        else {
            panic!("{row}")
        };
        let suite = Suite::new();
        let options = ImportOptions {
            property: Some(property.to_owned()),
            ..options()
        };
        let imported = suite.import_with(&fixtures().join(task), &options);
        if expected == "refused" {
            assert!(imported.is_err() && suite.files().is_empty(), "{row}");
            continue;
        }
        let law = suite.open().law(&imported.unwrap().law.name).unwrap();
        let of_law = note
            .split_once("law expected ")
            .map_or(expected, |(_, rest)| rest.split(':').next().unwrap());
        assert_eq!(
            (law.task_verdict.to_string(), law.expected.to_string()),
            (expected.into(), of_law.into()),
            "{row}"
        );
        assert_eq!(
            suite.open().laws()[&law.name].broken,
            of_law == "false",
            "{row}"
        );

        let limits = Limits {
            runs: Some(if task == "endless_loop.yml" {
                40
            } else {
                100_000
            }),
            timeout: Some(Duration::from_millis(20)),
            ..Limits::default()
        };
        match examine(&law, &BUILDER, limits, &NEVER).unwrap().finding {
            Finding::Counterexample(found) => {
                assert_eq!(
                    found.needs_failed_allocation(),
                    note.contains("a failed allocation gives"),
                    "{row}"
                );
                assert!(
                    law.expected == Expected::False || found.needs_failed_allocation(),
                    "{row}"
                );
                // Many pairs overflow, and no one of them is the least.
                if let Some((_, input)) = note
                    .split_once("; input ")
                    .filter(|_| task != "midpoint_overflow.yml")
                {
                    assert_eq!(found.inputs().collect::<Vec<_>>().join(" "), input, "{row}");
                }
                let replay = Replay::open(&found.save(&law, suite.tasks.path()).unwrap()).unwrap();
                let replayed = replay
                    .run(&law, &BUILDER, Duration::from_secs(10), &NEVER)
                    .unwrap();
                assert!(
                    matches!(&replayed, Replayed::Fails { counterexample, .. } if counterexample.failure == found.failure),
                    "{row}"
                );
            }
            Finding::Holds { .. } => assert!(
                law.expected != Expected::False && exhaustible == "yes",
                "{row}"
            ),
            Finding::NotFound { obstacle } => assert!(
                law.expected == Expected::True && exhaustible == "no",
                "{row}: {obstacle:?}"
            ),
        }
    }
}

#[test]
fn an_unchecked_malloc_holds_where_allocation_never_fails() {
    let options = ImportOptions {
        malloc: Malloc::NeverFails,
        ..options()
    };
    let suite = Suite::new();
    let law = suite
        .import_with(&fixtures().join("malloc_unchecked.yml"), &options)
        .unwrap()
        .law;
    assert!(matches!(
        search(&law, 10_000).finding,
        Finding::Holds { runs: 256 }
    ));
}

#[test]
fn eva_proves_a_true_law_and_not_a_false_one() {
    if !needs("frama-c (frama-c-base)", which::which("frama-c").is_ok()) {
        return;
    }
    let suite = Suite::new();
    let opinion = |name, program| {
        second_opinion(
            &suite.import(&suite.task(name, program)),
            &BUILDER,
            1,
            Duration::from_secs(60),
        )
    };
    let bounded = |limit| {
        format!(
            "int main() {{ int x = __VERIFIER_nondet_int(); if (x > 0 && x < 10 && x * x > {limit}) reach_error(); }}"
        )
    };
    let (safe, unsafe_) = (bounded(81), bounded(80));
    assert_eq!(opinion("eva_true", &safe), Opinion::Proved);
    assert!(matches!(opinion("eva_false", &unsafe_), Opinion::Alarms(_)));
    assert_eq!(
        opinion("eva_unwritten", "int main() { int x; return x == 1; }"),
        Opinion::Alarms(vec!["initialization".into()])
    );
    for (name, program, why) in [
        (
            "eva_order",
            "int g; int f() { return ++g; } int main() { if (f() > f()) reach_error(); }",
            "order of evaluation may matter at eva_order.c:3",
        ),
        (
            "eva_integer",
            "int main() { int x; return (long)&x & 0; }",
            "converted to an integer at eva_integer.c:3",
        ),
        (
            "eva_admitted",
            "int main() { /*@ admit \\false; */ reach_error(); }",
            "alarms: reach_error",
        ),
        (
            "eva_header",
            "#include <stdlib.h>\nint main() { if (RAND_MAX > 32767) reach_error(); }",
            "alarms: reach_error",
        ),
        (
            "eva_neighbours",
            "int a, b; int main() { if (&(&a)[1] == &b) reach_error(); }",
            "computed from a pointer",
        ),
        (
            "eva_end",
            "int a[1], b; int main() { int *p = &a[1]; if (p == &b) reach_error(); }",
            "alarms: ",
        ),
    ] {
        assert_has(&opinion(name, program).to_string(), why);
    }
    let recursive =
        "int f(int n) { if (n == 3) reach_error(); return f(n + 1); } int main() { f(0); }";
    assert_ne!(opinion("eva_recursive", recursive), Opinion::Proved);
}
