//! What the cache says of a whole world: its view, and its moves in sum.

use bytemuck::Zeroable;
use cmc_sys::CMC_MAX_ACTIONS;

use crate::PropertyKind;
use crate::check::view_cache::ViewKey;
use crate::env::{Environment, ModeId};
use crate::failure::Failure;
use crate::space::{Flag, INDEX_SHIFT, MoveCache, MoveStats, Slot, Span, Wanted, World};

const LABELS: u64 = (1 << INDEX_SHIFT) - 1;

/// What can be seen of a world without running the core.
#[derive(Clone, Copy)]
pub struct Outline<const N: usize> {
    pub view: ViewKey<N>,
    /// For each node, how many network entries come before its own.
    pub entries_before: [u32; N],
    pub in_flight: u32,
}

#[derive(Clone, Copy, Zeroable)]
pub struct Summary<const N: usize> {
    /// For each node, its set of labels, with the indexes that they have in the whole network.
    pub labels: [u64; N],
    pub spans: [Span; N],
    pub view: ViewKey<N>,
    pub stats: MoveStats,
    pub mode: ModeId,
    /// Whether a move is broken, or the world is past a cap.
    pub is_broken: bool,
}

impl<const N: usize> Summary<N> {
    #[inline(always)]
    pub fn is_quiescent(&self) -> bool {
        !self.stats.has(Flag::Busy)
    }

    /// Whether it has more messages than a set of labels has indexes.
    #[inline(always)]
    pub fn is_crowded(&self) -> bool {
        self.stats.in_flight() > u64::BITS - INDEX_SHIFT
    }

    /// Whether all its moves are among those that have been judged.
    #[inline(always)]
    pub fn has_only(&self, judged: [u64; N]) -> bool {
        let mut missing = u64::from(self.stats.has(Flag::Unlabelled) | self.is_crowded());
        each_node::<N>(|node| missing |= self.labels[node] & !judged[node]);
        missing == 0
    }
}

/// A loop that is sure to be unrolled, which keeps its sums in registers.
#[inline(always)]
pub fn each_node<const N: usize>(mut visit: impl FnMut(usize)) {
    macro_rules! unrolled {
        ($($node:literal)*) => { $(if $node < N { visit($node) })* };
    }
    const { assert!(N <= 8) };
    unrolled!(0 1 2 3 4 5 6 7);
}

/// Reads the cache of moves, and never runs the core.
#[derive(Clone, Copy)]
pub struct Reader<'a, const N: usize> {
    pub cache: &'a MoveCache<'a>,
    pub env: &'a Environment<'a>,
    net_cap: u32,
    pub checks_actions: bool,
    pub checks_liveness: bool,
    pub is_symmetric: bool,
}

impl<'a, const N: usize> Reader<'a, N> {
    pub fn new(cache: &'a MoveCache<'a>) -> Self {
        let env = &cache.space.env;
        Self {
            cache,
            env,
            net_cap: env.run.budgets().net_cap.into(),
            checks_actions: env.run.checks(PropertyKind::Action),
            checks_liveness: env.run.checks(PropertyKind::Eventually),
            is_symmetric: env.symmetry.is_some(),
        }
    }

    /// Fails if the world is past the net cap.
    #[inline(always)]
    pub fn outline(&self, world: &World) -> Result<Outline<N>, Failure> {
        let (mut view, mut entries_before, mut in_flight) = (ViewKey::zeroed(), [0; N], 0);
        each_node::<N>(
            #[inline(always)]
            |node| {
                let slot = self.cache.outline(node, world.cells[node]);
                (view.visible[node], entries_before[node]) = (slot.visible(), in_flight);
                in_flight += slot.in_flight();
            },
        );
        self.env.channels.check_cap(in_flight)?;
        view.log = self.env.globals.log_and_mode(world.global).0;
        Ok(Outline {
            view,
            entries_before,
            in_flight,
        })
    }

    #[inline(always)]
    pub fn mode(&self, world: &World) -> ModeId {
        self.env.globals.log_and_mode(world.global).1
    }

    /// The slot of each of a world's cells.
    #[inline(always)]
    pub fn slots(&self, world: &World, mode: ModeId) -> [&'a Slot; N] {
        let slots = self.cache.slots(mode);
        std::array::from_fn(
            #[inline(always)]
            |node| slots.get(node, world.cells[node]),
        )
    }

    /// The cells of a world whose moves are not known.
    #[inline(always)]
    pub fn unknown(&self, world: &World) -> impl Iterator<Item = Wanted> {
        let (mode, cells) = (self.mode(world), world.cells);
        let slots = self.slots(world, mode);
        let unknown = (0..N).filter(move |&node| !slots[node].is_known());
        unknown.map(move |node| Wanted {
            node,
            mode,
            cell: cells[node],
        })
    }

    /// Fills in a world's summary, and returns whether the moves of all its cells are known.
    #[inline(always)]
    pub fn summarise(&self, world: &World, summary: &mut Summary<N>) -> bool {
        (summary.view.log, summary.mode) = self.env.globals.log_and_mode(world.global);
        let (slots, mut stats) = (self.cache.slots(summary.mode), MoveStats::default());
        each_node::<N>(
            #[inline(always)]
            |node| {
                let (slot, entries_before) =
                    (slots.get(node, world.cells[node]), stats.in_flight());
                stats.add(slot.stats());
                let labels = slot.labels();
                summary.labels[node] =
                    labels & LABELS | (labels & !LABELS).wrapping_shl(entries_before);
                (summary.view.visible[node], summary.spans[node]) = (slot.visible(), slot.span());
            },
        );
        if self.is_symmetric {
            // In a renaming of the world, a message may have any index.
            let indexes = !u64::MAX.wrapping_shl(stats.in_flight()) << INDEX_SHIFT;
            each_node::<N>(|node| summary.labels[node] |= indexes);
        }
        summary.stats = stats;
        summary.is_broken = stats.has(Flag::Broken)
            | (stats.in_flight() > self.net_cap)
            | (stats.moves() > CMC_MAX_ACTIONS);
        stats.cells() == N
    }
}
