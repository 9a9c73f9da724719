//! `CmcRun`: making one, searching it, and stepping through it by hand.

use std::ffi::{CStr, OsStr, c_char, c_int};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::{ptr, slice};

use cmc_sys::{CmcAction, CmcModel, CmcOptions, CmcResult, CmcRun, FILE};
use parking_lot::Mutex;

use super::options;
use super::raw_world::RawWorlds;
use crate::guard::{self, recovering};
use crate::model::text_of;
use crate::replay::{Origin, ReplayFile};
use crate::{
    Action, Controls, Cursor, Limits, Model, Progress, Report, Run, Search, Setup, Snapshot,
    StepError, Verdict, check, describe_action, print_trace,
};

/// What a `CmcRun *` points at.
#[repr(C)]
struct Handle {
    /// First, since properties read the start of it.
    run: Run,
    model: *const CmcModel,
    options: CmcOptions,
    search: Search,
    limits: Limits,
    /// Borrows `run`, so `cmc_run_free` drops it first.
    by_hand: Mutex<Option<ByHand>>,
}

/// Kept between calls, so that stepping by hand gets the caches too.
struct ByHand {
    cursor: Cursor<'static>,
    start: Snapshot,
    worlds: RawWorlds,
}

/// A C stream.
struct Stream(*mut FILE);

// SAFETY: the C library locks a stream for each call.
unsafe impl Send for Stream {}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // SAFETY: whoever made it vouched for the stream.
        Ok(unsafe { libc::fwrite(bytes.as_ptr().cast(), 1, bytes.len(), self.0.cast()) })
    }

    fn flush(&mut self) -> io::Result<()> {
        // SAFETY: as above.
        unsafe { libc::fflush(self.0.cast()) };
        Ok(())
    }
}

/// # Safety
///
/// `run` must come from `cmc_run_new`, and not yet be freed.
unsafe fn handle(run: *const CmcRun) -> &'static Handle {
    // SAFETY: the caller's.
    unsafe { &*run.cast() }
}

/// # Safety
///
/// `run` must come from `cmc_run_new`, or be that of a property's world.
unsafe fn bare_run<'a>(run: *const CmcRun) -> &'a Run {
    // SAFETY: the caller's, and a handle starts with its run.
    unsafe { &*run.cast() }
}

/// Fails the callback under way, if there is one. Its worlds lack the network and all else that
/// is pending, since properties are judged once for many worlds.
fn is_refused(function: &str) -> bool {
    let is_refused = guard::is_in_call();
    if is_refused {
        guard::fail(|| {
            format!(
                "it called {function}, which no callback may; a property sees only the nodes' \
                 states, the request counts and the logs"
            )
        });
    }
    is_refused
}

/// # Safety
///
/// `actions` must point at `count` actions, if that is positive.
unsafe fn actions<'a>(actions: *const CmcAction, count: c_int) -> &'a [Action] {
    if count > 0 {
        // SAFETY: the caller's, and an action is a `u64`.
        unsafe { slice::from_raw_parts(actions.cast(), count as usize) }
    } else {
        &[]
    }
}

/// # Safety
///
/// `path` must be null or a C string.
unsafe fn path_of(path: *const c_char) -> Option<PathBuf> {
    // SAFETY: the caller's.
    let bytes = (!path.is_null()).then(|| unsafe { CStr::from_ptr(path) }.to_bytes());
    bytes.map(|bytes| OsStr::from_bytes(bytes).into())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cmc_run_new_v3(
    model: *const CmcModel,
    cfg: *const c_char,
    names: *const *const c_char,
    options: *const CmcOptions,
    error: *mut c_char,
    error_size: usize,
) -> *mut CmcRun {
    if is_refused("cmc_run_new") {
        return ptr::null_mut();
    }
    // SAFETY: the caller's.
    match unsafe { Handle::new(model, cfg, names, options) } {
        Ok(handle) => return Box::into_raw(Box::new(handle)).cast(),
        Err(_) if error.is_null() => {}
        // SAFETY: the caller's.
        Err(text) => options::copy_text(&text, unsafe {
            slice::from_raw_parts_mut(error, error_size)
        }),
    }
    ptr::null_mut()
}

impl Handle {
    /// # Safety
    ///
    /// As for `cmc_run_new`.
    unsafe fn new(
        raw: *const CmcModel,
        cfg: *const c_char,
        names: *const *const c_char,
        options: *const CmcOptions,
    ) -> Result<Self, String> {
        // SAFETY: the caller's; `names` ends in a null pointer.
        let (model, cfg, properties, options) = unsafe {
            let listed = || {
                (0..)
                    .map_while(|position| text_of(*names.add(position)))
                    .collect()
            };
            (
                Model::from_raw(raw),
                text_of(cfg),
                (!names.is_null()).then(listed),
                options.as_ref(),
            )
        };
        let model = model.map_err(|error| error.to_string())?;
        let options = *options.ok_or("the options are NULL")?;
        let (search, limits) = options::search(&options)?;
        // SAFETY: the caller's.
        let more = unsafe { text_of(options.budgets) }.unwrap_or_default();
        let budgets = options::budgets(&options, &more, model.is_direct())?;
        let setup = Setup {
            cfg: cfg.unwrap_or_default(),
            properties,
            budgets,
            determinism: options.det,
            symmetry: options.symmetry,
            ..Setup::default()
        };
        let run = Run::new(&model, &setup).map_err(|error| error.to_string())?;
        Ok(Self {
            run,
            model: raw,
            options,
            search,
            limits,
            by_hand: Mutex::new(None),
        })
    }

    /// The model's own string for a name, which outlives the run.
    fn name(&self, name: &str) -> *const c_char {
        let position = self
            .run
            .model()
            .properties()
            .iter()
            .position(|property| property.name == name);
        // SAFETY: the model was read from these same tables.
        position.map_or(c"cmc:engine".as_ptr(), |position| unsafe {
            (*(*self.model).props.add(position)).name
        })
    }

    /// A violation stands even if its trace cannot be saved; its reason then says so.
    fn save_trace(&self, mut report: Report, path: Option<PathBuf>) -> Report {
        if let (Verdict::Violation(violation), Some(path)) = (&mut report.verdict, path)
            && let Some(file) = ReplayFile::of_violation(&self.run, Origin::default(), violation)
            && let Err(error) = file.save(&path)
        {
            violation.why += &format!(" ({error})");
        }
        report
    }

    /// Runs `step` with the cursor at a raw world, or else at the initial one.
    fn by_hand<R>(
        &'static self,
        world: Option<&[u8]>,
        step: impl FnOnce(&mut ByHand) -> Result<R, StepError>,
    ) -> Result<R, StepError> {
        let mut slot = self.by_hand.lock();
        let by_hand = match &mut *slot {
            Some(by_hand) => by_hand,
            empty => {
                let mut cursor = Cursor::new(&self.run)?;
                empty.insert(ByHand {
                    start: cursor.snapshot(),
                    cursor,
                    worlds: RawWorlds::default(),
                })
            }
        };
        match world {
            Some(world) => by_hand.cursor.restore(
                &by_hand
                    .worlds
                    .read(&self.run, world)
                    .ok_or(StepError::NotEnabled)?,
            ),
            None => by_hand.cursor.restore(&by_hand.start),
        }
        step(by_hand)
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cmc_run_free(run: *mut CmcRun) {
    if !run.is_null() && !is_refused("cmc_run_free") {
        // SAFETY: the caller's, as for each function here.
        drop(unsafe { handle(run) }.by_hand.lock().take());
        // SAFETY: it came from `Box::into_raw`.
        drop(unsafe { Box::from_raw(run.cast::<Handle>()) });
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cmc_check(run: *mut CmcRun, result: *mut CmcResult) {
    if is_refused("cmc_check") {
        return;
    }
    // SAFETY: the caller's.
    let handle = unsafe { handle(run) };
    let period = if handle.options.out.is_null() {
        0
    } else {
        handle.options.progress_s as u64
    };
    let progress = Progress::printer(period, Stream(handle.options.out));
    let controls = Controls {
        progress: Some(&progress),
        ..Controls::default()
    };
    let mut replayed = None;
    let report = recovering(|| match handle.search {
        // SAFETY: the caller's.
        Search::Replay(_) => match unsafe { path_of(handle.options.replay_in) } {
            Some(path) => ReplayFile::load(&path).map_or_else(Report::of_error, |file| {
                replayed = file
                    .resolve(&handle.run)
                    .ok()
                    .map(|resolved| resolved.actions);
                file.check_exactly(&handle.run, controls)
            }),
            None => Report::of_error("a replay needs replay_in, which is NULL"),
        },
        _ => check(&handle.run, &handle.search, &handle.limits, controls),
    });
    // SAFETY: the caller's.
    let report = handle.save_trace(report, unsafe { path_of(handle.options.trace_out) });
    let filled = options::result(&report, replayed.as_deref(), |name| handle.name(name));
    // SAFETY: the caller's.
    unsafe { result.write(filled) };
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cmc_describe_action(run: *mut CmcRun, action: CmcAction, file: *mut FILE) {
    // SAFETY: the caller's.
    let describe = || describe_action(unsafe { bare_run(run) }, Action(action));
    // The stream keeps its own error flag.
    let _ = guard::shielded(|| Stream(file).write_all(describe().as_bytes()));
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cmc_print_trace(
    run: *mut CmcRun,
    trace: *const CmcAction,
    count: c_int,
    file: *mut FILE,
) {
    if is_refused("cmc_print_trace") {
        return;
    }
    // SAFETY: the caller's.
    let (handle, trace) = unsafe { (handle(run), actions(trace, count)) };
    // The stream keeps its own error flag.
    let _ = print_trace(&handle.run, trace, None, None, &mut Stream(file));
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cmc_write_replay(
    run: *mut CmcRun,
    path: *const c_char,
    trace: *const CmcAction,
    count: c_int,
) -> c_int {
    if is_refused("cmc_write_replay") {
        return -1;
    }
    // SAFETY: the caller's.
    let (handle, path, trace) = unsafe { (handle(run), path_of(path), actions(trace, count)) };
    let file = ReplayFile::record(&handle.run, Origin::default(), trace);
    let is_whole = usize::try_from(count) == Ok(file.steps.len());
    let saved = is_whole && path.is_some_and(|path| file.save(&path).is_ok());
    if saved { 0 } else { -1 }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cmc_world_size(run: *const CmcRun) -> usize {
    // SAFETY: the caller's.
    unsafe { bare_run(run) }.world_size()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cmc_world_init(run: *mut CmcRun, world: *mut u8) {
    if is_refused("cmc_world_init") {
        return;
    }
    // SAFETY: the caller's.
    let (handle, world) = unsafe {
        (
            handle(run),
            slice::from_raw_parts_mut(world, cmc_world_size(run)),
        )
    };
    world.fill(0);
    // If `init` breaks a rule the world stays zero, and nothing is enabled in it.
    let _ = handle.by_hand(None, |by_hand| {
        Ok(by_hand.worlds.write(&handle.run, &by_hand.start, world))
    });
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cmc_enabled(
    run: *mut CmcRun,
    world: *const u8,
    out: *mut CmcAction,
    max: c_int,
) -> c_int {
    if is_refused("cmc_enabled") {
        return -1;
    }
    // SAFETY: the caller's.
    let (handle, world) = unsafe {
        (
            handle(run),
            slice::from_raw_parts(world, cmc_world_size(run)),
        )
    };
    match handle.by_hand(Some(world), |by_hand| by_hand.cursor.enabled()) {
        Ok(enabled) if enabled.len() as c_int <= max => {
            for (position, action) in enabled.iter().enumerate() {
                // SAFETY: the caller has room for `max` actions.
                unsafe { out.add(position).write(action.0) };
            }
            enabled.len() as c_int
        }
        Err(StepError::Broken(why)) if why.starts_with(crate::sandbox::DETERMINISM_GATE) => -2,
        _ => -1,
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cmc_apply(run: *mut CmcRun, world: *mut u8, action: CmcAction) -> c_int {
    if is_refused("cmc_apply") {
        return -1;
    }
    // SAFETY: the caller's.
    let (handle, world) = unsafe {
        (
            handle(run),
            slice::from_raw_parts_mut(world, cmc_world_size(run)),
        )
    };
    let before = world.to_vec();
    let taken = handle.by_hand(Some(&before), |by_hand| {
        by_hand.cursor.take(Action(action))?;
        Ok(by_hand
            .worlds
            .write(&handle.run, &by_hand.cursor.snapshot(), world))
    });
    if taken == Ok(Some(())) { 0 } else { -1 }
}
