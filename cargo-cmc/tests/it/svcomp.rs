//! SV-COMP tasks, through the command.

use std::fs;

use crate::manual::{blocks, page};
use crate::project::{CRASH, FORGETS, Project, repository};

/// LP64 tasks: one that holds, one that is broken, one that fails only when allocation does, and one that is refused.
fn with_tasks(project: Project) -> Project {
    let tasks = repository().join("tests/svcomp");
    for name in [
        "quorum_overlap",
        "ring_off_by_one",
        "malloc_unchecked",
        "refuse_scanf",
    ] {
        for file in [format!("{name}.c"), format!("{name}.yml")] {
            project.write(
                &format!("tasks/{file}"),
                fs::read_to_string(tasks.join(&file))
                    .unwrap()
                    .replace("ILP32", "LP64"),
            );
        }
    }
    std::os::unix::fs::symlink(tasks.join("properties"), project.path("tasks/properties")).unwrap();
    project
}

fn imported(project: Project) -> Project {
    let project = with_tasks(project);
    project
        .run("import-svcomp tasks --allow-refused --no-check")
        .exits(0);
    project
}

#[test]
fn an_import_makes_a_package_and_goes_on_past_a_refusal() {
    let project = with_tasks(Project::empty());
    project
        .run("import-svcomp tasks/refuse_scanf.yml")
        .exits(3)
        .says("input function scanf");
    assert_eq!(project.path("").read_dir().unwrap().count(), 1);

    let tasks = project
        .json("import-svcomp tasks")
        .exits(3)
        .says("3 tasks imported, 1 refused")
        .events("task");
    assert_eq!(
        tasks.iter().filter(|task| task["law"].is_string()).count(),
        3
    );
    project
        .run("import-svcomp tasks/quorum_overlap.yml --contract")
        .exits(0)
        .says("Unchanged")
        .says("no execution\n  - calls reach_error()");
    project
        .run("list")
        .exits(0)
        .says("law    ring_off_by_one   valid-memsafety, broken");
    project.run("import-svcomp tasks --law one").exits(3);
    project
        .run("import-svcomp tasks --budget 1")
        .exits(3)
        .says("--verdicts");
    project
        .run("import-svcomp absent.yml --allow-refused")
        .exits(3)
        .says("No such file");
    project.run("").exits(3);
}

#[test]
fn check_wants_a_proof_and_bugs_a_counterexample_that_replays() {
    let project = imported(Project::empty());
    assert_eq!(
        project.json("check quorum_overlap").exits(0).event("law")["result"],
        "holds"
    );
    project.run("check quorum_overlap --time 0.000001").exits(2);
    project
        .run("check ring_off_by_one")
        .exits(1)
        .says("on input 8");
    project.run("check").exits(3).says("--laws");
    project
        .run("check quorum_overlp")
        .exits(3)
        .says("quorum_overlap");
    project
        .run("bugs quorum_overlap")
        .exits(3)
        .says("not marked broken");
    assert_eq!(
        project.json("check --laws").exits(1).names("law"),
        ["malloc_unchecked", "quorum_overlap"]
    );

    let caught = project.json("bugs --laws").exits(0).event("law");
    assert_eq!(
        (&caught["law"], &caught["expected"], &caught["result"]),
        (
            &"ring_off_by_one".into(),
            &"false".into(),
            &"counterexample".into()
        )
    );
    let replay = format!("replay '{}'", caught["replay"].as_str().unwrap());
    project
        .run(&replay)
        .exits(1)
        .says("1. u8 8")
        .says("in main at ring_off_by_one.c:13");
    project.replace(
        "harness/svcomp/ring_off_by_one.c",
        "index <= 8",
        "index < 8",
    );
    project.run(&replay).exits(0);
    project.run("bugs ring_off_by_one").exits(1).says("Missed");
    // The law now holds, and its task says that it does not.
    for command in ["check", "import-svcomp --verdicts --interp 0"] {
        project
            .run(&format!("{command} ring_off_by_one"))
            .exits(1)
            .says("either its verdict or this proof is wrong");
    }
}

#[test]
fn an_import_does_not_change_what_runs_unasked() {
    let project = imported(Project::tickets(&format!("{CRASH}{FORGETS}")));
    assert!(project.json("").exits(0).events("law").is_empty());
    let both = project.json("check crash quorum_overlap").exits(0);
    assert_eq!((both.names("check").len(), both.names("law").len()), (1, 1));

    let shards = ["1/2", "2/2"].map(|shard| {
        project
            .json(&format!("bugs --laws --partition hash:{shard}"))
            .exits(0)
    });
    assert_eq!(
        shards
            .iter()
            .map(|shard| shard.events("law").len() + shard.events("bug").len())
            .sum::<usize>(),
        2
    );
    project.write("1.json", &shards[0].stdout);
    project.write("2.json", &shards[1].stdout);
    project.run("merge 1.json 2.json").exits(0);
}

#[test]
fn verdicts_fail_only_on_a_true_law_that_fails_with_allocation_succeeding() {
    let project = imported(Project::empty());
    let verdicts = "import-svcomp --verdicts --interp 0";
    let law = project
        .json(verdicts)
        .exits(0)
        .events("law")
        .into_iter()
        .find(|law| law["law"] == "malloc_unchecked")
        .unwrap();
    assert_eq!(
        (&law["result"], &law["needs_failed_allocation"]),
        (&"counterexample".into(), &true.into())
    );
    assert!(
        project
            .read("SVCOMP.md")
            .contains("| quorum_overlap | unreach-call | true | true | holds |")
    );
    project
        .run(&format!("{verdicts} ring_off_by_one -n 2 --out few.md"))
        .exits(0);
    assert!(project.read("few.md").contains("| not confirmed |"));

    project.replace(
        "harness/svcomp/quorum_overlap.c",
        "second >= 3",
        "second >= 2",
    );
    project
        .run(&format!("{verdicts} quorum_overlap"))
        .exits(1)
        .says("Disagrees");
    project.replace(
        "harness/svcomp/malloc_unchecked.c",
        "return urgent",
        "return x | `y`",
    );
    project.run(verdicts).exits(3);
    let report = project.read("SVCOMP.md");
    assert!(
        report.contains("| no verdict | did not build: ")
            && report.contains("| disagrees |")
            && report.contains("\\`"),
        "{report}"
    );
}

#[test]
fn the_manual_is_right() {
    let page = page("svcomp.md");
    let project = with_tasks(Project::empty());
    for line in blocks(&page, "sh").flat_map(str::lines) {
        let ran = project
            .json(line.strip_prefix("cargo cmc").unwrap())
            .exits(0);
        let common = [
            "reason", "package", "name", "status", "message", "file", "line", "seconds", "repeat",
        ];
        for event in [ran.events("task"), ran.events("law")].concat() {
            let mut keys = event
                .as_object()
                .unwrap()
                .keys()
                .filter(|key| !common.contains(&key.as_str()));
            assert_eq!(keys.find(|key| !page.contains(&format!("`{key}`"))), None);
        }
    }
    let saved = project.read("target/cmc/laws/law-ring_off_by_one/ring_off_by_one.replay");
    assert_eq!(blocks(&page, "toml").collect::<Vec<_>>(), [saved]);
}
