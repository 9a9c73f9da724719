//! A *move* is one action of one cell, in the form that the explicit searches read.

use bytemuck::{Pod, Zeroable};

use super::effects::Effect;
use super::sleep_set::SleepSet;
use crate::env::Trigger;
use crate::store::{Id, ids};
use crate::{Action, ActionKind};

const KIND_BITS: u8 = 5;

ids!(MoveId);

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Zeroable)]
pub struct Move {
    /// The bits in which the cell's id changes.
    pub difference: u32,
    pub sleep_set: SleepSet,
    /// What it does to the other fields. A change to the budgets or the log is listed first.
    pub effect: Effect,
    node_and_kind: u8,
    pub operand: u8,
    /// The message's index among the cell's own.
    pub position: u8,
    /// The position of its label in a set of labels.
    pub label: u8,
}

impl Move {
    pub const NO_LABEL: u8 = u8::MAX;

    pub(super) fn new(node: usize, Trigger { kind, operand, .. }: Trigger) -> Self {
        Self {
            node_and_kind: (node as u8) << KIND_BITS | kind as u8,
            operand,
            label: Self::NO_LABEL,
            ..Self::default()
        }
    }

    #[inline(always)]
    pub fn is_broken(&self) -> bool {
        self.effect.field() == Effect::BROKEN
    }

    #[inline(always)]
    pub fn kind(&self) -> ActionKind {
        ActionKind::of(self.node_and_kind % (1 << KIND_BITS)).expect("a move has a kind")
    }

    #[inline(always)]
    pub fn node(&self) -> usize {
        (self.node_and_kind >> KIND_BITS).into()
    }

    /// The action, given how many network entries come before the cell's.
    #[inline(always)]
    pub fn action(&self, entries_before: u32) -> Action {
        let index =
            u32::from(self.kind().has_index()) * (entries_before + u32::from(self.position));
        Action::new(self.kind(), self.node(), self.operand, index)
    }
}

/// Where a cell's moves are. They are in the order in which their actions are listed.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct Span {
    pub start: MoveId,
    pub len: u16,
    /// How many leading moves are on messages.
    pub on_messages: u16,
}

impl Span {
    /// The moves on messages, and the others.
    #[inline(always)]
    pub fn split(self) -> [std::ops::Range<u32>; 2] {
        let start = self.start.number();
        let middle = start + u32::from(self.on_messages);
        [start..middle, middle..start + u32::from(self.len)]
    }
}
