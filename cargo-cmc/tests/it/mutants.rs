//! `cargo cmc mutants`.

use serde_json::Value;

use crate::project::{CRASH, Project, Ran};

const RESTORE: &str = "s->issued = s->stored;";
const ON_RECEIVE: &str = "/* on receive */";

/// The one mutant whose name has some text.
#[track_caller]
fn mutant(ran: &Ran, text: &str) -> Value {
    let mut found = ran.events("mutant");
    found.retain(|it| it["name"].as_str().unwrap().contains(text));
    assert_eq!(found.len(), 1, "{text}: {:#?}", ran.names("mutant"));
    found.remove(0)
}

#[test]
fn each_outcome_is_that_of_applying_the_diff_by_hand() {
    let project = Project::tickets(CRASH);
    // Its bound is tested by the sanitizers alone, and its `2` is compiled apart.
    project.replace("src/core.c", "/* helpers */", "enum { SPARES = 2 };");
    let unseen =
        "uint8_t copy[2] = {0}, sum = 0;\nfor (int at = 0; at < SPARES; at++) sum += copy[at];";
    project.replace("src/core.c", ON_RECEIVE, &format!("{{ {unseen} }}"));
    let original = project.read("src/core.c");
    let ran = project.json("mutants").exits(1);
    assert_eq!(project.read("src/core.c"), original);
    assert_eq!(
        mutant(&ran, "use `<=` in `at < SPARES`")["property"],
        "cmc:engine"
    );
    assert_eq!(mutant(&ran, "SPARES: use `3`")["property"], "cmc:engine");
    assert_eq!(mutant(&ran, "SPARES: use `1`")["outcome"], "same");
    let forgets = mutant(&ran, "remove `s->issued = s->stored`");
    assert_eq!(
        (&forgets["genre"], &forgets["property"]),
        (&"restore".into(), &"Unique".into())
    );

    let mutants = ran.events("mutant");
    assert!(mutants.len() > 25);
    for mutant in mutants {
        project.write("mutant.diff", mutant["diff"].as_str().unwrap());
        project.shell("patch -p1 < mutant.diff");
        let status = match mutant["outcome"].as_str().unwrap() {
            "caught" => 1,
            "missed" | "same" => 0,
            _ => 3,
        };
        assert_eq!(project.run("check").code, Some(status), "{mutant:#}");
        project.write("src/core.c", &original);
    }
}

#[test]
fn a_missed_mutant_fails_with_its_trace_until_it_is_accepted() {
    let project = Project::tickets("");
    project.replace("src/core.c", ON_RECEIVE, "s->spare[0] = node;");
    project.write(
        "src/core.c",
        project.read("src/core.c").replace('\n', "\r\n"),
    );
    let only = "mutants '*remove `s->spare*' '*remove `s->issued = *'";
    let ran = project
        .json(&format!("{only} --junit junit.xml --github always"))
        .exits(1);
    let (missed, same) = (mutant(&ran, "spare"), mutant(&ran, "issued"));
    assert_eq!(
        (&missed["outcome"], &missed["trace_len"]),
        (&"missed".into(), &4.into())
    );
    assert_eq!(
        (&same["outcome"], &same["reached"]),
        (&"same".into(), &false.into())
    );
    let line = project.line_of("src/core.c", "s->spare");
    ran.says(&format!("::error file=src/core.c,line={line},"))
        .says("only the original: spare")
        .says("a stronger property")
        .says("a larger budget");
    assert!(project.read("junit.xml").contains(r#"failures="1""#));
    let repeat = missed["repeat"]
        .as_str()
        .unwrap()
        .strip_prefix("cargo cmc")
        .unwrap();
    project
        .run(repeat)
        .exits(1)
        .says("1 missed")
        .says("-        s->spare[0] = node;\n");
    assert_eq!(
        mutant(
            &project.json(&format!("{only} --clients 2 --crashes 1")),
            "issued"
        )["outcome"],
        "caught"
    );

    project.replace(
        "src/core.c",
        "= node;",
        "= node; // cmc-accept: nothing reads it",
    );
    let accepted = |reason| {
        assert_eq!(
            mutant(&project.json(only).exits(0), "spare")["accepted"],
            reason
        )
    };
    accepted("nothing reads it");
    project.replace("src/core.c", ": nothing reads it", "");
    project.run(only).exits(3).says("gives no reason");
    project.replace("src/core.c", "// cmc-accept", "");
    let table = "[[package.metadata.cmc.mutants.accept]]\nreason = \"spare\"\n\
        mutants = [\"tickets_step: remove `s->spare[0] = node`\", \"gone: *\"]\n";
    project.write("Cargo.toml", project.read("Cargo.toml") + table);
    accepted("spare");
    project
        .run("mutants --list")
        .exits(0)
        .says("accepts \"gone: *\", and there is no such");
}

#[test]
fn filters_and_shards_select_from_the_list() {
    let project = Project::tickets(CRASH);
    let list = |flags: &str| {
        project
            .json(&format!("mutants --list {flags}"))
            .exits(0)
            .names("list")
    };
    let all = list("");
    assert!(all.iter().all(|it| it.starts_with("src/core.c:")));
    assert_eq!(list("--file src --exclude-file '*.h'"), all);
    let mut parts = [
        list("--function 'tickets_*'"),
        list("--exclude-function 'tickets_*'"),
    ]
    .concat();
    parts.sort();
    assert_eq!(parts, all);

    project.shell("git init -q && git add src");
    project.replace("src/core.c", RESTORE, "s->issued  = s->stored;");
    project.shell("git diff > pull.diff && : > empty.diff");
    let line = project.line_of("src/core.c", "= s->stored");
    assert_eq!(list("--in-diff pull.diff"), list(&format!("core.c:{line}")));
    project
        .run("mutants --in-diff pull.diff")
        .exits(0)
        .says("1 caught");
    project
        .run("mutants --in-diff empty.diff")
        .exits(0)
        .says("touches no line");
    project.replace("src/core.c", "  = s->stored", " = s->stored");
    project
        .run("mutants --in-diff pull.diff")
        .exits(3)
        .says("does not match");
    project
        .run("mutants --in-diff Cargo.toml")
        .exits(3)
        .says("cannot read the diff");

    for shard in 1..=2 {
        let ran = project.json(&format!(
            "mutants --function emit --partition slice:{shard}/2"
        ));
        project.write(&format!("{shard}.json"), ran.stdout);
    }
    assert_eq!(
        project.json("merge 1.json 2.json").names("mutant"),
        list("--function emit")
    );
    project
        .run("merge 1.json")
        .exits(3)
        .says("shards are missing");
}

#[test]
fn no_mutant_or_a_failing_baseline_is_an_error() {
    let project = Project::tickets(CRASH);
    project
        .run("mutants --file src/cor.c")
        .exits(3)
        .says("did you mean `src/core.c`");
    project
        .run("mutants --max-states 3")
        .exits(3)
        .says("the baseline fails");
    project.replace("src/core.c", RESTORE, "");
    project
        .run("mutants")
        .exits(3)
        .says("with no mutant, `crash` violates Unique");
}

#[test]
fn a_mutant_that_is_impure_or_never_ends_is_no_pass() {
    let project = Project::tickets("");
    project.replace(
        "src/core.c",
        "/* helpers */",
        "int rand(void);\nenum { NOISY };",
    );
    let code = "if (NOISY) s->spare[0] = rand();\nif (node > 1) emit(out, CMC_OUT_WAKE, 0);";
    project.replace("src/core.c", ON_RECEIVE, code);
    let counts = "case CMC_EV_WAKE: ++*(uint16_t *)s->spare; emit(out, CMC_OUT_WAKE, 0); break;\ncase CMC_EV_RESTART:";
    project.replace("src/core.c", "case CMC_EV_RESTART:", counts);
    let ran = project
        .json("mutants '*make `NOISY` true' '*make `node > 1` *' --max-states 1000")
        .exits(2);
    assert_eq!(mutant(&ran, "NOISY")["property"], "cmc:purity");
    assert_eq!(mutant(&ran, "> 1` true")["outcome"], "incomplete");
}

#[test]
fn a_rust_core_and_its_library_are_mutated_and_its_lines_are_counted() {
    let tables = "tally = { path = \"tally\" }\n\
        [package.metadata.cmc.cores.ballot]\nmodel = \"model.rs\"\nheap = true\n\
        [package.metadata.cmc.checks.crash]\ncrashes = 1\n";
    let project = Project::rust("ballot", tables);
    project.write(
        "tally/Cargo.toml",
        "[package]\nname = \"tally\"\nedition = \"2024\"\n",
    );
    project.write("tally/src/lib.rs", project.read("tally.rs"));
    let coverage = project.json("check --coverage").exits(0).event("coverage");
    let unreached = Vec::from_iter(coverage["unreached"].as_object().unwrap().values());
    assert_eq!(
        unreached,
        [&Value::from([project.line_of("lib.rs", "unreachable!")])]
    );

    let ran = project.json("mutants");
    for caught in [
        "send before `cx.persist",
        "remove `self.has_voted = *cx",
        "remove `*has_voted",
    ] {
        assert_eq!(mutant(&ran, caught)["property"], "OneLeader", "{caught}");
    }
    assert_eq!(
        mutant(&ran, "remove `candidate = from`")["outcome"],
        "unviable"
    );

    let ran = project.json("mutants --crate tally").exits(1);
    assert_eq!(
        mutant(&ran, "remove `self.voters.push")["property"],
        "Elects"
    );
    assert_eq!(mutant(&ran, "contains(&voter)` true")["outcome"], "same");
    // It changes the heap, and no output.
    let missed = mutant(&ran, "remove `self.additions += 1`");
    assert_eq!(
        (&missed["outcome"], &missed["trace_len"]),
        (&"missed".into(), &5.into())
    );
    project
        .run("mutants --crate taly")
        .exits(3)
        .says("did you mean `tally`");
}
