//! Each kind of fault, timers with durations and fair cycles, in C and in Rust.

use crate::project::Project;

const C_CORE: &str = "[package.metadata.cmc.cores.c]\nsources = \"core.c\"\nmodel = \"model.c\"\n";
const RUST_CORE: &str = "[package.metadata.cmc.cores.flat]\nmodel = \"model.rs\"\n";

/// The flags under which a mistake is missed, those that show it, and what its trace then says.
const MISTAKES: &[(&str, &str, &[&str])] = &[
    (
        "--cfg scene=0 --crashes 1",
        "--torn-writes 1",
        &[
            "node 0 crashes in the middle of a write",
            "is torn after 1 of its 2 bytes",
        ],
    ),
    (
        "--cfg scene=1 --crashes 1",
        "--disk unordered",
        &["] is lost\n", "] reaches the disk first\n"],
    ),
    (
        "--cfg scene=2",
        "--failed-writes 1",
        &["node 0 fails to write"],
    ),
    (
        "--cfg scene=5",
        "--downs 1",
        &[
            " stops for good\n",
            "; down for good",
            "| history: History { firings: 0, lasting_faults: 1 }",
            "nothing more can happen, and Answered never comes true",
        ],
    ),
    (
        "--cfg scene=5",
        "--cuts 1",
        &[
            "from now on, all that node",
            " cut\n",
            "lasting_faults: 0 } to History { firings: 0, lasting_faults: 1 }",
        ],
    ),
    (
        "--cfg scene=6",
        "--partitions 1 --net bag",
        &[
            "a partition separates nodes 1, 2 from the rest",
            "the partition heals",
        ],
    ),
];

fn assert_each_fault_is_found_and_told(project: &Project) {
    for (scene, fault, phrases) in MISTAKES {
        project
            .run(&format!("check {scene} --cfg wrong=1"))
            .exits(0);
        // Only a connection tells the corrected core to send again.
        project
            .run(&format!(
                "check {scene} {}",
                fault.trim_end_matches(" --net bag")
            ))
            .exits(0);
        let ran = project
            .run(&format!("check {scene} --cfg wrong=1 {fault}"))
            .exits(1);
        phrases.iter().fold(ran, |ran, phrase| ran.says(phrase));
    }

    project.run("check --cfg scene=3 --drift 52").exits(0);
    (project.run("check --cfg scene=3 --drift 53").exits(1))
        .says("at time 0:\n")
        .says("sets timer 0 for 90\n")
        .says("at time 94.967:\n")
        .says("timer 0 fires at node 1 (set for 100 at step 2)")
        .says("; timer 0 set for 90 at step 1\n");
    (project.run("check --cfg scene=4").exits(1))
        .says("at time 150000:\n")
        .says("timer 0 runs out at node 0, which is blocked on a write")
        .says("the overdue timer 0 fires at node 0");

    for engine in ["explicit", "symbolic"] {
        let poll = format!("check --cfg scene=7 --engine {engine}");
        project.run(&poll).exits(0);
        (project.run(&format!("{poll} --cfg wrong=1")).exits(1))
            .says("a cycle of 4 steps, which can repeat for ever:\n   2  ")
            .says("this is the state after step 1 again")
            .says("Answered never comes true");
    }
}

#[test]
fn each_fault_shows_its_mistake_in_c() {
    assert_each_fault_is_found_and_told(&Project::rust("faults", C_CORE));
}

#[test]
fn each_fault_shows_its_mistake_in_rust() {
    let project = Project::rust("faults", RUST_CORE);
    assert_each_fault_is_found_and_told(&project);

    project.replace("Cargo.toml", "model.rs\"", "notes.rs\"\nheap = true");
    project.write(
        "notes.rs",
        "use {cmc_core::Model, faults::Notes};\ncmc_core::models!(notes);\n\
         fn notes() -> Model<Notes> {\n\
         Model::<Notes>::new(\"notes\", |_| 1).invariant(\"Few\", |it| it.durable(0).len() < 2) }",
    );
    project.run("check --crashes 1").exits(0);
    (project.run("check --crashes 1 --torn-writes 1").exits(1))
        .says("the core has no `Core::apply_torn`")
        .says("reaches the disk, at least in part");
}

#[test]
fn a_pass_says_what_it_left_out_and_what_it_assumed() {
    let project = Project::rust("faults", C_CORE);
    (project.run("check --crashes 1 --cuts 1 --drift 5").exits(0))
        .says("faults not tried: drops, resets, partitions, downs, torn-writes, failed-writes, unordered disk\n")
        .says("liveness: every fair schedule, with timing=timely");
    let check = project
        .json("check --timing any --net bag")
        .exits(0)
        .event("check");
    assert_eq!(check["timing"], "any");
    assert_eq!(check["untried"][1], "dups");
    project
        .run("check --prop Intact")
        .exits(0)
        .never_says("liveness:");
}

#[test]
fn a_lasso_is_saved_replayed_and_caught_by_the_bug_gate() {
    let tables = "[package.metadata.cmc.checks.poll]\ncfg = { scene = 7 }\n\
        [package.metadata.cmc.bugs.again]\ndefine = \"BUG=1\"\nviolates = \"Answered\"\n";
    let project = Project::rust("faults", &[C_CORE, tables].concat());
    let found = project.json("check --bug again --trace-out tests/replays/poll.replay");
    let replayed = project.json("replay tests/replays/poll.replay --bug again");
    for event in [
        found.exits(1).event("check"),
        replayed.exits(1).event("replay"),
    ] {
        assert_eq!(
            (&event["stall"], &event["cycle_len"]),
            (&"cycle".into(), &4.into())
        );
        assert_eq!(event["trace_len"], 6);
    }
    let all = project.json("").exits(0);
    assert_eq!(all.event("replay")["verdict"], "pass");
    assert_eq!(all.event("bug")["outcome"], "caught");

    project.replace("core.c", "#define BUG 0", "#define BUG 1");
    assert_eq!(
        project.json("check").exits(1).event("replay")["stall"],
        "cycle"
    );
}

#[test]
fn the_lasso_of_a_walk_is_shrunk() {
    let project = Project::rust("faults", C_CORE);
    // The peers tick for ever, so a walk wanders before it loses both answers.
    let switch = "switch (config->scene)";
    project.replace(
        "core.c",
        switch,
        &format!("if (node) set_timer(out, 0);\n{switch}"),
    );
    for seed in [0, 100, 200] {
        let flags = format!("--cfg scene=6 --cfg wrong=1 --drops 2 --simulate --seed {seed}");
        let ran = project.json(&format!("check {flags} --trace-out saved.replay"));
        let check = ran.exits(1).event("check");
        assert_eq!(
            [&check["cycle_len"], &check["trace_len"]],
            [2, 12],
            "{check}"
        );
    }
    project
        .run("replay saved.replay")
        .exits(1)
        .says("can repeat for ever, and Answered never comes true");
}

#[test]
fn suggest_tries_the_new_faults_and_settings() {
    let suggests = |check: &str, violates: &str, lines: &str| {
        let tables = format!(
            "{C_CORE}[package.metadata.cmc.checks.c]\n{check}\n\
             [package.metadata.cmc.bugs.b]\ndefine = \"BUG=1\"\nviolates = \"{violates}\"\n"
        );
        let project = Project::rust("faults", &tables);
        project.replace("core.c", "? 90 :", "? 90 + 9 * BUG :");
        (project.run("bugs --suggest").exits(0)).says(&format!("checks.c]\n{lines}\n"));
    };
    suggests(
        "cfg = { scene = 1 }\ncrashes = 1",
        "Intact",
        "disk = \"unordered\"",
    );
    suggests("cfg = { scene = 2 }", "Intact", "failed-writes = 1");
    suggests(
        "cfg = { scene = 3 }\nproperties = \"OneOwner\"",
        "OneOwner",
        "drift = 10",
    );
}

#[test]
fn a_history_that_may_share_memory_takes_turns() {
    let project = Project::rust("faults", C_CORE);
    project.run("check -v").exits(0).never_says("take turns");
    let scratch = "static volatile unsigned kind, node;\n    kind = CMC_ACT_KIND(action), node";
    project.replace(
        "model.c",
        "unsigned kind = CMC_ACT_KIND(action), node",
        scratch,
    );
    project
        .run("check -v")
        .exits(0)
        .says("take turns: its history");
}

#[test]
fn a_step_is_as_late_as_a_later_deadline_needs() {
    let project = Project::rust("faults", C_CORE);
    project.replace("model.c", ".clients =", ".starts = true, .clients =");
    // The promise runs from the start, so the lease must be taken just before it ends.
    let early = "if (event == CMC_EV_START && node == 1) set_timer(out, 1000);\n\
        else if (event == CMC_EV_RECV && node == 1) send_to(out, 0);\n\
        else if (event == CMC_EV_CLIENT";
    project.replace("core.c", "if (event == CMC_EV_CLIENT", early);
    (project.run("check --cfg scene=3").exits(1))
        .says("at time 910:\n   1  node 0 gets client request")
        .says("at time 1000:\n   4  timer 0 fires at node 1 (set for 1000 at the start)");
}
