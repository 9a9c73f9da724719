//! What every callback needs at the border with C: no panic may cross it, and no pointer is typed.

use core::any::Any;
use core::cell::Cell;
use core::ffi::{c_char, c_void};
use core::fmt::{self, Write};
use core::mem;
use core::panic::AssertUnwindSafe;
use std::boxed::Box;
use std::string::String;
use std::sync::OnceLock;
use std::{format, panic, thread_local};

use cmc_sys::FILE;

use crate::Exported;
use crate::storage::Storage;

/// The engine's `cmc_fail`.
pub type Fail = unsafe extern "C" fn(message: *const c_char);

static FAIL: OnceLock<Fail> = OnceLock::new();

thread_local! {
    /// Where this thread last panicked, which only a panic hook is told.
    static PANICKED_AT: Cell<String> = const { Cell::new(String::new()) };
    /// Whether this thread is in a call of a heap core, where the engine traps printing.
    static IN_HEAP_CALL: Cell<bool> = const { Cell::new(false) };
}

/// Has [`guard`] report to `fail`. The panic hook that is in place still runs, unless a
/// heap core panics.
pub fn report_panics_to(fail: Fail) {
    FAIL.get_or_init(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if let Some(location) = info.location() {
                _ = PANICKED_AT.try_with(|at| at.set(format!(" at {location}")));
            }
            if IN_HEAP_CALL.get() {
                return fail_with(info.payload());
            }
            previous(info);
            // The abort that follows is caught by the engine, and never by `guard`.
            if cfg!(panic = "abort") {
                fail_with(info.payload());
            }
        }));
        fail
    });
}

/// A caught panic, in words.
pub fn describe_panic(payload: &(dyn Any + Send)) -> String {
    let message = match payload.downcast_ref::<String>() {
        Some(message) => message,
        None => payload.downcast_ref().copied().unwrap_or("no message"),
    };
    format!("panicked{}: {message}", PANICKED_AT.take())
}

// The purity scan knows this function by its path, and stops at it.
#[cold]
#[inline(never)]
fn report(payload: Box<dyn Any + Send>) {
    fail_with(&*payload);
}

fn fail_with(payload: &(dyn Any + Send)) {
    let message = describe_panic(payload).replace('\0', "\\0") + "\0";
    let fail = FAIL.get().expect("set before the engine has the model");
    // SAFETY: the message ends in its only NUL.
    unsafe { fail(message.as_ptr().cast()) };
}

/// Runs a callback's body, and turns a panic into a violation.
#[inline]
pub fn guard<R: Default>(body: impl FnOnce() -> R) -> R {
    panic::catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|payload| {
        report(payload);
        R::default()
    })
}

/// As [`guard`], for `init`, `step` and `apply`.
#[inline]
pub fn guard_core<C: Exported>(body: impl FnOnce()) {
    if C::Storage::IS_HEAP {
        IN_HEAP_CALL.set(true);
    }
    guard(body);
    if C::Storage::IS_HEAP {
        IN_HEAP_CALL.set(false);
    }
}

/// The function of type `F`. A C callback has no data pointer, so the type alone must name it.
///
/// # Safety
///
/// A value of `F` must have existed.
#[inline]
pub unsafe fn conjure<F: Copy + Sync + 'static>() -> F {
    const {
        assert!(
            size_of::<F>() == 0,
            "a model takes a function's name or a closure that captures nothing; \
             read parameters from the configuration"
        );
    }
    // SAFETY: it has no bytes, so this is a copy of the value that existed.
    unsafe { mem::zeroed() }
}

/// Writes to a C stream.
///
/// # Safety
///
/// `file` must be open for writing.
pub unsafe fn print(file: *mut FILE, text: fmt::Arguments) {
    unsafe extern "C" {
        fn fwrite(bytes: *const c_void, size: usize, count: usize, file: *mut FILE) -> usize;
    }
    let mut buffer = String::new();
    _ = buffer.write_fmt(text);
    // SAFETY: the buffer has that many bytes, and the caller vouches for the stream.
    unsafe { fwrite(buffer.as_ptr().cast(), 1, buffer.len(), file) };
}
