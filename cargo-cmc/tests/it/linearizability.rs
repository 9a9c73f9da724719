//! The request log, `crashable` and wide messages, from C.

use crate::project::{Project, repository};

fn fixture(name: &str) -> Project {
    let project = Project::empty();
    let folder = repository().join("cargo-cmc/tests/fixtures").join(name);
    let read = |file| std::fs::read_to_string(folder.join(file)).unwrap();
    let package = format!("[workspace]\n[package]\nname = \"{name}\"\nedition = \"2024\"\n");
    project.write("Cargo.toml", package + &read("tables.toml"));
    project.write("src/lib.rs", "");
    for file in ["core.h", "core.c", "model.c"] {
        project.write(file, read(file));
    }
    project
}

#[test]
fn a_register_a_map_and_an_object_of_its_own_pass_and_catch_a_stale_copy() {
    let project = fixture("store");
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
    let project = fixture("store");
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
fn replies_may_be_long_refused_or_unknown() {
    let project = fixture("texts");
    project.run("check").exits(0);
    let check = |bug, property| project.run(&format!("check --bug {bug} --prop {property}"));
    check("writes-when-busy", "Unsure").exits(0);
    for property in ["Map", "Own"] {
        check("writes-when-busy", property).exits(1).says("refused");
    }
    for property in ["Map", "Unsure", "Own"] {
        let ran = check("damages-the-end", property).exits(1);
        ran.says("but any order of the requests gives");
    }
    for (property, reason) in [("Narrow", "a reply has 6 bytes"), ("Both", "just one of")] {
        let ran = project.json(&format!("check --prop {property}")).exits(1);
        assert_eq!(ran.says(reason).event("check")["property"], "cmc:engine");
    }
}

#[test]
fn the_manual_quotes_code_that_is_tested() {
    let sources = [
        "cargo-cmc/tests/fixtures/store/model.c",
        "cargo-cmc/tests/fixtures/texts/model.c",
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
