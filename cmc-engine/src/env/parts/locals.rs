//! A *local* is a node's state together with all that is pending at it, apart from messages.

use bytemuck::{Pod, Zeroable, cast_slice};
use smallvec::SmallVec;

use super::{BodyId, StateId};
use crate::Budgets;
use crate::store::{Id, Lists, exhausted, ids};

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
    pub wakes: u8,
    /// The peers whose connection was reset, and of which the node has yet to hear. Until it has,
    /// it gets nothing from such a peer, and what it sends there is lost.
    pub resets: u8,
    pub requests: u8,
    /// Oldest first.
    pub writes: SmallVec<[BodyId; 8]>,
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
        Pending {
            timers: u16::from_le_bytes([low, high]),
            wakes,
            resets,
            requests: words[1] as u8,
            writes: SmallVec::from_slice(cast_slice(&words[2..])),
        }
    }

    pub fn intern(&self, state: StateId, pending: &Pending) -> Local {
        let [low, high] = pending.timers.to_le_bytes();
        let sets = u32::from_le_bytes([low, high, pending.wakes, pending.resets]);
        let mut words = SmallVec::<[u32; 10]>::from_slice(&[sets, pending.requests.into()]);
        words.extend_from_slice(cast_slice(&pending.writes));
        let pending = self.pendings.intern(&words);
        Local { state, pending }
    }

    /// See [`Pending::resets`].
    #[inline]
    pub fn resets(&self, local: Local) -> u8 {
        self.pendings.get(local.pending)[0].to_le_bytes()[3]
    }

    pub fn with_reset(&self, local: Local, peer: usize) -> Local {
        let mut pending = self.pending(local);
        pending.resets |= 1 << peer;
        self.intern(local.state, &pending)
    }

    pub fn visible(&self, local: Local) -> VisibleId {
        let requests = self.pendings.get(local.pending)[1];
        let both = u64::from(local.state.number()) << self.request_bits | u64::from(requests);
        VisibleId::of(both.try_into().unwrap_or_else(|_| exhausted()))
    }

    /// The state and the count of requests that a visible state is made of.
    #[inline]
    pub fn split(&self, visible: VisibleId) -> (StateId, u8) {
        let (both, shift) = (visible.number(), self.request_bits);
        (StateId::of(both >> shift), (both % (1 << shift)) as u8)
    }
}
