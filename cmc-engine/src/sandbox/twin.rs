//! Sends each different call to a second build of the core, which must agree with the first.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use bytemuck::{Pod, Zeroable, bytes_of, pod_read_unaligned};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use thread_local::ThreadLocal;

use super::call::Call;
use crate::guard::is_scout;
use crate::model::LONGEST_BODY;
use crate::monitor::Monitor;

/// How many bytes of calls are sent at a time.
const BATCH_BYTES: usize = 1 << 20;

/// An instrumented build of the core, most likely in another process.
pub trait Twin: Sync {
    /// Makes the calls again, as [`repeat_calls`](crate::repeat_calls) does, and returns the first that crashes
    /// or gives another result. An error means that the twin could not be asked.
    ///
    /// `while_waiting` is to be called many times a second. At a limit of the search, it unwinds.
    fn first_difference(
        &self,
        calls: &Calls,
        while_waiting: &dyn Fn(),
    ) -> Result<Option<Difference>, String>;
}

/// A call on which the twin disagrees.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Difference {
    /// Its position in the batch.
    pub index: usize,
    /// What happened, as the reason of a violation.
    pub message: String,
    /// Where it crashed, as " at FILE:LINE", if it did.
    pub place: Option<String>,
}

/// A batch of calls into a core, with their results.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Calls(Vec<u8>);

/// Precedes a call's four parts: the state, the body, the new state and the outputs.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct Preamble {
    pub call: Call,
    /// About how long it took in the shipping build.
    pub millis: u64,
    lengths: [u32; 4],
}

impl Calls {
    /// The batch, for sending to another process of the same program.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// Takes back what [`Self::as_bytes`] gave.
    pub fn from_bytes(bytes: Vec<u8>) -> Self {
        Self(bytes)
    }

    /// For using its memory again.
    pub fn into_bytes(self) -> Vec<u8> {
        self.0
    }

    /// Each call comes with its state, its body, the new state and the outputs. With a heap both
    /// states are empty, and each call is on the node that the one before left.
    pub(super) fn push(&mut self, call: Call, millis: u64, parts: [&[u8]; 4]) {
        let lengths = parts.map(|part| part.len() as u32);
        self.0.extend_from_slice(bytes_of(&Preamble {
            call,
            millis,
            lengths,
        }));
        for part in parts {
            self.0.extend_from_slice(part);
        }
    }

    /// Adds the calls of another batch.
    pub(super) fn append(&mut self, calls: &[u8]) {
        self.0.extend_from_slice(calls);
    }

    /// Ends in `None` if the batch is cut short, so that the calls which it lacks cannot pass.
    pub(super) fn iter(&self) -> impl Iterator<Item = Option<(Preamble, [&[u8]; 4])>> {
        let mut rest = &self.0[..];
        std::iter::from_fn(move || (!rest.is_empty()).then(|| split_call(&mut rest)))
    }
}

pub(super) fn split_call<'a>(rest: &mut &'a [u8]) -> Option<(Preamble, [&'a [u8]; 4])> {
    let mut bytes = std::mem::take(rest);
    let preamble: Preamble = pod_read_unaligned(bytes.split_off(..size_of::<Preamble>())?);
    let [a, b, c, d] = preamble.lengths.map(|len| bytes.split_off(..len as usize));
    let parts = [a?, b.filter(|body| body.len() <= LONGEST_BODY)?, c?, d?];
    *rest = bytes;
    Some((preamble, parts))
}

/// A search's connection to a [`Twin`].
pub struct TwinLink<'a> {
    twin: &'a dyn Twin,
    monitor: &'a Monitor<'a>,
    /// Whether each call waits for its own answer, which is slow but blames the right step.
    waits: bool,
    batches: ThreadLocal<Mutex<Calls>>,
    difference: OnceLock<String>,
    error: OnceLock<String>,
    has_unlocated_crash: AtomicBool,
}

impl<'a> TwinLink<'a> {
    pub fn new(twin: &'a dyn Twin, monitor: &'a Monitor<'a>) -> Self {
        Self {
            twin,
            monitor,
            has_unlocated_crash: AtomicBool::new(false),
            waits: false,
            batches: ThreadLocal::default(),
            difference: OnceLock::new(),
            error: OnceLock::new(),
        }
    }

    /// A fresh link to the same twin, on which each call waits.
    pub fn waiting(&self) -> Self {
        Self {
            waits: true,
            ..Self::new(self.twin, self.monitor)
        }
    }

    /// Unless the link waits, a failure may be that of an earlier call.
    pub(super) fn submit(&self, add: impl FnOnce(&mut Calls)) -> Result<(), String> {
        let mut batch = self.batches.get_or_default().lock();
        add(&mut batch);
        if !self.waits && batch.0.len() < BATCH_BYTES {
            return Ok(());
        }
        // The buffer is kept, as the page faults of a new one would cost more than filling it.
        let answer = self.send(&batch);
        batch.0.clear();
        answer
    }

    /// Where a call that crashed does so in the twin. That ends the twin's process, so only a link
    /// that waits will ask.
    pub(super) fn locate_crash(&self, add: impl FnOnce(&mut Calls)) -> Option<String> {
        if !self.waits {
            self.has_unlocated_crash.store(true, Ordering::Relaxed);
            return None;
        }
        let mut calls = Calls::default();
        add(&mut calls);
        self.ask(&calls).ok()??.place
    }

    /// Whether a link that waits could say more of a crash.
    pub fn has_unlocated_crash(&self) -> bool {
        self.has_unlocated_crash.load(Ordering::Relaxed)
    }

    fn ask(&self, calls: &Calls) -> Result<Option<Difference>, String> {
        if is_scout() {
            return Ok(None);
        }
        (self.twin).first_difference(calls, &|| self.monitor.enforce())
    }

    fn send(&self, calls: &Calls) -> Result<(), String> {
        let (record, message) = match self.ask(calls) {
            Ok(None) => return Ok(()),
            Ok(Some(difference)) => (&self.difference, difference.message),
            Err(error) => (&self.error, error),
        };
        record.get_or_init(|| message.clone());
        Err(message)
    }

    /// Sends what is left, and returns the first difference of all.
    pub fn finish(&self) -> Result<Option<String>, String> {
        for batch in &self.batches {
            let calls = std::mem::take(&mut *batch.lock());
            if !calls.0.is_empty() && self.difference.get().is_none() {
                // Either kind of failure is read back below.
                let _ = self.send(&calls);
            }
        }
        match self.error.get() {
            Some(error) => Err(error.clone()),
            None => Ok(self.difference.get().cloned()),
        }
    }
}
