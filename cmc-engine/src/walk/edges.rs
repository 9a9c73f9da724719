//! Judges action properties once per view and edge, and not once per transition.
//!
//! An action's network index varies among worlds with one view, and a property may read it. So
//! each view keeps, per node, a set of edges and a set of indexes, every pair of which has been
//! judged. Some pairs occur in no world. If one fails, nothing is concluded: that view's real
//! transitions are from then on judged one by one, as are those that fit no set.

use super::World;
use super::actors::ActorWalker;
use super::survey::Survey;
use super::views::JUDGE_EACH_ACTION;
use crate::Action;
use crate::transition::{EDGE_INDEX_SHIFT, EDGE_INDEXED, Move, View, bits};

impl<'a, const N: usize> ActorWalker<'a, N> {
    /// Whether action properties hold of every enabled action. If not, or if a move is broken,
    /// taking the actions in their order tells why.
    pub(super) fn judge_edges(&mut self, world: &World, survey: &Survey<N>, entry: usize) -> bool {
        let judged = self.views.table.judged(entry);
        if survey.is_broken || survey.has_only(judged) {
            return !survey.is_broken;
        }
        let view = survey.faces.view();
        self.viewer.show(&view, false);
        let mut has_sets =
            !survey.is_crowded() && self.views.table.flags(entry) & JUDGE_EACH_ACTION == 0;
        for (node, (need, have)) in survey.edges.into_iter().zip(judged).enumerate() {
            if !has_sets || need & !have == 0 {
                continue;
            }
            match self.extend_set(world, view, node, need, have) {
                Some(set) => self.views.table.set_judged(entry, node, set),
                None => {
                    self.views.table.add_flags(entry, JUDGE_EACH_ACTION);
                    has_sets = false;
                }
            }
        }
        if has_sets && !survey.is_unnumbered {
            return true;
        }
        let mut entries_before = 0;
        (0..N).all(|node| {
            let before = entries_before;
            entries_before += self
                .surveyor
                .memo
                .summary(node, world.cells[node])
                .in_flight;
            self.moves_at(world, node).all(|step| {
                has_sets && step.edge != Move::NO_EDGE
                    || self.holds(world, view, step, std::iter::once(step.action(before)))
            })
        })
    }

    fn moves_at(&self, world: &World, node: usize) -> impl Iterator<Item = &'a Move> + use<'a, N> {
        let (surveyor, cell) = (self.surveyor, world.cells[node]);
        let span = move |group| surveyor.nodes[node].group(cell, group).span();
        surveyor
            .groups(world)
            .flat_map(move |group| surveyor.memo.moves(span(group)))
    }

    /// Judges the pairs that a node needs and does not have, and returns what it has then.
    fn extend_set(
        &mut self,
        world: &World,
        view: View,
        node: usize,
        need: u64,
        have: u64,
    ) -> Option<u64> {
        let all_indexes = ((have | need) >> EDGE_INDEX_SHIFT) as u32;
        let new_indexes = ((need & !have) >> EDGE_INDEX_SHIFT) as u32;
        let mut done = 0;
        for step in self
            .moves_at(world, node)
            .filter(|step| step.edge != Move::NO_EDGE)
        {
            let edge = 1 << step.edge;
            let indexes = match (edge & EDGE_INDEXED != 0, edge & have != 0) {
                _ if edge & done != 0 => 0,
                (true, true) => new_indexes,
                (true, false) => all_indexes,
                (false, known) => u32::from(!known),
            };
            done |= edge;
            let action = |index: u8| Action::new(step.kind(), node, step.operand, index.into());
            if indexes != 0 && !self.holds(world, view, step, bits(indexes).map(action)) {
                return None;
            }
        }
        // Edges that this world lacks were not judged on the new indexes.
        let kept = if new_indexes == 0 {
            have
        } else {
            have & !EDGE_INDEXED
        };
        Some(kept | need)
    }

    /// Whether action properties hold of a move, under each of some names. The judge has `view`.
    fn holds(
        &mut self,
        world: &World,
        mut view: View,
        step: &Move,
        names: impl Iterator<Item = Action> + Clone,
    ) -> bool {
        let (memo, node) = (self.surveyor.memo, step.node());
        let Ok(shared) = memo.shared_after(world.shared, step) else {
            return false;
        };
        view.faces[node] = memo.summary(node, world.cells[node] ^ step.difference).face;
        view.log = memo.cells.shared(shared).log;
        self.viewer.show(&view, true).allows_all(names)
    }
}
