//! The ways in which a call into users' code can fail to return.

use std::ffi::{CStr, c_int};
use std::fmt;

use bytemuck::{Pod, Zeroable};

/// How far below the stack pointer a new frame is first touched.
const PROBE_BYTES: usize = 1 << 16;
const NULL_PAGE: usize = 4096;

/// `struct fault` in `guard.h`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Crash {
    signal: c_int,
    /// Which of several callbacks under one guard it was in.
    pub callback: u32,
    address: usize,
    program_counter: usize,
    stack_pointer: usize,
    what: [u8; 400],
}

impl Crash {
    /// Whether the same mistake in the code could explain both.
    pub fn is_like(&self, other: &Self) -> bool {
        let cause = |it: &Self| (it.signal, it.program_counter, it.what);
        cause(self) == cause(other)
    }

    /// Addresses change from run to run, and a report must not.
    fn deed(&self) -> String {
        let below_stack = self.stack_pointer.wrapping_sub(self.address);
        let deed = match self.signal {
            0 => {
                let what = CStr::from_bytes_until_nul(&self.what).unwrap_or_default();
                return what.to_string_lossy().into_owned();
            }
            libc::SIGSEGV if below_stack <= PROBE_BYTES || super::stack::is_past(self.address) => {
                "overflowed its stack (stack overflow)"
            }
            libc::SIGSEGV if self.address < NULL_PAGE => {
                "crashed with a segmentation fault (SIGSEGV) on a null pointer"
            }
            libc::SIGSEGV => "crashed with a segmentation fault (SIGSEGV)",
            libc::SIGABRT => "aborted (SIGABRT), as the C library does on a double free",
            libc::SIGFPE => "divided by zero, or overflowed a division (SIGFPE)",
            libc::SIGBUS => "crashed with a bus error (SIGBUS)",
            libc::SIGILL | libc::SIGTRAP => "crashed on a trap or an illegal instruction",
            _ => "never returned: it hangs, or is in an endless loop",
        };
        deed.to_owned()
    }
}

/// Where the call with a return address is, as " at FILE:LINE", or nothing if that is not known.
/// Where Rust's own libraries were inlined, it is the line that called them.
pub fn place_of_call(return_address: usize) -> String {
    // The second is what the first becomes where the `rust-src` component is installed.
    let in_std = |place: &str| place.starts_with(" at /rustc/") || place.contains("/rustlib/src/");
    let mut place = String::new();
    backtrace::resolve(std::ptr::without_provenance_mut(return_address), |symbol| {
        if let (Some(file), Some(line)) = (symbol.filename(), symbol.lineno())
            && (place.is_empty() || in_std(&place))
        {
            let file = file.strip_prefix(".").unwrap_or(file);
            place = format!(" at {}:{line}", file.display());
        }
    });
    place
}

/// How a call went wrong. It prints as what the callback did.
pub enum Fault {
    Crashed(Box<Crash>),
    /// It called `cmc_fail`.
    Reported(String),
}

impl Fault {
    /// What the callback did. A segmentation fault is told by `explain`, if that knows the address.
    pub fn deed(&self, explain: impl FnOnce(usize) -> Option<&'static str>) -> String {
        match self {
            Self::Crashed(crash) if crash.signal == libc::SIGSEGV => {
                explain(crash.address).map_or_else(|| crash.deed(), str::to_owned)
            }
            Self::Crashed(crash) => crash.deed(),
            Self::Reported(message) => format!("failed: {message}"),
        }
    }

    /// Whether it happened at one instruction, which its deed does not name.
    pub fn has_place(&self) -> bool {
        // The signal of an abort is raised inside the C library.
        matches!(self, Self::Crashed(it) if it.program_counter != 0 && it.signal != libc::SIGABRT)
    }

    /// Where it happened, as " at FILE:LINE", or nothing if that is not known.
    pub fn place(&self) -> String {
        match self {
            Self::Crashed(crash) if self.has_place() => place_of_call(crash.program_counter + 1),
            _ => String::new(),
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}", self.deed(|_| None), self.place())
    }
}
