//! The worlds of nodes in an environment.

use std::sync::OnceLock;

use super::cells::{Cell, Cells};
use super::effects::EffectTable;
use super::labels::Labels;
use super::world::World;
use super::world_set::WorldSet;
use crate::Run;
use crate::env::{Change, Environment, Stepper};
use crate::failure::{Broken, Failure};
use crate::sandbox::Context;

/// The worlds that lie on a fair cycle which violates a property. A search fails where it meets one.
pub struct Cycles {
    /// Each has no fault left, and is a representative.
    pub worlds: WorldSet,
    /// Stands for any of them, until the cycle has been worked out.
    pub failure: Failure,
}

/// All that gives a [`World`] its meaning. It lasts as long as the search.
pub struct ActorSpace<'a> {
    pub env: Environment<'a>,
    pub cells: Cells,
    pub(super) effects: EffectTable,
    pub(super) labels: Labels,
    /// Once they have been found.
    pub cycles: OnceLock<Cycles>,
}

impl<'a> ActorSpace<'a> {
    pub fn new(run: &'a Run, context: Context<'a>) -> Self {
        Self {
            env: Environment::new(run, context),
            cells: Cells::new(run.nodes()),
            effects: EffectTable::default(),
            labels: Labels::default(),
            cycles: OnceLock::new(),
        }
    }

    /// The same world with no fault left, which is how liveness is judged.
    #[inline]
    pub fn without_faults(&self, world: &World) -> World {
        World {
            global: self.env.globals.without_faults(world.global),
            ..*world
        }
    }

    pub fn initial(&self, stepper: &mut Stepper) -> Result<World, Broken> {
        let (env, nodes) = (&self.env, 0..self.env.run.nodes());
        let starts: Result<Vec<_>, _> =
            nodes.clone().map(|node| env.start(stepper, node)).collect();
        let (starts, mut world) = (starts?, World::default());
        let ops = Vec::from_iter(starts.iter().flat_map(|it| it.ops.iter().copied()));
        let mut in_flight = 0;
        // All nodes start at one moment.
        let clocks = &env.globals.clocks.ops;
        let clocks = clocks.intern(&Vec::from_iter(
            starts
                .iter()
                .flat_map(|it| clocks.get(it.change.clocks))
                .copied(),
        ));
        let (first, change) = (env.globals.initial(env.first_log()), Change::default());
        world.global = env
            .globals
            .after(first, Change { clocks, ..change }, &env.logs)?;
        for (node, start) in nodes.zip(&starts) {
            world.global = env.globals.after(
                world.global,
                Change {
                    append: start.change.append,
                    ..change
                },
                &env.logs,
            )?;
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
