//! Runs a core's callbacks, and holds each to the rules that need no environment.

use super::Context;
use super::call::{Call, DETERMINISM_GATE, DURABLE_RULE, difference, stack_junk};
use super::event::EventBuffer;
use super::heap::HeapSandbox;
use super::outputs::Outputs;
use super::pointers::Pointers;
use crate::Run;
use crate::guard::{Fault, Fenced, on_junk};
use crate::model::{BODY_BYTES, image_of};
use crate::monitor::coarse_millis;

/// What uninitialised memory holds in the first run and in the repeat. They differ in each bit.
pub(super) const JUNK: [u8; 2] = [0xff, 0x00];

/// A place for the state during a call.
pub(super) struct StateSlot {
    pub buffer: Fenced,
    pub pointers: Pointers,
}

impl StateSlot {
    fn new(size: usize) -> Box<Self> {
        let buffer = Fenced::new(size);
        let pointers = Pointers::to(buffer.bytes());
        Box::new(Self { buffer, pointers })
    }
}

/// One worker's buffers for calling the core.
pub struct CoreSandbox<'a> {
    pub(super) run: &'a Run,
    pub(super) context: Context<'a>,
    pub(super) state: Box<StateSlot>,
    pub(super) event: EventBuffer,
    pub(super) out: Outputs,
    outputs: Vec<u8>,
    /// Where the first run of a call was, while it is repeated at another address.
    first_state: Option<Box<StateSlot>>,
    first_outputs: Vec<u8>,
}

impl<'a> CoreSandbox<'a> {
    pub fn new(run: &'a Run, context: Context<'a>) -> Self {
        Self {
            run,
            context,
            state: StateSlot::new(run.state_size()),
            event: EventBuffer::default(),
            out: Outputs::default(),
            // `memcmp` is slow on the dangling pointer of a vector with no capacity.
            outputs: Vec::with_capacity(BODY_BYTES),
            first_state: None,
            first_outputs: Vec::with_capacity(BODY_BYTES),
        }
    }

    /// The state that the last call left.
    pub fn state(&self) -> &[u8] {
        self.state.buffer.bytes()
    }

    /// The outputs of the last call.
    pub fn outputs(&self) -> &[u8] {
        &self.outputs
    }

    /// Makes a call, under the determinism gate and the twin where they are on.
    pub fn call(&mut self, call: Call, state: &[u8], body: &[u8]) -> Result<(), String> {
        if let Some(heap) = HeapSandbox::of(self.run, self.context) {
            let after = heap.call(call, image_of(state), body, &mut self.outputs)?;
            self.state
                .buffer
                .bytes_mut()
                .copy_from_slice(&after.0.to_le_bytes());
            return Ok(());
        }
        let started = coarse_millis();
        self.call_once(call, state, body, JUNK[0])?;
        let millis = coarse_millis() - started;
        let pointer = self.state.pointers.find(self.state());
        if self.run.setup().determinism || pointer.is_some() {
            self.repeat_elsewhere(call, state, body, pointer)?;
        }
        self.check_durable_rule(call, state)?;
        let Some(twin) = self.context.twin else {
            return Ok(());
        };
        twin.submit(|calls| calls.push(call, millis, [state, body, self.state(), self.outputs()]))
    }

    /// Requires the same result with the state at another address, and on other junk. `pointer`
    /// is the offset of a word that looks like an address in the state.
    fn repeat_elsewhere(
        &mut self,
        call: Call,
        state: &[u8],
        body: &[u8],
        pointer: Option<usize>,
    ) -> Result<(), String> {
        let other = (self.first_state.take()).unwrap_or_else(|| StateSlot::new(state.len()));
        let first = std::mem::replace(&mut self.state, other);
        std::mem::swap(&mut self.first_outputs, &mut self.outputs);
        let repeated = self.call_once(call, state, body, JUNK[1]);
        let first = self.first_state.insert(first).buffer.bytes();
        repeated?;
        let (second, callback) = (self.state.buffer.bytes(), call.callback());
        let has_moved =
            |&at: &usize| (at..at + size_of::<usize>()).any(|at| first[at] != second[at]);
        if let Some(at) = pointer.filter(has_moved) {
            return Err(format!(
                "after {callback}, the state holds a pointer into itself (at byte {at}); states \
                 are copied from place to place, so store an offset or an index"
            ));
        }
        let results = [(first, &*self.first_outputs), (second, &*self.outputs)];
        difference(results[0], results[1]).map_or(Ok(()), |difference| {
            Err(format!(
                "{DETERMINISM_GATE}: {callback} gave {difference} when run again on the same \
                 input; it reads uninitialised memory, uses an address, or keeps state outside its own"
            ))
        })
    }

    /// Makes a call once more, to compare with an earlier result.
    pub fn call_again(&mut self, call: Call, state: &[u8], body: &[u8]) -> Result<(), String> {
        let Some(heap) = HeapSandbox::of(self.run, self.context) else {
            return self.call_once(call, state, body, JUNK[0]);
        };
        let after = heap.call_again(call, image_of(state), body, &mut self.outputs)?;
        self.state
            .buffer
            .bytes_mut()
            .copy_from_slice(&after.0.to_le_bytes());
        Ok(())
    }

    fn call_once(&mut self, call: Call, state: &[u8], body: &[u8], junk: u8) -> Result<(), String> {
        self.context.enforce_limits();
        self.state.buffer.bytes_mut().copy_from_slice(state);
        self.outputs.clear();
        let (run, to) = (self.run, self.state.buffer.bytes_mut().as_mut_ptr());
        let (from, out) = (
            self.event.fill(call, body),
            self.out.clear(call.action, junk),
        );
        // SAFETY: the buffers have the sizes that `invoke` asks for.
        let invoke = || unsafe { call.invoke(run, to, from, out) };
        let ran = if run.setup().determinism {
            let bytes = stack_junk(state.len());
            run.core_guard().call(|| _ = on_junk(junk, bytes, invoke))
        } else {
            run.core_guard().call(invoke)
        };

        let stray_write = self.stray_write(call, state, body);
        ran.map_err(|fault| self.explain(&fault, call, state, body))
            .and(stray_write.map_or(Ok(()), |what| Err(what.to_owned())))
            .and_then(|()| call.read(&self.out, &mut self.outputs))
            .map_err(|what| format!("{} {what}", call.callback()))
    }

    /// Also makes the buffers fit for the next call.
    fn stray_write(&mut self, call: Call, state: &[u8], body: &[u8]) -> Option<&'static str> {
        let event_changed = self.event.take_damage(call, body);
        if self.state.buffer.take_damage() {
            Some("wrote outside its state")
        } else if event_changed {
            Some("wrote into its event")
        } else if call.kind == Call::DIRECT_ACTIONS && self.state.buffer.bytes() != state {
            Some("changed the state")
        } else {
            None
        }
    }

    #[cold]
    fn explain(&self, fault: &Fault, call: Call, state: &[u8], body: &[u8]) -> String {
        let deed = fault.deed(|address| {
            if self.state.buffer.is_near(address) {
                Some("wrote outside its state, or read there")
            } else if self.event.is_near(address) {
                Some("read or wrote outside the body of its event")
            } else if self.out.out.is_near(address) {
                Some("wrote outside its outputs")
            } else {
                self.run.explain_access(address)
            }
        });
        // An optimiser merges the traps of a function, so the twin knows the line better.
        let twin = self.context.twin.filter(|_| fault.has_place());
        let place = twin.and_then(|twin| {
            twin.locate_crash(|calls| calls.push(call, 0, [state, body, &[], &[]]))
        });
        deed + &place.unwrap_or_else(|| fault.place())
    }

    fn check_durable_rule(&self, call: Call, before: &[u8]) -> Result<(), String> {
        let durable = self.run.model().core.durable_size;
        let (before, after) = (before.split_at(durable), self.state().split_at(durable));
        if call.is_step() && before.0 != after.0 {
            Err(DURABLE_RULE.to_owned())
        } else if call.kind == Call::APPLY_PERSIST && before.1 != after.1 {
            Err("durable rule: apply_persist changed the state beyond its durable part".to_owned())
        } else {
            Ok(())
        }
    }
}
