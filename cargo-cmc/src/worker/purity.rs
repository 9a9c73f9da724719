//! The part of the purity gate that needs a loaded model: what its callbacks and its cfg point to.

use std::ffi::c_void;
use std::ptr;

use cmc_build::Library;
use cmc_build::purity::{Callback, Callbacks, Finding, Judgement, distinct, scan_pointers};
use cmc_engine::{HeapOptions, Run, Setup};
use serde::{Deserialize, Serialize};

use super::load::{Models, locate};

#[derive(Serialize, Deserialize)]
pub struct ScannedModels {
    pub findings: Vec<Finding>,
    /// A model whose step reaches no code of the core, and that function's name.
    pub stray_step: Option<(String, String)>,
    /// Each model's name, with those of its properties that may share memory between calls.
    pub impure_properties: Vec<(String, Vec<String>)>,
}

pub(super) fn scan_models(library: &Library, models: &Models) -> Result<ScannedModels, String> {
    let judgement = judge(library, models)?;
    let setup = Setup {
        heap: heap_options(library),
        ..Setup::default()
    };
    let (mut findings, mut by_model) = (judgement.findings.clone(), Vec::new());
    for (name, _) in models.iter() {
        // A model may need settings, and each run has its own cfg scanned in any case.
        if let Ok(run) = models.run(name, &setup) {
            findings.extend(scan_cfg(library, name, &run)?);
        }
        let impure = impure_properties(library, models, name, &judgement);
        by_model.push((
            name.to_owned(),
            impure.map(|(it, _)| it.to_owned()).collect(),
        ));
    }
    Ok(ScannedModels {
        findings: distinct(findings),
        stray_step: stray_step(library, models, &judgement),
        impure_properties: by_model,
    })
}

/// Sets up a run, and tells the engine which of its code is pure, and what the manifest says of its
/// heap. Fails if its core is impure.
pub(super) fn pure_run(
    library: &Library,
    models: &Models,
    name: &str,
    setup: &Setup,
) -> Result<Run, String> {
    let judgement = judge(library, models)?;
    require_pure(&judgement.findings)?;
    let is_selected = |(property, always): (&str, bool)| {
        let named = setup.properties.as_ref();
        always || named.is_none_or(|names| names.iter().any(|it| it == property))
    };
    let setup = Setup {
        pure_core: true,
        pure_properties: !impure_properties(library, models, name, &judgement).any(is_selected),
        heap: heap_options(library),
        ..setup.clone()
    };
    let run = models.run(name, &setup)?;
    require_pure(&scan_cfg(library, name, &run)?)?;
    Ok(run)
}

pub(super) fn heap_options(library: &Library) -> HeapOptions {
    HeapOptions {
        is_on: library.allowances.heap,
        allow_leaks: library.allowances.allow_leaks,
        ignore: library.allowances.ignore.clone(),
    }
}

/// The manifest decides which rules the code was held to, and how its model was compiled.
pub(super) fn require_agreement_on_heap(library: &Library, models: &Models) -> Result<(), String> {
    let is_rust = library.parts.target_libdir.is_some();
    for ((name, _), declared) in models.iter().zip(models.heaps()) {
        let problem = match (declared.is_on, library.allowances.heap, is_rust) {
            (true, false, true) => {
                "is exported with `heap`, so its table in the manifest needs `heap = true`"
            }
            (true, false, false) => {
                "sets `CmcCore.heap`, so its table in the manifest needs `heap = true`"
            }
            (false, true, true) => {
                "has `heap = true` in the manifest, so it needs `cmc_core::export!(YourCore, heap)`"
            }
            _ => continue,
        };
        return Err(format!("the core of the model `{name}` {problem}"));
    }
    Ok(())
}

fn stray_step(
    library: &Library,
    models: &Models,
    judgement: &Judgement,
) -> Option<(String, String)> {
    models.addresses().find_map(|(model, _, addresses)| {
        let &(_, step) = addresses.steps.iter().find(|(hook, _)| *hook == "step")?;
        let function = judgement.outside_core.get(&offset_in(library, step)?)?;
        Some((model.to_owned(), function.clone()))
    })
}

/// Each with whether it is always called. The history is called as a property is, so it is one of them.
fn impure_properties<'a>(
    library: &Library,
    models: &'a Models,
    name: &str,
    judgement: &Judgement,
) -> impl Iterator<Item = (&'a str, bool)> {
    let is_pure = |offset| judgement.pure_properties.contains(&offset);
    // With a heap, every call takes its turn whatever it does.
    let model =
        (models.addresses()).filter(move |(it, ..)| *it == name && !library.allowances.heap);
    model
        .flat_map(|(_, model, addresses)| {
            let properties = model.properties().iter().map(|it| (&*it.name, it.always));
            let history = addresses
                .history
                .iter()
                .map(|it| (("its history", true), it));
            properties.zip(&addresses.properties).chain(history)
        })
        .filter(move |&(_, &address)| !offset_in(library, address).is_some_and(is_pure))
        .map(|(property, _)| property)
}

fn require_pure(findings: &[Finding]) -> Result<(), String> {
    match findings.first() {
        None => Ok(()),
        Some(finding) => Err(format!("the model makes its core impure: {finding}")),
    }
}

fn judge(library: &Library, models: &Models) -> Result<Judgement, String> {
    let mut callbacks = Callbacks::default();
    for (model, _, addresses) in models.addresses() {
        let callback = |&(hook, address): &(&str, usize)| {
            (address != 0).then(|| Callback {
                name: format!("the `{hook}` of the model `{model}`"),
                offset: offset_in(library, address),
            })
        };
        (callbacks.steps).extend(addresses.steps.iter().filter_map(callback));
        (callbacks.hooks).extend(addresses.hooks.iter().filter_map(callback));
        let properties = addresses.properties.iter().chain(&addresses.history);
        (callbacks.properties).extend(properties.filter_map(|&it| offset_in(library, it)));
    }
    callbacks.scan(library).map_err(|cause| cause.to_string())
}

/// The cfg has no types, so a word in it is taken for a pointer if there is memory at that address.
fn scan_cfg(library: &Library, model: &str, run: &Run) -> Result<Vec<Finding>, String> {
    let cfg = run.cfg_bytes();
    let itself = cfg.as_ptr().addr()..=cfg.as_ptr_range().end.addr();
    let words = cfg.windows(size_of::<usize>()).enumerate();
    let pointers = words.filter_map(|(position, word)| {
        let address = usize::from_ne_bytes(word.try_into().ok()?);
        let offset = offset_in(library, address);
        // Out of line, as in a packed struct, it takes more: numbers side by side make many words.
        let is_aligned = position % size_of::<usize>() == 0;
        let is_elsewhere = is_aligned && is_mapped(address) && !itself.contains(&address);
        (offset.is_some() || is_elsewhere).then(|| Callback {
            name: format!("the pointer at byte {position} of the cfg of the model `{model}`"),
            offset,
        })
    });
    scan_pointers(library, &Vec::from_iter(pointers)).map_err(|cause| cause.to_string())
}

fn offset_in(library: &Library, address: usize) -> Option<u64> {
    let (file, offset) = locate(address)?;
    (file == library.path).then_some(offset)
}

fn is_mapped(address: usize) -> bool {
    let page = address - address % rustix::param::page_size();
    // SAFETY: `mincore` takes any address, and writes one byte for one page.
    unsafe { libc::mincore(ptr::without_provenance_mut::<c_void>(page), 1, &mut 0) == 0 }
}
