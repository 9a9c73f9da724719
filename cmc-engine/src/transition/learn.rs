//! Fills the memo, for many cells at a time.
//!
//! Where cells seldom recur, each needs a chain of trips to memory. So the work goes in passes,
//! and each pass starts the loads that the next one needs.

use super::cells::Unnumbered;
use super::edges::EDGE_INDEX_SHIFT;
use super::local::bits;
use super::memo::Learnt;
use super::patterns::{Key, Patterns};
use super::{Broken, Effect, Group, Memo, Move, Stepper, Trait, Trigger};
use crate::ActionKind;

/// A group of a cell's moves that is wanted. The cell must be within the net cap.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Request {
    pub node: u8,
    pub group: Group,
    pub cell: u32,
}

/// Asks for the bits that an effect changes in a value.
#[derive(Clone, Copy, bytemuck::Zeroable)]
pub struct Question {
    pub value: u32,
    pub effect: Effect,
    /// For the asker's own use.
    pub tag: u32,
    pub difference: u32,
}

/// An enabled action, whose pattern is being loaded.
struct Draft {
    key: Key,
    position: u8,
}

/// One worker's means of filling a [`Memo`].
pub struct Learner<'a> {
    memo: &'a Memo<'a>,
    pub stepper: Stepper<'a>,
    patterns: Patterns,
    /// For each request.
    groups: Vec<Learnt>,
    drafts: Vec<Draft>,
    moves: Vec<Move>,
    next_cells: Vec<Unnumbered>,
    open: Vec<usize>,
}

impl<'a> Learner<'a> {
    pub fn new(memo: &'a Memo<'a>) -> Self {
        Self {
            memo,
            stepper: memo.cells.rules.stepper(),
            patterns: Patterns::default(),
            groups: Vec::new(),
            drafts: Vec::new(),
            moves: Vec::new(),
            next_cells: Vec::new(),
            open: Vec::new(),
        }
    }

    /// Works groups out, up to the first that has a broken move: that may be a step that hangs,
    /// and each of those takes a second.
    pub fn learn(&mut self, requests: &[Request]) {
        self.groups.clear();
        self.drafts.clear();
        self.moves.clear();
        self.next_cells.clear();

        for request in requests {
            self.draft(*request);
            self.groups.push(Learnt {
                end: self.drafts.len(),
                ..Learnt::default()
            });
        }
        for position in 0..requests.len() {
            if !self.follow_patterns(position) {
                self.groups.truncate(position + 1);
                break;
            }
        }
        self.next_cells.truncate(self.moves.len());
        self.memo.cells.intern_all(&mut self.next_cells);

        let mut start = 0;
        for (request, group) in requests.iter().zip(&mut self.groups) {
            let own = start..group.end;
            finish(
                request.cell,
                &mut self.moves[own.clone()],
                &self.next_cells[own],
                group,
            );
            start = group.end;
        }
        self.memo.publish(requests, &self.groups, &self.moves);
    }

    /// Starts loading the cells of some requests.
    pub fn prefetch(&self, requests: &[Request]) {
        let cells = &*self.memo.cells;
        for request in requests {
            cells.prefetch(request.node.into(), request.cell);
        }
        for request in requests {
            cells.prefetch_parts(request.node.into(), request.cell);
        }
    }

    /// Lists a group's actions in libcmc's order, each with what it leaves of the channels.
    fn draft(&mut self, request: Request) {
        let (cells, rules) = (&*self.memo.cells, &self.memo.cells.rules);
        let node = usize::from(request.node);
        let cell = cells.cell(node, request.cell);
        let unchanged = Unnumbered::new(node, cell);
        let mut add = |trigger, position: usize, changed: Option<(usize, u32)>| {
            let (key, position) = (Key::new(node, cell.local, trigger), position as u8);
            self.patterns.prefetch(&key);
            self.drafts.push(Draft { key, position });
            // Changed where it lies, as a copy of what was just written would have to wait.
            let next = self.next_cells.push_mut(unchanged);
            if let Some((src, channel)) = changed {
                next.cell.channels[src] = channel;
            }
        };
        if request.group == Group::Crash {
            for trigger in rules.crashes(node, cell.local) {
                add(trigger, 0, None);
            }
            return;
        }
        let used = (0..).zip(cell.channels);
        let used = used.fold(0, |set, (src, channel)| {
            set | u16::from(channel != 0) << src
        });
        let mut entries_before = 0;
        for src in bits(used) {
            let (sender, channel) = (usize::from(src), cell.channels[usize::from(src)]);
            let is_blocked = rules.has_reset(cell.local, sender);
            let offered = if is_blocked {
                &[]
            } else {
                rules.offered(channel)
            };
            for (position, &[packet, _]) in offered.iter().enumerate() {
                let (trigger, rest) = match request.group {
                    Group::Dup => match rules.duplicated(channel, position) {
                        Some(more) => (Trigger::bare(ActionKind::Dup, src), more),
                        None => continue,
                    },
                    Group::Drop => (
                        Trigger::bare(ActionKind::Drop, src),
                        rules.without(channel, position),
                    ),
                    _ => (
                        Trigger::deliver(sender, packet),
                        rules.without(channel, position),
                    ),
                };
                add(trigger, entries_before + position, Some((sender, rest)));
            }
            entries_before += rules.entries(channel).len();
        }
        if request.group == Group::Work {
            for trigger in rules.triggers(node, cell.local) {
                add(trigger, 0, None);
            }
        }
    }

    /// Makes one request's drafts into moves and next cells. Returns whether none is broken.
    fn follow_patterns(&mut self, request: usize) -> bool {
        let memo = self.memo;
        let Learnt { end, traits, .. } = &mut self.groups[request];
        let drafted = self.moves.len()..*end;
        for (draft, next) in self.drafts[drafted.clone()]
            .iter()
            .zip(&mut self.next_cells[drafted])
        {
            let pattern = self.patterns.get(memo, &mut self.stepper, &draft.key);
            let step = self.moves.push_mut(pattern.step);
            step.position = draft.position;
            next.cell.local = pattern.local;
            for src in bits(pattern.empties) {
                next.cell.channels[usize::from(src)] = 0;
            }
            if pattern.to_self.is_some()
                && let Err(why) = memo.cells.affect(&mut next.cell, pattern.to_self)
            {
                *step = memo.break_move(*step, why);
            }
            *traits |= pattern.traits
                | if step.is_broken() {
                    Trait::Broken.bit()
                } else {
                    0
                };
        }
        *traits & Trait::Broken.bit() == 0
    }

    /// Fills in the difference of each question.
    pub fn answer(&mut self, questions: &mut [Question]) -> Result<(), Broken> {
        let (memo, cells) = (self.memo, &*self.memo.cells);
        self.open.clear();
        for (position, question) in questions.iter_mut().enumerate() {
            let Question { value, effect, .. } = *question;
            match (memo.recall(value, effect), effect.field().checked_sub(1)) {
                (Some(difference), _) => question.difference = difference,
                (None, None) => question.difference = memo.learn_difference(value, effect)?,
                (None, Some(node)) => {
                    cells.prefetch(node, value);
                    self.open.push(position);
                }
            }
        }
        self.next_cells.clear();
        for &position in &self.open {
            let Question { value, effect, .. } = questions[position];
            let node = effect.field() - 1;
            let cell = cells.cell(node, value);
            cells.prefetch_affected(&cell, effect);
            self.next_cells.push(Unnumbered::new(node, cell));
        }
        for (&position, next) in self.open.iter().zip(&mut self.next_cells) {
            cells.affect(&mut next.cell, questions[position].effect)?;
        }
        cells.intern_all(&mut self.next_cells);
        for (&position, next) in self.open.iter().zip(&self.next_cells) {
            let question = &mut questions[position];
            question.difference = question.value ^ next.number;
            memo.remember(question.value, question.effect, question.difference);
        }
        Ok(())
    }
}

/// Gives a cell's moves their next cells.
fn finish(cell: u32, moves: &mut [Move], next: &[Unnumbered], group: &mut Learnt) {
    for (step, next) in moves.iter_mut().zip(next) {
        step.difference = cell ^ next.number;
        if step.difference != 0 || step.effect.is_some() {
            step.set_senders();
            group.traits |= Trait::Busy.bit();
        }
        // A drop or a dup needs the index of its delivery, even if that has no edge.
        let delivers = step.is(ActionKind::Deliver);
        group.deliveries += u16::from(delivers);
        let index = u64::from(delivers).checked_shl(EDGE_INDEX_SHIFT + u32::from(step.position));
        for bit in [index, 1u64.checked_shl(step.edge.into())] {
            match bit {
                Some(bit) => group.edges |= bit,
                None => group.traits |= Trait::Unnumbered.bit(),
            }
        }
    }
}
