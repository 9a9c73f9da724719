//! One call into a core, and its outputs as canonical bytes.

use std::ffi::{c_int, c_void};
use std::ptr;

use bytemuck::{Pod, Zeroable};
use cmc_sys::{CMC_MAX_ACTIONS, CmcEvent};

use super::outputs::{FIRST_ACTION, Outputs};
use crate::Run;
use crate::model::Swap;

/// Which callback runs, and with what, apart from the state and the body.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
pub struct Call {
    pub node: u8,
    /// A `CmcEventKind` for `step`, or one of the constants here.
    pub kind: u8,
    pub src: u8,
    pub has_body: u8,
    pub arg: u32,
    /// A direct action, or else the answers to `cmc_choose`, the first in the lowest byte.
    pub action: u64,
}

impl Call {
    /// For the twin: `direct_actions`, and then a step for each action, none of which has outputs.
    pub const ALL_ACTIONS: u8 = 0xfa;
    /// Swaps the nodes `src` and `arg` in the state.
    pub const PERMUTE: u8 = 0xfb;
    /// No callback runs: all but the durable part is forgotten.
    pub const CRASH: u8 = 0xfc;
    pub const INIT: u8 = 0xfd;
    pub const APPLY_PERSIST: u8 = 0xfe;
    pub const DIRECT_ACTIONS: u8 = 0xff;

    pub fn new(node: usize, kind: u8) -> Self {
        Self {
            node: node as u8,
            kind,
            ..Self::default()
        }
    }

    /// The step of a direct action.
    pub fn direct(action: u64) -> Self {
        Self {
            action,
            ..Self::new(0, cmc_sys::CMC_EV_ACTION as u8)
        }
    }

    pub fn is_step(self) -> bool {
        self.kind < Self::ALL_ACTIONS
    }

    pub fn callback(self) -> &'static str {
        match self.kind {
            Self::PERMUTE => "permute",
            Self::CRASH => "a crash",
            Self::INIT => "init",
            Self::APPLY_PERSIST => "apply_persist",
            Self::DIRECT_ACTIONS => "direct_actions",
            _ => "step",
        }
    }

    /// The event of a step whose `len` bytes of body are at `body`.
    #[inline]
    pub fn event(self, body: *const u8, len: usize) -> CmcEvent {
        CmcEvent {
            kind: self.kind,
            src: self.src,
            len: len.min(u16::MAX.into()) as u16,
            arg: self.arg,
            action: match u32::from(self.kind) {
                cmc_sys::CMC_EV_ACTION => self.action,
                _ => len as u64 * u64::from(len >= u16::MAX.into()),
            },
            body: if self.has_body == 0 {
                ptr::null()
            } else {
                body
            },
        }
    }

    /// Whether `event` is still what [`Self::event`] made.
    #[inline]
    pub fn matches(self, event: &CmcEvent, body: *const u8, len: usize) -> bool {
        let made = self.event(body, len);
        let fields = |it: &CmcEvent| (it.kind, it.src, it.len, it.arg, it.action, it.body);
        fields(event) == fields(&made)
    }

    /// Runs the callback. `direct_actions` leaves its count first in `out`, as a step does.
    ///
    /// # Safety
    ///
    /// `state` must have the core's state size, `event` come from [`Self::event`], and `out` be
    /// that of an [`Outputs`].
    #[inline]
    pub unsafe fn invoke(self, run: &Run, state: *mut u8, event: *const CmcEvent, out: *mut u8) {
        let (core, cfg) = (&run.model().core, run.cfg());
        let (node, state) = (c_int::from(self.node), state.cast::<c_void>());
        // SAFETY: the caller vouches for the buffers, and `Model` for the callbacks.
        unsafe {
            match (self.kind, core.apply_persist, core.direct_actions) {
                (Self::CRASH, ..) => {
                    let volatile = state.cast::<u8>().add(core.durable_size);
                    volatile.write_bytes(0, core.state_size - core.durable_size);
                }
                (Self::PERMUTE, ..) => {
                    let to = Swap::to([self.src, self.arg as u8]);
                    if let Some(permute) = core.permute {
                        permute(cfg, to.as_ptr(), node, state);
                    }
                }
                (Self::INIT, ..) => (run.model().init)(cfg, node, state),
                (Self::APPLY_PERSIST, ..) if let Some(apply) = core.apply_record => {
                    let len = (*event).action.max((*event).len.into()) as usize;
                    apply(cfg, node, state, (*event).body, len);
                }
                (Self::APPLY_PERSIST, Some(apply), _) => {
                    apply(cfg, node, state, (*event).body, (*event).len)
                }
                (Self::DIRECT_ACTIONS, _, Some(list)) => {
                    let actions = out.add(FIRST_ACTION).cast();
                    *out.cast() = list(cfg, state, actions, CMC_MAX_ACTIONS as c_int);
                }
                _ => (run.model().step)(cfg, node, state, event, out.cast()),
            }
        }
    }

    /// Appends what the call left in `outputs`, or says which rule it broke.
    pub fn read(self, outputs: &Outputs, to: &mut Vec<u8>) -> Result<(), String> {
        match self.kind {
            Self::DIRECT_ACTIONS => outputs.read_actions(to),
            kind if u32::from(kind) == cmc_sys::CMC_EV_ACTION && outputs.has_choices() => Err(
                "called cmc_choose; a direct-action model lists an action for each answer"
                    .to_owned(),
            ),
            _ => outputs.read(to),
        }
    }
}

/// How the reason starts when a call is not repeatable.
pub const DETERMINISM_GATE: &str = "determinism gate";

pub const DURABLE_RULE: &str =
    "durable rule: step changed the durable part of the state, which only apply_persist may do";

/// How much of the stack holds junk: room for ordinary frames, and two copies of the state.
pub fn stack_junk(state_size: usize) -> usize {
    (8 << 10) + 2 * state_size.min(1 << 18)
}

/// How two results of a call differ, each a state and outputs.
pub fn difference(a: (&[u8], &[u8]), b: (&[u8], &[u8])) -> Option<String> {
    if a.0 != b.0 {
        let at = a.0.iter().zip(b.0).take_while(|(a, b)| a == b).count();
        return Some(format!("another state (at byte {at})"));
    }
    (a.1 != b.1).then(|| "other outputs".to_owned())
}
