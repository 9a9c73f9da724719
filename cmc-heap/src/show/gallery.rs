//! The nodes that are laid out for properties. Each is opened millions of times, so it stays.

use super::placed::Placed;
use crate::WORD;
use crate::image::{ImageId, Images, Variation};
use crate::process::Statics;

/// The most bytes that are kept.
const BYTES: usize = 64 << 20;

struct Exhibit {
    root: *const u8,
    is_open: bool,
    /// Whether it has numbers that a [`Variation`] changes.
    has_counters: bool,
    static_offsets: Box<[u32]>,
    placed: Placed,
}

#[derive(Default)]
pub struct Gallery {
    /// By image, and then by variation.
    exhibits: Vec<Option<Box<Exhibit>>>,
    bytes: usize,
    opened: Vec<usize>,
    /// The exhibit whose statics are in place, unless those are the baseline.
    with_statics: Option<usize>,
}

#[inline]
fn slot_of(image: ImageId, variation: Variation) -> usize {
    image.0 as usize * (1 + Variation::OTHERS.len()) + variation as usize
}

impl Gallery {
    /// Returns a node's root, and puts its statics in place.
    ///
    /// # Safety
    ///
    /// No other thread may be running the core's code until [`Self::close`].
    pub unsafe fn open(
        &mut self,
        images: &Images,
        statics: &Statics,
        image: ImageId,
        variation: Variation,
    ) -> *const u8 {
        let slot = slot_of(image, variation);
        let exhibit = match self.exhibits.get_mut(slot) {
            Some(Some(exhibit)) => exhibit,
            _ => self.lay_out(images, slot, image, variation),
        };
        let root = exhibit.root;
        let with_statics = (!exhibit.static_offsets.is_empty()).then_some(slot);
        if !std::mem::replace(&mut exhibit.is_open, true) {
            self.opened.push(slot);
        }
        self.use_statics(statics, with_statics);
        root
    }

    /// The same, if that needs no allocation and no change of statics.
    #[inline]
    pub fn reopen(&mut self, image: ImageId, variation: Variation) -> Option<*const u8> {
        let slot = slot_of(image, variation);
        let exhibit = self.exhibits.get_mut(slot)?.as_mut()?;
        if self.with_statics != (!exhibit.static_offsets.is_empty()).then_some(slot) {
            return None;
        } else if !exhibit.is_open {
            (self.opened.len() < self.opened.capacity()).then(|| self.opened.push(slot))?;
            exhibit.is_open = true;
        }
        Some(exhibit.root)
    }

    #[cold]
    fn lay_out(
        &mut self,
        images: &Images,
        slot: usize,
        image: ImageId,
        variation: Variation,
    ) -> &mut Exhibit {
        let placed = Placed::new(images, image, |it| variation.apply(it));
        self.bytes += placed.bytes();
        (self.exhibits).resize_with(self.exhibits.len().max(slot + 1), || None);
        self.exhibits[slot].insert(Box::new(Exhibit {
            root: placed.root(),
            is_open: false,
            has_counters: images.has_counters(image),
            static_offsets: images.get(image).static_offsets[..].into(),
            placed,
        }))
    }

    fn use_statics(&mut self, statics: &Statics, slot: Option<usize>) {
        if self.with_statics == slot {
            return;
        }
        // The first exchange takes the last node's out again.
        let slots = [std::mem::replace(&mut self.with_statics, slot), slot];
        for slot in slots.into_iter().flatten() {
            let exhibit = self.exhibits[slot].as_mut().expect("it is open");
            let words = exhibit.placed.statics().chunks_mut(WORD);
            for (&offset, word) in exhibit.static_offsets.iter().zip(words) {
                // SAFETY: the caller of `open` vouches for the threads.
                unsafe { statics.exchange_word(offset as usize, word) };
            }
        }
    }

    pub fn has_open_counters(&self) -> bool {
        let mut opened = self.opened.iter().flat_map(|&it| &self.exhibits[it]);
        opened.any(|it| it.has_counters)
    }

    /// Ends the use of the open nodes, and returns whether all were left as they were.
    #[inline]
    pub fn close(&mut self, statics: &Statics) -> bool {
        if self.with_statics.is_some() {
            self.use_statics(statics, None);
        }
        let is_intact = self.opened.drain(..).all(|slot| {
            let exhibit = self.exhibits[slot].as_mut().expect("it is open");
            exhibit.is_open = false;
            exhibit.placed.is_intact()
        });
        if !is_intact || self.bytes > BYTES {
            *self = Self::default();
        }
        is_intact
    }
}
