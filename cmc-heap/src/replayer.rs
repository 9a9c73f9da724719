//! Runs a node's calls one after another on the real allocator, where a sanitizer can watch them.

use std::ffi::{c_char, c_void};

use hashbrown::HashMap;

use crate::process::{self, Active, Allocator, Host, Mode, Module, Statics};

/// Remembers the blocks, so that all can be freed when the next node starts.
#[derive(Default)]
struct Tracked(HashMap<usize, usize>);

impl Allocator for Tracked {
    fn allocate(&mut self, size: usize, alignment: usize, _: usize) -> Result<usize, &'static str> {
        let mut block = std::ptr::null_mut();
        // SAFETY: the alignment is a power of two, and at least a pointer's.
        unsafe { libc::posix_memalign(&mut block, alignment.max(16).next_power_of_two(), size) };
        self.0.insert(block as usize, size);
        Ok(block as usize)
    }

    fn size_of(&self, block: usize) -> Result<usize, &'static str> {
        Ok(self.0.get(&block).copied().unwrap_or(0))
    }

    fn free(&mut self, block: usize) -> Result<(), &'static str> {
        self.0.remove(&block);
        // SAFETY: none, if the core is wrong. The sanitizer is there to say so.
        unsafe { libc::free(block as *mut _) };
        Ok(())
    }
}

/// Holds one node at a time.
pub struct Replayer {
    statics: Statics,
    /// Whether the node's statics are in place. A sanitized build has many, so they stay there.
    is_in_place: bool,
    blocks: Tracked,
}

// SAFETY: its pointers lead to memory that lives as long as the process.
unsafe impl Send for Replayer {}

impl Replayer {
    /// For the core that has some code.
    pub fn new(code: usize, is_rust: bool) -> Result<Self, String> {
        let modules = Module::of_code(code);
        modules.iter().try_for_each(process::redirect)?;
        let statics = Statics::new(&modules, is_rust);
        if statics.includes_engine() {
            return Err("has a heap, and so must be in a library of its own".to_owned());
        }
        Ok(Self {
            statics,
            is_in_place: false,
            blocks: Tracked::default(),
        })
    }

    /// Resets the statics, as a crash does.
    pub fn crash(&mut self) {
        if self.is_in_place {
            // SAFETY: the caller of `call` vouches for the threads.
            unsafe { self.statics.reset_in_place() };
        }
    }

    /// Forgets the node.
    pub fn reset(&mut self) {
        self.crash();
        // SAFETY: each came from the real allocator, and nothing leads to it any more.
        self.blocks
            .0
            .drain()
            .for_each(|(block, _)| unsafe { libc::free(block as *mut _) });
    }

    /// Forgets the node, and gives the library its own statics back.
    pub fn finish(&mut self) {
        self.reset();
        if std::mem::take(&mut self.is_in_place) {
            // SAFETY: the caller of `call` vouches for the threads.
            unsafe { self.statics.exchange() };
        }
    }

    /// Runs the core on the node.
    ///
    /// # Safety
    ///
    /// No other thread may run the core's code until [`Self::finish`]. `call` must not unwind.
    pub unsafe fn call(&mut self, call: impl FnOnce()) {
        unsafe extern "C" fn abandon(_: *const c_char, _: *const c_void) {}
        let (mode, host) = (
            Mode::Replaying,
            Host {
                is_in_core: || true,
                abandon,
            },
        );
        let mut active = Active {
            mode,
            host,
            allocator: &raw mut self.blocks,
        };
        // SAFETY: the caller vouches for the threads, and nothing here is used until the end.
        unsafe {
            process::activate(&raw mut active);
            if !std::mem::replace(&mut self.is_in_place, true) {
                self.statics.exchange();
            }
            call();
            process::deactivate();
            self.statics.reset_transient_in_place();
        }
    }
}
