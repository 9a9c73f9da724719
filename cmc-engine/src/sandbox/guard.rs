//! Turns a crash, a hang, an exit or a `cmc_fail` in users' code into a value.

use std::cell::{Cell, RefCell};
use std::ffi::{c_int, c_void};
use std::fmt;

#[repr(C)]
#[derive(Default)]
struct RawFault {
    signal: c_int,
    in_stack: c_int,
    address: usize,
}

type Body = unsafe extern "C" fn(*mut c_void);

unsafe extern "C" {
    fn cmc_guard_call(body: Body, data: *mut c_void, patience: c_int, out: *mut RawFault) -> c_int;
    fn cmc_guard_call_on_junk(body: Body, data: *mut c_void, byte: c_int, bytes: usize);
}

/// The CPU seconds after which a call counts as never returning.
#[derive(Clone, Copy)]
pub enum Patience {
    Core = 1,
    /// A property may have a search of its own to do.
    Model = 5,
}

/// How a call went wrong. It prints as what the callback did.
#[derive(Debug)]
pub enum Fault {
    BadAccess { address: usize, near_stack: bool },
    Signal(c_int),
    Exit,
    Reported(String),
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::BadAccess {
                near_stack: true, ..
            } => f.write_str("overflowed its stack (stack overflow)"),
            // Other addresses change from run to run, and a report must not.
            Self::BadAccess {
                address: ..4096, ..
            } => f.write_str("crashed with a segmentation fault (SIGSEGV) on a null pointer"),
            Self::BadAccess { .. } => f.write_str("crashed with a segmentation fault (SIGSEGV)"),
            Self::Signal(libc::SIGABRT) => {
                f.write_str("aborted (SIGABRT), as a failed assert does")
            }
            Self::Signal(libc::SIGFPE) => {
                f.write_str("divided by zero, or overflowed a division (SIGFPE)")
            }
            Self::Signal(libc::SIGBUS) => f.write_str("crashed with a bus error (SIGBUS)"),
            Self::Signal(libc::SIGILL | libc::SIGTRAP) => {
                f.write_str("crashed on a trap or an illegal instruction")
            }
            Self::Signal(_) => f.write_str("never returned: it hangs, or is in an endless loop"),
            Self::Exit => f.write_str("called exit()"),
            Self::Reported(message) => write!(f, "failed: {message}"),
        }
    }
}

thread_local! {
    // Apart from the message, so that the usual case tests one byte.
    static FAILED: Cell<bool> = const { Cell::new(false) };
    static MESSAGE: RefCell<String> = const { RefCell::new(String::new()) };
}

/// Makes the call under way on this thread fail once it returns. The first message stays.
pub fn fail(message: String) {
    if !FAILED.replace(true) {
        MESSAGE.set(message);
    }
}

#[inline]
pub fn has_failed() -> bool {
    FAILED.get()
}

/// Takes what [`fail`] was told.
#[inline]
pub fn reported() -> Result<(), Fault> {
    if FAILED.get() {
        FAILED.set(false);
        return Err(Fault::Reported(MESSAGE.take()));
    }
    Ok(())
}

unsafe extern "C" fn trampoline<F: FnMut()>(data: *mut c_void) {
    // SAFETY: both callers pass a pointer to an `F` that outlives the call.
    unsafe { (*data.cast::<F>())() }
}

/// Runs `body`. A fault leaves it without unwinding, so it must own nothing and hold no lock.
#[inline]
pub fn guarded<F: FnMut()>(patience: Patience, mut body: F) -> Result<(), Fault> {
    let mut fault = RawFault::default();
    let data = (&raw mut body).cast();
    // SAFETY: the trampoline matches `data`, and the frames that a fault skips have no drops.
    if unsafe { cmc_guard_call(trampoline::<F>, data, patience as c_int, &mut fault) } == 0 {
        return reported();
    }
    reported()?;
    Err(match fault.signal {
        0 => Fault::Exit,
        libc::SIGSEGV => Fault::BadAccess {
            address: fault.address,
            near_stack: fault.in_stack != 0,
        },
        signal => Fault::Signal(signal),
    })
}

/// Runs `body` on a stack whose next `bytes` bytes all hold `byte`.
#[inline]
pub fn on_junk<F: FnMut()>(byte: u8, bytes: usize, mut body: F) {
    // SAFETY: the trampoline matches the data.
    unsafe { cmc_guard_call_on_junk(trampoline::<F>, (&raw mut body).cast(), byte.into(), bytes) }
}
