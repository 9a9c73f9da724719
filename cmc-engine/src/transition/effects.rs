//! What a move does to the world beyond its own cell.

use bytemuck::{Pod, Zeroable};

use super::cells::{Cell, Cells};
use super::{Broken, FIELDS, Group, Seat};
use crate::store::{Lists, Records, exhausted};

const FIELD_BITS: u32 = 4;
const RESETS: u32 = 1 << 8;
const SENDS: u32 = 1 << 9;

/// An operation on one field of a world. All zeros is none. In a move, it may stand for a list
/// of effects, or for the reason why the move is broken.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
pub struct Effect(pub(super) u32);

impl Effect {
    const LIST: usize = FIELDS;
    const BROKEN: usize = FIELDS + 1;

    pub(super) fn list(number: u32) -> Self {
        Self::new(Self::LIST, number.into())
    }

    pub(super) fn broken(reason: usize) -> Self {
        Self::new(Self::BROKEN, reason as u64)
    }

    #[inline(always)]
    pub fn is_list(self) -> bool {
        self.field() == Self::LIST
    }

    #[inline(always)]
    pub(super) fn is_broken(self) -> bool {
        self.field() == Self::BROKEN
    }

    #[inline(always)]
    pub(super) fn is_on_shared(self) -> bool {
        self.is_some() && self.field() == 0
    }

    fn new(field: usize, operation: u64) -> Self {
        let word = u32::try_from(operation << FIELD_BITS | field as u64);
        Self(word.unwrap_or_else(|_| exhausted()))
    }

    /// Spends a fault of the group, unless that is work, and adds to the log.
    pub(super) fn on_shared(group: Group, append: u32) -> Self {
        Self::new(0, u64::from(append) << 2 | group as u64)
    }

    #[inline(always)]
    pub fn is_some(self) -> bool {
        self.0 != 0
    }

    #[inline(always)]
    pub fn field(self) -> usize {
        (self.0 % (1 << FIELD_BITS)) as usize
    }

    #[inline(always)]
    pub(super) fn operation(self) -> u32 {
        self.0 >> FIELD_BITS
    }
}

/// Numbers the operations on cells.
pub(super) struct Operations {
    /// The sender with flags, the first packet, and the list of the others.
    operations: Records,
    later_packets: Lists,
}

impl Default for Operations {
    fn default() -> Self {
        Self {
            operations: Records::new(3),
            later_packets: Lists::default(),
        }
    }
}

impl Cells<'_> {
    /// The effect of sending packets on a link, which is first reset if `resets`.
    pub(super) fn effect(&self, src: usize, dst: usize, resets: bool, packets: &[u32]) -> Effect {
        let Operations {
            operations,
            later_packets,
        } = &self.effects;
        let head = src as u32 | if resets { RESETS } else { 0 };
        let operation = match packets {
            [] => operations.intern(&[head, 0, 0]),
            [first, later @ ..] => operations.intern_at(
                self.rules.seat(*first, Seat::Effect),
                &[head | SENDS, *first, later_packets.intern(later)],
            ),
        };
        Effect::new(1 + dst, operation.into())
    }

    /// Starts loading what [`Self::affect`] will need.
    #[inline]
    pub(super) fn prefetch_affected(&self, cell: &Cell, effect: Effect) {
        let words = self.effects.operations.get(effect.operation());
        let channel = cell.channels[usize::from(words[0] as u8)];
        self.rules.sends.probe(channel, words[1]).prefetch();
    }

    #[inline]
    pub(super) fn affect(&self, cell: &mut Cell, effect: Effect) -> Result<(), Broken> {
        let words = self.effects.operations.get(effect.operation());
        let (head, src) = (words[0], usize::from(words[0] as u8));
        if head & RESETS != 0 {
            cell.channels[src] = 0;
            cell.local = self.rules.with_reset(cell.local, src);
        }
        if head & SENDS != 0 {
            for &packet in [words[1]]
                .iter()
                .chain(self.effects.later_packets.get(words[2]))
            {
                cell.channels[src] = self.rules.with(cell.channels[src], packet)?;
            }
        }
        Ok(())
    }

    /// The shared part after an effect on it.
    pub(super) fn affect_shared(&self, number: u32, effect: Effect) -> Result<u32, Broken> {
        let (group, append) = (effect.operation() as usize & 3, effect.operation() >> 2);
        let mut shared = self.shared(number);
        if group != Group::Work as usize {
            shared.left[group] -= 1;
        }
        shared.log = self.rules.appended(shared.log, append)?;
        Ok(self.intern_shared(shared))
    }
}
