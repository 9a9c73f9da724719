//! What is refused, and what only looks as if it should be.

use std::fs::File;
use std::path::PathBuf;

use cmc_svcomp::{Replay, find_tasks};

use crate::suite::*;

#[track_caller]
fn assert_refused(suite: &Suite, task: &std::path::Path, causes: &[&str]) {
    let reasons = suite.import_with(task, &options()).unwrap_err().join("\n");
    causes.iter().for_each(|cause| assert_has(&reasons, cause));
    assert_eq!(suite.package.path().read_dir().unwrap().count(), 0);
}

#[test]
fn each_reason_in_a_program_is_listed() {
    let suite = Suite::new();
    let program = "#include \"all.c\"\n#define READ getchar()\n#define INDIRECT READ\n\
        int main(int argc, char **argv) { __int128 x; __asm__(\"nop\"); __VERIFIER_nondet_pointer(); __VERIFIER_atomic_begin();\
        __VERIFIER_magic(); _setjmp(0); pthread_create(0, 0, 0, 0); rand(); INDIRECT; }";
    let causes = [
        "second input file",
        "takes arguments",
        "__int128",
        "inline assembly",
        "nondet_pointer",
        "threads (__VERIFIER_atomic_begin)",
        "unknown function __VERIFIER_magic",
        "setjmp",
        "pthread_create",
        "function rand",
        "function getchar",
    ];
    assert_refused(&suite, &suite.task("all", program), &causes);
    assert_refused(
        &suite,
        &suite.task("empty", "int f(void) { return 0; }"),
        &["no main"],
    );
}

#[test]
fn only_calls_of_undefined_functions_count() {
    let program = "extern int fscanf(void *, const char *, ...);\n#define UNUSED scanf(0)\n#if 0\nint f() { return getchar(); }\n#endif\n\
        long random(void) { return 4; } int apply(long (*read)(void)) { return read(); }\n\
        int main() { int __VERIFIER_assert__cond = random(); /* rand() asm(\"x\") */ char *s = \"getenv() reach_error() {\"; return apply(random); }";
    assert_eq!(
        outcome("look_alikes", program, 100),
        "holds: its only run passes"
    );
}

#[test]
fn a_bad_definition_names_its_cause() {
    let suite = Suite::new();
    suite.task("t", "int main() {}");
    suite.write(
        "other.prp",
        "CHECK( init(main()), LTL(G ! call(__VERIFIER_error_3())) )",
    );
    suite.write(
        "wide.c",
        "int main() {}"
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>(),
    );
    File::create(suite.write("huge.c", ""))
        .unwrap()
        .set_len(1 << 32)
        .unwrap();
    suite.write("no-overflow.prp", "");
    let good = definition("t.c");
    for (text, cause) in [
        (good.replace("LP64", "LLP64"), "unknown data model"),
        (good.replace("  data_model: LP64\n", ""), "no data model"),
        (good.replace("'2.0'", "'3.0'"), "format_version"),
        (
            good.replace("unreach-call", "other"),
            "__VERIFIER_error_3()",
        ),
        (good.replace("unreach-call", "absent"), "absent.prp"),
        (
            good.replace("unreach-call", "?[no]*"),
            "more than one property file",
        ),
        (good.replace("true", "maybe"), "line 5"),
        (good.replace("  language", "\tlanguage"), "YAML"),
        (good.clone() + "required_files: gone.h\n", "gone.h"),
        (
            good.replace(
                "properties:",
                "properties:\n  - {property_file: no-overflow.prp, expected_verdict: true}",
            ),
            "no-overflow.prp is empty",
        ),
        (definition("gone.c"), "\"gone.c\" matches nothing"),
        (definition("*.c"), "more than one input file"),
        (definition("huge.c"), "too large"),
        (definition("wide.c"), "UTF-16"),
        (definition("."), "not a regular file"),
        ("input_files: [unclosed".to_owned(), "YAML"),
        ("[".repeat(100_000), "YAML"),
        ("#".repeat(2 << 20), "too large"),
    ] {
        assert_refused(&suite, &suite.write("bad.yml", text), &[cause]);
    }
    assert_refused(
        &suite,
        &suite.tasks.path().join("gone.yml"),
        &["No such file"],
    );
}

#[test]
fn each_file_past_its_limit_is_refused() {
    let suite = Suite::new();
    let grow = |path: PathBuf, mebibytes: u64| {
        let file = File::options().write(true).open(&path).unwrap();
        file.set_len((mebibytes << 20) + 1).unwrap();
        path
    };
    let task = suite.task("t", "int main() {}");
    let harness = suite.import(&task).harness;
    let (_, errors) = find_tasks(&[grow(suite.write("t.set", ""), 16)]);
    grow(harness, 16);
    grow(suite.tasks.path().join("unreach-call.prp"), 1);
    for error in [
        errors[0].to_string(),
        suite.open().law("t").unwrap_err().to_string(),
        suite.import_with(&task, &options()).unwrap_err().concat(),
        Replay::open(&grow(suite.write("t.replay", ""), 64))
            .unwrap_err()
            .to_string(),
    ] {
        assert_has(&error, "too large");
    }
}

#[test]
fn text_that_takes_quadratic_time_to_parse_is_refused() {
    let suite = Suite::new();
    let task = suite.task("comments", &"/* a ".repeat(40_000));
    assert_refused(&suite, &task, &["too long"]);
}

#[test]
fn deep_nesting_is_imported() {
    let suite = Suite::new();
    suite.import(&suite.task(
        "deep",
        &format!(
            "int main() {{ return {}0{}; }}",
            "(".repeat(20_000),
            ")".repeat(20_000)
        ),
    ));
}
