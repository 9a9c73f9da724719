//! Text for states, messages and actions, from a core's own hooks where it has them.

use std::ffi::{c_int, c_void};
use std::ptr;

use cmc_sys::CmcDataKind;

use super::{BODY_BYTES, Fenced};
use crate::{Action, ActionKind, Net, Run};

/// The most that a hook may print. It also bounds one that prints for ever.
const TEXT_BYTES: usize = 1 << 20;

/// Runs a hook, and returns what it printed.
fn capture(run: &Run, hook: &str, mut print: impl FnMut(*mut c_void)) -> Result<String, String> {
    let mut text = vec![0u8; TEXT_BYTES];
    // SAFETY: the buffer outlives the stream, which is closed below.
    let file = unsafe { libc::fmemopen(text.as_mut_ptr().cast(), TEXT_BYTES, c"w".as_ptr()) };
    if file.is_null() {
        return Err(format!("there is no memory to run {hook}"));
    }
    let printed = run.hook_guard().call(|| print(file.cast()));
    // SAFETY: the stream is open, and this is its last use.
    let len = unsafe {
        let len = libc::ftell(file);
        libc::fclose(file);
        len
    };
    printed.map_err(|fault| format!("the {hook} hook {fault}"))?;
    text.truncate(usize::try_from(len).unwrap_or(0));
    Ok(String::from_utf8_lossy(&text).into_owned())
}

fn padded(bytes: &[u8], len: usize) -> Fenced {
    let mut buffer = Fenced::new(len.max(bytes.len()));
    buffer.bytes_mut()[..bytes.len()].copy_from_slice(bytes);
    buffer
}

impl Run {
    /// What the `describe` hook says of a node's state. An error says how the hook crashed.
    pub fn describe_state(&self, node: usize, state: &[u8]) -> Option<Result<String, String>> {
        let describe = self.model().core.describe?;
        let state = padded(state, self.state_size());
        let state = ptr::from_ref(state.bytes()).cast();
        // SAFETY: the state has the core's size, and `Model` vouches for the hook.
        Some(capture(self, "describe", |file| unsafe {
            describe(self.cfg(), node as c_int, state, file);
        }))
    }

    /// What the `describe_msg` hook says of a message. An error says how the hook crashed.
    pub fn describe_message(&self, body: &[u8]) -> Option<Result<String, String>> {
        let describe = self.model().core.describe_msg?;
        let body = padded(body, BODY_BYTES);
        // SAFETY: the body has the largest size, and `Model` vouches for the hook.
        Some(capture(self, "describe_msg", |file| unsafe {
            describe(self.cfg(), body.bytes().as_ptr(), file);
        }))
    }

    /// What the `describe_data` hook says of a record. An error says how the hook crashed.
    pub fn describe_record(&self, body: &[u8]) -> Option<Result<String, String>> {
        self.describe_data(cmc_sys::CMC_DATA_RECORD, body)
    }

    /// As [`describe_record`](Self::describe_record), for a request.
    pub fn describe_request(&self, body: &[u8]) -> Option<Result<String, String>> {
        self.describe_data(cmc_sys::CMC_DATA_REQUEST, body)
    }

    /// As [`describe_record`](Self::describe_record), for the result in a reply.
    pub fn describe_reply(&self, result: u32) -> Option<Result<String, String>> {
        self.describe_data(cmc_sys::CMC_DATA_REPLY, &result.to_le_bytes())
    }

    fn describe_data(&self, kind: CmcDataKind, body: &[u8]) -> Option<Result<String, String>> {
        let describe = self.model().core.describe_data?;
        let body = padded(body, BODY_BYTES);
        // SAFETY: the body has the largest size, and `Model` vouches for the hook.
        Some(capture(self, "describe_data", |file| unsafe {
            describe(self.cfg(), kind, body.bytes().as_ptr(), file);
        }))
    }

    /// An action in libcmc's words, or in direct mode those of the `describe_action` hook.
    pub fn describe_action(&self, action: Action) -> String {
        let (node, operand, index) = (action.node(), action.operand(), action.index());
        let numbers = || format!("ACTION {:#018x}", action.0);
        if self.is_direct() {
            let Some(describe) = self.model().core.describe_action else {
                return numbers();
            };
            // SAFETY: `Model` vouches for the hook.
            let text = capture(self, "describe_action", |file| unsafe {
                describe(self.cfg(), action.0, file);
            });
            return text.unwrap_or_else(|error| format!("{} ({error})", numbers()));
        }
        let Some(kind) = action.kind() else {
            return numbers();
        };
        let fifo = self.setup().budgets.net == Net::Fifo;
        match kind {
            ActionKind::Deliver => format!("DELIVER {operand}->{node} #{index}"),
            ActionKind::Drop if fifo => {
                format!("DROP {operand}->{node} #{index} (resets the link)")
            }
            ActionKind::Drop => format!("DROP {operand}->{node} #{index}"),
            ActionKind::Dup => format!("DUP {operand}->{node} #{index}"),
            ActionKind::Fire => format!("FIRE node {node} timer {operand}"),
            ActionKind::Flush => format!("FLUSH node {node}"),
            ActionKind::Wake => format!("WAKE node {node} waiter {operand}"),
            ActionKind::Client => format!("CLIENT node {node}"),
            ActionKind::Crash if operand == 0 => format!("CRASH node {node}"),
            ActionKind::Crash => format!("CRASH node {node} (pending writes kept: {operand})"),
            ActionKind::Reset => format!("CONN_RESET node {node} peer {operand}"),
        }
    }
}
