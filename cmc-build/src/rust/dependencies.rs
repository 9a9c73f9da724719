//! Having Cargo build all that a core's crate depends on, as it would for the product.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::Arc;

use super::invocation::Invocation;
use super::ledger::Ledger;
use super::messages::Messages;
use super::tree::Package;
use super::{Cargo, wrapper};
use crate::cache::Step;
use crate::{Error, Result, files, tool};

const WRAPPER_SOURCE: &str = include_str!("wrapper.rs");

/// As the last rustflags, these outrank the user's and the profile's, and leave the profile that
/// build scripts see as it is.
const TWIN: [&str; 3] = [
    "-Copt-level=0",
    "-Coverflow-checks=true",
    "-Cdebug-assertions=true",
];

/// What a core's dependencies are built for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Purpose {
    /// The purity scan alone, perhaps for a target that has no `std`.
    Scan,
    Search,
    Twin,
}

/// All that is needed to compile a core's crate.
#[derive(Debug)]
pub(super) struct Dependencies {
    pub core: Invocation,
    /// The commands for the libraries that Cargo had to compile in this run.
    pub compiled: Vec<Invocation>,
    /// Each library's crate name and rlib, nearest to the core first.
    pub libraries: Vec<(String, PathBuf)>,
    /// Every file that was built, with those of macros and build scripts.
    pub artifacts: Vec<PathBuf>,
    /// The files that path dependencies and their build scripts are made from.
    pub sources: BTreeSet<PathBuf>,
}

/// One run of Cargo, for the first of `packages`, which needs the others.
pub(super) struct Build<'a> {
    pub cargo: &'a Arc<Cargo>,
    pub packages: &'a [Package],
    pub purpose: Purpose,
    pub has_heap: bool,
}

impl Build<'_> {
    pub fn run(&self) -> Result<Dependencies> {
        let root = &self.cargo.target_dir;
        files::create_dir(root)?;
        let path = root.join("lock");
        let lock = File::create(&path).map_err(Error::io("create", &path))?;
        lock.lock().map_err(Error::io("lock", &path))?;

        // Cargo does not know what the wrapper adds, so builds that differ in that are kept apart.
        let added = format!(
            "{WRAPPER_SOURCE} {} {:?}",
            self.debug_info(),
            self.host_flags()?
        );
        let shared = root.join(&files::sha256(added)[..8]);
        let core = &self.packages[0].name;
        // Cargo has no command for a crate that it has already built for another core.
        for dir in [shared.clone(), shared.join("cores").join(core)] {
            if let Some(dependencies) = self.run_in(&dir)? {
                return Ok(dependencies);
            }
        }
        Err(
            Error::new(format!("the product's build has no library of `{core}`"))
                .with_help("a core's crate is a library, in this package or in `[dependencies]`"),
        )
    }

    fn run_in(&self, dir: &Path) -> Result<Option<Dependencies>> {
        let dir = match self.purpose {
            Purpose::Twin => self.twin_dir(dir)?,
            _ => dir.join("shipping"),
        };
        let [ledger_path, builds] = ["sources.json", "builds"].map(|name| dir.join(name));
        files::create_dir(&dir)?;
        let notes = tempfile::tempdir_in(&dir).map_err(Error::io("write in", &dir))?;
        let mut command = self.command(&builds, notes.path())?;

        let mut ledger = Ledger::open(&ledger_path, &self.cargo.workspace, &builds)?;
        // The build may be killed when some of it is done.
        ledger.save(&ledger_path, [])?;
        let output = tool::output(&mut command)?;
        let messages = Messages::read(&output.stdout, self.packages);
        let sources = messages.sources(&self.cargo.workspace, &builds);
        ledger.save(&ledger_path, &sources)?;

        let core = &self.packages[0];
        let notes = files::list(notes.path());
        let noted = notes.iter().map(|note| Invocation::read(note));
        let mut compiled = noted.collect::<Result<Vec<_>>>()?;
        let mut own = Vec::from_iter(compiled.extract_if(.., |it| it.package() == core.spec()));
        match (own.pop(), own.is_empty()) {
            (Some(core), true) => Ok(Some(Dependencies {
                core,
                compiled,
                libraries: messages.libraries(&builds.join(self.cargo.target()?)),
                artifacts: messages.files(),
                sources,
            })),
            (None, _) => match without_skipped(output) {
                Some(output) => {
                    let goal = format!("build what `{}` depends on", core.name);
                    Err(tool::failure(&command, &output, &goal))
                }
                None => Ok(None),
            },
            _ => Err(Error::new(format!(
                "the product's build has two packages `{}`, and either could be the core",
                core.spec()
            ))),
        }
    }

    fn command(&self, builds: &Path, notes: &Path) -> Result<Command> {
        let cargo = self.cargo;
        let mut command = cargo.command("build");
        command.args(["--keep-going", "--profile", &cargo.profile]);
        command.arg("--message-format=json-render-diagnostics");
        // Naming the target keeps the core's libraries apart from those of its build tools.
        command.args(["--target", cargo.target()?]);
        command.args(cargo.jobs.map(|jobs| format!("--jobs={jobs}")));
        command.arg("--target-dir").arg(builds);
        command.env("CARGO_BUILD_BUILD_DIR", builds);

        let mut rustflags = cargo.rustflags();
        rustflags.extend(TWIN.iter().filter(|_| self.purpose == Purpose::Twin));
        command.env("CARGO_ENCODED_RUSTFLAGS", rustflags.join("\x1f"));

        let specs: Vec<_> = self.packages.iter().map(Package::spec).collect();
        command.env("RUSTC_WRAPPER", self.wrapper()?);
        command.env(wrapper::CORE, &specs[0]);
        command.env(wrapper::NEEDED, specs.join(" "));
        command.env(wrapper::NOTES, notes);
        command.env(wrapper::HOST_FLAGS, self.host_flags()?.join("\x1f"));
        command.env(wrapper::DEBUG_INFO, self.debug_info());
        let inner = cargo.script.get("RUSTC_WRAPPER");
        command.envs(inner.map(|inner| (wrapper::INNER, inner)));
        command.envs((self.purpose != Purpose::Scan).then_some((wrapper::FOR_MODEL, "1")));
        Ok(command)
    }

    /// The engine compares heaps by their types, and only the crate that makes a trait object or
    /// a static describes what is in it.
    fn debug_info(&self) -> &'static str {
        match self.has_heap && self.purpose != Purpose::Scan {
            true => "2",
            false => "line-tables-only",
        }
    }

    /// Rustflags reach macros and build scripts only in a build that names no target.
    fn host_flags(&self) -> Result<Vec<&str>> {
        Ok(match self.cargo.script.names_target()? {
            true => Vec::new(),
            false => self.cargo.rustflags(),
        })
    }

    /// Compiles the wrapper, unless it is current.
    fn wrapper(&self) -> Result<PathBuf> {
        let Cargo {
            script, target_dir, ..
        } = &**self.cargo;
        let [source, program] = ["wrapper.rs", "wrapper"].map(|name| target_dir.join(name));
        files::write(&source, WRAPPER_SOURCE)?;
        let mut rustc = Command::new(script.require("RUSTC")?);
        rustc.args(["--edition=2024", "--cap-lints=allow", "-Cstrip=symbols"]);
        let linker = (script.get("RUSTC_LINKER")).filter(|_| !script.is_cross_compiling());
        rustc.args(linker.map(|linker| format!("-Clinker={linker}")));
        let step = Step {
            recipe: String::new(),
            surroundings: &|_| String::new(),
            output: &program,
        };
        step.run(|partial| {
            let rustc = rustc.arg(&source).arg("-o").arg(partial);
            tool::run(rustc, "compile a wrapper for `rustc`")?;
            Ok(vec![source.clone()].into())
        })?;
        Ok(program)
    }

    /// The twin has a folder of its own, since Cargo gives some libraries one name in every build.
    /// It starts with a copy of the macros and build scripts of the shipping build.
    fn twin_dir(&self, dir: &Path) -> Result<PathBuf> {
        let [shipping, twin] = ["shipping", "twin"].map(|name| dir.join(name));
        if !twin.exists() && shipping.exists() {
            let copy = tempfile::tempdir_in(dir).map_err(Error::io("write in", dir))?;
            let mut cp = Command::new("cp");
            cp.arg("-pPR").arg(shipping.join(".")).arg(copy.path());
            tool::run(&mut cp, "copy the core's build tools")?;
            _ = fs::remove_dir_all(copy.path().join("builds").join(self.cargo.target()?));
            fs::rename(copy.keep(), &twin).map_err(Error::io("create", &twin))?;
        }
        Ok(twin)
    }
}

/// The output of a build that failed, unless it did so only for the crates that were left out.
fn without_skipped(output: Output) -> Option<Output> {
    let said = String::from_utf8_lossy(&output.stderr);
    let skipped = format!("(exit status: {})", wrapper::SKIPPED);
    let mut lines = Vec::<&str>::new();
    for line in said.lines() {
        match line.ends_with(&skipped) {
            true => while lines.pop().is_some_and(|it| !it.starts_with("error: ")) {},
            false => lines.push(line),
        }
    }
    let was_killed = output.status.code().is_none();
    (was_killed || lines.iter().any(|line| line.starts_with("error"))).then(|| Output {
        status: output.status,
        stdout: Vec::new(),
        stderr: lines.join("\n").into(),
    })
}
