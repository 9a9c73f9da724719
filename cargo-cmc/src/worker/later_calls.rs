//! Finds out whether a model's `main` would call `cmc_main` again, with models that no search sees.
//!
//! A copy of the process goes on with `main` as if the first call had passed. Whatever `main` then
//! frees, prints or exits with, the worker's models stay as they were handed over.

use std::fs::File;
use std::io::{self, PipeWriter, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::OnceLock;
use std::thread;

use rustix::stdio::{dup2_stderr, dup2_stdin, dup2_stdout};

/// How long the rest of `main` may take.
const PATIENCE_SECONDS: u32 = 10;

static ASKED: OnceLock<()> = OnceLock::new();
static ANSWER: OnceLock<Result<(), String>> = OnceLock::new();
/// Set only in the copy.
static TO_WORKER: OnceLock<PipeWriter> = OnceLock::new();

/// Fails unless `main`, which is suspended in `cmc_main`, would end without another call.
pub(super) fn require_none() -> Result<(), String> {
    ASKED.get_or_init(|| ());
    ANSWER.wait().clone()
}

/// Holds `main`'s thread in its first call. Returns only in the copy.
pub(super) fn suspend() {
    ASKED.wait();
    match fork() {
        Ok(None) => {}
        Ok(Some((report, _))) if !report.is_empty() => answer(Err(report)),
        Ok(Some((_, status))) => answer(require_exit(status)),
        Err(cause) => answer(Err(format!("cannot run the rest of `main`: {cause}"))),
    }
}

/// Refuses a later call, whether the copy made it or another of the model's threads.
pub(super) fn report(models: &[String]) -> ! {
    let problem = format!(
        "the model's `main` calls `cmc_main` again, for `{}`, which would go unchecked; \
         give all the models to one call, and write a check for each setting",
        models.join("`, `")
    );
    if let Some(mut worker) = TO_WORKER.get() {
        let _ = worker.write_all(problem.as_bytes());
    }
    end_if_copy();
    answer(Err(problem))
}

/// Ends the process if it is the copy.
pub(super) fn end_if_copy() {
    if TO_WORKER.get().is_some() {
        // SAFETY: nothing in the copy is left to finish.
        unsafe { libc::_exit(0) }
    }
}

fn answer(result: Result<(), String>) -> ! {
    ANSWER.get_or_init(|| result);
    loop {
        thread::park();
    }
}

fn require_exit(status: ExitStatus) -> Result<(), String> {
    let how = match status.signal() {
        None => return Ok(()),
        Some(libc::SIGALRM) => format!("runs for over {PATIENCE_SECONDS} s"),
        Some(_) => format!("crashes ({status})"),
    };
    Err(format!(
        "the model's `main` {how} once `cmc_main` has returned, so it may hold more models; \
         have it return the status of `cmc_main`"
    ))
}

/// Gives `None` in the copy. In the worker, gives what the copy reported and how it ended.
fn fork() -> io::Result<Option<(String, ExitStatus)>> {
    let (mut reader, writer) = io::pipe()?;
    let nothing = File::options().read(true).write(true).open("/dev/null")?;
    // SAFETY: the worker's other threads only wait, and hold no lock that the copy takes.
    match unsafe { libc::fork() } {
        -1 => Err(io::Error::last_os_error()),
        0 => {
            // It would print that the checks had passed.
            let _ = (
                dup2_stdin(&nothing),
                dup2_stdout(&nothing),
                dup2_stderr(&nothing),
            );
            TO_WORKER.get_or_init(|| writer);
            // SAFETY: it only sets a timer.
            unsafe { libc::alarm(PATIENCE_SECONDS) };
            Ok(None)
        }
        copy => {
            drop(writer);
            let (mut report, mut status) = (String::new(), 0);
            reader.read_to_string(&mut report)?;
            // SAFETY: it writes one integer.
            if unsafe { libc::waitpid(copy, &mut status, 0) } == -1 {
                return Err(io::Error::last_os_error());
            }
            Ok(Some((report, ExitStatus::from_raw(status))))
        }
    }
}
