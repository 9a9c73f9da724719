//! The C compiler, and the runner as that compiler builds it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};

use crate::error::{At, Error};
use crate::files::{self, scratch};
use crate::process::run_tool;
use crate::runner::SHARED_SIZE;
use crate::task::DataModel;

const COMPILE_SECONDS: u64 = 600;

macro_rules! runner_files {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../c/", $name)))),*] };
}
const RUNNER: [(&str, &str); 15] = runner_files!(
    "runner/shared.h",
    "runner/runner.h",
    "runner/main.c",
    "runner/draws.c",
    "runner/guidance.c",
    "runner/heap.c",
    "runner/faults.c",
    "runner/frames.c",
    "audit/audit.h",
    "audit/objects.h",
    "audit/access.c",
    "audit/objects.c",
    "audit/order.c",
    "audit/pointers.c",
    "audit/run.c"
);

pub(super) struct Toolchain {
    /// The compiler and the arguments that came with it in `CC`.
    command: Vec<String>,
    is_clang: bool,
    /// Fills locals that are never written with a pattern, so that a run can be repeated. From gcc 12 on.
    fills_locals: bool,
    /// Changes with the compiler.
    pub fingerprint: String,
    building_runner: Mutex<()>,
}

impl Toolchain {
    pub fn find() -> Result<Self, Error> {
        let mut command = std::env::var("CC")
            .ok()
            .and_then(|cc| shlex::split(&cc))
            .filter(|words| !words.is_empty())
            .unwrap_or(vec!["cc".to_owned()]);
        let missing = |error| {
            Error::Build(format!(
                "the C compiler `{}`: {error} (on Debian, install build-essential)",
                command[0]
            ))
        };
        command[0] = which::which(&command[0])
            .map_err(missing)?
            .to_string_lossy()
            .into_owned();
        let ask = |arguments: &[&str]| {
            run_tool(
                Command::new(&command[0])
                    .args(&command[1..])
                    .args(arguments),
                COMPILE_SECONDS,
            )
        };
        let version = ask(&["--version"])?.1;
        let fills_locals = ask(&[
            "-ftrivial-auto-var-init=pattern",
            "-fsyntax-only",
            "-xc",
            "/dev/null",
        ])?
        .0
        .success();
        let fingerprint = files::sha256(format!("{command:?} {version}"));
        Ok(Self {
            command,
            is_clang: version.contains("clang"),
            fills_locals,
            fingerprint,
            building_runner: Mutex::new(()),
        })
    }

    pub fn compiler(&self, model: DataModel, folder: &Path) -> Command {
        let mut command = Command::new(&self.command[0]);
        // Fixed addresses make sites the same in every process. Tasks assume x86's signed char.
        command.args(&self.command[1..]).current_dir(folder).args([
            "-fno-pie",
            "-fsigned-char",
            "-pipe",
        ]);
        if model == DataModel::Ilp32 {
            // The x87 keeps more precision than a task's verdict allows for.
            command.args(["-m32", "-msse2", "-mfpmath=sse"]);
        }
        command
    }

    /// The flags for the search that the two compilers spell differently.
    pub fn search_flags(&self) -> Vec<&'static str> {
        let mut flags = vec![if self.is_clang {
            "-fsanitize=array-bounds"
        } else {
            "-fsanitize=bounds"
        }];
        flags.extend(
            self.fills_locals
                .then_some("-ftrivial-auto-var-init=pattern"),
        );
        flags
    }

    /// The audit's translation makes its own checks, and nests deeper than the law.
    pub fn audit_flags(&self) -> Vec<&'static str> {
        let mut flags = vec!["-fstack-clash-protection", "-fno-stack-protector"];
        flags.extend(self.is_clang.then_some("-fbracket-depth=10000"));
        flags
    }

    pub fn objcopy(&self, folder: &Path) -> Result<Command, Error> {
        let path = which::which("objcopy").map_err(|error| {
            Error::Build(format!("objcopy: {error} (on Debian, install binutils)"))
        })?;
        let mut command = Command::new(path);
        command.current_dir(folder);
        Ok(command)
    }

    /// Runs a tool. If it fails, the error is `failure` and the first lines that say why.
    pub fn run(&self, command: &mut Command, failure: &str) -> Result<(), Error> {
        let (status, printed) = run_tool(command, COMPILE_SECONDS)?;
        if status.success() {
            return Ok(());
        }
        let is_cause = |line: &&str| {
            ["error", "undefined", "cannot", "memory"]
                .iter()
                .any(|word| line.contains(word))
        };
        let causes: Vec<String> = printed
            .lines()
            .filter(is_cause)
            .take(3)
            .map(|line| line.trim().chars().take(300).collect())
            .collect();
        let mut why = if causes.is_empty() {
            format!(
                "{} ({status})",
                printed.lines().next().unwrap_or("no message")
            )
        } else {
            causes.join("; ")
        };
        if why.contains("cannot") && why.contains("asan") {
            why += " (install the sanitizer runtime: on Debian, gcc-multilib or libclang-rt-dev)";
        }
        Err(Error::Build(format!("{failure}: {why}")))
    }

    pub fn links(&self, model: DataModel) -> bool {
        scratch().is_ok_and(|folder| {
            files::write(
                &folder.path().join("probe.c"),
                b"#include <errno.h>\nint main(void) { return 0; }\n",
            )
            .is_ok()
                && self
                    .run(
                        self.compiler(model, folder.path())
                            .args(["-no-pie", "probe.c"]),
                        "",
                    )
                    .is_ok()
        })
    }

    /// The runner as one object, built on first use.
    pub fn runner(&self, model: DataModel, cache: &Path) -> Result<PathBuf, Error> {
        let key = files::sha256(format!(
            "{} {} {RUNNER:?}",
            self.fingerprint,
            env!("CARGO_PKG_VERSION")
        ));
        let object = std::path::absolute(cache.join(format!("runner-{model}-{}.o", &key[..16])))
            .at(cache)?;
        let _one_at_a_time = self
            .building_runner
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        if object.exists() {
            return Ok(object);
        }
        let folder = scratch()?;
        for (name, text) in RUNNER {
            files::write(&folder.path().join(name), text.as_bytes())?;
        }
        let compile = |arguments: &[&str]| {
            let mut compiler = self.compiler(model, folder.path());
            compiler.args([
                "-O2",
                "-fno-builtin",
                &format!("-DSHARED_SIZE={SHARED_SIZE}"),
            ]);
            self.run(compiler.args(arguments), "the runner does not compile")
        };
        compile(&["-fsanitize=address", "-c", "runner/frames.c"])?;
        let plain = RUNNER
            .iter()
            .map(|file| file.0)
            .filter(|name| name.ends_with(".c") && *name != "runner/frames.c");
        compile(
            &plain
                .chain(["frames.o", "-r", "-nostdlib", "-no-pie", "-o", "runner.o"])
                .collect::<Vec<_>>(),
        )?;
        let built = folder.path().join("runner.o");
        files::write(&object, &fs::read(&built).at(&built)?)?;
        Ok(object)
    }
}
