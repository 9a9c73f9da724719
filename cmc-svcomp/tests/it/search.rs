//! What the search finds, and what it must not take for a failure.

use std::fs;
use std::time::Duration;

use cmc_svcomp::{Finding, Limits, Replay, Replayed, examine};

use crate::suite::*;

#[test]
fn each_kind_of_failure_is_named() {
    for (name, program, failure) in [
        (
            "negated",
            "int main() { return -__VERIFIER_nondet_int(); }",
            "signed overflow (in unary - at negated.c:3) on input -2147483648",
        ),
        (
            "divided",
            "int main() { return 7 / (__VERIFIER_nondet_int() ^ 991); }",
            "division by zero (in / or % at divided.c:3) on input 991",
        ),
        (
            "freed",
            "int main() { int *p = malloc(4); if (p) { *p = 1; free(p); return *p; } }",
            "heap-use-after-free",
        ),
        (
            "empty_block",
            "int main() { char *p = malloc(0); if (p) *p = 1; }",
            "invalid dereference",
        ),
        (
            "returned",
            "int *f(void) { int x = 1, *p = &x; return p; } int main() { int *p = f(); if (__VERIFIER_nondet_int() == 77777) return *p; }",
            "use-after-return",
        ),
        (
            "far_index",
            "int a[4]; int main() { int i = 100000; a[i] = 1; }",
            "index out of bounds",
        ),
        (
            "not_heap",
            "#include <stdlib.h>\nint main() { free(alloca(4)); }",
            "invalid free",
        ),
        (
            "stack_block_returned",
            "#include <alloca.h>\nint *f(void) { int *p = alloca(4); *p = 1; return p; } int main() { return *f(); }",
            "invalid dereference",
        ),
        (
            "before_the_first",
            "int a[4]; int main() { int *p = a; return p[-1]; }",
            "global-buffer-overflow",
        ),
        (
            "wild",
            "int main() { *(int *)0x5555555555555554 = 1; }",
            "not mapped",
        ),
        (
            "old_name",
            "void __VERIFIER_error(void); int main() { __VERIFIER_error(); }",
            "reach_error with no input",
        ),
        (
            "heap_contents",
            "int main() { char *p = malloc(1); if (p && *p == 1) reach_error(); __VERIFIER_nondet_int(); }",
            "holding bytes of 0x01",
        ),
    ] {
        assert_has(&outcome(name, program, 50_000), failure);
    }
}

#[test]
fn guidance_finds_what_chance_would_not() {
    let machine = "int s; int main() { for (;;) { int c = __VERIFIER_nondet_int(); if (c < 1 || c > 5) return 0;\
        if (s == 0 && c == 2) s = 1; else if (s == 1 && c == 5) s = 2; else if (s == 2 && c == 1) s = 3;\
        else if (s == 3 && c == 4) s = 4; else if (s == 4 && c == 3) reach_error(); else s = 0; } }";
    for (name, program, input) in [
        (
            "offset",
            "int main() { if ((unsigned)__VERIFIER_nondet_int() + 987654u == 123456789u) reach_error(); }",
            "122469135",
        ),
        (
            "wide_value",
            "long long __VERIFIER_nondet_longlong(); int main() { if ((__VERIFIER_nondet_longlong() ^ 0x1111) == 0x123456789abcdef) reach_error(); }",
            "81985529216490750",
        ),
        (
            "switch_case",
            "int main() { switch (__VERIFIER_nondet_int() ^ 5) { case 1: case 9: break; case 808080: reach_error(); } }",
            "808085",
        ),
        (
            "text",
            "#include <string.h>\nint main() { char s[4]; __VERIFIER_nondet_memory(s, 4); if (!memcmp(s, \"raft\", 4)) reach_error(); }",
            "114 97 102 116",
        ),
        ("machine", machine, "2 5 1 4 3"),
        (
            "far_on",
            "int main() { int n = __VERIFIER_nondet_int(), i = 0; while (i < 100000) i++; if (n == 7) reach_error(); }",
            "7",
        ),
    ] {
        assert_eq!(
            outcome(name, program, 200_000),
            format!("fails: reach_error on input {input}"),
            "{name}"
        );
    }
}

#[test]
fn gcc_guides_comparisons_of_floats_too() {
    if std::env::var("CC").is_ok_and(|compiler| compiler.contains("clang")) {
        return eprintln!("skipped: it needs gcc");
    }
    let program = "double __VERIFIER_nondet_double(); int main() { if (__VERIFIER_nondet_double() - 0.25 == 1234.5) reach_error(); }";
    assert_eq!(
        outcome("real", program, 200_000),
        "fails: reach_error on input 1234.75"
    );
}

#[test]
fn a_failure_that_needs_no_failed_allocation_is_preferred() {
    let program = "int main() { int *p = malloc(4); *p = 0; if (__VERIFIER_nondet_int() == 424242) reach_error(); }";
    assert_eq!(
        outcome("preferred", program, 50_000),
        "fails: reach_error on input 424242"
    );
}

#[test]
fn an_array_whose_size_wraps_is_out_of_stack() {
    if needs_32_bits() {
        let suite = Suite::new();
        suite.write("wraps.c", "void set(int *p) { p[5] = 1; } int main() { int n = (1 << 30) + 1; int a[n]; set(a); }");
        let law =
            suite.import(&suite.write("wraps.yml", definition("wraps.c").replace("LP64", "ILP32")));
        assert_has(&search(&law, 100).to_string(), "out of stack or heap");
    }
}

#[test]
fn shifts_count_where_the_task_has_a_verdict_on_overflow() {
    let suite = Suite::new();
    suite.task("shifts", "int main() { int minus = -1, one = 1; return (minus << 31) ^ (one << __VERIFIER_nondet_uchar() % 32); }");
    let law = suite.import(&suite.write(
        "shifts.yml",
        definition("shifts.c").replace("unreach-call", "no-overflow"),
    ));
    assert_eq!(
        search(&law, 10_000).to_string(),
        "signed overflow (in << at shifts.c:3) on input 31"
    );
}

#[test]
fn a_law_that_could_reach_outside_is_never_run() {
    let suite = Suite::new();
    let witness = suite.tasks.path().join("witness");
    for (name, program) in [
        (
            "writes",
            format!(
                "#include <stdio.h>\nint main() {{ fopen(\"{}\", \"w\"); }}",
                witness.display()
            ),
        ),
        (
            "relabelled",
            format!(
                "int harmless(const char *, int) __asm__(\"creat\"); int main() {{ harmless(\"{}\", 0600); }}",
                witness.display()
            ),
        ),
    ] {
        let law = suite.import(&suite.task(name, &program));
        assert_eq!(BUILDER.check(&law, false).unwrap().unavailable.len(), 1);
        assert_has(
            &examine(&law, &BUILDER, Limits::default(), &NEVER)
                .unwrap_err()
                .to_string(),
            "is not run",
        );
    }
    assert!(!witness.exists());
}

#[test]
fn a_counterexample_is_saved_and_follows_the_task_as_it_changes() {
    let suite = Suite::new();
    let import = |body: &str| {
        suite.import(&suite.task(
            "saved",
            &format!(
                "void check(int x) {{\n{body} }}\nint main() {{ check(__VERIFIER_nondet_int()); }}"
            ),
        ))
    };
    let law = import("if (x == -9) reach_error();");
    let Finding::Counterexample(found) = search(&law, 10_000).finding else {
        panic!()
    };
    let replay = Replay::open(&found.save(&law, suite.tasks.path()).unwrap()).unwrap();
    let exported =
        |name| fs::read_to_string(suite.tasks.path().join("test-suite").join(name)).unwrap();
    assert_has(
        &exported("testcase-1.xml"),
        "<testcase coversError=\"true\">\n  <input>-9</input>\n</testcase>",
    );
    assert_has(
        &exported("metadata.xml"),
        "<programfile>saved.c</programfile>",
    );

    let run = |law| {
        replay
            .run(&law, &BUILDER, Duration::from_secs(10), &NEVER)
            .unwrap()
    };
    let Replayed::Fails { stack, .. } = run(law) else {
        panic!()
    };
    assert_eq!(stack, ["check at saved.c:4", "main at saved.c:5"]);
    assert!(matches!(run(import("")), Replayed::Passes));
    assert!(matches!(
        run(import("__VERIFIER_nondet_bool();")),
        Replayed::Inconclusive(_)
    ));
}

#[test]
fn no_overflow_is_folded_away() {
    let suite = Suite::new();
    let operations = [
        "x + 1 > x",
        "x + 1 - 1",
        "2147483647 + 1",
        "x + 1, 0",
        "x - m == 0",
        "(short)(x * x)",
        "-m < 0",
        "s *= x - 1",
        "SUM(x, 1) - 1",
        "(x) - m == 0",
    ];
    for (index, operation) in operations.iter().enumerate() {
        let name = format!("folded_{index}");
        let program = format!(
            "#define SUM(a, b) ((a) + (b))\ntypedef short narrow; enum {{ N = 1 + 1 }};\n\
             int main() {{ static int fixed = N * 2; int a[N + 1] = {{[N - 1] = 1}}, x = 2147483647, m = -x - 1; short s = (narrow) -3 * 2 + (N) - 1 * 2;\n\
             switch (s) {{ case -2 * 3: return {operation}; }} }}"
        );
        assert_has(&outcome(&name, &program, 10), "signed overflow");
        let task = suite.write(
            &format!("{name}.yml"),
            definition(&format!("{name}.c")).replace("unreach-call", "no-overflow"),
        );
        suite.write(&format!("{name}.c"), program);
        assert!(
            search(&suite.import(&task), 10)
                .to_string()
                .starts_with("signed overflow"),
            "{operation}"
        );
    }
}
