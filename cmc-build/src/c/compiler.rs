//! A core's compiler and flags, and compiling one file with them.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};

use super::headers;
use super::toolchain::{Behaviour, Toolchain, without_side_outputs};
use crate::cache::{Made, Step};
use crate::manifest::{Allowances, CCore, Core, Define, Manifest, ManifestPath};
use crate::mirror::Mirror;
use crate::{Environment, Error, Result, depfile, files, tool};

/// Flags that can suit a core, and under which no model can be linked and loaded.
const NEVER_FOR_MODELS: [&str; 5] = [
    "-fwhole-program",
    "-nodefaultlibs",
    "-nostdlib",
    "-static",
    "-static-pie",
];

/// A compiler with all the flags of one core. It runs in the package's folder.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Compiler {
    pub(super) root: PathBuf,
    pub(super) header_dir: PathBuf,
    pub(super) program: PathBuf,
    pub(super) is_clang: bool,
    /// What the manifest allows the core.
    pub(super) allowances: Allowances,
    /// The static libraries that are joined to each build of the core.
    pub(super) archives: Vec<PathBuf>,
    flags: Vec<String>,
    /// Where the manifest's `core-cflags` are among them.
    core_only: Range<usize>,
    behaviour: Behaviour,
    /// What `[env]` in Cargo's configuration adds to this process's environment.
    #[serde(skip)]
    pub(crate) variables: Vec<(OsString, OsString)>,
    #[serde(skip)]
    warnings: Arc<Mutex<Vec<String>>>,
}

impl Compiler {
    /// Chooses the compiler and flags for a core, as a build script with the environment `script`
    /// would, and writes `cmc.h` under the absolute `out_dir`.
    ///
    /// Objects do not depend on where the package or `out_dir` is. They always have debug
    /// information, which findings and traces are told with.
    pub fn for_core(
        manifest: &Manifest,
        core: &Core,
        c: &CCore,
        script: &Environment,
        out_dir: &Path,
    ) -> Result<Self> {
        let root = manifest.root();
        let root = root.canonicalize().map_err(Error::io("open", root))?;
        let header_dir = out_dir.join("include");
        files::write(&header_dir.join("cmc.h"), cmc_sys::HEADER)?;
        let toolchain = Toolchain::find(manifest, c, script, &root, out_dir)?;
        let mut flags = toolchain.flags;

        // `CFLAGS` must not be able to plant a bug.
        let defines = manifest.bugs_of(core).flat_map(|bug| &bug.defines);
        let planted: BTreeSet<_> = defines.map(Define::name).collect();
        flags.extend(planted.iter().map(|name| format!("-U{name}")));

        flags.push(format!("-I{}", header_dir.display()));
        for folder in &c.include {
            manifest.existing(folder)?;
            flags.push(format!("-I{folder}"));
        }
        flags.extend(c.cflags.iter().cloned());
        let mut flags = without_side_outputs(flags);
        let shared = flags.len();
        flags.extend(without_side_outputs(c.core_cflags.clone()));
        let core_only = shared..flags.len();
        flags.extend(c.defines.iter().map(|define| format!("-D{define}")));
        flags.extend(core.msg_max.map(|bytes| format!("-DCMC_MSG_MAX={bytes}")));
        flags.extend(core.out_max.map(|count| format!("-DCMC_OUT_MAX={count}")));
        // Link-time optimisation would ship other machine code than was checked.
        flags.extend(["-g", "-fno-lto"].map(String::from));
        flags.push(format!("-ffile-prefix-map={}=.", root.display()));
        flags.push(format!("-ffile-prefix-map={}=/cmc", header_dir.display()));

        let mut compiler = Self {
            root,
            header_dir,
            program: toolchain.program,
            is_clang: toolchain.is_clang,
            allowances: core.allowances.clone(),
            archives: Vec::new(),
            flags,
            core_only,
            variables: script.configured(),
            behaviour: Behaviour::default(),
            warnings: Arc::default(),
        };
        compiler.behaviour = Behaviour::of(compiler.command(), &compiler.root)?;
        let archives = c.archives.iter().map(|it| compiler.find(manifest, it));
        compiler.archives = archives.collect::<Result<_>>()?;
        Ok(compiler)
    }

    /// A bare name is looked for in the compiler's own folders, where a distribution installs it.
    fn find(&self, manifest: &Manifest, archive: &ManifestPath) -> Result<PathBuf> {
        if archive.contains('/') || archive.ends_with(".a") {
            manifest.existing(archive)?;
            return Ok(self.root.join(&**archive));
        }
        let file = format!("lib{archive}.a");
        let path = PathBuf::from(self.ask(&format!("-print-file-name={file}"))?);
        if !path.is_absolute() {
            let message = format!("the compiler cannot find `{file}`");
            return Err(manifest
                .error(archive.span(), message)
                .with_help("install the library's development package, or give the file's path"));
        }
        Ok(path)
    }

    /// The compiler with its flags, and no input or output.
    pub(crate) fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.envs(self.variables.iter().cloned());
        // The compiler takes the folder for its debug information from `PWD`.
        command.current_dir(&self.root).env("PWD", &self.root);
        command.env("LC_ALL", "C").args(&self.flags);
        command
    }

    /// Whether it was chosen for this very package and `out_dir`, and still behaves as it did.
    pub(crate) fn is_current(&self, manifest: &Manifest, out_dir: &Path) -> bool {
        let same = |now: Behaviour| now.identity == self.behaviour.identity;
        (manifest.root().canonicalize()).is_ok_and(|root| root == self.root)
            && self.header_dir.starts_with(out_dir)
            && Behaviour::of(self.command(), &self.root).is_ok_and(same)
    }

    /// A `#define` line for each macro that a source starts with.
    pub(crate) fn macros(&self) -> &str {
        &self.behaviour.macros
    }

    /// What the compiler has warned of since the last call.
    pub(crate) fn take_warnings(&self) -> Vec<String> {
        let mut warnings = self.warnings.lock().unwrap_or_else(|it| it.into_inner());
        std::mem::take(&mut warnings)
    }

    /// The same compiler, with more flags after its own.
    #[must_use]
    pub(super) fn with_flags<S: Into<String>>(&self, flags: impl IntoIterator<Item = S>) -> Self {
        let mut compiler = self.clone();
        compiler.flags.extend(flags.into_iter().map(Into::into));
        compiler
    }

    /// The same compiler, without the flags that are for the core alone.
    #[must_use]
    pub(super) fn for_model(&self) -> Self {
        let mut compiler = self.clone();
        compiler
            .flags
            .drain(std::mem::take(&mut compiler.core_only));
        (compiler.flags).retain(|flag| !NEVER_FOR_MODELS.contains(&&**flag));
        compiler
    }

    /// The same compiler, with more folders to search for headers.
    #[must_use]
    pub(super) fn with_include(&self, folders: &[ManifestPath]) -> Self {
        let mut compiler = self.with_flags(folders.iter().map(|folder| format!("-I{folder}")));
        let folders = folders.iter().map(|folder| self.root.join(&**folder));
        compiler.behaviour.search_dirs.extend(folders);
        compiler
    }

    /// The same compiler, with a bug's macros in place of any of the same name.
    #[must_use]
    pub(super) fn planting(&self, defines: &[Define]) -> Self {
        let flags = |define: &Define| [format!("-U{}", define.name()), format!("-D{define}")];
        self.with_flags(defines.iter().flat_map(flags))
    }

    /// The same compiler, reading its files from a mirror. It warns of nothing, and counts the
    /// columns of its errors in characters.
    #[must_use]
    pub(super) fn in_mirror(&self, mirror: &Mirror) -> Self {
        let mut compiler = self.with_flags(["-w", "-ftabstop=1"]);
        compiler.root = mirror.locate(&self.root);
        for flag in &mut compiler.flags {
            let (option, path) = flag.split_at(flag.find('/').unwrap_or_default());
            if ["", "-I", "-iquote", "-include"].contains(&option) && path.starts_with('/') {
                *flag = format!("{option}{}", mirror.locate(path.as_ref()).display());
            }
        }
        compiler.with_flags([format!("-ffile-prefix-map={}=.", compiler.root.display())])
    }

    /// Compiles one file, unless `object` is what that would give.
    pub(super) fn compile(&self, source: &Path, object: &Path) -> Result<Made> {
        self.derive(source, "", object, |command, partial| {
            self.compile_with(command(), source, partial)
        })
    }

    /// As `compile`, but first asks `known` for the object of the file's preprocessed text.
    pub(super) fn compile_unless_known<'a>(
        &self,
        source: &Path,
        object: &Path,
        known: impl FnOnce(&[u8]) -> Option<&'a Vec<u8>>,
    ) -> Result<Made> {
        self.derive(source, "", object, |command, partial| {
            let text = preprocess_with(command(), "-E", source);
            match text.ok().and_then(|text| known(&text)) {
                Some(object) => files::write(partial, object).map(|()| None),
                None => self.compile_with(command(), source, partial),
            }
        })
    }

    pub(super) fn preprocess(&self, source: &Path) -> Result<Vec<u8>> {
        preprocess_with(self.command(), "-E", source)
    }

    /// Calls `make` with the path to write, unless `output` is what that would give for `source`.
    ///
    /// `make` is also given commands for the compiler, which note the headers that they read.
    /// It returns any input that they do not note. `recipe` stands for all else that decides the output.
    pub(super) fn derive(
        &self,
        source: &Path,
        recipe: &str,
        output: &Path,
        make: impl FnOnce(&dyn Fn() -> Command, &Path) -> Result<Option<PathBuf>>,
    ) -> Result<Made> {
        let search_dirs = &self.behaviour.search_dirs;
        let step = Step {
            recipe: format!("{} {source:?} {recipe}", self.recipe(&self.command())),
            surroundings: &|sources| headers::rivals(&self.root, search_dirs, sources),
            output,
        };
        step.run(|partial| {
            let rules = partial.with_added_extension("d");
            let command = || {
                let mut command = self.command();
                command.args(["-MD", "-MT", "object", "-MF"]).arg(&rules);
                command
            };
            let unlisted = make(&command, partial)?;
            let mut inputs = self.inputs(source, &files::read(&rules)?)?;
            inputs.extend(unlisted);
            Ok(inputs.into())
        })
    }

    /// Links files, unless `output` is what that would give. `flags` come after the files.
    pub(super) fn link(
        &self,
        objects: &[PathBuf],
        flags: &[String],
        output: &Path,
        goal: &str,
    ) -> Result<Made> {
        let mut command = self.command();
        command
            .args(["-w", "-x", "none", "-Wl,--whole-archive"])
            .args(objects);
        command.arg("-Wl,--no-whole-archive").args(flags);
        let step = Step {
            recipe: self.recipe(&command),
            surroundings: &|_| String::new(),
            output,
        };
        step.run(|partial| {
            self.run(&mut command, goal, partial)?;
            Ok(objects.to_vec().into())
        })
    }

    /// A source file and the headers that it includes, the system's aside.
    pub(super) fn included_by(&self, source: &Path) -> Result<Vec<PathBuf>> {
        let mut command = self.command();
        command.args(["-MT", "object"]);
        self.inputs(source, &preprocess_with(command, "-MM", source)?)
    }

    /// The answer to a flag such as `-print-file-name=libasan.so`.
    pub(super) fn ask(&self, flag: &str) -> Result<String> {
        let answer = tool::run(self.command().args(["-w", flag]), "query the compiler")?;
        Ok(String::from_utf8_lossy(&answer).trim().to_owned())
    }

    fn inputs(&self, source: &Path, rules: &[u8]) -> Result<Vec<PathBuf>> {
        let mut inputs = depfile::files(rules, &self.root);
        if !inputs.iter().any(|it| it.file_name() == source.file_name()) {
            let (program, source) = (self.program.display(), source.display());
            let message = format!("`{program}` did not list the headers of `{source}`");
            return Err(Error::new(message).with_help("remove any `-M` flag that is added to it"));
        }
        // No list has the files that flags name, as in `@flags`, `-include-pch a` or `-specs=a`.
        let named = self.flags.iter().map(|flag| {
            let value = flag.split_once('=').filter(|_| flag.starts_with('-'));
            let path = value.map_or(flag.trim_start_matches('@'), |(_, value)| value);
            self.root.join(path)
        });
        inputs.extend(named.filter(|path| path.is_file()));
        Ok(inputs)
    }

    /// The precompiled header that gcc reads for a source. It lists neither that file nor the
    /// headers that it stands for.
    fn precompiled_header(&self, source: &Path) -> Option<PathBuf> {
        if self.is_clang {
            return None;
        }
        let mut command = self.command();
        command.arg("-fpch-preprocess");
        let text = preprocess_with(command, "-E", source).ok()?;
        let text = String::from_utf8_lossy(&text);
        let (_, rest) = text.split_once("#pragma GCC pch_preprocess \"")?;
        Some(self.root.join(rest.lines().next()?.strip_suffix('"')?))
    }

    /// What the environment changes is part of the identity.
    fn recipe(&self, command: &Command) -> String {
        let (folder, program) = (&self.root, &self.program);
        let (identity, arguments) = (&self.behaviour.identity, command.get_args());
        format!("{identity} {folder:?} {program:?} {arguments:?}")
    }

    /// Returns the precompiled header that was read, if any.
    fn compile_with(
        &self,
        mut command: Command,
        source: &Path,
        object: &Path,
    ) -> Result<Option<PathBuf>> {
        let goal = format!("compile `{}`", source.display());
        self.run(command.arg("-c").arg(as_operand(source)), &goal, object)?;
        Ok(self.precompiled_header(source))
    }

    fn run(&self, command: &mut Command, goal: &str, made: &Path) -> Result<()> {
        let output = tool::output(command.arg("-o").arg(made))?;
        if !output.status.success() {
            return Err(self.point_at_cause(tool::failure(command, &output, goal), &output));
        }
        if !made.metadata().is_ok_and(|file| file.len() > 0) {
            let program = self.program.display();
            return Err(
                Error::new(format!("could not {goal}: `{program}` wrote no output")).with_help(
                    "check that `compiler` or `CC` names a C compiler, and for a full disk",
                ),
            );
        }
        let said = String::from_utf8_lossy(&output.stderr)
            .trim_end()
            .to_owned();
        let mut warnings = self.warnings.lock().unwrap_or_else(|it| it.into_inner());
        if !said.is_empty() && !warnings.contains(&said) {
            warnings.push(said);
        }
        Ok(())
    }

    /// Adds the line of the compiler's first error.
    fn point_at_cause(&self, error: Error, output: &Output) -> Error {
        let locate = |line: &str| {
            let (place, _) = line
                .split_once(": error: ")
                .or(line.split_once(": fatal error: "))?;
            let (file, line) = place.rsplit_once(':')?.0.rsplit_once(':')?;
            let text = std::fs::read_to_string(self.root.join(file)).ok()?;
            let before = line.parse::<usize>().ok()?.checked_sub(1)?;
            let start: usize = text.split_inclusive('\n').take(before).map(str::len).sum();
            let code = text[start..].lines().next()?.trim_end();
            let span = start + code.len() - code.trim_start().len()..start + code.len();
            Some(error.clone().at(Path::new(file), &text, span))
        };
        let located = String::from_utf8_lossy(&output.stderr)
            .lines()
            .find_map(locate);
        let help = "fix the C; header folders go in `include`, and macros in `defines`";
        located
            .map(|located| located.with_help(help))
            .unwrap_or(error)
    }
}

/// Keeps a file's name from being read as a flag.
fn as_operand(source: &Path) -> PathBuf {
    if source.to_string_lossy().starts_with(['-', '@']) {
        Path::new(".").join(source)
    } else {
        source.to_owned()
    }
}

fn preprocess_with(mut command: Command, mode: &str, source: &Path) -> Result<Vec<u8>> {
    let goal = format!("preprocess `{}`", source.display());
    tool::run(command.arg(mode).arg(as_operand(source)), &goal)
}
