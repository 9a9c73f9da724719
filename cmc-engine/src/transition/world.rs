//! A world as a few small numbers.

use bytemuck::{Pod, Zeroable};

use crate::run::MAX_NODES;

/// How many numbers a world has. Field 0 is its shared part, and the cells follow.
pub const FIELDS: usize = 1 + MAX_NODES;

/// Stands for a world exactly, within one search.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
pub struct World {
    pub shared: u32,
    /// One for each node or, in direct mode, each piece of the state. The rest are zero.
    pub cells: [u32; MAX_NODES],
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
