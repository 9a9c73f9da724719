//! Builds C programs against the library, and reads what they print.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

const SCRATCH: &str = env!("CARGO_TARGET_TMPDIR");

/// The warnings that `cmc.h` promises not to cause.
pub const STRICT: &str = "-std=c11 -Wall -Wextra -Werror -Wshadow -Wstrict-prototypes \
                          -Wmissing-prototypes -Wno-missing-field-initializers";

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Cargo builds no static library for a test, so the test asks for it. Asking for the tests
/// too keeps the features as they were, so that the engine is not compiled again.
static LIBRARY: LazyLock<PathBuf> = LazyLock::new(|| {
    let target = Path::new(SCRATCH).parent().unwrap();
    let (profile, folder) = if cfg!(debug_assertions) {
        ("dev", "debug")
    } else {
        ("release", "release")
    };
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args([
        "build",
        "--workspace",
        "--lib",
        "--tests",
        "--profile",
        profile,
        "--target-dir",
    ]);
    finish(cargo.arg(target)).exits(0);
    target.join(folder).join("libcmc.a")
});

#[derive(Clone)]
pub struct Program(PathBuf);

impl Program {
    /// A file of `tests/c`, built with strict warnings.
    pub fn fixture(name: &str, flags: &str) -> Self {
        let source = repository().join(format!("libcmc/tests/c/{name}.c"));
        Self::build(
            &format!("{name}{flags}"),
            &[source],
            &format!("{STRICT} {flags}"),
        )
    }

    /// A model of the conformance suite, with one of its planted bugs or, for 0, none.
    pub fn conformance(model: &str, bug: &str) -> Self {
        let folder = repository().join("tests/conformance").join(model);
        let sources = ["core.c", "model.c"].map(|file| folder.join(file));
        Self::build(
            &format!("{model}-{bug}"),
            &sources,
            &format!("-O2 -DBUG={bug}"),
        )
    }

    /// Builds each program once, however many tests want it.
    pub fn build(name: &str, sources: &[PathBuf], flags: &str) -> Self {
        static BUILT: Mutex<BTreeMap<String, Arc<OnceLock<Program>>>> = Mutex::new(BTreeMap::new());
        let slot = BUILT
            .lock()
            .unwrap()
            .entry(name.into())
            .or_default()
            .clone();
        let program = slot.get_or_init(|| {
            let path = Path::new(SCRATCH).join(format!("libcmc-{name}"));
            let mut cc = Command::new("cc");
            cc.args(flags.split_whitespace());
            cc.arg("-I").arg(repository().join("cmc-sys/include"));
            // Copying the library's debug information would take most of the tests' time.
            cc.args((!flags.contains(" -g")).then_some("-s"));
            cc.args(sources).arg(&*LIBRARY).arg("-o").arg(&path);
            finish(&mut cc).exits(0);
            Self(path)
        });
        program.clone()
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn run(&self, args: &str) -> Finished {
        self.run_in(Path::new(SCRATCH), args)
    }

    pub fn run_in(&self, folder: &Path, args: &str) -> Finished {
        finish(
            Command::new(&self.0)
                .args(args.split_whitespace())
                .current_dir(folder),
        )
    }
}

pub fn finish(command: &mut Command) -> Finished {
    let output = command.output().unwrap();
    Finished {
        command: format!("{command:?}"),
        status: output.status.code(),
        stdout: String::from_utf8_lossy(&output.stdout).into(),
        stderr: String::from_utf8_lossy(&output.stderr).into(),
    }
}

pub struct Finished {
    command: String,
    /// `None` if a signal ended it.
    status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl fmt::Display for Finished {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self {
            command,
            status,
            stdout,
            stderr,
        } = self;
        write!(f, "{command}\nexited with {status:?}\n{stdout}{stderr}")
    }
}

impl Finished {
    /// The value for a column of `expected.tsv`, read as scripts written for libcmc read it.
    pub fn value(&self, column: &str) -> Option<String> {
        let pattern = match column {
            "exit" => return self.status.map(|status| status.to_string()),
            "property" => r"^Error: .* (\S+) is violated\.$",
            "generated" => r"^(\d+) states generated, ",
            "distinct" => r"^\d+ states generated, (\d+) distinct states found",
            "depth" => r"^The depth of the complete state graph search is (\d+)\.",
            "trace_len" => r"^State (\d+):",
            _ => panic!("no column {column}"),
        };
        let pattern = regex_lite::Regex::new(pattern).unwrap();
        let mut found = self
            .stdout
            .lines()
            .filter_map(|line| pattern.captures(line));
        found.next_back().map(|captures| captures[1].into())
    }

    #[track_caller]
    pub fn has(&self, column: &str, value: impl ToString) -> &Self {
        assert_eq!(
            self.value(column),
            Some(value.to_string()),
            "{column} of {self}"
        );
        self
    }

    #[track_caller]
    pub fn exits(&self, status: i32) -> &Self {
        self.has("exit", status)
    }

    #[track_caller]
    pub fn passes(&self, generated: u64, distinct: u64, depth: u32) -> &Self {
        self.exits(0).has("generated", generated);
        self.has("distinct", distinct).has("depth", depth)
    }

    #[track_caller]
    pub fn violates(&self, property: &str, trace_len: usize) -> &Self {
        self.exits(1).has("property", property);
        self.has("trace_len", trace_len)
    }

    /// Requires the text on either stream.
    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        let found = self.stdout.contains(text) || self.stderr.contains(text);
        assert!(found, "no {text:?} from {self}");
        self
    }

    /// The line after a violation's heading.
    pub fn why(&self) -> &str {
        let mut lines = self
            .stdout
            .lines()
            .skip_while(|line| !line.ends_with("is violated."));
        lines.nth(1).unwrap_or_default()
    }

    /// The output without the line that gives the time taken.
    pub fn repeatable(&self) -> Vec<&str> {
        self.stdout
            .lines()
            .filter(|line| !line.starts_with("Finished in"))
            .collect()
    }
}
