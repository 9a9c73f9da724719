//! The stack on which a thread runs users' code.
//!
//! It is not the thread's own, so that its size does not depend on who started the search, and a
//! step overflows it on all workers or on none.

use std::cell::{Cell, RefCell};

use corosensei::stack::{Stack, StackPointer};

use super::Fenced;

/// As large as a main thread's usually is.
const BASE_BYTES: usize = 8 << 20;
/// Unoptimised Rust copies a value each time that it is moved, and each copy keeps its own place.
const COPIES_OF_STATE: usize = 64;
const ALIGNMENT: usize = 16;

thread_local! {
    static STACK: RefCell<Option<Fenced>> = const { RefCell::new(None) };
    static BOUNDS: Cell<Bounds> = const { Cell::new(Bounds { lowest: 0, bytes: 0 }) };
}

/// Where a stack is.
#[derive(Clone, Copy)]
struct Bounds {
    lowest: usize,
    bytes: usize,
}

// SAFETY: the stack outlives its use, is aligned, and has a fence below it.
unsafe impl Stack for Bounds {
    fn base(&self) -> StackPointer {
        self.limit().saturating_add(self.bytes)
    }

    fn limit(&self) -> StackPointer {
        StackPointer::new(self.lowest).unwrap_or(StackPointer::MIN)
    }
}

/// The bytes of stack that callbacks get, for states of a size.
pub fn size_for(state_size: usize) -> usize {
    BASE_BYTES + (COPIES_OF_STATE * state_size).next_multiple_of(ALIGNMENT)
}

/// Makes `body` run on this thread's stack for users' code. No call may be running there.
#[inline]
pub fn switching(bytes: usize, mut body: impl FnMut()) -> impl FnMut() {
    if BOUNDS.get().bytes != bytes {
        allocate(bytes);
    }
    move || corosensei::on_stack(BOUNDS.get(), &mut body)
}

/// Runs `body` on a stack that no other call is using.
pub fn on_stack(stack: &mut Fenced, body: impl FnOnce()) {
    let (lowest, bytes) = (stack.as_ptr().expose_provenance(), stack.bytes().len());
    corosensei::on_stack(Bounds { lowest, bytes }, body);
}

#[cold]
fn allocate(bytes: usize) {
    let stack = Fenced::new(bytes);
    let lowest = stack.as_ptr().expose_provenance();
    STACK.set(Some(stack));
    BOUNDS.set(Bounds { lowest, bytes });
}

/// Whether an address that could not be accessed lies just beyond this thread's stack.
pub fn is_past(address: usize) -> bool {
    STACK.with_borrow(|stack| stack.as_ref().is_some_and(|it| it.is_near(address)))
}
