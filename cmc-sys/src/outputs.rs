//! Where outputs lie in a `CmcOut`, for each choice of `CMC_MSG_MAX` and `CMC_OUT_MAX`.

use core::mem::offset_of;

use crate::{CMC_LAYOUT_MARK, CMC_LAYOUT_VERSION, CmcOut, CmcOutput};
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

    /// The size of the whole `CmcOut`.
    pub const fn size(self) -> usize {
        self.offset(self.out_max + 1)
            .next_multiple_of(align_of::<CmcOut>())
    }
}
