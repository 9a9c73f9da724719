//! Starting tools and laws under resource limits.

use std::io::{Read, Seek};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use rustix::time::{ClockId, clock_gettime};

use crate::error::{At, Error};
use crate::files::MIB;

/// How many bytes of what a tool prints are read.
pub(crate) const MOST_PRINTED: u64 = MIB;

/// Has `command` start with these soft limits, as far as the hard limits allow, and dump no core.
pub(crate) fn limit<const N: usize>(
    command: &mut Command,
    limits: [(Resource, u64); N],
) -> &mut Command {
    let apply = move || {
        for (resource, wanted) in limits.into_iter().chain([(Resource::Core, 0)]) {
            let maximum = getrlimit(resource).maximum;
            let current = Some(maximum.map_or(wanted, |maximum| maximum.min(wanted)));
            setrlimit(resource, Rlimit { current, maximum })?;
        }
        Ok(())
    };
    // SAFETY: between fork and exec the closure only makes system calls; it neither allocates nor locks.
    unsafe { command.pre_exec(apply) }
}

/// Runs a tool on someone else's C. Returns its status and the start of all that it printed.
pub(crate) fn run_tool(
    command: &mut Command,
    cpu_seconds: u64,
) -> Result<(ExitStatus, String), Error> {
    let program = command.get_program().to_owned();
    let mut log = tempfile::tempfile().at(std::env::temp_dir())?;
    let limits = [
        (Resource::Cpu, cpu_seconds),
        (Resource::Data, 4096 * MIB),
        (Resource::Fsize, 1024 * MIB),
    ];
    let status = limit(command, limits)
        .env("LC_ALL", "C")
        .stdin(Stdio::null())
        .stdout(log.try_clone().at(&program)?)
        .stderr(log.try_clone().at(&program)?)
        .status()
        .at(&program)?;
    let mut printed = Vec::new();
    log.rewind()
        .and_then(|()| log.take(MOST_PRINTED).read_to_end(&mut printed))
        .at(&program)?;
    Ok((status, String::from_utf8_lossy(&printed).into_owned()))
}

/// The CPU time that this thread has used. Budgets are in CPU time, so that a busy machine gives the same results.
pub(crate) fn thread_cpu() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime)
        .try_into()
        .unwrap_or_default()
}
