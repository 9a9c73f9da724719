//! The environment's rules, which every search shares.
//!
//! A pure step depends on one node's state and one event, and those repeat enormously. So each
//! different value gets a small number, the rules work on numbers, and the core is called only
//! for a step that has not been seen before.

pub mod cells;
mod channel;

mod drain;
mod edges;
mod effects;
mod growth;
mod hint;
mod learn;
mod local;
mod log;
mod memo;
mod moves;
mod patterns;
mod snapshot;
mod steps;
mod tally;
mod view;
mod world;

pub use edges::{EDGE_INDEX_SHIFT, EDGE_INDEXED};
pub use effects::Effect;
pub use hint::Hint;
pub use learn::{Learner, Question, Request};
pub use local::{Local, Trigger, bits};
pub use memo::{GroupSlot, Memo, NodeMemo};
pub use moves::{Group, Move, Span};
pub use steps::Stepper;
pub use tally::{Tally, Trait};
pub use view::{View, Viewer};
pub use world::{FIELDS, World};

use std::sync::atomic::AtomicU32;

use crate::sandbox::Oversight;
use crate::store::{Lists, PairCache};
use crate::{Net, Run};
use steps::Steps;

/// Why a step is a violation of `cmc:engine`.
pub type Broken = String;

/// What is kept beside a packet, so that a new one costs one search of an index and not three.
enum Seat {
    /// The channel that holds nothing else.
    Channel,
    /// The first effect that began with it.
    Effect,
}

/// The numbering of one search's values, and the rules on those numbers.
///
/// Packet 0 has no bytes, channel 0 no messages, and log 0 no entries.
pub struct Rules<'a> {
    pub run: &'a Run,
    pub oversight: Oversight<'a>,
    steps: Steps,
    /// The bodies of messages, records and requests, each with its [`Seat`]s.
    packets: Lists,
    pendings: Lists,
    /// A note on each offered entry says what is left without it.
    channels: Lists,
    /// What each packet makes of a channel.
    sends: PairCache,
    logs: Lists,
    /// What one step adds to the log.
    appends: Lists,
}

impl<'a> Rules<'a> {
    pub fn new(run: &'a Run, oversight: Oversight<'a>) -> Self {
        Self {
            run,
            oversight,
            steps: Steps::new(run),
            packets: Lists::with_notes(|_| 2),
            pendings: Lists::default(),
            channels: Lists::with_notes(match run.budgets().net {
                Net::Fifo => |_| 1,
                Net::Bag => |words| words / 2,
            }),
            sends: PairCache::default(),
            logs: Lists::default(),
            appends: Lists::default(),
        }
    }

    /// Whether channels keep order, and a drop or a crash resets the links that it touches:
    /// both directions are emptied, and each surviving end gets a pending reset for the other.
    #[inline]
    pub fn is_fifo(&self) -> bool {
        self.run.budgets().net == Net::Fifo
    }

    #[inline]
    fn seat(&self, packet: u32, seat: Seat) -> &AtomicU32 {
        self.packets.note(packet, seat as usize)
    }

    fn intern_packet(&self, bytes: &[u8]) -> u32 {
        if bytes.is_empty() {
            return 0;
        }
        let mut words = smallvec::SmallVec::<[u32; 16]>::from_elem(0, 1 + bytes.len().div_ceil(4));
        words[0] = bytes.len() as u32;
        bytemuck::cast_slice_mut(&mut words[1..])[..bytes.len()].copy_from_slice(bytes);
        self.packets.intern(&words)
    }

    /// The bytes of a message, record or request.
    pub fn packet(&self, packet: u32) -> &[u8] {
        match self.packets.get(packet) {
            [] => &[],
            [len, words @ ..] => &bytemuck::cast_slice(words)[..*len as usize],
        }
    }
}
