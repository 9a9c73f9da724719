//! The one object file that holds a C core.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::sources::{Objects, Part, Sources};
use super::{Compiler, ready_made};
use crate::manifest::{CCore, Manifest};
use crate::{Result, files};

/// A core, compiled.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CoreObject {
    /// The object file.
    pub path: PathBuf,
    /// Its SHA-256, in hexadecimal.
    pub sha256: String,
    /// Every file that it was made from, headers included, except our own `cmc.h`.
    pub inputs: Vec<PathBuf>,
    /// Whether anything had to be compiled.
    pub compiled: bool,
}

impl CoreObject {
    /// Makes the shipping object in the absolute `dir`, from the core's `objects` if it has any,
    /// and else from its `sources`.
    pub fn build(manifest: &Manifest, c: &CCore, compiler: &Compiler, dir: &Path) -> Result<Self> {
        let parts = match &c.ready_made {
            Some(objects) => ready_made::import(manifest, objects, &c.sources, compiler)?,
            None => {
                Sources::new(Part::Core, &c.sources, compiler.clone(), dir).compile(manifest)?
            }
        };
        Self::join(parts, compiler, dir)
    }

    /// Makes one object of some objects or archives, and the core's `archives`.
    pub(super) fn join(parts: Objects, compiler: &Compiler, dir: &Path) -> Result<Self> {
        let Objects {
            mut paths,
            mut inputs,
            mut compiled,
        } = parts;
        paths.extend_from_slice(&compiler.archives);
        inputs.extend_from_slice(&compiler.archives);
        let path = dir.join("core.o");
        match &paths[..] {
            [only] if only.extension().is_none_or(|extension| extension != "a") => {
                files::write(&path, files::read(only)?)?;
            }
            _ => {
                let flags = ["-r", "-nostdlib", "-no-pie", "-Wl,--build-id=none"].map(String::from);
                compiled |= compiler
                    .link(&paths, &flags, &path, "join the core's objects")?
                    .ran;
            }
        }
        inputs.retain(|input| !input.starts_with(&compiler.header_dir));
        inputs.sort();
        inputs.dedup();
        Ok(Self {
            sha256: files::sha256(files::read(&path)?),
            path,
            inputs,
            compiled,
        })
    }
}
