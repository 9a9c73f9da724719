//! What can happen at one node, apart from the network.

use cmc_sys::{CMC_MAX_TIMERS, CMC_MAX_WAKES};
use smallvec::SmallVec;

use super::log::Entry;
use super::steps::{Emitted, Input};
use super::{Broken, Rules, Stepper};
use crate::ActionKind;
use crate::sandbox::Call;

/// A node's state, with its timers, wakes, pending writes and resets, and its request count.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Local {
    pub state: u32,
    pub pending: u32,
}

/// The part of a [`Local`] that the environment keeps, spelt out.
#[derive(Default)]
pub(super) struct Pending {
    pub timers: u16,
    pub wakes: u8,
    pub resets: u8,
    pub requests: u8,
    pub writes: SmallVec<[u32; 8]>,
}

/// An action, as the node at which it happens sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Trigger {
    pub kind: ActionKind,
    /// As in [`crate::Action::operand`].
    pub operand: u8,
    /// The message, for a delivery.
    pub packet: u32,
}

impl Trigger {
    pub fn deliver(src: usize, packet: u32) -> Self {
        Self {
            kind: ActionKind::Deliver,
            operand: src as u8,
            packet,
        }
    }

    pub(super) fn bare(kind: ActionKind, operand: u8) -> Self {
        Self {
            kind,
            operand,
            packet: 0,
        }
    }
}

/// What a [`Trigger`] does.
#[derive(Clone, Debug)]
pub struct Reaction {
    pub local: Local,
    /// Each receiver and packet, in order, without those lost to a pending reset.
    pub sends: SmallVec<[(u8, u32); 8]>,
    /// What is added to the log; see [`Rules::appended`].
    pub append: u32,
}

/// The members of a set, lowest first.
#[inline]
pub fn bits(set: impl Into<u32>) -> impl Iterator<Item = u8> + Clone {
    let mut set = set.into();
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as u8);
        set &= set.wrapping_sub(1);
        lowest
    })
}

impl Rules<'_> {
    pub(super) fn pending(&self, local: Local) -> Pending {
        let words = self.pendings.get(local.pending);
        let [low, high, wakes, resets] = words[0].to_le_bytes();
        Pending {
            timers: u16::from_le_bytes([low, high]),
            wakes,
            resets,
            requests: words[1] as u8,
            writes: SmallVec::from_slice(&words[2..]),
        }
    }

    pub(super) fn local(&self, state: u32, pending: &Pending) -> Local {
        let [low, high] = pending.timers.to_le_bytes();
        let mut words = SmallVec::<[u32; 10]>::new();
        words.push(u32::from_le_bytes([
            low,
            high,
            pending.wakes,
            pending.resets,
        ]));
        words.push(pending.requests.into());
        words.extend_from_slice(&pending.writes);
        Local {
            state,
            pending: self.pendings.intern(&words),
        }
    }

    pub fn initial_local(&self, stepper: &mut Stepper, node: usize) -> Result<Local, Broken> {
        Ok(self.local(self.initial_state(stepper, node)?, &Pending::default()))
    }

    /// How many requests the node has been given.
    pub fn requests(&self, local: Local) -> u8 {
        self.pendings.get(local.pending)[1] as u8
    }

    /// Whether the node has yet to hear that its link to `peer` was reset. Until it has, it
    /// gets nothing from that peer, and what it sends there is lost.
    #[inline]
    pub fn has_reset(&self, local: Local, peer: usize) -> bool {
        self.pendings.get(local.pending)[0] >> 24 & 1 << peer != 0
    }

    pub fn with_reset(&self, local: Local, peer: usize) -> Local {
        let mut pending = self.pending(local);
        pending.resets |= 1 << peer;
        self.local(local.state, &pending)
    }

    /// The node's enabled actions that need neither a message nor a fault, in libcmc's order.
    pub fn triggers(&self, node: usize, local: Local) -> impl Iterator<Item = Trigger> + use<> {
        let pending = self.pending(local);
        let takes_request = pending.requests < self.run.requests_allowed(node);
        [
            (ActionKind::Fire, pending.timers),
            (ActionKind::Flush, (!pending.writes.is_empty()).into()),
            (ActionKind::Wake, pending.wakes.into()),
            (ActionKind::Reset, pending.resets.into()),
            (ActionKind::Client, takes_request.into()),
        ]
        .into_iter()
        .flat_map(|(kind, set)| bits(set).map(move |operand| Trigger::bare(kind, operand)))
    }

    /// The ways in which the node can crash, if the budget allows. A crash also empties the
    /// node's channel to itself and, on the fifo network, resets all its other links, before the
    /// reaction's sends.
    pub fn crashes(&self, node: usize, local: Local) -> impl Iterator<Item = Trigger> + use<> {
        let writes = if self.run.durable_size() == 0 {
            0
        } else {
            self.pending(local).writes.len()
        };
        let ways = if self.run.is_crashable(node) {
            writes + 1
        } else {
            0
        };
        (0..ways).map(|kept| Trigger::bare(ActionKind::Crash, kept as u8))
    }

    /// Takes an enabled trigger. Only the call of the core is cached.
    pub fn react(
        &self,
        stepper: &mut Stepper,
        node: usize,
        local: Local,
        trigger: Trigger,
    ) -> Result<Reaction, Broken> {
        let mut pending = self.pending(local);
        let mut entries = SmallVec::<[Entry; 4]>::new();
        if trigger.kind == ActionKind::Client && self.run.has_request_log() {
            entries.push(Entry::request(node, pending.requests));
        }
        let input = self.consume(stepper, node, local.state, &mut pending, trigger)?;
        let (state, outputs) = self.step(stepper, input)?;
        let mut sends = SmallVec::new();
        for output in outputs {
            match output.kind {
                cmc_sys::CMC_OUT_SEND if usize::from(output.dst) >= self.run.nodes() => {
                    return Err(format!("step sent to {}, which is not a node", output.dst));
                }
                cmc_sys::CMC_OUT_SEND if pending.resets & 1 << output.dst != 0 => {}
                cmc_sys::CMC_OUT_SEND => sends.push((output.dst, output.value)),
                cmc_sys::CMC_OUT_REPLY => {
                    let request = if self.run.has_request_log() {
                        output.dst
                    } else {
                        0
                    };
                    entries.push(Entry::reply(node, request, output.value));
                }
                _ => self.schedule(&mut pending, output)?,
            }
        }
        Ok(Reaction {
            local: self.local(state, &pending),
            sends,
            append: self.appends.intern(bytemuck::cast_slice(&entries)),
        })
    }

    /// Makes the trigger's own change, and returns the step that follows it.
    pub(super) fn consume(
        &self,
        stepper: &mut Stepper,
        node: usize,
        mut state: u32,
        pending: &mut Pending,
        Trigger {
            kind,
            operand,
            packet,
        }: Trigger,
    ) -> Result<Input, Broken> {
        let (mut src, mut arg, mut body) = (0, 0, None);
        let event = match kind {
            ActionKind::Deliver => {
                (src, body) = (operand, Some(packet));
                cmc_sys::CMC_EV_RECV
            }
            ActionKind::Fire => {
                pending.timers &= !(1 << operand);
                arg = operand;
                cmc_sys::CMC_EV_TIMER
            }
            ActionKind::Flush => {
                let record = pending.writes.remove(0);
                state = self.persist(stepper, node, state, record)?;
                body = Some(record);
                cmc_sys::CMC_EV_FLUSHED
            }
            ActionKind::Wake => {
                pending.wakes &= !(1 << operand);
                arg = operand;
                cmc_sys::CMC_EV_WAKE
            }
            ActionKind::Reset => {
                pending.resets &= !(1 << operand);
                src = operand;
                cmc_sys::CMC_EV_CONN_RESET
            }
            ActionKind::Client => {
                arg = pending.requests;
                pending.requests += 1;
                body = self
                    .run
                    .request_body(node, arg)
                    .map(|body| self.intern_packet(body));
                cmc_sys::CMC_EV_CLIENT
            }
            ActionKind::Crash => {
                for &record in &pending.writes[..operand.into()] {
                    state = self.persist(stepper, node, state, record)?;
                }
                state = self.durable_only(stepper, node, state);
                *pending = Pending {
                    requests: pending.requests,
                    ..Pending::default()
                };
                cmc_sys::CMC_EV_RESTART
            }
            ActionKind::Drop | ActionKind::Dup => unreachable!("the core does not run"),
        };
        Ok(Input {
            src,
            arg,
            body,
            ..Input::new(node, event as u8, state)
        })
    }

    fn persist(
        &self,
        stepper: &mut Stepper,
        node: usize,
        state: u32,
        record: u32,
    ) -> Result<u32, Broken> {
        let input = Input {
            body: Some(record),
            ..Input::new(node, Call::APPLY_PERSIST, state)
        };
        Ok(self.step(stepper, input)?.0)
    }

    /// Carries out an output that stays at the node.
    fn schedule(
        &self,
        pending: &mut Pending,
        Emitted { kind, value, .. }: Emitted,
    ) -> Result<(), Broken> {
        let persist_cap = self.run.budgets().persist_cap;
        match kind {
            cmc_sys::CMC_OUT_SET_TIMER | cmc_sys::CMC_OUT_CANCEL_TIMER
                if value >= CMC_MAX_TIMERS =>
            {
                return Err(format!(
                    "step used timer {value}, and there are {CMC_MAX_TIMERS}"
                ));
            }
            cmc_sys::CMC_OUT_SET_TIMER => pending.timers |= 1 << value,
            cmc_sys::CMC_OUT_CANCEL_TIMER => pending.timers &= !(1 << value),
            cmc_sys::CMC_OUT_WAKE if value >= CMC_MAX_WAKES => {
                return Err(format!(
                    "step woke waiter {value}, and there are {CMC_MAX_WAKES}"
                ));
            }
            cmc_sys::CMC_OUT_WAKE => pending.wakes |= 1 << value,
            cmc_sys::CMC_OUT_PERSIST if self.run.model().core.apply_persist.is_none() => {
                return Err(
                    "step emitted a PERSIST, and the core has no apply_persist to store it"
                        .to_owned(),
                );
            }
            cmc_sys::CMC_OUT_PERSIST if pending.writes.len() >= persist_cap.into() => {
                return Err(format!(
                    "a node has more pending writes than persist-cap {persist_cap}"
                ));
            }
            cmc_sys::CMC_OUT_PERSIST => pending.writes.push(value),
            _ => return Err(format!("step emitted an output of the unknown kind {kind}")),
        }
        Ok(())
    }
}
