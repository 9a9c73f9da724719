//! The commands and snippets of the manual's pages on the command itself.

use std::fs;

use crate::project::{Project, Ran, repository};

pub fn page(name: &str) -> String {
    fs::read_to_string(repository().join("docs").join(name)).unwrap()
}

pub fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    let fenced = page.split("```").skip(1).step_by(2);
    fenced.filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

/// Each page is about the ticket office, with the reference's manifest and the page's own tables.
#[test]
fn the_pages_commands_pass() {
    let reference = page("reference.md");
    let tables = blocks(&reference, "toml").next().unwrap();
    let project = Project::tickets("");
    let manifest = project.read("Cargo.toml");
    let (package, _) = manifest.split_once("[package.metadata").unwrap();
    for name in [
        "reference.md",
        "gates.md",
        "budgets.md",
        "ci.md",
        "mutants.md",
    ] {
        let page = page(name);
        let more = blocks(&page, "toml").filter(|block| !tables.contains(block));
        project.write(
            "Cargo.toml",
            [package, tables]
                .into_iter()
                .chain(more)
                .collect::<String>(),
        );
        for code in blocks(&page, "c") {
            assert!(project.read("src/core.c").contains(code), "{code}");
        }
        for line in blocks(&page, "sh").flat_map(str::lines) {
            let (command, file) = line.split_once(" > ").unwrap_or((line, "stdout"));
            let ran = project
                .run(command.strip_prefix("cargo cmc").unwrap())
                .exits(0);
            project.write(file, ran.stdout);
        }
    }
}

#[test]
fn the_page_on_libraries_quotes_the_examples() {
    let files = [
        "canonical-raft/Cargo.toml",
        "canonical-raft/src/adapter.c",
        "canonical-raft/src/adapter.h",
        "canonical-raft/src/model.c",
        "tikv-raft/Cargo.toml",
    ];
    let read = |file| fs::read_to_string(repository().join("examples").join(file)).unwrap();
    let (examples, page) = (files.map(read).concat(), page("libraries.md"));
    let quoted = Vec::from_iter(blocks(&page, "c").chain(blocks(&page, "toml")));
    assert!(quoted.len() > 5);
    for code in quoted {
        assert!(examples.contains(code), "{code}");
    }
}

#[test]
fn the_reference_names_every_manifest_key_and_json_field() {
    let reference = page("reference.md");
    let require = |object: &serde_json::Value| {
        for key in object
            .as_object()
            .into_iter()
            .flat_map(|object| object.keys())
        {
            assert!(
                reference.contains(&format!("`{key}`")),
                "the reference lacks `{key}`"
            );
        }
    };
    let project = Project::tickets(&[crate::project::CRASH, crate::project::FORGETS].concat());
    let parse = |json: &str| serde_json::from_str::<serde_json::Value>(json).unwrap();
    let schema = parse(&project.run("generate schema").exits(0).stdout);
    schema["definitions"]
        .as_object()
        .unwrap()
        .values()
        .for_each(|table| require(&table["properties"]));
    for args in [
        "",
        "list",
        "bugs --suggest",
        "mutants --function tickets_store",
    ] {
        let Ran { stdout, .. } = project.json(args).exits(0);
        stdout.lines().for_each(|line| require(&parse(line)));
    }
}
