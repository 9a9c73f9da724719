//! Bodies that do not fit a raw world, which holds their offsets instead.

use cmc_sys::world::{LONG_REPLY, Layout, REPLY_SIZE};
use hashbrown::HashMap;
use parking_lot::Mutex;

use crate::guard::Fenced;
use crate::store::exhausted;

const CAPACITY: usize = 256 << 20;

/// Properties read them through a mapping that cannot be written.
#[derive(Default)]
pub struct LongBodies(Mutex<Option<Table>>);

struct Table {
    mappings: [Fenced; 2],
    used: usize,
    offsets: HashMap<Box<[u8]>, u32>,
}

impl LongBodies {
    pub fn offset_of(&self, layout: &Layout, body: &[u8]) -> [u8; 4] {
        let mut table = self.0.lock();
        let Table {
            mappings,
            used,
            offsets,
        } = table.get_or_insert_with(|| {
            let mappings = Fenced::with_read_only_alias(CAPACITY).unwrap_or_else(|_| exhausted());
            let start = mappings[1].as_ptr().cast_mut();
            (layout.long_bodies).store(start, std::sync::atomic::Ordering::Release);
            Table {
                mappings,
                used: 0,
                offsets: HashMap::new(),
            }
        });
        let add = || {
            let entry = [&(body.len() as u32).to_ne_bytes(), body].concat();
            let room = mappings[0].bytes_mut().get_mut(*used..*used + entry.len());
            room.unwrap_or_else(|| exhausted()).copy_from_slice(&entry);
            std::mem::replace(used, *used + entry.len()) as u32
        };
        let known = offsets.get(body).copied();
        known
            .unwrap_or_else(|| *offsets.entry(body.into()).or_insert_with(add))
            .to_le_bytes()
    }

    /// The inverse of [`Self::offset_of`].
    pub fn at(&self, offset: [u8; 4]) -> Option<Vec<u8>> {
        let table = self.0.lock();
        let Table { mappings, used, .. } = table.as_ref()?;
        let entry = mappings[0]
            .bytes()
            .get(u32::from_le_bytes(offset) as usize..*used)?;
        let (len, rest) = entry.split_first_chunk()?;
        Some(rest.get(..u32::from_ne_bytes(*len) as usize)?.to_vec())
    }

    /// Writes an entry of a raw world's reply log.
    pub fn write_reply(
        &self,
        layout: &Layout,
        world: &mut [u8],
        index: usize,
        node: u8,
        body: &[u8],
    ) {
        let entry = &mut world[layout.replies_at + 1 + index * REPLY_SIZE..][..REPLY_SIZE];
        let (mark, value) = match body.try_into() {
            Ok(value) => (0, value),
            Err(_) => (LONG_REPLY, self.offset_of(layout, body)),
        };
        entry[0] = node | mark;
        entry[1..].copy_from_slice(&value);
    }
}
