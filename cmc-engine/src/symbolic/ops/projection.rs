//! From worlds to what properties can see of them.
//!
//! An image has a level for each node, with its face, and then the floor. For an action, the
//! acting node has a label in place of its face, and the floor has the network index.

use super::Sets;
use super::relation::{Arcs, HIDDEN, Relation};
use crate::ActionKind;
use crate::symbolic::diagram::{Edge, Key, Operation, Set};
use crate::symbolic::model::{EMPTY_CHANNEL, Label, Left, Level, Move, POISONED_LOCAL};
use crate::transition::Group;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Question {
    /// The views of all worlds.
    Views,
    /// The views of the worlds in which nothing but a crash or an idle timer can happen.
    QuiescentViews,
    /// A node's actions that need no message.
    OwnActions(u8),
    /// The actions on the messages of one channel.
    MessageActions { src: u8, dst: u8 },
}

impl Question {
    /// The node whose level holds labels.
    pub fn actor(self) -> Option<usize> {
        match self {
            Self::Views | Self::QuiescentViews => None,
            Self::OwnActions(node) | Self::MessageActions { dst: node, .. } => Some(node.into()),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Projection {
    question: Question,
    /// A bit for each group of faults that is allowed, until the actor's level is passed.
    faults: u8,
    /// The network entries so far that come before the message.
    index: u8,
    /// Between the receiver and the channel: the message acted on, and whether it is repeated.
    message: u32,
    repeats: bool,
}

impl Projection {
    pub fn new(question: Question, left: Left) -> Self {
        let matter = match question {
            Question::Views | Question::QuiescentViews => 0,
            Question::OwnActions(_) => 1 << Group::Crash as u8,
            Question::MessageActions { .. } => 1 << Group::Drop as u8 | 1 << Group::Dup as u8,
        };
        Self {
            question,
            faults: left.bits() & matter,
            index: 0,
            message: 0,
            repeats: false,
        }
    }

    fn allows(self, group: Group) -> bool {
        self.faults & 1 << group as u8 != 0
    }

    fn at_actor(self, sets: &mut Sets, node: usize, edge: Edge, arcs: &mut Arcs<Self>) {
        let face = sets.learnt.face(node, edge.value);
        let passed = Self { faults: 0, ..self };
        let mut add = |sets: &mut Sets, step: Move, below: Self| {
            if step.to != POISONED_LOCAL {
                let label = Label {
                    faces: [face, sets.learnt.face(node, step.to)],
                    kind: step.kind,
                    operand: step.operand,
                    append: step.append,
                };
                arcs.push((sets.learnt.label_number(label), Some(below)));
            }
        };
        let Question::MessageActions { src, .. } = self.question else {
            let crashes = match self.allows(Group::Crash) {
                true => sets.learnt.crashes(node, edge.value),
                false => 0..0,
            };
            // Below the actor this is a plain view, whose results are cached already.
            let question = Question::Views;
            for number in sets.learnt.triggers(node, edge.value).chain(crashes) {
                let step = sets.learnt.move_at(number);
                add(sets, step, Self { question, ..passed });
            }
            return;
        };
        let offers = sets.offers(node, sets.learnt.order.of_local[node] + 1, edge.rest.node);
        for place in sets.forest.visit(offers.node) {
            let message = sets.forest.edge(place).value;
            if sets.learnt.message(node, message).src == usize::from(src)
                && let Some(step) = sets.learnt.delivery(node, edge.value, message)
            {
                let below = Self { message, ..passed };
                let fault = |kind| Move {
                    kind,
                    to: edge.value,
                    append: 0,
                    ..step
                };
                add(sets, step, below);
                if self.allows(Group::Drop) {
                    add(sets, fault(ActionKind::Drop), below);
                }
                if self.allows(Group::Dup) {
                    let repeats = true;
                    add(sets, fault(ActionKind::Dup), Self { repeats, ..below });
                }
            }
        }
    }

    /// The projection below a channel, unless the channel rules the world out.
    fn past_channel(mut self, sets: &mut Sets, ends: (usize, usize), value: u32) -> Option<Self> {
        let before = match self.question {
            Question::QuiescentViews if value != EMPTY_CHANNEL => return None,
            Question::MessageActions { src, dst } if ends == (dst.into(), src.into()) => {
                let packet = sets.learnt.message(ends.0, self.message).packet;
                let position = sets.learnt.offers(value).iter().position(|offer| {
                    offer.packet == packet && (offer.has_room_for_copy || !self.repeats)
                });
                (self.message, self.repeats) = (0, false);
                position? as u32
            }
            Question::MessageActions { src, dst } if ends < (dst.into(), src.into()) => {
                sets.learnt.entries(value)
            }
            _ => 0,
        };
        // A larger index is past any cap, which is a failure in itself.
        self.index = u8::try_from(u32::from(self.index) + before).ok()?;
        Some(self)
    }
}

impl Relation for Projection {
    const OPERATION: Operation = Operation::Projection;

    fn detail(self) -> u64 {
        let question = match self.question {
            Question::Views => 0,
            Question::QuiescentViews => 1,
            Question::OwnActions(node) => 8 + node,
            Question::MessageActions { src, dst } => 64 + src * 8 + dst,
        };
        let flags = self.faults << 1 | u8::from(self.repeats);
        let low = u32::from_le_bytes([question, flags, self.index, 0]);
        u64::from(self.message) << 24 | u64::from(low)
    }

    /// Images are much smaller than the sets they come from, so the index is added to the image.
    fn shortcut(self, sets: &mut Sets, level: usize, node: u32) -> Option<Set> {
        (self.index != 0).then(|| {
            let from_zero = sets.image(Self { index: 0, ..self }, level, Set::of(node));
            sets.image(AddToIndex(self.index), level, from_zero)
        })
    }

    #[inline]
    fn arcs(self, sets: &mut Sets, level: usize, edge: Edge, arcs: &mut Arcs<Self>) {
        match sets.learnt.order.levels[level] {
            Level::Local(_) if edge.value == POISONED_LOCAL => {}
            Level::Local(node) if self.question.actor() == Some(node) => {
                self.at_actor(sets, node, edge, arcs);
            }
            Level::Local(node) => {
                if self.question != Question::QuiescentViews
                    || sets.learnt.is_idle(node, edge.value)
                {
                    arcs.push((sets.learnt.face(node, edge.value), Some(self)));
                }
            }
            Level::Channel { src, dst } => {
                let below = self.past_channel(sets, (dst, src), edge.value);
                arcs.extend(below.map(|below| (HIDDEN, Some(below))));
            }
            Level::Floor => arcs.push((self.index.into(), None)),
        }
    }
}

/// Changes the floor of an image.
#[derive(Clone, Copy)]
struct AddToIndex(u8);

impl Relation for AddToIndex {
    const OPERATION: Operation = Operation::AddToIndex;

    fn detail(self) -> u64 {
        self.0.into()
    }

    fn arcs(self, _: &mut Sets, _: usize, edge: Edge, arcs: &mut Arcs<Self>) {
        if edge.rest.node != Set::END.node {
            arcs.push((edge.value, Some(self)));
        } else if let Ok(index) = u8::try_from(edge.value + u32::from(self.0)) {
            arcs.push((index.into(), None));
        }
    }
}

/// Keeps the worlds that are poisoned, or have more entries in the network than this.
#[derive(Clone, Copy)]
struct Overload(Option<u32>);

impl Relation for Overload {
    const OPERATION: Operation = Operation::Overload;

    fn detail(self) -> u64 {
        self.0.unwrap_or(0).into()
    }

    fn is_identity(self) -> bool {
        self.0.is_none()
    }

    fn arcs(self, sets: &mut Sets, level: usize, edge: Edge, arcs: &mut Arcs<Self>) {
        let load = sets.learnt.load(level, edge.value);
        let room = self.0.and_then(|room| room.checked_sub(load));
        if room.is_none_or(|room| sets.heaviest_load(level + 1, edge.rest.node) > room) {
            arcs.push((edge.value, Some(Self(room))));
        }
    }
}

impl Sets<'_> {
    /// The most entries that the network has in any tuple.
    pub fn heaviest_load(&mut self, level: usize, node: u32) -> u32 {
        let key = Key::new(Operation::HeaviestLoad, 0, node, 0);
        let known = self.forest.recall(key).unwrap_or_else(|| {
            let loads = self.forest.visit(node).map(|place| {
                let edge = self.forest.edge(place);
                self.learnt.load(level, edge.value) + self.heaviest_load(level + 1, edge.rest.node)
            });
            let most = loads.max().unwrap_or(0);
            self.forest.remember(key, Set::END.plus(most))
        });
        known.weight
    }

    /// The worlds that only a broken rule leads to.
    pub fn overloaded(&mut self, set: Set) -> Set {
        let cap = self.learnt.rules.run.budgets().net_cap;
        self.image(Overload(Some(cap.into())), 0, set)
    }
}
