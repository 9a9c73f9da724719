//! The cache of moves and of the results of effects, which makes a transition a few look-ups.
//!
//! All of it can be worked out again, so a search whose cells seldom recur may start a new one.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use bytemuck::{Zeroable, cast};
use crossbeam_utils::CachePadded;
use parking_lot::Mutex;

use super::actors::ActorSpace;
use super::effects::Effect;
use super::moves::{Move, MoveId, Span};
use super::representatives::{Reducer, Representatives};
use super::stats::MoveStats;
use super::world::{CellId, World};
use crate::env::{GlobalId, ModeId, VisibleId};
use crate::failure::{Broken, Failure};
use crate::model::MAX_NODES;
use crate::store::{Id, Paged, PairCache, Pool, Probe, exhausted};

const OUTLINE_KNOWN: u64 = 1 << 63;
const WAS_LEARNT: u64 = 1 << 62;
const MOST_MODES: usize = 1 << 12;

/// A cell whose moves in some mode are wanted. It must be within the net cap.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Wanted {
    pub node: usize,
    pub mode: ModeId,
    pub cell: CellId,
}

/// What is known of one cell in one mode. The rest may be read once its stats were seen to be known.
#[derive(Zeroable)]
pub struct Slot {
    stats: AtomicU64,
    labels: AtomicU64,
    span: AtomicU64,
    /// The visible state in the low half, and the entries of the inbound channels in the high one.
    outline: AtomicU64,
}

impl Slot {
    /// Two workers may have learnt the same moves. The first one's stay, so that all who read them
    /// agree, and they are known when this returns.
    fn fill(&self, stats: MoveStats, span: Span, labels: u64) {
        const BEING_FILLED: u64 = 1;
        let order = Ordering::Relaxed;
        if (self.stats.compare_exchange(0, BEING_FILLED, order, order)).is_ok() {
            self.labels.store(labels, order);
            self.span.store(cast(span), order);
            self.stats.store(cast(stats), Ordering::Release);
        }
        while !self.is_known() {
            std::thread::yield_now();
        }
    }

    #[inline(always)]
    pub fn stats(&self) -> MoveStats {
        cast(self.stats.load(Ordering::Acquire))
    }

    #[inline(always)]
    pub fn is_known(&self) -> bool {
        self.stats().cells() != 0
    }

    /// The set of its moves' labels and indexes.
    #[inline(always)]
    pub fn labels(&self) -> u64 {
        self.labels.load(Ordering::Relaxed)
    }

    #[inline(always)]
    pub fn span(&self) -> Span {
        cast(self.span.load(Ordering::Relaxed))
    }

    #[inline(always)]
    pub fn visible(&self) -> VisibleId {
        VisibleId::of(self.outline.load(Ordering::Relaxed) as u32)
    }

    /// The entries in its inbound channels.
    #[inline(always)]
    pub fn in_flight(&self) -> u32 {
        ((self.outline.load(Ordering::Relaxed) >> 32) as u16).into()
    }
}

/// The slots of one mode, by node and cell.
#[derive(Default)]
pub struct Slots([Paged<Slot, 17>; MAX_NODES]);

impl Slots {
    #[inline(always)]
    pub fn get(&self, node: usize, cell: CellId) -> &Slot {
        static UNKNOWN: Slot = bytemuck::zeroed();
        self.0[node].peek(cell.number()).unwrap_or(&UNKNOWN)
    }
}

/// The moves that a learner found for one [`Wanted`].
#[derive(Default)]
pub(super) struct Found {
    /// Where they end, among those that were learnt together.
    pub end: usize,
    pub on_messages: u16,
    pub stats: MoveStats,
    pub labels: u64,
}

pub struct MoveCache<'a> {
    pub space: Arc<ActorSpace<'a>>,
    modes: Box<[OnceLock<Box<Slots>>]>,
    moves: Pool<Move, 19>,
    /// Each row has the effects of a move that has several, then zeros.
    lists: Pool<[Effect; MAX_NODES], 16>,
    /// For each field, the bits that each effect changes in each of its values.
    results: Vec<PairCache>,
    representatives: Box<Representatives>,
    broken: Mutex<Vec<Broken>>,
    /// How many cells have had their moves learnt, in any mode.
    learnt: CachePadded<AtomicU64>,
}

impl<'a> MoveCache<'a> {
    pub fn new(space: Arc<ActorSpace<'a>>) -> Self {
        Self {
            modes: (0..MOST_MODES).map(|_| OnceLock::new()).collect(),
            moves: Pool::default(),
            lists: Pool::default(),
            results: (0..=space.env.run.nodes())
                .map(|_| PairCache::default())
                .collect(),
            representatives: Box::default(),
            broken: Mutex::default(),
            learnt: CachePadded::default(),
            space,
        }
    }

    #[inline(always)]
    pub fn slots(&self, mode: ModeId) -> &Slots {
        let slots = self.modes.get(mode.number() as usize);
        slots
            .unwrap_or_else(|| exhausted())
            .get_or_init(Box::default)
    }

    /// Under symmetry, the means to find representatives.
    #[inline]
    pub fn reducer(&self) -> Option<Reducer<'_>> {
        Some(Reducer {
            space: &self.space,
            symmetry: self.space.env.symmetry.as_ref()?,
            known: &self.representatives,
        })
    }

    /// If a world is on one of the fair cycles that have been found, the failure of those.
    #[inline]
    pub fn failure_of_cycle(&self, world: &World) -> Option<&Failure> {
        let (cycles, world) = (self.space.cycles.get()?, self.space.without_faults(world));
        let world = self.reducer().map_or(world, |it| it.representative(&world));
        cycles.worlds.number_of(&world).map(|_| &cycles.failure)
    }

    pub fn cells_learnt(&self) -> u64 {
        self.learnt.load(Ordering::Relaxed)
    }

    /// About how much memory it holds.
    pub fn bytes(&self) -> u64 {
        let results: usize = self.results.iter().map(PairCache::bytes).sum();
        let bytes = self.moves.len() as usize * size_of::<Move>()
            + self.lists.len() as usize * size_of::<[Effect; MAX_NODES]>()
            + self.cells_learnt() as usize * size_of::<Slot>();
        (bytes + results + self.reducer().map_or(0, |it| it.known.bytes())) as u64
    }

    /// A slot that has at least what can be seen of a cell without running the core.
    #[inline(always)]
    pub fn outline(&self, node: usize, cell: CellId) -> &Slot {
        let slot = self.slots(ModeId::default()).0[node].at(cell.number());
        if slot.outline.load(Ordering::Relaxed) == 0 {
            self.learn_outline(node, cell, slot);
        }
        slot
    }

    #[cold]
    fn learn_outline(&self, node: usize, cell: CellId, slot: &Slot) {
        let (env, cell) = (&self.space.env, self.space.cells.get(node, cell));
        let channels = cell.channels[..env.run.nodes()].iter();
        let in_flight: usize = channels.map(|&it| env.channels.entries(it).len()).sum();
        let outline = (in_flight as u64) << 32 | u64::from(env.locals.visible(cell.local).number());
        slot.outline
            .store(OUTLINE_KNOWN | outline, Ordering::Relaxed);
    }

    #[inline(always)]
    pub fn moves(&self, span: Span) -> &[Move] {
        self.moves.run(span.start.number(), span.len.into())
    }

    #[inline(always)]
    pub fn move_at(&self, id: MoveId) -> &Move {
        &self.moves.run(id.number(), 1)[0]
    }

    #[inline(always)]
    pub fn prefetch_move(&self, id: MoveId) {
        self.moves.prefetch(id.number());
    }

    /// Makes the moves of some cells known.
    pub(super) fn publish(&self, wanted: &[Wanted], found: &[Found], moves: &[Move]) {
        let first = self.moves.push(moves.len() as u32, moves);
        let (mut start, mut new_cells) = (0, 0);
        for (&Wanted { node, mode, cell }, found) in wanted.iter().zip(found) {
            let span = Span {
                start: MoveId::of(first + start as u32),
                len: (found.end - start) as u16,
                on_messages: found.on_messages,
            };
            let (outlined, slot) = (
                self.outline(node, cell),
                self.slots(mode).0[node].at(cell.number()),
            );
            let outline = outlined.outline.load(Ordering::Relaxed);
            for slot in [outlined, slot] {
                slot.outline.store(outline | WAS_LEARNT, Ordering::Relaxed);
            }
            let mut stats = MoveStats::of_cell(slot.in_flight());
            stats.add(found.stats);
            slot.fill(stats, span, found.labels);
            (start, new_cells) = (found.end, new_cells + u64::from(outline & WAS_LEARNT == 0));
        }
        self.learnt.fetch_add(new_cells, Ordering::Relaxed);
    }

    /// One effect that stands for all of a move's.
    pub(super) fn combined(&self, effects: &[Effect]) -> Effect {
        match effects {
            [] => Effect::default(),
            [only] => *only,
            _ => {
                let mut row = [Effect::default(); MAX_NODES];
                row[..effects.len()].copy_from_slice(effects);
                Effect::new(Effect::LIST, self.lists.push(1, &[row]))
            }
        }
    }

    /// The effects of a list, then zeros.
    #[inline(always)]
    pub fn listed(&self, list: Effect) -> &[Effect; MAX_NODES] {
        &self.lists.run(list.operation(), 1)[0]
    }

    #[cold]
    pub(super) fn break_move(&self, mut step: Move, why: Broken) -> Move {
        let mut broken = self.broken.lock();
        step.effect = Effect::new(Effect::BROKEN, broken.len() as u32);
        step.label = Move::NO_LABEL;
        broken.push(why);
        step
    }

    #[inline(always)]
    fn effects<'m>(&'m self, step: &'m Move) -> Result<&'m [Effect], Broken> {
        match step.effect {
            list if list.is_list() => Ok(self.listed(list)),
            broken if step.is_broken() => Err(self.why_broken(broken)),
            _ => Ok(std::slice::from_ref(&step.effect)),
        }
    }

    #[cold]
    fn why_broken(&self, broken: Effect) -> Broken {
        self.broken.lock()[broken.operation() as usize].clone()
    }

    /// Takes a move, in place. The net cap is left to the caller.
    #[inline(always)]
    pub fn apply(&self, world: &mut World, step: &Move) -> Result<(), Broken> {
        let fields = world.fields_mut();
        fields[1 + step.node()] ^= step.difference;
        for &effect in self
            .effects(step)?
            .iter()
            .take_while(|effect| effect.is_some())
        {
            let value = &mut fields[effect.field()];
            *value ^= self.difference(*value, effect)?;
        }
        Ok(())
    }

    /// The global part after a move.
    #[inline]
    pub fn global_after(&self, global: GlobalId, step: &Move) -> Result<GlobalId, Broken> {
        let (first, value) = (self.effects(step)?[0], global.number());
        if first.is_some() && first.field() == 0 {
            return Ok(GlobalId::of(value ^ self.difference(value, first)?));
        }
        Ok(global)
    }

    /// Begins to look up the bits that an effect changes in a value of its field.
    #[inline(always)]
    pub fn probe(&self, value: u32, effect: Effect) -> Probe<'_> {
        self.results[effect.field()].probe(value, effect.operation())
    }

    #[inline(always)]
    pub(super) fn recall(&self, value: u32, effect: Effect) -> Option<u32> {
        self.results[effect.field()].get(value, effect.operation())
    }

    pub(super) fn remember(&self, value: u32, effect: Effect, difference: u32) {
        self.results[effect.field()].put(value, effect.operation(), difference);
    }

    #[inline(always)]
    fn difference(&self, value: u32, effect: Effect) -> Result<u32, Broken> {
        (self.recall(value, effect)).map_or_else(|| self.learn_difference(value, effect), Ok)
    }

    #[cold]
    pub(super) fn learn_difference(&self, value: u32, effect: Effect) -> Result<u32, Broken> {
        let ActorSpace {
            env,
            cells,
            effects,
            ..
        } = &*self.space;
        let after = match effect.field().checked_sub(1) {
            None => (effects.apply_to_global(env, GlobalId::of(value), effect)?).number(),
            Some(node) => {
                let mut cell = cells.get(node, CellId::of(value));
                effects.apply_to_cell(env, &mut cell, effect)?;
                cells.intern(node, &cell).number()
            }
        };
        self.remember(value, effect, value ^ after);
        Ok(value ^ after)
    }
}
