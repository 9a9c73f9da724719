//! `holds` is a proof. Each of these programs has few runs, and none that fails as it happens to be compiled.

use crate::suite::*;

fn assert_no_proof(cases: &[(&str, &str, &str)]) {
    for (name, program, why) in cases {
        let outcome = outcome(name, program, 5_000);
        assert!(
            outcome.starts_with("open") && outcome.contains(why),
            "{name}: {outcome}"
        );
    }
}

#[test]
fn reading_what_was_never_written_is_no_proof() {
    let never = "never written";
    assert_no_proof(&[
        (
            "scalar",
            "int main() { int x; if (x == 12345) reach_error(); }",
            never,
        ),
        (
            "on_one_path",
            "int main() { int x; if (__VERIFIER_nondet_uchar() != 200) x = 1; if (x == 7) reach_error(); }",
            never,
        ),
        (
            "cancelling",
            "int main() { unsigned a, b, c = a - b; if (c) reach_error(); }",
            never,
        ),
        (
            "stale",
            "int main() { for (int i = 0; i < 2; i++) { int x; if (!i) x = 1; if (x == 7) reach_error(); } }",
            never,
        ),
        (
            "element",
            "int main() { char a[4]; a[0] = a[1] = a[3] = 0; if (a[__VERIFIER_nondet_uchar() % 4] == 7) reach_error(); }",
            never,
        ),
        (
            "field",
            "struct s { int a, b; }; int main() { struct s x, y; x.a = 1; y = x; if (y.b == 7) reach_error(); }",
            never,
        ),
        (
            "argument",
            "struct s { int a, b; }; int f(struct s v) { return v.b == 7; } int main() { struct s x; x.a = 1; if (f(x)) reach_error(); }",
            never,
        ),
        (
            "heap",
            "int main() { int *p = malloc(8); if (p && (p[0] = 1) && p[1] == 12345) reach_error(); }",
            never,
        ),
        (
            "in_macro",
            "#define DECLARE(v) register int v\nint main() { DECLARE(x); if (x == 12345) reach_error(); }",
            never,
        ),
        (
            "grown",
            "#include <stdlib.h>\nint main() { int *p = calloc(1, 4), *q = p ? realloc(p, 8) : 0; if (q && q[1] == 12345) reach_error(); }",
            never,
        ),
        (
            "stack_block",
            "#include <alloca.h>\nint main() { int *p = alloca(4); if (*p == 12345) reach_error(); }",
            never,
        ),
    ]);
}

#[test]
fn what_the_audit_cannot_follow_is_no_proof() {
    assert_no_proof(&[
        (
            "jumped",
            "int main() { goto on; int x = 1; on: if (x == 12345) reach_error(); }",
            "never written",
        ),
        (
            "switched",
            "int main() { switch (1) { int x; case 1: if (x == 12345) reach_error(); } }",
            "never written",
        ),
        (
            "from_itself",
            "int main() { int x = x; if (x == 12345) reach_error(); }",
            "never written",
        ),
        (
            "bits",
            "struct s { unsigned a : 4, b : 4; }; int main() { struct s x; x.a = 1; if (x.b == 3) reach_error(); }",
            "bit-field",
        ),
        (
            "no_value",
            "int f(int x) { if (x) return 1; } int main() { if (f(0) == 12345) reach_error(); }",
            "without a value",
        ),
        (
            "library",
            "#include <stdlib.h>\nint main() { char text[2]; text[1] = 0; if (atoi(text) == 7) reach_error(); }",
            "atoi()",
        ),
        (
            "ordered",
            "int a, b; int main() { int *p = &a, *q = &b; return p < q; }",
            "different objects",
        ),
        (
            "at_the_end",
            "__attribute__((destructor)) void f(void) { reach_error(); } int main() {}",
            "destructor",
        ),
        (
            "too_few",
            "int f(); int main() { if (f() == 12345) reach_error(); } int f(int x) { return x; }",
            "fewer arguments",
        ),
    ]);
}

#[test]
fn a_pointer_that_lands_in_another_object_is_no_proof() {
    let objects = "struct big { char pad[100]; int x; } one[1]; int a[4], b[100];";
    for (name, body) in [
        (
            "by_index",
            "int c[4] = {0}, d[100] = {0}, *p = c; p[20] = d[0];",
        ),
        ("by_sum", "*(30 + a) = 1;"),
        ("by_assignment", "int *p[] = {a}; p[0] += 30; **p = 1;"),
        ("by_field", "((struct big *)a)->x = 1;"),
        ("by_member", "(*(struct big *)a).x = 1;"),
        ("by_steps", "struct big *p = one; p++; ++p; p->pad[0] = 1;"),
        ("backwards", "int *p = b; p[-16] = 1;"),
    ] {
        let program = format!("{objects} int main() {{ {body} }}");
        let outcome = outcome(name, &program, 10);
        assert!(
            ["out of its object", "its object does not have", "fails: "]
                .iter()
                .any(|why| outcome.contains(why)),
            "{name}: {outcome}"
        );
    }
}

/// One compiler or the other sees each of these only in the audit.
#[test]
fn what_a_compiler_leaves_out_is_no_proof() {
    let start = "typedef long T; int main() { int *p = 0, x = 2147483647, u; short s[1] = {4};";
    for (index, (statement, why)) in [
        ("*p;", "null pointer"),
        ("(void)p[1];", "null pointer"),
        ("if (*p) {}", "null pointer"),
        ("x = *p * 0;", "null pointer"),
        ("x = u != u;", "never written"),
        ("s[0] *= x;", "overflow"),
        ("x = (T)(x) + 1 > (x) + 1;", "overflow"),
        ("x = ~x; x = (T) -x > 0;", "overflow"),
    ]
    .into_iter()
    .enumerate()
    {
        let program = format!("{start} {statement} }}");
        assert_has(&outcome(&format!("left_out_{index}"), &program, 10), why);
    }
}

#[test]
fn a_result_that_c_leaves_open_is_no_proof() {
    assert_no_proof(&[
        (
            "shifted",
            "int main() { int n = 40; if (1u << n == 0) reach_error(); }",
            "shifts by",
        ),
        (
            "converted",
            "int main() { double d = 1e30; if ((int)d == 5) reach_error(); }",
            "cannot hold",
        ),
        (
            "unreachable",
            "int main() { int x = 1; if (x) __builtin_unreachable(); return 0; }",
            "unreachable",
        ),
        (
            "out_of_scope",
            "int main() { int n = 4, *p; { int a[n]; p = a; } *p = 2; }",
            "scope has ended",
        ),
        (
            "half_returned",
            "struct s { int a, b[20]; }; struct s f(void) { struct s r; r.a = 1; return r; } int main() { struct s x = f(); return x.b[3]; }",
            "never written",
        ),
    ]);
}

#[test]
fn a_run_that_is_cut_or_discarded_is_no_proof() {
    assert_no_proof(&[
        (
            "deep",
            "void f(void) { char pad[4000]; pad[0] = 1; f(); } int main() { f(); }",
            "out of stack or heap",
        ),
        (
            "wide",
            "int main() { long n = 1L << 40; char a[n]; a[0] = 1; }",
            "out of stack or heap",
        ),
        ("trapped", "int main() { __builtin_trap(); }", "trapped"),
        (
            "greedy",
            "int main() { if (__VERIFIER_nondet_bool()) malloc(1L << 30); }",
            "out of stack or heap",
        ),
    ]);
    assert_has(
        &outcome(
            "spins",
            "int main() { if (__VERIFIER_nondet_bool()) for (;;) ; }",
            12,
        ),
        "timed out",
    );
    assert_has(
        &outcome(
            "too_few_runs",
            "int main() { __VERIFIER_nondet_uchar(); }",
            255,
        ),
        "open",
    );
}

#[test]
fn ordinary_programs_are_proved() {
    for (name, program, runs) in [
        (
            "written_later",
            "int main() { int x, a[3]; x = __VERIFIER_nondet_bool(); for (int i = 0; i < 3; i++) a[i] = x; return a[2]; }",
            2,
        ),
        (
            "copied",
            "struct s { int a, b; }; struct s f(int v) { struct s r = {v, v}; return r; } int main() { struct s x; x = f(1); return x.b + __VERIFIER_nondet_bool(); }",
            2,
        ),
        (
            "fresh_globals",
            "int n = 5, m; int main() { static int k; if (n++ != 5 || m++ || k++) reach_error(); __VERIFIER_nondet_uchar(); }",
            256,
        ),
        (
            "big_globals",
            "char a[1 << 22]; int main() { int i = __VERIFIER_nondet_bool(); if (a[0]++ || a[1 << 21]++ || a[(1 << 22) - 1]++) reach_error(); }",
            2,
        ),
        (
            "thread_local",
            "_Thread_local int n; int main() { if (n++) reach_error(); __VERIFIER_nondet_bool(); }",
            2,
        ),
        (
            "long_runs",
            "int main() { int n = __VERIFIER_nondet_bool(); for (int i = 0; i < 300000; i++) n ^= 1; }",
            2,
        ),
        (
            "own_names",
            "int write; int read(int x) { return x; } int mmap = 3; int main() { write = read(mmap) + __VERIFIER_nondet_bool(); }",
            2,
        ),
        (
            "floods",
            "#include <stdio.h>\nint main() { for (int i = 0; i < 1000; i++) printf(\"%9000d\\n\", i + __VERIFIER_nondet_bool() * 0), i += 600; }",
            4,
        ),
        (
            "headers",
            "#include <assert.h>\n#include <math.h>\n#include <stdint.h>\n#include <stdbool.h>\n#include <limits.h>\nint main() { bool b = __VERIFIER_nondet_bool(); assert(b); uint8_t x = sqrt(4.0); if (isnan(x / 2.0) || x != 2) reach_error(); }",
            2,
        ),
        (
            "pointers",
            "typedef unsigned char u8; struct n { struct n *next; int v[3]; }; int big[100000]; int sum(int *p, int n) { int s = 0; while (n--) s += *p++; return s; } int main() { struct n a = {0, {1, 2, 3}}, b = (struct n){&a, {4}}, *p = &b; int n = 3, v[n], *end = a.v + 3; for (int i = 0; i < 100000; i++) big[i] = (u8) -i; for (int i = 0; i < n; ++i) i[v] = (*p->next).v[i]; end -= 1; if (sum(v, n) * (n) - 1 != 17 || *end-- != 3 || --*end != 1 || end - a.v != 1) reach_error(); __VERIFIER_nondet_bool(); }",
            2,
        ),
        (
            "sign_bit",
            "int main() { return (__VERIFIER_nondet_bool() << 31) != 0; }",
            2,
        ),
    ] {
        assert_eq!(
            outcome(name, program, 100_000),
            format!("holds: all {runs} runs pass"),
            "{name}"
        );
    }
}

#[test]
fn the_library_agrees_with_c() {
    let program = r#"#include <stdlib.h>
        #include <string.h>
        #define IS(claim) if (!(claim)) reach_error()
        int main() {
            char a[12] = "abcab", b[12];
            IS(strlen(a) == 5 && strnlen(a, 3) == 3 && strchr(a, 'b') == a + 1 && strrchr(a, 'b') == a + 4 && strchr(a, 0) == a + 5);
            IS(!strchr(a, 'z') && memchr(a, 'c', 3) == a + 2 && !memchr(a, 'c', 2) && strspn(a, "ba") == 2 && strcspn(a, "c") == 2);
            IS(strcmp(a, "abd") < 0 && strcmp("\xff", a) > 0 && !strncmp(a, "abz", 2) && memcmp("az", "b", 1) < 0);
            IS(!memcmp(strncpy(b, "x", 4), "x\0\0", 4) && !strcmp(strncat(strcat(strcpy(b, "p"), "q"), "rst", 2), "pqrs"));
            IS(!strcmp(memmove(a + 1, a, 6), "abcab") && !strcmp(memmove(a, a + 2, 5), "bcab") && !strcmp(memset(memcpy(b, a, 5), 'z', 2), "zzab"));
            char *copy = strdup(a);
            IS(!copy || !strcmp(copy, a));
            IS(abs(-3) == 3 && labs(-4) == 4 && !calloc((size_t)-1, 2));
        }"#;
    assert_eq!(
        outcome("library_test", program, 1_000),
        "holds: all 2 runs pass"
    );
}
