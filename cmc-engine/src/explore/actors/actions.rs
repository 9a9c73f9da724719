//! Judges action properties once for each view and label, and not once for each transition.
//!
//! An action's network index varies among worlds with one view, and a property may read it. So
//! each view keeps, for each node, a set of labels and a set of indexes, every pair of which has been
//! judged. Some pairs occur in no world. If one fails, nothing is concluded: that view's real
//! transitions are from then on judged one by one, as are those that fit no set.

use super::inspector::Inspector;
use super::summary::Summary;
use crate::Action;
use crate::check::View;
use crate::check::view_cache::JUDGE_EACH_ACTION;
use crate::env::bits;
use crate::space::{Flag, INDEX_SHIFT, INDEXED_LABELS, Move, World};

/// Whether action properties hold of every enabled action. If not, or if a move is broken, taking
/// the actions in their order tells why.
pub fn judge_actions<const N: usize>(
    inspector: &mut Inspector<N>,
    world: &World,
    summary: &Summary<N>,
    entry: usize,
) -> bool {
    if inspector.reader.env.run.has_history() {
        return false;
    }
    let judged = inspector.views.table.judged(entry);
    if summary.is_broken || summary.has_only(judged) {
        return !summary.is_broken;
    }
    let (cache, view) = (inspector.reader.cache, summary.view.view());
    let slots = inspector.reader.slots(world, summary.mode);
    let mut has_sets =
        !summary.is_crowded() && inspector.views.table.flags(entry) & JUDGE_EACH_ACTION == 0;
    inspector.viewer.show(&view, false);
    let mut from = Source {
        inspector,
        world,
        view,
    };
    for (node, (need, have)) in summary.labels.into_iter().zip(judged).enumerate() {
        if has_sets && need & !have != 0 {
            let extended = from.extend_set(cache.moves(slots[node].span()), need, have);
            has_sets = extended.is_some();
            match extended {
                Some(set) => from.inspector.views.table.set_judged(entry, node, set),
                None => (from.inspector.views.table).add_flags(entry, JUDGE_EACH_ACTION),
            }
        }
    }
    if has_sets && !summary.stats.has(Flag::Unlabelled) {
        return true;
    }
    let mut entries_before = 0;
    slots.into_iter().all(|slot| {
        let before = entries_before;
        entries_before += slot.in_flight();
        cache.moves(slot.span()).iter().all(|step| {
            has_sets && step.label != Move::NO_LABEL
                || from.holds(step, std::iter::once(step.action(before)))
        })
    })
}

/// A world whose actions are being judged. Its view has been shown to the checker.
struct Source<'w, 'a, const N: usize> {
    inspector: &'w mut Inspector<'a, N>,
    world: &'w World,
    view: View,
}

impl<const N: usize> Source<'_, '_, N> {
    /// Judges the pairs that a node needs and does not have, and returns what it has then.
    fn extend_set(&mut self, moves: &[Move], need: u64, have: u64) -> Option<u64> {
        let all_indexes = ((have | need) >> INDEX_SHIFT) as u32;
        let new_indexes = ((need & !have) >> INDEX_SHIFT) as u32;
        let mut done = 0;
        for step in moves.iter().filter(|step| step.label != Move::NO_LABEL) {
            let label = 1 << step.label;
            let indexes = match (label & INDEXED_LABELS != 0, label & have != 0) {
                _ if label & done != 0 => 0,
                (true, true) => new_indexes,
                (true, false) => all_indexes,
                (false, known) => u32::from(!known),
            };
            done |= label;
            let action =
                |index: u8| Action::new(step.kind(), step.node(), step.operand, index.into());
            if indexes != 0 && !self.holds(step, bits(indexes).map(action)) {
                return None;
            }
        }
        // Labels that this world lacks were not judged on the new indexes.
        Some(
            need | if new_indexes == 0 {
                have
            } else {
                have & !INDEXED_LABELS
            },
        )
    }

    /// Whether action properties hold of a move, under each of some names.
    fn holds(&mut self, step: &Move, names: impl Iterator<Item = Action> + Clone) -> bool {
        let (reader, node, mut after) = (self.inspector.reader, step.node(), self.view);
        let Ok(global) = reader.cache.global_after(self.world.global, step) else {
            return false;
        };
        let cell = self.world.cells[node].flipped(step.difference);
        after.visible[node] = reader.cache.outline(node, cell).visible();
        after.log = reader.env.globals.log_and_mode(global).0;
        self.inspector.viewer.show(&after, true).allows_all(names)
    }
}
