//! Symmetry through the command, with hooks in C and with the derive in Rust.

use crate::project::Project;

const ELECTION: &str = "[package.metadata.cmc.cores.flat]\nmodel = \"flat.rs\"\n\
    [package.metadata.cmc.cores.heap]\nmodel = \"heap.rs\"\nheap = true\n\
    [package.metadata.cmc.checks.flat]\ncore = \"flat\"\nsymmetry = true\n\
    [package.metadata.cmc.checks.heap]\ncore = \"heap\"\nsymmetry = true\n";

#[test]
fn a_derived_renaming_reduces_flat_and_heap_cores_alike() {
    let project = Project::rust("election", ELECTION);
    let states = |flags: &str| {
        let checks = project.json(flags).exits(0).events("check");
        assert_eq!(checks[0]["distinct"], checks[1]["distinct"]);
        assert_eq!(checks[0]["symmetry"], !flags.contains("--no-symmetry"));
        checks[0]["distinct"].as_u64().unwrap()
    };
    let (orbits, all) = (states("check"), states("check --no-symmetry"));
    assert!(5 * orbits < all && all < 6 * orbits, "{orbits} of {all}");

    let forgetful = "--cfg forgetful=true --crashes 1";
    let [reduced, plain] = ["--trace-out found.replay", "--no-symmetry"].map(|flags| {
        let ran = project.json(&format!("check heap {forgetful} {flags}"));
        ran.exits(1).event("check")["trace_len"].clone()
    });
    assert_eq!(reduced, plain);
    (project.run("replay found.replay").exits(1)).says("OneLeader is violated");

    for check in project
        .json("check --cfg biased=true")
        .exits(1)
        .events("check")
    {
        assert_eq!(check["property"], "cmc:engine");
    }
    project.replace("lib.rs", "Grant(#[rename(node)] NodeId)", "Grant(NodeId)");
    (project.run("check flat").exits(1)).says("sends other messages");
}

#[test]
fn a_check_that_cannot_use_symmetry_says_why() {
    let project = Project::tickets("");
    (project.run("check --symmetry").exits(3)).says("needs the core's hook `symmetry`");
}
