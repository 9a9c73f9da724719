//! Finds the package, core and model that a replay file is for, though names may have changed.

use std::path::Path;

use cmc_build::manifest::Check;
use cmc_build::{Error, Result, suggest};
use cmc_engine::replay::{Origin, ReplayFile};

use crate::cores::BuiltCore;
use crate::plan::{checks_of, model_of};
use crate::session::Session;
use crate::worker::ModelFacts;
use crate::workspace::{Package, Workspace};

fn origin(file: &ReplayFile) -> Option<&Origin> {
    file.context.as_ref().map(|context| &context.origin)
}

pub fn check_name(file: &ReplayFile) -> Option<&str> {
    origin(file)?.check.as_deref()
}

/// The only package selected, or the one that the file names, or the one that holds the file.
pub fn package<'w>(
    workspace: &'w Workspace,
    path: &Path,
    file: &ReplayFile,
) -> Result<&'w Package> {
    let packages = &workspace.packages;
    let name = origin(file).and_then(|origin| origin.package.as_ref());
    let named = packages
        .iter()
        .find(|it| packages.len() == 1 || Some(&it.name) == name);
    let path = std::path::absolute(path).unwrap_or_default();
    let holders = packages.iter().filter(|it| {
        path.starts_with(it.manifest.root()) && !path.starts_with(&workspace.target_dir)
    });
    let nearest = holders.max_by_key(|it| it.manifest.root().components().count());
    named.or(nearest).ok_or_else(|| {
        Error::new("the replay names none of the selected packages")
            .with_help("choose one with `-p`")
    })
}

/// The core of the `wanted` check, or the one that the file or its check names, or else all.
pub fn possible_cores(package: &Package, file: &ReplayFile, wanted: Option<&str>) -> Vec<usize> {
    let manifest = &package.manifest;
    let core = origin(file).and_then(|origin| origin.core.as_deref());
    let core = core.filter(|_| wanted.is_none());
    let named = manifest
        .cores
        .iter()
        .position(|it| Some(it.name.as_str()) == core);
    let check = manifest
        .checks
        .iter()
        .find(|it| Some(it.name.as_str()) == wanted.or(check_name(file)));
    match named.or(check.map(|check| check.core)) {
        Some(index) => vec![index],
        None => (0..manifest.cores.len()).collect(),
    }
}

/// The one of `cores` that has the file's model, and a check of that model. The file has the
/// setup, so the check is there for its name and its limits.
pub fn check<'a>(
    session: &Session,
    file: &ReplayFile,
    cores: &[&'a BuiltCore<'a>],
    wanted: Option<&str>,
) -> Result<(&'a BuiltCore<'a>, Check)> {
    let mut all = Vec::new();
    for &core in cores {
        all.extend(core.models(session)?.iter().map(|model| (core, model)));
    }
    if let Some(name) = wanted {
        let (core, model) = searched_by(session, cores, name)?;
        if model.own_name != file.model && model.name != file.model {
            let (searched, recorded) = (&model.own_name, &file.model);
            return Err(Error::new(format!(
                "the check `{name}` searches the model `{searched}`, but the replay is for `{recorded}`"
            )));
        }
        all = vec![(core, model)];
    }
    let entry = origin(file).and_then(|origin| origin.entry.as_ref());
    let mut found = all.clone();
    found.retain(|(_, model)| Some(&model.name) == entry);
    if found.is_empty() {
        found.clone_from(&all);
        found.retain(|(_, model)| model.own_name == file.model || model.name == file.model);
    }
    let Some(&(core, model)) = found.last() else {
        let names = all.iter().map(|(_, model)| &model.own_name);
        let help = format!(
            "if it was renamed, edit the `model` line; {}",
            suggest(&file.model, names)
        );
        let problem = format!(
            "the replay is for a model named `{}`, and there is none",
            file.model
        );
        return Err(Error::new(problem).with_help(help));
    };
    if found.iter().any(|(other, _)| other.index != core.index) {
        return Err(
            Error::new(format!("several cores have a model named `{}`", file.model)).with_help(
                "give the models different names, or record the file with `cargo cmc check`",
            ),
        );
    }

    let manifest = &core.package.manifest;
    let name = wanted
        .or(check_name(file))
        .unwrap_or(&model.name)
        .to_owned();
    let written = checks_of(session, core)?
        .into_iter()
        .find(|it| *it.name == name);
    let mut check = Check::by_default(manifest, core.index, name, model.name.clone());
    check.budgets = written.map_or(check.budgets, |written| written.budgets);
    Ok((core, check))
}

/// The core and the model of a check.
fn searched_by<'a>(
    session: &Session,
    cores: &[&'a BuiltCore<'a>],
    name: &str,
) -> Result<(&'a BuiltCore<'a>, &'a ModelFacts)> {
    let mut known = Vec::new();
    for &core in cores {
        for check in checks_of(session, core)? {
            if *check.name == name {
                return Ok((core, model_of(core, &check, core.models(session)?)?));
            }
            known.push(check.name);
        }
    }
    Err(Error::new(format!("there is no check named `{name}`")).with_help(suggest(name, known)))
}
