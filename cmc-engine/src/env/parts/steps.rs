//! The *step cache* in front of the core, by which each different call is made once.

use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use bytemuck::{Pod, Zeroable, cast};
use hashbrown::HashMap;
use parking_lot::Mutex;
use smallvec::SmallVec;

use super::{Bodies, BodyId};
use crate::failure::Broken;
use crate::sandbox::{CHOICE, Call, Context, CoreSandbox, DETERMINISM_GATE, each_output};
use crate::store::{Id, Lists, Paged, Records, ValueBuffer, Values, ids};
use crate::{Run, Tuning};

const BROKEN: u64 = u64::MAX;
/// A cache that does not pay is bypassed for this many times the length of its trial.
const BYPASSED_TRIALS: u32 = 15;

ids!(StateId, OutputsId);

/// A call into the core.
#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
pub struct Input {
    /// The node in the low half, and the sender in the high one.
    nodes: u8,
    /// As in [`Call`].
    pub kind: u8,
    /// See [`crate::Action::outcome`].
    pub outcome: u8,
    pub arg: u8,
    pub state: StateId,
    /// The body's number plus one, or 0 if there is none.
    body: u32,
}

impl Input {
    /// One whose node and state are still to be filled in.
    pub fn new(kind: u32, src: u8, arg: u8, body: Option<BodyId>) -> Self {
        Self {
            kind: kind as u8,
            nodes: src << 4,
            arg,
            body: body.map_or(0, |body| body.number() + 1),
            ..Self::default()
        }
    }

    pub fn at(self, node: usize, state: StateId) -> Self {
        let nodes = self.src() << 4 | node as u8;
        Self {
            nodes,
            state,
            ..self
        }
    }

    pub fn with_outcome(self, outcome: u8) -> Self {
        Self { outcome, ..self }
    }

    pub fn node(self) -> usize {
        (self.nodes & 0xf).into()
    }

    pub fn src(self) -> u8 {
        self.nodes >> 4
    }

    pub fn body(self) -> Option<BodyId> {
        self.body.checked_sub(1).map(BodyId::of)
    }

    fn call(self) -> Call {
        Call {
            src: self.src(),
            has_body: self.body().is_some().into(),
            arg: self.arg.into(),
            ..Call::new(self.node(), self.kind)
        }
    }
}

/// A `CmcOutput`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Emitted {
    pub kind: u16,
    pub dst: u16,
    /// Of a timer or a waiter.
    pub arg: u32,
    /// Of a message, a record or a reply.
    pub body: BodyId,
}

/// The answers to `cmc_choose` that come after those among some outputs, if any do.
pub fn next_answers(outputs: &[Emitted]) -> Option<u64> {
    let choices = &outputs[..outputs
        .iter()
        .take_while(|it| it.kind as u8 == CHOICE)
        .count()];
    let last = choices
        .iter()
        .rposition(|it| u32::from(it.dst) + 1 < it.arg)?;
    let kept = choices[..=last]
        .iter()
        .rfold(0, |answers, it| answers << 8 | u64::from(it.dst));
    Some(kept + (1 << (8 * last)))
}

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
    /// Whether some calls were made and not kept; see [`Payoff`].
    has_gaps: AtomicBool,
    /// Why a call failed that had once had a result, which every recheck from then on must say.
    unrepeatable: OnceLock<Broken>,
}

/// A call's new state and outputs, if it has been made and broke no rule.
fn unpack(result: u64) -> Option<(StateId, OutputsId)> {
    let state = ((result >> 32) as u32).checked_sub(1)?;
    (result != BROKEN).then(|| (StateId::of(state), OutputsId::of(result as u32)))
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
            has_gaps: AtomicBool::new(false),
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
        Ok(self.states[node].intern(stepper.sandbox.state(), &mut stepper.buffers[node]))
    }

    /// The state with all but its durable part zeroed.
    pub fn durable_only(&self, stepper: &mut Stepper, node: usize, state: StateId) -> StateId {
        let mut bytes = self.states[node]
            .read(state, &mut stepper.buffers[node])
            .to_vec();
        bytes[self.run.durable_size()..].fill(0);
        self.states[node].intern(&bytes, &mut stepper.buffers[node])
    }

    /// The new state and the outputs of a call.
    pub fn step(
        &self,
        stepper: &mut Stepper,
        input: Input,
    ) -> Result<(StateId, SmallVec<[Emitted; 8]>), Broken> {
        if stepper.payoff.should_bypass(self.context.tuning) {
            if !self.has_gaps.load(Ordering::Relaxed) {
                self.has_gaps.store(true, Ordering::Relaxed);
            }
            let state = self.call(stepper, input, false)?;
            return Ok((state, SmallVec::from_slice(&stepper.outputs)));
        }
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
        let (state, outputs) = known.ok_or_else(|| self.broken.lock()[&number].clone())?;
        Ok((state, SmallVec::from_slice(self.outputs.get(outputs))))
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

    /// Each call made, with its outputs, if all were kept. No thread may be adding any.
    pub fn all_calls(&self) -> Option<impl Iterator<Item = (Input, OutputsId)>> {
        let calls = self
            .cached()
            .filter_map(|(_, input, result)| Some((input, unpack(result)?.1)));
        (!self.has_gaps.load(Ordering::Relaxed)).then_some(calls)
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
        let mut call = input.call();
        if let Some(previous) = input.outcome.checked_sub(1) {
            let (_, outputs) = self.step(stepper, input.with_outcome(previous))?;
            call.action = next_answers(&outputs).unwrap_or_default();
        }
        let (sandbox, states) = (&mut stepper.sandbox, &self.states[input.node()]);
        let buffer = &mut stepper.buffers[input.node()];
        let state = states.read(input.state, buffer);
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
        Ok(states.intern(sandbox.state(), buffer))
    }

    /// Makes the cached calls again, newest first, and marks those that now differ as broken.
    ///
    /// The cache hides a core in which one step sets a `static` that another reads, since each
    /// agrees with an immediate repeat. No thread may be using the cache.
    pub fn recheck(&self) -> Option<Broken> {
        let mut stepper = self.stepper();
        for (number, input, cached) in self.cached().rev().filter(|it| unpack(it.2).is_some()) {
            let again = self.result_of_call(&mut stepper, input, true);
            if again != Ok(cached) {
                let why = format!(
                    "{DETERMINISM_GATE}: {} gave another result when run again later on the same \
                     input; it keeps state outside its own, such as in a static variable",
                    input.call().callback()
                );
                self.mark_broken(number, why);
                if again.is_err() {
                    // It may be a hang, and each one of those takes a second.
                    break;
                }
            }
        }
        self.unrepeatable.get().cloned()
    }
}
