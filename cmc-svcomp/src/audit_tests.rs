//! The cases in `tests/svcomp-audit`. Those of one file share a build, and each is one run of it.

use std::fs;
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use tempfile::TempDir;

use crate::audit::translate;
use crate::counterexample::Counterexample;
use crate::runner::{Allowance, Outcome, Ran, Request, Runner};
use crate::{
    Builder, DataModel, Finding, ImportOptions, Law, Limits, Malloc, Package, examine, import,
};

static NEVER: AtomicBool = AtomicBool::new(false);

fn fixture(name: &str) -> String {
    fs::read_to_string(
        Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("../tests")
            .join(name),
    )
    .unwrap()
}

/// Each case of a file, after what the audit is to say of it.
fn cases(text: &str) -> Vec<(&str, &str)> {
    text.lines()
        .map(|line| line.split_once('\t').unwrap_or(("", line)))
        .collect()
}

/// A law whose first draw chooses the case. Case `n` is on line `n + 1` of `cases.c`.
fn law_of(cases: &[(&str, &str)], model: DataModel, folder: &Path, builder: &Builder) -> Law {
    let mut program = fixture("svcomp-audit/prelude.c") + "#line 1 \"cases.c\"\n";
    let mut calls = String::new();
    for (number, (_, body)) in cases.iter().enumerate() {
        program += &format!("void case{number}(void) {{ {body} }}\n");
        calls += &format!("if (chosen == {number}) case{number}();\n");
    }
    program += &format!("int main(void) {{ int chosen = __VERIFIER_nondet_uchar(); {calls} }}\n");
    let task = format!(
        "format_version: '2.0'\ninput_files: t.c\nproperties:\n  - property_file: t.prp\n\
         options:\n  language: C\n  data_model: {model}\n"
    );
    let property = fixture("svcomp/properties/unreach-call.prp");
    for (name, text) in [("t.c", program), ("t.yml", task), ("t.prp", property)] {
        fs::write(folder.join(name), text).unwrap();
    }
    let options = ImportOptions {
        property: None,
        law: Some(model.to_string()),
        malloc: Malloc::NeverFails,
        jobs: 1,
    };
    let mut package = Package::open(&folder.join("Cargo.toml")).unwrap();
    let mut reports = import(
        &mut package,
        &[folder.join("t.yml")],
        &options,
        builder,
        &NEVER,
        &|| {},
    )
    .unwrap();
    reports.remove(0).result.unwrap().law
}

#[test]
fn only_runs_that_c_defines_pass() {
    let folder = TempDir::new().unwrap();
    let builder = Builder::new(folder.path().join("cache"));
    let [open, defined] =
        ["open", "defined"].map(|name| fixture(&format!("svcomp-audit/{name}.tsv")));
    let (open, defined) = (cases(&open), cases(&defined));
    let mut wrong = Vec::new();
    for model in [DataModel::Lp64, DataModel::Ilp32] {
        if model == DataModel::Ilp32 && !builder.has_32_bits() {
            continue;
        }
        let law = law_of(&defined, model, folder.path(), &builder);
        let examination = examine(&law, &builder, Limits::default(), &NEVER).unwrap();
        if !matches!(examination.finding, Finding::Holds { runs: 256 }) {
            wrong.push(format!("{model}: {examination}"));
        }

        let law = law_of(&open, model, folder.path(), &builder);
        let unit = builder.preprocess(&law).unwrap();
        let program = unit.for_audit().unwrap();
        let mut runner = Runner::new(&program, unit.scratch(), &NEVER).unwrap();
        for (number, (why, body)) in open.iter().enumerate() {
            runner.queue(
                &[format!("u8 {number}").parse().unwrap()],
                Request::default(),
            );
            let judge = |ran: Ran| {
                let said = match ran.outcome {
                    Outcome::Failed(failure) => Counterexample::of(&ran, failure).to_string(),
                    _ => ran.detail.to_owned(),
                };
                let has_line = [format!("cases.c:{}", number + 1), format!("{model}.c:")]
                    .iter()
                    .any(|at| said.contains(at));
                if !said.contains(why) || !has_line && *why != "reach_error" {
                    wrong.push(format!("{model}: {body} {said}"));
                }
            };
            assert_eq!(
                runner
                    .run(Allowance::unlimited_steps(Duration::from_secs(10)), judge)
                    .unwrap(),
                1
            );
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn what_is_not_understood_is_named_with_its_line() {
    let unknown = fixture("svcomp-audit/unknown.tsv");
    let is_wrong = |(why, program): (&str, &str)| {
        let text = format!("# 7 \"folder/t.c\"\n{program}\n");
        let said = translate(text.as_bytes(), DataModel::Lp64, false)
            .err()
            .unwrap_or_default();
        (!said.contains(why) || !said.ends_with(" at t.c:7")).then(|| format!("{program} {said}"))
    };
    let wrong: Vec<_> = cases(&unknown).into_iter().filter_map(is_wrong).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn eva_is_not_asked_about_what_it_would_pass_over() {
    let beyond = fixture("svcomp-audit/beyond-eva.tsv");
    for (why, program) in cases(&beyond) {
        let said = translate(program.as_bytes(), DataModel::Lp64, false)
            .unwrap()
            .beyond_eva;
        assert!(
            said.as_ref().is_some_and(|said| said.contains(why)),
            "{program} {said:?}"
        );
    }
}

#[test]
fn deep_nesting_is_refused() {
    for (before, after) in [
        ("(", ")"),
        ("-", " "),
        ("1 + ", ""),
        ("1 ? 1 : ", ""),
        ("({", ";})"),
        ("main(", ")"),
    ] {
        let [before, after] =
            [format!("{before} "), after.to_owned()].map(|text| text.repeat(5000));
        let text = format!("int main() {{ return {before} 1 {after}; }}");
        let said = translate(text.as_bytes(), DataModel::Lp64, false)
            .err()
            .unwrap();
        assert!(said.contains("nesting"), "{said}");
    }
}
