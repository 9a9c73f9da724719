//! Stopping early: on Ctrl-C, on SIGTERM or SIGHUP, and when the output has nowhere to go.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use cmc_build::{Error, tool};
use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::flag;

static STOP: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
static SIGNAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);
/// Whether a signal now ends the process at once.
static IMPATIENT: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// Signals this close together are one request. `timeout` signals the process and then its group,
/// and a wrapper may forward a signal that the terminal has sent us too.
const SAME_REQUEST: Duration = Duration::from_secs(1);

/// Makes the first signal a request to stop. One that comes later ends the process at once.
pub fn catch() -> miette::Result<()> {
    // Under `nohup`, a hang-up must go on being ignored.
    let hang_up = (!is_ignored(SIGHUP)).then_some(SIGHUP);
    for signal in [SIGINT, SIGTERM].into_iter().chain(hang_up) {
        flag::register_conditional_default(signal, Arc::clone(&IMPATIENT))
            .and_then(|_| flag::register_usize(signal, Arc::clone(&SIGNAL), signal as usize))
            .and_then(|_| flag::register(signal, Arc::clone(&STOP)))
            .map_err(|cause| Error::new(format!("cannot handle signals: {cause}")))?;
    }
    std::thread::spawn(watch);
    Ok(())
}

fn is_ignored(signal: i32) -> bool {
    // SAFETY: with no new action, `sigaction` only fills in plain data.
    unsafe {
        let mut action = std::mem::zeroed::<libc::sigaction>();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

/// Does what a signal handler cannot.
fn watch() {
    let mut signalled = None;
    loop {
        std::thread::sleep(Duration::from_millis(100));
        if requested() {
            stop_tools();
        }
        if SIGNAL.load(Ordering::SeqCst) != 0 {
            let waited = signalled.get_or_insert_with(Instant::now).elapsed();
            IMPATIENT.store(waited >= SAME_REQUEST, Ordering::SeqCst);
        }
    }
}

/// A terminal signals the compilers, `make` and Cargo itself, but `kill` and a closed pipe do not.
fn stop_tools() {
    let running = tool::running();
    for process in running.iter().filter_map(|&id| Pid::from_raw(id as i32)) {
        let _ = kill_process(process, Signal::TERM);
    }
}

/// Asks all work to stop.
pub fn request() {
    STOP.store(true, Ordering::SeqCst);
}

/// Whether work should stop. If so, the status is never 0.
pub fn requested() -> bool {
    STOP.load(Ordering::SeqCst)
}

/// The same, for a library that watches a flag.
pub fn flag() -> &'static AtomicBool {
    &STOP
}

/// Dies of the signal that was caught, if any, so that a calling shell stops too.
pub fn exit_by_signal() {
    let signal = SIGNAL.load(Ordering::SeqCst);
    if signal != 0 {
        let _ = signal_hook::low_level::emulate_default_handler(signal as i32);
    }
}
