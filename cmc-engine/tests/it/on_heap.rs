//! Keeps a protocol's state in linked lists, so that the engine sees a core with a heap.

use std::ffi::c_void;

/// A byte of the state that is not zero.
struct Link {
    at: u32,
    byte: u8,
    next: List,
}

type List = Option<Box<Link>>;

#[repr(C)]
pub struct Root {
    durable: List,
    volatile: List,
}

impl Root {
    pub const DURABLE_SIZE: usize = size_of::<List>();

    pub fn flat(&self, size: usize) -> Vec<u8> {
        let mut state = vec![0; size];
        for list in [&self.durable, &self.volatile] {
            let links = std::iter::successors(list.as_deref(), |link| link.next.as_deref());
            links.for_each(|link| state[link.at as usize] = link.byte);
        }
        state
    }

    /// Lets `change` work on the flat state. Links are edited in place, so the same state comes to
    /// lie in memory in many ways.
    pub unsafe fn change(
        root: *mut c_void,
        [size, durable]: [usize; 2],
        change: impl FnOnce(&mut [u8]),
    ) {
        // SAFETY: the caller passes a root.
        let root = unsafe { &mut *root.cast::<Self>() };
        let mut state = root.flat(size);
        change(&mut state);
        for (at, byte) in (0..).zip(state) {
            let mut list = if (at as usize) < durable {
                &mut root.durable
            } else {
                &mut root.volatile
            };
            while list.as_ref().is_some_and(|link| link.at < at) {
                list = &mut list.as_mut().unwrap().next;
            }
            if let Some(old) = list.take_if(|link| link.at == at) {
                *list = old.next;
            }
            if byte != 0 {
                let next = list.take();
                let mut link = Box::<Link>::new_uninit();
                let fields = link.as_mut_ptr();
                // SAFETY: each field is written. The padding is not, as in C.
                unsafe {
                    ((*fields).at, (*fields).byte) = (at, byte);
                    (&raw mut (*fields).next).write(next);
                    *list = Some(link.assume_init());
                }
            }
        }
    }
}
