//! Which bytes a walk has found to be live, and the image that those make.

use super::sides::{Sides, Word};
use crate::WORD;
use crate::arena::{ROOT, STATICS};
use crate::image::{FREED, Image, Images, Shape};
use crate::runs::{common_prefix, first_run};

/// A byte of data, or the first of a pointer.
pub const DATA: u8 = 1;
pub const POINTER: u8 = 2;
/// The same two are shifted by this for what is reached through an ignored field.
pub const IGNORED_SHIFT: u8 = 2;
const ALL: u8 = DATA | POINTER;

#[derive(Default)]
pub struct Marks {
    /// For each block, where its marks start, once it has any.
    starts: Vec<Option<usize>>,
    marks: Vec<u8>,
    /// The block, offset and length of each ignored number.
    pub counters: Vec<[usize; 3]>,
}

impl Marks {
    pub fn clear(&mut self, blocks: usize) {
        self.starts.clear();
        self.starts.resize(blocks, None);
        self.marks.clear();
        self.counters.clear();
    }

    #[inline]
    pub fn of(&mut self, block: usize, size: usize) -> &mut [u8] {
        let start = *self.starts[block].get_or_insert_with(|| {
            self.marks.resize(self.marks.len() + size, 0);
            self.marks.len() - size
        });
        &mut self.marks[start..][..size]
    }

    /// The image, and which of the arena's blocks it has.
    pub fn image(
        &mut self,
        sides: Sides,
        images: &mut Images,
        keeps_ignored: bool,
    ) -> (Image, Vec<u32>) {
        let wanted = if keeps_ignored {
            ALL | ALL << IGNORED_SHIFT
        } else {
            ALL
        };
        let kind_of = |mark: u8| (mark & wanted | (mark & wanted) >> IGNORED_SHIFT) & ALL;
        let (mut image, mut shape) = (Image::default(), Shape::default());
        let (mut order, mut numbers) = (vec![ROOT, STATICS], vec![FREED; sides.blocks().len()]);
        (numbers[ROOT], numbers[STATICS]) = (ROOT as u32, STATICS as u32);
        while let Some(&block) = order.get(image.shapes.len()) {
            let (bytes, mut offset) = (sides.bytes(block), 0);
            (shape.size, shape.alignment) = (
                bytes[0].len() as u32,
                sides.blocks()[block].alignment as u32,
            );
            let counters = self
                .counters
                .iter()
                .filter(|it| keeps_ignored && it[0] == block);
            shape.counters = counters.map(|it| [it[1] as u32, it[2] as u32]).collect();
            let marks = self.of(block, bytes[0].len());
            while let Some(&mark) = marks.get(offset) {
                let mut len = 0;
                while marks.get(offset + len).map(|&it| kind_of(it)) == Some(kind_of(mark)) {
                    len += first_run(&marks[offset + len..]);
                }
                if kind_of(mark) & POINTER != 0 {
                    let (target, inside) = match sides.classify(bytes.map(|it| &it[offset..])) {
                        Word::Pointer(target, inside) => (Some(target), inside),
                        _ => (None, 0),
                    };
                    if let Some(target) = target.filter(|&it| numbers[it] == FREED) {
                        numbers[target] = order.len() as u32;
                        order.push(target);
                    }
                    image.targets.push(target.map_or(FREED, |it| numbers[it]));
                    shape.pointers.push([offset as u32, inside as u32]);
                    offset += WORD;
                    continue;
                } else if kind_of(mark) == DATA {
                    shape.stretches.push([offset as u32, len as u32]);
                    shape.data.extend_from_slice(&bytes[0][offset..][..len]);
                    let same = common_prefix(&bytes[0][offset..][..len], &bytes[1][offset..]);
                    let rest = offset + same..offset + len;
                    let mixed = rest.filter(|&at| bytes[0][at] != bytes[1][at]);
                    shape
                        .mixed
                        .extend(mixed.map(|at| (at as u32, bytes[1][at])));
                }
                offset += len;
            }
            let known = images.shapes.get_index_of(&shape);
            image
                .shapes
                .push(known.unwrap_or_else(|| images.shapes.insert_full(shape.clone()).0) as u32);
            shape.stretches.clear();
            shape.data.clear();
            shape.mixed.clear();
            shape.pointers.clear();
        }
        (image, numbers)
    }
}
