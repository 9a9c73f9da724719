//! One call into a core, and its outputs as canonical bytes.

use std::ffi::c_int;
use std::ptr;

use bytemuck::{Pod, Zeroable, pod_read_unaligned};
use cmc_sys::outputs::{BODY_OFFSET, OutputLayout};
use cmc_sys::{CMC_MAX_ACTIONS, CmcEvent, CmcOut};

use crate::Run;

/// Bytes in a `CmcOut` of any layout, which is also room for any list of direct actions.
pub const OUT_BYTES: usize = OutputLayout::WIDEST.size();
/// The end of the two counts that start a `CmcOut`.
pub(super) const COUNTS_END: usize = std::mem::offset_of!(CmcOut, layout);
/// Bytes past a `CmcOut` of the default size in which a stray write is noticed.
const MARGIN: usize = 8;
const FIRST_SLOT: usize = OutputLayout::DEFAULT.offset(0);

/// What is wrong with a core whose structs have another layout than ours.
pub const OTHER_HEADER: &str = "was compiled with another cmc.h, or with several values of \
    CMC_MSG_MAX or CMC_OUT_MAX; compile all of it again with this version's header and the same flags";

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
    pub action: u64,
}

impl Call {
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

    pub fn is_step(self) -> bool {
        self.kind < Self::INIT
    }

    pub fn callback(self) -> &'static str {
        match self.kind {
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
            len: len as u16,
            arg: self.arg,
            action: self.action,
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
        let head = |e: &CmcEvent| {
            u64::from(e.kind)
                | u64::from(e.src) << 8
                | u64::from(e.len) << 16
                | u64::from(e.arg) << 32
        };
        (head(event), event.action, event.body) == (head(&made), made.action, made.body)
    }

    /// Runs the callback. `direct_actions` leaves its count first in `out`, as a step does.
    ///
    /// # Safety
    ///
    /// `state` must have the core's state size, `event` come from [`Self::event`], and `out` have
    /// [`OUT_BYTES`] bytes, all suitably aligned.
    #[inline]
    pub unsafe fn invoke(self, run: &Run, state: *mut u8, event: *const CmcEvent, out: *mut u8) {
        let (core, cfg) = (&run.model().core, run.cfg());
        let (node, state) = (c_int::from(self.node), state.cast());
        // SAFETY: the caller vouches for the buffers, and `Model` for the callbacks.
        unsafe {
            match (self.kind, core.apply_persist, core.direct_actions) {
                (Self::INIT, ..) => (run.model().init)(cfg, node, state),
                (Self::APPLY_PERSIST, Some(apply), _) => {
                    apply(cfg, node, state, (*event).body, (*event).len);
                }
                (Self::DIRECT_ACTIONS, _, Some(list)) => {
                    let actions = out.add(COUNTS_END).cast();
                    *out.cast() = list(cfg, state, actions, CMC_MAX_ACTIONS as c_int);
                }
                _ => (run.model().step)(cfg, node, state, event, out.cast()),
            }
        }
    }

    /// Readies `out` for the call. Slots hold `junk`, so that nothing can rely on them.
    pub fn clear_outputs(self, out: &mut [u8], junk: u8) {
        out[..COUNTS_END].fill(0);
        out[COUNTS_END..FIRST_SLOT].copy_from_slice(&OutputLayout::DEFAULT.stamp().to_ne_bytes());
        out[FIRST_SLOT..OutputLayout::DEFAULT.size()].fill(junk);
        out[OutputLayout::DEFAULT.size()..][..MARGIN].fill(0);
    }

    /// Appends what the call left in `out` to `outputs`, or says which rule it broke.
    pub fn read_outputs(self, out: &[u8], junk: u8, outputs: &mut Vec<u8>) -> Result<(), String> {
        let [count, overflow]: [i32; 2] = pod_read_unaligned(&out[..COUNTS_END]);
        if self.kind == Self::DIRECT_ACTIONS {
            if !(0..=CMC_MAX_ACTIONS as i32).contains(&count) {
                return Err(format!(
                    "returned {count}, not a count up to {CMC_MAX_ACTIONS}"
                ));
            }
            outputs.extend_from_slice(&out[COUNTS_END..][..count as usize * size_of::<u64>()]);
            return Ok(());
        }
        let layout = OutputLayout::of_stamp(pod_read_unaligned(&out[COUNTS_END..FIRST_SLOT]));
        let layout = layout
            .filter(|_| count <= 0 || out[FIRST_SLOT..][..BODY_OFFSET] != [junk; BODY_OFFSET]);
        let layout = layout.ok_or(OTHER_HEADER)?;
        if layout == OutputLayout::DEFAULT && out[layout.size()..][..MARGIN] != [0; MARGIN] {
            return Err("wrote past the end of its outputs".to_owned());
        }
        let most = layout.out_max;
        if overflow != 0 || !(0..=most as i32).contains(&count) {
            let count = i64::from(count) + i64::from(overflow);
            return Err(format!(
                "emitted {count} outputs, and CMC_OUT_MAX is {most}"
            ));
        }
        for index in 0..count as usize {
            let slot = &out[layout.offset(index)..];
            let len = usize::from(pod_read_unaligned::<Header>(&slot[..BODY_OFFSET]).len);
            if len > layout.msg_max {
                let most = layout.msg_max;
                return Err(format!(
                    "emitted a body of {len} bytes, and CMC_MSG_MAX is {most}"
                ));
            }
            outputs.extend_from_slice(&slot[..BODY_OFFSET + len]);
        }
        Ok(())
    }
}

/// The fields of a `CmcOutput` before its body.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Header {
    pub kind: u8,
    pub dst: u8,
    pub len: u16,
    pub arg: u32,
}

/// Each output that [`Call::read_outputs`] wrote for a step.
pub fn each_output(mut outputs: &[u8]) -> impl Iterator<Item = (Header, &[u8])> {
    std::iter::from_fn(move || {
        let header: Header = pod_read_unaligned(outputs.split_off(..BODY_OFFSET)?);
        Some((header, outputs.split_off(..usize::from(header.len))?))
    })
}

/// How two results of a call differ, each a state and outputs.
pub fn difference(a: (&[u8], &[u8]), b: (&[u8], &[u8])) -> Option<String> {
    if a.0 != b.0 {
        let at = a.0.iter().zip(b.0).take_while(|(a, b)| a == b).count();
        return Some(format!("another state (at byte {at})"));
    }
    (a.1 != b.1).then(|| "other outputs".to_owned())
}
