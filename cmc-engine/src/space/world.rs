//! A world as a few ids.

use bytemuck::{Pod, Zeroable};

use crate::env::GlobalId;
use crate::model::MAX_NODES;
use crate::store::{Id, ids};

/// How many ids a world has. Field 0 is its global part, and the cells follow.
pub const FIELDS: usize = 1 + MAX_NODES;

ids!(CellId);

impl CellId {
    /// Changes are kept as the bits that they flip, which is also how they change a packed key.
    #[inline(always)]
    pub fn flipped(self, bits: u32) -> Self {
        Self::of(self.number() ^ bits)
    }
}

/// Stands for a world exactly, within one search.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
pub struct World {
    pub global: GlobalId,
    /// One for each node or, in direct mode, each piece of the state. The rest are zero.
    pub cells: [CellId; MAX_NODES],
}

impl World {
    #[inline(always)]
    pub fn fields(&self) -> &[u32; FIELDS] {
        bytemuck::cast_ref(self)
    }

    #[inline(always)]
    pub fn fields_mut(&mut self) -> &mut [u32; FIELDS] {
        bytemuck::cast_mut(self)
    }
}
