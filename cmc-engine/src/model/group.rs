//! The renamings of nodes under which a model claims to behave alike.

use std::ffi::{c_int, c_void};

use smallvec::SmallVec;

use super::{MAX_NODES, Model, SetupError};

/// A permutation that keeps each node within its class.
#[derive(Clone, Debug)]
pub struct Renaming {
    /// Its position in the group. That of the identity is 0.
    pub number: u32,
    /// The new name of each node.
    pub to: [u8; MAX_NODES],
    /// The positions of the [`Swap`]s that make it, in the order in which they are applied.
    pub swaps: SmallVec<[u8; 28]>,
    /// The number of the renaming that lacks the last of those.
    shorter: u32,
    /// The set of the swaps whose two nodes it puts in the other order.
    pub reversed: u8,
    /// What it makes of each set of the lower four nodes, and of the upper four.
    halves: [[u8; 16]; 2],
}

impl Renaming {
    #[inline]
    pub fn node(&self, node: u8) -> u8 {
        self.to[usize::from(node) % MAX_NODES]
    }

    /// A set of nodes with a bit for each.
    #[inline]
    pub fn set(&self, set: u8) -> u8 {
        self.halves[0][usize::from(set & 0xf)] | self.halves[1][usize::from(set >> 4)]
    }
}

/// The exchange of two nodes that are neighbours in their class. Swaps generate the group.
#[derive(Clone, Copy)]
pub struct Swap {
    pub nodes: [u8; 2],
    /// Its number as a renaming.
    pub number: u32,
}

impl Swap {
    pub fn to(nodes: [u8; 2]) -> [u8; MAX_NODES] {
        let mut to = std::array::from_fn(|node| node as u8);
        to.swap(nodes[0].into(), nodes[1].into());
        to
    }
}

pub struct Group {
    /// For each node, the lowest of its class.
    pub classes: [u8; MAX_NODES],
    pub swaps: Vec<Swap>,
    /// For each node, a weight for each lower one of its class. The renaming that sorts the classes by
    /// some key has for its number the sum for the pairs that are out of order, which is Lehmer's code.
    pub weights: [[u32; MAX_NODES]; MAX_NODES],
    renamings: Vec<Renaming>,
}

impl Group {
    /// Asks the core for its classes, with `ask` around the call. `None` if no class has two nodes.
    pub(super) fn of(
        model: &Model,
        cfg: *const c_void,
        nodes: usize,
        ask: impl FnOnce(&mut dyn FnMut() -> c_int) -> Result<c_int, SetupError>,
    ) -> Result<Option<Self>, SetupError> {
        let refuse = |why: &str| Err(SetupError::Options(format!("`symmetry` {why}")));
        if model.is_direct() {
            return refuse("needs nodes, and a direct-action model has none");
        }
        let Some(hook) = model.core.symmetry else {
            return refuse(match model.core.is_rust {
                true => "needs the model to give its nodes classes, with `Model::symmetry`",
                false => "needs the core's hook `symmetry`, which gives its nodes classes",
            });
        };
        let mut classes = [0; MAX_NODES];
        // SAFETY: the array has that length, and `Model` vouches for the hook.
        let count = ask(&mut || unsafe { hook(cfg, classes.as_mut_ptr(), MAX_NODES as c_int) })?;
        if count != nodes as c_int {
            return Err(SetupError::Model(format!(
                "symmetry returned {count}, and must return the number of nodes, which is {nodes}"
            )));
        }
        Ok(Some(Self::new(&classes[..nodes])).filter(|it| !it.swaps.is_empty()))
    }

    fn new(classes: &[c_int]) -> Self {
        let to = Swap::to([0, 0]);
        let (number, swaps, shorter, reversed, halves) = Default::default();
        let mut group = Self {
            classes: to,
            swaps: Vec::new(),
            weights: Default::default(),
            renamings: vec![Renaming {
                number,
                to,
                swaps,
                shorter,
                reversed,
                halves,
            }],
        };
        for (node, &class) in (0..).zip(classes).filter(|it| *it.1 != 0) {
            let lower = Vec::from_iter((0..node).filter(|&it| classes[usize::from(it)] == class));
            if !lower.is_empty() {
                group.add(node, &lower);
            }
        }
        for renaming in &mut group.renamings {
            let renamed = |set: usize| {
                (0..MAX_NODES)
                    .map(|it| (set as u8 >> it & 1) << renaming.to[it])
                    .sum()
            };
            renaming.halves = [0, 4].map(|shift| std::array::from_fn(|set| renamed(set << shift)));
            let is_reversed = |it: &Swap| renaming.node(it.nodes[0]) > renaming.node(it.nodes[1]);
            renaming.reversed = (0..)
                .zip(&group.swaps)
                .map(|(bit, it)| u8::from(is_reversed(it)) << bit)
                .sum();
        }
        group
    }

    /// Adds a node to the class of some lower ones. As in an insertion sort, each renaming so far can
    /// be followed by moving the node down by any number of places.
    fn add(&mut self, node: u8, lower: &[u8]) {
        let size = self.renamings.len();
        let weight = size as u32;
        self.classes[usize::from(node)] = lower[0];
        for &lower in lower {
            self.weights[usize::from(node)][usize::from(lower)] = weight;
        }
        self.swaps.push(Swap {
            nodes: [lower[lower.len() - 1], node],
            number: weight,
        });
        for &below in lower.iter().rev() {
            let swap = self.swaps.iter().position(|it| it.nodes[0] == below);
            let swap = swap.expect("each but the highest has a swap with the next");
            let to = Swap::to(self.swaps[swap].nodes);
            for _ in 0..size {
                let mut next = self.renamings[self.renamings.len() - size].clone();
                (next.shorter, next.number) = (next.number, next.number + weight);
                next.to = next.to.map(|node| to[usize::from(node)]);
                next.swaps.push(swap as u8);
                self.renamings.push(next);
            }
        }
    }

    pub fn size(&self) -> usize {
        self.renamings.len()
    }

    #[inline]
    pub fn renaming(&self, number: u32) -> &Renaming {
        &self.renamings[number as usize]
    }

    /// In the order of their numbers.
    pub fn renamings(&self) -> &[Renaming] {
        &self.renamings
    }

    /// The number of a renaming without its last swap, and that swap. The shorter one has a lower
    /// number, and reverses no more.
    #[inline]
    pub fn last_swap(&self, renaming: &Renaming) -> Option<(usize, &Renaming)> {
        let swap = self.swaps[usize::from(*renaming.swaps.last()?)];
        Some((renaming.shorter as usize, self.renaming(swap.number)))
    }

    /// The swaps, as renamings.
    pub fn generators(&self) -> impl Iterator<Item = &Renaming> + Clone {
        self.swaps.iter().map(|swap| self.renaming(swap.number))
    }
}
