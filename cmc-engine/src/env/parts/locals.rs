//! A *local* is a node's state together with all that is pending at it, apart from messages.

use bytemuck::{Pod, Zeroable, cast_slice};
use smallvec::SmallVec;

use super::{BodyId, OutputsId, StateId};
use crate::store::{Id, Lists, exhausted, ids};
use crate::{Budgets, Unreachable};

ids! {
    PendingId,
    /// A node's *visible state*, which is what properties see of it: its state and its count of
    /// requests. No table holds these, as the id is the two numbers side by side.
    VisibleId,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pod, Zeroable)]
pub struct Local {
    pub state: StateId,
    pub pending: PendingId,
}

/// The part of a local that the environment keeps. Each set has a bit for each member.
#[derive(Clone, Default)]
pub struct Pending {
    pub timers: u16,
    /// Those of them that have a duration which is still running.
    pub timed: u16,
    /// Those whose duration ran out while the node was blocked. They fire before all else.
    pub overdue: u16,
    pub wakes: u8,
    /// The peers whose connection was reset, and of which the node has yet to hear. Until it has,
    /// it gets nothing from such a peer, and what it sends there is lost.
    pub resets: u8,
    pub requests: u8,
    /// The records for which the node has had no `FLUSHED`, oldest first.
    pub writes: SmallVec<[BodyId; 8]>,
    /// How many of those are durable already, since a blocking write came after them.
    pub durable_writes: u8,
    /// If the last write blocks the node, the outputs that wait for it.
    pub held: Option<OutputsId>,
    pub is_unstarted: bool,
    pub is_down: bool,
    pub unreachable: Unreachable,
}

/// What has become of a node's link to a peer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mark {
    /// The node gets a pending reset.
    Reset,
    /// The peer is down.
    Down,
    /// A partition has parted the two.
    Parted,
    /// It has healed.
    Healed,
}

impl Pending {
    /// Whether the node can be given an event.
    pub fn is_ready(&self) -> bool {
        self.held.is_none() && !self.is_unstarted && !self.is_down && self.overdue == 0
    }

    /// Whether what the node sends to a peer is lost.
    pub fn loses_sends_to(&self, peer: usize) -> bool {
        let Unreachable { down, cut, parted } = self.unreachable;
        (self.resets | down | cut | parted) >> peer & 1 != 0
    }

    /// The writes that are not yet durable.
    pub fn undurable_writes(&self) -> &[BodyId] {
        &self.writes[self.durable_writes.into()..]
    }

    /// What is left once the node has stopped.
    pub fn stopped(&self) -> Self {
        Self {
            requests: self.requests,
            unreachable: self.unreachable,
            ..Self::default()
        }
    }

    pub fn mark(&mut self, peer: usize, mark: Mark) {
        match mark {
            Mark::Reset => self.resets |= u8::from(!self.is_down) << peer,
            Mark::Down => self.unreachable.down |= 1 << peer,
            Mark::Parted => self.unreachable.parted |= 1 << peer,
            Mark::Healed => self.unreachable.parted &= !(1 << peer),
        }
    }
}

/// What of a local decides which actions there are on its messages.
#[derive(Clone, Copy, Default)]
pub struct Reception {
    /// See [`Pending::resets`].
    pub resets: u8,
    /// See [`Pending::is_ready`].
    pub is_ready: bool,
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

pub struct Locals {
    pendings: Lists<PendingId>,
    request_bits: u32,
}

impl Locals {
    pub fn new(budgets: &Budgets) -> Self {
        Self {
            pendings: Lists::default(),
            request_bits: u8::BITS - budgets.clients.leading_zeros(),
        }
    }

    pub fn pending(&self, local: Local) -> Pending {
        let words = self.pendings.get(local.pending);
        let [low, high, wakes, resets] = words[0].to_le_bytes();
        let [requests, durable_writes, is_unstarted, _] = words[1].to_le_bytes();
        let [down, cut, parted, is_down] = words[4].to_le_bytes();
        Pending {
            timers: u16::from_le_bytes([low, high]),
            timed: words[3] as u16,
            overdue: (words[3] >> 16) as u16,
            is_down: is_down != 0,
            unreachable: Unreachable { down, cut, parted },
            wakes,
            resets,
            requests,
            durable_writes,
            is_unstarted: is_unstarted != 0,
            held: words[2].checked_sub(1).map(OutputsId::of),
            writes: SmallVec::from_slice(cast_slice(&words[5..])),
        }
    }

    pub fn intern(&self, state: StateId, pending: &Pending) -> Local {
        let [low, high] = pending.timers.to_le_bytes();
        let sets = u32::from_le_bytes([low, high, pending.wakes, pending.resets]);
        let counts = [
            pending.requests,
            pending.durable_writes,
            pending.is_unstarted.into(),
            pending.is_ready().into(),
        ];
        let held = pending.held.map_or(0, |held| held.number() + 1);
        let clocks = u32::from(pending.timed) | u32::from(pending.overdue) << 16;
        let Unreachable { down, cut, parted } = pending.unreachable;
        let [counts, faults] =
            [counts, [down, cut, parted, pending.is_down.into()]].map(u32::from_le_bytes);
        let mut words = SmallVec::<[u32; 16]>::from_slice(&[sets, counts, held, clocks, faults]);
        words.extend_from_slice(cast_slice(&pending.writes));
        let pending = self.pendings.intern(&words);
        Local { state, pending }
    }

    #[inline]
    pub fn reception(&self, local: Local) -> Reception {
        let words = self.pendings.get(local.pending);
        Reception {
            resets: words[0].to_le_bytes()[3],
            is_ready: words[1].to_le_bytes()[3] != 0,
        }
    }

    pub fn with_mark(&self, local: Local, peer: usize, mark: Mark) -> Local {
        let mut pending = self.pending(local);
        pending.mark(peer, mark);
        self.intern(local.state, &pending)
    }

    pub fn visible(&self, local: Local) -> VisibleId {
        self.join(local.state, self.pendings.get(local.pending)[1] as u8)
    }

    /// The visible state that a state and a count of requests make.
    #[inline]
    pub fn join(&self, state: StateId, requests: u8) -> VisibleId {
        let both = u64::from(state.number()) << self.request_bits | u64::from(requests);
        VisibleId::of(both.try_into().unwrap_or_else(|_| exhausted()))
    }

    /// The state and the count of requests that a visible state is made of.
    #[inline]
    pub fn split(&self, visible: VisibleId) -> (StateId, u8) {
        let (both, shift) = (visible.number(), self.request_bits);
        (StateId::of(both >> shift), (both % (1 << shift)) as u8)
    }
}
