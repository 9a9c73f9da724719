//! The cache in front of the core: each different call is made once.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering};

use bytemuck::{cast_slice, cast_slice_mut};
use hashbrown::HashMap;
use parking_lot::Mutex;
use smallvec::SmallVec;

use super::{Broken, Rules};
use crate::Run;
use crate::sandbox::{Call, DETERMINISM_GATE, Sandbox, each_output};
use crate::store::{Lists, Paged, Records, Tree};

/// States of up to this many words are stored whole.
const WHOLE_STATE_WORDS: usize = 32;
const BROKEN: u64 = u64::MAX;

/// Whether a call has been made, and broke no rule.
fn is_result(cached: u64) -> bool {
    !matches!(cached, 0 | BROKEN)
}

pub struct Steps {
    /// For each node.
    states: Vec<Tree>,
    /// Numbered in the order in which they were first made.
    inputs: Records,
    /// For each node and state; see [`Records::intern_at`].
    seats: Vec<Paged<AtomicU32>>,
    /// For each input: 0 until known, then the new state plus one, above the outputs.
    results: Paged<AtomicU64>,
    outputs: Lists,
    broken: Mutex<HashMap<u32, Broken>>,
    /// Whether some calls were made and not kept; see [`Payoff`].
    has_gaps: AtomicBool,
    /// Why a call failed that had once had a result, which every recheck from then on must say.
    unrepeatable: OnceLock<Broken>,
}

impl Steps {
    pub fn new(run: &Run) -> Self {
        let words = run.state_size().div_ceil(4);
        let leaf = if words <= WHOLE_STATE_WORDS {
            words
        } else {
            Tree::leaf_for(words)
        };
        Self {
            states: (0..run.nodes()).map(|_| Tree::new(words, leaf)).collect(),
            inputs: Records::new(3),
            seats: (0..run.nodes()).map(|_| Paged::default()).collect(),
            results: Paged::default(),
            outputs: Lists::default(),
            broken: Mutex::default(),
            has_gaps: AtomicBool::new(false),
            unrepeatable: OnceLock::new(),
        }
    }
}

/// A call into the core, by number.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Input {
    pub node: u8,
    /// As in [`Call`].
    pub kind: u8,
    pub src: u8,
    pub arg: u8,
    pub state: u32,
    pub body: Option<u32>,
}

impl Input {
    pub fn new(node: usize, kind: u8, state: u32) -> Self {
        Self {
            node: node as u8,
            kind,
            src: 0,
            arg: 0,
            state,
            body: None,
        }
    }

    fn to_words(self) -> [u32; 3] {
        let head = u32::from_le_bytes([self.node, self.kind, self.src, self.arg]);
        [head, self.state, self.body.map_or(0, |packet| packet + 1)]
    }

    fn from_words(words: &[u32]) -> Self {
        let [node, kind, src, arg] = words[0].to_le_bytes();
        Self {
            node,
            kind,
            src,
            arg,
            state: words[1],
            body: words[2].checked_sub(1),
        }
    }

    fn call(self) -> Call {
        Call {
            src: self.src,
            has_body: self.body.is_some().into(),
            arg: self.arg.into(),
            ..Call::new(self.node.into(), self.kind)
        }
    }
}

/// An output, with its body by number.
#[derive(Clone, Copy)]
pub struct Emitted {
    pub kind: u32,
    pub dst: u8,
    /// The packet of a SEND or PERSIST, and otherwise `arg`.
    pub value: u32,
}

/// Outputs are kept as two words each.
fn spell_out(outputs: &[u32]) -> impl Iterator<Item = Emitted> {
    outputs.chunks_exact(2).map(|pair| Emitted {
        kind: pair[0] & 0xff,
        dst: (pair[0] >> 8) as u8,
        value: pair[1],
    })
}

/// One node's state, kept spelt out so that reading a similar one touches little.
pub struct StateBuffer {
    words: Vec<u32>,
    size: usize,
    holds: Option<(usize, u32)>,
}

impl StateBuffer {
    pub fn new(run: &Run) -> Self {
        let size = run.state_size();
        Self {
            words: vec![0; size.div_ceil(4)],
            size,
            holds: None,
        }
    }

    pub fn bytes(&self) -> &[u8] {
        &cast_slice(&self.words)[..self.size]
    }

    fn bytes_mut(&mut self) -> &mut [u8] {
        self.holds = None;
        &mut cast_slice_mut(&mut self.words)[..self.size]
    }
}

/// Tells when the cache is not worth its memory, because hardly any call repeats.
#[derive(Default)]
struct Payoff {
    calls: u32,
    hits: u32,
    calls_to_bypass: u32,
}

impl Payoff {
    const TRIAL: u32 = 1 << 14;

    fn should_bypass(&mut self) -> bool {
        if self.calls == Self::TRIAL {
            let pause = if self.hits < Self::TRIAL / 16 {
                15 * Self::TRIAL
            } else {
                0
            };
            *self = Self {
                calls_to_bypass: pause,
                ..Self::default()
            };
        }
        self.calls_to_bypass = self.calls_to_bypass.saturating_sub(1);
        self.calls_to_bypass != 0
    }
}

/// What one worker needs to call the core on a miss.
pub struct Stepper<'a> {
    sandbox: Sandbox<'a>,
    before: StateBuffer,
    after: StateBuffer,
    outputs: Vec<u32>,
    payoff: Payoff,
}

impl Rules<'_> {
    pub fn stepper(&self) -> Stepper<'_> {
        Stepper {
            sandbox: Sandbox::new(self.run, self.oversight),
            before: StateBuffer::new(self.run),
            after: StateBuffer::new(self.run),
            outputs: Vec::new(),
            payoff: Payoff::default(),
        }
    }

    /// The numbering of a node's states.
    pub(super) fn states(&self, node: usize) -> &Records {
        self.steps.states[node].roots()
    }

    #[inline]
    pub(super) fn read_state<'b>(
        &'b self,
        node: usize,
        state: u32,
        to: &'b mut StateBuffer,
    ) -> &'b [u8] {
        if let Some(words) = self.steps.states[node].whole(state) {
            return &cast_slice(words)[..to.size];
        }
        self.spell_state(node, state, to)
    }

    /// As [`Self::read_state`], and the buffer is sure to hold the state afterwards.
    #[inline]
    fn spell_state<'b>(&self, node: usize, state: u32, to: &'b mut StateBuffer) -> &'b [u8] {
        let held = to.holds.filter(|held| held.0 == node).map(|held| held.1);
        self.steps.states[node].read(state, held, &mut to.words);
        to.holds = Some((node, state));
        to.bytes()
    }

    pub(super) fn intern_state(&self, stepper: &mut Stepper, node: usize, bytes: &[u8]) -> u32 {
        stepper.after.bytes_mut().copy_from_slice(bytes);
        self.steps.states[node].intern(&stepper.after.words, None)
    }

    pub(super) fn initial_state(&self, stepper: &mut Stepper, node: usize) -> Result<u32, Broken> {
        stepper.before.bytes_mut().fill(0);
        stepper
            .sandbox
            .call(Call::new(node, Call::INIT), stepper.before.bytes(), &[])?;
        stepper
            .after
            .bytes_mut()
            .copy_from_slice(stepper.sandbox.state());
        Ok(self.steps.states[node].intern(&stepper.after.words, None))
    }

    /// The state with all but its durable part zeroed.
    pub(super) fn durable_only(&self, stepper: &mut Stepper, node: usize, state: u32) -> u32 {
        let before = self.spell_state(node, state, &mut stepper.before);
        let (durable, rest) = stepper
            .after
            .bytes_mut()
            .split_at_mut(self.run.durable_size());
        durable.copy_from_slice(&before[..durable.len()]);
        rest.fill(0);
        self.steps.states[node].intern(&stepper.after.words, Some((state, &stepper.before.words)))
    }

    /// The new state and the outputs of a call.
    pub(super) fn step(
        &self,
        stepper: &mut Stepper,
        input: Input,
    ) -> Result<(u32, SmallVec<[Emitted; 8]>), Broken> {
        if stepper.payoff.should_bypass() {
            if !self.steps.has_gaps.load(Ordering::Relaxed) {
                self.steps.has_gaps.store(true, Ordering::Relaxed);
            }
            let state = self.call(stepper, input, false)?;
            return Ok((state, spell_out(&stepper.outputs).collect()));
        }
        let seat = self.steps.seats[usize::from(input.node)].at(input.state);
        let number = self.steps.inputs.intern_at(seat, &input.to_words());
        let slot = self.steps.results.at(number);
        let is_known = slot.load(Ordering::Acquire) != 0;
        stepper.payoff.calls += 1;
        stepper.payoff.hits += u32::from(is_known);
        if !is_known {
            match self.result_of_call(stepper, input, false) {
                // Two workers may get here at once, and the first result must stay.
                Ok(new) => drop(slot.compare_exchange(0, new, Ordering::AcqRel, Ordering::Acquire)),
                Err(why) => self.mark_broken(number, why),
            }
        }
        let result = slot.load(Ordering::Acquire);
        if result == BROKEN {
            return Err(self.steps.broken.lock()[&number].clone());
        }
        Ok((
            (result >> 32) as u32 - 1,
            self.emitted(result as u32).collect(),
        ))
    }

    /// The outputs that a number stands for.
    pub(super) fn emitted(&self, outputs: u32) -> impl Iterator<Item = Emitted> + use<'_> {
        spell_out(self.steps.outputs.get(outputs))
    }

    /// Each call made, with the number of its outputs, if all were kept. No thread may be adding any.
    pub(super) fn all_calls(&self) -> Option<impl Iterator<Item = (Input, u32)>> {
        let calls = self.steps.inputs.numbers().filter_map(|number| {
            let result = self.steps.results.at(number).load(Ordering::Acquire);
            let input = Input::from_words(self.steps.inputs.get(number));
            is_result(result).then_some((input, result as u32))
        });
        (!self.steps.has_gaps.load(Ordering::Relaxed)).then_some(calls)
    }

    fn mark_broken(&self, number: u32, why: Broken) {
        self.steps.broken.lock().insert(number, why.clone());
        let earlier = self
            .steps
            .results
            .at(number)
            .swap(BROKEN, Ordering::Release);
        // Moves may have been made from the earlier result.
        if is_result(earlier) {
            self.steps.unrepeatable.get_or_init(|| why);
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
        Ok((u64::from(state) + 1) << 32 | u64::from(self.steps.outputs.intern(&stepper.outputs)))
    }

    /// Returns the new state, and leaves the outputs in the stepper.
    fn call(&self, stepper: &mut Stepper, input: Input, again: bool) -> Result<u32, Broken> {
        let Stepper {
            sandbox,
            before,
            after,
            outputs,
            ..
        } = stepper;
        let node = usize::from(input.node);
        let state = self.spell_state(node, input.state, before);
        let body = self.packet(input.body.unwrap_or(0));
        if again {
            sandbox.call_again(input.call(), state, body)?;
        } else {
            sandbox.call(input.call(), state, body)?;
        }
        after.bytes_mut().copy_from_slice(sandbox.state());
        let state =
            self.steps.states[node].intern(&after.words, Some((input.state, &before.words)));
        outputs.clear();
        for (header, body) in each_output(sandbox.outputs()) {
            let value = match u32::from(header.kind) {
                cmc_sys::CMC_OUT_SEND | cmc_sys::CMC_OUT_PERSIST => self.intern_packet(body),
                _ => header.arg,
            };
            outputs.extend([u32::from(header.kind) | u32::from(header.dst) << 8, value]);
        }
        Ok(state)
    }

    /// Makes the cached calls again, newest first, and marks those that now differ as broken.
    ///
    /// The cache hides a core in which one step sets a `static` that another reads, since each
    /// agrees with an immediate repeat. No thread may be using the rules.
    pub fn recheck(&self) -> Option<Broken> {
        let mut stepper = self.stepper();
        for number in self.steps.inputs.numbers().rev() {
            let cached = self.steps.results.at(number).load(Ordering::Acquire);
            let input = Input::from_words(self.steps.inputs.get(number));
            if !is_result(cached) {
                continue;
            }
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
        self.steps.unrepeatable.get().cloned()
    }
}
