//! Checks with `violates`, which pass only if that property fails.

use serde_json::json;

use crate::project::{CRASH, Project};

const BUG: &str = "defines = [\"BUG=1\"]\n";

/// The ticket office that forgets, with `keys` in the check that shows it.
fn forgetful(keys: &str) -> Project {
    Project::tickets(&format!(
        "{BUG}{CRASH}violates = \"Unique\"\nproperties = [\"Unique\"]\n{keys}"
    ))
}

#[test]
fn it_passes_only_while_that_very_property_fails() {
    let project = forgetful("");
    project.run("list").exits(0).says("violates Unique");
    let ran = project
        .json("--junit junit.xml")
        .exits(0)
        .says("as expected, Unique is violated after");
    let ran = ran.never_says("no planted bug");
    let check = ran.event("check");
    assert_eq!(
        json!([check["status"], check["verdict"], check["violates"]]),
        json!(["pass", "violation", "Unique"])
    );
    assert!(check["trace_len"].as_u64() > Some(3) && ran.events("coverage").is_empty());
    for file in ["replay", "html"] {
        assert!(project.path(check[file].as_str().unwrap()).is_file());
    }
    assert!(!project.read("junit.xml").contains("<failure"));
    project.run("check --max-states 3").exits(2);
    project.run("check --no-twin").exits(2);
    project
        .run("check --crashes 0")
        .exits(1)
        .says("Unique should fail, but nothing does");

    project.replace("Cargo.toml", "BUG=1", "BUG=2");
    project.replace(
        "Cargo.toml",
        "properties = [",
        "properties = [\"StoredFirst\", ",
    );
    project
        .run("check")
        .exits(1)
        .says("StoredFirst is violated")
        .says("expects Unique to fail");
}

#[test]
fn its_committed_replay_must_keep_failing() {
    let project = forgetful("");
    project
        .run("check --trace-out tests/replays/known.replay")
        .exits(0);
    assert_eq!(
        project.json("check").exits(0).event("replay")["violates"],
        "Unique"
    );
    project.run("replay tests/replays/known.replay").exits(1);
    project.replace("Cargo.toml", BUG, "");
    assert_eq!(
        project.json("check").exits(1).event("replay")["status"],
        "fail"
    );
}

#[test]
fn one_shard_takes_all_its_walks() {
    let project = forgetful("exhaustive = false\n");
    let checks = [1, 2].map(|shard| {
        let ran = project
            .json(&format!("check --partition slice:{shard}/2"))
            .exits(0);
        project.write(&format!("{shard}.json"), &ran.stdout);
        ran.names("check").len()
    });
    assert_eq!(checks, [1, 0]);
    project
        .run("merge 1.json 2.json")
        .exits(0)
        .says("as expected");
    project
        .run("check --crashes 0")
        .exits(1)
        .says("should fail");
}

#[test]
fn it_is_no_baseline_for_a_bug() {
    let bug = "[package.metadata.cmc.bugs.hasty]\ndefine = \"BUG=2\"\nviolates = \"Unique\"\n";
    forgetful(bug)
        .run("bugs")
        .exits(3)
        .says("cannot catch the bug `hasty`");
    forgetful("states = 9\n")
        .run("list")
        .exits(3)
        .says("cannot go with `violates`");
    let project = forgetful("");
    project.replace("Cargo.toml", "[\"Unique\"]", "[\"Given\"]");
    project
        .run("check")
        .exits(3)
        .says("no checked property named `Unique`");
}
