//! Reading `[package.metadata.cmc]`.

use std::path::Path;

use cmc_budgets::Net;
use cmc_build::manifest::Language;
use cmc_build::{Manifest, Result};
use miette::Diagnostic;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const MANIFEST: &str = r#"
[package]
name = "office"

[package.metadata.cmc.budgets]
clients = 2

[package.metadata.cmc.cores.office]
sources = "core.c"
model = ["model.c", "main.c"]
#core

[package.metadata.cmc.checks.wide]
cfg = { writers = 2, fast = true, mode = "a b" }
crashes = 2
max-states = 77
#check

[package.metadata.cmc.bugs.forgets]
define = "BUG=1"
violates = "Unique"
#bug
"#;

fn parse(text: &str) -> Result<Manifest> {
    Manifest::parse(Path::new("Cargo.toml"), text)
}

#[test]
fn budgets_pass_from_the_defaults_to_a_check_and_its_bugs() {
    let manifest = parse(&MANIFEST.replace("#bug", "crashes = 1")).unwrap();
    let (check, bug) = (manifest.checks[0].budgets, manifest.bugs[0].budgets);
    assert_eq!(
        (
            check.environment.clients,
            check.environment.crashes,
            check.max_states
        ),
        (2, 2, 77)
    );
    assert_eq!(
        (
            bug.environment.clients,
            bug.environment.crashes,
            bug.max_states
        ),
        (2, 1, 10_000_000)
    );
    assert_eq!(
        (bug.environment.net, bug.environment.net_cap),
        (Net::Fifo, 255)
    );
    assert_eq!(manifest.bugs[0].sim_steps.unwrap().get(), 100_000_000);
}

#[test]
fn settings_keep_the_order_in_which_they_were_written() {
    let manifest = parse(MANIFEST).unwrap();
    let settings = manifest.checks[0]
        .cfg
        .iter()
        .map(|(key, value)| format!("{key}={value}"));
    assert_eq!(
        settings.collect::<Vec<_>>(),
        ["writers=2", "fast=true", "mode=a b"]
    );
}

#[test]
fn other_spellings_of_a_table_read_alike() {
    for text in [
        "package.metadata.cmc.cores.kv.model = 'model.rs'",
        "[package]\r\n\tmetadata = { cmc = { cores = { \"kv\" = { model = ['model.rs'] } } } }",
        "\u{feff}[ package . 'metadata' . cmc ]\ncores.kv = { model = '''model.rs''' }",
    ] {
        let core = parse(text).unwrap().cores.remove(0);
        assert_eq!(*core.name, "kv");
        assert!(matches!(core.language, Language::Rust(rust) if *rust.model == "model.rs"));
    }
}

#[test]
fn each_mistake_is_pointed_at_and_explained() {
    for (old, new, pointed_at, message) in [
        ("cmc.checks", "cmc.check", "check", "did you mean `checks`?"),
        (
            "#check",
            "net_cap = 9",
            "net_cap",
            "did you mean `net-cap`?",
        ),
        ("#check", "net = 'bog'", "'bog'", "did you mean `bag`?"),
        ("#check", "drops = -1", "-1", "from 0 to 255"),
        ("#check", "drops = 256", "256", "from 0 to 255"),
        ("#check", "dups = 1", "1", "needs `net = \"bag\"`"),
        ("#check", "time = -2", "-2", "seconds"),
        (
            "#check",
            "core = 'ofice'",
            "'ofice'",
            "did you mean `office`?",
        ),
        ("#check", "walks = 9", "9", "without `exhaustive = false`"),
        ("#check", "exhaustive = false\nwalks = 0", "0", "from 1 up"),
        (
            "#check",
            "exhaustive = false\nstates = 4",
            "4",
            "exhaustive check",
        ),
        ("#check", "properties = []", "[]", "no property"),
        ("\"a b\"", "'a,b'", "'a,b'", "comma"),
        (
            "checks.wide",
            "checks.'../up'",
            "'../up'",
            "cannot be a name",
        ),
        ("#core", "msg-max = 2000", "2000", "32 to 1024"),
        ("#core", "defines = ['A', '-DB']", "'-DB'", "without `-D`"),
        ("#core", "build = ['make']", "['make']", "needs `objects`"),
        ("#core", "crate = 'x'", "'x'", "for Rust cores"),
        ("sources = \"core.c\"", "", "office", "has no code"),
        (
            "[\"model.c\", \"main.c\"]",
            "'m.rs'",
            "\"core.c\"",
            "for C cores",
        ),
        ("#bug", "crashes = 3", "3", "higher than in the bug's check"),
        ("#bug", "net = 'bag'", "'bag'", "allows behaviours"),
        (
            "#bug",
            "cfg = { writers = 1 }",
            "{ writers = 1 }",
            "not the same",
        ),
        ("#bug", "check = 'wade'", "'wade'", "did you mean `wide`?"),
        (
            "#bug",
            "[package.metadata.cmc.checks.two]",
            "forgets",
            "which check",
        ),
        ("violates = \"Unique\"", "", "forgets", "no `violates`"),
        ("define = \"BUG=1\"", "", "forgets", "nothing plants"),
    ] {
        let text = MANIFEST.replace(old, new);
        let error = parse(&text).expect_err(new);
        let said = format!(
            "{error} {}",
            error.help().map(|it| it.to_string()).unwrap_or_default()
        );
        assert!(said.contains(message), "{new}: {said}");
        let label = error.labels().unwrap().next().unwrap();
        assert_eq!(&text[label.offset()..][..label.len()], pointed_at, "{said}");
    }
}

#[test]
fn deep_nesting_and_huge_files_are_refused() {
    let nested = format!("drops = {}{}", "[".repeat(100_000), "]".repeat(100_000));
    assert!(parse(&MANIFEST.replace("#check", &nested)).is_err());
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file()
        .set_len(cmc_build::manifest::SIZE_LIMIT + 1)
        .unwrap();
    assert!(
        Manifest::read(file.path())
            .unwrap_err()
            .to_string()
            .contains("16 MiB")
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_damaged_manifest_is_read_or_refused_at_a_place_in_it(
        start in 0..MANIFEST.len(),
        cut in 0..12usize,
        typed in r#"[\[\]{}="'.,\n a-z0-9é-]{0,6}"#,
    ) {
        let text = format!("{}{typed}{}", &MANIFEST[..start], MANIFEST.get(start + cut..).unwrap_or(""));
        if let Err(error) = parse(&text) {
            let label = error.labels().unwrap().next().unwrap();
            prop_assert!(text.get(label.offset()..label.offset() + label.len()).is_some());
        }
    }
}

#[test]
fn a_table_that_misses_its_place_is_refused() {
    for place in [
        "cmc",
        "metadata.cmc",
        "package.cmc",
        "package.metadata",
        "package.metadata.CMC",
        "package.metadata.cargo-cmc",
        "package.metadata.cms",
        "workspace.metadata.cmc",
    ] {
        let text = MANIFEST.replace("package.metadata.cmc.checks", &format!("{place}.checks"));
        let error = parse(&text).unwrap_err().to_string();
        assert!(
            error.contains(place) && error.contains("is never read"),
            "{error}"
        );
    }
}

#[test]
fn the_tables_of_other_tools_are_left_alone() {
    let others =
        "[package.metadata.cms]\ntheme = 'dark'\n[package.metadata.checks.lint]\nrun = 'x'\n";
    assert_eq!(parse(&[MANIFEST, others].concat()).unwrap().checks.len(), 1);
}
