//! Interning: tables that give each different value a small id, so that values are compared,
//! hashed and stored as ids. All workers share them. They only grow, and reading takes no lock.

mod branchless;
mod id;
mod index;
mod line;
mod lists;
mod memory;
mod paged;
mod pair_cache;

mod pool;
mod records;
mod tree;
mod values;

pub use branchless::BranchlessVec;
pub use id::Id;
pub(crate) use id::ids;
pub use index::{SCATTER, hash};
pub use line::{differences, scan_line};
pub use lists::Lists;
pub use memory::{
    Mapped, exhausted, extend_map, prefetch, prefetch_address, prefetch_to_write, small_pages,
    zeroed_map,
};
pub use paged::Paged;
pub use pair_cache::{PairCache, Probe};

pub use pool::Pool;
pub use records::Records;
pub use tree::{Pieces, Tree};
pub use values::{RecentValues, ValueBuffer, Values};
