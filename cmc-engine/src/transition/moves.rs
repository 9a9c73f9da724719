//! What a cell can do, as the searches read it.

use bytemuck::{Pod, Zeroable};

use super::{Effect, Hint, Trigger};
use crate::run::MAX_NODES;
use crate::{Action, ActionKind};

/// Moves that are enabled together. Each group is worked out only once a world allows it, so
/// that the core never runs on a crash that no budget pays for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    /// All that is not a fault: deliveries first, then the node's own actions.
    Work,
    Drop,
    Dup,
    Crash,
}

impl Group {
    pub const ALL: [Self; 4] = [Self::Work, Self::Drop, Self::Dup, Self::Crash];

    /// `left` is what is left of each budget, by group.
    #[inline(always)]
    pub fn is_allowed(self, left: [u8; 4]) -> bool {
        self == Self::Work || left[self as usize] != 0
    }

    pub(super) fn of(kind: ActionKind) -> Self {
        match kind {
            ActionKind::Drop => Self::Drop,
            ActionKind::Dup => Self::Dup,
            ActionKind::Crash => Self::Crash,
            _ => Self::Work,
        }
    }
}

/// One action of a cell, and all that it does.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Zeroable)]
pub struct Move {
    /// The bits in which the cell's number changes.
    pub difference: u32,
    /// For the world afterwards, with [`Self::senders`] in the byte that a hint does not use.
    pub hint: Hint,
    /// In a list, that on the shared part comes first.
    pub effect: Effect,
    /// The node above the four bits of the kind.
    node_and_kind: u8,
    pub operand: u8,
    /// The message's index among the cell's own.
    pub position: u8,
    /// See [`super::edges`].
    pub edge: u8,
}

impl Move {
    /// The edge of a move that has no place in a set of edges.
    pub const NO_EDGE: u8 = u8::MAX;

    pub(super) fn new(node: usize, Trigger { kind, operand, .. }: Trigger) -> Self {
        Self {
            node_and_kind: (node as u8) << 4 | kind as u8,
            operand,
            edge: Self::NO_EDGE,
            ..Self::default()
        }
    }

    /// The bit of the sender whose message it is on, all bits if it is on none, or no bit if it
    /// leaves the world as it was.
    #[inline(always)]
    pub fn senders(&self) -> u8 {
        self.hint.spare()
    }

    /// Says that it changes the world.
    pub(super) fn set_senders(&mut self) {
        let is_on_message = self.kind().has_index();
        self.hint
            .set_spare(if is_on_message { 1 << self.operand } else { !0 });
    }

    #[inline(always)]
    pub fn is_broken(&self) -> bool {
        self.effect.is_broken()
    }

    #[inline(always)]
    pub fn is(&self, kind: ActionKind) -> bool {
        self.node_and_kind % 16 == kind as u8
    }

    #[inline(always)]
    pub fn kind(&self) -> ActionKind {
        ActionKind::ALL[usize::from(self.node_and_kind % 16) - 1]
    }

    #[inline(always)]
    pub fn node(&self) -> usize {
        usize::from(self.node_and_kind >> 4) % MAX_NODES
    }

    /// The action, given how many network entries come before the cell's.
    #[inline(always)]
    pub fn action(&self, entries_before: u32) -> Action {
        let kind = self.kind();
        let index = if kind.has_index() {
            entries_before + u32::from(self.position)
        } else {
            0
        };
        Action::new(kind, self.node(), self.operand, index)
    }
}

/// Where a group's moves are.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct Span {
    pub start: u32,
    pub len: u16,
    /// How many leading moves are deliveries.
    pub deliveries: u16,
}

impl Span {
    /// Each move's number, for [`super::Memo::move_at`].
    #[inline(always)]
    pub fn numbers(self) -> std::ops::Range<u32> {
        self.start..self.start + u32::from(self.len)
    }
}
