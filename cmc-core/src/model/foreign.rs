//! What every callback needs at the border with C: no panic may cross it, and no pointer is typed.

use core::any::Any;
use core::cell::Cell;
use core::ffi::{c_char, c_void};
use core::fmt::{self, Write};
use core::panic::AssertUnwindSafe;
use core::{mem, slice};
use std::boxed::Box;
use std::string::String;
use std::sync::OnceLock;
use std::{format, panic, thread_local};

use cmc_sys::FILE;

use crate::Data;

/// The engine's `cmc_fail`.
pub type Fail = unsafe extern "C" fn(message: *const c_char);

static FAIL: OnceLock<Fail> = OnceLock::new();

thread_local! {
    /// Where this thread last panicked, which only a panic hook is told.
    static PANICKED_AT: Cell<String> = const { Cell::new(String::new()) };
}

/// Has [`guard`] report to `fail`. The panic hook that is in place still runs.
pub fn report_panics_to(fail: Fail) {
    FAIL.get_or_init(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if let Some(location) = info.location() {
                _ = PANICKED_AT.try_with(|at| at.set(format!(" at {location}")));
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

/// Decodes what [`store`] wrote.
///
/// # Safety
///
/// `T::SIZE` bytes at `from` must be readable. It may be null if there are none.
#[inline]
pub unsafe fn load<T: Data>(from: *const c_void) -> T {
    let bytes = match T::SIZE {
        0 => &[],
        // SAFETY: the caller vouches for the bytes.
        _ => unsafe { slice::from_raw_parts(from.cast(), T::SIZE) },
    };
    T::read(bytes).expect("the engine gives back the bytes that it was given")
}

/// Encodes a value.
///
/// # Safety
///
/// `T::SIZE` bytes at `to` must be writable.
#[inline]
pub unsafe fn store<T: Data>(value: &T, to: *mut c_void) {
    if T::SIZE > 0 {
        // SAFETY: the caller vouches for the bytes, which are initialised before they are borrowed.
        value.write(unsafe {
            to.write_bytes(0, T::SIZE);
            slice::from_raw_parts_mut(to.cast(), T::SIZE)
        });
    }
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

/// Writes an encoded value to a C stream, with `Debug`.
///
/// # Safety
///
/// As for [`load`] and [`print`].
pub unsafe fn show<T: Data>(from: *const c_void, file: *mut FILE) {
    // SAFETY: the caller vouches for both.
    unsafe { print(file, format_args!("{:?}", load::<T>(from))) };
}
