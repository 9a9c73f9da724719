//! `CmcOptions` and `CmcResult`, to and from the engine's own types.

use std::ffi::{c_char, c_int};
use std::ptr;
use std::time::Duration;

use cmc_sys::{CmcOptions, CmcResult};

use crate::{Action, Budgets, Engine, Limits, Net, Report, Search, Verdict};

unsafe extern "C" {
    static stdout: *mut libc::FILE;
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cmc_options_default_v3(options: *mut CmcOptions) {
    let budgets = Budgets::libcmc();
    let defaults = CmcOptions {
        search: cmc_sys::CMC_BFS,
        max_depth: Search::DEFAULT_DEPTH as c_int,
        walks: Search::DEFAULT_WALKS,
        client_budget: budgets.clients.into(),
        net_cap: budgets.net_cap.into(),
        persist_cap: budgets.persist_cap.into(),
        reply_cap: budgets.reply_cap.into(),
        live_steps: budgets.live_steps.get() as c_int,
        // SAFETY: the C library sets it before `main`.
        out: unsafe { stdout }.cast(),
        ..CmcOptions::default()
    };
    // SAFETY: the caller's.
    unsafe { options.write(defaults) };
}

/// `more` is the text of the field `budgets`.
pub(super) fn budgets(options: &CmcOptions, more: &str, direct: bool) -> Result<Budgets, String> {
    // A direct-action model has no environment, so no budget can be too large for it.
    let byte = |name: &str, value: c_int| {
        let value = if direct {
            value.min(u8::MAX.into())
        } else {
            value
        };
        u8::try_from(value).map_err(|_| format!("{name} is {value}, and must be 0 to 255"))
    };
    let live_steps = u32::try_from(options.live_steps)
        .ok()
        .and_then(std::num::NonZeroU32::new);
    let budgets = Budgets {
        clients: byte("client_budget", options.client_budget)?,
        drops: byte("drop_budget", options.drop_budget)?,
        dups: byte("dup_budget", options.dup_budget)?,
        crashes: byte("crash_budget", options.crash_budget)?,
        net: match options.net {
            cmc_sys::CMC_NET_FIFO => Net::Fifo,
            cmc_sys::CMC_NET_BAG => Net::Bag,
            other => return Err(format!("net is {other}, which is no CmcNet")),
        },
        net_cap: byte("net_cap", options.net_cap)?,
        persist_cap: byte("persist_cap", options.persist_cap)?,
        reply_cap: byte("reply_cap", options.reply_cap)?,
        live_steps: live_steps.ok_or("live-steps must be at least 1")?,
        ..Budgets::default()
    };
    budgets.with_text(more)
}

/// The search, in which a replay has no actions yet, and its limits.
pub(super) fn search(options: &CmcOptions) -> Result<(Search, Limits), String> {
    let depth = u32::try_from(options.max_depth)
        .ok()
        .filter(|&depth| depth >= 1)
        .ok_or("max_depth must be at least 1")?;
    let time = Duration::try_from_secs_f64(options.time_limit)
        .map_err(|error| format!("time_limit: {error}"))?;
    if options.progress_s < 0 {
        return Err("progress_s must not be negative".to_owned());
    }
    let search = match options.search {
        cmc_sys::CMC_BFS => Search::Exhaustive(Engine::Explicit),
        cmc_sys::CMC_DFS => Search::DepthFirst { bound: depth },
        cmc_sys::CMC_SIMULATE => Search::Simulate {
            seed: options.seed,
            walks: options.walks,
            depth,
        },
        cmc_sys::CMC_REPLAY => Search::Replay(Vec::new()),
        other => return Err(format!("search is {other}, which is no CmcSearch")),
    };
    let limits = Limits {
        max_states: (options.max_states != 0).then_some(options.max_states),
        time: (!time.is_zero()).then_some(time),
        stop_on_witness: options.stop_on_witness,
        coverage: options.coverage,
        // As in libcmc, since these options have no way to ask for one.
        workers: Some(std::num::NonZeroUsize::MIN),
        ..Limits::default()
    };
    Ok((search, limits))
}

/// Copies as much of `text` as fits, with its terminator.
pub(super) fn copy_text(text: &str, to: &mut [c_char]) {
    let Some(room) = to.len().checked_sub(1) else {
        return;
    };
    let bytes = &text.as_bytes()[..text.len().min(room)];
    to[..bytes.len()].copy_from_slice(bytemuck::cast_slice(bytes));
    to[bytes.len()] = 0;
}

/// `replayed` is the trace of a clean replay, and `name` gives the C string of a property's name.
pub(super) fn result(
    report: &Report,
    replayed: Option<&[Action]>,
    name: impl Fn(&str) -> *const c_char,
) -> CmcResult {
    let saturated = |count: u128| u64::try_from(count).unwrap_or(u64::MAX);
    let mut result = CmcResult {
        verdict: report.verdict.status().into(),
        distinct: saturated(report.counts.distinct),
        generated: saturated(report.counts.generated),
        left: report.counts.left,
        depth: report.counts.depth.unwrap_or(0) as c_int,
        wall_s: report.counts.elapsed.as_secs_f64(),
        ..CmcResult::default()
    };
    let mut trace = None;
    match &report.verdict {
        Verdict::Pass => trace = replayed,
        Verdict::Incomplete(limit) => copy_text(&limit.to_string(), &mut result.why),
        Verdict::Error(error) => copy_text(error, &mut result.why),
        Verdict::Violation(violation) => {
            result.prop = name(&violation.property);
            copy_text(&violation.reason(), &mut result.why);
            result.fair_from = violation.fair_from.unwrap_or(0) as c_int;
            trace = violation.trace.as_deref();
        }
    }
    if let Some(actions) = trace {
        // SAFETY: `cmc_result_free` gives it back to `free`.
        result.trace = unsafe { libc::calloc(actions.len() + 1, size_of::<u64>()) }.cast();
        if !result.trace.is_null() {
            result.trace_len = actions.len() as c_int + 1;
            // SAFETY: the block is large enough, and an action is a `u64`.
            unsafe {
                ptr::copy_nonoverlapping(actions.as_ptr().cast(), result.trace, actions.len())
            };
        }
    }
    for (slot, witness) in report
        .witnesses
        .iter()
        .take(result.witness_name.len())
        .enumerate()
    {
        result.nwitness += 1;
        result.witness_name[slot] = name(&witness.name);
        result.witness_depth[slot] = witness.depth.unwrap_or(0) as c_int;
    }
    for kind in &report.coverage {
        let slot = usize::from(kind.sample.kind_number());
        (result.cov_gen[slot], result.cov_new[slot]) = (kind.generated, kind.new);
        result.cov_sample[slot] = kind.sample.0;
    }
    result
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cmc_result_free(result: *mut CmcResult) {
    // SAFETY: the caller's, and the trace came from `calloc`.
    unsafe { libc::free(std::mem::replace(&mut (*result).trace, ptr::null_mut()).cast()) };
}
