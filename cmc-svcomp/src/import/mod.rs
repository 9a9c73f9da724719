//! Task files in, laws out.

mod harness;
mod naming;
mod origin;
mod refusals;
mod shim;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;

use crate::build::Builder;
use crate::error::Error;
use crate::files::{self, MIB};
use crate::law::{Law, Malloc, PROVENANCE, is_law_name};
use crate::package::{LawEntry, Package};
use crate::source::{self, edits};
use crate::task::{DataModel, Expected, Property, Task};
use origin::{Checkouts, Origin};

/// How many tasks are held in memory at once.
const CHUNK: usize = 128;

/// The choices of an import.
#[derive(Clone, Debug)]
pub struct ImportOptions {
    /// A property file's name without `.prp`. By default, the first supported one that the task lists.
    pub property: Option<String>,
    /// The law's name. By default, it is made from the task file's.
    pub law: Option<String>,
    /// Whether allocation may fail.
    pub malloc: Malloc,
    /// How many tasks are read at once.
    pub jobs: usize,
}

/// What became of one task.
#[derive(Debug)]
pub struct TaskReport {
    /// The task-definition file.
    pub task: PathBuf,
    /// Its law, or every reason for which it was refused.
    pub result: Result<Imported, Vec<String>>,
}

/// A law that was written.
#[derive(Debug)]
pub struct Imported {
    /// The law.
    pub law: Law,
    /// The name that it would have had, if that belongs to another task or property.
    pub name_taken: Option<String>,
    /// False if its files were already up to date.
    pub changed: bool,
}

/// A task that is accepted and edited, and lacks only a name.
struct Accepted {
    origin: Origin,
    task: Task,
    /// The property that it is imported for, and the name of its file.
    property: Property,
    property_name: String,
    property_sha256: String,
    task_verdict: Expected,
    expected: Expected,
    data_model: DataModel,
    input_name: String,
    input_sha256: String,
    text: Vec<u8>,
    edits: edits::Counts,
    /// The lines that connect the task to the shim.
    wiring: shim::Wiring,
    own_functions: Vec<String>,
}

/// Imports `tasks` into `package`, in parallel. A refused task writes nothing and
/// does not stop the rest. `progress` is called as each task is read; setting `stop` leaves out the rest.
pub fn import(
    package: &mut Package,
    tasks: &[PathBuf],
    options: &ImportOptions,
    builder: &Builder,
    stop: &AtomicBool,
    progress: &(dyn Fn() + Sync),
) -> Result<Vec<TaskReport>, Error> {
    if let Some(name) = options.law.as_ref().filter(|name| !is_law_name(name)) {
        return Err(Error::Other(format!(
            "the law name {name:?} is not a C identifier of at most 200 characters"
        )));
    }
    let _lock = package.lock()?;
    let root = package.root().to_owned();
    let checkouts = Checkouts::new(&root);
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(options.jobs.min(tasks.len()).max(1))
        .build()
        .map_err(|error| Error::Other(error.to_string()))?;
    let mut reports = Vec::new();
    let mut written = Ok(());
    for chunk in tasks.chunks(CHUNK) {
        let read = |task: &PathBuf| {
            let accepted = (!stop.load(Ordering::Relaxed))
                .then(|| accept(task, options, builder, &checkouts))?;
            progress();
            Some((task.clone(), accepted))
        };
        let accepted: Vec<_> = pool.install(|| chunk.par_iter().filter_map(read).collect());
        written = accepted.into_iter().try_for_each(|(task, accepted)| {
            let result = match accepted {
                Ok(accepted) => {
                    write(package, &task, &accepted, options)?.map_err(|reason| vec![reason])
                }
                Err(reasons) => Err(reasons),
            };
            reports.push(TaskReport { task, result });
            Ok(())
        });
        if written.is_err() {
            break;
        }
    }
    // Even after an error, the manifest lists what was written before it.
    if reports.iter().any(|report| report.result.is_ok()) {
        package.save()?;
    }
    written.map(|()| reports)
}

fn accept(
    path: &Path,
    options: &ImportOptions,
    builder: &Builder,
    checkouts: &Checkouts,
) -> Result<Accepted, Vec<String>> {
    let task = Task::read(path).map_err(|error| match error {
        Error::Invalid { message, .. } => vec![message],
        Error::Io { cause, .. } => vec![cause.to_string()],
        other => vec![other.to_string()],
    })?;
    let mut reasons = refusals::of_definition(&task);
    let data_model = refusals::data_model(&task, builder).map_err(|reason| reasons.extend(reason));
    let chosen = task
        .choose(options.property.as_deref())
        .map_err(|reason| reasons.push(reason));
    let ([input], None | Some("C")) = (&task.inputs[..], task.language.as_deref()) else {
        return Err(reasons);
    };
    let and = |reasons: &[String], reason: String| [reasons, &[reason]].concat();
    let bytes =
        files::read(input, source::MAX_BYTES).map_err(|error| and(&reasons, error.to_string()))?;
    let source = refusals::parse(&bytes)
        .map_err(|reason| and(&reasons, format!("{}: {reason}", input.display())))?;
    let (text, edits, facts) = edits::edit(&source);
    reasons.extend(refusals::of_program(&facts, input));
    let (Ok(data_model), Ok((listed, property)), true) = (data_model, chosen, reasons.is_empty())
    else {
        return Err(reasons);
    };

    Ok(Accepted {
        origin: checkouts.origin_of(path),
        property,
        property_name: listed.name.clone(),
        property_sha256: listed.sha256.clone(),
        task_verdict: listed.verdict,
        expected: task.law_verdict(listed),
        data_model,
        input_name: input
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned(),
        input_sha256: files::sha256(&bytes),
        text,
        edits,
        wiring: shim::Wiring::for_task(&facts),
        own_functions: facts.functions.into_iter().collect(),
        task,
    })
}

/// Writes the law's files and lists it. The inner error is a refusal.
fn write(
    package: &mut Package,
    task: &Path,
    accepted: &Accepted,
    options: &ImportOptions,
) -> Result<Result<Imported, String>, Error> {
    let wanted = options
        .law
        .clone()
        .unwrap_or_else(|| naming::default_name(task));
    let (name, origin) = match naming::claim(package, &wanted, accepted) {
        Ok(claimed) => claimed,
        Err(reason) => return Ok(Err(reason)),
    };
    let folder = package.root().join("harness/svcomp");
    for header in shim::headers() {
        let path = folder.join(header.name);
        if path.exists() && !String::from_utf8_lossy(&files::read(&path, MIB)?).contains(PROVENANCE)
        {
            return Ok(Err(format!(
                "{} was not written by the importer, and is never overwritten",
                path.display()
            )));
        }
    }
    let text_path = folder.join(harness::text_file(&name, accepted));
    let is_new = !package.harness(&name).exists() && !package.laws().contains_key(&name);
    if text_path.is_symlink()
        || is_new
            && text_path.exists()
            && files::read(&text_path, 2 * source::MAX_BYTES)? != accepted.text
    {
        return Ok(Err(format!(
            "{} belongs to no law, and is never overwritten",
            text_path.display()
        )));
    }

    let (law, harness) = harness::render(&name, package.harness(&name), accepted, options.malloc);
    let mut changed = files::write(&text_path, &accepted.text)?;
    for header in shim::headers() {
        files::write(&folder.join(header.name), header.text.as_bytes())?;
    }
    changed |= files::write(&law.harness, harness.as_bytes())?;
    package.list(
        &name,
        LawEntry {
            origin,
            property: law.property.to_string(),
            broken: law.expected == Expected::False,
        },
    );
    Ok(Ok(Imported {
        law,
        name_taken: (name != wanted).then_some(wanted),
        changed,
    }))
}
