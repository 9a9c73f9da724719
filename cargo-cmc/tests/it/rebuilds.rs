//! No change leaves a stale object in use, and no object is rebuilt without a change.

use std::process::Stdio;

use crate::project::{CRASH, FORGETS, Project, Ran};

/// A ticket office that has passed once.
fn built(keys: &str) -> Project {
    let project = Project::tickets(&[keys, CRASH].concat());
    project.run("check").exits(0).says("Compiled");
    project
}

#[test]
fn an_unchanged_core_runs_no_compile() {
    let project = Project::tickets(&["compiler = \"./my-cc\"\n", CRASH, FORGETS].concat());
    project.script(
        "my-cc",
        r#"case "$*" in *" -o "*) echo "$*" >>compiles;; esac; exec cc "$@""#,
    );
    project.run("").exits(0);
    project.write("compiles", "");
    project.shell("touch src/core.c include/core.h");
    project.run("").exits(0).never_says("Compiled");
    assert_eq!(project.read("compiles"), "");
}

#[test]
fn an_edit_to_a_header_rebuilds_even_if_it_keeps_its_size_and_time() {
    let project = Project::tickets(CRASH);
    project.replace("include/core.h", "#include", "#define BUG 0\n#include");
    project.run("check").exits(0);
    project.shell("cp -p include/core.h before");
    project.replace("include/core.h", "BUG 0", "BUG 1");
    project.shell("touch -r before include/core.h");
    project.run("check").exits(1);
}

#[test]
fn a_new_header_that_hides_the_old_one_rebuilds() {
    let project = built("");
    project.write(
        "src/core.h",
        format!("#define BUG 1\n{}", project.read("include/core.h")),
    );
    project.run("check").exits(1);
}

#[test]
fn an_optional_header_that_appears_rebuilds() {
    let project = Project::tickets(CRASH);
    let asks = "#define HAS(name) __has_include(name)\n\
                #if HAS(\"local.h\") || __has_include(<site/local.inc>)\n#define BUG 1\n#endif\n";
    project.write(
        "include/core.h",
        asks.to_owned() + &project.read("include/core.h"),
    );
    for header in ["include/local.h", "include/site/local.inc"] {
        project.run("check").exits(0);
        project.write(header, "");
        project.run("check").exits(1);
        project.shell(&format!("rm {header}"));
    }
}

#[test]
fn a_new_header_in_a_folder_that_no_argument_names_rebuilds() {
    let project = Project::tickets(&["cflags = [\"@flags\"]\n", CRASH].concat());
    project.write("flags", "-iquote first");
    project.write("first/readme", "");
    project.run("check").exits(0);
    project.run("check").exits(0).never_says("Compiled");
    project.write("first/core.h", "#define BUG 1\n#include <core.h>\n");
    project.run("check").exits(1);
}

#[test]
fn a_makefiles_dependency_flags_hide_no_header() {
    let keys = "cflags = [\"-MMD\", \"-MP\", \"-MF\", \"core.d\", \"-isystem\", \"vendor\"]\n";
    let project = Project::tickets(&[keys, CRASH].concat());
    project.replace("include/core.h", "#include", "#include <site.h>\n#include");
    for (text, status) in [("", 0), ("#define BUG 1", 1)] {
        project.write("vendor/site.h", text);
        project.run("check").exits(status);
    }
}

#[test]
fn a_change_to_the_environment_of_a_compilers_wrapper_rebuilds() {
    let project = Project::tickets(&["compiler = \"./my-cc\"\n", CRASH].concat());
    project.script("my-cc", "exec cc $EXTRA \"$@\"");
    project.run("check").exits(0);
    Ran::of(project.command("check").env("EXTRA", "-DBUG=1")).exits(1);
}

#[test]
fn a_change_to_the_manifest_rebuilds() {
    let project = built("");
    project.replace("Cargo.toml", "include =", "defines = \"BUG=1\"\ninclude =");
    project.run("check").exits(1);
}

#[test]
fn a_source_is_scanned_again_when_its_header_changes_though_its_code_does_not() {
    let project = built("");
    let unused = "static inline const char *when(void) { return __TIME__; }\n";
    project.write("include/core.h", project.read("include/core.h") + unused);
    for _ in 0..2 {
        project.run("purity").exits(1).says("__TIME__");
    }
}

#[test]
fn a_variant_compiles_only_the_files_that_its_bug_changes() {
    let project = Project::tickets(&["compiler = \"./my-cc\"\n", CRASH, FORGETS].concat());
    project.write("src/twice.c", "int twice(int n) { return 2 * n; }\n");
    project.replace("Cargo.toml", "sources = [", "sources = [\"src/twice.c\", ");
    project.script(
        "my-cc",
        r#"case "$*" in *-DBUG=1*" -c "*) echo "$*" >>compiles;; esac; exec cc "$@""#,
    );
    project.run("bugs").exits(0);
    let compiles = project.read("compiles");
    let sources = compiles.split(' ').filter(|word| word.ends_with(".c"));
    assert_eq!(Vec::from_iter(sources), ["src/core.c"; 2]);
}

#[test]
fn a_compiler_that_outlives_a_killed_run_spoils_no_later_one() {
    let project = Project::tickets(&["compiler = \"./my-cc\"\n", CRASH].concat());
    project.write("clean.c", project.read("src/core.c"));
    // The first compile of the core kills its run, and ends just after the next run's does.
    project.shell("mkfifo go done");
    project.script(
        "my-cc",
        r#"case "$*" in *" -c src/core.c"*) ;; *) exec cc "$@";; esac
        if [ ! -e killed ]; then
            : >killed; exec >/dev/null 2>&1; kill -9 $PPID; cat go
            for word; do shift; [ "$word" != src/core.c ] || word=clean.c; set -- "$@" "$word"; done
            cc "$@"; : >done
        else
            cc "$@"; : >go; cat done
        fi"#,
    );
    assert_eq!(project.run("check --no-twin").code, None);
    project.replace("src/core.c", "s->issued = s->stored;", "");
    project.run("check --no-twin").exits(1);
}

#[test]
fn a_change_of_flag_rebuilds() {
    let project = built("");
    Ran::of(project.command("check").env("CFLAGS", "-DBUG=1")).exits(1);
    project.run("check").exits(0);
    project.replace(
        "Cargo.toml",
        "include =",
        "cflags = [\"@flags\"]\ninclude =",
    );
    project.write("flags", "-DBUG=0");
    project.run("check").exits(0);
    project.write("flags", "-DBUG=1");
    project.run("check").exits(1);
}

#[test]
fn a_change_of_compiler_rebuilds() {
    let project = Project::tickets(&["compiler = \"./my-cc\"\n", CRASH].concat());
    project.script("my-cc", "exec cc -DBUG=0 \"$@\"");
    project.run("check").exits(0);
    project.script("my-cc", "exec cc -DBUG=1 \"$@\"");
    project.run("check").exits(1);
}

#[test]
fn a_change_to_the_model_relinks() {
    let project = built("");
    project.replace("tests/model.c", "    return true;", "    return false;");
    project.run("check").exits(1);
}

#[test]
fn the_environment_cannot_plant_a_bug() {
    let project = Project::tickets(&[CRASH, FORGETS].concat());
    Ran::of(project.command("").env("CFLAGS", "-DBUG=1")).exits(0);
}

#[test]
fn the_hash_follows_the_profile_and_not_the_folder() {
    let hash =
        |project: &Project, args| project.json(args).exits(0).event("scan")["sha256"].clone();
    let (here, there) = (Project::tickets(""), Project::tickets(""));
    let release = hash(&here, "check");
    assert_eq!(release, hash(&there, "check --target-dir elsewhere"));
    assert_ne!(release, hash(&here, "check --profile dev"));
    here.write(
        "Cargo.toml",
        here.read("Cargo.toml") + "[profile.release]\nopt-level = 1\n",
    );
    assert_ne!(release, hash(&here, "check"));
}

#[test]
fn files_left_half_written_are_made_again() {
    let project = built("");
    project.shell("find target -name '*.o' -o -name '*.so' | while read -r f; do head -c 100 \"$f\" >cut; cp cut \"$f\"; done");
    project.run("check").exits(0).says("Compiled");
}

#[test]
fn a_source_saved_during_its_compile_is_compiled_again() {
    let project = Project::tickets(&["compiler = \"./my-cc\"\n", CRASH].concat());
    project.write(
        "next.c",
        format!("#define BUG 1\n{}", project.read("src/core.c")),
    );
    project.script(
        "my-cc",
        r#"cc "$@" || exit; case "$*" in *" -c "*src/core.c*) [ ! -e next.c ] || { cat next.c >src/core.c; rm next.c; };; esac"#,
    );
    project.run("check --no-twin").exits(2);
    project.run("check --no-twin").exits(1);
}

#[test]
fn two_runs_at_once_each_check_their_own_code() {
    let project = Project::tickets(CRASH);
    let start = |flags| {
        let mut command = project.command("check");
        command
            .env("CFLAGS", flags)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    };
    let runs = [
        (start("-DBUG=0"), 0),
        (start("-DBUG=1"), 1),
        (start("-DBUG=0"), 0),
    ];
    for (run, status) in runs {
        Ran::from(run.wait_with_output().unwrap()).exits(status);
    }
}

#[test]
fn a_disk_that_takes_no_more_is_an_error() {
    let project = Project::tickets("");
    let limited = format!(
        "trap '' XFSZ; ulimit -f 8; '{}' check; [ $? = 3 ]",
        env!("CARGO_BIN_EXE_cargo-cmc")
    );
    project.shell(&format!("unset CARGO_TARGET_DIR; {limited}"));
    project.run("check").exits(0);
    project
        .run("check --junit /dev/full")
        .exits(3)
        .says("/dev/full");
    let full = std::fs::File::create("/dev/full").unwrap();
    Ran::of(project.command("check --message-format json").stdout(full))
        .exits(3)
        .says("stdout");
}
