//! From a violation to a regression test.

use crate::project::{CRASH, FORGETS, HASTY, Project, repository};

const HASTY_FILE: &str = "target/cmc/tickets/traces/crash.hasty.replay";
const FORGETS_FILE: &str = "target/cmc/tickets/traces/crash.forgets.replay";

/// The ticket office, with the replay of each bug in the target folder.
fn recorded() -> Project {
    let project = Project::tickets(&format!("{CRASH}{FORGETS}{HASTY}"));
    for bug in ["forgets", "hasty"] {
        project.run(&format!("check --bug {bug}")).exits(1);
    }
    project
}

#[test]
fn a_violation_is_told_saved_and_repeated_by_its_last_line() {
    let project = Project::tickets(&format!("{CRASH}{FORGETS}"));
    let ran = project.run("check --bug forgets").exits(1);
    let ran = ran.says("1  node 0 gets client request 0\n        issued: 0 -> 1\n");
    let ran = ran.says("Invariant Unique is violated: ticket 1 was given twice");
    let repeat = ran.stderr.lines().last().unwrap().trim();
    assert_eq!(
        repeat,
        format!("cargo cmc replay {FORGETS_FILE} --bug forgets")
    );
    assert!(
        project
            .read(&FORGETS_FILE.replace(".replay", ".html"))
            .contains(repeat)
    );

    let again = project
        .run(repeat.strip_prefix("cargo cmc").unwrap())
        .exits(1);
    assert_eq!(
        again.stdout.matches("| node 0: stored=").count(),
        9,
        "{}",
        again.stdout
    );
    let again = project.json(&format!("check --replay {FORGETS_FILE} --bug forgets"));
    assert_eq!(again.exits(1).event("replay")["property"], "Unique");
}

#[test]
fn the_trace_of_a_walk_is_shrunk() {
    let project = Project::tickets(&format!("{CRASH}{FORGETS}"));
    let walk = "check --bug forgets --prop Unique --simulate --clients 9 --crashes 3 --seed 7";
    assert_eq!(project.json(walk).exits(1).event("check")["trace_len"], 9);
    project
        .run(&format!("replay {FORGETS_FILE} --bug forgets"))
        .exits(1);
}

#[test]
fn a_fixed_trace_is_followed_as_far_as_it_goes_and_then_searched() {
    let project = recorded();
    let ran = project.run(&format!("replay {HASTY_FILE}")).exits(0);
    ran.says("cannot go on at step 2 of 2: it needs [01] from node 0 to node 1, but nothing is in flight")
        .says("searched every continuation from there, up to 1 step: 6 states")
        .says("recorded with the bug `hasty`");

    // A fix that only moves the fault to another message is found by that search.
    project.replace(
        "src/core.c",
        "#if BUG == 2\n        emit(out, CMC_OUT_SEND, s->issued",
        "#if 1\n        emit(out, CMC_OUT_SEND, s->issued + 1",
    );
    let event = project
        .json(&format!("replay {HASTY_FILE}"))
        .exits(1)
        .event("replay");
    assert_eq!(
        (&event["blocked_at"], &event["property"]),
        (&2.into(), &"StoredFirst".into())
    );
    assert!(
        event["blocked_why"]
            .as_str()
            .unwrap()
            .ends_with("the next one is [02]")
    );
}

#[test]
fn check_runs_the_committed_replays_under_their_own_budgets() {
    let project = recorded();
    project.write("tests/replays/README.md", "Old bugs.");
    project.write("tests/replays/old/forgets", project.read(FORGETS_FILE));
    project.write(
        "tests/replays/hasty.replay",
        project.read(HASTY_FILE).replace('\n', "\r\n"),
    );
    let names = ["tests/replays/hasty.replay", "tests/replays/old/forgets"];
    assert_eq!(project.json("check").exits(0).names("replay"), names);
    let shards = ["1/2", "2/2"].map(|it| project.json(&format!("check --partition hash:{it}")));
    assert_eq!(shards.iter().flat_map(|it| it.names("replay")).count(), 2);
    project.run("list").exits(0).says(names[1]);

    // The bug comes back, under a check that is renamed and too small to see it.
    project.replace(
        "Cargo.toml",
        "checks.crash]\nclients = 2\ncrashes = 1",
        "checks.calm]",
    );
    project.replace("src/core.c", "#if BUG != 1", "#if 0");
    let ran = project.run("check").exits(1).says("Passed check calm");
    ran.says("Failed replay tests/replays/old/forgets: Unique is violated after 8 steps")
        .says("run:\n    cargo cmc replay tests/replays/old/forgets\n");
}

#[test]
fn a_search_of_continuations_that_is_cut_short_is_no_pass() {
    let project = recorded();
    project.replace(
        "src/core.c",
        "#if BUG != 2\n    case CMC_EV_FLUSHED",
        "#if 0\n    case CMC_EV_FLUSHED",
    );
    let ran = project.run(&format!("replay {FORGETS_FILE} --max-states 2"));
    ran.exits(2)
        .says("stopped at `max-states`")
        .says("cannot go on");
}

#[test]
fn a_quiescent_property_is_followed_until_it_is_evaluated() {
    let project = Project::tickets("");
    project.replace(
        "tests/model.c",
        "CMC_WITNESS_PROP(Given",
        "CMC_QUIESCENT_PROP(Given",
    );
    project.replace(
        "src/core.c",
        "        emit(out, CMC_OUT_PERSIST",
        "        if (0) emit(out, CMC_OUT_PERSIST",
    );
    project.run("check --trace-out stuck.replay").exits(1);

    // Half a fix: the recorded step now leaves work to do, and that work gets stuck.
    project.replace("src/core.c", "if (0) ", "");
    project.replace(
        "src/core.c",
        "cmc_out_push(out, CMC_OUT_REPLY)",
        "if (0) cmc_out_push(out, CMC_OUT_REPLY)",
    );
    project
        .run("replay stuck.replay")
        .exits(1)
        .says("Given is violated after 3 steps");
    project.replace("src/core.c", "if (0) ", "");
    project.run("replay stuck.replay").exits(0);
}

#[test]
fn libcmcs_files_are_read() {
    let project = recorded();
    let text = project.read(FORGETS_FILE);
    let is_libcmcs = |line: &&str| {
        ["#", "model", "cfg", "env", "act"]
            .iter()
            .any(|it| line.starts_with(it))
    };
    project.write(
        "old.replay",
        text.split_inclusive('\n')
            .filter(is_libcmcs)
            .collect::<String>(),
    );
    project
        .run("replay old.replay --bug forgets")
        .exits(1)
        .says("Unique is violated");
    project.run("replay old.replay").exits(0);
}

#[test]
fn a_file_that_could_test_nothing_is_status_3() {
    let project = recorded();
    let good = project.read(FORGETS_FILE);
    let cases = [
        (String::new(), "bad.replay:1: the file is empty"),
        (
            good.replacen("act 07", "act 7", 1),
            "expected an action of 16",
        ),
        (
            good[..good.rfind("message").unwrap()].to_owned(),
            "should have 8 steps and has 7",
        ),
        (
            good[..good.find("format").unwrap()].to_owned(),
            "the replay has no steps",
        ),
        (
            good.replace("violates Unique", "violates Gone"),
            "has no property `Gone`",
        ),
        (
            good.replace(" tickets\n", " lottery\n"),
            "a model named `lottery`",
        ),
        (good.replace("cfg ", "cfg pace=2"), "`pace=2` was refused"),
    ];
    for (text, cause) in cases {
        project.write("tests/replays/bad.replay", text);
        project.run("check").exits(3).says(cause);
    }
    project.run("replay tests/replays/bad.replay").exits(3);
    project
        .run("replay absent.replay")
        .exits(3)
        .says("cannot read the replay file absent.replay");
    let other_budgets = project.run(&format!("replay {FORGETS_FILE} --crashes 0"));
    other_budgets
        .exits(3)
        .says("recorded with clients=2 crashes=1");
}

#[test]
fn an_incomplete_search_names_the_fields_that_grew() {
    let ran = Project::tickets(CRASH).run("check --clients 20 --max-states 2000");
    ran.exits(2).says("values by field: issued (");
}

#[test]
fn the_manual_shows_what_is_printed_and_saved() {
    let page = std::fs::read_to_string(repository().join("docs/failures.md")).unwrap();
    let project = Project::tickets(&format!("{CRASH}{HASTY}"));
    for block in page.split("```").skip(1).step_by(2) {
        if let Some(session) = block.strip_prefix("console\n$ cargo cmc") {
            let (args, shown) = session.split_once('\n').unwrap();
            shown
                .lines()
                .fold(project.run(args), |ran, line| ran.says(line));
        } else {
            let saved = project.read(HASTY_FILE).replace(" \n", "\n");
            assert_eq!(block.strip_prefix("text\n"), Some(saved.as_str()));
        }
    }
    let event = project
        .json(&format!("replay {HASTY_FILE}"))
        .event("replay");
    let reference = std::fs::read_to_string(repository().join("docs/reference.md")).unwrap();
    for field in event
        .as_object()
        .unwrap()
        .keys()
        .map(|key| format!("`{key}`"))
    {
        assert!(
            page.contains(&field) || reference.contains(&field),
            "{field}"
        );
    }
}

#[test]
fn a_fault_that_only_the_twin_sees_is_shrunk_and_fails_again() {
    let project = Project::tickets(CRASH);
    let overflow = "{ int x = 2147483647; x += ev->body[0]; s->spare[0] = x; }";
    project.replace("src/core.c", "/* on receive */", overflow);
    let found = project
        .json("check --simulate --clients 5 --trace-out found")
        .exits(1);
    assert_eq!(found.event("check")["trace_len"], 4);
    project
        .run("replay found")
        .exits(1)
        .says("signed integer overflow");
}

#[test]
fn a_named_check_gives_a_replay_its_model() {
    let project = recorded();
    let tables = "[package.metadata.cmc.checks.other]\nmodel = \"other\"\n";
    let manifest = project
        .read("Cargo.toml")
        .replace("violates", "check = \"crash\"\nviolates");
    project.write(
        "Cargo.toml",
        manifest.replace("crashes = 1", "model = \"tickets\"") + tables,
    );
    project.replace(
        "tests/model.c",
        "const CmcModelEntry entries[] = {",
        "const CmcModel other = {\"other\", &core, props, 1, 0};\n\
         const CmcModelEntry entries[] = {{\"other\", &other}, ",
    );
    let replay = |names: &str| {
        project.run(&format!(
            "check {names} --replay {FORGETS_FILE} --bug forgets"
        ))
    };
    replay("crash").exits(1);
    replay("other")
        .exits(3)
        .says("but the replay is for `tickets`");
    replay("crush").exits(3).says("did you mean `crash`?");
    replay("crash other").exits(3).says("one check");
}

#[test]
fn budgets_that_libcmc_lacks_go_from_the_manifest_to_the_report_and_the_replay() {
    let project = Project::tickets(&format!(
        "{CRASH}{FORGETS}\n[package.metadata.cmc.budgets]\ntimeouts = [2, 0]\n"
    ));
    let ran = project.run("check --bug forgets --resets 1 --message-format json");
    let check = ran.exits(1).says("resets=1 timeouts=[2,0]").event("check");
    assert_eq!(check["budgets"]["timeouts"], serde_json::json!([2, 0]));
    let file = check["replay"].as_str().unwrap();
    assert!(
        std::fs::read_to_string(file)
            .unwrap()
            .contains(" resets=1 timeouts=[2,0]\n")
    );
    project
        .run("check --resets 1 --net bag")
        .exits(3)
        .says("a bag has no connections");
    project
        .run("check --timeouts 1,x")
        .exits(3)
        .says("a list of up to 16");
}
