//! What has been worked out from cells, which makes a transition a few table look-ups.
//!
//! All of it can be worked out again, so a search whose cells seldom recur may start a new memo.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bytemuck::Zeroable;
use crossbeam_utils::CachePadded;
use parking_lot::Mutex;

use super::cells::Cells;
use super::{Broken, Effect, Group, Move, Request, Span, Tally, World};
use crate::run::MAX_NODES;
use crate::store::{Paged, PairCache, Pool, Probe};

const SUMMARY_KNOWN: u64 = 1 << 63;

/// A group of a cell's moves. Its edges and span may be read once its tally was seen to be known.
#[derive(Zeroable)]
pub struct GroupSlot {
    tally: AtomicU64,
    edges: AtomicU64,
    span: AtomicU64,
}

impl GroupSlot {
    /// Two workers may have learnt the same group. The first one's stays, so that all who read it
    /// agree, and it is known when this returns.
    fn fill(&self, tally: Tally, span: Span, edges: u64) {
        const BEING_FILLED: u64 = 1;
        let claim =
            self.tally
                .compare_exchange(0, BEING_FILLED, Ordering::Relaxed, Ordering::Relaxed);
        if claim.is_ok() {
            self.edges.store(edges, Ordering::Relaxed);
            self.span.store(bytemuck::cast(span), Ordering::Relaxed);
            self.tally.store(tally.0, Ordering::Release);
        }
        while !self.is_known() {
            std::thread::yield_now();
        }
    }

    #[inline(always)]
    pub fn tally(&self) -> Tally {
        Tally(self.tally.load(Ordering::Acquire))
    }

    #[inline(always)]
    pub fn is_known(&self) -> bool {
        self.tally().cells() != 0
    }

    /// See [`super::edges`].
    #[inline(always)]
    pub fn edges(&self) -> u64 {
        self.edges.load(Ordering::Relaxed)
    }

    #[inline(always)]
    pub fn span(&self) -> Span {
        bytemuck::cast(self.span.load(Ordering::Relaxed))
    }
}

/// What a search needs of a cell at every visit.
#[derive(Zeroable)]
pub struct Record {
    pub work: GroupSlot,
    /// The face in the low half, and the entries of the inbound channels in the high one.
    summary: AtomicU64,
}

static UNKNOWN: Record = Record {
    work: GroupSlot {
        tally: AtomicU64::new(0),
        edges: AtomicU64::new(0),
        span: AtomicU64::new(0),
    },
    summary: AtomicU64::new(0),
};

/// What can be seen of a cell without running the core.
#[derive(Clone, Copy)]
pub struct Summary {
    pub face: u32,
    pub in_flight: u32,
}

impl Record {
    /// Holds once the work was seen to be known.
    #[inline(always)]
    pub fn summary(&self) -> Summary {
        let summary = self.summary.load(Ordering::Relaxed);
        Summary {
            face: summary as u32,
            in_flight: u32::from((summary >> 32) as u16),
        }
    }
}

/// What is true of a group's moves together.
#[derive(Default)]
pub(super) struct Learnt {
    /// Where its moves end, among those that are learnt with it.
    pub end: usize,
    pub traits: u16,
    pub deliveries: u16,
    pub edges: u64,
}

/// What is known of one node's cells.
#[derive(Default)]
pub struct NodeMemo {
    records: Paged<Record, 17>,
    faults: [Paged<GroupSlot, 17>; 3],
}

impl NodeMemo {
    #[inline(always)]
    pub fn record(&self, cell: u32) -> &Record {
        self.records.peek(cell).unwrap_or(&UNKNOWN)
    }

    #[inline(always)]
    pub fn group(&self, cell: u32, group: Group) -> &GroupSlot {
        match group {
            Group::Work => &self.record(cell).work,
            _ => self.faults[group as usize - 1]
                .peek(cell)
                .unwrap_or(&UNKNOWN.work),
        }
    }
}

/// The moves of cells, and what effects do.
pub struct Memo<'a> {
    pub cells: Arc<Cells<'a>>,
    nodes: Vec<NodeMemo>,
    moves: Pool<Move, 19>,
    /// Each row has the effects of a move that has several, then zeros.
    lists: Pool<[Effect; MAX_NODES], 16>,
    /// For each field, the bits that each effect changes in each of its values.
    affected: Vec<PairCache>,
    broken: Mutex<Vec<Broken>>,
    /// How many cells have had their work published.
    learnt: CachePadded<AtomicU64>,
}

impl<'a> Memo<'a> {
    pub fn new(cells: Arc<Cells<'a>>) -> Self {
        let nodes = cells.rules.run.nodes();
        Self {
            cells,
            nodes: (0..nodes).map(|_| NodeMemo::default()).collect(),
            moves: Pool::default(),
            lists: Pool::default(),
            affected: (0..=nodes).map(|_| PairCache::default()).collect(),
            broken: Mutex::default(),
            learnt: CachePadded::default(),
        }
    }

    pub fn nodes<const N: usize>(&self) -> &[NodeMemo; N] {
        self.nodes[..].try_into().expect("N is the number of nodes")
    }

    /// How many cells have had their work worked out.
    pub fn cells_learnt(&self) -> u64 {
        self.learnt.load(Ordering::Relaxed)
    }

    /// About how much memory it holds.
    pub fn bytes(&self) -> u64 {
        let caches: usize = self.affected.iter().map(PairCache::bytes).sum();
        let bytes = self.moves.bound() as usize * size_of::<Move>()
            + self.lists.bound() as usize * size_of::<[Effect; MAX_NODES]>()
            + self.cells_learnt() as usize * size_of::<Record>();
        (bytes + caches) as u64
    }

    #[inline(always)]
    pub fn summary(&self, node: usize, cell: u32) -> Summary {
        let record = self.nodes[node].records.at(cell);
        if record.summary.load(Ordering::Relaxed) == 0 {
            self.summarise(node, cell, record);
        }
        record.summary()
    }

    #[cold]
    fn summarise(&self, node: usize, cell: u32, record: &Record) {
        let (rules, cell) = (&self.cells.rules, self.cells.cell(node, cell));
        let channels = cell.channels[..self.nodes.len()].iter();
        let in_flight: usize = channels.map(|&channel| rules.entries(channel).len()).sum();
        let summary = (in_flight as u64) << 32 | u64::from(rules.face(cell.local));
        record
            .summary
            .store(SUMMARY_KNOWN | summary, Ordering::Relaxed);
    }

    #[inline(always)]
    pub fn moves(&self, span: Span) -> &[Move] {
        self.moves.run(span.start, span.len.into())
    }

    #[inline(always)]
    pub fn move_at(&self, number: u32) -> &Move {
        &self.moves.run(number, 1)[0]
    }

    #[inline(always)]
    pub fn prefetch_move(&self, number: u32) {
        self.moves.prefetch(number);
    }

    /// Makes the moves of some groups known.
    pub(super) fn publish(&self, requests: &[Request], groups: &[Learnt], moves: &[Move]) {
        let first = self.moves.push(moves.len() as u32, moves);
        let (mut start, mut work) = (0, 0);
        for (request, group) in requests.iter().zip(groups) {
            let (node, cell) = (usize::from(request.node), request.cell);
            let span = Span {
                start: first + start as u32,
                len: (group.end - start) as u16,
                deliveries: group.deliveries,
            };
            let in_flight = self.summary(node, cell).in_flight;
            let tally = Tally::new(
                node,
                in_flight,
                span.len,
                span.deliveries != 0,
                group.traits,
            );
            let slot = match request.group {
                Group::Work => &self.nodes[node].records.at(cell).work,
                fault => self.nodes[node].faults[fault as usize - 1].at(cell),
            };
            slot.fill(tally, span, group.edges);
            (start, work) = (group.end, work + u64::from(request.group == Group::Work));
        }
        self.learnt.fetch_add(work, Ordering::Relaxed);
    }

    /// One effect that stands for all of a move's.
    pub(super) fn combined(&self, effects: &[Effect]) -> Effect {
        match effects {
            [] => Effect::default(),
            [only] => *only,
            _ => {
                let mut row = [Effect::default(); MAX_NODES];
                row[..effects.len()].copy_from_slice(effects);
                Effect::list(self.lists.push(1, &[row]))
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
        (step.effect, step.edge) = (Effect::broken(broken.len()), Move::NO_EDGE);
        broken.push(why);
        step
    }

    /// Takes a move, in place. The net cap is left to the caller.
    #[inline(always)]
    pub fn apply(&self, world: &mut World, step: &Move) -> Result<(), Broken> {
        let fields = world.fields_mut();
        fields[1 + step.node()] ^= step.difference;
        let effects = match step.effect {
            list if list.is_list() => self.listed(list),
            broken if broken.is_broken() => return Err(self.why_broken(broken)),
            _ => std::slice::from_ref(&step.effect),
        };
        for &effect in effects.iter().take_while(|effect| effect.is_some()) {
            let value = &mut fields[effect.field()];
            *value ^= self.difference(*value, effect)?;
        }
        Ok(())
    }

    #[cold]
    fn why_broken(&self, broken: Effect) -> Broken {
        self.broken.lock()[broken.operation() as usize].clone()
    }

    /// The shared part after a move that is not broken.
    #[inline]
    pub fn shared_after(&self, shared: u32, step: &Move) -> Result<u32, Broken> {
        let first = match step.effect {
            list if list.is_list() => self.listed(list)[0],
            only => only,
        };
        if first.is_on_shared() {
            return Ok(shared ^ self.difference(shared, first)?);
        }
        Ok(shared)
    }

    /// Begins to look up the bits that an effect changes in a value of its field.
    #[inline(always)]
    pub fn probe(&self, value: u32, effect: Effect) -> Probe<'_> {
        self.affected[effect.field()].probe(value, effect.operation())
    }

    #[inline(always)]
    pub(super) fn recall(&self, value: u32, effect: Effect) -> Option<u32> {
        self.affected[effect.field()].get(value, effect.operation())
    }

    pub(super) fn remember(&self, value: u32, effect: Effect, difference: u32) {
        self.affected[effect.field()].put(value, effect.operation(), difference);
    }

    #[inline(always)]
    fn difference(&self, value: u32, effect: Effect) -> Result<u32, Broken> {
        self.recall(value, effect)
            .map_or_else(|| self.learn_difference(value, effect), Ok)
    }

    #[cold]
    pub(super) fn learn_difference(&self, value: u32, effect: Effect) -> Result<u32, Broken> {
        let after = match effect.field().checked_sub(1) {
            None => self.cells.affect_shared(value, effect)?,
            Some(node) => {
                let mut cell = self.cells.cell(node, value);
                self.cells.affect(&mut cell, effect)?;
                self.cells.intern(node, &cell)
            }
        };
        self.remember(value, effect, value ^ after);
        Ok(value ^ after)
    }
}
