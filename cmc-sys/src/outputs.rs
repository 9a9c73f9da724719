//! Where outputs lie in a `CmcOut`, for each choice of `CMC_MSG_MAX` and `CMC_OUT_MAX`.

use core::mem::offset_of;

use crate::{CMC_LAYOUT_MARK, CMC_LAYOUT_VERSION, CmcOut, CmcOutKind, CmcOutput};
use crate::{CMC_MSG_LIMIT, CMC_MSG_MAX, CMC_OUT_LIMIT, CMC_OUT_MAX};

/// The offset of an output's body from the start of the output.
pub const BODY_OFFSET: usize = offset_of!(CmcOutput, body);

/// The limits that a core was compiled with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OutputLayout {
    /// Bytes in a message, record or request.
    pub msg_max: usize,
    /// Outputs of one step.
    pub out_max: usize,
}

impl OutputLayout {
    /// libcmc's limits, and the lowest allowed.
    pub const DEFAULT: Self = Self {
        msg_max: CMC_MSG_MAX as usize,
        out_max: CMC_OUT_MAX as usize,
    };

    /// The highest limits allowed.
    pub const WIDEST: Self = Self {
        msg_max: CMC_MSG_LIMIT as usize,
        out_max: CMC_OUT_LIMIT as usize,
    };

    /// Whether `cmc.h` accepts these limits.
    pub const fn is_valid(self) -> bool {
        self.msg_max >= Self::DEFAULT.msg_max
            && self.msg_max <= Self::WIDEST.msg_max
            && self.out_max >= Self::DEFAULT.out_max
            && self.out_max <= Self::WIDEST.out_max
    }

    /// Its `CMC_OUT_LAYOUT`.
    pub const fn stamp(self) -> u64 {
        let version = (CMC_LAYOUT_MARK | CMC_LAYOUT_VERSION) as u64;
        (self.msg_max as u64) << 32 | (self.out_max as u64) << 8 | version
    }

    /// The layout that has a stamp, unless that comes from another header.
    pub fn of_stamp(stamp: u64) -> Option<Self> {
        let (msg_max, out_max) = ((stamp >> 32) as usize, (stamp as u32 >> 8) as usize);
        Some(Self { msg_max, out_max }).filter(|it| it.is_valid() && it.stamp() == stamp)
    }

    /// The offset of output `index`. Index `out_max` is the sink.
    pub const fn offset(self, index: usize) -> usize {
        let each = (BODY_OFFSET + self.msg_max).next_multiple_of(align_of::<CmcOutput>());
        offset_of!(CmcOut, o) + index * each
    }

    /// Adds an output as `cmc_out_push` does and, if it has a body, `cmc_out_bytes`.
    ///
    /// # Safety
    ///
    /// `out` must have this layout, and its `spill` the size that it states.
    #[inline]
    pub unsafe fn push(
        self,
        out: *mut CmcOut,
        kind: CmcOutKind,
        dst: u8,
        arg: u32,
        body: Option<&[u8]>,
    ) {
        // SAFETY: the slot is within the layout, and the body within the slot or the spill.
        unsafe {
            let (index, len) = ((*out).n as usize, body.map_or(0, <[u8]>::len));
            let spills = len > self.msg_max;
            (*out).layout = self.stamp();
            if index >= self.out_max
                || spills && len > ((*out).spill_size - (*out).spill_used) as usize
            {
                (*out).overflow = (*out).overflow.saturating_add(1);
                return;
            }
            let slot = out.byte_add(self.offset(index)).cast::<CmcOutput>();
            let mut to = slot.cast::<u8>().add(BODY_OFFSET);
            slot.cast::<u8>().write_bytes(0, BODY_OFFSET);
            ((*slot).kind, (*slot).dst, (*slot).arg) = (kind as u8, dst, arg);
            ((*slot).has_bytes, (*slot).len) =
                (body.is_some().into(), len.min(u16::MAX.into()) as u16);
            if spills {
                to.cast::<[u32; 2]>().write([(*out).spill_used, len as u32]);
                to = (*out).spill.add((*out).spill_used as usize);
                (*out).spill_used += len as u32;
            }
            to.copy_from_nonoverlapping(body.unwrap_or_default().as_ptr(), len);
            (*out).n += 1;
        }
    }

    /// The size of the whole `CmcOut`.
    pub const fn size(self) -> usize {
        self.offset(self.out_max + 1)
            .next_multiple_of(align_of::<CmcOut>())
    }
}
