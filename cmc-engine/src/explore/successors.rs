//! The successors of a batch of worlds, each told by how it differs from its parent.

use bytemuck::Zeroable;

use crate::space::{SleepSet, World};
use crate::store::BranchlessVec;

/// The most worlds in a batch.
pub const BATCH: usize = 128;

/// A successor, with the first field in which it differs.
#[repr(C)]
#[derive(Clone, Copy, Zeroable)]
pub struct Successor {
    /// The bits of the field that change.
    pub difference: u32,
    pub sleep_set: SleepSet,
    pub field: u8,
    /// A position in the batch.
    pub parent: u8,
}

/// One more field in which a successor differs.
#[derive(Clone, Copy, Zeroable)]
pub struct FieldChange {
    pub difference: u32,
    pub field: u32,
    /// A position in [`Successors::list`].
    pub successor: u32,
}

#[derive(Default)]
pub struct Successors {
    pub list: BranchlessVec<Successor>,
    pub changes: BranchlessVec<FieldChange>,
}

impl Successors {
    pub fn clear(&mut self) {
        self.list.clear();
        self.changes.clear();
    }

    /// Adds a successor with an empty sleep set.
    pub fn push_world(&mut self, parent: usize, before: &World, after: &World) {
        let successor = self.list.len() as u32;
        self.list.push(Successor {
            difference: before.fields()[0] ^ after.fields()[0],
            parent: parent as u8,
            ..Successor::zeroed()
        });
        let mut changes = self.changes.fill(before.cells.len());
        for (field, (before, after)) in
            (1..).zip(before.fields()[1..].iter().zip(&after.fields()[1..]))
        {
            let difference = before ^ after;
            changes.offer(
                FieldChange {
                    difference,
                    field,
                    successor,
                },
                difference != 0,
            );
        }
    }
}
