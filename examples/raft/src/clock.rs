//! The clock on which timers run.

use std::time::Duration;

/// The time since boot. Like `Instant` it is never set back, but it also runs while the machine is
/// suspended, so a leader cannot sleep through the end of its lease.
pub fn now() -> Duration {
    let mut time = libc::timespec::default();
    // SAFETY: the call writes only to `time`.
    let status = unsafe { libc::clock_gettime(libc::CLOCK_BOOTTIME, &mut time) };
    assert_eq!(status, 0, "every Linux that Rust supports has this clock");
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}
