//! Compiles a C core, scans it, and links it into the product.

use std::path::Path;

use super::protocol::{tell, watch, watched_variable};
use super::{Record, Script};
use crate::c::{Compiler, CoreObject, Scanned, scan_c_core};
use crate::manifest::{Bug, CCore, Core};
use crate::purity::Finding;
use crate::{Error, Result};

/// Variables that change what gcc or clang produces without showing in its arguments.
const COMPILER_VARIABLES: [&str; 6] = [
    "CCC_OVERRIDE_OPTIONS",
    "COMPILER_PATH",
    "CPATH",
    "C_INCLUDE_PATH",
    "GCC_EXEC_PREFIX",
    "LIBRARY_PATH",
];

/// Through these, the environment reaches a build system that makes a core's `objects`.
const MAKE_VARIABLES: [&str; 4] = ["CC", "CFLAGS", "CPPFLAGS", "MAKEFLAGS"];

/// Links the core only if there is no finding.
pub(super) fn ship(script: &Script, core: &Core, c: &CCore) -> Result<Vec<Finding>> {
    let manifest = &script.manifest;
    let dir = script.cores_dir().join(&*core.name);
    let compiler = Compiler::for_core(manifest, core, c, &script.environment, &dir)?;
    refuse_planted_bugs(compiler.macros(), c, manifest.bugs_of(core))?;

    let object = CoreObject::build(manifest, c, &compiler, &dir)?;
    for line in compiler.take_warnings().iter().flat_map(|it| it.lines()) {
        tell("warning", line);
    }
    for input in &object.inputs {
        watch(input);
    }
    watch(Path::new(compiler.command().get_program()));
    for name in COMPILER_VARIABLES {
        watched_variable(name);
    }

    let Scanned {
        findings,
        model_inputs,
    } = scan_c_core(manifest, c, &compiler, &object.path)?;
    for input in &model_inputs {
        watch(input);
    }
    if findings.is_empty() {
        cc::Build::new()
            .object(&object.path)
            .try_compile(&format!("cmc_{}", core.name))
            .map_err(|cause| Error::new(format!("cannot archive the core: {cause}")))?;
        Record::save(manifest, compiler, object, &dir)?;
    }
    Ok(findings)
}

/// The compiler's flags undefine each bug's macro. This closes the ways around them, such as a
/// wrapper script, `-include`, or a `build` command that takes its flags from the environment.
fn refuse_planted_bugs<'a>(
    macros: &str,
    c: &CCore,
    bugs: impl Iterator<Item = &'a Bug>,
) -> Result<()> {
    let mut make_settings = Vec::new();
    if c.ready_made.as_ref().is_some_and(|it| it.build.is_some()) {
        make_settings.extend(MAKE_VARIABLES.into_iter().filter_map(watched_variable));
    }

    for bug in bugs {
        for define in &bug.defines {
            let name = define.name();
            let mut definitions = macros.lines().map(|line| line.split([' ', '(']).nth(1));
            let in_manifest = c.defines.iter().any(|ours| ours.name() == name)
                || (c.cflags.iter().chain(&c.core_cflags)).any(|flag| flag.contains(name));
            let from_outside = !in_manifest && definitions.any(|defined| defined == Some(name));
            let value = define.0.split_once('=').map_or("1", |(_, value)| value);
            let as_planted = format!("#define {name} {value}");
            let is_planted = bug.defines.len() == 1 && macros.lines().any(|it| it == as_planted);
            let reaches_make = make_settings.iter().any(|setting| {
                let setting = setting.to_string_lossy();
                let mut words = setting.split(|c: char| !c.is_alphanumeric() && c != '_');
                words.any(|word| word == name || word.strip_prefix('D') == Some(name))
            });
            if from_outside || is_planted || reaches_make {
                let message = format!("`{name}` is defined, which would plant a bug in this build");
                return Err(Error::new(message).with_help(format!(
                    "remove it from the flags and the environment; \
                     `cargo cmc check --bug {}` tries a bug without shipping it",
                    bug.name
                )));
            }
        }
    }
    Ok(())
}
