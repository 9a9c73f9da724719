//! A transition while its rule is making it. This is where a core's outputs take effect.

use cmc_sys::{CMC_MAX_TIMERS, CMC_MAX_WAKES};
use smallvec::SmallVec;

use super::parts::{
    Bodies, BodyId, ClockOp, Emitted, Input, LogEntry, Logged, Mark, Pending, StateId, Stepper,
    Steps, bits, next_answers,
};
use super::transition::{LinkOp, Op};
use crate::failure::Broken;
use crate::sandbox::{CHOICE, Call};
use crate::{Net, Run, Tear};

pub struct Draft<'a, 's> {
    pub run: &'a Run,
    pub bodies: &'a Bodies,
    pub steps: &'a Steps<'a>,
    pub stepper: &'a mut Stepper<'s>,
    pub node: usize,
    pub state: StateId,
    pub pending: Pending,
    /// See [`crate::Action::outcome`].
    pub outcome: u8,
    pub has_next_outcome: bool,
    pub ops: SmallVec<[LinkOp; 8]>,
    pub log: SmallVec<[LogEntry; 4]>,
    /// The timer with a duration that has run out.
    pub fired: Option<u8>,
    /// For each timer, the duration that it was last set with in this transition.
    pub durations: [u32; CMC_MAX_TIMERS as usize],
    pub tear: Option<Tear>,
    /// What the core was told and what it asked for, which a trace shows even if a rule broke.
    pub event: Option<Input>,
    pub outputs: SmallVec<[Emitted; 8]>,
}

impl Draft<'_, '_> {
    /// Whether channels keep order, and are reset in place of losing single messages.
    pub fn is_fifo(&self) -> bool {
        self.run.budgets().net == Net::Fifo
    }

    pub fn push(&mut self, src: usize, dst: usize, op: Op) {
        let (src, dst) = (src as u8, dst as u8);
        self.ops.push(LinkOp { src, dst, op });
    }

    /// Changes what a node has pending about a peer.
    pub fn mark(&mut self, node: usize, peer: usize, mark: Mark) {
        match node == self.node {
            true => self.pending.mark(peer, mark),
            false => self.push(peer, node, Op::Mark(mark)),
        }
    }

    /// Goes one of several ways, which count as the first choice of the action's outcome.
    pub fn one_of<T: Copy>(
        &mut self,
        ways: &[T],
        take: impl Fn(&mut Self, T) -> Result<(), Broken>,
    ) -> Result<(), Broken> {
        let (before, wanted, mut way) = ((self.state, self.pending.clone()), self.outcome, 0);
        self.outcome = 0;
        for _ in 0..wanted {
            take(self, ways[way])?;
            self.outcome = if self.has_next_outcome {
                self.outcome + 1
            } else {
                0
            };
            way += usize::from(!self.has_next_outcome);
            (self.state, self.pending) = before.clone();
            (self.ops, self.log, self.durations) = Default::default();
        }
        take(self, ways[way])?;
        self.has_next_outcome |= way + 1 < ways.len();
        match wanted == u8::MAX && self.has_next_outcome {
            true => Err(format!(
                "a write can be torn in over {} ways; raise `sector`",
                cmc_sys::CMC_MAX_OUTCOMES
            )),
            false => Ok(()),
        }
    }

    /// What the transition does to the zone, given the timers that had durations before it.
    pub fn clock_ops(&self, timed: u16) -> SmallVec<[ClockOp; 4]> {
        let mut ops = SmallVec::from_iter(self.fired.map(|timer| ClockOp::fire(self.node, timer)));
        for timer in bits(timed | self.pending.timed) {
            match (
                self.pending.timed >> timer & 1,
                self.durations[usize::from(timer)],
            ) {
                (0, _) => ops.push(ClockOp::set(self.node, timer, 0)),
                (_, 0) => {}
                (_, duration) => ops.push(ClockOp::set(self.node, timer, duration)),
            }
        }
        ops
    }

    /// Makes a record part of the durable state.
    pub fn apply_persist(&mut self, record: BodyId) -> Result<(), Broken> {
        self.change_state(Input::new(Call::APPLY_PERSIST.into(), 0, 0, Some(record)))
    }

    /// Forgets all but the durable state.
    pub fn lose_memory(&mut self) -> Result<(), Broken> {
        self.change_state(Input::new(Call::CRASH.into(), 0, 0, None))
    }

    fn change_state(&mut self, input: Input) -> Result<(), Broken> {
        (self.state, _) = (self.steps).step(self.stepper, input.at(self.node, self.state))?;
        Ok(())
    }

    /// Gives the core an event, and carries out its outputs.
    pub fn step(&mut self, event: Input) -> Result<(), Broken> {
        let input = event.at(self.node, self.state).with_outcome(self.outcome);
        self.event = Some(input);
        let (state, outputs) = self.steps.step(self.stepper, input)?;
        (self.state, self.has_next_outcome) = (state, next_answers(&outputs).is_some());
        self.carry_out_all(&outputs)
    }

    /// Carries out outputs in order, and holds back those after a blocking write.
    pub fn carry_out_all(&mut self, outputs: &[Emitted]) -> Result<(), Broken> {
        let blocking = outputs
            .iter()
            .position(|it| u32::from(it.kind) == cmc_sys::CMC_OUT_PERSIST_SYNC);
        let (now, later) =
            outputs.split_at(blocking.map_or(outputs.len(), |position| position + 1));
        self.pending.held = blocking.map(|_| self.steps.outputs.intern(later));
        self.outputs = SmallVec::from_slice(now);
        now.iter().try_for_each(|&output| self.carry_out(output))
    }

    fn carry_out(
        &mut self,
        Emitted {
            kind,
            dst,
            arg,
            body,
        }: Emitted,
    ) -> Result<(), Broken> {
        let (run, pending, dst) = (self.run, &mut self.pending, usize::from(dst));
        let persist_cap = run.budgets().persist_cap;
        match u32::from(kind) {
            cmc_sys::CMC_OUT_SEND if dst >= run.nodes() => {
                return Err(format!("step sent to {dst}, which is not a node"));
            }
            cmc_sys::CMC_OUT_SEND if pending.loses_sends_to(dst) => {}
            cmc_sys::CMC_OUT_SEND => self.push(self.node, dst, Op::Send(body)),
            cmc_sys::CMC_OUT_SET_TIMER | cmc_sys::CMC_OUT_CANCEL_TIMER if arg >= CMC_MAX_TIMERS => {
                return Err(format!(
                    "step used timer {arg}, and there are {CMC_MAX_TIMERS}"
                ));
            }
            kind @ (cmc_sys::CMC_OUT_SET_TIMER | cmc_sys::CMC_OUT_CANCEL_TIMER) => {
                let duration = self.bodies.duration(body);
                let with = |set: u16, has: bool| set & !(1 << arg) | u16::from(has) << arg;
                pending.timers = with(pending.timers, kind == cmc_sys::CMC_OUT_SET_TIMER);
                pending.timed = with(pending.timed, duration != 0);
                pending.overdue = with(pending.overdue, false);
                self.durations[arg as usize] = duration;
            }
            cmc_sys::CMC_OUT_WAKE if arg >= CMC_MAX_WAKES => {
                return Err(format!(
                    "step woke waiter {arg}, and there are {CMC_MAX_WAKES}"
                ));
            }
            cmc_sys::CMC_OUT_WAKE => pending.wakes |= 1 << arg,
            cmc_sys::CMC_OUT_PERSIST | cmc_sys::CMC_OUT_PERSIST_SYNC => {
                let len = self.bodies.get(body).len();
                if !run.model().has_disk() {
                    return Err(
                        "step emitted a PERSIST, and the core has no apply_persist to store it"
                            .to_owned(),
                    );
                } else if len > u16::MAX.into() && run.model().core.apply_record.is_none() {
                    return Err(format!(
                        "step wrote a record of {len} bytes, which needs the hook apply_record"
                    ));
                } else if pending.writes.len() >= persist_cap.into() {
                    return Err(format!(
                        "a node has more pending writes than persist-cap {persist_cap}"
                    ));
                }
                pending.writes.push(body);
            }
            _ if kind as u8 == CHOICE => {}
            cmc_sys::CMC_OUT_REPLY => {
                let (node, number) = (self.node as u8, dst as u8);
                self.log.push(Logged::Reply { node, number, body }.into());
            }
            _ => return Err(format!("step emitted an output of the unknown kind {kind}")),
        }
        Ok(())
    }
}
