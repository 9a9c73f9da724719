//! A *class* is the images of a heap that count as one state. The first that is met stands for all.
//!
//! Images of one class may differ in a vector's capacity, the order of a hash table or an ignored
//! field, and code can go by any of those. So after a search each call is made on the other images
//! too, and on those that come of that. If all go the same way, the classes are a bisimulation, and
//! the search has missed nothing.

use std::collections::VecDeque;

use cmc_heap::{Identity, ImageId};
use hashbrown::{HashMap, HashSet};
use parking_lot::Mutex;

use super::calls::Input;
use crate::model::{MAX_NODES, NodeHeaps};

/// An ignored counter makes images without end. So those of one layout are only sampled, with about
/// this many calls in all.
const SAMPLED_CALLS: usize = 1 << 15;

pub struct Classes<'a> {
    heaps: &'a NodeHeaps,
    identity: Identity,
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    representatives: HashMap<u32, ImageId>,
    /// The very image that each call left.
    results: HashMap<Input, ImageId>,
    has_merged: bool,
}

impl<'a> Classes<'a> {
    pub fn new(heaps: &'a NodeHeaps, identity: Identity) -> Self {
        Self {
            heaps,
            identity,
            known: Mutex::default(),
        }
    }

    fn key(&self, image: ImageId, identity: Identity) -> u32 {
        self.heaps.heaps.lock().key(image, identity)
    }

    /// Notes the image that a call left, and returns the one that stands for it.
    pub fn add(&self, input: Input, image: ImageId) -> ImageId {
        let (key, mut known) = (self.key(image, self.identity), self.known.lock());
        let representative = *known.representatives.entry(key).or_insert(image);
        known.results.insert(input, image);
        known.has_merged |= representative != image;
        representative
    }

    /// The first of `calls`, each with the image that it was made on, that goes another way on some
    /// other image of that class. `call` returns the new image, unless the outputs differ.
    pub fn first_unlike<'c, T: Copy>(
        &self,
        calls: &'c [(Input, ImageId, T)],
        mut call: impl FnMut(Input, ImageId, T) -> Option<ImageId>,
    ) -> Option<&'c (Input, ImageId, T)> {
        let results = Some(self.known.lock())
            .filter(|it| it.has_merged)?
            .results
            .clone();
        let class = |image| self.key(image, self.identity);
        let mut calls_of: HashMap<_, Vec<_>> = HashMap::new();
        for it in calls {
            calls_of
                .entry((it.0.node(), class(it.1)))
                .or_default()
                .push(it);
        }
        let most_of_layout = (SAMPLED_CALLS / calls.len().max(1)).clamp(2, 256);
        let initial =
            (0..MAX_NODES).filter_map(|node| Some((node, *results.get(&Input::initial(node))?)));
        let mut waiting = VecDeque::from_iter(initial);
        let mut seen: HashMap<_, HashSet<_>> = HashMap::new();
        while let Some((node, image)) = waiting.pop_front() {
            let of_layout = seen
                .entry((node, self.key(image, Identity::Layout)))
                .or_default();
            if of_layout.len() == most_of_layout || !of_layout.insert(image) {
                continue;
            }
            for &cached @ &(input, own, rest) in
                calls_of.get(&(node, class(image))).into_iter().flatten()
            {
                let expected = results[&input];
                match if image == own {
                    Some(expected)
                } else {
                    call(input, image, rest)
                } {
                    Some(after) if class(after) == class(expected) => {
                        waiting.push_back((input.node_after(), after))
                    }
                    _ => return Some(cached),
                }
            }
        }
        None
    }
}
