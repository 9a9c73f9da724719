//! Asking Cargo what it would tell a package's build script: the profile's settings, the target,
//! the compiler, the rustflags and `[env]`.
//!
//! No stable command prints these. So Cargo starts to build a stand-in, which has the package's
//! name and version and the workspace's profiles, and whose build script notes its environment.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use cmc_build::{Environment, Error, Result, files, suggest, tool};
use toml::{Table, Value};

use crate::session::Session;
use crate::workspace::{Package, Scripts, Workspace};

const BUILT_IN_PROFILES: [&str; 4] = ["release", "dev", "bench", "test"];

struct Probe<'a> {
    session: &'a Session,
    dir: PathBuf,
    /// The names of those in the workspace's manifest.
    profiles: Vec<String>,
}

/// Asks once for all the cores of a package.
pub(super) fn scripts(
    session: &Session,
    workspace: &Workspace,
    package: &Package,
) -> Result<Scripts> {
    let ask = || ask(session, workspace, package);
    package.scripts.get_or_init(ask).clone()
}

fn ask(session: &Session, workspace: &Workspace, package: &Package) -> Result<Scripts> {
    let probe = Probe::write(session, workspace, package)?;
    let product = probe.run(None)?;
    Ok(match product.is_cross_compiling() {
        true => Scripts {
            native: probe.run(Some(product.require("HOST")?))?,
            cross: Some(product),
        },
        false => Scripts {
            native: product,
            cross: None,
        },
    })
}

impl<'a> Probe<'a> {
    fn write(session: &'a Session, workspace: &Workspace, package: &Package) -> Result<Self> {
        let root = workspace.metadata.workspace_root.join("Cargo.toml");
        let mut manifest: Table =
            toml::from_slice(&files::read(root.as_ref())?).map_err(Error::new)?;
        manifest.retain(|key, _| ["cargo-features", "profile"].contains(&key));
        let profiles = manifest.get("profile").and_then(Value::as_table);
        let profiles = profiles
            .into_iter()
            .flat_map(Table::keys)
            .cloned()
            .collect();

        let (name, version) = (package.name.clone(), package.cargo.version.to_string());
        manifest.extend(toml::toml! {
            [workspace]
            [package]
            name = name
            version = version
            edition = "2021"
            [lib]
            name = "stand_in"
            path = "build.rs"
        });
        let dir = package.out_dir.join("probe");
        files::write(&dir.join("Cargo.toml"), manifest.to_string())?;
        files::write(&dir.join("build.rs"), "")?;
        let script = dir.join("probe.sh");
        files::write(&script, include_str!("probe.sh"))?;
        fs::set_permissions(&script, Permissions::from_mode(0o755))
            .map_err(Error::io("write", &script))?;
        Ok(Self {
            session,
            dir,
            profiles,
        })
    }

    fn run(&self, target: Option<&str>) -> Result<Environment> {
        let Self { session, dir, .. } = self;
        // The environment may hold secrets, so it is not left on disk.
        let answers = tempfile::tempdir_in(dir).map_err(Error::io("write in", dir))?;
        let profile = &session.options.profile;

        // Cargo finds its configuration from the current folder, and not from the manifest's.
        let mut cargo = tool::cargo("check");
        cargo.arg("--manifest-path").arg(dir.join("Cargo.toml"));
        cargo.args(["--quiet", "--color=never", "--profile", profile]);
        cargo.args((session.options.offline || session.options.frozen).then_some("--offline"));
        cargo.args(target.map(|target| format!("--target={target}")));
        // Where there are several targets, each gets its turn.
        cargo.args(["--keep-going", "--target-dir"]).arg(dir);
        cargo.env("CARGO_BUILD_BUILD_DIR", dir);
        cargo.env("CARGO_CMC_ANSWERS", answers.path());
        cargo.env("RUSTC_WORKSPACE_WRAPPER", dir.join("probe.sh"));
        let output = tool::output(&mut cargo)?;

        let read = |path: &Path| files::read(path).map(|it| Environment::parse(&it));
        let answers = files::list(answers.path());
        let answers: Vec<_> = answers.iter().map(|it| read(it)).collect::<Result<_>>()?;
        let native_first = answers
            .into_iter()
            .min_by_key(Environment::is_cross_compiling);
        native_first.ok_or_else(|| {
            let error = tool::failure(&cargo, &output, "ask Cargo for the build's settings");
            let known = (self.profiles.iter().map(String::as_str)).chain(BUILT_IN_PROFILES);
            match known.clone().any(|name| name == profile) {
                true => error,
                false => error.with_help(suggest(profile, known)),
            }
        })
    }
}
