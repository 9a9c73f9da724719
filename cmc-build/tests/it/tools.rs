//! Compilers, for the tests.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

/// Runs a command that must succeed.
pub fn run(command: &mut Command) {
    let output = command.output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?}\n{said}");
}

/// A compiler given as words, set up as for a core.
pub fn compiler(words: &str) -> Command {
    let mut words = words.split_whitespace();
    let mut command = Command::new(words.next().unwrap());
    let include = Path::new(env!("CARGO_MANIFEST_DIR")).join("../cmc-sys/include");
    command.args(["-g", "-fPIC", "-w", "-I"]).arg(include);
    command.args(words);
    command
}

/// Whether this compiler and its C library are installed. In CI they must be.
pub fn is_installed(words: &str) -> bool {
    let probe = ["-fsyntax-only", "-include", "errno.h", "-xc", "/dev/null"];
    let output = compiler(words).args(probe).output();
    let installed = output.is_ok_and(|output| output.status.success());
    if !installed {
        assert!(std::env::var_os("CI").is_none(), "CI needs `{words}`");
        eprintln!("skipped: `{words}` does not work here; .ci/run lists what to install");
    }
    installed
}

/// Compiles a Rust file into an rlib in `dir`, where it also finds other crates.
pub fn rlib(source: &Path, flags: &str, dir: &Path) -> PathBuf {
    let mut rustc = Command::new("rustc");
    rustc.args(["--edition=2021", "--crate-type=rlib", "-Awarnings", "-L"]);
    rustc.arg(dir).arg("--out-dir").arg(dir).arg(source);
    run(rustc.args(flags.split_whitespace()));
    dir.join(format!("lib{}.rlib", source.file_stem().unwrap().display()))
}

/// A scratch folder, whose path has spaces and an accent.
pub struct Folder(pub TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::with_prefix("café au lait").unwrap())
    }

    pub fn file(&self, name: &str, text: impl AsRef<[u8]>) -> PathBuf {
        let path = self.0.path().join(name);
        fs::write(&path, text).unwrap();
        path
    }

    pub fn object(&self, cc: &str, name: &str, text: &str) -> PathBuf {
        let source = self.file(name, text);
        let object = source.with_extension("o");
        run(compiler(cc).arg("-c").arg(source).arg("-o").arg(&object));
        object
    }

    pub fn archive(&self, mode: &str, members: &[PathBuf]) -> PathBuf {
        let archive = self.0.path().join(format!("{mode}.a"));
        run(Command::new("ar").arg(mode).arg(&archive).args(members));
        archive
    }

    pub fn rlib(&self, name: &str, flags: &str, text: &str) -> PathBuf {
        rlib(&self.file(name, text), flags, self.0.path())
    }
}
