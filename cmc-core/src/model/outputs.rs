//! The glue that a step has in the checker, which fills in a `CmcOut`.

use core::ffi::c_int;
use core::slice;

use cmc_sys::outputs::OutputLayout;
use cmc_sys::{CmcOut, CmcOutKind, CmcOutput};

use crate::storage::{Storage, decode};
use crate::{Data, Exported, Glue, Output};

#[inline]
fn layout<C: Exported>() -> OutputLayout {
    const {
        let layout = OutputLayout {
            out_max: match C::Storage::IS_HEAP {
                true => OutputLayout::WIDEST.out_max,
                false => C::MAX_OUTPUTS,
            },
            ..OutputLayout::DEFAULT
        };
        assert!(layout.is_valid(), "MAX_OUTPUTS is from 16 to 4096");
        layout
    }
}

pub struct Outputs(*mut CmcOut);

impl Outputs {
    /// # Safety
    ///
    /// `out` must be what the engine gave the step that is under way.
    pub unsafe fn new(out: *mut CmcOut) -> Self {
        Self(out)
    }

    fn push<C: Exported>(&mut self, kind: CmcOutKind, dst: u8, arg: u32, body: Option<&[u8]>) {
        // SAFETY: the engine has room for any layout.
        unsafe { layout::<C>().push(self.0, kind, dst, arg, body) };
    }

    fn push_value<C: Exported, T: Data>(&mut self, kind: CmcOutKind, dst: u8, value: &T) {
        if !T::IS_FIXED {
            return self.push::<C>(kind, dst, 0, Some(&value.to_bytes()));
        }
        // A flat core's step may not allocate. So the value is encoded in the spill, past the
        // place to which it may be copied.
        // SAFETY: the engine gives a spill of the size that it states.
        let body = unsafe {
            let out = self.0;
            if 2 * T::SIZE > ((*out).spill_size - (*out).spill_used) as usize {
                (*out).overflow = (*out).overflow.saturating_add(1);
                return;
            }
            let start = (*out).spill.add((*out).spill_used as usize + T::SIZE);
            start.write_bytes(0, T::SIZE);
            slice::from_raw_parts_mut(start, T::SIZE)
        };
        value.write(body);
        self.push::<C>(kind, dst, 0, Some(body));
    }
}

impl<C: Exported> Glue<C> for Outputs {
    fn output(&mut self, output: Output<C>) {
        let mut plain = |kind, arg: u8| self.push::<C>(kind, 0, arg.into(), None);
        match output {
            Output::SetTimer(timer) => plain(cmc_sys::CMC_OUT_SET_TIMER, timer),
            Output::CancelTimer(timer) => plain(cmc_sys::CMC_OUT_CANCEL_TIMER, timer),
            Output::Wake(waiter) => plain(cmc_sys::CMC_OUT_WAKE, waiter),
            Output::Send { to, message } => {
                self.push_value::<C, _>(cmc_sys::CMC_OUT_SEND, to, &message);
            }
            Output::Persist(record) => {
                self.push_value::<C, _>(cmc_sys::CMC_OUT_PERSIST, 0, &record);
            }
            Output::Reply { id, reply } => {
                // No request has the number 255, so the engine refuses a wild id.
                let (kind, number) = (cmc_sys::CMC_OUT_REPLY, id.try_into().unwrap_or(u8::MAX));
                let mut arg = [0; 4];
                match arg.get_mut(..C::Reply::SIZE) {
                    Some(bytes) if C::Reply::IS_FIXED => {
                        reply.write(bytes);
                        self.push::<C>(kind, number, u32::from_le_bytes(arg), None);
                    }
                    _ => self.push_value::<C, _>(kind, number, &reply),
                }
            }
        }
    }

    fn set_timer_for(&mut self, timer: u8, duration: u32) {
        // SAFETY: the next slot is within the layout. Once all are taken, it is the sink.
        unsafe {
            let slot = self.0.byte_add(layout::<C>().offset((*self.0).n as usize));
            self.push::<C>(cmc_sys::CMC_OUT_SET_TIMER, 0, timer.into(), None);
            (*slot.cast::<CmcOutput>()).dur = duration;
        }
    }

    fn choose(&mut self, n: usize) -> usize {
        // SAFETY: the engine gives a function, and the context that it needs.
        unsafe {
            let choose = (*self.0).choose.expect("the engine answers choices");
            choose((*self.0).context, n.try_into().unwrap_or(c_int::MAX)) as usize
        }
    }

    fn persist_sync(&mut self, record: &C::Record) {
        if !C::Record::IS_FIXED {
            // No event decodes it later. If a codec refused it, it would pass for a torn one.
            decode::<C::Record>(&record.to_bytes());
        }
        self.push_value::<C, _>(cmc_sys::CMC_OUT_PERSIST_SYNC, 0, record);
    }
}
