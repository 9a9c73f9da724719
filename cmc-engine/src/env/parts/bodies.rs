//! The bytes of messages, records, requests and replies.

use std::sync::atomic::AtomicU32;

use bytemuck::{cast_slice, cast_slice_mut};
use smallvec::SmallVec;

use crate::store::{Lists, ids};

ids! {
    /// The default has no bytes.
    BodyId
}

pub struct Bodies(Lists<BodyId>);

impl Default for Bodies {
    fn default() -> Self {
        Self(Lists::with_notes(|_| 2))
    }
}

impl Bodies {
    pub fn intern(&self, bytes: &[u8]) -> BodyId {
        if bytes.is_empty() {
            return BodyId::default();
        }
        let mut words = SmallVec::<[u32; 16]>::from_elem(0, 1 + bytes.len().div_ceil(4));
        words[0] = bytes.len() as u32;
        cast_slice_mut(&mut words[1..])[..bytes.len()].copy_from_slice(bytes);
        self.0.intern(&words)
    }

    pub fn get(&self, body: BodyId) -> &[u8] {
        match self.0.get(body) {
            [] => &[],
            [len, words @ ..] => &cast_slice(words)[..*len as usize],
        }
    }

    /// The duration that an output of a timer has.
    pub fn duration(&self, body: BodyId) -> u32 {
        cmc_sys::world::value_of_reply(self.get(body))
    }

    /// The inline slot for the channel that holds a message and nothing else.
    #[inline]
    pub fn channel_slot(&self, body: BodyId) -> &AtomicU32 {
        self.0.note(body, 0)
    }

    /// The inline slot for effects that begin by sending a message.
    #[inline]
    pub fn effect_slot(&self, body: BodyId) -> &AtomicU32 {
        self.0.note(body, 1)
    }
}
