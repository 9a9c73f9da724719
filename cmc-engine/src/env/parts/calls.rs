//! A call into the core and its outputs, as ids.

use bytemuck::{Pod, Zeroable};

use super::bodies::BodyId;
use crate::model::Swap;
use crate::sandbox::{CHOICE, Call};
use crate::store::{Id, ids};

ids!(StateId, OutputsId);

/// A call into the core.
#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
pub struct Input {
    /// The node in the low half, and the sender in the high one.
    nodes: u8,
    /// As in [`Call`].
    pub kind: u8,
    /// See [`crate::Action::outcome`].
    pub outcome: u8,
    pub arg: u8,
    pub state: StateId,
    /// The body's number plus one, or 0 if there is none.
    body: u32,
}

impl Input {
    /// One whose node and state are still to be filled in.
    pub fn new(kind: u32, src: u8, arg: u8, body: Option<BodyId>) -> Self {
        Self {
            kind: kind as u8,
            nodes: src << 4,
            arg,
            body: body.map_or(0, |body| body.number() + 1),
            ..Self::default()
        }
    }

    /// The call of `init`.
    pub fn initial(node: usize) -> Self {
        Self::new(Call::INIT.into(), 0, 0, None).at(node, StateId::default())
    }

    pub fn at(self, node: usize, state: StateId) -> Self {
        let nodes = self.src() << 4 | node as u8;
        Self {
            nodes,
            state,
            ..self
        }
    }

    pub fn with_outcome(self, outcome: u8) -> Self {
        Self { outcome, ..self }
    }

    pub fn node(self) -> usize {
        (self.nodes & 0xf).into()
    }

    /// The node that has the state afterwards.
    pub fn node_after(self) -> usize {
        match self.kind {
            Call::PERMUTE => Swap::to([self.src(), self.arg])[self.node()].into(),
            _ => self.node(),
        }
    }

    pub fn src(self) -> u8 {
        self.nodes >> 4
    }

    pub fn body(self) -> Option<BodyId> {
        self.body.checked_sub(1).map(BodyId::of)
    }

    pub fn call(self) -> Call {
        Call {
            src: self.src(),
            has_body: self.body().is_some().into(),
            arg: self.arg.into(),
            ..Call::new(self.node(), self.kind)
        }
    }
}

/// A `CmcOutput`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Emitted {
    pub kind: u16,
    pub dst: u16,
    /// Of a timer or a waiter.
    pub arg: u32,
    /// Of a message, a record or a reply, or the four bytes of a duration that is not 0.
    pub body: BodyId,
}

/// The answers to `cmc_choose` that come after those among some outputs, if any do.
pub fn next_answers(outputs: &[Emitted]) -> Option<u64> {
    let choices = &outputs[..outputs
        .iter()
        .take_while(|it| it.kind as u8 == CHOICE)
        .count()];
    let last = choices
        .iter()
        .rposition(|it| u32::from(it.dst) + 1 < it.arg)?;
    let kept = choices[..=last]
        .iter()
        .rfold(0, |answers, it| answers << 8 | u64::from(it.dst));
    Some(kept + (1 << (8 * last)))
}

/// Puts sends in the order of their receivers, which no node can tell from any other. A loop over a
/// hash table or over the peers then has the same outputs, however those are laid out or named.
pub fn order_sends(outputs: &mut [Emitted]) {
    for together in outputs.split_mut(|it| u32::from(it.kind) == cmc_sys::CMC_OUT_PERSIST_SYNC) {
        together.sort_by_key(|it| (u32::from(it.kind) == cmc_sys::CMC_OUT_SEND).then_some(it.dst));
    }
}
