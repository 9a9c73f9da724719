//! Building a Rust core from edited sources, with the libraries that are edited too.

use std::path::{Path, PathBuf};

use super::Rlibs;
use super::dependencies::{Build, Dependencies};
use super::invocation::Invocation;
use crate::mirror::Mirror;
use crate::{Error, Result, SourceFile, View, files, suggest};

const FLAGS: [&str; 2] = ["--cap-lints=allow", "--error-format=short"];

/// The dependencies, with the commands for the named `crates` and for all between them and the core.
pub(super) fn with_commands(build: &Build, crates: &[String]) -> Result<Dependencies> {
    let built = build.run()?;
    for name in crates {
        let known = || built.libraries.iter().map(|(name, _)| name);
        if known().all(|it| it != name) && name != built.core.crate_name() {
            return Err(
                Error::new(format!("the core depends on no crate named `{name}`"))
                    .with_help(suggest(name, known())),
            );
        }
    }
    if crates.is_empty() {
        return Ok(built);
    }
    // Cargo shows a command only by running it, which it does when the result is missing.
    let folders = (built.core.values("-L")).filter_map(|it| it.strip_prefix("dependency="));
    for file in folders.take(1).flat_map(|it| files::list(it.as_ref())) {
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        let name = (stem.strip_prefix("lib")).and_then(|it| it.split('-').next());
        if crates.iter().any(|it| name == Some(it)) {
            files::remove(&file)?;
        }
    }
    build.run()
}

/// `own` is what the core's crate is made from.
pub(super) fn source_files(
    dependencies: &Dependencies,
    own: &[PathBuf],
    crates: &[String],
) -> Result<Vec<SourceFile>> {
    let mut all = Vec::new();
    let mut add = |command: &Invocation, inputs: &[PathBuf], library: Option<&str>| {
        let cfgs = command.cfgs()?;
        let code = (inputs.iter()).filter(|it| it.extension().is_some_and(|it| it == "rs"));
        all.extend(
            code.flat_map(|it| it.canonicalize())
                .map(|path| SourceFile {
                    path,
                    library: library.map(str::to_owned),
                    is_in_model: false,
                    view: View::Rust { cfgs: cfgs.clone() },
                }),
        );
        Result::<_>::Ok(())
    };
    add(&dependencies.core, own, None)?;
    for command in &dependencies.compiled {
        if crates.iter().any(|it| it == command.crate_name()) {
            add(command, &command.inputs()?, Some(command.crate_name()))?;
        }
    }
    Ok(all)
}

/// All the files and folders that [`compile`] may read from a mirror.
pub(super) fn inputs(dependencies: &Dependencies, own: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut inputs = [own, &[dependencies.core.folder().to_owned()]].concat();
    for command in &dependencies.compiled {
        inputs.extend(command.inputs()?);
        inputs.push(command.folder().to_owned());
    }
    Ok(inputs)
}

/// Compiles the libraries that are edited or need one that is, and then the core, under `dir`.
pub(super) fn compile(
    build: &Build,
    dependencies: &Dependencies,
    mirror: &Mirror,
    dir: &Path,
) -> Result<Rlibs> {
    let compile = |command: &Invocation, dir: &Path| {
        let compiled = command.compile(&FLAGS.map(String::from), &[], dir)?;
        mirror
            .require_used(&compiled.made.inputs)
            .map(|()| compiled)
    };
    let (mut waiting, mut rebuilt) = (Vec::from_iter(&dependencies.compiled), Vec::new());
    let needs = |command: &Invocation, other: &Invocation| {
        command.externs().iter().any(|(_, rlib)| other.made(rlib))
    };
    while let Some(next) = (waiting.iter()).position(|a| waiting.iter().all(|b| !needs(a, b))) {
        let command = waiting.swap_remove(next);
        if mirror.edits_any(&command.inputs()?) || rebuilt.iter().any(|&(it, _)| needs(command, it))
        {
            let moved = command.in_mirror(mirror, &rebuilt);
            let rlib = compile(&moved, &dir.join(command.package()))?.rlib;
            rebuilt.push((command, rlib));
        }
    }
    let mut libraries = dependencies.libraries.clone();
    for (_, rlib) in &mut libraries {
        if let Some((_, new)) = rebuilt.iter().find(|(it, _)| it.made(rlib)) {
            rlib.clone_from(new);
        }
    }
    let edited = Dependencies {
        core: dependencies.core.in_mirror(mirror, &rebuilt),
        compiled: Vec::new(),
        libraries,
        artifacts: Vec::new(),
        sources: dependencies.sources.clone(),
    };
    Ok(Rlibs::new(
        compile(&edited.core, dir)?,
        &edited,
        build.cargo,
    ))
}
