//! Picks one world of each orbit, its *representative*, with no search through the renamings.
//!
//! Each node gets a *signature*: a hash of the part that it plays in the world, in which no name
//! appears. The representative has each class sorted by signature. That is the idea of Ip and Dill's
//! normalisation ("Better Verification Through Symmetry", 1996), but exact: nodes that tie are
//! tried in each order that makes a difference.
//!
//! A signature is a sum with a term for each field of the world. So the terms, and what renamings make
//! of a field, are worked out once for each of its values.

use std::array::from_fn;
use std::sync::atomic::{AtomicU64, Ordering};

use super::actors::ActorSpace;
use super::cells::Cell;
use super::world::{CellId, FIELDS, World};
use crate::Net;
use crate::env::{
    Colours, Environment, GlobalId, Local, Logged, Orbit, Place, Symmetry, Trigger, fill_orbit,
};
use crate::failure::Broken;
use crate::model::{MAX_NODES, Renaming, Swap};
use crate::store::{Id, Paged, PairCache, SCATTER};

/// A term is two hashes of this many bits, so that the terms of a world add up within 32. The upper
/// one is of the view. So worlds with like views get one view, whose orbit is judged once.
const HASH_BITS: u32 = 14;

/// A signature or a term for each node, two to a word.
pub type Terms = [u64; MAX_NODES / 2];

#[inline]
fn mix(a: u32, b: u32) -> u32 {
    let product =
        ((u64::from(a) << 32 | u64::from(b)) ^ 0x2545_f491_4f6c_dd1d).wrapping_mul(SCATTER);
    ((product ^ product >> 32).wrapping_mul(SCATTER) >> 32) as u32
}

/// Adds the colours of some part of a value, in a role that does not depend on any name.
#[inline]
fn add(sum: &mut Colours, colours: Colours, role: impl Fn(usize) -> u32) {
    *sum = from_fn(|node| sum[node].wrapping_add(mix(colours[node], role(node))));
}

/// The colours of a value that has all these parts.
fn whole(colours: Colours) -> Colours {
    let all = colours
        .iter()
        .fold(0, |sum: u32, &it| sum.wrapping_add(mix(it, 0)));
    colours.map(|it| mix(all, it))
}

fn terms(view: Colours, rest: Colours) -> Terms {
    let top = |hash: u32| hash >> (u32::BITS - HASH_BITS);
    // None is 0, which stands for one that is not known.
    let rest = whole(from_fn(|node| mix(view[node], rest[node])));
    let terms: Colours = from_fn(|node| top(view[node]) << HASH_BITS | top(rest[node]) | 1);
    from_fn(|word| u64::from(terms[2 * word]) | u64::from(terms[2 * word + 1]) << 32)
}

fn terms_of_cell(env: &Environment, symmetry: &Symmetry, node: usize, cell: &Cell) -> Terms {
    let pending = env.locals.pending(cell.local);
    let state = symmetry.colours(Place::State { node: node as u8 }, cell.local.state);
    let gone = pending.unreachable;
    let sets = u32::from_le_bytes([pending.resets, gone.down, gone.cut, gone.parted]);
    let own = u32::from(pending.timers) << 16 | u32::from(pending.wakes) << 8;
    let own = own | u32::from(pending.is_down) << 1 | u32::from(pending.held.is_some());
    let mut rest: Colours = from_fn(|peer| mix(sets >> peer & 0x0101_0101, own));
    for (position, &record) in (0..).zip(&pending.writes) {
        add(&mut rest, symmetry.colours(Place::Record, record), |_| {
            position
        });
    }
    let is_fifo = env.run.budgets().net == Net::Fifo;
    for (src, &channel) in cell.channels[..env.run.nodes()].iter().enumerate() {
        for (position, entry) in (0..).zip(env.channels.entries(channel)) {
            let place = if is_fifo { position } else { entry.copies };
            let role = (place + 1) << 16 | u32::from(symmetry.group.classes[src]) << 1;
            let colours = symmetry.colours(Place::Message, entry.body);
            add(&mut rest, colours, |peer| role | u32::from(peer == src));
        }
    }
    terms(state.map(|it| mix(it, pending.requests.into())), rest)
}

fn terms_of_global(env: &Environment, symmetry: &Symmetry, global: GlobalId) -> Terms {
    let (mut view, mut rest, mut replies) = (Colours::default(), Colours::default(), 0);
    for entry in env.logs.logs.get(env.globals.log_and_mode(global).0) {
        let (none, nobody) = (Colours::default(), u8::MAX);
        let (kind, colours, node, peer) = match entry.read() {
            Logged::History(body) => (0, symmetry.colours(Place::History, body), nobody, nobody),
            Logged::Down { node } => (1, none, node, nobody),
            Logged::Cut { node, peer } => (2, none, node, peer),
            Logged::Request { node, .. } => (3, none, node, nobody),
            Logged::Reply { node, body, .. } => {
                replies += 1;
                (4, symmetry.colours(Place::Reply, body), node, nobody)
            }
        };
        let role =
            |it| u32::from_le_bytes([kind, replies, (it == node).into(), (it == peer).into()]);
        add(&mut view, colours, |it| role(it as u8));
    }
    for ([node, timer], most) in env.globals.clocks.zone(env.globals.zone(global)).timers() {
        let own = &mut rest[usize::from(node)];
        *own = own.wrapping_add(mix(timer.into(), most as u32));
    }
    terms(view, rest)
}

/// Where a world's representative is to be found.
#[derive(Clone, Copy, bytemuck::Zeroable)]
pub struct Sorting {
    /// The number of the renaming that sorts it.
    pub renaming: u32,
    pub has_ties: bool,
}

/// The caches, which all workers share.
#[derive(Default)]
pub struct Representatives {
    /// For each field and each of its values.
    terms: [Paged<[AtomicU64; MAX_NODES / 2], 16>; FIELDS],
    /// For each field, what each renaming makes of each of its values.
    images: [PairCache; FIELDS],
}

/// Finds representatives in one space.
#[derive(Clone, Copy)]
pub struct Reducer<'a> {
    pub(super) space: &'a ActorSpace<'a>,
    pub symmetry: &'a Symmetry<'a>,
    pub(super) known: &'a Representatives,
}

impl Representatives {
    /// About how much memory they hold.
    pub fn bytes(&self) -> usize {
        self.images.iter().map(PairCache::bytes).sum()
    }
}

impl<'a> Reducer<'a> {
    #[inline(always)]
    pub fn terms(self, field: usize, value: u32) -> Terms {
        let known = self.known.terms[field].at(value);
        if known[0].load(Ordering::Acquire) == 0 {
            self.learn_terms(field, value);
        }
        known.each_ref().map(|it| it.load(Ordering::Relaxed))
    }

    #[cold]
    fn learn_terms(self, field: usize, value: u32) {
        let (env, cells) = (&self.space.env, &self.space.cells);
        let terms = match field.checked_sub(1) {
            None => terms_of_global(env, self.symmetry, GlobalId::of(value)),
            Some(node) => terms_of_cell(
                env,
                self.symmetry,
                node,
                &cells.get(node, CellId::of(value)),
            ),
        };
        for (known, word) in self.known.terms[field].at(value).iter().zip(terms).rev() {
            known.store(word, Ordering::Release);
        }
    }

    #[inline(always)]
    pub fn signatures(self, fields: &[u32]) -> Colours {
        let mut sum = Terms::default();
        for (field, &value) in fields.iter().enumerate() {
            let terms = self.terms(field, value);
            sum = from_fn(|word| sum[word] + terms[word]);
        }
        from_fn(|node| (sum[node / 2] >> (node % 2 * 32)) as u32)
    }

    /// `nodes` may be more than there are. Where it is a constant, this has no loop and no branch.
    #[inline(always)]
    pub fn sorting(self, signatures: &Colours, nodes: usize) -> Sorting {
        let (mut renaming, mut ties) = (0, 0);
        for higher in 1..nodes {
            for lower in 0..higher {
                let weight = self.symmetry.group.weights[higher][lower];
                renaming += weight * u32::from(signatures[lower] > signatures[higher]);
                ties |= weight * u32::from(signatures[lower] == signatures[higher]);
            }
        }
        let has_ties = ties != 0;
        Sorting { renaming, has_ties }
    }

    /// What a renaming makes of a field's value.
    #[inline(always)]
    pub fn image(self, field: usize, value: u32, renaming: &Renaming) -> u32 {
        let known = self.known.images[field].get(value, renaming.number);
        known.unwrap_or_else(|| self.learn_image(field, value, renaming))
    }

    #[cold]
    fn learn_image(self, field: usize, value: u32, renaming: &Renaming) -> u32 {
        let (renamer, cells) = (self.space.env.renamer(renaming), &self.space.cells);
        let image = match field.checked_sub(1) {
            _ if renaming.number == 0 => value,
            None => renamer.global(GlobalId::of(value)).number(),
            Some(node) => {
                let old = cells.get(node, CellId::of(value));
                let mut new = Cell {
                    local: renamer.local(node as u8, old.local),
                    ..old
                };
                for (&to, channel) in renaming.to.iter().zip(old.channels) {
                    new.channels[usize::from(to)] = renamer.channel(channel);
                }
                cells.intern(renaming.to[node].into(), &new).number()
            }
        };
        self.known.images[field].put(value, renaming.number, image);
        image
    }

    #[inline]
    pub fn renamed(self, world: &World, renaming: &Renaming) -> World {
        let mut new = World {
            global: GlobalId::of(self.image(0, world.global.number(), renaming)),
            ..World::default()
        };
        for node in 0..self.space.env.run.nodes() {
            let image = self.image(1 + node, world.cells[node].number(), renaming);
            new.cells[usize::from(renaming.to[node])] = CellId::of(image);
        }
        new
    }

    /// Of the sorted worlds of an orbit, the one with the least ids, unless it is the only one.
    pub fn break_ties(self, sorted: &World) -> Option<World> {
        let (group, signatures) = (self.symmetry.group, self.signatures_of(sorted));
        let is_tie =
            move |[a, b]: [u8; 2]| signatures[usize::from(a)] == signatures[usize::from(b)];
        let ties = group.swaps.iter().filter(move |swap| is_tie(swap.nodes));
        let ties = ties.map(|swap| group.renaming(swap.number));
        // Nearly always, nodes that tie are in the very same position.
        if ties
            .clone()
            .all(|swap| self.renamed(sorted, swap) == *sorted)
        {
            return None;
        }
        let mut orbit = Orbit::default();
        fill_orbit(&mut orbit, *sorted, ties, |it, swap| self.renamed(it, swap));
        orbit.into_iter().min_by_key(|it| *it.fields())
    }

    fn signatures_of(self, world: &World) -> Colours {
        self.signatures(&world.fields()[..=self.space.env.run.nodes()])
    }

    /// A hash of an action and of the local that it leaves, which no renaming changes.
    pub(super) fn hash_of_step(self, node: usize, trigger: Trigger, local: Local) -> u32 {
        let channels = Default::default();
        let terms = terms_of_cell(
            &self.space.env,
            self.symmetry,
            node,
            &Cell { local, channels },
        );
        let (own, kind) = ((terms[node / 2] >> (node % 2 * 32)) as u32, trigger.kind);
        let body = kind
            .has_index()
            .then(|| self.symmetry.colours(Place::Message, trigger.body)[node]);
        mix(mix(own, kind as u32), body.unwrap_or(0))
    }

    /// Requires the nodes of a class to start alike, which makes the initial world a representative.
    pub fn audit_start(self, initial: &World) -> Result<(), Broken> {
        let group = self.symmetry.group;
        self.symmetry.audit_setup(&self.space.env)?;
        let mut swaps = group.swaps.iter();
        match swaps.find(|it| self.renamed(initial, group.renaming(it.number)) != *initial) {
            None => Ok(()),
            Some(&Swap { nodes: [a, b], .. }) => Err(format!(
                "symmetry: the initial world changes when nodes {a} and {b} are swapped; the core \
                 starts them differently, or some id is not renamed"
            )),
        }
    }

    pub fn representative(self, world: &World) -> World {
        let Sorting { renaming, has_ties } = self.sorting(&self.signatures_of(world), MAX_NODES);
        let sorted = self.renamed(world, self.symmetry.group.renaming(renaming));
        has_ties
            .then(|| self.break_ties(&sorted))
            .flatten()
            .unwrap_or(sorted)
    }
}
