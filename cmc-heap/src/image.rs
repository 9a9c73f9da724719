//! An *image* is a node's memory with no addresses in it, from which the node can be restored.

use crate::arena::Side;
use crate::{IndexSet, WORD};

/// In place of a block: it was freed.
pub const FREED: u32 = u32::MAX;

/// The number of an image, in the order in which they were first made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageId(pub u32);

/// How finely states are told apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Identity {
    /// By their values. Rust's containers count as their elements alone.
    Value,
    /// By all their memory, but for the fields that the user has left out.
    Layout,
    /// By all their memory.
    Exact,
}

/// Other values for the ignored numbers, to see whether they steer anything.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Variation {
    /// Each keeps its value.
    None,
    /// Each becomes 0.
    Zero,
    /// Each becomes about a quarter of the most that it can hold, and odd.
    Large,
}

impl Variation {
    /// Those that change something.
    pub const OTHERS: [Self; 2] = [Self::Zero, Self::Large];

    pub(crate) fn apply(self, number: &mut [u8]) {
        match self {
            Self::None => {}
            Self::Zero => number.fill(0),
            Self::Large => number.fill(0x3f),
        }
    }
}

/// One block, but for where its pointers lead. Images share these.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Shape {
    pub size: u32,
    pub alignment: u32,
    /// The offset and length of each stretch of data. All else but the pointers is junk.
    pub stretches: Vec<[u32; 2]>,
    pub data: Vec<u8>,
    /// Each byte of that in which some bits are junk, with what the falling side holds there.
    pub mixed: Vec<(u32, u8)>,
    /// The offset of each pointer, and how far into its block it points.
    pub pointers: Vec<[u32; 2]>,
    /// The offset and length of each number that the user has left out.
    pub counters: Vec<[u32; 2]>,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Image {
    /// The shape of each block, in the order in which a walk from the root meets them.
    pub shapes: Vec<u32>,
    /// The block that each pointer leads to.
    pub targets: Vec<u32>,
    /// For each word of [`STATICS`](crate::arena::STATICS), its offset among all statics.
    pub static_offsets: Vec<u32>,
}

/// Numbers that are equal for images which are alike in some way.
#[derive(Clone, Copy)]
pub struct Keys {
    pub value: u32,
    pub layout: u32,
    /// The value of all that the durable part reaches.
    pub durable: u32,
}

#[derive(Default)]
pub struct Images {
    pub shapes: IndexSet<Shape>,
    pub images: IndexSet<Image>,
    /// For each image.
    pub keys: Vec<Keys>,
    pub layouts: IndexSet<Image>,
    pub values: IndexSet<Box<[u8]>>,
}

impl Images {
    pub fn get(&self, id: ImageId) -> &Image {
        &self.images[id.0 as usize]
    }

    pub fn shapes_of(&self, id: ImageId) -> impl Iterator<Item = &Shape> + Clone {
        self.get(id)
            .shapes
            .iter()
            .map(|&it| &self.shapes[it as usize])
    }

    /// Whether an image has numbers that a [`Variation`] changes.
    pub fn has_counters(&self, id: ImageId) -> bool {
        self.shapes_of(id).any(|it| !it.counters.is_empty())
    }

    /// Fills in an image's blocks, which hold junk. `vary` may change each counter.
    ///
    /// # Safety
    ///
    /// `starts` must have the address of room for each block.
    pub unsafe fn restore(
        &self,
        id: ImageId,
        starts: &[usize],
        side: Side,
        vary: impl Fn(&mut [u8]),
    ) {
        let mut targets = self.get(id).targets.iter();
        for (shape, &start) in self.shapes_of(id).zip(starts) {
            // SAFETY: the caller vouches for it.
            let block =
                unsafe { std::slice::from_raw_parts_mut(start as *mut u8, shape.size as usize) };
            let mut data = &shape.data[..];
            for &[offset, len] in &shape.stretches {
                let stretch = data
                    .split_off(..len as usize)
                    .expect("the stretches add up");
                block[offset as usize..][..stretch.len()].copy_from_slice(stretch);
            }
            for &(offset, byte) in shape.mixed.iter().filter(|_| side == Side::Falling) {
                block[offset as usize] = byte;
            }
            for (&[offset, inside], &target) in shape.pointers.iter().zip(&mut targets) {
                let address = starts
                    .get(target as usize)
                    .map_or(side.dangling(), |start| start + inside as usize);
                block[offset as usize..][..WORD].copy_from_slice(&address.to_ne_bytes());
            }
            for &[offset, len] in &shape.counters {
                vary(&mut block[offset as usize..][..len as usize]);
            }
        }
    }
}
