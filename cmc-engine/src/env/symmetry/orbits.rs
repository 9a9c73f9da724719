//! The orbits of the values that only the core's hooks can rename: states and bodies.

use std::sync::atomic::{AtomicU32, Ordering};

use bytemuck::Zeroable;

use super::{Orbit, Symmetry};
use crate::env::parts::{BodyId, Input, StateId};
use crate::env::{Environment, Stepper};
use crate::failure::Broken;
use crate::model::{MAX_NODES, Renaming, Swap};
use crate::sandbox::{Call, permuted_body};
use crate::store::{Id, Paged, ValueBuffer, hash};

/// For each node, a hash of the part that it plays in a value. A renaming gives each node's colour
/// to the node that takes its place, and changes none.
pub type Colours = [u32; MAX_NODES];

/// Where a value is kept, which decides how it is renamed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Place {
    State { node: u8 },
    Message,
    Record,
    Reply,
    History,
}

type Value = (Place, u32);

impl Place {
    fn number(self) -> usize {
        match self {
            Self::State { node } => node.into(),
            Self::Message => MAX_NODES,
            Self::Record => MAX_NODES + 1,
            Self::Reply => MAX_NODES + 2,
            Self::History => MAX_NODES + 3,
        }
    }

    #[inline]
    fn after(self, renaming: &Renaming) -> Self {
        match self {
            Self::State { node } => Self::State {
                node: renaming.node(node),
            },
            other => other,
        }
    }
}

#[derive(Zeroable)]
struct Member {
    /// Set once the rest is, for each member of the orbit.
    is_known: AtomicU32,
    swapped: [AtomicU32; MAX_NODES - 1],
    colours: [AtomicU32; MAX_NODES],
}

#[derive(Default)]
pub(super) struct Orbits([Paged<Member>; MAX_NODES + 4]);

impl Symmetry<'_> {
    #[inline]
    fn member(&self, (place, id): Value) -> &Member {
        self.orbits.0[place.number()].at(id)
    }

    /// A value whose orbit has been learnt, renamed.
    #[inline]
    pub fn rename<I: Id>(&self, mut place: Place, id: I, renaming: &Renaming) -> I {
        let mut id = id.number();
        debug_assert!(self.member((place, id)).is_known.load(Ordering::Acquire) != 0);
        for &swap in &renaming.swaps {
            id = self.member((place, id)).swapped[usize::from(swap)].load(Ordering::Relaxed);
            place = place.after((self.group).renaming(self.group.swaps[usize::from(swap)].number));
        }
        I::of(id)
    }

    /// Those of a value whose orbit has been learnt.
    #[inline]
    pub fn colours(&self, place: Place, id: impl Id) -> Colours {
        let colours = self.member((place, id.number())).colours.each_ref();
        colours.map(|it| it.load(Ordering::Relaxed))
    }

    /// Learns a state's orbit, unless that is known.
    pub fn learn_state(
        &self,
        env: &Environment,
        stepper: &mut Stepper,
        node: u8,
        state: StateId,
    ) -> Result<(), Broken> {
        let start = (Place::State { node }, state.number());
        self.learn(env, start, &mut |(place, id), [a, b]| {
            let input = Input::new(Call::PERMUTE.into(), a, b, None);
            let input = input.at(place.number(), StateId::of(id));
            Ok(env.steps.step(stepper, input)?.0.number())
        })
    }

    /// Learns a body's orbit, unless that is known.
    pub fn learn_body(&self, env: &Environment, place: Place, body: BodyId) -> Result<(), Broken> {
        let kind = match place {
            Place::Message => Some(cmc_sys::CMC_DATA_MESSAGE),
            Place::Record => Some(cmc_sys::CMC_DATA_RECORD),
            Place::Reply => Some(cmc_sys::CMC_DATA_REPLY),
            _ => None,
        };
        self.learn(env, (place, body.number()), &mut |(_, id), nodes| {
            let body = env.bodies.get(BodyId::of(id));
            let permuted = permuted_body(env.run, kind, &Swap::to(nodes), body)?;
            Ok(env.bodies.intern(&permuted).number())
        })
    }

    /// `swapped` has a hook swap two nodes in a value. Two workers may learn one orbit at once.
    fn learn(
        &self,
        env: &Environment,
        start: Value,
        swapped: &mut dyn FnMut(Value, [u8; 2]) -> Result<u32, Broken>,
    ) -> Result<(), Broken> {
        if self.member(start).is_known.load(Ordering::Acquire) != 0 {
            return Ok(());
        }
        let not_a_renaming = || {
            let hook = match start.0 {
                _ if env.run.model().core.is_rust => "`Rename`",
                Place::State { .. } => "permute",
                Place::History => "permute_history",
                _ => "permute_msg or permute_bytes",
            };
            format!(
                "symmetry: {hook} does more than to rename nodes, since swaps that cancel out do not \
                 give the same bytes back"
            )
        };
        // For each member, the position of the one that each swap makes of it.
        let (mut orbit, mut edges) = (Orbit::from_iter([start]), Vec::new());
        while let Some(&value) = orbit.get_index(edges.len()) {
            let mut row = [0; MAX_NODES - 1];
            for (to, &swap) in row.iter_mut().zip(&self.group.swaps) {
                let place = value.0.after(self.group.renaming(swap.number));
                *to = orbit.insert_full((place, swapped(value, swap.nodes)?)).0;
            }
            edges.push(row);
            if orbit.len() > self.group.size() {
                return Err(not_a_renaming());
            }
        }
        if !self.obeys_relations(&edges) {
            return Err(not_a_renaming());
        }
        let colours = self.colour(env, &orbit, &edges);
        for ((&value, row), colours) in orbit.iter().zip(&edges).zip(colours) {
            let member = self.member(value);
            let ids = row.iter().map(|&to| orbit[to].1);
            let words = (member.swapped.iter().zip(ids)).chain(member.colours.iter().zip(colours));
            words.for_each(|(word, value)| word.store(value, Ordering::Relaxed));
        }
        for value in orbit {
            self.member(value).is_known.store(1, Ordering::Release);
        }
        Ok(())
    }

    /// Coxeter's relations hold just if equal renamings give equal values, whichever swaps make them.
    fn obeys_relations(&self, edges: &[[usize; MAX_NODES - 1]]) -> bool {
        let swaps = || self.group.swaps.iter().enumerate();
        let mut pairs = swaps().flat_map(|a| swaps().take(a.0 + 1).map(move |b| (a, b)));
        pairs.all(|((a, first), (b, second))| {
            let shared = first.nodes.iter().filter(|it| second.nodes.contains(it));
            let order = [2, 3, 1][shared.count()];
            let round = |start| (0..order).fold(start, |at: usize, _| edges[edges[at][a]][b]);
            (0..edges.len()).all(|start| round(start) == start)
        })
    }

    /// A node's colour in a value is the least hash of any renaming of the two together.
    fn colour(
        &self,
        env: &Environment,
        orbit: &Orbit<Value>,
        edges: &[[usize; MAX_NODES - 1]],
    ) -> Vec<Colours> {
        let mut buffer = ValueBuffer::default();
        let contents = Vec::from_iter(orbit.iter().map(|&(place, id)| {
            let bytes = match place {
                Place::State { node } => {
                    env.steps.states[usize::from(node)].read(StateId::of(id), &mut buffer)
                }
                _ => env.bodies.get(BodyId::of(id)),
            };
            xxhash_rust::xxh3::xxh3_64_with_seed(bytes, place.number() as u64) as u32
        }));
        let mut colours = vec![[None; MAX_NODES]; orbit.len()];
        let mut pairs = Orbit::default();
        // Every orbit of pairs has one with the first member.
        for node in 0..MAX_NODES as u8 {
            if colours[0][usize::from(node)].is_none() {
                let rename = |&(member, node): &(usize, u8), swap: &Renaming| {
                    (edges[member][usize::from(swap.swaps[0])], swap.node(node))
                };
                super::fill_orbit(&mut pairs, (0, node), self.group.generators(), rename);
                let hashes = pairs.iter().map(|it| hash(&[contents[it.0], it.1.into()]));
                let least = hashes.min();
                for &(member, node) in &pairs {
                    colours[member][usize::from(node)] = least;
                }
            }
        }
        let rows = colours.into_iter();
        Vec::from_iter(rows.map(|row| row.map(|it| it.expect("it is in an orbit") as u32)))
    }
}
