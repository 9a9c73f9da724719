//! Compiling a model's file, with one build of its core, into a shared library.

use std::path::Path;
use std::process::Command;

use object::{Object, ObjectSymbol};

use super::{Rlibs, joined};
use crate::cache::{Inputs, Step};
use crate::manifest::Allowances;
use crate::purity::require_replacements;
use crate::{Error, Library, Parts, Result, depfile, files, tool};

/// The name of the library's file.
pub(super) const LIBRARY: &str = "libcmc_model.so";

/// A model, and how to compile it.
pub(super) struct Model<'a> {
    /// The package's folder.
    pub root: &'a Path,
    /// The model's file, as the manifest names it.
    pub source: &'a str,
    /// Values for `--cfg`.
    pub cfgs: Vec<String>,
    pub opt_level: u8,
    /// More flags for `rustc`.
    pub flags: &'a [&'a str],
    pub allowances: &'a Allowances,
}

impl Model<'_> {
    /// Makes the library in `dir`, unless it is current.
    pub fn link(&self, rlibs: &Rlibs, dir: &Path) -> Result<Library> {
        let [path, shim, header] = [LIBRARY, "shim.c", "cmc.h"].map(|name| dir.join(name));
        files::write(&shim, cmc_sys::SHIM)?;
        files::write(&header, cmc_sys::HEADER)?;

        let mut rustc = self.command(rlibs)?;
        // The linker's driver compiles the shim. `rustc` exports only what Rust defines, so
        // `models!` defines the shim's table, and `-fcommon` has the shim's definition yield.
        rustc.arg("-Clink-args=-Wl,-Bsymbolic -fPIC -fcommon -w");
        rustc.arg(joined("-Clink-arg=", &shim));
        if self.allowances.heap {
            // The engine compares heaps by their types.
            rustc.args(["-Cdebuginfo=2", "-Cstrip=none", "-Csplit-debuginfo=off"]);
        } else {
            // The purity scan points at the model's lines, and finds the hooks by their symbols.
            rustc.args(["-Cdebuginfo=line-tables-only", "-Cstrip=debuginfo"]);
            // This undoes a `-s` in the rustflags.
            rustc.arg("-Clink-arg=-Wl,--strip-debug");
        }

        let step = Step {
            recipe: format!("{rustc:?}"),
            surroundings: &|_| String::new(),
            output: &path,
        };
        step.run(|partial| {
            rustc.arg("--out-dir").arg(partial.with_file_name(""));
            let mut inputs = self.compile(&mut rustc)?;
            inputs.files.extend(rlibs.paths());
            inputs.files.extend([shim, header]);
            self.require_main(partial)?;
            Ok(inputs)
        })?;
        let model = vec![dir.join("cmc_model.o")];
        let how = "it must be `extern \"C\"` and `#[unsafe(no_mangle)]`";
        require_replacements(&model, self.allowances, how)?;
        Ok(Library {
            path,
            env: Vec::new(),
            parts: Parts {
                core: rlibs.paths(),
                model,
                target_libdir: Some(rlibs.target_libdir()?),
            },
            allowances: self.allowances.clone(),
        })
    }

    fn command(&self, rlibs: &Rlibs) -> Result<Command> {
        let mut rustc = rlibs.rustc()?;
        rustc.current_dir(self.root).arg(Path::new(self.source));
        rustc.args(["--crate-name=cmc_model", "--crate-type=cdylib"]);
        rustc.args(&rlibs.flags).args(self.flags);
        // `cargo clippy` and `cargo test` lint the file, and know its features and test code.
        rustc.args(["--cap-lints=allow", "--color=never"]);
        // A property that overflows is a mistake in the model, and must not pass.
        rustc.args(["-Coverflow-checks=on", "-Cdebug-assertions=off"]);
        // The purity scan reads the model as one object.
        rustc.arg("-Ccodegen-units=1");
        rustc.arg(format!("-Copt-level={}", self.opt_level));
        rustc.args(self.cfgs.iter().map(|cfg| format!("--cfg={cfg}")));
        let (own, indirect) = rlibs.libraries.split_at(1);
        let crates = [own, &rlibs.externs, indirect].concat();
        for (index, (name, rlib)) in crates.iter().enumerate() {
            // Of two versions of a crate, the model gets the one that is nearer to the core.
            if crates[..index].iter().all(|(other, _)| other != name) {
                rustc.arg(joined(&format!("--extern={name}="), rlib));
            }
        }
        rustc.env("CARGO_MANIFEST_DIR", self.root);
        // With these, `export!` in a model gets as far as saying that it does not belong there.
        rustc.envs([
            ("CMC_COMPILING_MODEL", "1"),
            ("CARGO_CRATE_NAME", "cmc_model"),
            ("CARGO_PKG_VERSION_MAJOR", "0"),
            ("CARGO_PKG_VERSION_MINOR", "0"),
        ]);
        Ok(rustc)
    }

    fn require_main(&self, library: &Path) -> Result<()> {
        let bytes = files::read(library)?;
        let is_main =
            |symbol: object::Symbol| symbol.is_definition() && symbol.name() == Ok("main");
        if object::File::parse(&*bytes).is_ok_and(|file| file.dynamic_symbols().any(is_main)) {
            return Ok(());
        }
        Err(Error::new(format!("`{}` names no model", self.source))
            .with_help("list the functions that return its models: `cmc_core::models!(my_model);`"))
    }

    fn compile(&self, rustc: &mut Command) -> Result<Inputs> {
        rustc.arg("--emit=link,obj,dep-info=-");
        let rules = tool::run(rustc, &format!("compile the model `{}`", self.source))?;
        Ok(Inputs {
            files: depfile::files(&rules, self.root),
            variables: depfile::variables(&rules),
        })
    }
}
