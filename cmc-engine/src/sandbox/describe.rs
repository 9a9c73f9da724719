//! Text for states, messages and the like, from a core's own hooks.

use std::ffi::{c_int, c_void};

use cmc_heap::Shown;
use cmc_sys::CmcDataKind;

use crate::guard::Fenced;
use crate::model::{BODY_BYTES, image_of};
use crate::{Action, Run};

/// The most that a hook may print. It also bounds one that prints for ever.
const TEXT_BYTES: usize = 1 << 20;

/// What a hook printed, or how it crashed. `None` if the core has no such hook.
pub type Text = Option<Result<String, String>>;

fn padded(bytes: &[u8], len: usize) -> Fenced {
    let mut buffer = Fenced::new(len.max(bytes.len()));
    buffer.bytes_mut()[..bytes.len()].copy_from_slice(bytes);
    buffer
}

/// Calls the hooks of a run that describe things.
#[derive(Clone, Copy)]
pub struct Describer<'a>(pub &'a Run);

impl Describer<'_> {
    /// A node's state.
    pub fn state(self, node: usize, state: &[u8]) -> Text {
        let (describe, cfg) = (self.0.model().core.describe?, self.0.cfg());
        let (state, _turn) = (
            padded(state, self.0.state_size()),
            self.0.hook_guard().take_turn(),
        );
        let mut heaps = self.0.heaps.as_ref().map(|it| it.heaps.lock());
        // SAFETY: this thread has the turn.
        let root = heaps.as_mut().map_or(state.as_ptr(), |it| unsafe {
            it.open(image_of(state.bytes()))
        });
        // SAFETY: the state has the core's size, and `Model` vouches for the hook.
        let text = self.capture("describe", |file| unsafe {
            describe(cfg, node as c_int, root.cast(), file);
        });
        heaps.map(|mut it| it.close());
        text
    }

    /// The fields of a node that has a heap, if the debug information names them.
    pub fn fields(self, state: &[u8]) -> Option<Shown> {
        self.0.heaps.as_ref()?.heaps.lock().show(image_of(state))
    }

    /// A message.
    pub fn message(self, body: &[u8]) -> Text {
        self.data(cmc_sys::CMC_DATA_MESSAGE, body)
    }

    /// A record.
    pub fn record(self, body: &[u8]) -> Text {
        self.data(cmc_sys::CMC_DATA_RECORD, body)
    }

    /// A request.
    pub fn request(self, body: &[u8]) -> Text {
        self.data(cmc_sys::CMC_DATA_REQUEST, body)
    }

    /// A reply.
    pub fn reply(self, body: &[u8]) -> Text {
        self.data(cmc_sys::CMC_DATA_REPLY, body)
    }

    /// The model's history.
    pub fn history(self, bytes: &[u8]) -> Text {
        let (history, cfg) = (self.0.model().history?, self.0.cfg());
        let (describe, buffer) = (history.describe?, padded(bytes, history.size));
        // SAFETY: the buffer has the history's size, and `Model` vouches for the hook.
        self.capture("describe_history", |file| unsafe {
            describe(cfg, buffer.as_ptr(), file)
        })
    }

    /// An action of a direct-action model.
    pub fn direct_action(self, action: Action) -> Text {
        let (describe, cfg) = (self.0.model().core.describe_action?, self.0.cfg());
        // SAFETY: `Model` vouches for the hook.
        self.capture("describe_action", |file| unsafe {
            describe(cfg, action.0, file)
        })
    }

    fn data(self, kind: CmcDataKind, body: &[u8]) -> Text {
        let (core, cfg, buffer) = (&self.0.model().core, self.0.cfg(), padded(body, BODY_BYTES));
        let bytes = buffer.as_ptr();
        if let Some(describe) = core.describe_bytes {
            // SAFETY: `Model` vouches for the hook.
            self.capture("describe_bytes", |file| unsafe {
                describe(cfg, kind, bytes, body.len(), file)
            })
        } else if kind == cmc_sys::CMC_DATA_MESSAGE {
            let describe = core.describe_msg?;
            // SAFETY: the body is padded, and `Model` vouches for the hook.
            self.capture("describe_msg", |file| unsafe { describe(cfg, bytes, file) })
        } else {
            let describe = core.describe_data?;
            // SAFETY: as above.
            self.capture("describe_data", |file| unsafe {
                describe(cfg, kind, bytes, file)
            })
        }
    }

    fn capture(self, hook: &str, mut print: impl FnMut(*mut c_void)) -> Text {
        let mut text = vec![0u8; TEXT_BYTES];
        // SAFETY: the buffer outlives the stream, which is closed below.
        let file = unsafe { libc::fmemopen(text.as_mut_ptr().cast(), TEXT_BYTES, c"w".as_ptr()) };
        if file.is_null() {
            return Some(Err(format!("there is no memory to run {hook}")));
        }
        let printed = self.0.hook_guard().call(|| print(file.cast()));
        // SAFETY: the stream is open, and this is its last use.
        let len = unsafe {
            let len = libc::ftell(file);
            libc::fclose(file);
            len
        };
        text.truncate(usize::try_from(len).unwrap_or(0));
        Some(match printed {
            Ok(()) => Ok(String::from_utf8_lossy(&text).into_owned()),
            Err(fault) => Err(format!("the {hook} hook {fault}")),
        })
    }
}
