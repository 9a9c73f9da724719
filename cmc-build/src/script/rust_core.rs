//! Scans a Rust core that the product depends on.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::Script;
use super::protocol::{feature_flags, tell, watch};
use crate::manifest::{Core, RustCore};
use crate::purity::Finding;
use crate::rust::{Cargo, CoreCrate};
use crate::{Error, Result, tool};

/// Cargo shows a build script no dependency's rlib, so the core is built once more, aside.
pub(super) fn scan(script: &Script, core: &Core, rust: &RustCore) -> Result<Vec<Finding>> {
    let (manifest, environment) = (&script.manifest, &script.environment);
    let bugs = manifest.bugs_of(core);
    // `cmc-core` refuses `cmc_bug` itself, but does not know a bug's own `define`.
    for name in bugs.flat_map(|bug| &bug.defines).map(|it| it.name()) {
        let variable = format!("CARGO_CFG_{}", name.to_uppercase());
        if name != "feature" && std::env::var_os(variable).is_some() {
            let message = format!("`--cfg {name}` would plant a bug in this build");
            return Err(Error::new(message).with_help("remove it from the rustflags"));
        }
    }

    let package = environment.require("CARGO_PKG_NAME")?.to_owned();
    if rust.package.as_ref().is_none_or(|name| **name == package) {
        let advice = "move it to a crate of its own, and name that in `crate`";
        let name = &core.name;
        tell(
            "warning",
            format_args!("a build cannot scan the core `{name}`: {advice}"),
        );
        return Ok(Vec::new());
    }
    let mut selection = vec!["--manifest-path".into(), manifest.path.clone().into()];
    selection.push(
        format!(
            "--package={package}@{}",
            environment.require("CARGO_PKG_VERSION")?
        )
        .into(),
    );
    selection.extend(feature_flags().into_iter().map(Into::into));
    let cargo = Cargo {
        package,
        workspace: workspace_root()?,
        selection,
        flags: vec!["--offline".to_owned()],
        jobs: None,
        profile: script.profile()?.to_owned(),
        script: environment.clone(),
        cross_script: None,
        target_dir: script.out_dir.join("cargo"),
    };
    let dir = script.cores_dir().join(&*core.name);
    let rlibs = CoreCrate::find(manifest, rust, &core.allowances, cargo)?.build(&dir)?;
    let inputs = &rlibs.inputs;
    // A feature or a dependency's version changes the core, and none of its sources.
    let folders = inputs.iter().flat_map(|input| input.ancestors());
    let manifests = folders.flat_map(|it| ["Cargo.toml", "Cargo.lock"].map(|name| it.join(name)));
    let manifests: BTreeSet<_> = manifests.filter(|it| it.is_file()).collect();
    for input in inputs.iter().chain(&manifests) {
        watch(input);
    }
    rlibs.scan(&core.allowances)
}

fn workspace_root() -> Result<PathBuf> {
    let mut cargo = tool::cargo("locate-project");
    cargo.args(["--workspace", "--message-format=plain"]);
    let manifest = tool::run(&mut cargo, "find the workspace")?;
    Ok(Path::new(&*String::from_utf8_lossy(&manifest)).with_file_name(""))
}
