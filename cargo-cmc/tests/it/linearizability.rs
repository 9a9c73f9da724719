//! The request log, `crashable` and wide messages, from C.

use crate::project::{Project, repository};

fn store() -> Project {
    let project = Project::empty();
    let package = "[workspace]\n[package]\nname = \"store\"\nedition = \"2024\"\n";
    let tables = include_str!("../fixtures/store/tables.toml");
    for (path, text) in [
        ("Cargo.toml", &*format!("{package}{tables}")),
        ("src/lib.rs", ""),
        ("core.h", include_str!("../fixtures/store/core.h")),
        ("core.c", include_str!("../fixtures/store/core.c")),
        ("model.c", include_str!("../fixtures/store/model.c")),
    ] {
        project.write(path, text);
    }
    project
}

#[test]
fn a_register_a_map_and_an_object_of_its_own_pass_and_catch_a_stale_copy() {
    let project = store();
    let ran = project.json("").exits(0);
    assert_eq!(ran.names("check"), ["map", "register", "sum"]);
    assert_eq!(ran.names("bug"), ["map", "register", "sum"]);

    let stale = project.run("check register --bug register").exits(1);
    stale.says("but any order of the requests gives");
    // A map is no register, and the server keeps its values only since it cannot crash.
    project.run("check map --prop Register").exits(1);
    project
        .run("check register --cfg server_crashes=1")
        .exits(1);
}

#[test]
fn a_model_with_no_usable_requests_does_not_pass() {
    let project = store();
    for (check, property, reason) in [
        ("no-log", "Register", "`request` hook"),
        ("no-log", "Map", "`request` hook"),
        ("no-log", "Sums", "`request` hook"),
        ("junk", "Register", "CmcOp"),
    ] {
        let ran = project.json(&format!("check {check} --prop {property}"));
        assert_eq!(
            ran.exits(1).says(reason).event("check")["property"],
            "cmc:engine"
        );
    }
}

#[test]
fn the_manual_quotes_code_that_is_tested() {
    let sources = [
        "cargo-cmc/tests/fixtures/store/model.c",
        "cmc-engine/tests/it/rust_models.rs",
        "examples/register/tests/model.rs",
    ];
    let read = |path| std::fs::read_to_string(repository().join(path)).unwrap();
    let (sources, page) = (sources.map(read).concat(), read("docs/linearizability.md"));
    let blocks = page.split("```").skip(1).step_by(2);
    for (language, code) in blocks.map(|block| block.split_once('\n').unwrap()) {
        assert!(language == "text" || sources.contains(code), "{code}");
    }
}
