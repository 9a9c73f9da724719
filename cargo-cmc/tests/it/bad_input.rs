//! Bad input gives status 3 and a message that points at the cause.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use crate::project::{CRASH, Project, Ran};

#[test]
fn a_mistake_in_the_manifest_is_shown_on_its_line() {
    let project = Project::tickets(CRASH);
    let clean = project.read("Cargo.toml");
    for (old, new, message) in [
        ("crashes = 1", "crahses = 1", "did you mean `crashes`?"),
        (
            "crashes = 1",
            "crashes = \"one\"",
            "a whole number from 0 to 255",
        ),
        ("src/core.c", "src/coer.c", "did you mean `core.c`?"),
        (
            "tests/model.c",
            "tests/gone/model.c",
            "relative to the manifest",
        ),
        (
            "include = [\"include\"]",
            "compiler = \"no-such-cc\"",
            "apt install",
        ),
        (
            "crashes = 1",
            "model = \"ticket\"",
            "did you mean `tickets`?",
        ),
        (
            "crashes = 1",
            "properties = [\"Uniqe\"]",
            "did you mean `Unique`?",
        ),
    ] {
        project.write("Cargo.toml", clean.replace(old, new));
        let line = clean.lines().position(|line| line.contains(old)).unwrap() + 1;
        project
            .run("check")
            .exits(3)
            .says(message)
            .says(&format!("Cargo.toml:{line}:"))
            .says(new);
    }
    project.write("Cargo.toml", clean.replace("crashes = 1", "crashes = = 1"));
    project.run("check").exits(3).says("crashes = = 1");
}

#[test]
fn a_mistake_far_along_a_line_is_still_placed() {
    let project = Project::tickets(&format!("{}crahses = 1\n", " ".repeat(70_000)));
    project
        .run("check")
        .exits(3)
        .says("unknown key `crahses`")
        .says("Cargo.toml:11");
}

#[test]
fn a_bad_flag_is_status_3() {
    let project = Project::tickets(CRASH);
    for (args, message) in [
        ("check --crashes x", "a whole number from 0 to 255"),
        ("check --crashes 256", "a whole number from 0 to 255"),
        ("check --time nan", "seconds"),
        ("check --max-memory lots", "512M"),
        ("check --cfg stride", "KEY=VALUE"),
        ("check --cfg 'stride=1\nsteps 0'", "line break"),
        ("check --coverage --replay a.replay", "cannot be used with"),
        ("check --coverage --bug forgets", "cannot be used with"),
        ("check --partition hash:0/2", "M from 1 to N"),
        ("check --prop Uniqe", "did you mean `Unique`?"),
        ("check --dups 1", "bag"),
        ("check --profile relase", "did you mean `release`?"),
        (
            "check --features fast",
            "no selected package has the feature",
        ),
        ("check crush", "did you mean `crash`?"),
        ("--crashes 2 check", "must come after `check`"),
        ("chek", "check"),
    ] {
        project.run(args).exits(3).says(message);
    }
    project.run("--help").exits(0).says("Usage: cargo cmc");
}

#[test]
fn a_target_directory_that_is_not_utf8_is_refused() {
    let project = Project::tickets(CRASH);
    let mut command = project.command("check --target-dir");
    command.arg(OsStr::from_bytes(b"caf\xe9"));
    Ran::of(&mut command).exits(3).says("is not valid UTF-8");
}

#[test]
fn c_that_does_not_compile_or_link_is_an_error_for_each_check() {
    let project = Project::tickets(CRASH);
    project.replace("src/core.c", "s->stored;", "s->storred;");
    let ran = project.json("check").exits(3).says("[src/core.c:36:");
    assert_eq!(ran.event("check")["verdict"], "error");
    project.replace("src/core.c", "storred", "stored");
    project.replace("src/core.c", "void tickets_store", "void tickets_keep");
    project.run("check").exits(3).says("tickets_store");
}

#[test]
fn a_missing_or_silent_compiler_is_named() {
    let project = Project::tickets("");
    Ran::of(project.command("check").env("CC", "no-such-cc"))
        .exits(3)
        .says("no-such-cc");
    // An object from an earlier run must not stand in for the one that was not made.
    project.script("my-cc", "exec cc \"$@\"");
    project.replace(
        "Cargo.toml",
        "include =",
        "compiler = \"./my-cc\"\ninclude =",
    );
    project.run("check").exits(0);
    project.script("my-cc", "exit 1");
    project
        .run("check")
        .exits(3)
        .says("failed without a message");
    project.script("my-cc", "exit 0");
    project.run("check").exits(3).says("wrote no output");
}

#[test]
fn a_model_with_no_property_is_an_error() {
    let project = Project::tickets("");
    project.replace("tests/model.c", "sizeof props / sizeof *props", "0");
    project.run("check").exits(3).says("no propert");
}

#[test]
fn files_saved_on_windows_give_the_same_result() {
    let project = Project::tickets(
        &CRASH
            .replace("checks.crash", "checks.'très grand'")
            .replace(" = ", "\t=\t"),
    );
    let clean = project.json("check 'très grand'").exits(0).event("check");
    for file in ["Cargo.toml", "src/core.c", "include/core.h"] {
        project.write(
            file,
            format!("\u{feff}{}", project.read(file).replace('\n', "\r\n")),
        );
    }
    let saved = project.json("check 'très grand'").exits(0).event("check");
    assert_eq!(
        (&saved["distinct"], &saved["line"]),
        (&clean["distinct"], &clean["line"])
    );
}

#[test]
fn a_step_that_is_among_the_files_of_the_model_is_refused() {
    let project = Project::tickets(CRASH);
    project.write("src/twice.c", "int twice(int n) { return 2 * n; }\n");
    project.replace("Cargo.toml", "src/core.c", "src/twice.c");
    project.replace("Cargo.toml", "model = [", "model = [\"src/core.c\", ");
    project
        .run("check")
        .exits(3)
        .says("`tickets_step`, the step of the model");
}

#[test]
fn a_step_of_the_model_that_calls_the_core_is_accepted() {
    let project = Project::tickets(CRASH);
    let adapter = "static void adapter(const void *c, int n, void *s, const CmcEvent *e, CmcOut *o)\n\
                   { tickets_step(c, n, s, e, o); }\nstatic const CmcCore core";
    project.replace("tests/model.c", "static const CmcCore core", adapter);
    project.replace("tests/model.c", ".step = tickets_step", ".step = adapter");
    project.run("check").exits(0);
}

#[test]
fn a_misplaced_table_is_refused_wherever_in_the_workspace_it_is() {
    let project = Project::empty();
    let root = "[workspace]\nmembers = [\"a\", \"b\"]\nresolver = \"3\"\n";
    project.add_tickets("a", "a", "");
    project.add_tickets("b", "b", "");
    project.write(
        "Cargo.toml",
        [root, "[workspace.metadata.cmc.budgets]\ncrashes = 1\n"].concat(),
    );
    project
        .run("check")
        .exits(3)
        .says("`[workspace.metadata.cmc]` is never read");
    project.write("Cargo.toml", root);
    project.replace("b/Cargo.toml", ".cmc.", ".cmd.");
    project
        .run("check")
        .exits(3)
        .says("`[package.metadata.cmd]` is never read");
}
