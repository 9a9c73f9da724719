//! Starts a job again if a crash in users' code has damaged the process.
//!
//! A call that is cut short may leave a lock held or the heap corrupt. Most do not, so the job goes
//! on. But if after a crash all threads stall, the engine itself crashes, or users' code crashes in
//! another place, then nothing more that the process finds can be believed. A *spare*, forked
//! before the job began, then does the job again and goes on as the program.
//!
//! The spare never makes a call that crashes. It works on one thread, and forks a *scout* which
//! runs ahead to the next crash and dies there. The spare then takes that call to have crashed.

use std::ffi::{c_char, c_int};
use std::fs::File;
use std::io::{self, PipeWriter, Read};
use std::os::fd::AsRawFd;
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use bytemuck::{Pod, Zeroable, bytes_of, bytes_of_mut};
use rustix::process::{Pid, Signal, WaitOptions, getpid, kill_process, waitpid};

use super::fault::{Crash, Fault};

/// How long all threads must stall before a spare takes over, and before a process without one ends.
const STALL_MILLIS: c_int = 500;
const FATAL_STALL_MILLIS: c_int = 10_000;

unsafe extern "C" {
    safe fn cmc_watchdog_on_damage(handler: Option<extern "C" fn()>, stall_millis: c_int);
    safe fn cmc_watchdog_stop_threads();
    fn cmc_guard_die(why: *const c_char) -> !;
}

/// The spare's process, or 0, and the pipe that wakes it. A signal handler reads them.
static SPARE: AtomicI32 = AtomicI32::new(0);
static WAKE: AtomicI32 = AtomicI32::new(-1);
static IS_RECOVERING: AtomicBool = AtomicBool::new(false);
static STATE: Mutex<State> = Mutex::new(State {
    jobs: 0,
    first_crash: None,
    calls: 0,
    next_crash: None,
    report_to: None,
});

fn state() -> MutexGuard<'static, State> {
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

struct State {
    /// How many threads are within [`recovering`].
    jobs: usize,
    first_crash: Option<Crash>,
    /// In the spare and its scouts, the calls so far.
    calls: u64,
    /// What the last scout saw.
    next_crash: Option<Sighting>,
    /// In a scout, the way to the spare.
    report_to: Option<PipeWriter>,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Sighting {
    /// Which call crashes, counting from 1, or 0 if none does.
    call: u64,
    crash: Crash,
}

/// Does a job that calls users' code, a second time if the first damages the process. So the job
/// should leave its output to the caller.
///
/// Only on a program's main thread is there a second time. Elsewhere, damage ends the process.
pub fn recovering<T>(job: impl FnOnce() -> T) -> T {
    state().jobs += 1;
    let is_main_thread = rustix::thread::gettid() == getpid();
    let needs_spare = is_main_thread && !is_recovering() && SPARE.load(Ordering::Relaxed) == 0;
    // Without a spare the job can still be done, so a failure to make one is no error.
    let _spare = needs_spare.then(Spare::fork);
    scopeguard::defer! {
        let mut state = state();
        state.jobs -= 1;
        if state.jobs == 0 {
            cmc_watchdog_on_damage(None, 0);
            state.first_crash = None;
        }
    }
    job()
}

/// Whether this is the second time, or a scout for it. All calls must then come from one thread.
#[inline]
pub fn is_recovering() -> bool {
    IS_RECOVERING.load(Ordering::Relaxed)
}

/// Whether this process is a scout, which must leave other processes alone.
pub fn is_scout() -> bool {
    is_recovering() && state().report_to.is_some()
}

/// The second time, the crash that damaged the first.
pub fn earlier_crash() -> Option<Fault> {
    let crash = state().first_crash.filter(|_| is_recovering())?;
    Some(Fault::Crashed(Box::new(crash)))
}

/// The waiting spare or, in the spare, the second time.
struct Spare(Option<(Pid, PipeWriter)>);

impl Spare {
    /// In the spare, returns only if it is to take over.
    fn fork() -> io::Result<Self> {
        let (mut woken, wake) = io::pipe()?;
        if let Some(spare) = fork()? {
            WAKE.store(wake.as_raw_fd(), Ordering::Relaxed);
            SPARE.store(spare.as_raw_pid(), Ordering::Relaxed);
            return Ok(Self(Some((spare, wake))));
        }
        drop(wake);
        let mut crash = Crash::zeroed();
        // The crash comes first, and the order to take over may follow.
        let told = woken.read_exact(bytes_of_mut(&mut crash));
        if told.and_then(|()| woken.read_exact(&mut [0])).is_err() {
            exit(0);
        }
        state().first_crash = Some(crash);
        IS_RECOVERING.store(true, Ordering::Relaxed);
        Ok(Self(None))
    }
}

impl Drop for Spare {
    fn drop(&mut self) {
        if let Some((spare, _)) = self.0 {
            SPARE.store(0, Ordering::Relaxed);
            let _ = kill_process(spare, Signal::KILL);
            wait_for(spare);
        } else if is_scout() {
            exit(0);
        } else {
            IS_RECOVERING.store(false, Ordering::Relaxed);
            state().next_crash = None;
        }
    }
}

/// As [`fork`], in a process whose other threads may have jobs of their own.
pub(super) fn fork_afresh() -> io::Result<Option<Pid>> {
    let mut state = state();
    let child = fork()?;
    if child.is_none() {
        (state.jobs, state.first_crash) = (0, None);
        SPARE.store(0, Ordering::Relaxed);
    }
    Ok(child)
}

/// Returns the child, or `None` in it. The child dies with this thread.
fn fork() -> io::Result<Option<Pid>> {
    // SAFETY: a null stream means all of them, which would otherwise be written twice. The C
    // library makes `malloc` safe in the child, and the engine holds no lock here.
    let child = unsafe {
        libc::fflush(std::ptr::null_mut());
        libc::fork()
    };
    match child {
        ..0 => Err(io::Error::last_os_error()),
        0 => {
            let _ = rustix::process::set_parent_process_death_signal(Some(Signal::KILL));
            Ok(None)
        }
        _ => Ok(Pid::from_raw(child)),
    }
}

/// Returns a child's exit status, if it has one.
pub(super) fn wait_for(child: Pid) -> Option<c_int> {
    let waited = rustix::io::retry_on_intr(|| waitpid(Some(child), WaitOptions::empty()));
    waited.ok()??.1.exit_status()
}

/// Runs none of the program's handlers, nor a replacement of `_exit`.
pub(super) fn exit(status: c_int) -> ! {
    loop {
        // SAFETY: no preconditions.
        unsafe { libc::syscall(libc::SYS_exit_group, status) };
    }
}

/// Writes to the waiting spare, if there is one.
fn tell_spare(bytes: &[u8]) {
    if SPARE.load(Ordering::Relaxed) != 0 {
        // SAFETY: the pipe is open for as long as there is a spare.
        unsafe {
            libc::write(
                WAKE.load(Ordering::Relaxed),
                bytes.as_ptr().cast(),
                bytes.len(),
            )
        };
    }
}

/// Leaves the job to the spare, and ends as that does. It allocates nothing.
extern "C" fn hand_over() {
    cmc_watchdog_stop_threads();
    tell_spare(&[0]);
    if let Some(status) = Pid::from_raw(SPARE.load(Ordering::Relaxed)).and_then(wait_for) {
        exit(status);
    }
    let why = c"ERROR: the core or model crashed, and left a lock held or the heap damaged\n";
    // SAFETY: it is a C string.
    unsafe { cmc_guard_die(why.as_ptr()) }
}

/// Takes note of a crash. It allocates nothing.
#[cold]
pub(super) fn note(crash: &Crash, can_damage: bool) {
    let mut state = state();
    if let Some(mut spare) = state.report_to.as_ref() {
        let (call, crash) = (state.calls, *crash);
        let _ = io::Write::write_all(&mut spare, bytes_of(&Sighting { call, crash }));
        exit(0);
    }
    let has_spare = SPARE.load(Ordering::Relaxed) != 0;
    match &state.first_crash {
        _ if !can_damage || state.jobs == 0 => return,
        Some(first) if has_spare && !first.is_like(crash) => hand_over(),
        Some(_) => {}
        None => tell_spare(bytes_of(state.first_crash.insert(*crash))),
    }
    let millis = if has_spare {
        STALL_MILLIS
    } else {
        FATAL_STALL_MILLIS
    };
    cmc_watchdog_on_damage(Some(hand_over), millis);
}

/// How the call that is about to be made would crash, if it must not be made.
#[inline]
pub(super) fn foreseen_crash() -> Option<Box<Crash>> {
    is_recovering().then(ask_scout).flatten()
}

#[cold]
fn ask_scout() -> Option<Box<Crash>> {
    let mut state = state();
    state.calls += 1;
    if state.next_crash.is_none() && state.report_to.is_none() {
        // Without a scout the call is made, and may well do no damage.
        let _ = send_scout(&mut state);
    }
    let calls = state.calls;
    let sighting = state.next_crash.take_if(|it| it.call == calls)?;
    Some(Box::new(sighting.crash))
}

/// Returns at once in the scout, and in the spare once the scout has ended.
fn send_scout(state: &mut State) -> io::Result<()> {
    let sighting = state.next_crash.insert(Sighting::zeroed());
    let (mut reports, report_to) = io::pipe()?;
    let Some(scout) = fork()? else {
        state.report_to = Some(report_to);
        let nowhere = File::options().write(true).open("/dev/null")?;
        rustix::stdio::dup2_stdout(&nowhere)?;
        return Ok(rustix::stdio::dup2_stderr(&nowhere)?);
    };
    drop(report_to);
    let reported = reports.read_exact(bytes_of_mut(sighting));
    wait_for(scout);
    reported
}
