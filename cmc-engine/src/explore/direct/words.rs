//! A direct-action state of up to eight 64-bit words, each of which is a cell of the world.

use crate::explore::successors::{FieldChange, Successor, Successors};
use crate::sandbox::WordEdit;
use crate::space::{SleepSet, World};
use crate::store::{Records, SCATTER};

const RECENT: usize = 1 << 12;

pub struct Words<'a> {
    tables: Vec<&'a Records>,
    /// The bits of each word that belong to the state.
    in_state: [u64; 8],
    /// Values that this worker has numbered: each with its word plus one, and its number.
    recent: Box<[(u64, u32, u32); RECENT]>,
}

impl<'a> Words<'a> {
    pub fn new(tables: Vec<&'a Records>, state_size: usize) -> Self {
        let bytes: [u8; 64] = std::array::from_fn(|byte| if byte < state_size { !0 } else { 0 });
        Self {
            in_state: bytemuck::cast(bytes),
            tables,
            recent: bytemuck::zeroed_box(),
        }
    }

    #[inline]
    pub fn read(&self, world: &World, state: &mut [u32]) {
        let words = state.as_chunks_mut::<2>().0.iter_mut();
        for ((word, table), &cell) in words.zip(&self.tables).zip(&world.fields()[1..]) {
            word.copy_from_slice(table.get(cell));
        }
    }

    #[inline(always)]
    fn number(&mut self, &WordEdit { value, word, .. }: &WordEdit) -> u32 {
        let hash = (value ^ u64::from(word) << 29).wrapping_mul(SCATTER);
        let recent = &mut self.recent[(hash >> (u64::BITS - RECENT.ilog2())) as usize];
        if (recent.0, recent.1) != (value, word + 1) {
            std::hint::cold_path();
            let words: [u32; 2] = bytemuck::cast(value & self.in_state[word as usize]);
            *recent = (value, word + 1, self.tables[word as usize].intern(&words));
        }
        recent.2
    }

    /// Adds the successor of each action that made an edit.
    #[inline]
    pub fn add_successors(
        &mut self,
        parent: usize,
        world: &World,
        edits: &[WordEdit],
        successors: &mut Successors,
    ) {
        let mut list = successors.list.fill(edits.len());
        let mut changes = successors.changes.fill(edits.len());
        let mut last_action = u32::MAX;
        for edit in edits {
            let difference = world.fields()[1 + edit.word as usize] ^ self.number(edit);
            let is_first = std::mem::replace(&mut last_action, edit.action) != edit.action;
            let successor = Successor {
                difference,
                sleep_set: SleepSet::default(),
                field: 1 + edit.word as u8,
                parent: parent as u8,
            };
            list.offer(successor, is_first);
            let change = FieldChange {
                difference,
                field: 1 + edit.word,
                successor: list.len as u32 - 1,
            };
            changes.offer(change, !is_first);
        }
    }
}
