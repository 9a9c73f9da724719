//! The heaps of a run whose core has one. A node's state in a world is then the number of an image.

use std::cell::Cell;
use std::ptr;

use cmc_heap::{Heaps, Host, ImageId, Replayer, Spec};
use parking_lot::Mutex;

use super::tables::{Model, SetupError, text_of};
use crate::HeapOptions;
use crate::guard::{Guard, cmc_guard_abandon, is_in_users_code, shielded};

/// Bytes that an image's number takes in a world.
pub const IMAGE_BYTES: usize = size_of::<ImageId>();

pub fn image_of(state: &[u8]) -> ImageId {
    ImageId(cmc_sys::world::value_of_reply(state))
}

/// The image before a call, and that call as the twin reads it.
type Origin = (Option<ImageId>, Vec<u8>);

thread_local! {
    /// The heaps that this thread holds for its properties, and whose they are.
    static LENT: Cell<(*const NodeHeaps, *mut Heaps)> = const { Cell::new((ptr::null(), ptr::null_mut())) };
}

pub struct NodeHeaps {
    /// Whoever calls the core or opens a node must also have the turn.
    pub heaps: Mutex<Heaps>,
    /// For each image that a call has made.
    pub origins: Mutex<hashbrown::HashMap<ImageId, Origin>>,
    /// In the twin, once it is needed.
    pub replayer: Mutex<Option<Replayer>>,
    /// Whether the engine's statics are among the core's, so that it must use one thread.
    pub includes_engine: bool,
}

impl NodeHeaps {
    /// `None` if the core has no heap.
    pub fn new(model: &Model, options: &HeapOptions) -> Result<Option<Self>, SetupError> {
        let core = &model.core;
        if !core.heap && !options.is_on {
            return Ok(None);
        } else if model.is_direct() {
            return Err(SetupError::Model(
                "a direct-action model cannot have a heap".to_owned(),
            ));
        }
        // SAFETY: `Model` vouches for the text.
        let own = unsafe { text_of(core.ignore) }.unwrap_or_default();
        let own = own
            .split(',')
            .map(str::trim)
            .filter(|name| !name.is_empty());
        let spec = Spec {
            functions: [model.init as usize, model.step as usize],
            root_size: core.state_size,
            durable_size: core.durable_size,
            is_rust: core.is_rust,
            allow_leaks: core.allow_leaks || options.allow_leaks,
            ignore: own
                .map(str::to_owned)
                .chain(options.ignore.clone())
                .collect(),
        };
        let host = Host {
            is_in_core: is_in_users_code,
            abandon: cmc_guard_abandon,
        };
        let _turn = Guard::of_core(0, false).take_turn();
        let heaps = Heaps::new(spec, host).map_err(SetupError::Model)?;
        Ok(Some(Self {
            includes_engine: heaps.includes_engine(),
            heaps: Mutex::new(heaps),
            origins: Mutex::default(),
            replayer: Mutex::default(),
        }))
    }

    /// Runs properties, which can then open nodes with no lock. `heaps` must be our own.
    #[inline]
    pub fn lending<R>(&self, heaps: &mut Heaps, properties: impl FnOnce() -> R) -> R {
        struct Loan;
        impl Drop for Loan {
            fn drop(&mut self) {
                LENT.set((ptr::null(), ptr::null_mut()));
            }
        }
        let _loan = Loan;
        LENT.set((self, heaps));
        properties()
    }

    /// A node's root, or null if there is no such image.
    ///
    /// # Safety
    ///
    /// This thread must have the turn.
    #[inline]
    pub unsafe fn open(&self, image: ImageId) -> *const u8 {
        let open = |heaps: &mut Heaps| match heaps.has(image) {
            // SAFETY: the caller vouches for the turn.
            true => unsafe { heaps.open(image) },
            false => ptr::null(),
        };
        match LENT.get() {
            (owner, heaps) if ptr::eq(owner, self) => {
                // SAFETY: `lending` keeps them borrowed.
                let heaps = unsafe { &mut *heaps };
                (heaps.reopen(image)).unwrap_or_else(|| shielded(|| open(heaps)))
            }
            _ => shielded(|| open(&mut self.heaps.lock())),
        }
    }
}
