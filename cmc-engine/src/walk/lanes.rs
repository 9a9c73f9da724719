//! A direct-action state of up to eight lanes, each of which is a cell of the world.

use super::successors::{Change, Successor};
use super::{Successors, World};
use crate::sandbox::Edit;
use crate::store::{Records, SCATTER};
use crate::transition::Hint;

const RECENT: usize = 1 << 12;

pub struct Lanes<'a> {
    numberings: Vec<&'a Records>,
    /// The bits of each lane that belong to the state.
    in_state: [u64; 8],
    /// Values that this worker has numbered: each with its lane plus one, and its number.
    recent: Box<[(u64, u32, u32); RECENT]>,
}

impl<'a> Lanes<'a> {
    pub fn new(numberings: Vec<&'a Records>, state_size: usize) -> Self {
        let bytes: [u8; 64] = std::array::from_fn(|byte| if byte < state_size { !0 } else { 0 });
        Self {
            in_state: bytemuck::cast(bytes),
            numberings,
            recent: bytemuck::zeroed_box(),
        }
    }

    #[inline]
    pub fn read(&self, world: &World, state: &mut [u32]) {
        let lanes = state.as_chunks_mut::<2>().0.iter_mut();
        for ((lane, numbering), &cell) in lanes.zip(&self.numberings).zip(&world.cells) {
            lane.copy_from_slice(numbering.get(cell));
        }
    }

    #[inline(always)]
    fn number(&mut self, &Edit { value, lane, .. }: &Edit) -> u32 {
        let hash = (value ^ u64::from(lane) << 29).wrapping_mul(SCATTER);
        let recent = &mut self.recent[(hash >> (u64::BITS - RECENT.ilog2())) as usize];
        if (recent.0, recent.1) != (value, lane + 1) {
            std::hint::cold_path();
            let words: [u32; 2] = bytemuck::cast(value & self.in_state[lane as usize]);
            *recent = (
                value,
                lane + 1,
                self.numberings[lane as usize].intern(&words),
            );
        }
        recent.2
    }

    /// Adds the successor of each action that made an edit.
    #[inline]
    pub fn add_successors(
        &mut self,
        parent: usize,
        world: &World,
        edits: &[Edit],
        successors: &mut Successors,
    ) {
        let mut list = successors.list.fill(edits.len());
        let mut changes = successors.changes.fill(edits.len());
        let mut last_action = u32::MAX;
        for edit in edits {
            let difference = world.cells[edit.lane as usize] ^ self.number(edit);
            let is_first = std::mem::replace(&mut last_action, edit.action) != edit.action;
            let successor = Successor {
                difference,
                hint: Hint::default(),
                field: 1 + edit.lane as u8,
                parent: parent as u8,
            };
            list.offer(successor, is_first);
            let change = Change {
                difference,
                field: 1 + edit.lane,
                successor: list.len as u32 - 1,
            };
            changes.offer(change, !is_first);
        }
    }
}
