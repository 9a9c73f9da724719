//! An *effect* is all that a transition does to one field of a world, given as one id so that its
//! result on each value of that field can be cached.

use bytemuck::{Pod, Zeroable};
use smallvec::SmallVec;

use super::cells::Cell;
use super::world::FIELDS;
use crate::env::{AppendId, BodyId, Change, Cost, Environment, GlobalId, LinkOp, Mark, Op};
use crate::failure::Broken;
use crate::store::{Id, Lists, Records, exhausted};

const FIELD_BITS: u32 = 4;

/// A field and an operation on it. All zeros is no effect. In a move it may also stand for a list
/// of effects, or for the reason why the move is broken.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
pub struct Effect(u32);

impl Effect {
    pub(super) const LIST: usize = FIELDS;
    pub(super) const BROKEN: usize = FIELDS + 1;

    pub(super) fn new(field: usize, operation: u32) -> Self {
        let word = u32::try_from(u64::from(operation) << FIELD_BITS | field as u64);
        Self(word.unwrap_or_else(|_| exhausted()))
    }

    #[inline(always)]
    pub fn is_some(self) -> bool {
        self.0 != 0
    }

    #[inline(always)]
    pub fn is_list(self) -> bool {
        self.field() == Self::LIST
    }

    #[inline(always)]
    pub fn field(self) -> usize {
        (self.0 % (1 << FIELD_BITS)) as usize
    }

    #[inline(always)]
    pub(super) fn operation(self) -> u32 {
        self.0 >> FIELD_BITS
    }
}

/// An operation on one of a cell's inbound links.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct PackedOp {
    src: u16,
    tag: u16,
    body: BodyId,
}

impl PackedOp {
    fn of(&LinkOp { src, op, .. }: &LinkOp) -> Self {
        let (tag, body) = match op {
            Op::Send(body) => (0, body),
            Op::Clear => (1, BodyId::default()),
            Op::Mark(mark) => (2 + mark as u16, BodyId::default()),
        };
        let src = src.into();
        Self { src, tag, body }
    }

    #[inline]
    fn op(self) -> Op {
        match usize::from(self.tag) {
            0 => Op::Send(self.body),
            1 => Op::Clear,
            tag => Op::Mark([Mark::Reset, Mark::Down, Mark::Parted, Mark::Healed][tag - 2]),
        }
    }
}

pub struct EffectTable {
    /// The first operation on a cell, and the list of the others.
    on_cells: Records,
    later_ops: Lists<u32, PackedOp>,
    /// The first is no change.
    changes: Records,
}

impl Default for EffectTable {
    fn default() -> Self {
        let changes = Records::new(3);
        changes.intern(&[0; 3]);
        Self {
            on_cells: Records::new(3),
            later_ops: Lists::default(),
            changes,
        }
    }
}

impl EffectTable {
    pub fn on_global(&self, change: Change) -> Effect {
        if change == Change::default() {
            return Effect::default();
        }
        Effect::new(
            0,
            self.changes.intern(&[
                change.cost.0.into(),
                change.append.number(),
                change.clocks.number(),
            ]),
        )
    }

    /// The effect of those operations that fall on a node's cell.
    pub fn on_cell(&self, env: &Environment, node: u8, ops: &[LinkOp]) -> Effect {
        let ops = ops.iter().filter(|it| it.dst == node).map(PackedOp::of);
        let ops = SmallVec::<[_; 8]>::from_iter(ops);
        let [first, later @ ..] = &ops[..] else {
            return Effect::default();
        };
        let [head, body]: [u32; 2] = bytemuck::cast(*first);
        let words = [head, body, self.later_ops.intern(later)];
        let operation = (self.on_cells).intern_inline(env.bodies.effect_slot(first.body), &words);
        Effect::new(1 + usize::from(node), operation)
    }

    #[inline]
    fn ops(&self, effect: Effect) -> (PackedOp, u32) {
        let words = self.on_cells.get(effect.operation());
        (bytemuck::cast([words[0], words[1]]), words[2])
    }

    /// Starts loading what [`Self::apply_to_cell`] will need.
    #[inline]
    pub fn prefetch(&self, env: &Environment, cell: &Cell, effect: Effect) {
        let (first, _) = self.ops(effect);
        (env.channels).prefetch_send(cell.channels[usize::from(first.src)], first.body);
    }

    #[inline]
    pub fn apply_to_cell(
        &self,
        env: &Environment,
        cell: &mut Cell,
        effect: Effect,
    ) -> Result<(), Broken> {
        let (first, later) = self.ops(effect);
        for packed in [first].iter().chain(self.later_ops.get(later)) {
            let src = usize::from(packed.src);
            match packed.op() {
                Op::Send(body) => {
                    cell.channels[src] = env.channels.with(cell.channels[src], body)?
                }
                Op::Clear => cell.channels[src] = Default::default(),
                Op::Mark(mark) => cell.local = env.locals.with_mark(cell.local, src, mark),
            }
        }
        Ok(())
    }

    pub fn apply_to_global(
        &self,
        env: &Environment,
        global: GlobalId,
        effect: Effect,
    ) -> Result<GlobalId, Broken> {
        let words = self.changes.get(effect.operation());
        let (cost, append) = (Cost(words[0] as u8), AppendId::of(words[1]));
        let clocks = Id::of(words[2]);
        env.globals.after(
            global,
            Change {
                cost,
                append,
                clocks,
            },
            &env.logs,
        )
    }
}
