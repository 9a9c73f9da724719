//! Lets one thread at a time run code that may work in shared memory.
//!
//! libcmc has one thread, so a property written for it may keep scratch data in a static, or behind
//! one. On several workers it would race with itself, and could miss a violation. The lock is the
//! whole process's, as the statics are.

use std::cell::Cell;

use parking_lot::{Mutex, MutexGuard};

static LOCK: Mutex<()> = Mutex::new(());

thread_local! {
    static IS_HELD: Cell<bool> = const { Cell::new(false) };
}

/// While it lives, no other thread runs code that is not known to be pure.
pub struct Turn(Option<MutexGuard<'static, ()>>);

impl Turn {
    /// Waits for this thread's turn, unless it has one or the code to run `is_pure`.
    #[inline]
    pub fn take(is_pure: bool) -> Self {
        Self((!is_pure && !IS_HELD.replace(true)).then(|| LOCK.lock()))
    }
}

impl Drop for Turn {
    #[inline]
    fn drop(&mut self) {
        if self.0.is_some() {
            IS_HELD.set(false);
        }
    }
}
