//! From worlds to what properties can see of them.
//!
//! An image has a level for each node, with its visible state, and then the floor. For an action,
//! the acting node has a [`SeenAction`] instead, and the floor has the network index.

use super::Sets;
use super::relation::{Arcs, HIDDEN, Relation};
use crate::env::Mode;
use crate::symbolic::diagram::{Edge, Key, Operation, Set};
use crate::symbolic::encoding::{EMPTY_CHANNEL, EncodedMove, Level, POISONED_LOCAL, SeenAction};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Observation {
    /// The views of all worlds.
    Views,
    /// The views of the worlds that are quiescent.
    QuiescentViews,
    /// The views of the worlds in which nothing more can happen.
    StoppedViews,
    /// A node's actions that need no message.
    OwnActions(u8),
    /// The actions on the messages of one channel.
    MessageActions { src: u8, dst: u8 },
}

impl Observation {
    /// The node whose level holds a [`SeenAction`].
    pub fn actor(self) -> Option<usize> {
        match self {
            Self::Views | Self::QuiescentViews | Self::StoppedViews => None,
            Self::OwnActions(node) | Self::MessageActions { dst: node, .. } => Some(node.into()),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Projection {
    observation: Observation,
    /// Down to the actor's level, the number of the set of allowed costs that matter. Then 0.
    mode: u32,
    /// From there down to the channel, the message acted on.
    message: u32,
    /// The network entries so far that come before the message.
    index: u8,
}

impl Projection {
    pub fn new(sets: &mut Sets, observation: Observation, mode: Mode) -> Self {
        let on_messages = sets.encoding.env.message_rules.iter().map(|rule| rule.cost);
        let mode = match observation {
            Observation::OwnActions(_) => sets.encoding.mode_number(mode),
            Observation::MessageActions { .. } => sets
                .encoding
                .mode_number(on_messages.filter(|&it| mode.allows(it)).collect()),
            _ => 0,
        };
        Self {
            observation,
            mode,
            message: 0,
            index: 0,
        }
    }

    fn at_actor(self, sets: &mut Sets, node: usize, edge: Edge, arcs: &mut Arcs<Self>) {
        let (visible, mode) = (sets.encoding.visible(node, edge.value), 0);
        let allowed = sets.encoding.mode(self.mode);
        let mut add = |sets: &mut Sets, step: EncodedMove, below: Self| {
            if step.to != POISONED_LOCAL {
                let seen = SeenAction {
                    visible: [visible, sets.encoding.visible(node, step.to)],
                    kind: step.kind,
                    operand: step.operand,
                    append: sets.encoding.class(step.class).0.append,
                };
                arcs.push((sets.encoding.seen_number(seen), Some(below)));
            }
        };
        let Observation::MessageActions { src, .. } = self.observation else {
            // Below the actor this is a plain view, whose results are cached already.
            let observation = Observation::Views;
            for cost in allowed.costs() {
                for number in sets.encoding.own_moves(node, edge.value, cost) {
                    add(
                        sets,
                        sets.encoding.move_at(number),
                        Self {
                            observation,
                            mode,
                            ..self
                        },
                    );
                }
            }
            return;
        };
        let offers = sets.offers(node, sets.encoding.order.of_local[node] + 1, edge.rest.node);
        for place in sets.forest.visit(offers.node) {
            let message = sets.forest.edge(place).value;
            for &rule in &sets.encoding.env.message_rules {
                if allowed.allows(rule.cost) && sets.encoding.message(node, message).src == src {
                    for number in sets.encoding.on_message(node, edge.value, message, rule) {
                        add(
                            sets,
                            sets.encoding.move_at(number),
                            Self {
                                mode,
                                message,
                                ..self
                            },
                        );
                    }
                }
            }
        }
    }

    /// The projection below a channel, unless the channel rules the world out.
    fn past_channel(mut self, sets: &mut Sets, ends: (usize, usize), value: u32) -> Option<Self> {
        let before = match self.observation {
            Observation::QuiescentViews | Observation::StoppedViews if value != EMPTY_CHANNEL => {
                return None;
            }
            Observation::MessageActions { src, dst } if ends == (dst.into(), src.into()) => {
                let message = sets
                    .encoding
                    .message(ends.0, std::mem::take(&mut self.message));
                let mut offers = sets.encoding.offers(value).iter();
                offers.position(|it| (it.body, it.is_full) == (message.body, message.is_full))?
                    as u32
            }
            Observation::MessageActions { src, dst } if ends < (dst.into(), src.into()) => {
                sets.encoding.entries(value)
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
        let observation = match self.observation {
            Observation::Views => 0,
            Observation::QuiescentViews => 1,
            Observation::StoppedViews => 2,
            Observation::OwnActions(node) => 8 + node,
            Observation::MessageActions { src, dst } => 64 + src * 8 + dst,
        };
        // A mode is never 0 above the actor, and there is no message until it is.
        let low = u32::from_le_bytes([observation, (self.mode != 0).into(), self.index, 0]);
        u64::from(self.mode | self.message) << 24 | u64::from(low)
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
        match sets.encoding.order.levels[level] {
            Level::Local(_) if edge.value == POISONED_LOCAL => {}
            Level::Local(node) if self.observation.actor() == Some(node) => {
                self.at_actor(sets, node, edge, arcs);
            }
            Level::Local(node) => {
                let encoding = &mut sets.encoding;
                let is_seen = match self.observation {
                    Observation::QuiescentViews => encoding.is_idle(node, edge.value),
                    Observation::StoppedViews => (encoding.local(node, edge.value))
                        .is_some_and(|it| encoding.env.has_stopped(node, it)),
                    _ => true,
                };
                if is_seen {
                    arcs.push((sets.encoding.visible(node, edge.value), Some(self)));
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
        let load = sets.encoding.load(level, edge.value);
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
                self.encoding.load(level, edge.value)
                    + self.heaviest_load(level + 1, edge.rest.node)
            });
            let most = loads.max().unwrap_or(0);
            self.forest.remember(key, Set::END.plus(most))
        });
        known.weight
    }

    /// The worlds that only a broken rule leads to.
    pub fn overloaded(&mut self, set: Set) -> Set {
        let cap = self.encoding.env.run.budgets().net_cap;
        self.image(Overload(Some(cap.into())), 0, set)
    }
}
