//! Sleep sets: from how a world was reached, the moves that need not be taken from it.
//!
//! The idea is Godefroid's ("Partial-Order Methods for the Verification of Concurrent Systems",
//! 1996). It leaves out transitions and never a state. His sets belong to a depth-first search.
//! Here the search is breadth first, and a fixed ranking of actions takes the place of its stack.
//!
//! The plain actions of node 0 rank below those of node 1, and so on, and all other actions rank
//! lowest. Call `b` a *last action* of a world `t` if `t` is `s b` for some `s` of the level before.
//! Say `a` ranks below `b` and commutes with it, so that `t a` is `s a b`. If that world is new,
//! then `s a` is in the level of `t`, and leads to it by `b`. That step is taken, or left out for an
//! action that ranks higher still, which cannot go on for ever. So `a` may be left out at `t`, and
//! every state is still found at its least depth.
//!
//! Only a plain action that adds nothing to the log is kept as a last action. A world keeps the set
//! of nodes that have one. The highest of them is the *actor*, and of its action more is kept.
//!
//! Under symmetry the ranking must not go by names. So each plain action has a hash for its rank, and
//! a world keeps only the action that led to it. Two actions of one rank leave each other awake.

use bytemuck::{Pod, Zeroable};

use crate::env::{Conflicts, Transition, Trigger};
use crate::model::Renaming;

const SENT_TO: u32 = 8;
const USED: u32 = 16;
const REASONS: u32 = 20;
/// Under symmetry: whether a move is kept as a last action, and where a world has its actor's rank.
const IS_KEPT: u32 = 1 << 19;
const RANK: u32 = 24;

// A *reason* is a fact about a world that may put a move to sleep. Each of the low eight says that
// one node has a last action. The others are about the move's own node.
/// The actor is another node, and sent nothing to this one.
const NOT_SENT: u16 = 1 << 8;
/// The same, and the actor is a higher node.
const NOT_SENT_BY_HIGHER: u16 = 1 << 9;
/// The actor is another node, and took no message or reset from this one.
const NOT_USED: u16 = 1 << 10;
/// True of every world.
const ALWAYS: u16 = 1 << 11;

/// From the lowest bit: the nodes that have a last action, those that the actor sent to, and the
/// node that it took something from, or else itself. All zeros leaves nothing out.
///
/// A move holds the sleep set that it leads to, and above that the reasons that put it to sleep.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct SleepSet(u32);

/// Sets of nodes that follow from the nodes that have a last action.
#[derive(Clone, Copy)]
#[repr(align(4))]
struct Ranks {
    /// All but the actor, if there is one.
    others: u8,
    below_actor: u8,
    /// Those below two last actions. No plain move can conflict with both.
    below_two: u8,
}

static RANKS: [Ranks; 256] = {
    const fn highest(set: u8) -> u8 {
        (0x80u16 >> set.leading_zeros()) as u8
    }
    let mut table = [Ranks {
        others: 0,
        below_actor: 0,
        below_two: 0,
    }; 256];
    let mut last = 1;
    while last < 256 {
        let actor = highest(last as u8);
        table[last].others = !actor;
        table[last].below_actor = actor - 1;
        table[last].below_two = highest(last as u8 ^ actor).saturating_sub(1);
        last += 1;
    }
    table
};

impl SleepSet {
    /// For a move. `resets_taken` has the peers whose pending resets it clears. Under symmetry it has
    /// a `hash`, and its rank takes the place of the nodes that have a last action.
    pub(super) fn of_move(
        node: usize,
        trigger: Trigger,
        transition: &Transition,
        resets_taken: u8,
        hash: Option<u32>,
    ) -> Self {
        let Conflicts {
            always,
            if_sent,
            if_used,
        } = transition.conflicts(node, trigger);
        let (own, lower) = (1u8 << node, (1u8 << node) - 1);
        let reasons = |awake: u8, more: u16| u32::from(u16::from(!awake) | more) << REASONS;
        if !transition.is_plain(node, trigger) {
            let more = match (always, if_sent, if_used) {
                (0, _, 0) => NOT_SENT,
                (0, 0, _) => NOT_USED,
                _ => 0,
            };
            return Self(reasons(own | always | if_sent | if_used, more));
        }
        let (reasons, last) = match hash {
            None => (
                reasons(own | lower | if_sent, NOT_SENT_BY_HIGHER),
                u32::from(own | lower & !if_sent),
            ),
            Some(hash) => (reasons(own | if_sent, NOT_SENT) | (1 + hash % 255), IS_KEPT),
        };
        let used = (if_sent | resets_taken) & !own;
        if transition.change != Default::default() || used.count_ones() > 1 {
            return Self(reasons);
        }
        let used = if used == 0 { own } else { used }.trailing_zeros();
        let sent_to = u32::from(transition.receivers(node));
        Self(last | sent_to << SENT_TO | used << USED | reasons)
    }

    /// Says that a move leaves the world as it was, and so need never be taken.
    pub(super) fn always_sleep(&mut self) {
        self.0 |= u32::from(ALWAYS) << REASONS;
    }

    /// Whether a move is taken from a world that has these [`Self::reasons`] for its node.
    #[inline(always)]
    pub fn is_awake(self, reasons: u16) -> bool {
        (self.0 >> REASONS) as u16 & reasons == 0
    }

    /// The same under symmetry, where the world's actor has a rank.
    #[inline(always)]
    pub fn is_awake_below(self, reasons: u16, rank: u8) -> bool {
        self.is_awake(reasons & ALWAYS) & (self.is_awake(reasons) | (self.0 as u8 >= rank))
    }

    /// Under symmetry, the rank of a world's actor.
    #[inline(always)]
    pub fn rank(self) -> u8 {
        (self.0 >> RANK) as u8
    }

    /// Under symmetry, the sleep set that a node's move leads to, once that world is renamed.
    #[inline(always)]
    pub fn renamed(self, node: u8, renaming: &Renaming) -> Self {
        let (sent_to, used) = (
            renaming.set(self.sent_to()),
            renaming.node((self.0 >> USED & 7) as u8),
        );
        let set = 1 << renaming.node(node)
            | u32::from(sent_to) << SENT_TO
            | u32::from(used) << USED
            | self.0 << RANK;
        Self(set * u32::from(self.0 & IS_KEPT != 0))
    }

    /// What may stay of the sleep set of a node's move, if it is taken from this world.
    #[inline(always)]
    pub fn mask_for(self, node: usize) -> Self {
        Self(self.0 | !0xff | 1 << node)
    }

    /// A move's sleep set in one world; see [`Self::mask_for`].
    #[inline(always)]
    pub fn within(self, mask: Self) -> Self {
        Self(self.0 & mask.0)
    }

    #[inline(always)]
    fn sent_to(self) -> u8 {
        (self.0 >> SENT_TO) as u8
    }

    #[inline(always)]
    fn ranks(self) -> Ranks {
        RANKS[usize::from(self.0 as u8)]
    }

    /// The nodes that may have a plain move that is awake, given those that have any move and those
    /// that have one on a message.
    #[inline(always)]
    pub fn awake_nodes(self, active: u8, receiving: u8) -> u8 {
        let ranks = self.ranks();
        (active & !ranks.below_actor | receiving & self.sent_to()) & !ranks.below_two
    }

    /// The nodes whose plain moves are asleep unless they are on a message.
    #[inline(always)]
    pub fn below_actor(self) -> u8 {
        self.ranks().below_actor
    }

    /// The reasons that this world has for a node.
    #[inline(always)]
    pub fn reasons(self, node: usize) -> u16 {
        let Ranks {
            others,
            below_actor,
            ..
        } = self.ranks();
        // One set of nodes in each byte. The product gathers this node's bit of each.
        let not_used = !(1 << (self.0 >> USED & 7));
        let sets = [
            others & !self.sent_to(),
            below_actor & !self.sent_to(),
            others & not_used,
            0,
        ];
        let gathered = (u32::from_le_bytes(sets) >> node & 0x01_0101).wrapping_mul(0x1_0204) >> 8;
        u16::from(self.0 as u8)
            | gathered as u16 & (NOT_SENT | NOT_SENT_BY_HIGHER | NOT_USED)
            | ALWAYS
    }
}
