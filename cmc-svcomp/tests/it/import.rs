//! The files that an import writes.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use cmc_svcomp::{Expected, Finding, ImportOptions, Package, find_tasks};

use crate::suite::*;

const FAILS_AT_7: &str = "int main() { if (__VERIFIER_nondet_uchar() == 7) reach_error(); }";

#[test]
fn a_second_import_changes_no_byte_and_no_file_names_the_machine() {
    let (suite, elsewhere) = (Suite::new(), Suite::new());
    let (tasks, _) = find_tasks(&[fixtures()]);
    suite.import_all(&tasks, &options());
    let first = suite.files();
    let again = suite.import_all(&tasks, &options());
    assert!(
        again
            .iter()
            .flat_map(|report| &report.result)
            .all(|imported| !imported.changed)
    );
    elsewhere.import_all(&tasks, &options());
    assert!(first.len() > 10 && first == suite.files() && first == elsewhere.files());
    let root = fixtures().canonicalize().unwrap();
    assert!(
        first
            .values()
            .all(|bytes| !String::from_utf8_lossy(bytes).contains(root.to_str().unwrap()))
    );
}

#[test]
fn the_edits_are_made_and_counted_and_every_other_byte_is_kept() {
    let suite = Suite::new();
    let text = |edited: bool| {
        let pick = |old, new| if edited { new } else { old };
        let program = format!(
            "# 1 \"t.c\"\r\nint f(void) {} (\"g\");\r\nvoid * {} memset(void *, int, unsigned);\r\n\
             void reach_error() {{{} ({} \n# 4 \"t.c\" 3 4\n(0) {} __assert_fail (\"__PRETTY_FUNCTION__\", \"t.c\", 4, {}){}); }}\r\n\
             int main() {{ int linux; memset(&linux, 0, 4); }} /* __attribute__((__cdecl__)) caf",
            pick("__asm__", "CMC_SV_ASM_LABEL"),
            pick("__attribute__ ((__cdecl__))", ""),
            pick("", " cmc_sv_stop(CMC_SV_ERROR);"),
            pick("{ if", " "),
            pick("; else", "? (void) 0 :"),
            pick("__PRETTY_FUNCTION__", "__func__"),
            pick("; }", " "),
        );
        [program.as_bytes(), b"\xe9 */"].concat()
    };
    suite.write("t.i", text(false));
    let law = suite.import(&suite.write("t.yml", definition("t.i")));
    assert_eq!(
        suite.files()[Path::new("harness/svcomp/t.i")]
            .escape_ascii()
            .to_string(),
        text(true).escape_ascii().to_string()
    );
    let harness = fs::read_to_string(&law.harness).unwrap();
    for line in [
        "opens reach_error: 1",
        "conditional: 1",
        "__func__: 1",
        "optional: 1",
        "dropped: 1",
        "task defines: main reach_error",
    ] {
        assert_has(&harness, line);
    }
    assert!(matches!(
        search(&law, 10).finding,
        Finding::Holds { runs: 1 }
    ));
}

#[test]
fn a_harness_builds_and_runs_on_its_own() {
    let suite = Suite::new();
    let (law, program) = (
        suite.import(&suite.task("alone", FAILS_AT_7)),
        suite.tasks.path().join("alone"),
    );
    assert!(
        Command::new("cc")
            .arg(&law.harness)
            .arg("-o")
            .arg(&program)
            .status()
            .unwrap()
            .success()
    );
    for (input, passes) in [("6", true), ("7", false)] {
        let mut child = Command::new(&program)
            .current_dir(suite.tasks.path())
            .stdin(Stdio::piped())
            .spawn()
            .unwrap();
        child
            .stdin
            .take()
            .unwrap()
            .write_all(input.as_bytes())
            .unwrap();
        assert_eq!(child.wait().unwrap().success(), passes);
    }
}

#[test]
fn a_law_is_replaced_only_by_its_own_task_and_property() {
    let suite = Suite::new();
    let first = suite.task("9-t", FAILS_AT_7);
    suite.write("b/9-t.c", "int main() {}");
    let second = suite.write(
        "b/9-t.yml",
        definition("9-t.c").replace("unreach", "../unreach"),
    );
    let names = || [&first, &second].map(|task| suite.import(task).name);
    let before = names();
    assert!(
        before[0] == "sv_9_t" && before[1].starts_with("sv_9_t_"),
        "{before:?}"
    );
    assert_eq!(
        suite
            .import_with(&second, &options())
            .unwrap()
            .name_taken
            .as_deref(),
        Some("sv_9_t")
    );

    suite.write("b/9-t.c", "int main() { return 1; }");
    suite.write("9-t.yml", definition("9-t.c").replace("true", "false"));
    assert_eq!(names(), before);
    assert!(suite.open().laws()["sv_9_t"].broken);

    suite.write(
        "9-t.yml",
        definition("9-t.c").replace("unreach-call", "no-overflow"),
    );
    assert!(!before.contains(&suite.import(&first).name));
    assert_eq!(suite.open().laws().len(), 3);
}

#[test]
fn a_file_of_the_users_is_never_overwritten() {
    for file in [
        "harness/t.c",
        "harness/svcomp/t.c",
        "harness/svcomp/svcomp_env.h",
    ] {
        let suite = Suite::new();
        fs::create_dir_all(suite.package.path().join("harness/svcomp")).unwrap();
        fs::write(suite.package.path().join(file), "mine").unwrap();
        let before = suite.files();
        assert_has(
            &suite
                .import_with(&suite.task("t", FAILS_AT_7), &options())
                .unwrap_err()[0],
            "never overwritten",
        );
        assert_eq!(suite.files(), before);
    }
}

#[test]
fn the_rest_of_a_manifest_is_kept_as_it_was_saved() {
    for manifest in [
        "\u{feff}# café\r\n[package]\r\nname\t= 'x' # ours\r\n\r\n[package.metadata.cmc.budgets]\r\nclients = 2\r\n",
        "[package]\nname = \"x\"\nmetadata.other = 1\n",
    ] {
        let suite = Suite::new();
        let path = suite.package.path().join("Cargo.toml");
        fs::write(&path, manifest).unwrap();
        suite.import(&suite.task("t", FAILS_AT_7));
        let new = fs::read_to_string(&path).unwrap();
        assert!(
            new.starts_with(manifest) && new.contains('\r') == new.ends_with("\r\n"),
            "{new:?}"
        );
    }
    let suite = Suite::new();
    let path = suite.package.path().join("Cargo.toml");
    fs::write(&path, "[package]\nname = 'x'\nmetadata = { cmc = {} }\n").unwrap();
    suite.import(&suite.task("t", FAILS_AT_7));
    fs::write(&path, "[package.metadata.cmc.laws]\n'../x' = {}\n").unwrap();
    assert_has(
        &Package::open(&path).unwrap_err().to_string(),
        "not a C identifier",
    );
}

#[test]
fn files_as_people_save_them_give_the_same_law() {
    let suite = Suite::new();
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    suite.write("é t.c", windows("#include <assert.h>\n#define N \\\n 7\nvoid reach_error() {}\nint main() {\n\tint x = __VERIFIER_nondet_uchar(); assert(x); if (x == N) reach_error();\n}\n"));
    suite.write(
        "p.prp",
        windows("CHECK(init(main()),\tLTL(G !call(reach_error())))\n\n"),
    );
    let task = "---\nformat_version: 2.1 # new\ninput_files: [\"é*.c\"]\nproperties:\n- {property_file: 'p.*', expected_verdict: False}\n\
        additional_information: {expected_verdict: true}\noptions: {language: \"C\", data_model: LP64, more: 1}\n";
    suite.write("sub/empty.txt", "");
    suite.write("t.yml", windows(task));
    let (tasks, errors) = find_tasks(&[suite.write(
        "all.set",
        windows("# all\n// really\r#\n\t*.yml \n./t.yml\ngone/*.yml\n"),
    )]);
    assert_has(&errors[0].to_string(), "line 6");
    let ([task], 1) = (&tasks[..], errors.len()) else {
        panic!("{tasks:?} {errors:?}")
    };
    let law = suite.import(task);
    assert_eq!(
        (law.expected, search(&law, 1000).to_string().as_str()),
        (Expected::False, "reach_error on input 7")
    );
}

#[test]
fn names_from_a_task_stay_text() {
    let suite = Suite::new();
    suite.write("x*/a\"|<b>.c", FAILS_AT_7);
    let hostile = definition("x*/a\"|<b>.c").replace(
        "true",
        "false\n    subproperty: \"*/ int main; \\n * property: x\\\\\"",
    );
    let law = suite.import(&suite.write("..\n*?.yml", hostile));
    assert_eq!(law.name, "_____");
    let Finding::Counterexample(found) = search(&law, 1000).finding else {
        panic!()
    };
    found.save(&law, suite.tasks.path()).unwrap();
    assert_has(
        &fs::read_to_string(suite.tasks.path().join("test-suite/metadata.xml")).unwrap(),
        "a&quot;|&lt;b&gt;.c",
    );
    let escaping = ImportOptions {
        law: Some("../x".to_owned()),
        ..options()
    };
    assert!(
        cmc_svcomp::import(&mut suite.open(), &[], &escaping, &BUILDER, &NEVER, &|| {}).is_err()
    );
}

#[test]
fn a_checkout_is_recorded_without_its_credentials() {
    if !needs("git", which::which("git").is_ok()) {
        return;
    }
    let suite = Suite::new();
    let task = suite.task("t", FAILS_AT_7);
    for arguments in [
        "init -q",
        "remote add origin https://me:secret@example.org/tasks.git",
        "-c user.name=a -c user.email=a@example.org -c commit.gpgsign=false commit -q --allow-empty -m x",
    ] {
        assert!(
            Command::new("git")
                .current_dir(suite.tasks.path())
                .args(arguments.split(' '))
                .status()
                .unwrap()
                .success()
        );
    }
    assert_has(
        &fs::read_to_string(suite.import(&task).harness).unwrap(),
        " * upstream: https://example.org/tasks.git\n * commit: ",
    );
}

#[test]
fn a_law_in_format_1_stays_readable_and_a_newer_one_says_so() {
    let stored = Package::open(&fixtures().join("../svcomp-format-1/Cargo.toml.in")).unwrap();
    assert_has(
        &search(&stored.law("kept").unwrap(), 10_000).to_string(),
        "memory not freed on input 1",
    );

    // Its harness and shim get today's audit.
    let old = Suite::new();
    for file in ["kept.c", "svcomp/svcomp_env.h", "svcomp/svcomp_libc.h"] {
        old.write(
            &format!("harness/{file}"),
            fs::read(stored.root().join("harness").join(file)).unwrap(),
        );
    }
    let manifest = old.write(
        "Cargo.toml",
        fs::read(stored.root().join("Cargo.toml.in")).unwrap(),
    );
    for (program, result) in [
        (
            "int main() { return __VERIFIER_nondet_bool(); }",
            "all 2 runs pass",
        ),
        (
            "int g; int f() { return ++g; } int main() { return f() < f(); }",
            "order of evaluation",
        ),
    ] {
        old.write("harness/svcomp/kept.c", program);
        let law = Package::open(&manifest).unwrap().law("kept").unwrap();
        assert_has(&search(&law, 100).to_string(), result);
    }

    let suite = Suite::new();
    let law = suite.import(&suite.task("t", FAILS_AT_7));
    fs::write(
        &law.harness,
        fs::read_to_string(&law.harness)
            .unwrap()
            .replace("law format: 1", "law format: 2"),
    )
    .unwrap();
    assert_has(
        &suite.open().law("t").unwrap_err().to_string(),
        "update cargo-cmc",
    );
}
