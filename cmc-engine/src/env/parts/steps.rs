//! The *step cache* in front of the core, by which each different call is made once.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use bytemuck::cast;
use cmc_heap::{Identity, ImageId};
use hashbrown::HashMap;
use parking_lot::Mutex;
use smallvec::SmallVec;

use super::bodies::{Bodies, BodyId};
use super::calls::{Emitted, Input, OutputsId, StateId, next_answers, order_sends};
use super::classes::Classes;
use crate::failure::Broken;
use crate::model::image_of;
use crate::sandbox::{
    CHOICE, Call, Context, CoreSandbox, DETERMINISM_GATE, IGNORED_FIELD, each_output,
};
use crate::store::{Id, Lists, Paged, Pool, Records, ValueBuffer, Values};
use crate::{Run, Tuning};

const BROKEN: u64 = u64::MAX;
/// A cache that does not pay is bypassed for this many times the length of its trial.
const BYPASSED_TRIALS: u32 = 15;

/// Tells when the cache is not worth its memory, because hardly any call repeats.
#[derive(Default)]
struct Payoff {
    calls: u32,
    hits: u32,
    calls_to_bypass: u32,
}

impl Payoff {
    fn should_bypass(&mut self, tuning: &Tuning) -> bool {
        if self.calls == tuning.step_cache_trial {
            let trials = BYPASSED_TRIALS * u32::from(self.hits < tuning.step_cache_hits);
            (self.calls_to_bypass, self.calls, self.hits) = (trials * self.calls, 0, 0);
        }
        self.calls_to_bypass = self.calls_to_bypass.saturating_sub(1);
        self.calls_to_bypass != 0
    }
}

/// What one worker needs to call the core on a miss.
pub struct Stepper<'a> {
    sandbox: CoreSandbox<'a>,
    /// For each node.
    buffers: Vec<ValueBuffer>,
    outputs: Vec<Emitted>,
    payoff: Payoff,
}

pub struct Steps<'a> {
    run: &'a Run,
    context: Context<'a>,
    bodies: Arc<Bodies>,
    /// For each node.
    pub states: Vec<Values<StateId>>,
    /// Numbered in the order in which they were first made.
    inputs: Records,
    /// For each node and state.
    inline_slots: Vec<Paged<AtomicU32>>,
    /// For each input: 0 until known, then the new state plus one in the high half, and the
    /// outputs in the low one.
    results: Paged<AtomicU64>,
    pub outputs: Lists<OutputsId, Emitted>,
    broken: Mutex<HashMap<u32, Broken>>,
    /// If cycles are looked for, each call that bypassed the cache, with its new state.
    bypassed: Pool<(Input, StateId)>,
    /// For a core with a heap.
    classes: Option<Classes<'a>>,
    /// Why a call failed that had once had a result, which every recheck from then on must say.
    unrepeatable: OnceLock<Broken>,
}

/// A call's new state and outputs, if it has been made and broke no rule.
fn unpack(result: u64) -> Option<(StateId, OutputsId)> {
    let state = ((result >> 32) as u32).checked_sub(1)?;
    (result != BROKEN).then(|| (StateId::of(state), OutputsId::of(result as u32)))
}

fn unrepeatable(input: Input) -> Broken {
    format!(
        "{DETERMINISM_GATE}: {} gave another result when run again later on the same input; it \
         keeps state outside its own, such as in a static variable",
        input.call().callback()
    )
}

impl<'a> Steps<'a> {
    pub fn new(run: &'a Run, context: Context<'a>, bodies: Arc<Bodies>) -> Self {
        Self {
            run,
            context,
            bodies,
            states: (0..run.nodes()).map(|_| Values::default()).collect(),
            inputs: Records::new(size_of::<Input>() / size_of::<u32>()),
            inline_slots: (0..run.nodes()).map(|_| Paged::default()).collect(),
            results: Paged::default(),
            outputs: Lists::default(),
            broken: Mutex::default(),
            bypassed: Pool::default(),
            classes: (run.heaps.as_ref()).map(|heaps| Classes::new(heaps, context.identity)),
            unrepeatable: OnceLock::new(),
        }
    }

    pub fn stepper(&self) -> Stepper<'a> {
        Stepper {
            sandbox: CoreSandbox::new(self.run, self.context),
            buffers: self.states.iter().map(|_| ValueBuffer::default()).collect(),
            outputs: Vec::new(),
            payoff: Payoff::default(),
        }
    }

    pub fn initial_state(&self, stepper: &mut Stepper, node: usize) -> Result<StateId, Broken> {
        let zeros = vec![0; self.run.state_size()];
        (stepper.sandbox).call(Call::new(node, Call::INIT), &zeros, &[])?;
        Ok(self.intern_state(stepper, node, None))
    }

    /// The state that the last call left. It came from `input`, or else from `init`.
    fn intern_state(&self, stepper: &mut Stepper, node: usize, input: Option<Input>) -> StateId {
        let (state, buffer) = (stepper.sandbox.state(), &mut stepper.buffers[node]);
        let Some(classes) = &self.classes else {
            return self.states[node].intern(state, buffer);
        };
        let input = input.unwrap_or(Input::initial(node));
        let representative = classes.add(input, image_of(state));
        self.states[node].intern(&representative.0.to_le_bytes(), buffer)
    }

    /// The new state and the outputs of a call.
    pub fn step(
        &self,
        stepper: &mut Stepper,
        input: Input,
    ) -> Result<(StateId, SmallVec<[Emitted; 8]>), Broken> {
        // The audit of heaps needs every call in the cache.
        if !self.run.has_heap() && stepper.payoff.should_bypass(self.context.tuning) {
            let state = self.call(stepper, input, false)?;
            if self.run.checks_cycles() {
                self.bypassed.push(1, &[(input, state)]);
            }
            return Ok((state, SmallVec::from_slice(&stepper.outputs)));
        }
        let (state, outputs) = self.cached_step(stepper, input)?;
        Ok((state, SmallVec::from_slice(self.outputs.get(outputs))))
    }

    fn cached_step(
        &self,
        stepper: &mut Stepper,
        input: Input,
    ) -> Result<(StateId, OutputsId), Broken> {
        let inline_slot = self.inline_slots[input.node()].at(input.state.number());
        let number = self
            .inputs
            .intern_inline(inline_slot, &cast::<_, [u32; 3]>(input));
        let result = self.results.at(number);
        let is_known = result.load(Ordering::Acquire) != 0;
        stepper.payoff.calls += 1;
        stepper.payoff.hits += u32::from(is_known);
        if !is_known {
            match self.result_of_call(stepper, input, false) {
                // Two workers may get here at once, and the first result must stay.
                Ok(new) => _ = result.compare_exchange(0, new, Ordering::AcqRel, Ordering::Acquire),
                Err(why) => self.mark_broken(number, why),
            }
        }
        let known = unpack(result.load(Ordering::Acquire));
        known.ok_or_else(|| self.broken.lock()[&number].clone())
    }

    /// Each cached call's number, input and result, oldest first. No thread may be adding any.
    fn cached(&self) -> impl DoubleEndedIterator<Item = (u32, Input, u64)> {
        self.inputs.ids().map(|number| {
            let input = bytemuck::cast_slice(self.inputs.get(number))[0];
            (
                number,
                input,
                self.results.at(number).load(Ordering::Acquire),
            )
        })
    }

    /// In a run that looks for cycles, each call with its new state. No thread may be adding any.
    pub fn all_calls(&self) -> impl Iterator<Item = (Input, StateId)> {
        let cached =
            (self.cached()).filter_map(|(_, input, result)| Some((input, unpack(result)?.0)));
        cached.chain((0..self.bypassed.len()).map(|number| self.bypassed.row(number)[0]))
    }

    /// The outputs of one of those. If it has to be made again and goes another way, the next
    /// [`Self::recheck`] says so.
    pub fn outputs_of(&self, stepper: &mut Stepper, (input, state): (Input, StateId)) -> OutputsId {
        match self.cached_step(stepper, input) {
            Ok((again, outputs)) if again == state => outputs,
            _ => {
                self.unrepeatable.get_or_init(|| unrepeatable(input));
                OutputsId::default()
            }
        }
    }

    fn mark_broken(&self, number: u32, why: Broken) {
        self.broken.lock().insert(number, why.clone());
        // Moves may have been made from an earlier result.
        if unpack(self.results.at(number).swap(BROKEN, Ordering::Release)).is_some() {
            self.unrepeatable.get_or_init(|| why);
        }
    }

    /// Makes a call, and returns it as the cache keeps it.
    fn result_of_call(
        &self,
        stepper: &mut Stepper,
        input: Input,
        again: bool,
    ) -> Result<u64, Broken> {
        let state = self.call(stepper, input, again)?;
        let outputs = self.outputs.intern(&stepper.outputs);
        Ok((u64::from(state.number()) + 1) << 32 | u64::from(outputs.number()))
    }

    /// Returns the new state, and leaves the outputs in the stepper.
    fn call(&self, stepper: &mut Stepper, input: Input, again: bool) -> Result<StateId, Broken> {
        self.call_on(stepper, input, None, again)?;
        Ok(self.intern_state(stepper, input.node_after(), Some(input)))
    }

    /// Leaves the new state in the sandbox. The call is on `image` in place of its own state.
    fn call_on(
        &self,
        stepper: &mut Stepper,
        input: Input,
        image: Option<ImageId>,
        again: bool,
    ) -> Result<(), Broken> {
        let mut call = input.call();
        if let Some(previous) = input.outcome.checked_sub(1) {
            let (_, outputs) = self.step(stepper, input.with_outcome(previous))?;
            call.action = next_answers(&outputs).unwrap_or_default();
        }
        let (sandbox, states) = (&mut stepper.sandbox, &self.states[input.node()]);
        let buffer = &mut stepper.buffers[input.node()];
        let image = image.map(|it| it.0.to_le_bytes());
        let state = match &image {
            Some(image) => image,
            None => states.read(input.state, buffer),
        };
        let body = self.bodies.get(input.body().unwrap_or_default());
        match again {
            true => sandbox.call_again(call, state, body)?,
            false => sandbox.call(call, state, body)?,
        }
        stepper.outputs.clear();
        for (header, body) in each_output(sandbox.outputs()) {
            let (arg, body) = match u32::from(header.kind) {
                cmc_sys::CMC_OUT_SEND
                | cmc_sys::CMC_OUT_PERSIST
                | cmc_sys::CMC_OUT_PERSIST_SYNC => (0, self.bodies.intern(body)),
                cmc_sys::CMC_OUT_REPLY if header.has_bytes != 0 => (0, self.bodies.intern(body)),
                cmc_sys::CMC_OUT_REPLY => (0, self.bodies.intern(&header.arg.to_le_bytes())),
                _ if header.duration != 0 => (
                    header.arg,
                    self.bodies.intern(&header.duration.to_le_bytes()),
                ),
                _ => (header.arg, BodyId::default()),
            };
            // Outputs that wait for a write are part of a world, so they must hold nothing unused.
            let has_dst = match u32::from(header.kind) {
                cmc_sys::CMC_OUT_REPLY => self.run.has_request_log(),
                kind => kind == cmc_sys::CMC_OUT_SEND || kind as u8 == CHOICE,
            };
            let (kind, dst) = (
                header.kind.into(),
                u16::from(header.dst) * u16::from(has_dst),
            );
            stepper.outputs.push(Emitted {
                kind,
                dst,
                arg,
                body,
            });
        }
        if input.outcome == u8::MAX && next_answers(&stepper.outputs).is_some() {
            let most = cmc_sys::CMC_MAX_OUTCOMES;
            return Err(format!(
                "the calls of cmc_choose in one step can be answered in over {most} ways"
            ));
        }
        if self.run.model().core.is_rust && self.classes.is_some() || self.context.group.is_some() {
            order_sends(&mut stepper.outputs);
        }
        Ok(())
    }

    /// Finds a cached call that goes another way on some image which its state stands for. No
    /// thread may be using the cache.
    fn first_unlike_variant(&self) -> Option<(u32, Input)> {
        let (classes, mut stepper) = (self.classes.as_ref()?, self.stepper());
        let mut calls = Vec::from_iter(self.cached().filter_map(|(number, input, result)| {
            let state =
                self.states[input.node()].read(input.state, &mut stepper.buffers[input.node()]);
            Some((input, image_of(state), (number, unpack(result)?.1)))
        }));
        // Numbers depend on the workers, and the order must not.
        calls.sort_by_key(|&(it, ..)| {
            (
                it.kind,
                it.src(),
                it.arg,
                it.outcome,
                it.body().map(|it| self.bodies.get(it)),
            )
        });
        let unlike = classes.first_unlike(&calls, |input, image, (_, outputs)| {
            self.call_on(&mut stepper, input, Some(image), true).ok()?;
            (self.outputs.intern(&stepper.outputs) == outputs)
                .then(|| image_of(stepper.sandbox.state()))
        });
        unlike.map(|&(input, _, (number, _))| (number, input))
    }

    /// Whether heaps that were taken for one state do behave alike, in every call that was made.
    pub fn are_merges_sound(&self) -> bool {
        self.first_unlike_variant().is_none()
    }

    /// Makes the cached calls again, newest first, and marks those that now differ as broken.
    ///
    /// The cache hides a core in which one step sets a `static` that another reads, since each
    /// agrees with an immediate repeat. No thread may be using the cache.
    pub fn recheck(&self) -> Option<Broken> {
        if self.classes.is_some() {
            // The statics are part of each state. Only ignored fields are left out of a layout.
            let is_by_layout = self.context.identity == Identity::Layout;
            let (number, input) = is_by_layout.then(|| self.first_unlike_variant())??;
            let callback = input.call().callback();
            self.mark_broken(number, format!("{IGNORED_FIELD} {callback}: it goes another way with a value that the field has in another behaviour"));
            return self.unrepeatable.get().cloned();
        }
        let mut stepper = self.stepper();
        for (number, input, cached) in self.cached().rev().filter(|it| unpack(it.2).is_some()) {
            let again = self.result_of_call(&mut stepper, input, true);
            if again != Ok(cached) {
                self.mark_broken(number, unrepeatable(input));
                if again.is_err() {
                    // It may be a hang, and each one of those takes a second.
                    break;
                }
            }
        }
        self.unrepeatable.get().cloned()
    }
}
