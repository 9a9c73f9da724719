//! What `check` reports, and when it does not give 0.

use crate::project::{CRASH, FORGETS, HASTY, Project};

#[test]
fn a_model_with_no_checks_is_searched_at_the_default_budgets() {
    let project = Project::tickets("");
    let ran = project
        .json("check")
        .exits(0)
        .says("clients=1 crashes=0 drops=0 dups=0 net=fifo");
    let check = ran.event("check");
    assert_eq!(
        (&check["name"], &check["verdict"]),
        (&"tickets".into(), &"pass".into())
    );
    // The request, its write, and its delivery.
    assert_eq!(
        [&check["distinct"], &check["generated"], &check["depth"]],
        [4, 4, 4]
    );
    assert!(
        ran.stdout
            .lines()
            .last()
            .unwrap()
            .starts_with(r#"{"reason":"summary""#)
    );
    project.run("list").exits(0).says("check  tickets");
}

#[test]
fn counts_are_those_of_the_conformance_table() {
    let check = Project::conformance()
        .json("check raft-crash")
        .exits(0)
        .event("check");
    assert_eq!(
        [&check["distinct"], &check["generated"], &check["depth"]],
        [15212, 49102, 22]
    );
}

#[test]
fn no_command_runs_every_gate() {
    let ran = Project::tickets(&[CRASH, FORGETS, HASTY].concat())
        .json("")
        .exits(0);
    assert_eq!(ran.names("scan"), ["office"]);
    assert_eq!(ran.names("check"), ["crash"]);
    assert_eq!(ran.names("bug"), ["forgets", "hasty"]);
}

#[test]
fn a_violation_ends_with_the_command_that_repeats_it() {
    let project = Project::tickets(&["defines = [\"BUG=1\"]\n", CRASH].concat());
    project.run("check --crashes 0").exits(0);
    let ran = project
        .json("check --cfg stride=7")
        .exits(1)
        .says("ticket 7 was given twice");
    let check = ran.event("check");
    assert_eq!(
        (&check["verdict"], &check["property"]),
        (&"violation".into(), &"Unique".into())
    );
    let command = ran.stderr.lines().last().unwrap().trim();
    project
        .run(command.strip_prefix("cargo cmc ").unwrap())
        .exits(1)
        .says("ticket 7 was given twice");
}

#[test]
fn a_variant_can_be_searched_by_name() {
    let project = Project::tickets(&[CRASH, FORGETS].concat());
    assert_eq!(
        project.json("check --bug forgets").exits(1).event("check")["property"],
        "Unique"
    );
    project
        .run("check --bug forgets --prop StoredFirst --crashes 0")
        .exits(0);
    project
        .run("check --bug forget")
        .exits(3)
        .says("did you mean `forgets`?");
}

#[test]
fn a_pinned_count_holds_for_the_budgets_that_it_was_written_for() {
    let project = Project::tickets("[package.metadata.cmc.checks.one]\nstates = 5\n");
    project.run("check").exits(1).says("write `states = 4`");
    project.run("check --clients 1 --net-cap 9").exits(1);
    project.run("check --clients 2").exits(0);
    project.replace("Cargo.toml", "states = 5", "states = 4");
    project.run("check").exits(0);
}

#[test]
fn a_search_cut_short_is_incomplete_and_says_what_grew() {
    let project = Project::tickets(CRASH);
    let ran = project
        .json("check --clients 9 --crashes 3 --max-states 500")
        .exits(2);
    assert_eq!(ran.event("check")["verdict"], "incomplete");
    ran.says("every state up to depth").says("node 0:");
    project.run("check --dfs 3").exits(2).says("depth 3");
    project.run("check --dfs 100").exits(0);
    project
        .run("check --clients 60 --crashes 20 --drops 20 --time 0.05")
        .exits(2)
        .says("`time`");
}

#[test]
fn walks_pass_only_where_the_check_asks_for_them() {
    let project = Project::tickets(CRASH);
    assert_eq!(
        project.json("check --simulate").exits(2).event("check")["verdict"],
        "sampled"
    );
    project.run("check --walks 5").exits(3).says("--simulate");
    project.run("check --simulate --walks 0").exits(3);
    project.replace(
        "Cargo.toml",
        "crashes = 1",
        "exhaustive = false\nwalks = 25",
    );
    let check = project.json("check").exits(0).event("check");
    assert_eq!(
        (&check["verdict"], &check["walks"]),
        (&"sampled".into(), &25.into())
    );
    assert_eq!(check["cut_walks"], 0);
    assert!(!check["message"].as_str().unwrap().contains("cut at"));
    let shallow = project.json("check --depth 2 --prop Unique");
    let shallow = shallow.says("every walk was cut at `depth`");
    assert_eq!(shallow.event("check")["cut_walks"], 25);
}

#[test]
fn a_quiescent_property_does_not_pass_on_a_core_that_never_rests() {
    let project = Project::tickets("");
    project.replace("tests/model.c", "CMC_WITNESS_PROP", "CMC_QUIESCENT_PROP");
    project.run("check").exits(0);
    project.replace(
        "src/core.c",
        "/* on receive */",
        "emit(out, CMC_OUT_SEND, 1); return;",
    );
    (project.run("check").exits(1)).says("never come to rest, and Given never comes true");
    // With a reply before the endless exchange, the property is true on the cycle.
    let reply = "if (!s->issued) cmc_out_push(out, CMC_OUT_REPLY)->arg = s->issued = 1; return;";
    project.replace("src/core.c", "return;", reply);
    project
        .run("check")
        .exits(2)
        .says("Given was never evaluated");
}

#[test]
fn slow_checks_run_only_when_asked_for() {
    let project = Project::tickets(&[CRASH, "slow = true\n"].concat());
    project.run("check").exits(3).says("--include-slow");
    project.run("check crash").exits(0);
    project.run("--include-slow").exits(0);
}

#[test]
fn the_worst_result_is_the_status() {
    let project = Project::tickets(
        "[package.metadata.cmc.checks]\n\
         cut = { clients = 3, max-states = 2 }\n\
         fails = { clients = 0 }\n\
         broken = { cfg = { pace = 1 } }\n",
    );
    project.run("check cut").exits(2);
    project
        .run("check cut fails")
        .exits(1)
        .says("the witness Given is never reached");
    project.run("check").exits(3).says("pace=1");
}

#[test]
fn an_impure_core_is_never_searched() {
    let project = Project::tickets("");
    project.replace(
        "src/core.c",
        "/* on receive */",
        "{ static int calls; s->spare[0] = calls++; }",
    );
    let ran = project.json("check").exits(1);
    assert_eq!(ran.events("purity")[0]["rule"], "data");
    assert!(ran.events("check").is_empty());
}

#[test]
fn what_a_model_prints_stays_out_of_the_json() {
    let project = Project::tickets("");
    project.replace(
        "tests/model.c",
        "return cmc_main",
        "puts(\"hello\"); return cmc_main",
    );
    let ran = project.json("check").exits(0);
    assert_eq!(ran.event("check")["verdict"], "pass");
    assert!(ran.stderr.contains("hello"));
}

#[test]
fn a_model_that_exits_never_passes() {
    let project = Project::tickets("");
    project.replace(
        "tests/model.c",
        "{ return cmc_nreplies(w) > 0; }",
        "{ exit(0); }",
    );
    let ran = project.run("check");
    ran.exits(1).says("the property Given called exit() at ");
    project.replace("tests/model.c", "return cmc_main", "return 0; cmc_main");
    project
        .run("check")
        .exits(3)
        .says("without calling `cmc_main`");
}

#[test]
fn raised_limits_reach_the_core_and_the_model() {
    let project = Project::tickets("msg-max = 200\nout-max = 40\n");
    project.replace("src/core.c", "o->len = 1;", "o->len = 200;");
    project.replace(
        "src/core.c",
        "/* on receive */",
        "for (int i = 0; i < 39; i++) cmc_out_push(out, CMC_OUT_CANCEL_TIMER);",
    );
    project.run("check").exits(0);
    project.replace("Cargo.toml", "out-max = 40", "out-max = 39");
    project.run("check").exits(1).says("cmc:engine");
}

#[test]
fn a_core_of_several_files_and_a_model_with_a_library_are_linked() {
    let project = Project::tickets("model-libs = [\"m\"]\n");
    project.replace(
        "Cargo.toml",
        "\"src/core.c\"",
        "\"src/core.c\", \"src/more/core.c\"",
    );
    project.write("src/more/core.c", "int step(int x) { return x + 1; }\n");
    project.replace("src/core.c", "/* helpers */", "int step(int);");
    project.replace(
        "src/core.c",
        "/* on receive */",
        "s->spare[0] = step(s->spare[0]);",
    );
    project.replace(
        "tests/model.c",
        "#include <stdlib.h>",
        "#include <math.h>\n#include <stdlib.h>",
    );
    project.replace(
        "tests/model.c",
        "cmc_nreplies(w) > 0",
        "cbrt(cmc_nreplies(w)) > 0.5",
    );
    project.run("check").exits(0);
}

#[test]
fn the_plain_command_takes_the_flags_of_check() {
    let project = Project::tickets(&[CRASH, FORGETS].concat());
    let one = project.json("--prop StoredFirst --drops 0").exits(0);
    assert_eq!(
        one.event("check")["properties"],
        serde_json::json!(["StoredFirst"])
    );
    assert_eq!(
        one.event("bug")["repeat"],
        "cargo cmc bugs forgets --drops 0"
    );
    assert_eq!(
        project
            .json("--simulate --walks 50")
            .exits(2)
            .event("check")["walks"],
        50
    );
    project.run("--dfs 3").exits(2).says("the `--dfs` depth");
    project.run("--bug forgets --trace-out saved").exits(1);
    let replay = project.json("--replay saved").exits(0);
    assert!(replay.events("replay").len() == 1 && replay.events("bug").is_empty());
}
