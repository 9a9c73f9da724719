//! Runs a core's callbacks, and holds each to the rules that need no environment.

use cmc_sys::CmcEvent;

use super::call::{BODY_BYTES, Call, OUT_BYTES};
use super::guard::{Fault, Patience, guarded, on_junk};
use super::{Fenced, TwinLink};
use crate::Run;

/// How the reason starts when a call is not repeatable.
pub const DETERMINISM_GATE: &str = "determinism gate";

/// What uninitialised memory holds in the first run and in the repeat. They differ in each bit.
pub(super) const JUNK: [u8; 2] = [0xff, 0x00];

/// How much of the stack holds junk: room for ordinary frames, and two copies of the state.
pub(super) fn stack_junk(state_size: usize) -> usize {
    (8 << 10) + 2 * state_size.min(1 << 18)
}

/// One worker's buffers for calling the core.
pub struct Sandbox<'a> {
    pub(super) run: &'a Run,
    pub(super) twin: Option<&'a TwinLink<'a>>,
    pub(super) state: Fenced,
    pub(super) event: CmcEvent,
    body: Fenced,
    pub(super) out: Fenced,
    outputs: Vec<u8>,
    first_state: Vec<u8>,
    first_outputs: Vec<u8>,
}

// SAFETY: the event's pointer leads into `body`, which moves with it.
unsafe impl Send for Sandbox<'_> {}

impl<'a> Sandbox<'a> {
    pub fn new(run: &'a Run, twin: Option<&'a TwinLink<'a>>) -> Self {
        Self {
            run,
            twin,
            state: Fenced::new(run.state_size()),
            event: CmcEvent::default(),
            body: Fenced::new(BODY_BYTES),
            out: Fenced::new(OUT_BYTES),
            // `memcmp` is slow on the dangling pointer of a vector with no capacity.
            outputs: Vec::with_capacity(BODY_BYTES),
            first_state: Vec::new(),
            first_outputs: Vec::with_capacity(BODY_BYTES),
        }
    }

    /// The state that the last call left.
    pub fn state(&self) -> &[u8] {
        self.state.bytes()
    }

    /// The outputs of the last call.
    pub fn outputs(&self) -> &[u8] {
        &self.outputs
    }

    /// Makes a call, under the determinism gate and the twin where they are on.
    pub fn call(&mut self, call: Call, state: &[u8], body: &[u8]) -> Result<(), String> {
        self.call_once(call, state, body, JUNK[0])?;
        if self.run.setup().determinism {
            self.first_state.clear();
            self.first_state.extend_from_slice(self.state.bytes());
            std::mem::swap(&mut self.first_outputs, &mut self.outputs);
            self.call_once(call, state, body, JUNK[1])?;
            let (first, second) = (
                (&self.first_state[..], &self.first_outputs[..]),
                self.result(),
            );
            if let Some(difference) = difference(first, second) {
                return Err(format!(
                    "{DETERMINISM_GATE}: {} gave {difference} when run again on the same input; \
                     it reads uninitialised memory, or keeps state outside its own",
                    call.callback()
                ));
            }
        }
        self.check_durable_rule(call, state)?;
        match self.twin {
            Some(twin) => {
                twin.submit(|calls| calls.push(call, [state, body, self.state(), self.outputs()]))
            }
            None => Ok(()),
        }
    }

    /// Makes a call once more, to compare with an earlier result.
    pub fn call_again(&mut self, call: Call, state: &[u8], body: &[u8]) -> Result<(), String> {
        self.call_once(call, state, body, JUNK[0])
    }

    fn result(&self) -> (&[u8], &[u8]) {
        (self.state(), self.outputs())
    }

    fn call_once(&mut self, call: Call, state: &[u8], body: &[u8], junk: u8) -> Result<(), String> {
        self.state.bytes_mut().copy_from_slice(state);
        self.body.bytes_mut()[..body.len()].copy_from_slice(body);
        self.event = call.event(self.body.bytes().as_ptr(), body.len());
        call.clear_outputs(self.out.bytes_mut(), junk);
        self.outputs.clear();

        let run = self.run;
        let (to, from) = (self.state.bytes_mut().as_mut_ptr(), &raw mut self.event);
        let out = self.out.bytes_mut().as_mut_ptr();
        // SAFETY: the buffers have the sizes that `invoke` asks for.
        let invoke = || unsafe { call.invoke(run, to, from, out) };
        let ran = if run.setup().determinism {
            let bytes = stack_junk(state.len());
            guarded(Patience::Core, || on_junk(junk, bytes, invoke))
        } else {
            guarded(Patience::Core, invoke)
        };

        let stray_write = self.stray_write(call, state, body);
        ran.map_err(|fault| self.explain(&fault))
            .and(stray_write.map_or(Ok(()), |what| Err(what.to_owned())))
            .and_then(|()| call.read_outputs(self.out.bytes(), junk, &mut self.outputs))
            .map_err(|what| format!("{} {what}", call.callback()))
    }

    /// Also makes the buffers fit for the next call.
    fn stray_write(&mut self, call: Call, state: &[u8], body: &[u8]) -> Option<&'static str> {
        static ZEROS: [u8; BODY_BYTES] = [0; BODY_BYTES];
        let mut event_changed = !call.matches(&self.event, self.body.bytes().as_ptr(), body.len());
        if call.has_body != 0 {
            let (used, padding) = self.body.bytes().split_at(body.len());
            event_changed |= used != body || padding != &ZEROS[body.len()..];
            self.body.bytes_mut().fill(0);
        }
        if self.state.take_damage() {
            Some("wrote outside its state")
        } else if event_changed | (call.has_body != 0 && self.body.take_damage()) {
            Some("wrote into its event")
        } else if call.kind == Call::DIRECT_ACTIONS && self.state.bytes() != state {
            Some("changed the state")
        } else {
            None
        }
    }

    fn explain(&self, fault: &Fault) -> String {
        let &Fault::BadAccess { address, .. } = fault else {
            return fault.to_string();
        };
        let what = if self.state.is_near(address) {
            "wrote outside its state, or read there"
        } else if self.run.is_near_cfg(address) {
            "wrote into its cfg"
        } else if self.body.is_near(address) {
            "read or wrote outside the body of its event"
        } else if self.out.is_near(address) {
            "wrote outside its outputs"
        } else {
            return fault.to_string();
        };
        what.to_owned()
    }

    fn check_durable_rule(&self, call: Call, before: &[u8]) -> Result<(), String> {
        let durable = self.run.model().core.durable_size;
        let (before, after) = (before.split_at(durable), self.state().split_at(durable));
        if call.is_step() && before.0 != after.0 {
            Err(
                "durable rule: step changed the durable part of the state, which only \
                 apply_persist may do"
                    .to_owned(),
            )
        } else if call.kind == Call::APPLY_PERSIST && before.1 != after.1 {
            Err("durable rule: apply_persist changed the state beyond its durable part".to_owned())
        } else {
            Ok(())
        }
    }
}

/// How two results of a call differ, each a state and outputs.
pub fn difference(a: (&[u8], &[u8]), b: (&[u8], &[u8])) -> Option<String> {
    if a.0 != b.0 {
        let at = a.0.iter().zip(b.0).take_while(|(a, b)| a == b).count();
        return Some(format!("another state (at byte {at})"));
    }
    (a.1 != b.1).then(|| "other outputs".to_owned())
}
