//! The life of the twin: it repeats batches of calls until its input ends or a sanitizer stops it.

use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::time::Duration;

use cmc_engine::{Calls, Difference, Run, Setup};
use rustix::time::{ClockId, clock_gettime};
use serde::{Deserialize, Serialize};

use super::load::Models;
use super::send;

/// Seconds of processor time after which one call has hung. Wall time would blame a busy machine.
const HANG_SECONDS: i64 = 3;
/// The same, once something has been printed: a sanitizer's report can take long to finish.
const REPORT_SECONDS: i64 = 30;

/// The serial number of the call being made, or 0 between batches.
static CALL: AtomicU64 = AtomicU64::new(0);

/// The first line to the twin. Each batch follows as its length and its bytes.
#[derive(Serialize, Deserialize)]
pub(super) struct Assignment {
    pub library: PathBuf,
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
        model,
        setup,
    } = serde_json::from_str(&line)?;
    let watched = worker.try_clone()?;
    std::thread::spawn(move || watch_for_hang(&watched));

    match Models::load(&library).and_then(|models| models.run(&model, &setup)) {
        Ok(run) => repeat_batches(&run, &mut input, &worker, position),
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
        let difference = run.repeat_calls(&batch, |index| {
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
    since: i64,
}

impl HangTimer {
    fn has_hung(&mut self, call: u64, now: i64, has_printed: bool) -> bool {
        if call == 0 || call != self.call {
            *self = Self { call, since: now };
        }
        now - self.since
            >= if has_printed {
                REPORT_SECONDS
            } else {
                HANG_SECONDS
            }
    }
}

fn watch_for_hang(worker: &UnixStream) {
    let mut timer = HangTimer::default();
    loop {
        std::thread::sleep(Duration::from_millis(100));
        let now = clock_gettime(ClockId::ProcessCPUTime).tv_sec;
        let has_printed = rustix::fs::fstat(io::stderr()).is_ok_and(|log| log.st_size > 0);
        if timer.has_hung(CALL.load(Ordering::Relaxed), now, has_printed) {
            let _ = send(worker, &Answer::Hung);
            let _ = signal_hook::low_level::raise(signal_hook::consts::SIGKILL);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The second at which a hang is first declared, given the call that each second sees.
    fn first_hang(call_at: fn(u64) -> u64, has_printed: bool) -> Option<i64> {
        let mut timer = HangTimer::default();
        (100..200).find(|&now| timer.has_hung(call_at(now as u64), now, has_printed))
    }

    #[test]
    fn only_one_long_call_is_a_hang() {
        assert_eq!(first_hang(|_| 0, false), None);
        assert_eq!(first_hang(|now| now / 2, false), None);
        assert_eq!(first_hang(|now| now.min(150), false), Some(153));
        assert_eq!(first_hang(|now| now.min(150), true), Some(180));
    }
}
