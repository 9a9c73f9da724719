//! The life of a worker.

use std::io::{self, BufRead, BufReader, Read};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::process::{Signal, getpid, kill_process_group};
use serde_json::value::{RawValue, to_raw_value};

use super::load::Models;
use super::mutants::{FirstDifference, Record, Survey, TryMutant};
use super::traces::{Replay, ReplayExactly, Tell, TellViolation};
use super::{
    Describe, Explore, Host, Reply, Request, ScanModels, TWIN, Task, WORKER, send, twin_process,
};

static STOP: AtomicBool = AtomicBool::new(false);

type Json = Box<RawValue>;

/// If this process was started as a worker or a twin, does that work and exits.
pub fn serve_if_child() {
    let result = match std::env::args_os().nth(1) {
        Some(role) if role == WORKER => parent().and_then(serve),
        Some(role) if role == TWIN => parent().and_then(twin_process::serve),
        _ => return,
    };
    if let Err(cause) = &result {
        eprintln!("error: {cause}");
    }
    std::process::exit(if result.is_ok() { 0 } else { 3 })
}

fn dispatch(name: &str, task: &RawValue, host: Result<&Host, String>) -> Result<Json, String> {
    match name {
        Describe::NAME => perform::<Describe>(task, host),
        Explore::NAME => perform::<Explore>(task, host),
        FirstDifference::NAME => perform::<FirstDifference>(task, host),
        Record::NAME => perform::<Record>(task, host),
        Replay::NAME => perform::<Replay>(task, host),
        ReplayExactly::NAME => perform::<ReplayExactly>(task, host),
        ScanModels::NAME => perform::<ScanModels>(task, host),
        Survey::NAME => perform::<Survey>(task, host),
        Tell::NAME => perform::<Tell>(task, host),
        TellViolation::NAME => perform::<TellViolation>(task, host),
        TryMutant::NAME => perform::<TryMutant>(task, host),
        _ => Err(format!("there is no task `{name}`")),
    }
}

fn perform<T: Task>(task: &RawValue, host: Result<&Host, String>) -> Result<Json, String> {
    let task: T = serde_json::from_str(task.get()).map_err(|cause| cause.to_string())?;
    let answer = host.map_or_else(T::without_models, |host| task.perform(host))?;
    to_raw_value(&answer).map_err(|cause| cause.to_string())
}

fn parent() -> io::Result<UnixStream> {
    Ok(io::stdin().as_fd().try_clone_to_owned()?.into())
}

fn serve(parent: UnixStream) -> io::Result<()> {
    let (mut input, mut line) = (BufReader::new(parent.try_clone()?), String::new());
    input.read_line(&mut line)?;
    let request: Request<Json> = serde_json::from_str(&line)?;
    let group = getpid();
    // It allocates nothing, since the model may leave the heap locked.
    std::thread::spawn(move || {
        while input.read_exact(&mut [0]).is_ok() {
            STOP.store(true, Ordering::Relaxed);
        }
        // The command is gone, perhaps by SIGKILL. This group is the worker and all its children.
        let _ = kill_process_group(group, Signal::KILL);
    });

    let Request {
        programs,
        name,
        task,
    } = request;
    let progress = |progress: &_| drop(send(&parent, &Reply::<()>::Progress(*progress)));
    cmc_engine::select_mutant(programs.mutant);
    let answer = cmc_engine::recovering(|| match Models::load(&programs.library.path) {
        Ok(models) => dispatch(
            &name,
            &task,
            Ok(&Host::new(&programs, &models, &STOP, &progress)),
        ),
        Err(reason) => dispatch(&name, &task, Err(reason)),
    });
    // The worker is killed as soon as it has answered, so what the model printed goes first.
    // SAFETY: a null stream means all of them.
    unsafe { libc::fflush(std::ptr::null_mut()) };
    send(&parent, &Reply::Done(answer))
}
