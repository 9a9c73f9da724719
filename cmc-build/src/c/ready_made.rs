//! Objects that another build system makes.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::time::SystemTime;

use super::Compiler;
use super::sources::Objects;
use crate::manifest::{Manifest, ManifestPath, ReadyMade};
use crate::{Error, Result, tool};

/// Runs `build`, and makes sure that the objects are current.
pub(super) fn import(
    manifest: &Manifest,
    ready_made: &ReadyMade,
    sources: &[ManifestPath],
    compiler: &Compiler,
) -> Result<Objects> {
    // Two runs of `make` in one folder would spoil each other's files.
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock();

    if let Some((build, [program, args @ ..])) = ready_made.build.as_ref().map(|it| (it, &it[..])) {
        let at_build = |error: Error| error.at(&manifest.path, &manifest.text, build.span());
        let path = which::which_in(program, std::env::var_os("PATH"), &compiler.root);
        let path = path.map_err(|_| {
            at_build(Error::new(format!("cannot find the program `{program}`")))
                .with_help("`build` is a program and then its arguments, one to an item")
        })?;
        let mut command = Command::new(path);
        command.args(args).current_dir(&compiler.root);
        command.envs(compiler.variables.iter().cloned());
        command.env("CMC_INCLUDE", &compiler.header_dir);
        tool::run(&mut command, &format!("run `{}`", build.join(" "))).map_err(at_build)?;
    }

    let mut objects = Vec::new();
    for object in &ready_made.objects {
        manifest.existing(object)?;
        objects.push(compiler.root.join(&**object));
    }
    let mut inputs = objects.clone();
    for source in sources {
        manifest.existing(source)?;
        let source = Path::new(&**source);
        let (object, built) = made_from(source, &ready_made.objects, &objects)?;
        for input in compiler.included_by(source)? {
            if !input.starts_with(&compiler.header_dir) && modified(&input)? > built {
                let input = input
                    .strip_prefix(&compiler.root)
                    .unwrap_or(&input)
                    .display();
                return Err(manifest
                    .error(object.span(), format!("`{object}` is older than `{input}`"))
                    .with_help("rebuild it, or give a `build` command that does"));
            }
            inputs.push(input);
        }
    }
    Ok(Objects {
        paths: objects,
        inputs,
        compiled: false,
    })
}

/// The object that a source went into, and when: the one named after it, or else the newest.
fn made_from<'a>(
    source: &Path,
    written: &'a [ManifestPath],
    paths: &[PathBuf],
) -> Result<(&'a ManifestPath, SystemTime)> {
    let mut candidates = Vec::new();
    for (object, path) in written.iter().zip(paths) {
        let named_after = [source.file_stem(), source.file_name()].contains(&path.file_stem());
        candidates.push((named_after, modified(path)?, object));
    }
    let best = candidates.into_iter().max();
    let (_, built, object) = best.ok_or_else(|| Error::new("`objects` is empty"))?;
    Ok((object, built))
}

fn modified(path: &Path) -> Result<SystemTime> {
    (path.metadata().and_then(|file| file.modified())).map_err(Error::io("read", path))
}
