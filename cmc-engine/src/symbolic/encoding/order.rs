//! Which part of a world each level of the diagrams holds.

use std::cmp::Reverse;

use hashbrown::HashSet;
use rand_xoshiro::Xoshiro256StarStar;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

use crate::ActionKind;
use crate::explore::explorer;
use crate::model::MAX_NODES;
use crate::space::{ActorSpace, Space, World};

const SAMPLE_WALKS: usize = 16;
const SAMPLE_STEPS: usize = 96;
/// A guess, for comparing orders.
const STATES_OF_A_NODE: u64 = 16;

/// For each sender and receiver, how many different contents the channel was seen with.
#[derive(Clone, Default)]
pub struct Traffic([[u32; MAX_NODES]; MAX_NODES]);

impl Traffic {
    /// Watches a few random behaviours, the same ones on every run.
    pub fn sample(space: &Space, actors: &ActorSpace, initial: World) -> Self {
        let mut traffic = Self::default();
        let mut explorer = explorer(space);
        let mut random = Xoshiro256StarStar::seed_from_u64(0);
        let (mut seen, mut choices) = (HashSet::new(), Vec::new());
        let mut walk = || {
            let mut world = initial;
            for _ in 0..SAMPLE_STEPS {
                for dst in 0..space.cells() {
                    let channels = actors.cells.get(dst, world.cells[dst]).channels;
                    for (src, channel) in channels.into_iter().enumerate() {
                        if channel != Default::default() && seen.insert((src, dst, channel)) {
                            traffic.note(src, dst);
                        }
                    }
                }
                choices.clear();
                explorer.list(&world, &mut choices).ok()?;
                if choices.is_empty() {
                    break;
                }
                // Left to chance, the faults would all be spent before anything had happened.
                let picks = [(); 3].map(|()| choices[random.next_u32() as usize % choices.len()]);
                let work = picks
                    .iter()
                    .find(|pick| !pick.action.kind().is_some_and(ActionKind::is_fault));
                world = explorer.apply(&world, *work.unwrap_or(&picks[0])).ok()?;
            }
            Some(())
        };
        // The search will meet a broken rule again, and by a shorter way.
        (0..SAMPLE_WALKS).try_for_each(|_| walk());
        traffic
    }

    pub fn note(&mut self, src: usize, dst: usize) {
        self.0[src][dst] += 1;
    }

    fn between(&self, a: usize, b: usize) -> u32 {
        if a == b {
            0
        } else {
            self.0[a][b] + self.0[b][a]
        }
    }

    /// The nodes from the top down. What lies below some nodes depends only on those of them that
    /// talk to a node below, so a diagram is about as wide as the product of their states. This
    /// order has the least sum of those widths. Among equals, hubs go first.
    fn rank_nodes(&self, nodes: usize) -> Vec<usize> {
        let members = |set: usize| (0..nodes).filter(move |node| set >> node & 1 != 0);
        let all = (1 << nodes) - 1;
        let peers = |node: usize, among: usize| {
            (members(among).filter(|&peer| self.between(node, peer) != 0)).count()
        };
        // For each set of nodes on top, the least sum from there down.
        let mut least = vec![0; all + 1];
        for placed in (0..all).rev() {
            let open = members(placed).filter(|&node| peers(node, !placed) != 0);
            let onward = members(!placed).map(|node| least[placed | 1 << node]);
            least[placed] = STATES_OF_A_NODE.pow(open.count() as u32) + onward.min().unwrap_or(0);
        }
        let (mut placed, mut order) = (0, Vec::new());
        while let Some(node) = members(!placed).min_by_key(|&node| {
            let links = (peers(node, all), peers(node, placed));
            (least[placed | 1 << node], Reverse(links))
        }) {
            placed |= 1 << node;
            order.push(node);
        }
        order
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Local(usize),
    Channel {
        src: usize,
        dst: usize,
    },
    /// The last level. It holds 0 in a set of worlds, and gives projections a place for a result.
    Floor,
}

/// The levels, numbered from the top. A channel is just below the lower of its ends, so a node's
/// step changes nothing above its own level. A channel that carries nothing has no level.
pub struct Order {
    pub levels: Vec<Level>,
    /// From the top down.
    pub nodes: Vec<usize>,
    pub of_local: [usize; MAX_NODES],
    of_channel: [[Option<usize>; MAX_NODES]; MAX_NODES],
    /// For each node, the level of its lowest inbound channel, or 0.
    pub last_inbound: [usize; MAX_NODES],
    /// Whether each node shares a channel with a node below it.
    pub talks_down: [bool; MAX_NODES],
}

impl Order {
    pub fn new(traffic: &Traffic, nodes: usize) -> Self {
        let mut order = Self {
            levels: Vec::new(),
            nodes: traffic.rank_nodes(nodes),
            of_local: Default::default(),
            of_channel: Default::default(),
            last_inbound: Default::default(),
            talks_down: Default::default(),
        };
        for (rank, &node) in order.nodes.iter().enumerate() {
            order.of_local[node] = order.levels.len();
            order.levels.push(Level::Local(node));
            for &peer in order.nodes[..=rank].iter().rev() {
                for (src, dst) in [(peer, node), (node, peer)] {
                    if traffic.0[src][dst] != 0 && order.of_channel[src][dst].is_none() {
                        order.of_channel[src][dst] = Some(order.levels.len());
                        order.last_inbound[dst] = order.levels.len();
                        order.talks_down[peer] |= peer != node;
                        order.levels.push(Level::Channel { src, dst });
                    }
                }
            }
        }
        order.levels.push(Level::Floor);
        order
    }

    pub fn of_channel(&self, src: usize, dst: usize) -> Option<usize> {
        self.of_channel[src][dst]
    }

    /// The sender and receiver of each channel that has a level.
    pub fn channels(&self) -> Vec<(usize, usize)> {
        let ends = |level: &Level| match *level {
            Level::Channel { src, dst } => Some((src, dst)),
            _ => None,
        };
        self.levels.iter().filter_map(ends).collect()
    }
}
