//! Each outcome of a planted bug.

use serde_json::Value;

use crate::project::{CRASH, FORGETS, HASTY, Project};

#[track_caller]
fn judged(project: &Project, status: i32, outcome: &str) -> Value {
    let bug = project.json("bugs").exits(status).event("bug");
    assert_eq!(bug["outcome"], outcome, "{bug}");
    bug
}

/// The ticket office with `code` as its planted bug, which is meant to break `Unique`.
fn planted(code: &str) -> Project {
    let project = Project::tickets(&[CRASH, &FORGETS.replace("BUG=1", "OTHER")].concat());
    project.replace(
        "src/core.c",
        "/* on receive */",
        &format!("\n#ifdef OTHER\n{code}\n#endif\n"),
    );
    project
}

#[test]
fn a_bug_is_caught_by_search_and_simulation_alike_on_every_run() {
    let project = Project::tickets(&[CRASH, FORGETS].concat());
    let first = judged(&project, 0, "caught");
    assert_eq!(first["property"], "Unique");
    assert!(first["sim_steps"].as_u64().unwrap() > 0);
    assert_eq!(
        first["sim_steps"],
        project.json("bugs -j1").event("bug")["sim_steps"]
    );
}

#[test]
fn every_conformance_bug_is_caught() {
    let ran = Project::conformance()
        .json("bugs --max-states 1000000")
        .exits(0);
    let bugs = ran.events("bug");
    assert_eq!(bugs.len(), 13);
    assert!(
        bugs.iter()
            .all(|bug| bug["outcome"] == "caught" && bug["sim_steps"].is_u64())
    );
}

#[track_caller]
fn missed(project: &Project, args: &str, cause: &str, advice: &str) -> Value {
    let bug = project.json(args).exits(1).event("bug");
    assert!(bug["outcome"] == "missed" && bug["cause"] == cause, "{bug}");
    let message = bug["message"].as_str().unwrap();
    assert!(message.contains(advice), "{bug}");
    assert_eq!(message.contains("too small"), cause == "budgets", "{bug}");
    bug
}

#[test]
fn a_miss_names_the_limit_or_the_budget_to_raise() {
    let project = Project::tickets(&[CRASH, FORGETS, "sim-steps = 3"].concat());
    let walked = missed(&project, "bugs", "sim-steps", "raise `sim-steps`");
    assert_eq!(walked["missed_by"], "simulation");
    let searched = missed(
        &project,
        "bugs --max-states 5",
        "max-states",
        "raise `max-states`",
    );
    assert_eq!(searched["missed_by"], "search");
    missed(&project, "bugs --crashes 0", "budgets", "never reached");
    missed(&project, "bugs --clients 1", "budgets", "raise `clients`;");
    let vast = "bugs --clients 200 --crashes 0 --max-states 0 --engine explicit";
    missed(
        &project,
        &format!("{vast} --time 0.01"),
        "time",
        "raise `time`",
    );
    missed(
        &project,
        &format!("{vast} --max-memory 1M"),
        "memory",
        "raise `--max-memory`",
    );
}

#[test]
fn a_miss_that_no_budget_mends_says_whether_the_bug_was_reached() {
    let project = planted("if (((const TicketsCfg *)cfg)->stride == 2) s->spare[0] = 1;");
    missed(&project, "bugs", "not-reached", "never reached");
    let reached = "bugs --cfg stride=2";
    missed(
        &project,
        reached,
        "property-holds",
        "Unique does not object",
    );
    project.replace("Cargo.toml", "Unique", "Given");
    missed(&project, reached, "witness-reached", "so is the witness");

    let hasty = Project::tickets(&HASTY.replace("StoredFirst", "Unique"));
    hasty.replace("tests/model.c", "ticket(w, i) == ticket(w, j)", "0");
    missed(
        &hasty,
        "bugs",
        "other-property",
        "violates = \"StoredFirst\"",
    );

    let restless = planted("s->spare[0] = 1;");
    restless.replace(
        "tests/model.c",
        "CMC_INVARIANT(Unique",
        "CMC_QUIESCENT_PROP(Unique",
    );
    let echo = "emit(out, CMC_OUT_SEND, 1);";
    restless.replace(
        "src/core.c",
        "cmc_out_push(out, CMC_OUT_REPLY)->arg = ev->body[0];",
        echo,
    );
    restless.replace("Cargo.toml", "crashes = 1", "");
    missed(&restless, "bugs", "not-evaluated", "no state is quiescent");
}

#[test]
fn a_waived_simulation_is_reported() {
    let project = Project::tickets(&[CRASH, FORGETS, "simulate = false"].concat());
    project.run("bugs").exits(0).says("simulation waived");
}

#[test]
fn another_failure_is_the_wrong_property() {
    let crashes = planted("cmc_out_push(out, CMC_OUT_SEND)->dst = 7;");
    assert_eq!(
        judged(&crashes, 1, "wrong-property")["property"],
        "cmc:engine"
    );
    let impure = planted("{ static int calls; s->spare[0] = calls++; }");
    assert_eq!(
        judged(&impure, 1, "wrong-property")["property"],
        "cmc:purity"
    );
    let undefined = planted("s->spare[0] = 1 << (ev->body[0] + 40); return;");
    assert_eq!(
        judged(&undefined, 1, "wrong-property")["property"],
        "cmc:engine"
    );

    let always_checked = Project::tickets(&[CRASH, &FORGETS.replace("Unique", "Given")].concat());
    always_checked.replace("tests/model.c", "*props, 0}", "*props, 1}");
    assert_eq!(
        judged(&always_checked, 1, "wrong-property")["property"],
        "Unique"
    );
}

#[test]
fn a_variant_with_the_same_code_is_not_planted() {
    judged(
        &Project::tickets(&[CRASH, &FORGETS.replace("BUG", "BUGG")].concat()),
        1,
        "not-planted",
    );
    let moved = planted("s->spare[0] = 1;\n#else\ns->spare[0] = 1;");
    judged(&moved, 1, "not-planted");
}

#[test]
fn a_core_that_fails_without_the_bug_vouches_for_nothing() {
    let project = planted("s->spare[0] = 1;");
    project.replace("src/core.c", "s->issued = s->stored;", "");
    judged(&project, 1, "baseline-failed");
}

#[test]
fn a_variant_that_does_not_compile_is_an_error() {
    let bug = judged(&planted("this is not C"), 3, "error");
    assert!(bug["file"].as_str().unwrap().ends_with("src/core.c"));
}

#[test]
fn a_bug_may_make_a_witness_unreachable() {
    let project = planted("return;");
    project.replace("Cargo.toml", "Unique", "Given");
    judged(&project, 0, "caught");
}

#[test]
fn a_bugs_macro_reaches_the_model() {
    let project = planted("s->spare[0] = 1;");
    project.replace(
        "tests/model.c",
        "    return true;",
        "#ifdef OTHER\nreturn cmc_nreplies(w) == 0;\n#endif\nreturn true;",
    );
    judged(&project, 0, "caught");
}

#[test]
fn a_bug_must_break_one_of_its_checks_properties() {
    let project = Project::tickets(&[CRASH, "properties = [\"Given\"]\n", FORGETS].concat());
    project.run("bugs").exits(3).says("does not check `Unique`");
    Project::tickets(CRASH)
        .run("bugs")
        .exits(3)
        .says("no planted bugs");
}

#[test]
fn suggested_budgets_are_the_smallest_that_catch_each_bug() {
    let project =
        Project::tickets(&["[package.metadata.cmc.checks.small]\n", FORGETS, HASTY].concat());
    project.run("bugs").exits(1);
    assert_eq!(
        project.run("bugs --suggest").exits(0).stdout,
        "# tickets\n\
         [package.metadata.cmc.checks.small]\nclients = 2\ncrashes = 1\n\n\
         [package.metadata.cmc.bugs.forgets]\nclients = 2\ncrashes = 1\n\n\
         [package.metadata.cmc.bugs.hasty]\nclients = 1\ncrashes = 0\n"
    );
    let harmless = planted("s->spare[0] = 1;");
    harmless.replace(
        "Cargo.toml",
        "clients = 2\ncrashes = 1",
        "net = \"fifo\"\nclients = 0",
    );
    harmless.replace("Cargo.toml", "Unique", "StoredFirst");
    harmless
        .run("bugs --suggest")
        .exits(1)
        .says("none of")
        .says("was reached, and StoredFirst does not object");
}

#[test]
fn a_bug_caught_without_the_twin_is_incomplete() {
    let project = Project::tickets(&[CRASH, FORGETS].concat());
    project
        .run("bugs --no-twin")
        .exits(2)
        .says("twin was left out");
}

#[test]
fn a_variant_with_no_bug_in_it_is_not_searched() {
    let project = Project::tickets(&[CRASH, &FORGETS.replace("BUG", "BGU")].concat());
    project
        .run("check --bug forgets")
        .exits(3)
        .says("`forgets` is not planted");
}
