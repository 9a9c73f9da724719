//! What one Cargo build left, as its JSON messages tell it.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::tree::Package;
use crate::{depfile, files};

/// The messages about some packages.
pub(super) struct Messages {
    artifacts: Vec<Artifact>,
    scripts: Vec<Script>,
}

#[derive(Deserialize)]
#[serde(tag = "reason", rename_all = "kebab-case")]
enum Message {
    CompilerArtifact(Artifact),
    BuildScriptExecuted(Script),
}

#[derive(Deserialize)]
struct Artifact {
    package_id: String,
    manifest_path: PathBuf,
    target: Target,
    filenames: Vec<PathBuf>,
}

#[derive(Deserialize)]
struct Script {
    package_id: String,
    out_dir: PathBuf,
}

#[derive(Deserialize)]
struct Target {
    name: String,
}

impl Messages {
    /// Keeps the messages about `packages`, in that order.
    pub fn read(stdout: &[u8], packages: &[Package]) -> Self {
        let (mut artifacts, mut scripts) = (Vec::new(), Vec::<Script>::new());
        // Macros may print anything between the messages.
        for line in stdout.split(|&byte| byte == b'\n') {
            match serde_json::from_slice(line) {
                Ok(Message::CompilerArtifact(artifact)) => artifacts.push(artifact),
                Ok(Message::BuildScriptExecuted(script)) => scripts.push(script),
                Err(_) => {}
            }
        }
        let rank = |id: &str| packages.iter().position(|package| package.has_id(id));
        artifacts.retain(|it| rank(&it.package_id).is_some());
        scripts.retain(|it| rank(&it.package_id).is_some());
        scripts.sort_by(|a, b| a.out_dir.cmp(&b.out_dir));
        artifacts.sort_by_cached_key(|it| (rank(&it.package_id), it.filenames.clone()));
        Self { artifacts, scripts }
    }

    /// The crate name and rlib of each library in a folder.
    pub fn libraries(&self, folder: &Path) -> Vec<(String, PathBuf)> {
        let library = |artifact: &Artifact| {
            let mut files = (artifact.filenames.iter()).filter(|file| file.starts_with(folder));
            let rlib = files.find(|file| file.extension().is_some_and(|it| it == "rlib"))?;
            Some((artifact.target.name.clone(), rlib.clone()))
        };
        self.artifacts.iter().filter_map(library).collect()
    }

    /// Every file that was built, and what each build script printed.
    pub fn files(&self) -> Vec<PathBuf> {
        let files = self.artifacts.iter().flat_map(|it| &it.filenames);
        (files
            .cloned()
            .chain(self.scripts.iter().map(Script::output)))
        .collect()
    }

    /// What the path packages among them were made from, outside the folder `builds`.
    pub fn sources(&self, workspace: &Path, builds: &Path) -> BTreeSet<PathBuf> {
        let mut sources = BTreeSet::new();
        for artifact in (self.artifacts.iter()).filter(|it| it.package_id.starts_with("path+")) {
            // Cargo runs the compiler in the workspace's folder, or else gives it whole paths.
            let lists = artifact.depfiles().flat_map(fs::read);
            sources.extend(lists.flat_map(|rules| depfile::files(&rules, workspace)));
            let scripts = (self.scripts.iter()).filter(|it| it.package_id == artifact.package_id);
            let watched = scripts.flat_map(Script::watched);
            sources.extend(watched.map(|path| artifact.manifest_path.with_file_name(path)));
        }
        sources.retain(|source| source.exists() && !source.starts_with(builds));
        sources
    }
}

impl Artifact {
    /// The compiler's lists of inputs. A selected package's files are linked out of `deps`.
    fn depfiles(&self) -> impl Iterator<Item = PathBuf> {
        let name = self.target.name.replace('-', "_");
        let folder = self.filenames.first().and_then(|file| file.parent());
        let folders = folder.map(|folder| [folder.to_owned(), folder.join("deps")]);
        let files = folders
            .into_iter()
            .flatten()
            .flat_map(|it| files::list(&it));
        files.filter(move |file| {
            let file = file.file_name().unwrap_or_default().to_string_lossy();
            file.ends_with(".d") && file.split(['-', '.']).next() == Some(&name)
        })
    }
}

impl Script {
    /// Cargo writes this file whenever the script runs.
    fn output(&self) -> PathBuf {
        self.out_dir.with_file_name("output")
    }

    /// The paths that it named with `rerun-if-changed`, which no message repeats.
    fn watched(&self) -> Vec<String> {
        let said = fs::read_to_string(self.output()).unwrap_or_default();
        let path = |line: &str| {
            let instruction = line.strip_prefix("cargo:")?.trim_start_matches(':');
            Some(instruction.strip_prefix("rerun-if-changed=")?.to_owned())
        };
        said.lines().filter_map(path).collect()
    }
}
