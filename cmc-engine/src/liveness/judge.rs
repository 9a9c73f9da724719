//! Builds the graph of the worlds that miss what a property asks for.

use hashbrown::HashMap;

use super::duties::{Pace, duty_of};
use super::graph::{Edge, Fair, Graph};
use crate::PropertyKind;
use crate::check::Viewer;
use crate::env::GlobalId;
use crate::explore::{BoxedExplorer, explorer};
use crate::failure::Failure;
use crate::model::Property;
use crate::space::{ActorSpace, Space, World, WorldSet};

/// What some world of each fair cycle must satisfy.
#[derive(Clone, Copy)]
pub enum Aim<'a> {
    /// All eventually properties.
    Goal,
    /// A quiescent property, unless the world is quiescent and so has been judged by itself.
    Rest(&'a Property),
}

type Filter<'f> = &'f dyn Fn(&World) -> bool;
type Found<'f, 'a> =
    &'f mut dyn FnMut(&mut Judge<'a>, Aim<'a>, &Graph, &Fair) -> Result<(), Failure>;

pub struct Judge<'a> {
    pub space: &'a ActorSpace<'a>,
    pub explorer: BoxedExplorer<'a>,
    viewer: Viewer<'a>,
    stages: HashMap<GlobalId, GlobalId>,
}

impl<'a> Judge<'a> {
    pub fn new(space: &'a Space<'a>, actors: &'a ActorSpace<'a>) -> Self {
        Self {
            space: actors,
            explorer: explorer(space),
            viewer: Viewer::new(&actors.env),
            stages: HashMap::new(),
        }
    }

    pub fn stage(&mut self, world: &World) -> GlobalId {
        let env = &self.space.env;
        *self
            .stages
            .entry(world.global)
            .or_insert_with(|| env.globals.stage(world.global, &env.logs))
    }

    /// Tells `found` of the fair cycles that miss each aim in turn. They are those that can be reached
    /// from the seeds, through worlds that `admits`, with waiting timers tried where they `may_fire`.
    pub fn each_aim(
        &mut self,
        seeds: &WorldSet,
        admits: Filter,
        may_fire: Filter,
        found: Found<'_, 'a>,
    ) -> Result<(), Failure> {
        let run = self.space.env.run;
        if run.checks(PropertyKind::Eventually) {
            let graph = self.graph(seeds, may_fire, |it, world| {
                Ok(admits(world) && !it.explorer.meets_goal(world)?)
            })?;
            found(self, Aim::Goal, &graph, &graph.fair(self.space, |_| true))?;
        }
        if run.checks(PropertyKind::Quiescent) {
            let graph = self.graph(seeds, may_fire, |it, world| {
                Ok(admits(world) && !it.explorer.is_quiescent(world)?)
            })?;
            // A quiescent property may take for granted much that is false of other worlds.
            let restless = graph.fair(self.space, |_| true);
            for property in run.properties_of(PropertyKind::Quiescent) {
                let mut is_false = vec![false; graph.worlds.len()];
                for world in restless.worlds() {
                    is_false[world] = !self.holds(property, &graph.worlds.get(world))?;
                }
                if is_false.contains(&true) {
                    found(
                        self,
                        Aim::Rest(property),
                        &graph,
                        &graph.fair(self.space, |it| is_false[it]),
                    )?;
                }
            }
        }
        Ok(())
    }

    fn graph(
        &mut self,
        seeds: &WorldSet,
        may_fire: Filter,
        has: impl Fn(&mut Self, &World) -> Result<bool, Failure>,
    ) -> Result<Graph, Failure> {
        let (ends, edges, is_busy) = Default::default();
        let mut graph = Graph {
            worlds: WorldSet::new(self.space.env.run.nodes()),
            ends,
            edges,
            is_busy,
        };
        for seed in seeds.iter() {
            if has(self, &seed)? {
                graph.worlds.insert(&seed);
            }
        }
        let mut choices = Vec::new();
        while graph.ends.len() < graph.worlds.len() {
            self.space.env.context.enforce_limits();
            let (world, mut is_busy) = (graph.worlds.get(graph.ends.len()), false);
            choices.clear();
            self.explorer.list(&world, &mut choices)?;
            for (position, &choice) in (0..).zip(&choices) {
                let duty = duty_of(self.space, &world, choice.action);
                let Some((duty, pace)) =
                    duty.filter(|it| it.1 != Pace::Waiting || may_fire(&world))
                else {
                    continue;
                };
                is_busy |= pace == Pace::Work;
                let after = self.explorer.apply(&world, choice)?;
                if (after.global == world.global || self.stage(&after) == self.stage(&world))
                    && has(self, &after)?
                {
                    let to = graph.worlds.insert(&after).0 as u32;
                    graph.edges.push(Edge {
                        to,
                        duty,
                        pace,
                        choice: position,
                    });
                }
            }
            graph.ends.push(graph.edges.len());
            graph.is_busy.push(is_busy);
        }
        Ok(graph)
    }

    fn holds(&mut self, property: &'a Property, world: &World) -> Result<bool, Failure> {
        let view = self.explorer.view(world);
        (self.viewer).require_alike(&view, std::slice::from_ref(property))?;
        self.viewer.show(&view, false).holds(property)
    }

    /// The failure of some worlds that all miss an aim. It names the property that is false in most.
    pub fn failure(&mut self, aim: Aim<'a>, worlds: &[World]) -> Result<Failure, Failure> {
        let properties = match aim {
            Aim::Goal => self.space.env.run.properties_of(PropertyKind::Eventually),
            Aim::Rest(property) => std::slice::from_ref(property),
        };
        let mut worst = (
            0,
            Failure::engine("a property gave two answers for one world".to_owned()),
        );
        for property in properties {
            let (mut count, mut failure) = (0, None);
            for world in worlds {
                if !self.holds(property, world)? {
                    count += 1;
                    failure.get_or_insert_with(|| self.viewer.checker.failure_of(property));
                }
            }
            worst = failure
                .filter(|_| count > worst.0)
                .map_or(worst, |failure| (count, failure));
        }
        Ok(worst.1)
    }
}
