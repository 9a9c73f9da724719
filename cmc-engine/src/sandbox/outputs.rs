//! The `CmcOut` that a core is given, and what it leaves there as canonical bytes.

use std::ffi::{c_int, c_void};
use std::mem::offset_of;

use bytemuck::{Pod, Zeroable, bytes_of, pod_read_unaligned};
use cmc_sys::outputs::{BODY_OFFSET, OutputLayout};
use cmc_sys::{CMC_MAX_ACTIONS, CMC_MAX_CHOICES, CMC_MAX_OUTCOMES, CMC_SPILL_LIMIT, CmcOut};

use crate::guard::Fenced;
use crate::model::LONGEST_BODY;

/// The end of the two counts that start a `CmcOut`.
pub(super) const COUNTS_END: usize = offset_of!(CmcOut, layout);
const FIRST_SLOT: usize = OutputLayout::DEFAULT.offset(0);
/// Where `direct_actions` lists them.
pub(super) const FIRST_ACTION: usize = FIRST_SLOT;
/// Bytes past a `CmcOut` of the default size in which a stray write is noticed.
const MARGIN: usize = 8;

/// What is wrong with a core whose structs have another layout than ours.
pub const OTHER_HEADER: &str = "was compiled with another cmc.h, or with several values of \
    CMC_MSG_MAX or CMC_OUT_MAX; compile all of it again with this version's header and the same flags";

/// The kind of an output that stands for a call of `cmc_choose`. Its `dst` is the answer, and its
/// `arg` the number of answers.
pub const CHOICE: u8 = 0xfe;

/// The fields of a `CmcOutput` before its body.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Header {
    pub kind: u8,
    pub dst: u8,
    pub has_bytes: u8,
    padding: u8,
    /// A `CmcOutput` has only the low half.
    pub len: u32,
    pub arg: u32,
    pub duration: u32,
}

/// The calls of `cmc_choose` in one step.
#[derive(Default)]
struct Choices {
    answers: [u8; CMC_MAX_CHOICES as usize],
    bounds: [c_int; CMC_MAX_CHOICES as usize],
    count: usize,
}

unsafe extern "C" fn choose(context: *mut c_void, bound: c_int) -> c_int {
    // SAFETY: `Outputs::clear` put this pointer beside this function.
    let choices = unsafe { &mut *context.cast::<Choices>() };
    let position = choices.count;
    choices.count += usize::from(bound != 1);
    match choices.bounds.get_mut(position) {
        Some(slot) if bound != 1 => {
            *slot = bound;
            c_int::from(choices.answers[position]).min(bound - 1).max(0)
        }
        _ => 0,
    }
}

pub struct Outputs {
    /// Room for a `CmcOut` of any layout, or for any list of direct actions.
    pub out: Fenced,
    spill: Fenced,
    choices: Box<Choices>,
    junk: u8,
}

impl Default for Outputs {
    fn default() -> Self {
        Self {
            out: Fenced::new(OutputLayout::WIDEST.size()),
            spill: Fenced::new(CMC_SPILL_LIMIT as usize),
            choices: Box::default(),
            junk: 0,
        }
    }
}

impl Outputs {
    /// Readies it for a call, and returns the `CmcOut`. Slots hold `junk`, so that nothing can rely
    /// on them.
    pub fn clear(&mut self, answers: u64, junk: u8) -> *mut u8 {
        (*self.choices, self.junk) = (
            Choices {
                answers: answers.to_le_bytes(),
                ..Choices::default()
            },
            junk,
        );
        let out = self.out.bytes_mut();
        out[..FIRST_SLOT].fill(0);
        out[FIRST_SLOT..OutputLayout::DEFAULT.size()].fill(junk);
        out[OutputLayout::DEFAULT.size()..][..MARGIN].fill(0);
        // SAFETY: the buffer is large enough and aligned, and any bytes make its slots.
        let head = unsafe { &mut *out.as_mut_ptr().cast::<CmcOut>() };
        head.layout = OutputLayout::DEFAULT.stamp();
        (head.spill, head.spill_size) = (self.spill.bytes_mut().as_mut_ptr(), CMC_SPILL_LIMIT);
        head.choose = Some(choose);
        head.context = (&raw mut *self.choices).cast();
        out.as_mut_ptr()
    }

    /// Whether the core has called `cmc_choose` since [`Self::clear`].
    pub fn has_choices(&self) -> bool {
        self.choices.count != 0
    }

    /// Appends the actions that `direct_actions` listed.
    pub fn read_actions(&self, to: &mut Vec<u8>) -> Result<(), String> {
        let count: i32 = pod_read_unaligned(&self.out.bytes()[..size_of::<i32>()]);
        if !(0..=CMC_MAX_ACTIONS as i32).contains(&count) {
            return Err(format!(
                "returned {count}, not a count up to {CMC_MAX_ACTIONS}"
            ));
        }
        to.extend_from_slice(
            &self.out.bytes()[FIRST_ACTION..][..count as usize * size_of::<u64>()],
        );
        Ok(())
    }

    /// Appends a step's choices and then its outputs, or says which rule it broke.
    pub fn read(&self, to: &mut Vec<u8>) -> Result<(), String> {
        let out = self.out.bytes();
        let [count, overflow]: [i32; 2] = pod_read_unaligned(&out[..COUNTS_END]);
        let stamp = pod_read_unaligned(&out[COUNTS_END..][..size_of::<u64>()]);
        let is_unwritten =
            count > 0 && out[FIRST_SLOT..][..BODY_OFFSET] == [self.junk; BODY_OFFSET];
        let layout = OutputLayout::of_stamp(stamp).filter(|_| !is_unwritten);
        let layout @ OutputLayout { msg_max, out_max } = layout.ok_or(OTHER_HEADER)?;
        if layout == OutputLayout::DEFAULT && out[layout.size()..][..MARGIN] != [0; MARGIN] {
            return Err("wrote past the end of its outputs".to_owned());
        } else if overflow != 0 && (0..out_max as i32).contains(&count) {
            return Err(format!(
                "gave cmc_out_bytes over {CMC_SPILL_LIMIT} bytes in all"
            ));
        } else if overflow != 0 || !(0..=out_max as i32).contains(&count) {
            let count = i64::from(count) + i64::from(overflow);
            return Err(format!(
                "emitted {count} outputs, and CMC_OUT_MAX is {out_max}"
            ));
        }
        self.read_choices(to)?;
        for index in 0..count as usize {
            let (header, body) = out[layout.offset(index)..].split_at(BODY_OFFSET);
            let mut header: Header = pod_read_unaligned(header);
            let [offset, long]: [u32; 2] = pod_read_unaligned(&body[..size_of::<[u32; 2]>()]);
            let short = header.len as u16;
            let is_long = short == u16::MAX && header.has_bytes != 0;
            (header.padding, header.len) = (0, if is_long { long } else { short.into() });
            header.duration *= u32::from(u32::from(header.kind) == cmc_sys::CMC_OUT_SET_TIMER);
            let (offset, len) = (offset as usize, header.len as usize);
            let body = match self.spill.bytes().get(offset..offset + len) {
                _ if header.kind == CHOICE => {
                    return Err(format!("emitted an output of the unknown kind {CHOICE}"));
                }
                _ if len <= msg_max => &body[..len],
                _ if len > LONGEST_BODY => {
                    return Err(format!(
                        "emitted a body of {len} bytes, and the most is {LONGEST_BODY}"
                    ));
                }
                Some(spilt) if header.has_bytes != 0 => spilt,
                _ => {
                    return Err(format!(
                        "emitted a body of {len} bytes, and CMC_MSG_MAX is {msg_max}"
                    ));
                }
            };
            to.extend_from_slice(bytes_of(&header));
            to.extend_from_slice(body);
        }
        Ok(())
    }

    fn read_choices(&self, to: &mut Vec<u8>) -> Result<(), String> {
        let Choices {
            answers,
            bounds,
            count,
        } = &*self.choices;
        let Some(bounds) = bounds.get(..*count) else {
            return Err(format!(
                "called cmc_choose more than {CMC_MAX_CHOICES} times"
            ));
        };
        for (&dst, &bound) in answers.iter().zip(bounds) {
            if !(1..=CMC_MAX_OUTCOMES as c_int).contains(&bound) {
                return Err(format!(
                    "called cmc_choose with {bound}, which is not from 1 to {CMC_MAX_OUTCOMES}"
                ));
            }
            let (kind, arg) = (CHOICE, bound as u32);
            to.extend_from_slice(bytes_of(&Header {
                kind,
                dst,
                arg,
                ..Header::zeroed()
            }));
        }
        Ok(())
    }
}

/// Each output that [`Outputs::read`] wrote.
pub fn each_output(mut outputs: &[u8]) -> impl Iterator<Item = (Header, &[u8])> {
    std::iter::from_fn(move || {
        let header: Header = pod_read_unaligned(outputs.split_off(..BODY_OFFSET)?);
        Some((header, outputs.split_off(..header.len as usize)?))
    })
}
