//! Takes all the actions of a direct-action state under one guard.
//!
//! Such steps are a few instructions each and never repeat, so checking each in full would be
//! nearly all of the cost. This only notices that something is amiss. The caller then takes
//! the same actions one by one, which says what.

use std::array::from_fn;

use bytemuck::{Zeroable, cast_slice};
use cmc_sys::{CMC_MAX_ACTIONS, CmcEvent};

use super::CoreSandbox;

use super::call::{Call, DETERMINISM_GATE, stack_junk};
use super::core::JUNK;
use super::outputs::{COUNTS_END, FIRST_ACTION};
use crate::guard::{Block, JunkSeries};
use crate::monitor::coarse_millis;
use crate::store::{BranchlessVec, differences};
use crate::{Action, Run};

/// The most blocks that the states after one state's actions may take together.
const MOST_BLOCKS: usize = 1 << 16;
const LEAST_STACK: usize = 128;

/// A step's change to one 64-bit word of the state.
#[derive(Clone, Copy, Zeroable)]
pub struct WordEdit {
    pub value: u64,
    pub word: u32,
    /// A position among the state's actions.
    pub action: u32,
}

/// The actions of one state, and what each does to it.
#[derive(Default)]
pub struct AllSteps {
    first: Pass,
    repeat: Pass,
    /// The state as the core gets it, with the canaries that follow it.
    before: Vec<Block>,
    edits: BranchlessVec<WordEdit>,
}

#[derive(Default)]
struct Pass {
    actions: BranchlessVec<u64>,
    /// The state after each action.
    states: BranchlessVec<Block>,
    /// How much of the stack the calls are thought to use, as a power of two times [`LEAST_STACK`].
    stack_doublings: u32,
}

impl AllSteps {
    pub fn len(&self) -> usize {
        self.first.actions.len()
    }

    /// Each action, and the words of the state after it, which padding may follow.
    pub fn steps(&self) -> impl Iterator<Item = (Action, &[u32])> {
        let states = self.first.states.chunks_exact(self.before.len());
        let actions = self.first.actions.iter().copied().map(Action);
        actions.zip(states.map(cast_slice))
    }

    /// For a state of one block, the changes that the actions make, in their order.
    #[inline(never)]
    pub fn edits(&mut self) -> &[WordEdit] {
        self.edits.clear();
        let (before, states) = (self.before[0], &*self.first.states);
        let mut edits = self.edits.fill(states.len() * before.len());
        for (action, after) in (0..).zip(states) {
            // With no branch on whether a word changed, since none could be predicted.
            let mut changed = u32::from(differences(after, &before));
            loop {
                let word = (changed | 0x80).trailing_zeros();
                let value = after[word as usize % after.len()];
                edits.offer(
                    WordEdit {
                        value,
                        word,
                        action,
                    },
                    changed != 0,
                );
                changed &= changed.wrapping_sub(1);
                if changed == 0 {
                    break;
                }
            }
        }
        drop(edits);
        &self.edits
    }
}

impl CoreSandbox<'_> {
    /// Returns whether each call simply changed the state.
    pub fn take_all_steps(&mut self, state: &[u32], steps: &mut AllSteps) -> Result<bool, String> {
        let size = self.run.state_size();
        let before = &cast_slice(state)[..size];
        self.state.buffer.bytes_mut().copy_from_slice(before);
        (*self.state.buffer.blocks_mut()).clone_into(&mut steps.before);
        let (gated, started) = (
            self.run.setup().determinism,
            self.context.twin.map(|_| coarse_millis()),
        );
        if size == 0 || !self.pass(&steps.before, gated.then_some(JUNK[0]), &mut steps.first) {
            return Ok(false);
        }
        if gated {
            if !self.pass(&steps.before, Some(JUNK[1]), &mut steps.repeat) {
                return Ok(false);
            }
            let AllSteps { first, repeat, .. } = &*steps;
            if *first.actions != *repeat.actions || *first.states != *repeat.states {
                return Err(format!(
                    "{DETERMINISM_GATE}: a step gave another result when run again on the same input"
                ));
            }
        }
        if let Some((twin, started)) = self.context.twin.zip(started) {
            let millis = coarse_millis() - started;
            let (actions, states) = (&*steps.first.actions, &*steps.first.states);
            let parts = [before, &[], cast_slice(states), cast_slice(actions)];
            twin.submit(|calls| calls.push(Call::new(0, Call::ALL_ACTIONS), millis, parts))?;
        }
        Ok(true)
    }

    /// Whether the steps since the last call stayed within the state.
    pub fn stayed_in_state(&mut self) -> bool {
        !self.state.buffer.take_damage()
    }

    fn pass(&mut self, before: &[Block], junk: Option<u8>, pass: &mut Pass) -> bool {
        let (size, durable) = (self.run.state_size(), self.run.durable_size());
        self.context.enforce_limits();
        self.out.clear(0, JUNK[0]);
        let out = self.out.out.bytes_mut();
        let most = stack_junk(size);
        let used = most.min(LEAST_STACK << pass.stack_doublings);
        let mut caller = Caller {
            run: self.run,
            state: self.state.buffer.blocks_mut(),
            event: &mut self.event.event,
            out,
            junk: junk.map(|byte| JunkSeries::new(byte, most, used)),
            lacked_junk: false,
        };
        // Nothing under the guard may allocate, as a fault leaves it without unwinding.
        pass.actions.clear();
        pass.states.clear();
        let actions = pass.actions.grow(CMC_MAX_ACTIONS as usize);
        let states = pass
            .states
            .grow(MOST_BLOCKS.min(actions.len() * before.len()));
        let mut count = None;
        let ran = self
            .run
            .core_guard()
            .call(|| count = caller.take_all(before, actions, states));
        pass.stack_doublings += u32::from(caller.lacked_junk);
        let (Ok(()), Some(count), false) = (ran, count, caller.lacked_junk) else {
            return false;
        };
        pass.actions.truncate(count);
        pass.states.truncate(count * before.len());

        // The last block ends in canaries, unless the state fills it.
        let (last, mut damage) = (before.len() - 1, [0; 8]);
        for state in pass.states.chunks_exact(before.len()) {
            damage = from_fn(|word| damage[word] | state[last][word] ^ before[last][word]);
        }
        let keeps_durable = |state: &[Block]| {
            cast_slice::<_, u8>(state)[..durable] == cast_slice::<_, u8>(before)[..durable]
        };
        let past_end = &bytemuck::bytes_of(&damage)[size - last * size_of::<Block>()..];
        past_end == &[0; size_of::<Block>()][..past_end.len()]
            && !self.out.has_choices()
            && self.state.pointers.find(cast_slice(&pass.states)).is_none()
            && (durable == 0 || pass.states.chunks_exact(before.len()).all(keeps_durable))
    }
}

/// The buffers of a pass.
struct Caller<'a> {
    run: &'a Run,
    state: &'a mut [Block],
    event: &'a mut CmcEvent,
    out: &'a mut [u8],
    junk: Option<JunkSeries>,
    lacked_junk: bool,
}

impl Caller<'_> {
    /// Returns the two counts of the outputs, if the event was left alone.
    #[inline(always)]
    fn call(&mut self, call: Call) -> Option<[u32; 2]> {
        *self.event = call.event(std::ptr::null(), 0);
        self.out[..COUNTS_END].fill(0);
        let (run, state) = (self.run, self.state.as_mut_ptr().cast());
        let (event, out) = (&raw mut *self.event, self.out.as_mut_ptr());
        // SAFETY: the buffers have the sizes that `invoke` asks for.
        let invoke = move || unsafe { call.invoke(run, state, event, out) };
        match &mut self.junk {
            Some(junk) => junk.call(invoke),
            None => invoke(),
        }
        let counts = bytemuck::pod_read_unaligned(&self.out[..COUNTS_END]);
        call.matches(self.event, std::ptr::null(), 0)
            .then_some(counts)
    }

    /// Lists and takes the actions. If all went well, returns how many there were.
    #[inline(never)]
    fn take_all(
        &mut self,
        before: &[Block],
        actions: &mut [u64],
        states: &mut [Block],
    ) -> Option<usize> {
        let [count, 0] = self.call(Call::new(0, Call::DIRECT_ACTIONS))? else {
            return None;
        };
        let actions = actions.get_mut(..count as usize)?;
        actions.copy_from_slice(cast_slice(
            &self.out[FIRST_ACTION..][..size_of_val(actions)],
        ));
        if self
            .state
            .iter()
            .zip(before)
            .any(|(now, old)| differences(now, old) != 0)
        {
            return None;
        }
        let mut states = states.get_mut(..actions.len() * before.len())?.iter_mut();
        for &action in &*actions {
            if self.call(Call::direct(action))? != [0, 0] {
                return None;
            }
            // Nothing here waits for the step's writes, which are slow to read back at once.
            for (now, old) in self.state.iter_mut().zip(before) {
                let after = states.next()?;
                *after = *now;
                *now = *old;
            }
        }
        self.lacked_junk = self.junk.as_ref().is_some_and(|it| !it.was_enough());
        Some(actions.len())
    }
}
