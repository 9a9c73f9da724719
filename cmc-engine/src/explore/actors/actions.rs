//! Judges action properties once for each view and label, and not once for each transition.
//!
//! An action's network index varies among worlds with one view, and a property may read it. So
//! each view keeps, for each node, a set of labels and a set of indexes, every pair of which has been
//! judged. Some pairs occur in no world. If one fails, nothing is concluded: that view's real
//! transitions are from then on judged one by one, as are those that fit no set.

use smallvec::SmallVec;

use super::inspector::Inspector;
use super::summary::Summary;
use crate::Action;
use crate::check::view_cache::JUDGE_EACH_ACTION;
use crate::check::{SeenStep, View};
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
    let mut from = Source {
        inspector,
        world,
        view,
        questions: SmallVec::new(),
    };
    if has_sets {
        let mut sets = judged;
        for (node, need) in summary.labels.into_iter().enumerate() {
            if need & !sets[node] != 0 {
                sets[node] = from.extend_set(cache.moves(slots[node].span()), need, sets[node]);
            }
        }
        has_sets = from.all_hold();
        let table = &from.inspector.views.table;
        match has_sets {
            true => (0..N)
                .filter(|&it| sets[it] != judged[it])
                .for_each(|it| table.set_judged(entry, it, sets[it])),
            false => table.add_flags(entry, JUDGE_EACH_ACTION),
        }
    }
    if has_sets && !summary.stats.has(Flag::Unlabelled) {
        return true;
    }
    let (mut entries_before, is_symmetric) = (0, from.inspector.reader.is_symmetric);
    for slot in slots {
        let moves = cache.moves(slot.span()).iter();
        for step in moves.filter(|it| !has_sets || it.label == Move::NO_LABEL) {
            let index = step.action(entries_before).index();
            let indexes = match is_symmetric && step.kind().has_index() {
                true => 0..summary.stats.in_flight(),
                false => index..index + 1,
            };
            from.questions.extend(indexes.map(|first| Question {
                step,
                first,
                indexes: 1,
            }));
        }
        entries_before += slot.in_flight();
    }
    from.all_hold()
}

/// Whether action properties hold of a move, under each of some network indexes.
#[derive(Clone, Copy)]
struct Question<'a> {
    step: &'a Move,
    /// A set, whose lowest bit stands for `first`.
    indexes: u32,
    first: u32,
}

impl Question<'_> {
    fn names(self, action: Action) -> impl Iterator<Item = Action> + Clone {
        bits(self.indexes).map(move |bit| action.with_index(self.first + u32::from(bit)))
    }
}

/// A world whose actions are being judged.
struct Source<'w, 'a, const N: usize> {
    inspector: &'w mut Inspector<'a, N>,
    world: &'w World,
    view: View,
    questions: SmallVec<[Question<'a>; 32]>,
}

impl<'a, const N: usize> Source<'_, 'a, N> {
    /// Asks about the pairs that a node needs and does not have, and returns what it has if all hold.
    fn extend_set(&mut self, moves: &'a [Move], need: u64, have: u64) -> u64 {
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
            if indexes != 0 {
                self.questions.push(Question {
                    step,
                    indexes,
                    first: 0,
                });
            }
        }
        // Labels that this world lacks were not judged on the new indexes.
        need | if new_indexes == 0 {
            have
        } else {
            have & !INDEXED_LABELS
        }
    }

    /// The view after a move, unless that breaks a rule.
    #[inline]
    fn after(&self, step: &Move) -> Option<View> {
        let (reader, node, mut after) = (self.inspector.reader, step.node(), self.view);
        let global = reader.cache.global_after(self.world.global, step).ok()?;
        let cell = self.world.cells[node].flipped(step.difference);
        after.visible[node] = reader.cache.outline(node, cell).visible();
        after.log = reader.env.globals.log_and_mode(global).0;
        Some(after)
    }

    /// Answers the questions, and forgets them.
    fn all_hold(&mut self) -> bool {
        let questions = std::mem::take(&mut self.questions);
        if !self.inspector.reader.is_symmetric {
            self.inspector.viewer.show(&self.view, false);
            return questions.iter().all(|it| {
                self.after(it.step).is_some_and(|after| {
                    (self.inspector.viewer.show(&after, true))
                        .allows_all(it.names(it.step.action(0)))
                })
            });
        }
        let seen = |it: &Question| Some(SeenStep::new(it.step.action(0), &self.after(it.step)?));
        let Some(steps) = questions
            .iter()
            .map(seen)
            .collect::<Option<SmallVec<[_; 32]>>>()
        else {
            return false;
        };
        let mut all_hold = true;
        let asked =
            self.inspector
                .viewer
                .each_renamed_step(&self.view, &steps, |checker, it, action| {
                    all_hold = all_hold && checker.allows_all(questions[it].names(action));
                    Ok(())
                });
        asked.is_ok() && all_hold
    }
}
