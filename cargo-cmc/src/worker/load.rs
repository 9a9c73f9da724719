//! Loading a model's library, and taking the table that its `main` gives to `cmc_main`.

use std::collections::BTreeSet;
use std::ffi::{CStr, OsStr, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Sender};
use std::{ptr, slice, thread};

use cmc_engine::{HeapOptions, Model, Run, Setup, capi};
use cmc_sys::{CmcCore, CmcModel, CmcModelEntry};
use object::{Object, ObjectSymbol};

use super::later_calls;

const MAIN_STACK_BYTES: usize = 8 << 20;

/// What `main` did first.
enum Call {
    CmcMain { entries: usize, count: usize },
    Return(c_int),
}

static CALLS: OnceLock<Sender<Call>> = OnceLock::new();

/// A library's models, by their names in its table.
pub(super) struct Models(Vec<Entry>);

struct Entry {
    name: String,
    model: Model,
    addresses: Addresses,
    /// What its `CmcCore` says.
    heap: HeapOptions,
}

/// Where a model's functions are. An address is 0 for a hook that the model lacks.
pub(super) struct Addresses {
    /// The functions that make states, by their names in `CmcCore`.
    pub steps: Vec<(&'static str, usize)>,
    /// The other hooks whose answers the engine reuses.
    pub hooks: Vec<(&'static str, usize)>,
    /// In the model's order.
    pub properties: Vec<usize>,
    pub history: Option<usize>,
}

impl Addresses {
    /// # Safety
    ///
    /// The engine must have read the model and accepted it.
    unsafe fn of(model: &CmcModel) -> Self {
        macro_rules! fields {
            ($($name:ident),+) => {
                // SAFETY: there is a core.
                [$((stringify!($name), unsafe { (*model.core).$name }.map_or(0, |it| it as usize))),+]
            };
        }
        // SAFETY: the engine has read as many.
        let properties = unsafe { slice::from_raw_parts(model.props, model.nprops as usize) };
        let properties = properties.iter().map(|property| match property.kind {
            cmc_sys::CMC_ACTION_PROP => property.action.map_or(0, |it| it as usize),
            _ => property.state.map_or(0, |it| it as usize),
        });
        Self {
            steps: fields![step, init, apply_persist, apply_record, permute].to_vec(),
            hooks: fields![direct_actions, clients, crashable, request].to_vec(),
            properties: properties.collect(),
            history: model.history.map(|it| it as usize),
        }
    }
}

impl Models {
    /// Loads a library for the rest of the process's life. A process can load only one.
    pub fn load(path: &Path) -> Result<Self, String> {
        let cannot = |cause: libloading::Error| {
            let reason =
                std::error::Error::source(&cause).map_or(cause.to_string(), ToString::to_string);
            format!("cannot load the model's library: {reason}")
        };
        // SAFETY: this process exists to run the library's code, and the shim gives both
        // symbols these types.
        let main = unsafe {
            let library = Box::leak(Box::new(libloading::Library::new(path).map_err(cannot)?));
            let table = library
                .get::<*mut *const usize>("cmc_engine_table")
                .map_err(cannot)?;
            **table = capi::shim_table(hand_over).as_ptr();
            library.get::<unsafe extern "C" fn(c_int, *mut *mut c_char) -> c_int>("main")
        };
        let main = *main.map_err(
            |_| "the model has no `main`; one of its files needs one that calls `cmc_main`",
        )?;

        // The table may be on `main`'s stack, so `main` gets a thread that never returns from the call.
        let (sender, calls) = mpsc::channel();
        CALLS.get_or_init(|| sender.clone());
        let run_main = move || {
            let mut name = *b"model\0";
            // SAFETY: as above; the arguments are those of a program run with none.
            let status =
                unsafe { main(1, [name.as_mut_ptr().cast(), ptr::null_mut()].as_mut_ptr()) };
            later_calls::end_if_copy();
            sender.send(Call::Return(status))
        };
        thread::Builder::new()
            .stack_size(MAIN_STACK_BYTES)
            .spawn(run_main)
            .map_err(|it| it.to_string())?;
        match calls.recv().map_err(|cause| cause.to_string())? {
            Call::Return(status) => Err(format!(
                "the model's `main` returned {status} without calling `cmc_main`; \
                 it must do so when given no arguments"
            )),
            Call::CmcMain { entries, count } => {
                // SAFETY: `main` is suspended in the call, so its table stays as it is.
                unsafe { Self::read(ptr::with_exposed_provenance(entries), count) }
            }
        }
    }

    /// # Safety
    ///
    /// As for [`capi::read_models`].
    unsafe fn read(entries: *const CmcModelEntry, count: usize) -> Result<Self, String> {
        if entries.is_null() || count == 0 {
            return Err("the model's `main` gives `cmc_main` no models".to_owned());
        }
        let (mut models, mut names) = (Vec::new(), BTreeSet::new());
        for position in 0..count {
            // SAFETY: the caller vouches for the table.
            let (entry, read) = unsafe {
                let entry = &*entries.add(position);
                require_our_layout(entry.m.as_ref().map_or(ptr::null(), |model| model.core))?;
                (entry, capi::read_models(entry, 1))
            };
            for (name, model) in read {
                if !names.insert(name.clone()) {
                    return Err(format!("two models are named `{name}`"));
                }
                let model = model.map_err(|cause| format!("in the model `{name}`: {cause}"))?;
                // SAFETY: the engine has just accepted it.
                let (addresses, heap) =
                    unsafe { (Addresses::of(&*entry.m), heap_of(&*(*entry.m).core)) };
                models.push(Entry {
                    name,
                    model,
                    addresses,
                    heap,
                });
            }
        }
        Ok(Self(models))
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Model)> {
        self.0.iter().map(|it| (it.name.as_str(), &it.model))
    }

    /// As `iter`, with where each model's functions are.
    pub fn addresses(&self) -> impl Iterator<Item = (&str, &Model, &Addresses)> {
        self.0
            .iter()
            .map(|it| (it.name.as_str(), &it.model, &it.addresses))
    }

    /// What each model's `CmcCore` says of its heap, in the order of `iter`.
    pub fn heaps(&self) -> impl Iterator<Item = &HeapOptions> {
        self.0.iter().map(|it| &it.heap)
    }

    pub fn run(&self, name: &str, setup: &Setup) -> Result<Run, String> {
        let found = self.iter().find(|(it, _)| *it == name);
        let (_, model) = found.ok_or_else(|| format!("there is no model named `{name}`"))?;
        Run::new(model, setup).map_err(|cause| cause.to_string())
    }
}

/// # Safety
///
/// The core's `ignore` must be null or a string.
unsafe fn heap_of(core: &CmcCore) -> HeapOptions {
    // SAFETY: the caller vouches for it.
    let ignore = (!core.ignore.is_null()).then(|| unsafe { CStr::from_ptr(core.ignore) });
    let ignore = ignore.unwrap_or_default().to_string_lossy();
    let names = ignore.split(',').map(str::trim).filter(|it| !it.is_empty());
    HeapOptions {
        is_on: core.heap,
        allow_leaks: core.allow_leaks,
        ignore: names.map(String::from).collect(),
    }
}

/// The model's `main` is compiled with our header, but its `CmcCore` may be in a ready-made object
/// that was not.
fn require_our_layout(core: *const CmcCore) -> Result<(), String> {
    match size_of_symbol_at(core.addr()) {
        Some(size) if size != 0 && !size.is_multiple_of(size_of::<CmcCore>() as u64) => {
            Err(format!("the core {}", cmc_engine::OTHER_HEADER))
        }
        _ => Ok(()),
    }
}

/// The loaded file that an address lies in, and how far that is from the file's start in memory.
pub(super) fn locate(address: usize) -> Option<(&'static Path, u64)> {
    // SAFETY: `dladdr` takes any address, and fills in plain data. No library is ever unloaded,
    // so the name that it points to stays.
    let (base, path) = unsafe {
        let mut found = std::mem::zeroed::<libc::Dl_info>();
        let is_found = libc::dladdr(ptr::without_provenance::<c_void>(address), &mut found) != 0;
        is_found.then(|| (found.dli_fbase, CStr::from_ptr(found.dli_fname)))?
    };
    let offset = address.checked_sub(base.addr())? as u64;
    Some((Path::new(OsStr::from_bytes(path.to_bytes())), offset))
}

/// The size of the largest symbol that starts at an address in a loaded library.
fn size_of_symbol_at(address: usize) -> Option<u64> {
    let (path, offset) = locate(address)?;
    let bytes = std::fs::read(path).ok()?;
    let file = object::File::parse(&*bytes).ok()?;
    let symbols = file.symbols().chain(file.dynamic_symbols());
    let here = symbols.filter(|symbol| symbol.address() == offset);
    here.map(|symbol| symbol.size()).max()
}

/// Returns only in the copy of the process that runs the rest of `main`.
extern "C" fn hand_over(
    _: c_int,
    _: *mut *mut c_char,
    entries: *const CmcModelEntry,
    count: usize,
) -> c_int {
    static WAS_CALLED: AtomicBool = AtomicBool::new(false);
    if WAS_CALLED.swap(true, Ordering::Relaxed) {
        // SAFETY: `main` vouches for its table.
        let models = unsafe { capi::read_models(entries, count) }.into_iter();
        later_calls::report(&Vec::from_iter(models.map(|(name, _)| name)));
    }
    let call = Call::CmcMain {
        entries: entries.expose_provenance(),
        count,
    };
    let _ = CALLS.get().map(|calls| calls.send(call));
    later_calls::suspend();
    cmc_sys::CMC_PASS as c_int
}
