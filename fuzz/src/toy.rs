//! A model that takes any state and any event, for the parsers that need a run.

use std::ffi::{c_char, c_int, c_void};
use std::ptr;

use cmc_engine::{Budgets, Model, Setup, capi};
use cmc_sys::{CmcCore, CmcEvent, CmcModel, CmcOptions, CmcOut, CmcProp, CmcRun, CmcWhy, CmcWorld};

fn raw_model() -> &'static CmcModel {
    let core = CmcCore {
        name: c"toy".as_ptr(),
        state_size: 2,
        durable_size: 1,
        cfg_size: 1,
        cfg_default: Some(cfg_default),
        cfg_set: Some(cfg_set),
        nnodes: Some(nodes),
        init: Some(init),
        step: Some(step),
        apply_persist: Some(apply_persist),
        request: Some(request),
        ..CmcCore::default()
    };
    let property = CmcProp {
        kind: cmc_sys::CMC_INV,
        name: c"Holds".as_ptr(),
        state: Some(holds),
        action: None,
    };
    let model = CmcModel {
        history_size: 0,
        history: None,
        describe_history: None,
        permute_history: None,
        name: core.name,
        core: Box::leak(Box::new(core)),
        props: Box::leak(Box::new(property)),
        nprops: 1,
        nalways: 0,
    };
    Box::leak(Box::new(model))
}

thread_local! {
    static RAW: &'static CmcModel = raw_model();
    // SAFETY: the model is whole, and never freed.
    pub static MODEL: Model = RAW.with(|&raw| unsafe { Model::from_raw(raw) }.unwrap());
}

/// A run as a C caller makes one, for `cmc_run_free`.
pub fn c_run() -> *mut CmcRun {
    let (model, mut options) = (RAW.with(|&raw| raw), CmcOptions::default());
    // SAFETY: each pointer is as `cmc.h` asks.
    unsafe {
        capi::cmc_options_default_v3(&mut options);
        (options.drop_budget, options.crash_budget, options.net_cap) = (1, 1, 3);
        capi::cmc_run_new_v3(
            model,
            ptr::null(),
            ptr::null(),
            &options,
            ptr::null_mut(),
            0,
        )
    }
}

pub fn setup() -> Setup {
    let budgets = Budgets {
        drops: 1,
        crashes: 1,
        ..Budgets::libcmc()
    };
    Setup {
        budgets,
        ..Setup::default()
    }
}

extern "C" fn cfg_default(_: *mut c_void) {}

extern "C" fn cfg_set(_: *mut c_void, _: *const c_char, _: *const c_char) -> c_int {
    0
}

extern "C" fn nodes(_: *const c_void) -> c_int {
    2
}

extern "C" fn init(_: *const c_void, _: c_int, _: *mut c_void) {}

extern "C" fn apply_persist(_: *const c_void, _: c_int, _: *mut c_void, _: *const u8, _: u16) {}

extern "C" fn request(_: *const c_void, _: c_int, _: c_int, _: *mut u8) -> c_int {
    1
}

extern "C" fn holds(_: *const CmcWorld, _: *mut CmcWhy) -> bool {
    true
}

/// A request goes to the other node, which stores it and then replies to its own.
unsafe extern "C" fn step(
    _: *const c_void,
    node: c_int,
    _: *mut c_void,
    event: *const CmcEvent,
    out: *mut CmcOut,
) {
    // SAFETY: the engine passes an event, and room for outputs.
    let (event, out) = unsafe { (&*event, &mut *out) };
    let (kind, dst, len) = match event.kind.into() {
        cmc_sys::CMC_EV_CLIENT => (cmc_sys::CMC_OUT_SEND, u8::from(node == 0), 1),
        cmc_sys::CMC_EV_RECV => (cmc_sys::CMC_OUT_PERSIST, 0, 1),
        cmc_sys::CMC_EV_FLUSHED => (cmc_sys::CMC_OUT_REPLY, 0, 0),
        _ => return,
    };
    out.n = 1;
    out.o[0] = cmc_sys::CmcOutput {
        kind: kind as u8,
        dst,
        len,
        ..Default::default()
    };
}
