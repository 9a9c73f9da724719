//! What a property calls. An index out of range is the property's fault, and is reported.

use std::ffi::{c_char, c_int, c_void};
use std::ptr;

use cmc_sys::world::{WorldRef, value_of_reply};
use cmc_sys::{CmcRequest, CmcWorld};

use crate::guard::fail;
use crate::model::text_of;

#[cold]
fn out_of_range(function: &str, index: c_int) {
    fail(|| format!("it called {function} with the index {index}, which is out of range"));
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cmc_cfg(world: *const CmcWorld) -> *const c_void {
    // SAFETY: the caller's, as for each function here.
    unsafe { WorldRef::from_raw(world) }.cfg()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cmc_nnodes(world: *const CmcWorld) -> c_int {
    // SAFETY: the caller's.
    unsafe { WorldRef::from_raw(world) }.nodes() as c_int
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cmc_node(world: *const CmcWorld, node: c_int) -> *const c_void {
    // SAFETY: the caller's.
    let state = unsafe { WorldRef::from_raw(world) }.node(node as usize);
    state.map_or_else(
        || {
            out_of_range("cmc_node", node);
            ptr::null()
        },
        |state| state.as_ptr().cast(),
    )
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cmc_requests(world: *const CmcWorld, node: c_int) -> c_int {
    // SAFETY: the caller's.
    unsafe { WorldRef::from_raw(world) }.requests(node as usize) as c_int
}

/// A node's number, if there is such a node.
fn checked_node(world: WorldRef, function: &str, node: c_int) -> usize {
    if node as usize >= world.nodes() {
        out_of_range(function, node);
    }
    node as usize
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cmc_is_down(world: *const CmcWorld, node: c_int) -> bool {
    // SAFETY: the caller's.
    let world = unsafe { WorldRef::from_raw(world) };
    world.is_down(checked_node(world, "cmc_is_down", node))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cmc_is_cut(world: *const CmcWorld, from: c_int, to: c_int) -> bool {
    // SAFETY: the caller's.
    let world = unsafe { WorldRef::from_raw(world) };
    let [from, to] = [from, to].map(|node| checked_node(world, "cmc_is_cut", node));
    world.is_cut(from, to)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cmc_history(world: *const CmcWorld) -> *const c_void {
    // SAFETY: the caller's.
    let history = unsafe { WorldRef::from_raw(world) }.history();
    if history.is_empty() {
        fail(|| "it called cmc_history, and the model keeps none".to_owned());
    }
    history.as_ptr().cast()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cmc_nreplies(world: *const CmcWorld) -> c_int {
    // SAFETY: the caller's.
    unsafe { WorldRef::from_raw(world) }.reply_count() as c_int
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cmc_reply(
    world: *const CmcWorld,
    index: c_int,
    node: *mut c_int,
    value: *mut u32,
) {
    // SAFETY: the caller's.
    let (world, node, value) =
        unsafe { (WorldRef::from_raw(world), node.as_mut(), value.as_mut()) };
    let reply = world.reply(index as usize);
    if reply.is_none() {
        out_of_range("cmc_reply", index);
    }
    if let Some(node) = node {
        *node = reply.map_or(0, |reply| reply.node as c_int);
    }
    if let Some(value) = value {
        *value = reply.map_or(0, |reply| value_of_reply(reply.body));
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cmc_reply_bytes(
    world: *const CmcWorld,
    index: c_int,
    len: *mut usize,
) -> *const u8 {
    // SAFETY: the caller's.
    let (world, len) = unsafe { (WorldRef::from_raw(world), &mut *len) };
    let body = world
        .reply(index as usize)
        .map_or(&[][..], |reply| reply.body);
    if index as usize >= world.reply_count() {
        out_of_range("cmc_reply_bytes", index);
    }
    *len = body.len();
    body.as_ptr()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cmc_request(
    world: *const CmcWorld,
    node: c_int,
    number: c_int,
    out: *mut CmcRequest,
) {
    // SAFETY: the caller's.
    let (world, out) = unsafe { (WorldRef::from_raw(world), &mut *out) };
    *out = CmcRequest::default();
    match world.request(node as usize, number as usize) {
        Some(request) => {
            *out = CmcRequest {
                body: request.body.as_ptr(),
                len: request.body.len() as u32,
                made_after: request.made_after as c_int,
                answer: request.answer.map_or(-1, |(index, _)| index as c_int),
                result: request.answer.map_or(0, |(_, body)| value_of_reply(body)),
            };
        }
        None if world.has_request_log() => out_of_range("cmc_request", number),
        None => fail(|| "it called cmc_request, and the core has no request hook".to_owned()),
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cmc_fail(message: *const c_char) {
    // SAFETY: the caller's.
    fail(|| unsafe { text_of(message) }.unwrap_or_default());
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cmc_fingerprint(bytes: *const u8, len: usize, hash: *mut [u64; 2]) {
    let bytes = if len == 0 {
        &[]
    } else {
        // SAFETY: the caller's.
        unsafe { std::slice::from_raw_parts(bytes, len) }
    };
    // SAFETY: the caller's.
    unsafe { *hash = bytemuck::cast(xxhash_rust::xxh3::xxh3_128(bytes)) };
}
