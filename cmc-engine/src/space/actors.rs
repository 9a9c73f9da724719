//! The worlds of nodes in an environment.

use super::cells::{Cell, Cells};
use super::effects::EffectTable;
use super::labels::Labels;
use super::world::World;
use crate::Run;
use crate::env::{Environment, Stepper};
use crate::failure::Broken;
use crate::sandbox::Context;

/// All that gives a [`World`] its meaning. It lasts as long as the search.
pub struct ActorSpace<'a> {
    pub env: Environment<'a>,
    pub cells: Cells,
    pub(super) effects: EffectTable,
    pub(super) labels: Labels,
}

impl<'a> ActorSpace<'a> {
    pub fn new(run: &'a Run, context: Context<'a>) -> Self {
        Self {
            env: Environment::new(run, context),
            cells: Cells::new(run.nodes()),
            effects: EffectTable::default(),
            labels: Labels::default(),
        }
    }

    pub fn initial(&self, stepper: &mut Stepper) -> Result<World, Broken> {
        let mut world = World {
            global: self.env.globals.initial(),
            ..World::default()
        };
        for node in 0..self.env.run.nodes() {
            let (local, channels) = (self.env.initial_local(stepper, node)?, Default::default());
            world.cells[node] = self.cells.intern(node, &Cell { local, channels });
        }
        Ok(world)
    }
}
