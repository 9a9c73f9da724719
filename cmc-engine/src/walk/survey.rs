//! What the memo says of a world: its view, its moves, and what must be known for it to pass.

use bytemuck::Zeroable;
use cmc_sys::CMC_MAX_ACTIONS;

use super::World;
use super::views::{self, Faces, Table};
use crate::PropertyKind;
use crate::failure::Failure;
use crate::store::prefetch;
use crate::transition::cells::Cells;
use crate::transition::{EDGE_INDEX_SHIFT, Group, Memo, NodeMemo, Request, Span, Tally, Trait};

const EDGES: u64 = (1 << EDGE_INDEX_SHIFT) - 1;

/// What can be seen of a world without running the core.
#[derive(Clone, Copy)]
pub struct Outline<const N: usize> {
    pub faces: Faces<N>,
    /// For each node, how many network entries come before its own.
    pub entries_before: [u32; N],
}

/// A world's enabled moves, in sum.
#[derive(Clone, Copy, Zeroable)]
pub struct Survey<const N: usize> {
    /// For each node, its set of edges, with the indexes that they have in the whole network.
    pub edges: [u64; N],
    pub faces: Faces<N>,
    pub count: u32,
    pub work: Tally,
    /// What is left of each fault budget, by group.
    pub left: [u8; 4],
    /// Whether a move is broken, or the world is past a cap.
    pub is_broken: bool,
    /// Whether the sets of edges lack a move.
    pub is_unnumbered: bool,
}

impl<const N: usize> Survey<N> {
    /// Crashes do not count, or a larger budget could hide a core that is stuck.
    #[inline(always)]
    pub fn is_quiescent(&self) -> bool {
        !self.work.has(Trait::Busy)
    }

    /// Whether its fair run is left to other worlds; see [`super::Pace`].
    #[inline(always)]
    pub fn is_deferred(&self, defers: bool) -> bool {
        defers & self.work.has_drain()
    }

    /// Whether it has more messages than a set of edges has indexes.
    #[inline(always)]
    pub fn is_crowded(&self) -> bool {
        self.work.in_flight() > u64::BITS - EDGE_INDEX_SHIFT
    }

    /// Whether a view that has had `judged` judged needs no more for this world.
    #[inline(always)]
    pub fn has_only(&self, judged: [u64; N]) -> bool {
        let mut missing = u64::from(self.is_unnumbered);
        each_node::<N>(|node| missing |= self.edges[node] & !judged[node]);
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

/// Reads the memo, and never adds to it.
#[derive(Clone, Copy)]
pub struct Surveyor<'a, const N: usize> {
    pub memo: &'a Memo<'a>,
    pub cells: &'a Cells<'a>,
    pub nodes: &'a [NodeMemo; N],
    net_cap: u32,
    pub checks_actions: bool,
    pub checks_liveness: bool,
}

impl<'a, const N: usize> Surveyor<'a, N> {
    pub fn new(memo: &'a Memo<'a>) -> Self {
        let run = memo.cells.rules.run;
        Self {
            memo,
            cells: &memo.cells,
            nodes: memo.nodes(),
            net_cap: run.budgets().net_cap.into(),
            checks_actions: run.checks(PropertyKind::Action),
            checks_liveness: run.checks(PropertyKind::Eventually),
        }
    }

    /// Fails if the world is past the net cap.
    #[inline(always)]
    pub fn outline(&self, world: &World) -> Result<Outline<N>, Failure> {
        let (mut faces, mut entries_before, mut in_flight) = ([0; N], [0; N], 0);
        each_node::<N>(
            #[inline(always)]
            |node| {
                let summary = self.memo.summary(node, world.cells[node]);
                (faces[node], entries_before[node]) = (summary.face, in_flight);
                in_flight += summary.in_flight;
            },
        );
        if in_flight > self.net_cap {
            self.cells.rules.check_net_cap(in_flight)?;
        }
        let faces = Faces {
            log: self.cells.shared(world.shared).log,
            faces,
        };
        Ok(Outline {
            faces,
            entries_before,
        })
    }

    /// The groups whose budget is not spent.
    #[inline(always)]
    pub fn groups(&self, world: &World) -> impl Iterator<Item = Group> + use<N> {
        let left = self.cells.shared(world.shared).left;
        Group::ALL
            .into_iter()
            .filter(move |group| group.is_allowed(left))
    }

    /// Starts loading what a survey will need.
    #[inline(always)]
    pub fn prefetch(&self, world: &World) {
        each_node::<N>(|node| prefetch(self.nodes[node].record(world.cells[node])));
        self.each_fault(world, |group| {
            each_node::<N>(|node| prefetch(self.nodes[node].group(world.cells[node], group)));
        });
    }

    #[inline(always)]
    fn each_fault(&self, world: &World, mut visit: impl FnMut(Group)) {
        let left = self.cells.shared(world.shared).left;
        if left != [0; 4] {
            for &group in &Group::ALL[1..] {
                if group.is_allowed(left) {
                    visit(group);
                }
            }
        }
    }

    /// Tells `wanted` of each of a world's groups that is not known.
    #[inline(always)]
    pub fn find_unknown(&self, world: &World, mut wanted: impl FnMut(Request)) {
        for group in self.groups(world) {
            for (node, (memo, &cell)) in (0..).zip(self.nodes.iter().zip(&world.cells)) {
                if !memo.group(cell, group).is_known() {
                    wanted(Request { node, group, cell });
                }
            }
        }
    }

    /// For each group and node, the moves of a world that has a survey.
    #[inline(always)]
    pub fn spans(&self, world: &World) -> [[Span; N]; 4] {
        let mut spans = [[Span::default(); N]; 4];
        let mut read = |group: Group| {
            each_node::<N>(
                #[inline(always)]
                |node| {
                    spans[group as usize][node] =
                        self.nodes[node].group(world.cells[node], group).span();
                },
            );
        };
        read(Group::Work);
        self.each_fault(world, read);
        spans
    }

    /// Fills in a world's survey, and returns whether all of its groups are known.
    #[inline(always)]
    pub fn survey(&self, world: &World, survey: &mut Survey<N>) -> bool {
        let mut work = Tally::default();
        each_node::<N>(
            #[inline(always)]
            |node| {
                let record = self.nodes[node].record(world.cells[node]);
                let entries_before = work.in_flight();
                work = work + record.work.tally();
                let edges = record.work.edges();
                survey.edges[node] = edges & EDGES | (edges & !EDGES).wrapping_shl(entries_before);
                survey.faces.faces[node] = record.summary().face;
            },
        );
        let shared = self.cells.shared(world.shared);
        (survey.faces.log, survey.left, survey.work) = (shared.log, shared.left, work);
        survey.count = work.moves();
        survey.is_broken = work.has(Trait::Broken) | (work.in_flight() > self.net_cap);
        survey.is_unnumbered = work.has(Trait::Unnumbered) | survey.is_crowded();
        let mut is_known = work.cells() == N;
        self.each_fault(
            world,
            #[inline(always)]
            |group| is_known &= self.add_faults(world, group, survey),
        );
        survey.is_broken |= survey.count > CMC_MAX_ACTIONS;
        is_known
    }

    #[inline(always)]
    fn add_faults(&self, world: &World, group: Group, survey: &mut Survey<N>) -> bool {
        let mut sum = Tally::default();
        each_node::<N>(
            #[inline(always)]
            |node| {
                let slot = self.nodes[node].group(world.cells[node], group);
                sum = sum + slot.tally();
                survey.edges[node] |= slot.edges();
            },
        );
        survey.count += sum.moves();
        survey.is_broken |= sum.has(Trait::Broken);
        survey.is_unnumbered |= sum.has(Trait::Unnumbered);
        sum.cells() == N
    }

    /// Whether the view has been judged on all that a world and its actions need. If so, also
    /// whether the world still needs its fair run.
    #[inline(always)]
    pub fn standing(
        &self,
        survey: &Survey<N>,
        hash: u32,
        views: &Table<N>,
        defers: bool,
    ) -> (bool, bool) {
        let Some(entry) = views.get(&survey.faces, hash) else {
            return (false, false);
        };
        let flag = |flag: u8, is_needed: bool| flag * u8::from(is_needed);
        let needed = views::ENTERED
            | flag(views::QUIESCENT_HOLDS, survey.is_quiescent())
            | flag(views::GOAL_KNOWN, self.checks_liveness);
        let flags = views.flags(entry);
        let is_judged = (needed & !flags == 0)
            & !survey.is_broken
            & (!self.checks_actions || survey.has_only(views.judged(entry)));
        let needs_run =
            self.checks_liveness && (flags & views::GOAL_MET == 0) & !survey.is_deferred(defers);
        (is_judged, is_judged & needs_run)
    }
}
