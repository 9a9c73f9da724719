//! The successors of a batch of worlds, each told by how it differs from its parent.

use bytemuck::Zeroable;

use super::World;
use crate::store::Sieve;
use crate::transition::Hint;

/// The most worlds in a batch.
pub const BATCH: usize = 128;

/// A successor, with the first field in which it differs.
#[repr(C)]
#[derive(Clone, Copy, Zeroable)]
pub struct Successor {
    /// The bits of the field that change.
    pub difference: u32,
    pub hint: Hint,
    pub field: u8,
    /// A position in the batch.
    pub parent: u8,
}

/// One more field in which a successor differs.
#[derive(Clone, Copy, Zeroable)]
pub struct Change {
    pub difference: u32,
    pub field: u32,
    /// A position in [`Successors::list`].
    pub successor: u32,
}

#[derive(Default)]
pub struct Successors {
    pub list: Sieve<Successor>,
    pub changes: Sieve<Change>,
}

impl Successors {
    pub fn clear(&mut self) {
        self.list.clear();
        self.changes.clear();
    }

    /// Adds a successor with no hint.
    pub fn push_world(&mut self, parent: usize, before: &World, after: &World) {
        let successor = self.list.len() as u32;
        self.list.push(Successor {
            difference: before.shared ^ after.shared,
            parent: parent as u8,
            ..Successor::zeroed()
        });
        let mut changes = self.changes.fill(before.cells.len());
        for (field, (before, after)) in (1..).zip(before.cells.iter().zip(&after.cells)) {
            let difference = before ^ after;
            changes.offer(
                Change {
                    difference,
                    field,
                    successor,
                },
                difference != 0,
            );
        }
    }
}
