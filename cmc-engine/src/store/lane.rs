//! Gives each worker its own copy of something that all would otherwise write to.

use std::cell::Cell;
use std::num::NonZeroUsize;
use std::sync::LazyLock;

use crossbeam_utils::CachePadded;

/// How many threads can run at once, as a power of two.
pub(super) static LANES: LazyLock<usize> = LazyLock::new(|| {
    std::thread::available_parallelism()
        .map_or(1, NonZeroUsize::get)
        .next_power_of_two()
});

thread_local! {
    static LANE: Cell<usize> = const { Cell::new(0) };
}

/// Says which of several workers this thread is. Only speed depends on it.
pub fn take_lane(worker: usize) {
    LANE.set(worker % *LANES);
}

/// Threads may share a lane.
pub struct PerLane<T>(Box<[CachePadded<T>]>);

impl<T: Default> Default for PerLane<T> {
    fn default() -> Self {
        Self((0..*LANES).map(|_| CachePadded::default()).collect())
    }
}

impl<T> PerLane<T> {
    #[inline]
    pub fn own(&self) -> &T {
        &self.0[LANE.get()]
    }

    pub fn all(&self) -> impl Iterator<Item = &T> {
        self.0.iter().map(|padded| &**padded)
    }
}
