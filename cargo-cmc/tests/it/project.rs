//! A scratch package, and what the command says of it.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

/// A check under which both of the ticket office's bugs show.
pub const CRASH: &str = "[package.metadata.cmc.checks.crash]\nclients = 2\ncrashes = 1\n";
pub const FORGETS: &str =
    "[package.metadata.cmc.bugs.forgets]\ndefine = \"BUG=1\"\nviolates = \"Unique\"\n";
pub const HASTY: &str =
    "[package.metadata.cmc.bugs.hasty]\ndefine = \"BUG=2\"\nviolates = \"StoredFirst\"\n";

/// The root of this repository.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Whether a program is installed. A test that needs it skips without it, except in CI.
pub fn has(program: &str) -> bool {
    let found = Command::new(program).arg("--version").output().is_ok();
    assert!(
        found || std::env::var_os("CI").is_none(),
        "`{program}` is not installed"
    );
    if !found {
        eprintln!("skipped: `{program}` is not installed");
    }
    found
}

/// A folder whose path has a space and an accent, as users' do.
pub struct Project(TempDir);

impl Project {
    pub fn empty() -> Self {
        Self(TempDir::with_prefix("cmc café ").unwrap())
    }

    /// The ticket office. `tables` goes at the end of its core's table.
    pub fn tickets(tables: &str) -> Self {
        let project = Self::empty();
        project.add_tickets(".", "tickets", tables);
        project.replace("Cargo.toml", "[package]", "[workspace]\n[package]");
        project
    }

    /// Writes the ticket office as a package in a folder.
    pub fn add_tickets(&self, folder: &str, name: &str, tables: &str) {
        let manifest = format!(
            "[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2024\"\n\n\
             [package.metadata.cmc.cores.office]\nsources = [\"src/core.c\"]\n\
             include = [\"include\"]\nmodel = [\"tests/model.c\"]\n{tables}"
        );
        for (path, text) in [
            ("Cargo.toml", &*manifest),
            ("src/lib.rs", ""),
            ("src/core.c", include_str!("../fixtures/tickets/core.c")),
            ("include/core.h", include_str!("../fixtures/tickets/core.h")),
            ("tests/model.c", include_str!("../fixtures/tickets/model.c")),
        ] {
            self.write(&format!("{folder}/{path}"), text);
        }
    }

    /// A fixture whose `lib.rs` is a crate of the same name that depends on `cmc-core`.
    pub fn rust(fixture: &str, tables: &str) -> Self {
        let project = Self::empty();
        let [files, lock, cmc_core] = ["cargo-cmc/tests/fixtures", "Cargo.lock", "cmc-core"]
            .map(|path| repository().join(path));
        project.shell(&format!("cp {:?}/* {lock:?} .", files.join(fixture)));
        project.write(".cargo/config.toml", "net.offline = true\n");
        let manifest = format!(
            "[workspace]\n[package]\nname = {fixture:?}\nedition = \"2024\"\n\
             [lib]\npath = \"lib.rs\"\n\
             [dependencies]\ncmc-core = {{ path = {cmc_core:?} }}\n{tables}"
        );
        project.write("Cargo.toml", manifest);
        project
    }

    /// The conformance models, with a check for each of their planted bugs.
    pub fn conformance() -> Self {
        let project = Self::empty();
        project.write("Cargo.toml", include_str!("../fixtures/conformance.toml"));
        project.write("src/lib.rs", "");
        for model in ["raft", "paxos", "twophase", "abd", "tcommit"] {
            let folder = repository().join("tests/conformance").join(model);
            std::os::unix::fs::symlink(folder, project.path(model)).unwrap();
        }
        project
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative)
    }

    pub fn write(&self, relative: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    /// Writes a shell script that can be run.
    pub fn script(&self, relative: &str, body: &str) {
        // Copied by another process: while we hold it open, a fork in another test would too.
        self.write("script.txt", format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(self.path("script.txt"), fs::Permissions::from_mode(0o755)).unwrap();
        self.shell(&format!("cp script.txt {relative}"));
    }

    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap()
    }

    /// The number of the first line of a file that has some text.
    pub fn line_of(&self, relative: &str, text: &str) -> usize {
        let position = self.read(relative).lines().position(|it| it.contains(text));
        position.unwrap() + 1
    }

    #[track_caller]
    pub fn replace(&self, relative: &str, old: &str, new: &str) {
        let text = self.read(relative);
        assert!(text.contains(old), "{relative} lacks {old:?}");
        self.write(relative, text.replacen(old, new, 1));
    }

    /// Runs a shell command that must succeed.
    #[track_caller]
    pub fn shell(&self, line: &str) {
        Ran::of(
            Command::new("sh")
                .args(["-c", line])
                .current_dir(self.path("")),
        )
        .exits(0);
    }

    /// `cargo cmc ARGS` in this folder, as on a developer's machine. `args` is split as by a shell.
    pub fn command(&self, args: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_cargo-cmc"));
        command
            .arg("cmc")
            .args(shlex::split(args).unwrap())
            .current_dir(self.path(""));
        for name in [
            "CARGO_BUILD_TARGET_DIR",
            "CARGO_MAKEFLAGS",
            "CARGO_TARGET_DIR",
            "CARGO_TERM_COLOR",
            "CC",
            "CFLAGS",
            "GITHUB_ACTIONS",
            "GITHUB_STEP_SUMMARY",
            "GITHUB_WORKSPACE",
            "MAKEFLAGS",
        ] {
            command.env_remove(name);
        }
        command
    }

    pub fn run(&self, args: &str) -> Ran {
        Ran::of(&mut self.command(args))
    }

    /// Runs it with `--message-format json`.
    pub fn json(&self, args: &str) -> Ran {
        self.run(&format!("{args} --message-format json"))
    }
}

/// A finished run. Each assertion shows all its output when it fails.
#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        Self {
            code: output.status.code(),
            stdout,
            stderr,
        }
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    fn all(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}", self.all());
        self
    }

    /// Asserts that stdout or stderr has the text.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.all().contains(text), "no {text:?} in:\n{}", self.all());
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.all().contains(text), "{text:?} in:\n{}", self.all());
        self
    }

    /// The lines of JSON that have this reason.
    pub fn events(&self, reason: &str) -> Vec<Value> {
        let lines = self
            .stdout
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap());
        lines.filter(|event| event["reason"] == reason).collect()
    }

    /// The one line of JSON that has this reason.
    #[track_caller]
    pub fn event(&self, reason: &str) -> Value {
        let mut events = self.events(reason);
        assert_eq!(events.len(), 1, "\n{}", self.all());
        events.remove(0)
    }

    /// The names in the lines that have this reason, sorted.
    pub fn names(&self, reason: &str) -> Vec<String> {
        let events = self.events(reason);
        let mut names: Vec<_> = events
            .iter()
            .map(|it| it["name"].as_str().unwrap().to_owned())
            .collect();
        names.sort();
        names
    }
}
