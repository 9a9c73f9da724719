//! Finding a core's compiler, and learning what it does beyond what its arguments say.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};

use crate::manifest::{CCore, Manifest};
use crate::{Environment, Error, Result, files, tool};

/// A compiler, with the flags that `cc` gives it in a build script.
pub(super) struct Toolchain {
    pub program: PathBuf,
    pub is_clang: bool,
    pub flags: Vec<String>,
}

impl Toolchain {
    pub fn find(
        manifest: &Manifest,
        c: &CCore,
        script: &Environment,
        root: &Path,
        out_dir: &Path,
    ) -> Result<Self> {
        let find = |name: &Path| which::which_in(name, script.get("PATH"), root);
        let install = "install one (`apt install build-essential`, or `dnf install gcc`), \
            or name another with `compiler` in the manifest or `CC` in the environment";
        let missing = |name: &Path| format!("cannot find the C compiler `{}`", name.display());

        let mut build = cc::Build::new();
        build.set_envs_snapshot(script.iter());
        build.out_dir(out_dir).cargo_warnings(false);
        // Only a real build script may give Cargo instructions.
        build.cargo_metadata(script.is_current());
        // `cc` adds `-Wall` or `-w`. This way it is always the first `-Wall`, which is dropped below.
        build.warnings(true).extra_warnings(false);
        if let Some(compiler) = &c.compiler {
            let name = Path::new(&**compiler);
            let error = |_| manifest.error(compiler.span(), missing(name));
            build.compiler(find(name).map_err(|it| error(it).with_help(install))?);
        }
        let tool = (build.try_get_compiler())
            .map_err(|cause| Error::new(format!("no C compiler: {cause}")).with_help(install))?;
        let program =
            find(tool.path()).map_err(|_| Error::new(missing(tool.path())).with_help(install))?;

        // A wrapper such as ccache is left out, so that no cache but ours decides what is current.
        let command = tool.to_command();
        let wrapped = usize::from(command.get_program() != tool.path());
        let flags = command.get_args().skip(wrapped);
        let mut flags: Vec<_> = flags.map(|it| it.to_string_lossy().into_owned()).collect();
        if let Some(added) = flags.iter().position(|flag| flag == "-Wall") {
            flags.remove(added);
        }
        Ok(Self {
            program,
            is_clang: tool.is_like_clang(),
            flags,
        })
    }
}

/// Leaves out the flags that ask for files beside the object, as a Makefile's `-MMD -MP` do.
/// They would change or divert the list of headers from which we tell that an object is current.
pub(super) fn without_side_outputs(flags: Vec<String>) -> Vec<String> {
    let mut flags = flags.into_iter();
    let mut kept = Vec::new();
    while let Some(flag) = flags.next() {
        match &*flag {
            "-MF" | "-MT" | "-MQ" | "-MJ" => drop(flags.next()),
            "-gsplit-dwarf" => {}
            // The purity scan finds a model's hooks by the symbols of its library.
            "-s" | "-Wl,-s" | "-Wl,--strip-all" => {}
            _ if flag.starts_with("-M") || flag.starts_with("-Wp,-M") => {}
            _ => kept.push(flag),
        }
    }
    kept
}

/// What a compiler says of itself as it preprocesses nothing. That shows what a wrapper script,
/// the environment, an `@file` or `-march=native` adds to its arguments.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Behaviour {
    /// Changes with the program, and with anything that it says.
    pub identity: String,
    /// Where it looks for headers.
    pub search_dirs: Vec<PathBuf>,
    /// A `#define` line for each macro.
    pub macros: String,
}

impl Behaviour {
    /// A compiler that fails here fails on the core too, where that is told better.
    pub fn of(mut compiler: Command, root: &Path) -> Result<Self> {
        let output = tool::output(compiler.args(["-w", "-v", "-dM", "-E", "-xc", "-"]))?;
        let said = String::from_utf8_lossy(&output.stderr);
        let macros = String::from_utf8_lossy(&output.stdout).into_owned();

        let lines = said.lines();
        let listed = (lines.skip_while(|line| !line.ends_with("search starts here:")))
            .take_while(|&line| line != "End of search list.")
            .filter_map(|line| line.strip_prefix(' '));
        // gcc hands an `@file` on under a new name each time.
        let words = said.split(' ').filter(|word| !word.starts_with('@'));
        let words: Vec<_> = words.collect();
        let version = files::version(Path::new(compiler.get_program()))?;
        Ok(Self {
            identity: files::sha256(format!("{version} {words:?} {macros}")),
            search_dirs: listed.map(|folder| root.join(folder)).collect(),
            macros,
        })
    }
}
