//! A *local move* is a move apart from what depends on the channels of its cell. Locals repeat far
//! more than cells do, so the environment is asked once for each local and trigger.

use bytemuck::Zeroable;
use smallvec::SmallVec;

use super::cache::MoveCache;
use super::effects::Effect;
use super::moves::Move;
use super::sleep_set::SleepSet;
use super::stats::{Flag, MoveStats};
use crate::env::{BodyId, Local, Role, Stepper, Trigger, bits};
use crate::model::MAX_NODES;
use crate::store::{Id, hash, prefetch};
use crate::{ActionKind, PropertyKind};

const FIRST_SLOTS: usize = 1 << 8;
/// From this many slots up, the cache grows only if it is paying its way.
const TRIAL_SLOTS: usize = 1 << 12;
const MOST_SLOTS: usize = 1 << 17;

#[derive(Clone, Copy, Zeroable)]
pub(super) struct LocalMove {
    /// All but the next cell and the position of the message.
    pub step: Move,
    pub local: Local,
    /// What it does to its own cell's links.
    pub on_own_cell: Effect,
    pub stats: MoveStats,
    pub has_next_outcome: bool,
}

impl LocalMove {
    fn new(cache: &MoveCache, stepper: &mut Stepper, key: &Key) -> Self {
        let (space, env) = (&*cache.space, &cache.space.env);
        let (node, local, trigger) = key.parts();
        let mut step = Move::new(node, trigger);
        let stats = |is_plain| {
            let mut stats = MoveStats::of_move(node, trigger.kind.has_index(), is_plain);
            stats.set(Flag::Working, trigger.kind.rule().role == Role::Work);
            stats
        };
        let transition = match env.transition(stepper, node, local, trigger) {
            Ok(transition) => transition,
            Err(why) => {
                let (step, on_own_cell) = (cache.break_move(step, why), Effect::default());
                return Self {
                    step,
                    local,
                    on_own_cell,
                    stats: stats(false),
                    has_next_outcome: false,
                };
            }
        };
        let on_cell = |node| space.effects.on_cell(env, node, &transition.ops);
        let others = (transition.ops.iter()).fold(0u8, |set, it| set | 1 << it.dst) & !(1 << node);
        let mut effects = SmallVec::<[Effect; MAX_NODES]>::new();
        effects.extend(Some(space.effects.on_global(transition.change)).filter(|it| it.is_some()));
        effects.extend(bits(others).map(on_cell));
        step.effect = cache.combined(&effects);
        let resets_taken =
            env.locals.reception(local).resets & !env.locals.reception(transition.local).resets;
        let hash = (cache
            .reducer()
            .filter(|_| transition.is_plain(node, trigger)))
        .map(|it| it.hash_of_step(node, trigger, transition.local));
        step.sleep_set = SleepSet::of_move(node, trigger, &transition, resets_taken, hash);
        if env.run.checks(PropertyKind::Action) {
            let visible = [local, transition.local].map(|it| env.locals.visible(it));
            let label = (space.labels).bit(node, visible, trigger, transition.change.append);
            step.label = label.unwrap_or(Move::NO_LABEL);
        }
        Self {
            step,
            local: transition.local,
            has_next_outcome: transition.has_next_outcome,
            on_own_cell: on_cell(node as u8),
            stats: stats(transition.is_plain(node, trigger)),
        }
    }
}

/// A node, a local and a trigger. Its words are never all zeros.
#[derive(Clone, Copy)]
pub(super) struct Key {
    words: [u32; 4],
    hash: u32,
}

impl Key {
    #[inline]
    pub fn new(node: usize, local: Local, trigger: Trigger) -> Self {
        let head = u32::from_le_bytes([
            node as u8,
            trigger.kind as u8,
            trigger.operand,
            trigger.outcome,
        ]);
        let words = [
            head,
            trigger.body.number(),
            local.state.number(),
            local.pending.number(),
        ];
        let hash = hash(&words) as u32;
        Self { words, hash }
    }

    pub fn next_outcome(self) -> Self {
        let (node, local, trigger) = self.parts();
        Self::new(node, local, trigger.next_outcome())
    }

    fn parts(self) -> (usize, Local, Trigger) {
        let [head, body, state, pending] = self.words;
        let [node, kind, operand, outcome] = head.to_le_bytes();
        let (kind, body) = (
            ActionKind::of(kind).expect("a key has a kind"),
            BodyId::of(body),
        );
        (
            node.into(),
            bytemuck::cast([state, pending]),
            Trigger {
                kind,
                operand,
                body,
                outcome,
            },
        )
    }
}

/// One worker's cache of local moves, each of which has a choice of two slots.
pub(super) struct LocalMoves {
    slots: Vec<[([u32; 4], LocalMove); 2]>,
    /// Since the cache last grew.
    lookups: usize,
    misses: usize,
}

impl Default for LocalMoves {
    fn default() -> Self {
        Self {
            slots: bytemuck::zeroed_vec(FIRST_SLOTS / 2),
            lookups: 0,
            misses: 0,
        }
    }
}

impl LocalMoves {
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
    pub fn get(&mut self, cache: &MoveCache, stepper: &mut Stepper, key: &Key) -> &LocalMove {
        self.lookups += 1;
        let pair = &self.slots[self.place(key.hash)];
        let side = usize::from(pair[1].0 == key.words);
        if pair[side].0 != key.words {
            self.add(cache, stepper, key);
        }
        &self.slots[self.place(key.hash)][side].1
    }

    #[cold]
    fn add(&mut self, cache: &MoveCache, stepper: &mut Stepper, key: &Key) {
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
        let made = LocalMove::new(cache, stepper, key);
        self.keep(key.hash, (key.words, made));
    }

    /// Puts a local move in the first of its slots.
    fn keep(&mut self, hash: u32, slot: ([u32; 4], LocalMove)) {
        let place = self.place(hash);
        self.slots[place] = [slot, self.slots[place][0]];
    }
}
