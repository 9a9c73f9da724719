//! A transition as a *program*: a list of instructions on single levels, from the top down.
//!
//! Lists share their tails, so transitions that end alike share their cached results.

use indexmap::IndexMap;
use smallvec::SmallVec;

use super::{Encoding, Level, Numbered, Order, SeenAction, number};
use crate::env::{BodyId, Change, Fate, LinkOp, Op};
use crate::symbolic::meter::Abort;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Program(pub u32);

impl Program {
    pub const NOTHING: Self = Self(0);
}

/// The moves that do the same above their own level: to the global part, and to higher nodes.
/// One program takes all the moves of a class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Class(pub u32);

impl Class {
    /// The moves that do nothing there. Saturation takes these, and they stay in their slice.
    pub const INNER: Self = Self(0);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Instruction {
    /// The node takes any move of a class, and that move's program follows. Or it does nothing,
    /// and leaves that to a later step.
    Act(Class),
    /// An offered message meets its fate: the one with this body, or any.
    Message(Fate, Option<BodyId>),
    /// Any offered message meets its fate, and the program ends. Or that is left to a later step.
    Anywhere(Fate),
    /// An operation on the link from a sender.
    Link(Op, u8),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Step {
    pub level: u8,
    pub instruction: Instruction,
    pub next: Program,
    /// A bit for each node that this step or a later one sends to.
    pub receivers: u8,
}

/// Instructions with their levels. Those of one level are in the order in which they happen.
pub(super) type Listing = SmallVec<[(usize, Instruction); 8]>;

pub(super) struct Programs {
    steps: Numbered<Step>,
    classes: IndexMap<ClassKey, Program, foldhash::fast::FixedState>,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct ClassKey {
    pub change: Change,
    /// The instructions above the level of its node.
    pub above: Listing,
    /// For a model with a history, all that this can see of the action.
    pub seen: Option<SeenAction>,
    /// That level, unless it is the same class at any.
    pub level: Option<usize>,
}

impl Programs {
    pub fn new(order: &Order) -> Self {
        let end = Step {
            level: u8::MAX,
            instruction: Instruction::Act(Class::INNER),
            next: Program::NOTHING,
            receivers: 0,
        };
        let mut programs = Self {
            steps: Numbered::from_iter([end]),
            classes: IndexMap::default(),
        };
        programs.class(order, ClassKey::default());
        programs
    }

    pub fn program(&mut self, order: &Order, mut listing: Listing) -> Program {
        listing.sort_by_key(|&(level, _)| level);
        listing
            .iter()
            .rfold(Program::NOTHING, |next, &(level, instruction)| {
                let receiver = match (instruction, order.levels[level]) {
                    (Instruction::Link(Op::Send(_), _), Level::Channel { dst, .. }) => 1 << dst,
                    _ => 0,
                };
                let (level, receivers) = (
                    level as u8,
                    receiver | self.steps[next.0 as usize].receivers,
                );
                Program(number(
                    &mut self.steps,
                    Step {
                        level,
                        instruction,
                        next,
                        receivers,
                    },
                ))
            })
    }

    pub fn class(&mut self, order: &Order, mut key: ClassKey) -> Class {
        key.level
            .take_if(|_| key.above.is_empty() && key.seen.is_none());
        if let Some(known) = self.classes.get_index_of(&key) {
            return Class(known as u32);
        }
        let class = Class(self.classes.len() as u32);
        let levels = order.nodes.iter().map(|&node| order.of_local[node]);
        let actors = levels.filter(|&it| key.level.is_none_or(|level| level == it));
        let listing = key
            .above
            .clone()
            .into_iter()
            .chain(actors.map(|it| (it, Instruction::Act(class))));
        let program = self.program(order, listing.collect());
        self.classes.insert(key, program);
        class
    }
}

impl Encoding<'_> {
    #[inline]
    pub fn step(&self, program: Program) -> &Step {
        &self.programs.steps[program.0 as usize]
    }

    /// What the moves of a class do to the global part, and the program that takes any of them.
    #[inline]
    pub fn class(&self, class: Class) -> (Change, Program) {
        let (key, program) =
            (self.programs.classes.get_index(class.0 as usize)).expect("it was numbered");
        (key.change, *program)
    }

    /// For a model with a history, the node of a class and what can be seen of its action.
    pub fn seen_of(&self, class: Class) -> Option<(usize, SeenAction)> {
        let (key, _) = self.programs.classes.get_index(class.0 as usize)?;
        Some((
            *self
                .order
                .nodes
                .iter()
                .find(|&&it| Some(self.order.of_local[it]) == key.level)?,
            key.seen?,
        ))
    }

    /// The program by which any one message meets a fate, if there are channels.
    pub fn anywhere(&mut self, fate: Fate) -> Option<Program> {
        let channels = self.order.channels().into_iter();
        let levels = channels.filter_map(|(src, dst)| self.order.of_channel(src, dst));
        let listing = levels
            .map(|level| (level, Instruction::Anywhere(fate)))
            .collect();
        Some(self.programs.program(&self.order, listing)).filter(|&it| it != Program::NOTHING)
    }

    /// The instruction for an operation, unless it is on a channel that never holds anything.
    pub(super) fn place(&self, &LinkOp { src, dst, op }: &LinkOp) -> Option<(usize, Instruction)> {
        let (instruction, src, dst) = (Instruction::Link(op, src), src.into(), dst.into());
        let level = match (op, self.order.of_channel(src, dst)) {
            (Op::Mark(_), _) => self.order.of_local[dst],
            (Op::Send(_), None) => Abort::NewChannel { src, dst }.raise(),
            (Op::Send(_) | Op::Clear, level) => level?,
        };
        Some((level, instruction))
    }
}
