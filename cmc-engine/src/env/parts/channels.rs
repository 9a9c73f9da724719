//! A *channel* is the messages in flight from one node to another.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use bytemuck::{Pod, Zeroable};
use smallvec::SmallVec;

use super::{Bodies, BodyId};
use crate::failure::Broken;
use crate::store::{Id, Lists, PairCache, ids};
use crate::{Budgets, Net};

const MOST_COPIES: u32 = 255;

ids! {
    /// The default has no messages.
    ChannelId
}

/// A message in a channel. Only a bag has more than one copy.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Entry {
    pub body: BodyId,
    pub copies: u32,
}

impl Entry {
    /// Whether it has no room for another copy.
    #[inline]
    pub fn is_full(self) -> bool {
        self.copies == MOST_COPIES
    }
}

pub struct Channels {
    bodies: Arc<Bodies>,
    is_fifo: bool,
    net_cap: u32,
    /// A note on each offered entry says what is left without it.
    lists: Lists<ChannelId, Entry>,
    /// What sending each body makes of each channel.
    sends: PairCache,
}

impl Channels {
    pub fn new(bodies: Arc<Bodies>, budgets: &Budgets) -> Self {
        Self {
            bodies,
            is_fifo: budgets.net == Net::Fifo,
            net_cap: budgets.net_cap.into(),
            lists: Lists::with_notes(match budgets.net {
                Net::Fifo => |_| 1,
                Net::Bag => |entries| entries,
            }),
            sends: PairCache::default(),
        }
    }

    /// In the order of their indexes: oldest first, or in a bag by length and then by bytes.
    #[inline]
    pub fn entries(&self, channel: ChannelId) -> &[Entry] {
        self.lists.get(channel)
    }

    /// The leading entries, which an action may be on.
    #[inline]
    pub fn offered(&self, channel: ChannelId) -> &[Entry] {
        let entries = self.entries(channel);
        &entries[..if self.is_fifo {
            entries.len().min(1)
        } else {
            entries.len()
        }]
    }

    #[inline]
    pub fn intern(&self, entries: &[Entry]) -> ChannelId {
        match entries {
            &[Entry { body, copies: 1 }] => {
                (self.lists).intern_inline(self.bodies.channel_slot(body), entries)
            }
            _ => self.lists.intern(entries),
        }
    }

    /// The channel with one copy fewer of an offered entry.
    #[inline]
    pub fn without(&self, channel: ChannelId, position: usize) -> ChannelId {
        let note = self.lists.note(channel, position);
        let known = note.load(Ordering::Acquire).checked_sub(1);
        known.map(ChannelId::of).unwrap_or_else(|| {
            let rest = self.remove(channel, position);
            note.store(rest.number() + 1, Ordering::Release);
            rest
        })
    }

    #[cold]
    fn remove(&self, channel: ChannelId, position: usize) -> ChannelId {
        let mut entries = SmallVec::<[Entry; 16]>::from_slice(self.entries(channel));
        entries[position].copies -= 1;
        if entries[position].copies == 0 {
            entries.remove(position);
        }
        self.intern(&entries)
    }

    /// The channel after a send. Whoever sees the whole world must call [`Self::check_cap`].
    #[inline]
    pub fn with(&self, channel: ChannelId, body: BodyId) -> Result<ChannelId, Broken> {
        if channel == ChannelId::default() {
            return Ok(self.intern(&[Entry { body, copies: 1 }]));
        }
        match self.sends.get(channel.number(), body.number()) {
            Some(known) => Ok(ChannelId::of(known)),
            None => self.insert(channel, body),
        }
    }

    #[cold]
    fn insert(&self, channel: ChannelId, body: BodyId) -> Result<ChannelId, Broken> {
        let mut entries = SmallVec::<[Entry; 16]>::from_slice(self.entries(channel));
        let place = match self.is_fifo {
            true => Err(entries.len()),
            false => entries.binary_search_by_key(&self.order(body), |it| self.order(it.body)),
        };
        match place {
            Ok(position) if entries[position].is_full() => {
                return Err(format!(
                    "the network has more than {MOST_COPIES} copies of a message"
                ));
            }
            Ok(position) => entries[position].copies += 1,
            Err(position) => entries.insert(position, Entry { body, copies: 1 }),
        }
        let after = self.intern(&entries);
        (self.sends).put(channel.number(), body.number(), after.number());
        Ok(after)
    }

    fn order(&self, body: BodyId) -> impl Ord {
        (self.bodies.get(body).len(), self.bodies.get(body))
    }

    /// The channel with other bodies. Different ones must stay different.
    pub fn with_each_body(&self, channel: ChannelId, new: impl Fn(BodyId) -> BodyId) -> ChannelId {
        let mut entries = SmallVec::<[Entry; 16]>::from_slice(self.entries(channel));
        if entries.iter().all(|it| new(it.body) == it.body) {
            return channel;
        }
        entries.iter_mut().for_each(|it| it.body = new(it.body));
        if !self.is_fifo {
            entries.sort_by_key(|it| self.order(it.body));
        }
        self.intern(&entries)
    }

    /// Holds the entries of all channels together to their cap.
    #[inline]
    pub fn check_cap(&self, entries: u32) -> Result<(), Broken> {
        if entries > self.net_cap {
            let cap = self.net_cap;
            return Err(format!(
                "the network has more messages in flight than net-cap {cap}"
            ));
        }
        Ok(())
    }

    #[inline]
    pub fn prefetch(&self, channel: ChannelId) {
        self.lists.prefetch(channel);
    }

    /// Starts loading what [`Self::with`] will need.
    #[inline]
    pub fn prefetch_send(&self, channel: ChannelId, body: BodyId) {
        self.sends.probe(channel.number(), body.number()).prefetch();
    }
}
