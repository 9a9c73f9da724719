//! Some worlds with the actions between them, and the fair cycles among those.

use std::collections::VecDeque;

use hashbrown::HashMap;

use super::components::components;
use super::duties::{Duty, Owed, Pace};
use crate::space::{ActorSpace, WorldSet};

#[derive(Clone, Copy)]
pub struct Edge {
    pub to: u32,
    pub duty: Duty,
    pub pace: Pace,
    /// Its position among the enabled actions.
    pub choice: u16,
}

pub struct Graph {
    pub worlds: WorldSet,
    /// For each world, where its edges end.
    pub ends: Vec<usize>,
    pub edges: Vec<Edge>,
    /// For each world, whether work is under way.
    pub is_busy: Vec<bool>,
}

/// The worlds that are on fair cycles.
pub struct Fair {
    /// For each of those, a number for its strongly connected component.
    components: Vec<Option<u32>>,
    /// For each world, whether a timer that waits for work may fire.
    may_fire: Vec<bool>,
}

impl Fair {
    pub fn has(&self, world: usize) -> bool {
        self.components[world].is_some()
    }

    pub fn worlds(&self) -> impl Iterator<Item = usize> {
        (0..self.components.len()).filter(|&it| self.has(it))
    }

    /// Whether an edge is on some fair cycle.
    pub fn has_edge(&self, from: usize, edge: &Edge) -> bool {
        self.has(from)
            && self.components[from] == self.components[edge.to as usize]
            && (edge.pace != Pace::Waiting || self.may_fire[from])
    }
}

impl Graph {
    pub fn edges_of(&self, world: usize) -> &[Edge] {
        &self.edges[world.checked_sub(1).map_or(0, |it| self.ends[it])..self.ends[world]]
    }

    /// The fair cycles through the worlds that are allowed. A timer waits for the work under way
    /// unless that can go on for ever, fairly.
    pub fn fair(&self, space: &ActorSpace, is_allowed: impl Fn(usize) -> bool) -> Fair {
        let is_work = |from, edge: &Edge| {
            is_allowed(from) && self.is_busy[from] && edge.pace != Pace::Waiting
        };
        let endless = match self.edges.iter().any(|it| it.pace == Pace::Waiting) {
            true => self.fair_components(space, is_work, |pace| pace != Pace::Waiting),
            false => vec![None; self.ends.len()],
        };
        let may_fire = Vec::from_iter(
            self.is_busy
                .iter()
                .zip(endless)
                .map(|(is_busy, endless)| !is_busy || endless.is_some()),
        );
        let is_usable =
            |from, edge: &Edge| is_allowed(from) && (edge.pace != Pace::Waiting || may_fire[from]);
        Fair {
            components: self.fair_components(space, is_usable, |_| true),
            may_fire,
        }
    }

    /// A component is fair if each duty that counts is done on one of its edges, or is not pending
    /// in one of its worlds. One cycle through all of it is then fair.
    fn fair_components(
        &self,
        space: &ActorSpace,
        is_usable: impl Fn(usize, &Edge) -> bool,
        counts: impl Fn(Pace) -> bool,
    ) -> Vec<Option<u32>> {
        let is_usable = &is_usable;
        let usable = |from: usize| {
            self.edges_of(from)
                .iter()
                .filter(move |it| is_usable(from, it))
        };
        let component = components(self.ends.len(), |from| {
            usable(from as usize).map(|it| it.to)
        });
        let component = &component;
        let inner = |from: usize| {
            usable(from).filter(move |it| component[it.to as usize] == component[from])
        };
        let members = || (0..self.ends.len()).filter(|&it| inner(it).next().is_some());
        let mut owed = HashMap::new();
        for world in members() {
            let owed = owed
                .entry(component[world])
                .or_insert_with(|| Owed::at(space, &self.worlds.get(world), &counts));
            inner(world).for_each(|edge| owed.take(edge.duty));
        }
        for world in members() {
            space.env.context.enforce_limits();
            owed.entry(component[world])
                .and_modify(|it| it.visit(space, &self.worlds.get(world)));
        }
        Vec::from_iter(
            component
                .iter()
                .map(|&it| Some(it).filter(|it| owed.get(it).is_some_and(|it| it.len() == 0))),
        )
    }

    /// A short fair cycle from a world that is on one, as the world before each edge and that edge.
    pub fn cycle(&self, space: &ActorSpace, fair: &Fair, start: usize) -> Vec<(usize, Edge)> {
        let (mut owed, mut cycle, mut at) = (
            Owed::at(space, &self.worlds.get(start), |_| true),
            Vec::new(),
            start,
        );
        while owed.len() != 0 || at != start || cycle.is_empty() {
            let is_wanted = |edge: &Edge| match owed.len() {
                0 => edge.to as usize == start,
                _ => {
                    owed.has(edge.duty) || owed.lapses_in(space, &self.worlds.get(edge.to as usize))
                }
            };
            for (from, edge) in self.way_to(fair, at, is_wanted) {
                at = edge.to as usize;
                owed.take(edge.duty);
                owed.visit(space, &self.worlds.get(at));
                cycle.push((from, edge));
            }
        }
        cycle
    }

    /// The shortest way within a component that ends in a wanted edge.
    fn way_to(
        &self,
        fair: &Fair,
        start: usize,
        is_wanted: impl Fn(&Edge) -> bool,
    ) -> Vec<(usize, Edge)> {
        let (mut came_by, mut waiting) = (
            HashMap::<_, _>::from([(start, None)]),
            VecDeque::from([start]),
        );
        loop {
            let from = waiting
                .pop_front()
                .expect("the component is fair and strongly connected");
            for &edge in self
                .edges_of(from)
                .iter()
                .filter(|it| fair.has_edge(from, it))
            {
                if is_wanted(&edge) {
                    let backwards = std::iter::successors(Some((from, edge)), |it| came_by[&it.0]);
                    return Vec::from_iter(backwards).into_iter().rev().collect();
                } else if came_by
                    .try_insert(edge.to as usize, Some((from, edge)))
                    .is_ok()
                {
                    waiting.push_back(edge.to as usize);
                }
            }
        }
    }
}
