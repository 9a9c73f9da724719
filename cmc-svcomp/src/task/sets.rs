//! From what was named on the command line to task-definition files.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::error::Error;
use crate::files::{self, MIB};

/// The task files that `.yml` files, `.set` files and folders stand for, each once and in a fixed order,
/// and what stood for none.
pub fn find_tasks(arguments: &[PathBuf]) -> (Vec<PathBuf>, Vec<Error>) {
    let (mut tasks, mut errors) = (Vec::new(), Vec::new());
    for argument in arguments {
        let before = tasks.len() + errors.len();
        if argument
            .extension()
            .is_some_and(|extension| extension == "set")
            && !argument.is_dir()
        {
            if let Err(error) = add_set(argument, &mut tasks, &mut errors) {
                errors.push(error);
            }
        } else {
            add(argument, &mut tasks, &mut errors);
        }
        if tasks.len() + errors.len() == before {
            errors.push(Error::invalid(argument, "no task files there"));
        }
    }
    let mut seen = HashSet::new();
    tasks.retain(|task| seen.insert(task.canonicalize().unwrap_or_else(|_| task.clone())));
    (tasks, errors)
}

fn add(path: &Path, tasks: &mut Vec<PathBuf>, errors: &mut Vec<Error>) {
    if !path.is_dir() {
        return tasks.push(path.to_owned());
    }
    let visible = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    for entry in WalkDir::new(path)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(visible)
    {
        match entry {
            Ok(entry) if is_task_file(entry.path()) => tasks.push(entry.into_path()),
            Ok(_) => {}
            Err(error) => errors.push(Error::invalid(path, error)),
        }
    }
}

fn is_task_file(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension == "yml" || extension == "yaml")
        && !path.is_dir()
}

fn add_set(set: &Path, tasks: &mut Vec<PathBuf>, errors: &mut Vec<Error>) -> Result<(), Error> {
    let bytes = files::read(set, 16 * MIB)?;
    for (number, line) in (1..).zip(files::lines(files::text(set, &bytes)?).map(str::trim)) {
        if line.is_empty() || line.starts_with('#') || line.starts_with("//") {
            continue;
        }
        match matches(set.parent().unwrap_or(Path::new("")), line) {
            Ok(paths) => paths.iter().for_each(|path| add(path, tasks, errors)),
            Err(why) => errors.push(Error::invalid(set, format!("line {number}: {why}"))),
        }
    }
    Ok(())
}

/// The files and folders that a glob relative to `folder` matches: at least one.
pub(super) fn matches(folder: &Path, pattern: &str) -> Result<Vec<PathBuf>, String> {
    let literal = folder.join(pattern);
    if literal.exists() {
        return Ok(vec![literal]);
    }
    let rooted = Path::new(&glob::Pattern::escape(&folder.to_string_lossy())).join(pattern);
    let options = glob::MatchOptions {
        require_literal_leading_dot: true,
        ..glob::MatchOptions::new()
    };
    let found = glob::glob_with(&rooted.to_string_lossy(), options)
        .map_err(|error| format!("{pattern:?} is not a glob: {}", error.msg))?;
    let mut paths = found
        .collect::<Result<Vec<_>, _>>()
        .map_err(|error| error.to_string())?;
    // Unlike BenchExec's globs, these take `.*` to match the folder and its parent.
    paths.retain(|path| {
        let name = path
            .as_os_str()
            .as_encoded_bytes()
            .rsplit(|&byte| byte == b'/')
            .next();
        !matches!(name, Some(b"." | b".."))
    });
    if paths.is_empty() {
        Err(format!("{pattern:?} matches nothing"))
    } else {
        Ok(paths)
    }
}
