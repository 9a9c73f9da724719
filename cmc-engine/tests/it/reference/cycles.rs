//! Fair cycles, found among all worlds with no shortcut.

use std::collections::BTreeSet;

use cmc_engine::{PropertyKind, Timing};
use hashbrown::HashMap;

use super::Reference;
use super::world::*;
use crate::protocol::Property;

/// A kind of action, its node, its operand and, in a bag, its message.
type Duty = (u8, usize, u8, Vec<u8>);

/// Worlds, and for each the actions that are neither faults nor requests, with where they lead.
pub struct Graph {
    pub worlds: Vec<World>,
    pub edges: Vec<Vec<(u64, usize)>>,
}

/// A quiescent property, or else all the eventually properties.
type Aim<'a> = Option<&'a Property>;

/// The vertices that can be reached by one edge or more.
fn reachable(edges: &[Vec<usize>], start: usize) -> BTreeSet<usize> {
    let (mut seen, mut open) = (BTreeSet::new(), vec![start]);
    while let Some(from) = open.pop() {
        open.extend(edges[from].iter().filter(|&&to| seen.insert(to)));
    }
    seen
}

/// Each set of vertices that are on cycles with each other.
fn knots(mut edges: Vec<Vec<usize>>) -> Vec<BTreeSet<usize>> {
    let mut reversed = vec![Vec::new(); edges.len()];
    (edges.iter().enumerate())
        .for_each(|(from, all)| all.iter().for_each(|&to| reversed[to].push(from)));
    let (mut knots, mut is_done) = (Vec::new(), vec![false; edges.len()]);
    for start in (0..edges.len()).rev() {
        let onward = if is_done[start] {
            BTreeSet::new()
        } else {
            reachable(&edges, start)
        };
        let (mut knot, mut open) = (BTreeSet::new(), Vec::from_iter(onward.get(&start).copied()));
        while let Some(to) = open.pop() {
            open.extend(
                reversed[to]
                    .iter()
                    .filter(|&&from| onward.contains(&from) && knot.insert(from)),
            );
        }
        for &done in knot.iter().chain([&start]) {
            (is_done[done], edges[done]) = (true, Vec::new());
        }
        knots.extend((!knot.is_empty()).then_some(knot));
    }
    knots
}

impl Reference<'_> {
    fn duty(&self, world: &World, action: u64) -> Duty {
        let (kind, node, operand, index) = unpack(action);
        let body = (kind == DELIVER && !self.is_fifo()).then(|| world.network[index].body.clone());
        (kind, node, operand, body.unwrap_or_default())
    }

    pub(super) fn duties(&self, world: &World) -> BTreeSet<Duty> {
        let messages = world.network.iter().enumerate();
        let mut actions =
            Vec::from_iter(messages.map(|(index, it)| pack(DELIVER, it.dst, it.src as u8, index)));
        for (id, node) in world.nodes.iter().enumerate() {
            let timers = node
                .timers
                .iter()
                .filter(|&&timer| !world.is_early(id, timer));
            actions.extend(timers.map(|&timer| pack(FIRE, id, timer, 0)));
            actions.extend(node.wakes.iter().map(|&waiter| pack(WAKE, id, waiter, 0)));
            actions.extend(node.resets.iter().map(|&peer| pack(RESET, id, peer, 0)));
            actions.extend(
                (node.writes.len() + node.unheard.len() > 0).then(|| pack(FLUSH, id, 0, 0)),
            );
            actions.extend(node.is_unstarted.then(|| pack(START, id, 0, 0)));
        }
        actions.extend((world.parted != 0).then(|| pack(HEAL, 0, 0, 0)));
        actions
            .into_iter()
            .map(|action| self.duty(world, action))
            .collect()
    }

    /// Whether it is a timer that waits for the work under way.
    fn waits(&self, world: &World, &(kind, node, timer, _): &Duty) -> bool {
        let is_timed =
            world.clocks.has((node, timer)) || world.nodes[node].overdue.contains(&timer);
        kind == FIRE && !is_timed && self.budgets.timing == Timing::Timely
    }

    fn is_busy(&self, world: &World) -> bool {
        self.duties(world).iter().any(|it| it.0 != FIRE)
            || world.nodes.iter().any(|it| !it.overdue.is_empty())
    }

    fn aims(&self) -> impl Iterator<Item = Aim<'_>> {
        let goal = self.of_kind(PropertyKind::Eventually).next().map(|_| None);
        goal.into_iter()
            .chain(self.of_kind(PropertyKind::Quiescent).map(Some))
    }

    fn misses(&self, aim: Aim, world: &World) -> bool {
        match aim {
            None => self.first_false(PropertyKind::Eventually, world).is_some(),
            Some(property) => {
                !self.protocol.holds(property.id, &world.view()) && !self.is_quiescent(world, &[])
            }
        }
    }

    /// The worlds that are on a cycle of usable edges which leaves no duty that counts pending for ever.
    fn on_fair_cycles(
        &self,
        graph: &Graph,
        is_usable: impl Fn(usize, &Duty) -> bool,
        counts: impl Fn(&World, &Duty) -> bool,
    ) -> BTreeSet<usize> {
        let usable = |from: usize| {
            let edges = graph.edges[from]
                .iter()
                .map(|&(action, to)| (self.duty(&graph.worlds[from], action), to));
            Vec::from_iter(edges.filter(|it| is_usable(from, &it.0)))
        };
        let edges = Vec::from_iter((0..graph.worlds.len()).map(usable));
        let is_fair = |knot: &BTreeSet<usize>| {
            let first = &graph.worlds[*knot.first().unwrap()];
            self.duties(first)
                .iter()
                .filter(|it| counts(first, it))
                .all(|duty| {
                    let is_done = |&it: &usize| {
                        edges[it]
                            .iter()
                            .any(|(done, to)| done == duty && knot.contains(to))
                    };
                    knot.iter().any(is_done)
                        || knot
                            .iter()
                            .any(|&it| !self.duties(&graph.worlds[it]).contains(duty))
                })
        };
        let knots = knots(
            edges
                .iter()
                .map(|all| all.iter().map(|it| it.1).collect())
                .collect(),
        );
        knots.into_iter().filter(is_fair).flatten().collect()
    }

    /// The worlds in which work can go on for ever, short of an aim.
    fn endless(&self, graph: &Graph, misses: &[bool]) -> BTreeSet<usize> {
        let is_work = |from: usize, duty: &Duty| {
            misses[from]
                && self.is_busy(&graph.worlds[from])
                && !self.waits(&graph.worlds[from], duty)
        };
        self.on_fair_cycles(graph, is_work, |world, duty| !self.waits(world, duty))
    }

    /// The worlds that are on a fair cycle of those which miss some aim.
    fn failing(&self, graph: &Graph, misses: impl Fn(usize) -> bool) -> BTreeSet<usize> {
        let misses = Vec::from_iter((0..graph.worlds.len()).map(misses));
        let endless = self.endless(graph, &misses);
        let may_fire = |from: usize| !self.is_busy(&graph.worlds[from]) || endless.contains(&from);
        let is_usable = |from: usize, duty: &Duty| {
            misses[from] && (!self.waits(&graph.worlds[from], duty) || may_fire(from))
        };
        self.on_fair_cycles(graph, is_usable, |_, _| true)
    }

    /// The first world that is on a fair cycle which misses an aim. A quiescent property is asked
    /// only of worlds on cycles that never come to rest.
    pub(super) fn first_on_cycle(&self, graph: &Graph) -> Option<usize> {
        let targets = graph
            .edges
            .iter()
            .map(|all| all.iter().map(|it| it.1).collect());
        let cyclic = BTreeSet::from_iter(knots(targets.collect()).into_iter().flatten());
        (!cyclic.is_empty() && !self.protocol.shape().direct).then_some(())?;
        let restless = self.failing(graph, |it| {
            cyclic.contains(&it) && !self.is_quiescent(&graph.worlds[it], &[])
        });
        let first_of = |aim: Aim| {
            let among = if aim.is_some() { &restless } else { &cyclic };
            self.failing(graph, |it| {
                among.contains(&it) && self.misses(aim, &graph.worlds[it])
            })
            .first()
            .copied()
        };
        self.aims().filter_map(first_of).min()
    }

    /// Whether work can go on for ever from a world, come back to it, and miss an aim all the way.
    fn is_endless(&self, aim: Aim, start: &World) -> bool {
        let mut graph = Graph {
            worlds: vec![start.clone()],
            edges: Vec::new(),
        };
        let mut numbers = HashMap::<_, _>::from([(start.clone(), 0)]);
        while let Some(world) = graph.worlds.get(graph.edges.len()).cloned() {
            let mut edges = Vec::new();
            for action in self.enabled(&world).unwrap() {
                let is_wanted =
                    is_progress(action) && !self.waits(&world, &self.duty(&world, action));
                if let Some(Ok(next)) = is_wanted.then(|| self.apply(&world, action))
                    && next.replies == world.replies
                    && self.misses(aim, &next)
                {
                    let number = numbers.entry(next.clone()).or_insert(graph.worlds.len());
                    graph
                        .worlds
                        .extend((*number == graph.worlds.len()).then_some(next));
                    edges.push((action, *number));
                }
            }
            graph.edges.push(edges);
        }
        self.endless(&graph, &vec![true; graph.worlds.len()])
            .contains(&0)
    }

    /// The property that fails if the last `steps` of some actions repeat for ever, if they can and
    /// that is fair. Of the eventually properties, it is the first that is false in most worlds.
    pub fn failure_of_cycle(&self, actions: &[u64], steps: usize) -> Option<&'static str> {
        let mut worlds = vec![self.initial().ok()?];
        for (position, action) in actions.iter().enumerate() {
            self.enabled(&worlds[position])
                .ok()?
                .contains(action)
                .then_some(())?;
            worlds.push(self.apply(&worlds[position], *action).ok()?);
        }
        let (last, start) = (worlds.pop()?, actions.len() - steps);
        let (worlds, actions) = (&worlds[start..], &actions[start..]);
        (worlds[0] == last && actions.iter().all(|&it| is_progress(it))).then_some(())?;
        let done = Vec::from_iter(
            worlds
                .iter()
                .zip(actions)
                .map(|(world, &it)| self.duty(world, it)),
        );
        let is_met = |duty: &Duty| {
            done.contains(duty) || worlds.iter().any(|it| !self.duties(it).contains(duty))
        };
        self.duties(&last).iter().all(is_met).then_some(())?;
        let aim = self.aims().find(|&aim| {
            let is_timely = |(world, duty)| {
                !self.waits(world, duty) || !self.is_busy(world) || self.is_endless(aim, world)
            };
            worlds.iter().all(|it| self.misses(aim, it)) && worlds.iter().zip(&done).all(is_timely)
        })?;
        let true_in = |it: &&Property| {
            worlds
                .iter()
                .filter(|world| self.protocol.holds(it.id, &world.view()))
                .count()
        };
        Some(
            aim.or(self.of_kind(PropertyKind::Eventually).min_by_key(true_in))?
                .name,
        )
    }
}
