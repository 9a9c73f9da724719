//! What `cargo cmc` reads from a project and from the tools that build it.

use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;

use cmc_build::Manifest;
use cmc_engine::Run;
use miette::Diagnostic;

use super::{from_windows, write};
use crate::partition::Partition;
use crate::{description, sanitizer_report, toy};

pub fn manifest(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let read = |text: &str| match Manifest::parse(Path::new("Cargo.toml"), text) {
        Ok(manifest) => {
            let checks = manifest.checks.iter().map(|it| (it.core, it.budgets));
            let bugs = manifest.bugs.iter().map(|it| (it.core, it.budgets));
            let all: Vec<_> = checks.chain(bugs).collect();
            assert!(all.iter().all(|(core, _)| *core < manifest.cores.len()));
            Some(all)
        }
        Err(error) => {
            for label in error.labels().unwrap() {
                assert!(
                    text.get(label.offset()..label.offset() + label.len())
                        .is_some()
                );
            }
            None
        }
    };
    let plain = read(&text);
    if let (Some(saved), Some(_)) = (from_windows(&text), &plain) {
        assert_eq!(read(&saved), plain);
    }
}

pub fn depfile(input: &[u8]) {
    let read = |rules: &[u8]| {
        let files = crate::depfile::files(rules, Path::new(""));
        Vec::from_iter(files.iter().map(|file| file.display().to_string()))
    };
    let names = read(input);
    // A backslash in a name has no one spelling.
    if !names.iter().any(|name| name.contains('\\')) {
        let escape = |name: &String| {
            let name = name.replace('$', "$$").replace('#', "\\#");
            name.replace(' ', "\\ ").replace('\t', "\\\t")
        };
        let escaped: Vec<_> = names.iter().map(escape).collect();
        let rule = format!("object: {}\n", escaped.join(" \\\n "));
        assert_eq!(read(rule.as_bytes()), names);
    }
}

pub fn tokens(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let solid = |text: &str| text.replace(|c: char| c.is_ascii_whitespace(), "");
    if let Some(tokens) = crate::tokens::tokens(&text, false) {
        let code = text.lines().filter(|it| !it.trim_start().starts_with('#'));
        let found: String = tokens.iter().map(|token| solid(token.text)).collect();
        assert_eq!(found, code.map(solid).collect::<String>());
        let with_macros = crate::tokens::tokens(&text, true);
        assert!(with_macros.is_none_or(|all| all.len() >= tokens.len()));
    }
}

pub fn object(input: &[u8]) {
    // A thin archive names other files to open.
    if !input.starts_with(b"!<thin>")
        && let Err(error) = cmc_build::purity::scan_objects(&[write("core.o", input)])
    {
        assert!(!error.to_string().is_empty());
    }
}

pub fn debug_info(input: &[u8]) {
    let run = toy::MODEL.with(|model| Run::new(model, &toy::setup()).unwrap());
    let layouts = cmc_trace::Layouts::read(&write("core.so", input), &run);
    let fields = layouts.state_fields();
    assert!(fields.iter().all(|it| it.bits.start <= it.bits.end));
}

/// Two descriptions, with a NUL between them.
pub fn description(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let (before, after) = text.split_once('\0').unwrap_or((&text, ""));
    let [before, after] = [before, after].map(description::parse);
    assert_eq!(
        after.changes_since(&before).is_empty(),
        before.text == after.text
    );
    before.rows(&mut |_, value| assert!(!value.contains(char::is_control)));
}

pub fn sanitizer_log(input: &[u8]) {
    let (log, abort) = (String::from_utf8_lossy(input), signal_hook::consts::SIGABRT);
    assert!(sanitizer_report::explain(&log, ExitStatus::from_raw(abort)).is_ok());
}

pub fn partition(input: &[u8]) {
    if let Ok(partition) = String::from_utf8_lossy(input).parse::<Partition>() {
        assert_eq!(partition.to_string().parse(), Ok(partition));
        let walks = partition.walks(u64::MAX);
        assert!(
            !walks.is_empty() && (walks.end == u64::MAX) == (partition.index == partition.count)
        );
    }
}
