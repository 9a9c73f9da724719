//! The child processes in which user code runs, so that no core can take the command down.
//!
//! The command starts itself again for each [`Task`], with a socket as its stdin. The child loads
//! a model's library, does the task and answers. It starts the twin as a child of its own.

mod host;
mod later_calls;
mod load;
pub mod mutants;
mod purity;
mod rust_fields;
mod sanitizer_report;
mod serve;
mod tasks;
mod traces;
mod twin;
mod twin_process;

use std::io::{self, BufRead, BufReader, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use cmc_build::{Error, Library, Result};
use cmc_engine::Progress;
use rustix::process::{Pid, Signal, kill_process_group};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use host::Host;
pub use purity::ScannedModels;
pub use serve::serve_if_child;
pub use tasks::{Describe, Explore, Explored, ModelFacts, ScanModels};
pub use traces::{Replay, ReplayExactly, Tell, TellViolation};

use crate::interrupt;
use crate::session::Session;
use crate::shell::thousands;

/// The first argument of each kind of child.
const WORKER: &str = "__worker";
const TWIN: &str = "__twin";

const POLL: Duration = Duration::from_millis(25);
/// How long a child that was told to stop has to say how far it got.
const GRACE: Duration = Duration::from_secs(5);

/// Work that needs a loaded model. Each kind is listed in `serve`.
pub trait Task: Serialize + DeserializeOwned {
    const NAME: &'static str;
    type Answer: Serialize + DeserializeOwned;

    /// Runs in the child.
    fn perform(self, host: &Host) -> Result<Self::Answer, String>;

    /// The answer if the library's models cannot be loaded.
    fn without_models(reason: String) -> Result<Self::Answer, String> {
        Err(reason)
    }
}

/// The code that a task runs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Programs {
    pub library: Library,
    /// If present, searches compare each different step with it.
    pub twin: Option<Library>,
    /// The one that runs, of the mutants that are compiled into both.
    pub mutant: Option<u32>,
}

/// The first line to the child. Any later line tells it to stop, and the end of input to die.
#[derive(Serialize, Deserialize)]
struct Request<T> {
    programs: Programs,
    name: String,
    task: T,
}

/// A line from the child.
#[derive(Serialize, Deserialize)]
enum Reply<A> {
    Progress(Progress),
    Done(Result<A, String>),
}

/// Does a task in a child process, showing its progress under `label`.
pub fn ask<T: Task>(
    session: &Session,
    programs: &Programs,
    label: &str,
    task: &T,
) -> Result<T::Answer> {
    ask_until(session, programs, label, task, &mut || false)
}

/// As `ask`, and tells the task to stop once `enough` is true.
pub fn ask_until<T: Task>(
    session: &Session,
    programs: &Programs,
    label: &str,
    task: &T,
    enough: &mut dyn FnMut() -> bool,
) -> Result<T::Answer> {
    let broken = |cause: io::Error| Error::new(format!("cannot run the model's process: {cause}"));
    let (mut command, socket) = child(WORKER, &programs.library).map_err(broken)?;
    // Stdout is kept for results, so whatever the model prints goes to stderr.
    let worker = command.stdout(io::stderr()).process_group(0).spawn();
    let mut worker = Group(worker.map_err(broken)?);
    drop(command);
    let request = Request {
        programs: programs.clone(),
        name: T::NAME.to_owned(),
        task,
    };
    // A child that has died already is reported below, with its cause.
    let _ = send(&socket, &request);
    socket.set_read_timeout(Some(POLL)).map_err(broken)?;

    let activity = session.shell.activity("Searching", label);
    let (mut replies, mut line) = (BufReader::new(&socket), Vec::new());
    let mut told_to_stop = None;
    loop {
        if told_to_stop.is_none() && (interrupt::requested() || enough()) {
            let _ = send(&socket, &"stop");
            told_to_stop = Some(Instant::now());
        }
        if interrupt::requested() && told_to_stop.is_some_and(|then| then.elapsed() > GRACE) {
            return Err(Error::new("interrupted"));
        }
        match replies.read_until(b'\n', &mut line) {
            Err(cause) if cause.kind() == io::ErrorKind::WouldBlock => continue,
            Ok(_) if line.ends_with(b"\n") => {}
            _ => return Err(worker.death()),
        }
        match serde_json::from_slice(&line).map_err(|cause| broken(cause.into()))? {
            Reply::Progress(progress) => activity.update(describe(&progress)),
            Reply::Done(answer) => return answer.map_err(Error::new),
        }
        line.clear();
    }
}

/// This program as a child that will load `library`, and our end of its stdin.
fn child(role: &str, library: &Library) -> io::Result<(Command, UnixStream)> {
    let (ours, theirs) = UnixStream::pair()?;
    let mut command = Command::new(std::env::current_exe()?);
    command
        .arg(role)
        .envs(library.env.iter().cloned())
        .stdin(OwnedFd::from(theirs));
    Ok((command, ours))
}

fn send(mut socket: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    socket.write_all(&line)
}

fn describe(progress: &Progress) -> String {
    let (count, unit) = match progress.distinct {
        0 => (progress.generated, "steps"),
        distinct => (distinct, "states"),
    };
    let depth = progress
        .depth
        .map(|depth| format!(", depth {depth}"))
        .unwrap_or_default();
    let seconds = progress.elapsed.as_secs_f64().max(0.001);
    let rate = thousands((count as f64 / seconds) as u128);
    format!(
        "{} {unit}{depth}, {rate} a second, {seconds:.0}s",
        thousands(count)
    )
}

/// A worker with all that it started. Dropping it leaves none of them running.
struct Group(Child);

impl Group {
    fn kill(&self) {
        let _ = kill_process_group(Pid::from_child(&self.0), Signal::KILL);
    }

    /// Why the worker went silent. Its socket closes only as it exits, so the status is its own.
    fn death(&mut self) -> Error {
        self.kill();
        let how = self
            .0
            .wait()
            .map_or_else(|cause| cause.to_string(), |status| status.to_string());
        Error::new(format!(
            "the model's process ended without a result ({how})"
        ))
        .with_help(
            "the model must not exit, or crash before `cmc_main`; \
             after a SIGKILL, set `--max-memory` to what is really free",
        )
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // Once the leader has been waited for, its number may be someone else's.
        if matches!(self.0.try_wait(), Ok(None)) {
            self.kill();
            let _ = self.0.wait();
        }
    }
}
