//! `libcmc.a`: the engine's C interface, and `cmc_main`, the command line of a model's own binary.

mod arguments;
mod output;
mod tlc;

use std::ffi::{CStr, OsStr, c_char, c_int};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;

use cmc_engine::capi::read_models;
use cmc_engine::replay::{Origin, ReplayFile};
use cmc_engine::{Controls, Model, Progress, Run, SetupError, Verdict, recovering};
use cmc_sys::CmcModelEntry;

use arguments::{Arguments, Mode, usage};

/// Each name in the table that `cmc_main` is given, with its model.
type Models = [(String, Result<Model, SetupError>)];

/// `cmc_main`, under the name that `cmc.h` gives it.
///
/// # Safety
///
/// The arguments must be `main`'s own, and a table of `count` models.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cmc_main_v3(
    argc: c_int,
    argv: *mut *mut c_char,
    models: *const CmcModelEntry,
    count: usize,
) -> c_int {
    // SAFETY: the caller's. What the program printed so far must come out before ours.
    let (words, models) = unsafe {
        libc::fflush(std::ptr::null_mut());
        let word = |position| CStr::from_ptr(*argv.offset(position as isize));
        (
            Vec::from_iter((1..argc).map(word)),
            read_models(models, count),
        )
    };
    status(&words, &models).into()
}

fn status(words: &[&CStr], models: &Models) -> u8 {
    let words = words.iter().map(|word| OsStr::from_bytes(word.to_bytes()));
    let ran = Arguments::parse(words).and_then(|arguments| run(&arguments, models));
    ran.unwrap_or_else(|error| {
        // There is nowhere left to report a failure of this.
        let _ = writeln!(io::stderr(), "cmc: error: {error}");
        Verdict::Error(error).status()
    })
}

fn find<'a>(models: &'a Models, name: Option<&str>) -> Result<&'a Model, String> {
    let names = || {
        models
            .iter()
            .map(|entry| &*entry.0)
            .collect::<Vec<_>>()
            .join(", ")
    };
    let name =
        name.ok_or_else(|| format!("--model is needed, one of: {}\n\n{}", names(), usage()))?;
    let (_, model) = models
        .iter()
        .rfind(|entry| entry.0 == name)
        .ok_or_else(|| {
            format!(
                "there is no model `{name}`; there is: {}\n\n{}",
                names(),
                usage()
            )
        })?;
    model.as_ref().map_err(SetupError::to_string)
}

/// The entry that a replay file was recorded from, which it knows by either name.
fn recorded_entry<'a>(models: &'a Models, file: &'a ReplayFile) -> &'a str {
    let entry = file
        .context
        .as_ref()
        .and_then(|it| it.origin.entry.as_ref());
    let is_model =
        |model: &Result<Model, _>| model.as_ref().is_ok_and(|it| it.name() == file.model);
    let found = models.iter().rfind(|it| Some(&it.0) == entry);
    let found = found.or_else(|| {
        models
            .iter()
            .rfind(|it| it.0 == file.model || is_model(&it.1))
    });
    found.map_or(&file.model, |it| &it.0)
}

fn run(arguments: &Arguments, models: &Models) -> Result<u8, String> {
    let mut out = io::BufWriter::new(io::stdout());
    let unwritable = |error| format!("cannot write the report: {error}");
    if arguments.help {
        return writeln!(out, "{}", usage())
            .and_then(|()| out.flush())
            .map(|()| 0)
            .map_err(unwritable);
    }
    let replay = match &arguments.mode {
        Mode::Replay(path) => Some(ReplayFile::load(path).map_err(|error| error.to_string())?),
        _ => None,
    };
    let recorded = replay.as_ref().map(|file| recorded_entry(models, file));
    let entry = arguments.model.as_deref().or(recorded);
    let model = find(models, entry)?;
    if arguments.list {
        return output::properties(model, &mut out)
            .map(|()| 0)
            .map_err(unwritable);
    }
    let setup = arguments.setup(model, replay.as_ref())?;
    let search = arguments.search()?;
    let run = Run::new(model, &setup).map_err(|error| error.to_string())?;
    output::heading(&run, &search, &mut out).map_err(unwritable)?;

    let progress = Progress::printer(arguments.progress_seconds, io::stdout());
    let controls = Controls {
        progress: Some(&progress),
        ..Controls::default()
    };
    // Telling a trace calls the model again, so it too is done before anything is printed.
    let (report, text, trace) = recovering(|| {
        let report = match &replay {
            Some(file) => file.check_exactly(&run, controls),
            None => cmc_engine::check(&run, &search, &arguments.limits, controls),
        };
        let mut text = Vec::new();
        let told = output::verdict(&run, &search, &report, arguments.quiet, &mut text);
        let origin = Origin {
            entry: entry.map(str::to_owned),
            ..Origin::default()
        };
        let trace = match (&report.verdict, &arguments.trace_out) {
            (Verdict::Violation(found), Some(_)) => ReplayFile::of_violation(&run, origin, found),
            _ => None,
        };
        (report, told.map(|()| text), trace)
    });
    (text.and_then(|text| out.write_all(&text))).map_err(unwritable)?;
    let mut saved = Ok(());
    if let Some((file, path)) = trace.zip(arguments.trace_out.as_ref()) {
        // The path may be /dev/stdout.
        out.flush().map_err(unwritable)?;
        saved = file.save(path);
        if saved.is_ok() {
            let (path, actions) = (path.display(), file.steps.len());
            writeln!(out, "Replay file written to {path} ({actions} actions).")
                .map_err(unwritable)?;
        }
    }
    output::figures(&run, &report, &mut out).map_err(unwritable)?;
    saved.map_err(|error| error.to_string())?;
    Ok(report.verdict.status())
}
