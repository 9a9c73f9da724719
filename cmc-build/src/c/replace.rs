//! Making a core's code ready for the model's functions to take the place of some of its own.

use std::path::{Path, PathBuf};

use super::sources::{Part, Sources};
use super::symbols::weaken;
use super::{Compiler, CoreObject};
use crate::manifest::{CCore, Define, Manifest, ReadyMade};
use crate::purity::{Uses, is_built_in};
use crate::{Error, Result, files};

/// The shipping code of a C core, or a variant of it.
#[derive(Clone, Copy)]
pub(super) struct Code<'a> {
    pub manifest: &'a Manifest,
    pub c: &'a CCore,
    /// With no bug planted.
    pub compiler: &'a Compiler,
    /// The macros that plant its bug.
    pub defines: &'a [Define],
    /// What `object` was joined from, unless that is the core's sources.
    pub ready_made: Option<&'a ReadyMade>,
    pub object: &'a Path,
}

impl Code<'_> {
    /// The object to check, in which every call of a replaced function goes through a symbol that
    /// yields to the model's. It has the product's own instructions wherever that is possible.
    pub fn replaceable(&self) -> Result<PathBuf> {
        let allowances = &self.compiler.allowances;
        if allowances.replace.is_empty() {
            return Ok(self.object.to_owned());
        }
        let is_all_compiled = self.ready_made.is_none() && self.c.archives.is_empty();
        let built_in = allowances.replace.iter().find(|name| is_built_in(name));
        if let Some(name) = built_in.filter(|_| !is_all_compiled) {
            return Err(refusal(
                name,
                "compilers expand it in place, or call another function for it",
            )
            .with_help(
                "leave out `objects` and `archives`, and the `sources` are compiled so that it \
                 is called",
            ));
        }
        let dir = self.object.with_file_name("replaced");
        let Some(ReadyMade { objects, .. }) = self.ready_made else {
            return self.compile(&dir);
        };
        let paths = objects.iter().map(|it| self.compiler.root.join(&**it));
        let uses = self.uses(paths)?;
        self.require_replaceable(
            &uses,
            "define it weak or in a file of its own, or compile its file with `gcc -g -fPIC` and \
             default visibility; or leave out `objects`, and have the `sources` compiled",
        )?;
        yielding(self.object, self.compiler, &dir)
    }

    /// Of some objects, and of the core's archives.
    fn uses(&self, objects: impl IntoIterator<Item = PathBuf>) -> Result<Uses> {
        let archives = self.compiler.archives.iter().cloned();
        Uses::read(&Vec::from_iter(objects.into_iter().chain(archives)))
    }

    fn compile(&self, dir: &Path) -> Result<PathBuf> {
        let uses = Uses::read(&[self.object.to_owned()])?;
        let names = &self.compiler.allowances.replace;
        if names
            .iter()
            .all(|name| uses.refers_to(name) && uses.only_imports(name))
        {
            return Ok(self.object.to_owned());
        }
        let compiler = keeping_calls(&self.compiler.planting(self.defines))?;
        let help = "only a function with external linkage that is not `inline` can be replaced";
        let sources = Sources::new(Part::Core, &self.c.sources, compiler.clone(), dir);
        let parts = sources
            .compile(self.manifest)
            .map_err(|error| error.with_help(help))?;
        self.require_replaceable(&self.uses(parts.paths.clone())?, help)?;
        let joined = CoreObject::join(parts, &compiler, dir)?;
        yielding(&joined.path, &compiler, dir)
    }

    fn require_replaceable(&self, uses: &Uses, help: &str) -> Result<()> {
        let names = &self.compiler.allowances.replace;
        for name in names {
            if let Some(reason) = uses.obstacle(name, names) {
                return Err(refusal(name, reason).with_help(help));
            }
            // A planted bug may take the last call away.
            if !uses.refers_to(name) && self.defines.is_empty() {
                let reason = "the core's machine code has no call of it";
                return Err(refusal(name, reason).with_help(
                    "check its spelling; a macro, or a function that was inlined, cannot \
                     be replaced",
                ));
            }
        }
        Ok(())
    }
}

/// Makes a copy of an object in `dir`, whose replaced functions yield to the model's.
pub(super) fn yielding(object: &Path, compiler: &Compiler, dir: &Path) -> Result<PathBuf> {
    let copy = dir.join("yielding.o");
    weaken(object, &copy, |name, is_defined| {
        is_defined && compiler.allowances.replaces(name)
    })?;
    Ok(copy)
}

/// The same compiler, set to assume nothing about the functions that are replaced.
pub(super) fn keeping_calls(compiler: &Compiler) -> Result<Compiler> {
    let names = &compiler.allowances.replace;
    if names.is_empty() {
        return Ok(compiler.clone());
    }
    let header = compiler.header_dir.join("cmc_replaced.h");
    files::write(
        &header,
        String::from_iter(names.iter().map(|it| format!("#pragma weak {it}\n"))),
    )?;
    let flags = [
        "-w",
        "-U_FORTIFY_SOURCE",
        "-include",
        &header.to_string_lossy(),
    ]
    .map(String::from);
    let not_built_in = names.iter().map(|name| format!("-fno-builtin-{name}"));
    Ok(compiler.with_flags(flags.into_iter().chain(not_built_in)))
}

fn refusal(name: &str, reason: &str) -> Error {
    Error::new(format!("cannot replace `{name}`: {reason}"))
}
