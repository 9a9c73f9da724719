//! An image with an address for each block.

use std::ops::Range;

use crate::arena::{ROOT, STATICS, Side};
use crate::image::{ImageId, Images};

pub struct Placed {
    memory: Vec<u8>,
    /// The memory as it was laid out.
    pristine: Vec<u8>,
    /// The addresses of each block, rising.
    pub blocks: Vec<Range<usize>>,
}

impl Placed {
    pub fn new(images: &Images, image: ImageId, vary: impl Fn(&mut [u8])) -> Self {
        let shapes = images.shapes_of(image);
        let size = shapes
            .clone()
            .map(|it| (it.size + it.alignment) as usize)
            .sum();
        let mut memory = vec![Side::Rising.junk(); size];
        let mut end = memory.as_mut_ptr() as usize;
        let blocks = Vec::from_iter(shapes.map(|shape| {
            let start = (end + 1).next_multiple_of(shape.alignment as usize);
            end = start + shape.size as usize;
            start..end
        }));
        let starts = Vec::from_iter(blocks.iter().map(|it| it.start));
        // SAFETY: each block has its room.
        unsafe { images.restore(image, &starts, Side::Rising, vary) };
        Self {
            pristine: memory.clone(),
            memory,
            blocks,
        }
    }

    pub fn bytes(&self) -> usize {
        2 * self.memory.len() + size_of_val(&*self.blocks)
    }

    pub fn root(&self) -> *const u8 {
        self.blocks[ROOT].start as *const u8
    }

    pub fn statics(&mut self) -> &mut [u8] {
        let start = self.blocks[STATICS].start - self.memory.as_ptr() as usize;
        &mut self.memory[start..][..self.blocks[STATICS].len()]
    }

    #[inline]
    pub fn is_intact(&self) -> bool {
        self.memory == self.pristine
    }

    /// The bytes from an address to the end of its block.
    pub fn rest(&self, address: usize) -> Option<&[u8]> {
        let block = &self.blocks[self
            .blocks
            .partition_point(|it| it.start <= address)
            .checked_sub(1)?];
        let start = self.memory.as_ptr() as usize;
        self.memory.get(address - start..block.end - start)
    }
}
