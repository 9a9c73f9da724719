//! SV-COMP's files, and those that an import writes.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::sync::atomic::AtomicBool;

use cmc_svcomp::{Builder, ImportOptions, Law, Malloc, Package, Replay};

use super::{from_windows, write};

pub const TASK: &str = "format_version: '2.0'\ninput_files: t.c\nproperties:\n  - property_file: t.prp\n    \
    expected_verdict: true\noptions:\n  language: C\n  data_model: LP64\n";
const PROPERTY: &str = "CHECK( init(main()), LTL(G ! call(reach_error())) )\n";

/// Whether a path in it could lead out of the scratch folder, as it stands or through YAML's escapes and tags.
fn may_lead_outside(input: &[u8]) -> bool {
    input.iter().any(|byte| b"/\\!".contains(byte)) || input.windows(2).any(|pair| pair == b"..")
}

fn write_task(definition: &[u8], property: &[u8]) -> PathBuf {
    write("tasks/t.c", "int main() {}\n");
    write("tasks/t.prp", property);
    write("tasks/t.yml", definition)
}

/// What a task comes to, as it is read back from a fresh package.
fn import(task: PathBuf) -> Option<String> {
    static BUILDER: LazyLock<Builder> = LazyLock::new(|| Builder::new(PathBuf::new()));
    let manifest = write("package/Cargo.toml", "[package]\n");
    _ = fs::remove_file(manifest.with_file_name("harness/t.c"));
    let options = ImportOptions {
        property: None,
        law: None,
        malloc: Malloc::MayFail,
        jobs: 1,
    };
    let (mut package, stop) = (Package::open(&manifest).unwrap(), AtomicBool::new(false));
    let reports = cmc_svcomp::import(&mut package, &[task], &options, &BUILDER, &stop, &|| {});
    let summary = |law: &Law| {
        format!(
            "{} {} {:?} {}",
            law.property,
            law.expected,
            law.claim(),
            law.scope()
        )
    };
    match reports.unwrap().remove(0).result {
        Ok(imported) => {
            let stored = Package::open(&manifest).unwrap().law("t").unwrap();
            assert_eq!(summary(&stored), summary(&imported.law));
            fs::remove_file(manifest.with_file_name("harness/svcomp/t.c")).ok();
            Some(summary(&stored))
        }
        Err(reasons) => {
            assert!(!reasons.is_empty());
            None
        }
    }
}

/// Requires the same result from the input as Windows saves it.
fn is_portable<T: PartialEq + std::fmt::Debug>(input: &[u8], read: impl Fn(&[u8]) -> T) {
    let plain = read(input);
    if let Some(saved) = str::from_utf8(input).ok().and_then(from_windows) {
        assert_eq!(read(saved.as_bytes()), plain);
    }
}

pub fn task(input: &[u8]) {
    if !may_lead_outside(input) {
        is_portable(input, |task| import(write_task(task, PROPERTY.as_bytes())));
    }
}

pub fn property(input: &[u8]) {
    is_portable(input, |property| {
        import(write_task(TASK.as_bytes(), property))
    });
}

pub fn set(input: &[u8]) {
    if !may_lead_outside(input) {
        let task = write("set/in/t.yml", TASK);
        write("set/outside.yml", TASK);
        is_portable(input, |set| {
            let (tasks, errors) = cmc_svcomp::find_tasks(&[write("set/in/t.set", set)]);
            assert!(!tasks.is_empty() || !errors.is_empty());
            let is_inside = |found: &PathBuf| {
                found.canonicalize().unwrap().parent() == task.canonicalize().unwrap().parent()
            };
            assert!(tasks.iter().all(is_inside));
            (tasks, errors.len())
        });
    }
}

pub fn c_source(input: &[u8]) {
    let lines = |text: &[u8]| text.iter().filter(|&&byte| byte == b'\n').count();
    // The audit's translation keeps no lines, and must only not panic.
    let [imported, searched, _audited] = cmc_svcomp::rewrites(input);
    // The search's build starts with a line of its own, before the first line marker.
    for (text, added) in [(imported, 0), (searched, 1)] {
        if let Ok(text) = text {
            assert_eq!(lines(&text), lines(input) + added);
        }
    }
}

pub fn law(input: &[u8]) {
    let manifest = write("stored/Cargo.toml", "[package.metadata.cmc.laws]\nt = {}\n");
    is_portable(input, |harness| {
        write("stored/harness/t.c", harness);
        let law = Package::open(&manifest).unwrap().law("t");
        law.ok().map(|law| format!("{law:?}"))
    });
}

pub fn law_replay(input: &[u8]) {
    let read = |path: &Path| {
        let replay = Replay::open(path).ok()?;
        assert!(Replay::recognises(path));
        Some(replay.draws().collect::<Vec<_>>())
    };
    if let Some(draws) = read(&write("t.replay", input)) {
        let printed = format!("# cmc law replay v1\nlaw = 't'\ndraws = {draws:?}\n");
        assert_eq!(read(&write("t.replay", printed)), Some(draws));
    }
}
