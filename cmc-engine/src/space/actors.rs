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
        let (env, nodes) = (&self.env, 0..self.env.run.nodes());
        let starts: Result<Vec<_>, _> =
            nodes.clone().map(|node| env.start(stepper, node)).collect();
        let (starts, mut world) = (starts?, World::default());
        let ops = Vec::from_iter(starts.iter().flat_map(|it| it.ops.iter().copied()));
        let mut in_flight = 0;
        world.global = env.globals.initial();
        for (node, start) in nodes.zip(&starts) {
            world.global = env.globals.after(world.global, start.change, &env.logs)?;
            let mut cell = Cell {
                local: start.local,
                channels: Default::default(),
            };
            if let Some(effect) =
                Some(self.effects.on_cell(env, node as u8, &ops)).filter(|it| it.is_some())
            {
                self.effects.apply_to_cell(env, &mut cell, effect)?;
            }
            in_flight += cell
                .channels
                .iter()
                .map(|&it| env.channels.entries(it).len() as u32)
                .sum::<u32>();
            world.cells[node] = self.cells.intern(node, &cell);
        }
        env.channels.check_cap(in_flight)?;
        Ok(world)
    }
}
