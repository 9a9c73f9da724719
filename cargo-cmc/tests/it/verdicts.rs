//! What one piece of work may take on trust from another, and what the status then is.

use crate::project::{CRASH, FORGETS, HASTY, Project, Ran};

/// The ticket office, which breaks `Unique` after a crash with or without its bug `forgets`.
/// Only without it does a request also arm `timers` timers.
fn forgetful(tables: &[&str], timers: u8) -> Project {
    let project = Project::tickets(&tables.concat());
    project.replace("src/core.c", "s->issued = s->stored;", "s->spare[0] = 1;");
    let arm = format!(
        "case CMC_EV_CLIENT:\n#if BUG != 1\n\
         for (int i = 0; i < {timers}; i++) cmc_out_push(out, CMC_OUT_SET_TIMER)->arg = i;\n#endif"
    );
    project.replace("src/core.c", "case CMC_EV_CLIENT:", &arm);
    project
}

#[track_caller]
fn assert_outcome(ran: &Ran, bug: &str, outcome: &str) {
    let bugs = ran.events("bug");
    let event = bugs.iter().find(|event| event["name"] == bug).unwrap();
    assert_eq!(event["outcome"], outcome, "{event}");
}

#[test]
fn only_a_whole_pass_of_the_same_question_stands_for_a_bugs_baseline() {
    let sampled = "exhaustive = false\nwalks = 1\ndepth = 1\nproperties = [\"Unique\"]\n";
    let no_crash = "[package.metadata.cmc.checks.calm]\nclients = 2\n";
    let other_property = "[package.metadata.cmc.checks.other]\nclients = 2\ncrashes = 1\n\
        properties = [\"Given\"]\n";
    for tables in [
        &[CRASH, FORGETS][..],
        &[CRASH, sampled, FORGETS],
        &[CRASH, no_crash, FORGETS, "check = \"crash\"\n"],
        &[CRASH, other_property, FORGETS, "check = \"crash\"\n"],
    ] {
        let ran = forgetful(tables, 0).json("").exits(1);
        assert_outcome(&ran, "forgets", "baseline-failed");
    }
}

#[test]
fn bugs_share_a_baseline_only_if_they_ask_the_same_of_it() {
    let ran = forgetful(&[CRASH, HASTY, FORGETS], 0)
        .json("bugs -j1")
        .exits(1);
    assert_outcome(&ran, "forgets", "baseline-failed");
    assert_outcome(&ran, "hasty", "caught");
    let summary = ran.event("summary");
    // The core's scan passes too.
    assert_eq!([&summary["passed"], &summary["failed"]], [2, 1]);
}

#[test]
fn a_baseline_that_stops_short_of_the_bugs_trace_is_run_along_it() {
    let project = forgetful(&[CRASH, FORGETS, "max-states = 500\n"], 12);
    assert_outcome(&project.json("bugs").exits(1), "forgets", "baseline-failed");
    let restores = "\n#if BUG != 1\ns->issued = s->stored;\n#endif\n";
    project.replace("src/core.c", "s->spare[0] = 1;", restores);
    assert_outcome(&project.json("bugs").exits(0), "forgets", "caught");
}

#[test]
fn a_baseline_fails_even_by_another_trace_than_the_bugs() {
    let project = forgetful(&[CRASH, FORGETS, "simulate = false\n"], 0);
    let repeats = "\n#if BUG == 1\ns->issued = 0;\n#endif\ns->issued +=";
    project.replace("src/core.c", "s->issued +=", repeats);
    assert_outcome(&project.json("bugs").exits(1), "forgets", "baseline-failed");
}

#[test]
fn an_impure_variant_fails_the_check_that_names_it() {
    let project = Project::tickets(&[CRASH, FORGETS].concat());
    let impure = "\n#if BUG == 1\n{ static int calls; s->spare[0] = calls++; }\n#endif\n";
    project.replace("src/core.c", "/* on receive */", impure);
    let ran = project.json("check --bug forgets").exits(1);
    assert_eq!(ran.event("purity")["rule"], "data");
    assert!(ran.events("check").is_empty());
}

#[test]
fn a_variants_counterexample_names_that_variant() {
    let project = Project::tickets(&[CRASH, HASTY, FORGETS].concat());
    let ran = project.json("check --bug hasty --trace-out saved").exits(1);
    assert_eq!(ran.event("check")["budgets"]["crashes"], 1);
    assert!(project.read("saved").contains("hasty"));
}

#[test]
fn only_a_shard_of_a_simulation_leaves_a_witness_to_others() {
    let check = "[package.metadata.cmc.checks.idle]\nclients = 0\n";
    let unreached = "the witness Given is never reached";
    Project::tickets(check)
        .run("check --partition slice:1/2")
        .exits(1)
        .says(unreached);
    Project::tickets(&[check, "exhaustive = false\n"].concat())
        .run("check")
        .exits(1)
        .says(unreached);
}

#[test]
fn a_report_that_cannot_be_written_is_an_error() {
    let ran = Project::tickets("").json("check --junit Cargo.toml/junit.xml");
    assert_eq!(ran.exits(3).event("summary")["exit_code"], 3);
}
