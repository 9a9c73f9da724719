//! The man pages, completions and schema that the command generates.

use std::fs;

use crate::project::{Project, repository};

#[test]
fn man_pages_and_completions_know_the_flags() {
    let project = Project::empty();
    project.run("generate man man").exits(0);
    assert!(project.read("man/cargo-cmc-bugs.1").contains("suggest"));
    for shell in ["bash", "fish", "zsh"] {
        let script = project.run(&format!("generate completions {shell}"));
        script.exits(0).says("max-states");
    }
}

#[test]
fn the_committed_schema_is_current() {
    let generated = Project::empty().run("generate schema").exits(0).stdout;
    let path = repository().join("share/schema/cmc.schema.json");
    if std::env::var_os("CMC_BLESS").is_some() {
        fs::write(&path, &generated).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap() == generated,
        "the schema is out of date: run this test with CMC_BLESS=1"
    );
}
