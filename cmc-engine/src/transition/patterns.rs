//! What an action does at a local, whatever the channels hold: this is where the rules of the
//! network meet those of a node. Locals repeat far more than cells do.

use bytemuck::Zeroable;
use smallvec::SmallVec;

use super::local::{Reaction, bits};
use super::{Broken, Effect, Group, Hint, Local, Memo, Move, Stepper, Trait, Trigger};
use crate::run::MAX_NODES;
use crate::store::{hash, prefetch};
use crate::{ActionKind, PropertyKind};

const FIRST_SLOTS: usize = 1 << 8;
/// From this many slots up, the cache grows only if it is paying its way.
const TRIAL_SLOTS: usize = 1 << 12;
const MOST_SLOTS: usize = 1 << 17;

/// A move, apart from the number of its next cell and the position of its message.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct Pattern {
    pub step: Move,
    pub local: Local,
    /// What the node sends itself.
    pub to_self: Effect,
    /// A bit for each of the node's own channels that is emptied.
    pub empties: u8,
    /// The [`Trait`]s that it has whatever the cell.
    pub traits: u16,
}

/// Names a pattern. Never all zeros.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct Key {
    words: [u32; 4],
    hash: u32,
}

impl Key {
    #[inline]
    pub fn new(node: usize, local: Local, trigger: Trigger) -> Self {
        let head = u32::from_le_bytes([node as u8, trigger.kind as u8, trigger.operand, 0]);
        let words = [head, trigger.packet, local.state, local.pending];
        let hash = hash(&words) as u32;
        Self { words, hash }
    }

    fn parts(self) -> (usize, Local, Trigger) {
        let [head, packet, state, pending] = self.words;
        let [node, kind, operand, _] = head.to_le_bytes();
        let trigger = Trigger {
            kind: ActionKind::ALL[usize::from(kind) - 1],
            operand,
            packet,
        };
        (node.into(), Local { state, pending }, trigger)
    }
}

/// One worker's cache of patterns, each of which has a choice of two slots.
pub(super) struct Patterns {
    slots: Vec<[([u32; 4], Pattern); 2]>,
    /// Since the cache last grew.
    lookups: usize,
    misses: usize,
}

impl Default for Patterns {
    fn default() -> Self {
        Self {
            slots: bytemuck::zeroed_vec(FIRST_SLOTS / 2),
            lookups: 0,
            misses: 0,
        }
    }
}

impl Patterns {
    #[inline]
    fn place(&self, hash: u32) -> usize {
        hash as usize & (self.slots.len() - 1)
    }

    #[inline]
    pub fn prefetch(&self, key: &Key) {
        let [first, second] = &self.slots[self.place(key.hash)];
        prefetch(first);
        prefetch(&second.1);
    }

    #[inline]
    pub fn get(&mut self, memo: &Memo, stepper: &mut Stepper, key: &Key) -> &Pattern {
        self.lookups += 1;
        let pair = &self.slots[self.place(key.hash)];
        let side = usize::from(pair[1].0 == key.words);
        if pair[side].0 != key.words {
            self.add(memo, stepper, key);
        }
        &self.slots[self.place(key.hash)][side].1
    }

    #[cold]
    fn add(&mut self, memo: &Memo, stepper: &mut Stepper, key: &Key) {
        self.misses += 1;
        let size = 2 * self.slots.len();
        if self.misses > size / 2 {
            if size < TRIAL_SLOTS || size < MOST_SLOTS && self.lookups > self.misses / 8 * 9 {
                let old = std::mem::replace(&mut self.slots, bytemuck::zeroed_vec(size));
                for slot in old.into_flattened() {
                    self.keep(hash(&slot.0) as u32, slot);
                }
            }
            (self.lookups, self.misses) = (0, 0);
        }
        let (node, local, trigger) = key.parts();
        let pattern = memo.pattern(stepper, node, local, trigger);
        self.keep(key.hash, (key.words, pattern));
    }

    /// Puts a pattern in the first of its slots.
    fn keep(&mut self, hash: u32, slot: ([u32; 4], Pattern)) {
        let place = self.place(hash);
        self.slots[place] = [slot, self.slots[place][0]];
    }
}

impl Memo<'_> {
    fn pattern(
        &self,
        stepper: &mut Stepper,
        node: usize,
        local: Local,
        trigger: Trigger,
    ) -> Pattern {
        let mut pattern = Pattern {
            step: Move::new(node, trigger),
            local,
            to_self: Effect::default(),
            empties: 0,
            traits: match trigger.kind {
                ActionKind::Fire => 0,
                ActionKind::Flush | ActionKind::Wake | ActionKind::Reset => {
                    Trait::Busy.bit() | Trait::Drains.bit()
                }
                _ => Trait::Busy.bit(),
            },
        };
        if let Err(why) = self.fill_in(&mut pattern, stepper, trigger) {
            pattern.step = self.break_move(pattern.step, why);
        }
        pattern
    }

    fn fill_in(
        &self,
        pattern: &mut Pattern,
        stepper: &mut Stepper,
        trigger: Trigger,
    ) -> Result<(), Broken> {
        let (cells, rules) = (&*self.cells, &self.cells.rules);
        let (node, local, own) = (pattern.step.node(), pattern.local, 1 << pattern.step.node());
        let quiet = |local| Reaction {
            local,
            sends: SmallVec::new(),
            append: 0,
        };
        let reaction = match trigger.kind {
            ActionKind::Drop if rules.is_fifo() => {
                quiet(rules.with_reset(local, trigger.operand.into()))
            }
            ActionKind::Drop | ActionKind::Dup => quiet(local),
            _ => rules.react(stepper, node, local, trigger)?,
        };
        pattern.local = reaction.local;
        pattern.empties = match (trigger.kind, rules.is_fifo()) {
            (ActionKind::Drop, true) => 1 << trigger.operand,
            (ActionKind::Crash, true) => u8::MAX >> (MAX_NODES - rules.run.nodes()),
            (ActionKind::Crash, false) => own,
            _ => 0,
        };
        // The other end of each link that is emptied here is reset, before the sends.
        let resets = pattern.empties & !own;
        let sends = &reaction.sends;
        let reached = sends.iter().fold(resets, |set, send| set | 1 << send.0);

        let mut effects = SmallVec::<[Effect; MAX_NODES]>::new();
        let on_shared = Effect::on_shared(Group::of(trigger.kind), reaction.append);
        if on_shared.is_some() {
            effects.push(on_shared);
        }
        for dst in bits(reached) {
            let mut packets = SmallVec::<[u32; 8]>::new();
            for &(_, packet) in sends.iter().filter(|send| send.0 == dst) {
                packets.push(packet);
            }
            let effect = cells.effect(node, dst.into(), resets & 1 << dst != 0, &packets);
            if usize::from(dst) == node {
                pattern.to_self = effect;
            } else {
                effects.push(effect);
            }
        }

        let step = &mut pattern.step;
        step.effect = self.combined(&effects);
        // The order of a log counts, and a fault ranks below all work.
        if !on_shared.is_some() {
            step.hint = Hint::after(step, reached & !own, rules.is_fifo());
        }

        if rules.run.checks(PropertyKind::Action) {
            let faces = [local, reaction.local].map(|local| rules.face(local));
            let edge = cells.edges.number(node, faces, trigger, reaction.append);
            step.edge = edge.unwrap_or(Move::NO_EDGE);
        }
        Ok(())
    }
}
