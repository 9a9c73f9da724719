//! Chooses one of the mutants that are compiled into a library together.
//!
//! Such code asks `cmc_is_mutant` at each place that a mutant changes, with that mutant's number.

use std::cell::{Cell, RefCell};
use std::ffi::{c_int, c_uint};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

const NONE: u32 = u32::MAX;

static SELECTED: AtomicU32 = AtomicU32::new(NONE);
static HAS_RUN: AtomicBool = AtomicBool::new(false);

thread_local! {
    static IS_SUSPENDED: Cell<bool> = const { Cell::new(false) };
    /// For each number, whether it has been asked about. It is empty unless a survey is under way.
    static REACHED: RefCell<Vec<bool>> = const { RefCell::new(Vec::new()) };
    static IS_SURVEYING: Cell<bool> = const { Cell::new(false) };
}

/// Makes a mutant's code run from now on, in this whole process.
pub fn select_mutant(number: Option<u32>) {
    SELECTED.store(number.unwrap_or(NONE), Ordering::Relaxed);
}

pub(crate) extern "C" fn cmc_is_mutant(number: c_uint) -> c_int {
    if IS_SURVEYING.get() {
        // Nothing may be allocated here, since a node's heap may be in place.
        REACHED.with_borrow_mut(|all| all.get_mut(number as usize).map(|it| *it = true));
    }
    let is_it = number == SELECTED.load(Ordering::Relaxed) && !IS_SUSPENDED.get();
    if is_it {
        HAS_RUN.store(true, Ordering::Relaxed);
    }
    is_it.into()
}

/// Whether the selected mutant's code has run since this was last asked.
pub fn has_mutant_run() -> bool {
    HAS_RUN.swap(false, Ordering::Relaxed)
}

/// Runs the original code on this thread for a while.
pub(crate) fn unmutated<R>(work: impl FnOnce() -> R) -> R {
    IS_SUSPENDED.set(true);
    scopeguard::defer!(IS_SUSPENDED.set(false));
    work()
}

/// Also returns the numbers below `count` whose places this thread came to meanwhile.
pub(crate) fn survey<R>(count: u32, work: impl FnOnce() -> R) -> (R, Vec<u32>) {
    REACHED.set(vec![false; count as usize]);
    IS_SURVEYING.set(true);
    scopeguard::defer!(IS_SURVEYING.set(false));
    let result = work();
    let reached = (0..).zip(REACHED.take()).filter(|(_, it)| *it);
    (result, reached.map(|(number, _)| number).collect())
}
