//! Which actions commute, worked out from what their transitions read and write.
//!
//! Only *plain* actions are asked about. One of those is free, and besides its own local and the
//! global part it only takes a message that came to its node, and sends from there. It is enabled, and does
//! the same, whatever else the world holds. Whatever is not known to commute with one conflicts.

use super::parts::Mark;
use super::transition::{Cost, Fate, LinkOp, Op, Transition, Trigger};

/// The other nodes with whose plain actions an action may fail to commute.
#[derive(Clone, Copy, Default)]
pub struct Conflicts {
    /// With any of their plain actions.
    pub always: u8,
    /// With one that sends to this action's node, since this action may be on that message.
    pub if_sent: u8,
    /// With one that takes a message or a reset from this action's node, whose link this one resets.
    pub if_used: u8,
}

impl Transition {
    pub fn is_plain(&self, node: usize, trigger: Trigger) -> bool {
        let only_sends = |it: &LinkOp| usize::from(it.src) == node && matches!(it.op, Op::Send(_));
        self.change.cost == Cost::FREE
            && trigger.kind.rule().fate() != Some(Fate::Repeated)
            && self.ops.iter().all(only_sends)
    }

    /// The other nodes that it sends to.
    pub fn receivers(&self, node: usize) -> u8 {
        let sends = self.ops.iter().filter(|it| matches!(it.op, Op::Send(_)));
        sends.fold(0, |set, it| set | 1 << it.dst) & !(1 << node)
    }

    /// Leaves aside the order of changes to the global part, which the caller must keep.
    pub fn conflicts(&self, node: usize, trigger: Trigger) -> Conflicts {
        let own = node as u8;
        let mut conflicts = Conflicts::default();
        if trigger.kind.has_index() {
            conflicts.if_sent = 1 << trigger.operand;
        }
        let has = |src, dst, op| self.ops.contains(&LinkOp { src, dst, op });
        for &LinkOp { src, dst, op } in &self.ops {
            // What a peer sends on a link that is reset is lost, whichever action comes first.
            let is_reset =
                |peer| has(peer, own, Op::Clear) && has(own, peer, Op::Mark(Mark::Reset));
            match op {
                // It adds to the end of a channel whose receiver only takes what was there.
                Op::Send(_) if src == own => {}
                Op::Clear | Op::Mark(Mark::Reset) if src == own && is_reset(dst) => {
                    conflicts.if_used |= 1 << dst
                }
                Op::Clear if dst == own && is_reset(src) => conflicts.if_used |= 1 << src,
                Op::Send(_) | Op::Clear | Op::Mark(_) => conflicts.always |= 1 << src | 1 << dst,
            }
        }
        let others = !(1 << node);
        Conflicts {
            always: conflicts.always & others,
            if_sent: conflicts.if_sent & others,
            if_used: conflicts.if_used & others,
        }
    }
}
