//! Does a job in a process that has no other thread.

use std::io::{self, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::recovery::{exit, fork_afresh, wait_for};
use super::turn::Turn;

/// The job must call users' code from one thread only.
pub fn in_own_process<T: Serialize + DeserializeOwned>(job: impl FnOnce() -> T) -> io::Result<T> {
    // The child keeps the turn for good: it could only hand it to a thread that it does not have.
    let turn = Turn::take(false);
    let (mut reader, writer) = io::pipe()?;
    let Some(child) = fork_afresh()? else {
        let sent = catch_unwind(AssertUnwindSafe(|| {
            serde_json::to_writer(io::BufWriter::new(&writer), &job())
        }));
        exit(i32::from(!matches!(sent, Ok(Ok(())))));
    };
    drop((writer, turn));
    let mut answer = Vec::new();
    let read = reader.read_to_end(&mut answer);
    match wait_for(child) {
        Some(0) => read.and_then(|_| Ok(serde_json::from_slice(&answer)?)),
        _ => Err(io::Error::other("its process died")),
    }
}
