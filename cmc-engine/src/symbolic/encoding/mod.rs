//! The environment's values as the numbers on the edges of diagrams, and its transitions as
//! operations on those.
//!
//! Everything is numbered again, in the order in which this search meets it. So the diagrams, and
//! the work done on them, do not depend on the ids that other searches have had the tables give out.
//!
//! A step that breaks an engine rule leads to a *poisoned* value, from which nothing follows.
//! That makes a broken rule a world like any other, with a distance and a way there.

mod channels;
mod globals;
mod locals;
mod order;
mod program;

use std::rc::Rc;

pub use channels::{EMPTY_CHANNEL, Message};
pub use globals::Slice;
pub use locals::{EncodedMove, POISONED_LOCAL};
pub use order::{Level, Order, Traffic};
pub use program::{Class, Instruction, Program};

use super::meter::Meter;
use crate::ActionKind;
use crate::env::{AppendId, Environment, Stepper};
use crate::failure::Broken;
use crate::space::{ActorSpace, Cell, World};
use channels::Channels;
use globals::Globals;
use locals::Locals;
use program::Programs;

type Numbered<T> = indexmap::IndexSet<T, foldhash::fast::FixedState>;

fn number<T: std::hash::Hash + Eq>(values: &mut Numbered<T>, value: T) -> u32 {
    values.insert_full(value).0 as u32
}

/// An action of one node as an action property sees it, but for the network index.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SeenAction {
    /// The node's visible state before and after.
    pub visible: [u32; 2],
    pub kind: ActionKind,
    pub operand: u8,
    pub append: AppendId,
}

pub struct Encoding<'a> {
    space: &'a ActorSpace<'a>,
    pub env: &'a Environment<'a>,
    pub order: Order,
    /// The first rule that was seen to break.
    pub broken: Option<Broken>,
    stepper: Stepper<'a>,
    meter: Rc<Meter<'a>>,
    locals: Vec<Locals>,
    moves: Vec<EncodedMove>,
    channels: Channels,
    programs: Programs,
    globals: Globals,
    seen_actions: Numbered<SeenAction>,
}

impl<'a> Encoding<'a> {
    pub fn new(space: &'a ActorSpace<'a>, order: Order, meter: Rc<Meter<'a>>) -> Self {
        Self {
            space,
            env: &space.env,
            broken: None,
            stepper: space.env.steps.stepper(),
            meter,
            locals: order.nodes.iter().map(|_| Locals::default()).collect(),
            programs: Programs::new(&order),
            order,
            moves: Vec::new(),
            channels: Channels::default(),
            globals: Globals::default(),
            seen_actions: Numbered::default(),
        }
    }

    /// A world's slice, and its value at each level.
    pub fn encode(&mut self, world: &World) -> (Slice, Vec<u32>) {
        let cell = |node: usize| self.space.cells.get(node, world.cells[node]);
        let cells = Vec::from_iter((0..self.order.nodes.len()).map(cell));
        let values = (0..self.order.levels.len()).map(|level| match self.order.levels[level] {
            Level::Local(node) => self.local_number(node, cells[node].local),
            Level::Channel { src, dst } => self.channel_number(Ok(cells[dst].channels[src])),
            Level::Floor => 0,
        });
        let values = values.collect();
        (self.slice_of(world.global), values)
    }

    /// The inverse of [`Self::encode`], unless something is poisoned.
    pub fn decode(&self, slice: Slice, values: &[u32]) -> Option<World> {
        let mut world = World {
            global: self.global_of(slice)?,
            ..World::default()
        };
        for &dst in &self.order.nodes {
            let mut cell = Cell {
                local: self.local(dst, values[self.order.of_local[dst]])?,
                channels: Default::default(),
            };
            for &src in &self.order.nodes {
                cell.channels[src] = self.channel(
                    self.order
                        .of_channel(src, dst)
                        .map_or(EMPTY_CHANNEL, |it| values[it]),
                )?;
            }
            world.cells[dst] = self.space.cells.intern(dst, &cell);
        }
        Some(world)
    }

    pub fn seen_number(&mut self, seen: SeenAction) -> u32 {
        number(&mut self.seen_actions, seen)
    }

    pub fn seen(&self, number: u32) -> SeenAction {
        self.seen_actions[number as usize]
    }

    /// What a value adds to the entries in the network. A poisoned one is past any cap.
    #[inline]
    pub fn load(&self, level: usize, value: u32) -> u32 {
        match self.order.levels[level] {
            Level::Local(_) if value == POISONED_LOCAL => channels::POISONED_LOAD,
            Level::Channel { .. } => self.entries(value),
            _ => 0,
        }
    }
}
