//! Writes a first core, with its glue, model, planted bug, build script and CI workflow.

mod crates;
mod manifest;
mod templates;

use std::path::{Path, PathBuf};

use cmc_build::manifest::Language as CoreLanguage;
use cmc_build::{Error, Result, files, tool};

pub use templates::Language;

use crate::session::Session;
use crate::workspace::shorten;
use manifest::Draft;
use templates::{BUILD_SCRIPT, GITIGNORE, WORKFLOW};

const MAIN: &str = "src/main.rs";

/// Creates a package in a new folder.
pub fn new(session: &Session, dir: &Path, name: Option<&str>, language: Language) -> Result<()> {
    let dir = std::path::absolute(dir).map_err(Error::io("create", dir))?;
    if dir.exists() {
        let message = format!("`{}` already exists", shorten(&dir).display());
        return Err(Error::new(message).with_help("`cargo cmc init` adds a core to a folder"));
    }
    create_package(session, &["new"], &dir, name)?;
    add_core(session, &resolved(&dir)?, language, true)
}

/// Adds a core to a package, or to a folder that is not one yet.
pub fn init(session: &Session, dir: &Path, name: Option<&str>, language: Language) -> Result<()> {
    let dir = resolved(dir)?;
    let path = dir.join("Cargo.toml");
    let manifest = path.exists().then(|| Draft::read(&path)).transpose()?;
    if let Some(manifest) = &manifest {
        if manifest.package("name").is_none() {
            return Err(
                Error::new("this Cargo.toml has no package to add a core to").with_help(
                    "run this in a member's folder, or make a member with `cargo cmc new`",
                ),
            );
        }
        if !manifest.saved.cores.is_empty() {
            return restore_crates(session, manifest);
        }
    }

    let mut wanted = language
        .template()
        .files
        .into_iter()
        .map(|(path, _)| dir.join(path));
    if let Some(taken) = wanted.find(|path| path.symlink_metadata().is_ok()) {
        let message = format!("`{}` already exists", shorten(&taken).display());
        return Err(Error::new(message).with_help("move it away: nothing has been written"));
    }
    let had_main = dir.join(MAIN).exists();
    if manifest.is_none() {
        create_package(session, &["init", "--vcs=none"], &dir, name)?;
    }
    let has_fresh_main = !had_main && dir.join(MAIN).exists();
    add_core(session, &dir, language, has_fresh_main)
}

fn resolved(dir: &Path) -> Result<PathBuf> {
    dir.canonicalize().map_err(Error::io("open", dir))
}

/// Cargo checks the name, and joins the workspace around the folder if there is one.
fn create_package(session: &Session, how: &[&str], dir: &Path, name: Option<&str>) -> Result<()> {
    let folder = dir.file_name().unwrap_or_default().to_string_lossy();
    let words = folder.split(|c: char| !c.is_alphanumeric() && c != '_');
    let from_folder = Vec::from_iter(words.filter(|word| !word.is_empty())).join("-");
    let name = name.unwrap_or(&from_folder);
    if name == "cmc"
        || [
            "cmc-budgets",
            "cmc-build",
            "cmc-core",
            "cmc-derive",
            "cmc-sys",
        ]
        .contains(&name)
    {
        let message = format!("a package named `{name}` would clash with the checker's crates");
        return Err(Error::new(message).with_help("choose another with `--name`"));
    }
    let mut cargo = session.cargo(how[0]);
    cargo.args(&how[1..]).args(["--quiet", "--color=never"]);
    cargo.arg(format!("--name={name}")).arg(dir);
    let created = tool::run(&mut cargo, "create the package");
    created
        .map(drop)
        .map_err(|error| error.with_help("`--name` gives the package another name"))
}

fn workspace_root(session: &Session, manifest: &Path) -> Result<PathBuf> {
    let mut cargo = session.cargo("locate-project");
    cargo.args(["--workspace", "--message-format=plain", "--manifest-path"]);
    let found = tool::run(cargo.arg(manifest), "find the workspace")?;
    let found = String::from_utf8_lossy(&found);
    resolved(&Path::new(found.trim_end_matches('\n')).with_file_name("."))
}

/// Puts back the copies of our crates, which is also how they are updated.
fn restore_crates(session: &Session, manifest: &Draft) -> Result<()> {
    let manifest = &manifest.saved;
    let folder = workspace_root(session, &manifest.path)?.join(crates::FOLDER);
    let mut cores = manifest.cores.iter();
    let has_rust = cores.any(|core| matches!(core.language, CoreLanguage::Rust(_)));
    let language = if has_rust {
        Language::Rust
    } else {
        Language::C
    };
    let missing = crates::missing(language.template().crates, &folder)?;
    if missing.is_empty() || !manifest.text.contains(crates::FOLDER) {
        return Err(manifest
            .error(
                manifest.cores[0].name.span(),
                "this package has a core already",
            )
            .with_help("for another, add a table like this one"));
    }
    write(missing)?;
    session.shell.status("Copied", shorten(&folder).display());
    Ok(())
}

/// `has_fresh_main` says that `src/main.rs` is one that Cargo has just written.
fn add_core(session: &Session, dir: &Path, language: Language, has_fresh_main: bool) -> Result<()> {
    let template = language.template();
    let mut manifest = Draft::read(&dir.join("Cargo.toml"))?;
    let root = workspace_root(session, &manifest.saved.path)?;
    let Ok(below_root) = dir.strip_prefix(&root) else {
        return Err(Error::new("the package is outside its workspace's folder"));
    };
    let crates_path = "../".repeat(below_root.iter().count()) + crates::FOLDER;
    let name = manifest.package("name").and_then(|name| name.as_str());
    let name = name.unwrap_or_default().to_owned();
    let fill = |text: &str| {
        text.replace("{{crates}}", &crates_path)
            .replace("{{crate}}", &name.replace('-', "_"))
            .replace("{{name}}", &name)
    };

    let mut to_write = crates::missing(template.crates, &root.join(crates::FOLDER))?;
    to_write.extend(
        template
            .files
            .map(|(path, text)| (dir.join(path), fill(text))),
    );
    let is_free = |path: &Path| path.symlink_metadata().is_err();
    let has_script = !is_free(&dir.join("build.rs")) || manifest.package("build").is_some();
    let mut optional = vec![
        (root.join(".github/workflows/cmc.yml"), workflow(session)),
        (root.join(".gitignore"), GITIGNORE.to_owned()),
    ];
    if !has_script {
        to_write.push((dir.join("build.rs"), BUILD_SCRIPT.to_owned()));
    }
    // Glue for a C core would not link until the build script is changed.
    if !has_script || language == Language::Rust {
        match has_fresh_main {
            true => to_write.push((dir.join(MAIN), fill(template.glue))),
            false => optional.push((dir.join("examples/counter.rs"), fill(template.glue))),
        }
    }
    to_write.extend(optional.into_iter().filter(|(path, _)| is_free(path)));

    manifest.merge(&fill(template.manifest))?;
    if root != dir {
        let mut workspace = Draft::read(&root.join("Cargo.toml"))?;
        workspace.exclude(crates::FOLDER);
        to_write.push(workspace.finish());
    } else {
        // Cargo builds a variant of a Rust core only if its crate is a workspace member.
        if language == Language::Rust && !manifest.is_workspace() {
            manifest.merge("[workspace]\nmembers = [\"core\"]\n")?;
        }
        if manifest.is_workspace() {
            manifest.exclude(crates::FOLDER);
        }
    }
    to_write.push(manifest.finish());
    write(to_write)?;

    let [core, _, model] = template.files.map(|(path, _)| path);
    let shell = &session.shell;
    shell.status(
        "Created",
        format_args!("a core in {core}, and its model in {model}"),
    );
    if has_script {
        shell.warn("to ship the core, call `cmc_build::build();` in the package's build script");
    }
    let repository = root.ancestors().find(|it| it.join(".git").exists());
    if repository.is_some_and(|it| it != root) {
        shell.warn(
            "GitHub reads workflows only at a repository's top: move `.github/workflows/cmc.yml` \
             there, and give it this folder's path",
        );
    }
    shell.note(match shorten(dir) {
        here if here == Path::new("") => "check it with `cargo cmc`".to_owned(),
        there => format!("check it with `cargo cmc` in `{}`", there.display()),
    });
    Ok(())
}

fn write(to_write: Vec<(PathBuf, String)>) -> Result<()> {
    (to_write.into_iter()).try_for_each(|(path, text)| files::write(&path, text))
}

/// The CI workflow, pinned to the commit that this tool was installed from, or else its version.
fn workflow(session: &Session) -> String {
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    let installed = tool::run(session.cargo("install").arg("--list"), "").unwrap_or_default();
    let commit = String::from_utf8_lossy(&installed)
        .lines()
        .find_map(|line| {
            let source = line.strip_prefix(&format!("cargo-cmc v{VERSION} (https://"))?;
            let (place, commit) = source.strip_suffix("):")?.rsplit_once('#')?;
            let place = place.split('?').next()?;
            // This also keeps out a password.
            let is_plain = |c: char| c.is_ascii_alphanumeric() || "/._-~".contains(c);
            (place.chars().all(is_plain)).then(|| format!("--git https://{place} --rev {commit}"))
        });
    WORKFLOW.replace(
        "{{install}}",
        &commit.unwrap_or(format!("--version {VERSION}")),
    )
}
