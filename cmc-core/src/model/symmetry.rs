//! The callbacks by which a model claims symmetry. As in `callbacks`, only the engine calls them.

use core::ffi::{c_int, c_void};
use core::slice;
use std::vec::Vec;

use cmc_sys::CmcDataKind;

use super::foreign::{conjure, guard, guard_core};
use crate::storage::{Storage, decode, load};
use crate::{Core, Data, Exported, NodeId, Rename, Renaming};

pub unsafe extern "C" fn classes<C: Core, F>(
    cfg: *const c_void,
    class_of: *mut c_int,
    max: c_int,
) -> c_int
where
    F: Fn(&C::Config) -> Vec<u8> + Copy + Sync + 'static,
{
    // SAFETY: `cfg` holds a configuration, and there is room for `max` classes.
    guard(|| unsafe {
        let classes = conjure::<F>()(&load(cfg));
        let slots = slice::from_raw_parts_mut(class_of, max as usize);
        slots
            .iter_mut()
            .zip(&classes)
            .for_each(|(slot, &class)| *slot = class.into());
        classes.len() as c_int
    })
}

/// # Safety
///
/// `to` must have a new name for each node that there can be.
unsafe fn renaming(to: *const NodeId) -> Renaming {
    // SAFETY: the caller vouches for it.
    Renaming(unsafe { to.cast::<[NodeId; 8]>().read() })
}

pub unsafe extern "C" fn permute<C: Exported<Durable: Rename> + Rename>(
    _cfg: *const c_void,
    to: *const NodeId,
    _node: c_int,
    bytes: *mut c_void,
) {
    // SAFETY: the pointers hold a renaming and a node.
    guard_core::<C>(|| unsafe {
        let to = renaming(to);
        C::Storage::change_durable(bytes, |durable| durable.rename(&to));
        C::Storage::change_state(bytes, None, |state, _| state.rename(&to));
    });
}

fn rename_encoded<T: Data + Rename>(bytes: &mut [u8], to: &Renaming) {
    let mut value: T = decode(bytes);
    value.rename(to);
    let renamed = value.to_bytes();
    assert!(
        renamed.len() == bytes.len(),
        "renaming changed the size of {value:?}"
    );
    bytes.copy_from_slice(&renamed);
}

pub unsafe extern "C" fn permute_bytes<C: Core<Message: Rename, Record: Rename, Reply: Rename>>(
    _cfg: *const c_void,
    kind: CmcDataKind,
    to: *const NodeId,
    body: *mut u8,
    len: usize,
) {
    // SAFETY: the pointers hold a renaming and a body of that length.
    let (to, body) = unsafe { (&renaming(to), slice::from_raw_parts_mut(body, len)) };
    guard(|| match kind {
        cmc_sys::CMC_DATA_MESSAGE => rename_encoded::<C::Message>(body, to),
        cmc_sys::CMC_DATA_RECORD => rename_encoded::<C::Record>(body, to),
        _ => rename_encoded::<C::Reply>(body, to),
    });
}

pub unsafe extern "C" fn permute_history<H: Data + Rename>(
    _cfg: *const c_void,
    to: *const NodeId,
    bytes: *mut u8,
) {
    // SAFETY: the pointers hold a renaming and an `H`.
    guard(|| unsafe {
        rename_encoded::<H>(slice::from_raw_parts_mut(bytes, H::SIZE), &renaming(to))
    });
}
