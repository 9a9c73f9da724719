//! What is known of how a world was reached, which tells the moves that need not be taken from it.
//!
//! Rank the actions: faults, then the work of node 0, of node 1, and so on. Call `b` a last action
//! of a world `t` if `t` is `s b` for some `s` of the level before. Say `a` ranks below `b`, and
//! `s a b` is `t a`. If that world is new, then `s a` is in the level of `t`, and leads to it by `b`.
//! That is taken, or left out for an action that ranks higher still, which cannot go on for ever.
//! So `a` may be left out, and every state is still found at its least depth.
//!
//! Only work that adds nothing to the log is kept as a last action. That of a node commutes with:
//!
//! - the work of another node, except the delivery of what it sent;
//! - a drop or a dup between two other nodes or, in a bag, at another node that it sent nothing;
//! - the crash of another node, unless that resets the fifo link which it used.
//!
//! So if node 1 works, and then node 2 takes anything but a message from node 1, both actions are
//! last ones. Each move of node 0 commutes with at least one of them, and none is taken.

use std::hint::select_unpredictable;

use bytemuck::{Pod, Zeroable};

use super::{Group, Move, Tally};
use crate::ActionKind;

/// The nodes that have a last action. The highest is the actor, of whose action the rest tells.
const LAST: u32 = 8;
/// The other node whose crash does not commute with it, or else the actor.
const PEER: u32 = 16;
/// No part of a hint; see [`Move::senders`].
const SPARE: u32 = 24;

/// The lowest byte has the nodes that the actor sent to. All zeros leaves nothing out.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct Hint(u32);

/// What a set of last actions comes to.
#[derive(Clone, Copy)]
struct Ranks {
    actor: u8,
    /// The nodes below the actor.
    lower: u8,
    /// The nodes below two last actions. No move of theirs can depend on both.
    asleep: u8,
    _padding: u8,
}

static RANKS: [Ranks; 256] = {
    const fn highest(set: u8) -> u8 {
        (0x80u16 >> set.leading_zeros()) as u8
    }
    let mut table = [Ranks {
        actor: 0,
        lower: 0,
        asleep: 0,
        _padding: 0,
    }; 256];
    let mut last = 0;
    while last < 256 {
        let actor = highest(last as u8);
        table[last].actor = actor;
        table[last].lower = actor.saturating_sub(1);
        table[last].asleep = highest(last as u8 ^ actor).saturating_sub(1);
        last += 1;
    }
    table
};

impl Hint {
    /// For [`Move::hint`] of work that does not add to the log. `sent_to` has the other nodes that the move has effects on.
    pub(super) fn after(step: &Move, sent_to: u8, fifo: bool) -> Self {
        let (node, delivers) = (step.node() as u8, step.is(ActionKind::Deliver));
        let mut may_stay = (1 << node) - 1;
        if delivers {
            may_stay &= !(1 << step.operand);
        }
        // A crash resets the link whose message or reset the step consumed.
        let uses_link = fifo && (delivers || step.is(ActionKind::Reset));
        let peer = if uses_link { step.operand } else { node };
        Self(u32::from_le_bytes([sent_to, may_stay | 1 << node, peer, 0]))
    }

    #[inline(always)]
    pub(super) fn spare(self) -> u8 {
        (self.0 >> SPARE) as u8
    }

    pub(super) fn set_spare(&mut self, byte: u8) {
        self.0 |= u32::from(byte) << SPARE;
    }

    /// What may stay of the hint of a node's move, if it is taken from this world.
    #[inline(always)]
    pub fn heritage(self, node: usize) -> Self {
        Self(self.0 | !(0xff << LAST) | 1 << (LAST + node as u32))
    }

    /// A move's hint for one world; see [`Self::heritage`].
    #[inline(always)]
    pub fn within(self, heritage: Self) -> Self {
        Self(self.0 & heritage.0)
    }

    #[inline(always)]
    fn sent_to(self) -> u8 {
        self.0 as u8
    }

    #[inline(always)]
    fn last(self) -> u8 {
        (self.0 >> LAST) as u8
    }

    #[inline(always)]
    fn ranks(self) -> Ranks {
        RANKS[usize::from(self.last())]
    }

    /// The nodes at which some move of a group may have to be taken, and perhaps others that
    /// the model does not have. `work` is the world's.
    #[inline(always)]
    pub fn nodes(self, group: Group, work: Tally, fifo: bool) -> u8 {
        let Ranks {
            actor,
            lower,
            asleep,
            ..
        } = self.ranks();
        match group {
            Group::Work => (work.active() & !lower | work.delivering() & self.sent_to()) & !asleep,
            Group::Drop | Group::Dup if fifo => work.delivering(),
            Group::Drop | Group::Dup => {
                work.delivering() & select_unpredictable(actor == 0, !0, actor | self.sent_to())
            }
            // Of two last actions, one is at another node, and has no link to reset.
            Group::Crash if !fifo & (self.last() != actor) => 0,
            Group::Crash => select_unpredictable(actor == 0, !0, actor | 1 << (self.0 >> PEER & 7)),
        }
    }

    /// Whether, of one node's work, only deliveries can have to be taken.
    #[inline(always)]
    pub fn needs_only_deliveries(self, node: usize) -> bool {
        self.ranks().lower >> node & 1 != 0
    }

    /// Selects, by [`Move::senders`], the moves of a group to take at one of [`Self::nodes`].
    #[inline(always)]
    pub fn senders(self, group: Group, node: usize) -> u8 {
        match group {
            Group::Work => {
                select_unpredictable(self.needs_only_deliveries(node), self.ranks().actor, !0)
            }
            // A fault on a message commutes with the work of any node but its two ends.
            Group::Drop | Group::Dup => {
                let others = self.last() & !(1 << node);
                let only = select_unpredictable(others & others.wrapping_sub(1) == 0, others, 0);
                select_unpredictable(others == 0, !0, only)
            }
            Group::Crash => !0,
        }
    }
}
