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

use super::twin_process::{Answer, Assignment};
use super::{TWIN, child, sanitizer_report, send};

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
}

impl<'a> TwinProcess<'a> {
    pub fn new(library: &'a Library, model: &str, setup: &Setup) -> Self {
        let assignment = Assignment {
            library: library.path.clone(),
            model: model.to_owned(),
            setup: setup.clone(),
        };
        Self {
            library,
            assignment,
            idle: Mutex::default(),
        }
    }

    fn start(&self) -> io::Result<Running> {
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
        let _ = send(&socket, &self.assignment);

        let mut twin = Running {
            process,
            socket: BufReader::new(socket),
            position,
            log,
        };
        match twin.answer() {
            Some(Answer::Ready) => Ok(twin),
            Some(Answer::Refused(reason)) => Err(io::Error::other(reason)),
            _ => Err(io::Error::other(twin.cause_of_death()?)),
        }
    }

    fn ask(&self, calls: &Calls) -> io::Result<Option<Difference>> {
        let idle = || self.idle.lock().unwrap_or_else(|it| it.into_inner());
        let waiting = idle().pop();
        let mut twin = waiting.map_or_else(|| self.start(), Ok)?;
        let bytes = calls.as_bytes();
        let socket = twin.socket.get_mut();
        socket.write_all(&bytes.len().to_ne_bytes())?;
        socket.write_all(bytes)?;
        let message = match twin.answer() {
            Some(Answer::Compared(difference)) => {
                idle().push(twin);
                return Ok(difference);
            }
            Some(Answer::Hung) => "the step never returns; it may read uninitialised memory, \
                or its result depends on the optimiser"
                .to_owned(),
            _ => twin.cause_of_death()?,
        };
        let mut index = 0usize.to_ne_bytes();
        twin.position.read_exact_at(&mut index, 0)?;
        Ok(Some(Difference {
            index: usize::from_ne_bytes(index),
            message: format!("in the instrumented twin, {message}"),
        }))
    }
}

impl Twin for TwinProcess<'_> {
    fn first_difference(&self, calls: &Calls) -> Result<Option<Difference>, String> {
        self.ask(calls)
            .map_err(|cause| format!("cannot run the instrumented twin: {cause}"))
    }
}

impl Running {
    fn answer(&mut self) -> Option<Answer> {
        let mut line = String::new();
        self.socket.read_line(&mut line).ok()?;
        serde_json::from_str(&line).ok()
    }

    /// What the core did to end the twin. A death from outside is an error.
    fn cause_of_death(&mut self) -> io::Result<String> {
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
