//! The life of the twin: it repeats batches of calls until its input ends or a sanitizer stops it.

use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use cmc_engine::{Calls, Difference, Run, Setup};
use rustix::time::{ClockId, clock_gettime};
use serde::{Deserialize, Serialize};

use super::load::Models;
use super::send;

/// Seconds of processor time after which a quick call has hung. Wall time would blame a busy machine.
const HANG_SECONDS: u64 = 5;
/// The same, once something has been printed: a sanitizer's report can take long to finish.
const REPORT_SECONDS: u64 = 30;
/// A call may also take this many times as long as in the shipping build, which may be vectorised.
const SLOWDOWN: u32 = 1000;

/// The serial number of the call being made, or 0 between batches.
static CALL: AtomicU64 = AtomicU64::new(0);
/// The seconds that it has earned by [`SLOWDOWN`].
static EXTRA_SECONDS: AtomicU64 = AtomicU64::new(0);

/// The first line to the twin. Each batch follows as its length and its bytes.
#[derive(Serialize, Deserialize)]
pub(super) struct Assignment {
    pub library: PathBuf,
    pub mutant: Option<u32>,
    pub model: String,
    pub setup: Setup,
}

/// A line from the twin.
#[derive(Serialize, Deserialize)]
pub(super) enum Answer {
    Ready,
    Refused(String),
    Compared(Option<Difference>),
    Hung,
}

pub(super) fn serve(worker: UnixStream) -> io::Result<()> {
    // Stdout is a nameless file that the worker reads after a crash.
    let page = memmap2::MmapRaw::map_raw(&io::stdout())?;
    // SAFETY: the mapping is aligned, holds a word and outlives the reference.
    let position = unsafe { AtomicUsize::from_ptr(page.as_mut_ptr().cast()) };
    rustix::stdio::dup2_stdout(io::stderr())?;

    let mut input = BufReader::new(worker.try_clone()?);
    let mut line = String::new();
    input.read_line(&mut line)?;
    let Assignment {
        library,
        mutant,
        model,
        setup,
    } = serde_json::from_str(&line)?;
    cmc_engine::select_mutant(mutant);
    let watched = worker.try_clone()?;
    thread::spawn(move || watch_for_hang(&watched));

    match Models::load(&library).and_then(|models| models.run(&model, &setup)) {
        Ok(run) => thread::scope(|scope| {
            let repeat = || repeat_batches(&run, &mut input, &worker, position);
            // Unoptimised frames are larger, and a sanitizer pads them.
            let thread = thread::Builder::new().stack_size(2 * run.stack_bytes());
            let repeated = thread.spawn_scoped(scope, repeat)?.join();
            repeated.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        }),
        Err(reason) => send(&worker, &Answer::Refused(reason)),
    }
}

fn repeat_batches(
    run: &Run,
    input: &mut impl Read,
    worker: &UnixStream,
    position: &AtomicUsize,
) -> io::Result<()> {
    send(worker, &Answer::Ready)?;
    let (mut length, mut calls) = (0usize.to_ne_bytes(), 0);
    // One for all batches, as a sanitizer makes a large allocation slow.
    let mut bytes = Vec::new();
    while input.read_exact(&mut length).is_ok() {
        bytes.resize(usize::from_ne_bytes(length), 0);
        input.read_exact(&mut bytes)?;
        let batch = Calls::from_bytes(bytes);
        let difference = cmc_engine::repeat_calls(run, &batch, |index, shipped| {
            EXTRA_SECONDS.store((shipped * SLOWDOWN).as_secs(), Ordering::Relaxed);
            position.store(index, Ordering::Relaxed);
            calls += 1;
            CALL.store(calls, Ordering::Relaxed);
        });
        CALL.store(0, Ordering::Relaxed);
        bytes = batch.into_bytes();
        send(worker, &Answer::Compared(difference))?;
    }
    Ok(())
}

/// Tells from looks at [`CALL`] whether one call has gone on for too long.
#[derive(Default)]
struct HangTimer {
    call: u64,
    since: u64,
}

impl HangTimer {
    fn has_hung(&mut self, call: u64, now: u64, patience: u64) -> bool {
        if call == 0 || call != self.call {
            *self = Self { call, since: now };
        }
        now - self.since >= patience
    }
}

fn watch_for_hang(worker: &UnixStream) {
    let mut timer = HangTimer::default();
    loop {
        thread::sleep(Duration::from_millis(100));
        let now = clock_gettime(ClockId::ProcessCPUTime).tv_sec as u64;
        let has_printed = rustix::fs::fstat(io::stderr()).is_ok_and(|log| log.st_size > 0);
        let least = if has_printed {
            REPORT_SECONDS
        } else {
            HANG_SECONDS
        };
        let patience = least + EXTRA_SECONDS.load(Ordering::Relaxed);
        if timer.has_hung(CALL.load(Ordering::Relaxed), now, patience) {
            let _ = send(worker, &Answer::Hung);
            let _ = signal_hook::low_level::raise(signal_hook::consts::SIGKILL);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The second at which a hang is first declared, given the call that each second sees.
    fn first_hang(call_at: fn(u64) -> u64, patience: u64) -> Option<u64> {
        let mut timer = HangTimer::default();
        (100..200).find(|&now| timer.has_hung(call_at(now), now, patience))
    }

    #[test]
    fn only_one_long_call_is_a_hang() {
        assert_eq!(first_hang(|_| 0, 3), None);
        assert_eq!(first_hang(|now| now / 2, 3), None);
        assert_eq!(first_hang(|now| now.min(150), 3), Some(153));
        assert_eq!(first_hang(|now| now.min(150), 30), Some(180));
    }
}
