//! What is known of each view, so that properties run once per view and not per world.

use std::sync::Arc;
use std::sync::atomic::{AtomicU8, AtomicU32, AtomicU64, Ordering};

use bytemuck::{Zeroable, zeroed_slice_box};
use crossbeam_utils::CachePadded;
use parking_lot::Mutex;

use super::viewer::View;
use crate::env::{LogId, VisibleId};
use crate::store::{Id, Mapped, SCATTER, prefetch, prefetch_address};

pub const ENTERED: u8 = 1;
pub const QUIESCENT_HOLDS: u8 = 2;
pub const GOAL_KNOWN: u8 = 4;
pub const GOAL_MET: u8 = 8;
/// An action property failed on an index that no world may have had.
pub const JUDGE_EACH_ACTION: u8 = 16;

const FIRST_ENTRIES: usize = 1 << 8;
/// From this many entries up, the table grows only if it is paying its way.
const TRIAL_ENTRIES: usize = 1 << 13;
const MOST_ENTRIES: usize = 1 << 19;
const SLOTS_PER_ENTRY: usize = 4;

/// A [`View`] of exactly `N` nodes.
#[derive(Clone, Copy, Zeroable)]
pub struct ViewKey<const N: usize> {
    pub log: LogId,
    pub visible: [VisibleId; N],
}

impl<const N: usize> ViewKey<N> {
    pub fn view(self) -> View {
        let visible =
            std::array::from_fn(|node| self.visible.get(node).copied().unwrap_or_default());
        View {
            log: self.log,
            visible,
        }
    }

    #[inline(always)]
    pub fn hash(self) -> u32 {
        // A sum of products, as they do not wait for each other.
        let mut sum = u64::from(self.log.number()).wrapping_mul(0x2545_f491);
        for (node, visible) in (1..).zip(&self.visible) {
            sum = sum
                .wrapping_add(u64::from(visible.number()).wrapping_mul(SCATTER.wrapping_pow(node)));
        }
        ((sum ^ sum >> 32).wrapping_mul(SCATTER) >> 40) as u32
    }
}

/// Its view is written before a slot names it, and never again.
#[derive(Zeroable)]
struct Entry<const N: usize> {
    log: AtomicU32,
    visible: [AtomicU32; N],
    flags: AtomicU8,
}

impl<const N: usize> Entry<N> {
    #[inline(always)]
    fn view(&self) -> ViewKey<N> {
        ViewKey {
            log: LogId::of(self.log.load(Ordering::Relaxed)),
            visible: std::array::from_fn(|node| Id::of(self.visible[node].load(Ordering::Relaxed))),
        }
    }

    #[inline(always)]
    fn is_of(&self, key: &ViewKey<N>) -> bool {
        let own = self.view();
        let pairs = own.visible.iter().zip(&key.visible);
        let logs = own.log.number() ^ key.log.number();
        pairs.fold(logs, |bits, (a, b)| bits | (a.number() ^ b.number())) == 0
    }
}

/// Each word of what is known is true by itself, so a race can only lose knowledge.
pub struct Table<const N: usize> {
    /// Entry numbers plus one.
    slots: Mapped<AtomicU32>,
    entries: Box<[Entry<N>]>,
    /// For each entry and node, the labels that have been judged. Empty if there are no labels.
    judged: Box<[[AtomicU64; N]]>,
    /// The entries handed out, in [`ENTRY_BITS`] bits, then the look-ups that workers have told of.
    usage: CachePadded<AtomicU64>,
}

const ENTRY_BITS: u32 = 24;

impl<const N: usize> Table<N> {
    fn new(entries: usize, keeps_labels: bool) -> Self {
        Self {
            slots: Mapped::new(entries * SLOTS_PER_ENTRY),
            entries: zeroed_slice_box(entries),
            judged: zeroed_slice_box(if keeps_labels { entries } else { 0 }),
            usage: CachePadded::default(),
        }
    }

    #[inline(always)]
    fn slot(&self, hash: u32) -> &AtomicU32 {
        &self.slots[hash as usize & (self.slots.len() - 1)]
    }

    #[inline(always)]
    pub fn prefetch_slot(&self, hash: u32) {
        prefetch(self.slot(hash));
    }

    #[inline(always)]
    pub fn prefetch_entry(&self, hash: u32) {
        let entry = (self.slot(hash).load(Ordering::Relaxed) as usize).wrapping_sub(1);
        prefetch_address(self.entries.as_ptr().wrapping_add(entry));
        if !self.judged.is_empty() {
            prefetch_address(self.judged.as_ptr().wrapping_add(entry));
        }
    }

    /// The view's entry, if it has one.
    #[inline(always)]
    pub fn get(&self, key: &ViewKey<N>, mut hash: u32) -> Option<usize> {
        loop {
            let entry = (self.slot(hash).load(Ordering::Acquire) as usize).wrapping_sub(1);
            if self.entries.get(entry)?.is_of(key) {
                return Some(entry);
            }
            hash += 1;
        }
    }

    /// Makes an entry, unless the table is full.
    fn add(&self, key: ViewKey<N>, lookups: u64) -> Option<usize> {
        let usage = self
            .usage
            .fetch_add(lookups << ENTRY_BITS | 1, Ordering::Relaxed);
        let number = (usage % (1 << ENTRY_BITS)) as usize;
        let entry = self.entries.get(number)?;
        entry.log.store(key.log.number(), Ordering::Relaxed);
        for (stored, visible) in entry.visible.iter().zip(key.visible) {
            stored.store(visible.number(), Ordering::Relaxed);
        }
        // Written before it is read, which spares a second page fault.
        if let Some(judged) = self.judged.get(number) {
            judged
                .iter()
                .for_each(|labels| labels.store(0, Ordering::Relaxed));
        }
        let mut hash = key.hash();
        while self.slot(hash).load(Ordering::Relaxed) != 0 {
            hash += 1;
        }
        self.slot(hash).store(number as u32 + 1, Ordering::Release);
        Some(number)
    }

    /// What takes the place of a full table: a larger copy, or an empty one.
    fn next(&self) -> Self {
        let (size, keeps_labels) = (self.entries.len(), !self.judged.is_empty());
        let lookups = (self.usage.load(Ordering::Relaxed) >> ENTRY_BITS) as usize;
        if size == MOST_ENTRIES || size >= TRIAL_ENTRIES && lookups < 2 * size {
            return Self::new(size, keeps_labels);
        }
        let larger = Self::new(2 * size, keeps_labels);
        // Oldest first, which keeps neighbours together and the common views in their own slots.
        let mut is_written = vec![false; size + 1];
        for slot in &*self.slots {
            is_written[slot.load(Ordering::Acquire) as usize] = true;
        }
        for old in (0..size).filter(|old| is_written[old + 1]) {
            let new = larger.add(self.entries[old].view(), 0);
            let new = new.expect("the copy has room");
            let flags = &larger.entries[new].flags;
            flags.store(self.flags(old), Ordering::Relaxed);
            for node in (0..N).filter(|_| keeps_labels) {
                larger.set_judged(new, node, self.judged(old)[node]);
            }
        }
        let usage = &larger.usage;
        usage.fetch_add((lookups as u64) << ENTRY_BITS, Ordering::Relaxed);
        larger
    }

    #[inline(always)]
    pub fn flags(&self, entry: usize) -> u8 {
        self.entries[entry].flags.load(Ordering::Relaxed)
    }

    pub fn add_flags(&self, entry: usize, flags: u8) {
        self.entries[entry].flags.fetch_or(flags, Ordering::Relaxed);
    }

    pub fn clear_flags(&self, entry: usize, flags: u8) {
        self.entries[entry]
            .flags
            .fetch_and(!flags, Ordering::Relaxed);
    }

    #[inline(always)]
    pub fn judged(&self, entry: usize) -> [u64; N] {
        let judged = &self.judged[entry];
        std::array::from_fn(|node| judged[node].load(Ordering::Relaxed))
    }

    pub fn set_judged(&self, entry: usize, node: usize, labels: u64) {
        self.judged[entry][node].store(labels, Ordering::Relaxed);
    }
}

/// A cache, which its clones share. An entry's number holds until the next [`Self::find`].
#[derive(Clone)]
pub struct ViewCache<const N: usize> {
    pub table: Arc<Table<N>>,
    newest: Arc<Mutex<Arc<Table<N>>>>,
    /// Since this worker last added an entry.
    pub lookups: u64,
}

impl<const N: usize> ViewCache<N> {
    pub fn new(keeps_labels: bool) -> Self {
        let table = Arc::new(Table::new(FIRST_ENTRIES, keeps_labels));
        Self {
            newest: Arc::new(Mutex::new(table.clone())),
            table,
            lookups: 0,
        }
    }

    /// The view's entry, which is made if there is none.
    #[inline(always)]
    pub fn find(&mut self, key: &ViewKey<N>) -> usize {
        self.table
            .get(key, key.hash())
            .unwrap_or_else(|| self.add(*key))
    }

    #[cold]
    fn add(&mut self, key: ViewKey<N>) -> usize {
        if let Some(entry) = self.table.add(key, std::mem::take(&mut self.lookups)) {
            return entry;
        }
        let mut newest = self.newest.lock();
        if Arc::ptr_eq(&newest, &self.table) {
            *newest = Arc::new(self.table.next());
        }
        self.table = newest.clone();
        drop(newest);
        self.find(&key)
    }
}
