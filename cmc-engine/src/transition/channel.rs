//! The messages in flight from one node to another.

use std::sync::atomic::Ordering;

use bytemuck::cast_slice;
use smallvec::SmallVec;

use super::{Broken, Rules, Seat};

/// A packet and how many copies of it there are.
pub type Slot = [u32; 2];

const MOST_COPIES: u32 = 255;

impl Rules<'_> {
    /// A channel's entries in index order: oldest first, or in a bag by length and then bytes.
    #[inline]
    pub fn entries(&self, channel: u32) -> &[Slot] {
        cast_slice(self.channels.get(channel))
    }

    /// The leading entries that may be delivered or dropped, if the receiver has no pending
    /// reset for the sender.
    #[inline]
    pub fn offered(&self, channel: u32) -> &[Slot] {
        let entries = self.entries(channel);
        if self.is_fifo() {
            &entries[..entries.len().min(1)]
        } else {
            entries
        }
    }

    #[inline]
    pub(super) fn channel(&self, entries: &[Slot]) -> u32 {
        match entries {
            [only @ [packet, 1]] => self
                .channels
                .intern_at(self.seat(*packet, Seat::Channel), only),
            _ => self.channels.intern(entries.as_flattened()),
        }
    }

    fn editable(&self, channel: u32) -> SmallVec<[Slot; 16]> {
        SmallVec::from_slice(self.entries(channel))
    }

    /// The channel with one copy fewer of an offered entry.
    #[inline]
    pub fn without(&self, channel: u32, position: usize) -> u32 {
        let note = self.channels.note(channel, position);
        note.load(Ordering::Acquire)
            .checked_sub(1)
            .unwrap_or_else(|| {
                let rest = self.remove(channel, position);
                note.store(rest + 1, Ordering::Release);
                rest
            })
    }

    #[cold]
    fn remove(&self, channel: u32, position: usize) -> u32 {
        let mut entries = self.editable(channel);
        entries[position][1] -= 1;
        if entries[position][1] == 0 {
            entries.remove(position);
        }
        self.channel(&entries)
    }

    /// The bag with one copy more of an entry, unless it has all it can hold.
    pub fn duplicated(&self, channel: u32, position: usize) -> Option<u32> {
        self.with(channel, self.entries(channel)[position][0]).ok()
    }

    /// The channel after a send. Whoever sees the whole world must call [`Self::check_net_cap`].
    #[inline]
    pub fn with(&self, channel: u32, packet: u32) -> Result<u32, Broken> {
        if channel == 0 {
            return Ok(self.channel(&[[packet, 1]]));
        }
        self.sends.get(channel, packet).map_or_else(
            || {
                self.insert(channel, packet)
                    .inspect(|&after| self.sends.put(channel, packet, after))
            },
            Ok,
        )
    }

    #[cold]
    fn insert(&self, channel: u32, packet: u32) -> Result<u32, Broken> {
        let mut entries = self.editable(channel);
        let order = |packet| (self.packet(packet).len(), self.packet(packet));
        let place = if self.is_fifo() {
            Err(entries.len())
        } else {
            entries.binary_search_by_key(&order(packet), |entry| order(entry[0]))
        };
        match place {
            Ok(position) if entries[position][1] == MOST_COPIES => {
                return Err(format!(
                    "the network has more than {MOST_COPIES} copies of a message"
                ));
            }
            Ok(position) => entries[position][1] += 1,
            Err(position) => entries.insert(position, [packet, 1]),
        }
        Ok(self.channel(&entries))
    }

    /// Holds the entries of all channels together to their cap.
    #[inline]
    pub fn check_net_cap(&self, entries: u32) -> Result<(), Broken> {
        let cap = self.run.budgets().net_cap;
        if entries > cap.into() {
            return Err(format!(
                "the network has more messages in flight than net-cap {cap}"
            ));
        }
        Ok(())
    }
}
