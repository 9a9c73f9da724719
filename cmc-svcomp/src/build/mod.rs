//! Compiles a law, and links it with the runner.

mod outside;
mod toolchain;

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use tempfile::TempDir;

pub use outside::Needs;

use crate::audit::{self, Translation};
use crate::error::{At, Error};
use crate::files::{self, scratch};
use crate::law::Law;
use crate::runner::Program;
use crate::source::{self, Source, instrument};
use crate::task::DataModel;
use toolchain::Toolchain;

/// The optimiser would remove the very behaviour that is looked for, and a builtin would replace a task's own function.
/// Tasks rely on what gcc 14 and clang 16 made errors, which `-w` does not silence.
const LANGUAGE: [&str; 13] = [
    "-std=gnu11",
    "-O0",
    "-w",
    "-fno-builtin",
    "-fgnu89-inline",
    "-fno-common",
    "-ffp-contract=off",
    "-Wno-implicit-function-declaration",
    "-Wno-implicit-int",
    "-Wno-incompatible-pointer-types",
    "-Wno-int-conversion",
    "-Wno-return-mismatch",
    "-Wno-return-type",
];
/// Narrower than `-fsanitize=undefined`, which reports more than a law claims.
const SANITIZERS: [&str; 7] = [
    "-fsanitize=address,signed-integer-overflow,integer-divide-by-zero",
    "-fsanitize-address-use-after-scope",
    "-fsanitize-coverage=trace-pc,trace-cmp",
    "-fstack-clash-protection",
    "-fno-stack-protector",
    "-fdata-sections",
    "-g1",
];
/// The runner stands in for these parts of the sanitizers' runtimes.
const REDIRECTED: [(&str, &str); 3] = [
    ("__asan_handle_no_return", "cmc_no_return"),
    ("__sanitizer_cov_", "cmc_cov_"),
    ("__ubsan_handle_", "cmc_ubsan_"),
];

/// Builds laws with the C compiler that `CC` names, or else `cc`. It can be shared between threads.
pub struct Builder {
    cache: PathBuf,
    toolchain: OnceLock<Result<Toolchain, String>>,
    has_32_bits: OnceLock<bool>,
}

/// A law after the preprocessor, in a scratch folder that lasts as long as this does.
pub(crate) struct Unit<'a> {
    builder: &'a Builder,
    toolchain: &'a Toolchain,
    law: &'a Law,
    scratch: TempDir,
    text: Vec<u8>,
}

impl Builder {
    /// A builder that keeps the objects that it compiles in `cache`. The folder is made when it is first needed.
    pub fn new(cache: PathBuf) -> Self {
        Self {
            cache,
            toolchain: OnceLock::new(),
            has_32_bits: OnceLock::new(),
        }
    }

    fn toolchain(&self) -> Result<&Toolchain, Error> {
        let found = self
            .toolchain
            .get_or_init(|| Toolchain::find().map_err(|error| error.to_string()));
        found
            .as_ref()
            .map_err(|message| Error::Build(message.clone()))
    }

    /// Whether ILP32 laws can be built.
    pub fn has_32_bits(&self) -> bool {
        *self.has_32_bits.get_or_init(|| {
            self.toolchain()
                .is_ok_and(|toolchain| toolchain.links(DataModel::Ilp32))
        })
    }

    /// Compiles a law without instrumentation, and says what it needs from outside. With `link`, it must also link.
    pub fn check(&self, law: &Law, link: bool) -> Result<Needs, Error> {
        let (toolchain, scratch) = (self.toolchain()?, scratch()?);
        let compiler = || toolchain.compiler(law.data_model, scratch.path());
        toolchain.run(
            compiler()
                .args(LANGUAGE)
                .args(["-DCMC_SV_RUNNER", "-c", "-o", "law.o"])
                .arg(&law.harness),
            "it does not compile",
        )?;
        let object = scratch.path().join("law.o");
        let needs = Needs::of(&fs::read(&object).at(&object)?)?;
        if link {
            needs.require_available()?;
            self.link(law, scratch.path(), &needs, &scratch.path().join("law"))?;
        }
        Ok(needs)
    }

    pub(crate) fn preprocess<'a>(&'a self, law: &'a Law) -> Result<Unit<'a>, Error> {
        let (toolchain, scratch) = (self.toolchain()?, scratch()?);
        let text = preprocessed(toolchain, law, scratch.path(), &[])?;
        Ok(Unit {
            builder: self,
            toolchain,
            law,
            scratch,
            text,
        })
    }

    /// Links `law.o` in `folder`. Its symbols become local, so that a task's own `read` or `time` stays its own,
    /// and its variables move to sections that the runner can put back between runs.
    fn link(&self, law: &Law, folder: &Path, needs: &Needs, program: &Path) -> Result<(), Error> {
        let toolchain = self.toolchain()?;
        let mut renames = vec!["main=cmc_law_main".to_owned()];
        renames.extend(
            needs
                .available
                .iter()
                .filter(|name| *name == "realloc")
                .map(|name| format!("{name}=cmc_{name}")),
        );
        for name in &needs.instrumentation {
            renames.extend(
                REDIRECTED.iter().find_map(|(from, to)| {
                    Some(format!("{name}={to}{}", name.strip_prefix(from)?))
                }),
            );
        }
        // There can be more variables than a command line has room for.
        let symbols = renames
            .iter()
            .map(|rename| format!("--redefine-sym={rename}\n"));
        let sections = needs
            .variable_sections
            .iter()
            .map(|rename| format!("--rename-section={rename:?}\n"));
        files::write(
            &folder.join("renames"),
            symbols.chain(sections).collect::<String>().as_bytes(),
        )?;
        let mut objcopy = toolchain.objcopy(folder)?;
        objcopy.args(["@renames", "-G", "cmc_law_main", "law.o"]);
        toolchain.run(&mut objcopy, "objcopy failed")?;

        let runner = toolchain.runner(law.data_model, &self.cache)?;
        let mut linker = toolchain.compiler(law.data_model, folder);
        linker
            .args(["-fsanitize=address", "-no-pie", "law.o"])
            .args([
                runner.as_os_str(),
                OsStr::new("-lm"),
                OsStr::new("-o"),
                program.as_os_str(),
            ]);
        toolchain.run(&mut linker, "it does not link")
    }
}

fn preprocessed(
    toolchain: &Toolchain,
    law: &Law,
    folder: &Path,
    flags: &[&str],
) -> Result<Vec<u8>, Error> {
    let mut compiler = toolchain.compiler(law.data_model, folder);
    compiler
        .args(LANGUAGE)
        .args(flags)
        .args([
            "-DCMC_SV_RUNNER",
            "-fno-working-directory",
            "-E",
            "-o",
            "plain.i",
        ])
        .arg(&law.harness);
    toolchain.run(&mut compiler, "it does not compile")?;
    files::read(&folder.join("plain.i"), 2 * source::MAX_BYTES)
}

impl Unit<'_> {
    /// The program that the search runs, and the constants in its text.
    pub fn for_search(&self) -> Result<(Program, Vec<String>), Error> {
        let source = Source::parse_preprocessed(&self.text).map_err(Error::Build)?;
        let build =
            |every_overflow| self.build(&instrument::for_search(&source, every_overflow), false);
        // An operation may stand where only a constant can, in a way that the instrumentation does not know.
        let program = if self.law.checks_shifts {
            build(true).or_else(|_| build(false))
        } else {
            build(false)
        }?;
        Ok((program, instrument::constants(&source)))
    }

    fn translate(&self) -> Result<Translation, String> {
        audit::translate(&self.text, self.law.data_model, self.law.checks_shifts)
    }

    /// The text that Eva analyses, or why it could prove a law that fails. Frama-C's own preprocessing would use
    /// other headers and macros, and obey annotations in the task's comments.
    pub fn for_eva(&self) -> Result<Vec<u8>, String> {
        if let Some(construct) = self.translate()?.beyond_eva {
            return Err(format!("it does not check {construct}"));
        }
        // The shim has a plainer form for Frama-C, and the task must not.
        let text = preprocessed(self.toolchain, self.law, self.scratch(), &["-D__FRAMAC__"])
            .map_err(|error| error.to_string())?;
        let task = files::read(&self.law.task_text(), source::MAX_BYTES)
            .map_err(|error| error.to_string())?;
        if String::from_utf8_lossy(&task).contains("__FRAMAC__") {
            return Err("the task has code for Frama-C alone".to_owned());
        }
        Ok(text)
    }

    /// The program that also sees whatever C leaves open, or why there can be none.
    pub fn for_audit(&self) -> Result<Program, String> {
        self.build(self.translate()?.code.as_bytes(), true)
            .map_err(|error| format!("in the audit, {error}"))
    }

    pub fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    fn build(&self, text: &[u8], is_audit: bool) -> Result<Program, Error> {
        let mut compiler = self.toolchain.compiler(self.law.data_model, self.scratch());
        compiler.args(LANGUAGE);
        if is_audit {
            compiler.args(self.toolchain.audit_flags());
        } else {
            compiler
                .args(SANITIZERS)
                .args(self.toolchain.search_flags());
            compiler.args(self.law.checks_shifts.then_some("-fsanitize=shift-base"));
        }

        // The key covers every header, as the text is preprocessed.
        let arguments: Vec<_> = compiler.get_args().collect();
        let key = files::sha256(format!(
            "{} {arguments:?} {}",
            self.toolchain.fingerprint,
            files::sha256(text)
        ));
        let role = if is_audit { "audit" } else { "search" };
        let cached = self
            .builder
            .cache
            .join(&self.law.name)
            .join(format!("{role}.cache"));
        let object_path = self.scratch().join("law.o");
        let object = match fs::read(&cached)
            .ok()
            .as_deref()
            .and_then(|old| old.strip_suffix(key.as_bytes()))
        {
            Some(object) => fs::write(&object_path, object)
                .map(|()| object.to_vec())
                .at(&object_path)?,
            None => {
                // The audit's translation has macros of its own.
                let file = if is_audit { "law.c" } else { "law.i" };
                files::write(&self.scratch().join(file), text)?;
                self.toolchain
                    .run(compiler.args(["-undef", "-c", file]), "it does not compile")?;
                let object = fs::read(&object_path).at(&object_path)?;
                files::write(&cached, &[&object, key.as_bytes()].concat())?;
                object
            }
        };
        let needs = Needs::of(&object)?;
        needs.require_available()?;
        let path = self.scratch().join(role);
        self.builder.link(self.law, self.scratch(), &needs, &path)?;
        Ok(Program {
            path,
            keeps_state: needs.keeps_state,
            uses_side_stack: needs.uses_side_stack(),
            calls_outside: needs.available,
        })
    }
}
