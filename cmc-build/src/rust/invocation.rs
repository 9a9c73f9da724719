//! The command with which Cargo would compile a core's crate, or a library that it needs.

use std::ffi::{OsStr, OsString};
use std::fmt::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::wrapper;
use crate::cache::{Inputs, Made, Step};
use crate::mirror::Mirror;
use crate::{Environment, Error, Result, depfile, files, tool};

/// Flags that take a value, and say only what is written, where, or how errors look.
const OUTPUT_FLAGS: [&str; 2] = ["--crate-type", "--out-dir"];
/// The same, for those with the value in the same word.
const JOINED_OUTPUT_FLAGS: [&str; 4] = [
    "--diagnostic-width=",
    "--emit=",
    "--error-format=",
    "--json=",
];

/// A command that the [`wrapper`] noted.
#[derive(Clone, Debug)]
pub(super) struct Invocation {
    folder: PathBuf,
    /// The program, and then its arguments.
    words: Vec<OsString>,
    environment: Environment,
}

/// One build of the core's crate.
pub(super) struct Compiled {
    pub rlib: PathBuf,
    pub made: Made,
    pub warnings: String,
}

impl Invocation {
    /// Reads the folder of one note.
    pub fn read(note: &Path) -> Result<Self> {
        let words = files::read(&note.join(wrapper::WORDS))?;
        let words = words.strip_suffix(b"\0").unwrap_or_default();
        let mut words = (words.split(|&byte| byte == 0)).map(|it| OsStr::from_bytes(it).to_owned());
        Ok(Self {
            folder: words.next().unwrap_or_default().into(),
            words: words.collect(),
            environment: Environment::parse(&files::read(&note.join(wrapper::VARIABLES))?),
        })
    }

    /// What follows each use of a flag, where Cargo writes the two as separate words.
    pub fn values<'a>(&'a self, flag: &'a str) -> impl Iterator<Item = &'a str> {
        let pairs = self.words.windows(2).filter(move |pair| pair[0] == flag);
        pairs.filter_map(|pair| pair[1].to_str())
    }

    pub fn crate_name(&self) -> &str {
        self.environment.get("CARGO_CRATE_NAME").unwrap_or_default()
    }

    /// `NAME@VERSION`.
    pub fn package(&self) -> String {
        let [name, version] = ["CARGO_PKG_NAME", "CARGO_PKG_VERSION"]
            .map(|it| self.environment.get(it).unwrap_or_default());
        format!("{name}@{version}")
    }

    /// The crate's name with Cargo's hash, which names its files.
    fn file_stem(&self) -> String {
        let extra = (self.values("-C")).find_map(|it| it.strip_prefix("extra-filename="));
        format!("{}{}", self.crate_name(), extra.unwrap_or_default())
    }

    /// Whether Cargo's own run of the command made a library.
    pub fn made(&self, library: &Path) -> bool {
        let stem = library.file_stem().unwrap_or_default().to_string_lossy();
        (stem.strip_prefix("lib"))
            .is_some_and(|it| it == self.file_stem() || it == self.crate_name())
    }

    /// The files that Cargo's own run of the command read.
    pub fn inputs(&self) -> Result<Vec<PathBuf>> {
        let out_dir = (self.folder).join(self.values("--out-dir").next().unwrap_or_default());
        let rules = files::read(&out_dir.join(self.file_stem() + ".d"))?;
        Ok(depfile::files(&rules, &self.folder))
    }

    /// The cfgs that hold in the crate.
    pub fn cfgs(&self) -> Result<Vec<String>> {
        let mut rustc = self.command(&["--print=cfg".to_owned()], &self.folder)?;
        let lines = tool::run(&mut rustc, "list the crate's cfgs")?;
        Ok((String::from_utf8_lossy(&lines).lines().map(str::to_owned)).collect())
    }

    /// The same command, reading its sources from a mirror. `rebuilt` has the libraries to take in
    /// place of Cargo's, each with the command that it stands for.
    pub fn in_mirror(&self, mirror: &Mirror, rebuilt: &[(&Self, PathBuf)]) -> Self {
        let mut moved = self.clone();
        moved.folder = mirror.locate(&self.folder);
        for (before, word) in self.words.iter().zip(&mut moved.words[1..]) {
            let library = word.to_str().and_then(|it| it.split_once('='));
            if let Some((name, old)) = library.filter(|_| before == "--extern") {
                if let Some((_, new)) = rebuilt.iter().find(|(it, _)| it.made(old.as_ref())) {
                    *word = super::joined(&format!("{name}="), new);
                }
            } else if word.as_bytes().ends_with(b".rs") {
                *word = mirror.locate(word.as_ref()).into();
            }
        }
        for folder in rebuilt.iter().flat_map(|(_, rlib)| rlib.parent()) {
            (moved.words).extend(["-L".into(), super::joined("dependency=", folder)]);
        }
        moved
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The crate's direct dependencies, under the names that it has for them.
    pub fn externs(&self) -> Vec<(String, PathBuf)> {
        let named = self.values("--extern").filter_map(|it| it.split_once('='));
        let linkable = |path: &str| match path.strip_suffix(".rmeta") {
            Some(stem) => self.folder.join(format!("{stem}.rlib")),
            None => self.folder.join(path),
        };
        named
            .map(|(name, path)| (name.to_owned(), linkable(path)))
            .collect()
    }

    /// The flags in which a crate that is linked with this one follows it.
    pub fn flags_for_dependents(&self) -> Vec<String> {
        let words = self.words.iter().filter_map(|word| word.to_str());
        let edition = words.filter(|word| word.starts_with("--edition="));
        let panic = self.values("-C").filter(|it| it.starts_with("panic="));
        (edition.map(str::to_owned))
            .chain(panic.map(|strategy| format!("-C{strategy}")))
            .chain(self.values("-L").map(|path| format!("-L{path}")))
            .collect()
    }

    /// Makes the rlib in `dir` with more `flags`, unless it is current. `dependencies` are the
    /// files that Cargo has built for it.
    pub fn compile(
        &self,
        flags: &[String],
        dependencies: &[PathBuf],
        dir: &Path,
    ) -> Result<Compiled> {
        let name = self.crate_name();
        let rlib = dir.join(format!("lib{name}.rlib"));
        let mut rustc = self.command(flags, dir)?;

        let mut recipe = format!("{:?} {:?}", rustc.get_program(), rustc.get_args());
        let is_jobserver = |name: &OsStr| tool::JOBSERVER_VARIABLES.iter().any(|it| name == *it);
        for variable in (self.environment.changes()).filter(|(name, _)| !is_jobserver(name)) {
            _ = write!(recipe, " {variable:?}");
        }
        for file in dependencies.iter().cloned().chain(self.native_libraries()) {
            recipe += &files::version(&file).unwrap_or_default();
        }
        let step = Step {
            recipe,
            surroundings: &|_| String::new(),
            output: &rlib,
        };
        let mut warnings = String::new();
        let made = step.run(|partial| {
            let output = tool::output(rustc.arg("--out-dir").arg(partial.with_file_name("")))?;
            if !output.status.success() {
                let goal = format!("build the library `{name}`");
                return Err(tool::failure(&rustc, &output, &goal));
            }
            warnings = String::from_utf8_lossy(&output.stderr).trim().to_owned();
            let rules = files::read(&partial.with_file_name(format!("{name}.d")))?;
            Ok(Inputs {
                files: depfile::files(&rules, &self.folder),
                variables: depfile::variables(&rules),
            })
        })?;
        Ok(Compiled {
            rlib,
            made,
            warnings,
        })
    }

    /// The command, changed to write an rlib and a list of its inputs.
    fn command(&self, flags: &[String], dir: &Path) -> Result<Command> {
        let mut words = self.words.iter();
        let program = words.next();
        let mut rustc = Command::new(program.ok_or_else(|| Error::new("Cargo ran no compiler"))?);
        while let Some(word) = words.next() {
            let text = word.to_string_lossy();
            if OUTPUT_FLAGS.contains(&&*text) {
                words.next();
            } else if text == "-C" {
                let option = words.next().cloned().unwrap_or_default();
                let text = option.to_string_lossy();
                match text.split_once('=').unwrap_or((&text, "")) {
                    // The crate's other types may ask for LTO, which an rlib cannot have.
                    ("extra-filename", _) | ("lto", "" | "fat" | "thin") => &mut rustc,
                    ("incremental", _) => rustc.arg(super::joined("-Cincremental=", dir)),
                    _ => rustc.arg("-C").arg(option),
                };
            } else if text == "--cap-lints" && flags.iter().any(|it| it.starts_with(&*text)) {
                // Cargo gives it to libraries, and `rustc` takes it only once.
                words.next();
            } else if !JOINED_OUTPUT_FLAGS.iter().any(|it| text.starts_with(it)) {
                rustc.arg(word);
            }
        }
        rustc
            .args(["--crate-type=rlib", "--emit=link,dep-info"])
            .args(flags);
        rustc.current_dir(&self.folder);
        rustc.env_clear().envs(self.environment.iter());
        // The jobserver ended with the Cargo that owned it.
        for name in tool::JOBSERVER_VARIABLES {
            rustc.env_remove(name);
        }
        Ok(rustc)
    }

    /// The archives that `rustc` may copy into the rlib, which it does not list as inputs.
    fn native_libraries(&self) -> Vec<PathBuf> {
        let paths = self.values("-L");
        let native = paths.filter(|path| !path.starts_with("dependency="));
        let folders = native.map(|path| path.split_once('=').map_or(path, |(_, folder)| folder));
        let mut files: Vec<_> = folders
            .flat_map(|folder| files::list(&self.folder.join(folder)))
            .collect();
        files.retain(|file| file.extension().is_some_and(|it| it == "a"));
        files
    }
}
