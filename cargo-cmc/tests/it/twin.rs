//! The faults that only the instrumented twin sees, and the line coverage that it gives.

use crate::project::{Project, Ran, has};

/// Each is run when the first message arrives, with a body of 1. None shows in the shipping build.
const FAULTS: [(&str, &str); 9] = [
    (
        "{ volatile int most = 2147483647; volatile int sum = most + ev->body[0]; }",
        "signed integer overflow",
    ),
    (
        "s->spare[0] = 1 << (ev->body[0] + 40);",
        "shift exponent 41",
    ),
    ("keep = table[ev->body[0] + 3];", "out of bounds"),
    (
        "{ uint8_t near[4] = {0}; uint8_t *volatile p = near; keep = p[ev->body[0] + 3]; }",
        "reads out of bounds at src/core.c:",
    ),
    (
        "{ char word[2] = {'o', 'k'}; char *volatile p = word; keep = strlen(p); }",
        "reads out of bounds at src/core.c:",
    ),
    (
        "keep = *(const uint32_t *)(ev->body + ev->body[0]);",
        "misaligned address",
    ),
    (
        "{ uint8_t *volatile p; { uint8_t gone = 1; p = &gone; } keep = *p; }",
        "stack-use-after-scope",
    ),
    (
        "{ int unset; if (ev->body[0] == 9) unset = 5; s->spare[0] = unset; }",
        "uninitialised",
    ),
    (
        "\n#ifndef __OPTIMIZE__\ns->spare[0] = 1;\n#endif\n",
        "depends on the optimiser",
    ),
];

fn with_fault(project: &Project, code: &str) {
    let clean = include_str!("../fixtures/tickets/core.c");
    let source = clean.replace(
        "/* helpers */",
        "static const uint8_t table[4] = {1, 2, 3, 4};",
    );
    let code = format!("{{ volatile uint32_t keep; (void)table; {code} }}");
    project.write("src/core.c", source.replace("/* on receive */", &code));
}

#[track_caller]
fn assert_caught(project: &Project, message: &str) {
    let check = project
        .json("check")
        .exits(1)
        .says(message)
        .says("instrumented twin")
        .event("check");
    assert_eq!(
        (&check["property"], &check["trace_len"]),
        (&"cmc:engine".into(), &4.into())
    );
}

fn sees_each_fault(compiler: &str) {
    let project = Project::tickets(&format!("compiler = \"{compiler}\"\n"));
    for (code, message) in FAULTS {
        with_fault(&project, code);
        project
            .run("check --no-twin")
            .exits(2)
            .says("twin was left out");
        assert_caught(&project, message);
    }
}

#[test]
fn gcc_sees_each_fault() {
    if has("gcc") {
        sees_each_fault("gcc");
    }
}

#[test]
fn clang_sees_each_fault() {
    if has("clang") {
        sees_each_fault("clang");
    }
}

#[test]
fn a_read_past_the_state_is_a_violation() {
    let project = Project::tickets("");
    with_fault(
        &project,
        "keep = ((uint8_t *)state)[sizeof *s - 1 + ev->body[0]];",
    );
    assert_eq!(
        project
            .json("check")
            .exits(1)
            .says("outside its state")
            .event("check")["trace_len"],
        4
    );
}

#[test]
fn a_step_that_hangs_or_crashes_only_in_the_twin_is_a_violation() {
    let project = Project::tickets("");
    with_fault(
        &project,
        "\n#ifndef __OPTIMIZE__\nfor (;;) keep = 0;\n#endif\n",
    );
    assert_caught(&project, "never returns");
    with_fault(
        &project,
        "\n#ifndef __OPTIMIZE__\n__builtin_trap();\n#endif\n",
    );
    assert_caught(&project, "aborts");
}

#[test]
fn a_crash_names_its_line() {
    let project = Project::tickets("");
    let line_of = |file: &str, text: &str| {
        let before = project
            .read(file)
            .split(text)
            .next()
            .unwrap()
            .lines()
            .count();
        format!("{file}:{before}")
    };
    // The optimiser makes one trap of the two.
    let traps = "if (ev->body[0] > 7) __builtin_trap();\nif (ev->body[0] > 0) __builtin_trap();\n";
    with_fault(&project, traps);
    let place = line_of("src/core.c", "> 0) __builtin_trap");
    project.run("check").exits(1).says("trap").says(&place);

    with_fault(&project, "");
    project.replace("tests/model.c", "return cmc_nreplies(w) > 0;", "abort();");
    let place = line_of("tests/model.c", "abort();");
    project
        .run("check")
        .exits(1)
        .says("Given called abort()")
        .says(&place);
}

#[test]
fn the_users_sanitizer_options_cannot_silence_the_twin() {
    let project = Project::tickets("");
    with_fault(&project, FAULTS[3].0);
    let options = "halt_on_error=0:exitcode=0:log_path=elsewhere";
    for name in ["ASAN_OPTIONS", "LSAN_OPTIONS", "UBSAN_OPTIONS"] {
        Ran::of(project.command("check").env(name, options))
            .exits(1)
            .says("out of bounds");
    }
}

#[test]
fn a_missing_runtime_is_an_error_that_says_what_to_install() {
    let project = Project::tickets("compiler = \"./bare-cc\"\n");
    project.script(
        "bare-cc",
        r#"case "$*" in *-print-file-name=*) echo libasan.so;; *) exec cc "$@";; esac"#,
    );
    project
        .run("check")
        .exits(3)
        .says("no AddressSanitizer runtime")
        .says("apt install");
}

fn reports_unreached_lines(compiler: &str) {
    let project = Project::tickets(&format!("compiler = \"{compiler}\"\n"));
    project.write("src/unused.c", "int twice(int n) { return 2 * n; }\n");
    project.replace("Cargo.toml", "sources = [", "sources = [\"src/unused.c\", ");
    let source = project.read("src/core.c");
    let restart = source
        .lines()
        .position(|line| line.contains("= s->stored"))
        .unwrap()
        + 1;
    let is_unreached = |args: &str| {
        let coverage = project.json(args).exits(0).event("coverage");
        let files = coverage["unreached"].as_object().unwrap();
        files
            .values()
            .any(|lines| lines.as_array().unwrap().contains(&restart.into()))
    };
    assert!(!is_unreached("check --crashes 1 --coverage=lines.info"));
    assert!(
        !project
            .read("lines.info")
            .contains(&format!("DA:{restart},0\n"))
    );
    assert!(!is_unreached("check --crashes 1 --target-dir 100%pure"));
    // Nothing is left of the counts of the run before.
    assert!(is_unreached("check --coverage"));
    let lcov = project.read("target/cmc/lcov.info");
    assert!(
        lcov.contains("src/core.c\n") && lcov.contains(&format!("DA:{restart},0\n")),
        "{lcov}"
    );
    assert!(lcov.contains("src/unused.c\nDA:1,0\n"), "{lcov}");
    assert!(!lcov.contains("cmc.h"), "{lcov}");
    project
        .run("check")
        .exits(0)
        .says("not reached in src/core.c: ");
}

#[test]
fn gcc_reports_unreached_lines() {
    if has("gcc") {
        reports_unreached_lines("gcc");
    }
}

#[test]
fn clang_reports_unreached_lines() {
    if has("clang") && has("llvm-cov") {
        reports_unreached_lines("clang");
    }
}

#[test]
fn a_late_direct_action_is_held_to_the_twin() {
    let project = Project::conformance();
    project.shell("cp -rL tcommit copy && rm tcommit && mv copy tcommit");
    let clean = project.read("tcommit/core.c");
    let is_late = "s->commit_sent && i == 4";
    for (fault, message) in [
        (
            "volatile int most = 2147483647; most += (int)i;",
            "signed integer overflow",
        ),
        (
            "\n#ifndef __OPTIMIZE__\nreturn;\n#endif\n",
            "depends on the optimiser",
        ),
        (
            "\n#ifndef __OPTIMIZE__\ncmc_out_push(out, CMC_OUT_WAKE);\n#endif\n",
            "depends on the optimiser",
        ),
    ] {
        let faulty = format!("if ({is_late}) {{ {fault} }}");
        project.write("tcommit/core.c", clean.replace("(void)out;", &faulty));
        let ran = project
            .json("check tcommit --cfg rms=5")
            .exits(1)
            .says(message);
        assert_eq!(ran.event("check")["trace_len"], 13);
    }
}
