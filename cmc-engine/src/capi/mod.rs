//! The functions of `cmc.h`, but for `cmc_main`, which belongs to whichever program hosts the
//! engine. Each asks of its arguments what the header says of them.
#![allow(
    clippy::missing_safety_doc,
    missing_docs,
    reason = "cmc.h documents them"
)]

mod linearizable;
mod options;
mod raw_world;
mod run;
mod world;

use std::ffi::{c_char, c_int};

use cmc_sys::CmcModelEntry;

pub use linearizable::*;
pub use options::*;
pub use run::*;
pub use world::*;

use crate::model::text_of;
use crate::{Model, SetupError};

/// The type of `cmc_main`.
pub type Main = unsafe extern "C" fn(c_int, *mut *mut c_char, *const CmcModelEntry, usize) -> c_int;

/// Reads the table that `cmc_main` is given: each entry's name, and its model if that is sound.
///
/// # Safety
///
/// `entries` must be null or point at `count` entries, each as [`Model::from_raw`] asks.
pub unsafe fn read_models(
    entries: *const CmcModelEntry,
    count: usize,
) -> Vec<(String, Result<Model, SetupError>)> {
    let read = |position| {
        // SAFETY: the caller vouches for the entry.
        unsafe {
            let entry = &*entries.add(position);
            (
                text_of(entry.name).unwrap_or_default(),
                Model::from_raw(entry.m),
            )
        }
    };
    if entries.is_null() {
        Vec::new()
    } else {
        (0..count).map(read).collect()
    }
}

/// What the `cmc_engine_table` pointer of a library linked with [`cmc_sys::SHIM`] must point at.
pub fn shim_table(cmc_main: Main) -> &'static [usize] {
    // In the order of the shim's list.
    let functions = [
        cmc_main as *const (),
        cmc_cfg as _,
        cmc_nnodes as _,
        cmc_node as _,
        cmc_requests as _,
        cmc_is_down as _,
        cmc_is_cut as _,
        cmc_history as _,
        cmc_nreplies as _,
        cmc_reply as _,
        cmc_reply_bytes as _,
        cmc_fail as _,
        cmc_request as _,
        cmc_linearizable as _,
        cmc_linearizable_register as _,
        cmc_linearizable_map as _,
        cmc_options_default_v3 as _,
        cmc_run_new_v3 as _,
        cmc_run_free as _,
        cmc_check as _,
        cmc_result_free as _,
        cmc_describe_action as _,
        cmc_print_trace as _,
        cmc_write_replay as _,
        cmc_world_size as _,
        cmc_world_init as _,
        cmc_enabled as _,
        cmc_apply as _,
        cmc_fingerprint as _,
        crate::guard::cmc_guard_abandon as _,
        crate::mutation::cmc_is_mutant as _,
    ];
    functions
        .map(|function| function.expose_provenance())
        .to_vec()
        .leak()
}
