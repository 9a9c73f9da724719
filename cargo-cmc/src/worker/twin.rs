//! A worker's end of the instrumented twin.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Child;
use std::sync::Mutex;

use cmc_build::Library;
use cmc_engine::{Calls, Difference, Setup, Twin};

use super::sanitizer_report::Death;
use super::twin_process::{Answer, Assignment};
use super::{POLL, TWIN, child, sanitizer_report, send};

const LOG_BYTES: u64 = 1 << 20;

/// The twin of one run. A process starts whenever a search thread finds none idle and alive.
pub(super) struct TwinProcess<'a> {
    library: &'a Library,
    assignment: Assignment,
    idle: Mutex<Vec<Running>>,
}

struct Running {
    process: Child,
    socket: BufReader<UnixStream>,
    /// Where the twin keeps the index of the call that it is making.
    position: File,
    /// Its stdout and stderr.
    log: File,
    /// Whether it owes an answer.
    is_busy: bool,
}

impl<'a> TwinProcess<'a> {
    pub fn new(library: &'a Library, mutant: Option<u32>, model: &str, setup: &Setup) -> Self {
        let assignment = Assignment {
            library: library.path.clone(),
            mutant,
            model: model.to_owned(),
            setup: setup.clone(),
        };
        Self {
            library,
            assignment,
            idle: Mutex::default(),
        }
    }

    fn start(&self, while_waiting: &dyn Fn()) -> io::Result<Running> {
        let folder = self.library.path.parent().unwrap_or(&self.library.path);
        let (position, log) = (
            tempfile::tempfile_in(folder)?,
            tempfile::tempfile_in(folder)?,
        );
        position.write_all_at(&0usize.to_ne_bytes(), 0)?;
        let (mut command, socket) = child(TWIN, self.library)?;
        command
            .stdout(position.try_clone()?)
            .stderr(log.try_clone()?);
        // SAFETY: the closure makes one system call, and touches no memory.
        unsafe { command.pre_exec(fix_addresses) };
        let process = command.spawn()?;
        drop(command);
        socket.set_read_timeout(Some(POLL))?;
        let _ = send(&socket, &self.assignment);

        let mut twin = Running {
            process,
            socket: BufReader::new(socket),
            position,
            log,
            is_busy: false,
        };
        match twin.answer(while_waiting) {
            Some(Answer::Ready) => Ok(twin),
            Some(Answer::Refused(reason)) => Err(io::Error::other(reason)),
            _ => Err(io::Error::other(twin.cause_of_death()?.message)),
        }
    }

    fn ask(&self, calls: &Calls, while_waiting: &dyn Fn()) -> io::Result<Option<Difference>> {
        let idle = || self.idle.lock().unwrap_or_else(|it| it.into_inner());
        let waiting = idle().pop();
        let mut twin = waiting.map_or_else(|| self.start(while_waiting), Ok)?;
        let bytes = calls.as_bytes();
        let socket = twin.socket.get_mut();
        socket.write_all(&bytes.len().to_ne_bytes())?;
        socket.write_all(bytes)?;
        let Death { message, place } = match twin.answer(while_waiting) {
            Some(Answer::Compared(difference)) => {
                idle().push(twin);
                return Ok(difference);
            }
            Some(Answer::Hung) => Death {
                message: "the step never returns; it may read uninitialised memory, \
                    or its result depends on the optimiser"
                    .to_owned(),
                place: None,
            },
            _ => twin.cause_of_death()?,
        };
        let mut index = 0usize.to_ne_bytes();
        twin.position.read_exact_at(&mut index, 0)?;
        Ok(Some(Difference {
            index: usize::from_ne_bytes(index),
            message: format!("in the instrumented twin, {message}"),
            place,
        }))
    }
}

impl Twin for TwinProcess<'_> {
    fn first_difference(
        &self,
        calls: &Calls,
        while_waiting: &dyn Fn(),
    ) -> Result<Option<Difference>, String> {
        self.ask(calls, while_waiting)
            .map_err(|cause| format!("cannot run the instrumented twin: {cause}"))
    }
}

impl Running {
    fn answer(&mut self, while_waiting: &dyn Fn()) -> Option<Answer> {
        let mut line = Vec::new();
        self.is_busy = true;
        let is_late = |cause: io::Error| cause.kind() == io::ErrorKind::WouldBlock;
        while self.socket.read_until(b'\n', &mut line).is_err_and(is_late) {
            while_waiting();
        }
        self.is_busy = false;
        serde_json::from_slice(&line).ok()
    }

    /// What the core did to end the twin. A death from outside is an error.
    fn cause_of_death(&mut self) -> io::Result<Death> {
        let status = self.process.wait()?;
        let mut log = Vec::new();
        self.log.seek(io::SeekFrom::Start(
            self.log.metadata()?.len().saturating_sub(LOG_BYTES),
        ))?;
        self.log.read_to_end(&mut log)?;
        sanitizer_report::explain(&String::from_utf8_lossy(&log), status).map_err(io::Error::other)
    }
}

impl Drop for Running {
    /// The twin writes its line counts as it exits, which it does at the end of its input.
    fn drop(&mut self) {
        if self.is_busy {
            let _ = self.process.kill();
        }
        let _ = self.socket.get_ref().shutdown(std::net::Shutdown::Both);
        let _ = self.process.wait();
    }
}

/// Older ASan runtimes crash at random on kernels that randomise 32 bits of an address.
/// A sandbox may refuse this, which leaves things as they were.
fn fix_addresses() -> io::Result<()> {
    #[cfg(target_os = "linux")]
    // SAFETY: it only sets a flag of this process.
    unsafe {
        libc::personality(libc::ADDR_NO_RANDOMIZE as _)
    };
    Ok(())
}
