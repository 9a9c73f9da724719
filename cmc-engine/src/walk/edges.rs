//! Judges action properties once per view and edge, and not once per transition.
//!
//! An action's network index varies among worlds with one view, and a property may read it. So
//! each view keeps, per node, a set of edges and a set of indexes, every pair of which has been
//! judged. Some pairs occur in no world. If one fails, nothing is concluded: that view's real
//! transitions are from then on judged one by one.

use super::World;
use super::actors::ActorWalker;
use super::survey::Survey;
use super::views::JUDGE_EACH_ACTION;
use crate::Action;
use crate::transition::{EDGE_INDEX_SHIFT, EDGE_INDEXED, Move, View, bits};

impl<const N: usize> ActorWalker<'_, N> {
    /// Whether action properties are known to hold of every enabled action.
    pub(super) fn judge_edges(&mut self, world: &World, survey: &Survey<N>, entry: usize) -> bool {
        let judged = self.views.table.judged(entry);
        if survey.has_only(judged) {
            return true;
        } else if survey.is_unnumbered || self.views.table.flags(entry) & JUDGE_EACH_ACTION != 0 {
            return false;
        }
        let (memo, view) = (self.surveyor.memo, survey.faces.view());
        self.viewer.show(&view, false);
        for (node, (need, have)) in survey.edges.into_iter().zip(judged).enumerate() {
            if need & !have == 0 {
                continue;
            }
            let (all_indexes, new_indexes) = (
                (have | need) >> EDGE_INDEX_SHIFT,
                (need & !have) >> EDGE_INDEX_SHIFT,
            );
            let mut done = 0;
            for group in self.surveyor.groups(world) {
                let span = self.surveyor.nodes[node]
                    .group(world.cells[node], group)
                    .span();
                for step in memo.moves(span) {
                    let edge = 1 << step.edge;
                    let indexes = match (edge & EDGE_INDEXED != 0, edge & have != 0) {
                        _ if edge & done != 0 => 0,
                        (true, true) => new_indexes,
                        (true, false) => all_indexes,
                        (false, known) => u64::from(!known),
                    };
                    done |= edge;
                    if indexes != 0 && !self.holds_at(world, view, step, indexes) {
                        self.views.table.add_flags(entry, JUDGE_EACH_ACTION);
                        return false;
                    }
                }
            }
            // Edges that this world lacks were not judged on the new indexes.
            let kept = if new_indexes == 0 {
                have
            } else {
                have & !EDGE_INDEXED
            };
            self.views.table.set_judged(entry, node, kept | need);
        }
        true
    }

    fn holds_at(&mut self, world: &World, mut view: View, step: &Move, indexes: u64) -> bool {
        let (memo, node) = (self.surveyor.memo, step.node());
        let Ok(shared) = memo.shared_after(world.shared, step) else {
            return false;
        };
        view.faces[node] = memo.summary(node, world.cells[node] ^ step.difference).face;
        view.log = memo.cells.shared(shared).log;
        let action = |index: u8| Action::new(step.kind(), node, step.operand, index.into());
        self.viewer
            .show(&view, true)
            .allows_all(bits(indexes as u32).map(action))
    }
}
