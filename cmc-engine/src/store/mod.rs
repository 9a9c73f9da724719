//! Append-only storage that all workers share. Reading takes no lock.

mod index;
mod lane;
mod line;
mod lists;
mod memory;
mod paged;
mod pair_cache;
mod pool;
mod records;
mod sieve;
mod tree;

pub use index::hash;
pub use lane::{PerLane, take_lane};
pub use line::{differences, scan_line};
pub use lists::Lists;
pub use memory::{
    Mapped, extend_map, prefetch, prefetch_address, prefetch_to_write, small_pages, zeroed_map,
};
pub use paged::Paged;
pub use pair_cache::{PairCache, Probe};
pub use pool::Pool;
pub use records::Records;
pub use sieve::Sieve;
pub use tree::{Parts, Tree};

/// 2^64 over the golden ratio. Multiplying by it spreads neighbouring numbers over the top bits.
pub const SCATTER: u64 = 0x9e37_79b9_7f4a_7c15;

/// Ends a search whose ids or address space have run out, as incomplete.
#[cold]
pub fn exhausted() -> ! {
    crate::Limit::Memory.raise()
}
