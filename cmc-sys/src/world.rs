//! Reading the part of a raw world that properties may see.
//!
//! Every `CmcRun` starts with a [`Layout`], so a model reads its world with no call into the
//! engine. The `cmc_*` accessors of the C interface are thin wrappers over [`WorldRef`].

use core::ffi::c_void;
use core::slice;
use core::sync::atomic::{AtomicPtr, Ordering};

use crate::{CmcRun, CmcWorld};

/// Bytes in an entry of the reply log: the node, then a reply of four bytes.
pub const REPLY_SIZE: usize = 5;
/// Added to the node of a reply that has another length. The entry then has its offset in
/// [`Layout::long_bodies`].
pub const LONG_REPLY: u8 = 0x80;

/// The body of one client request.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct RequestBody {
    /// Points at `len` bytes, followed by zeros up to the largest message size.
    pub bytes: *const u8,
    /// The length that the `request` hook returned.
    pub len: usize,
}

/// Where things lie in the raw worlds of one run. Node states come first, back to back.
#[repr(C)]
#[derive(Debug)]
pub struct Layout {
    /// The configuration.
    pub cfg: *const c_void,
    /// The number of nodes.
    pub nodes: usize,
    /// Bytes that one node takes in a world.
    pub state_size: usize,
    /// Whether the world is a lone state, with none of the parts below.
    pub direct: bool,
    /// The offset of one byte per node: how many requests it has been given.
    pub requests_at: usize,
    /// The offset of the reply log: a byte with its length, then the entries.
    pub replies_at: usize,
    /// The requests that each node may be given.
    pub clients: usize,
    /// `clients` bodies for each node, or null if there is no request log.
    pub request_bodies: *const RequestBody,
    /// The offset of one byte per reply: the number of the request that it answers.
    pub answers_at: usize,
    /// The offset of `clients` bytes per node: how many replies came before each request.
    pub made_after_at: usize,
    /// The offset of the set of nodes that are down, then of each node's set of receivers that it is
    /// cut off from. It is 0 if the budgets allow neither.
    pub faults_at: usize,
    /// The offset of the model's history.
    pub history_at: usize,
    /// Bytes in that.
    pub history_size: usize,
    /// Bodies that do not fit a world, each after four bytes with its length.
    pub long_bodies: AtomicPtr<u8>,
    /// For a core with a heap, a world holds only a number for each node. This lays that node out
    /// in memory, and returns its state.
    pub open_node: Option<unsafe extern "C" fn(*const CmcRun, u32) -> *const u8>,
    /// Bytes in the state that a property sees.
    pub open_size: usize,
}

/// An entry of the reply log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reply<'a> {
    /// The node that replied.
    pub node: usize,
    /// What it replied.
    pub body: &'a [u8],
}

/// The first four bytes of a reply, in little-endian order.
#[inline]
pub fn value_of_reply(body: &[u8]) -> u32 {
    u32::from_le_bytes(core::array::from_fn(|at| {
        body.get(at).copied().unwrap_or(0)
    }))
}

/// An entry of the request log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Request<'a> {
    /// The node that was asked.
    pub node: usize,
    /// How many requests that node had been given before.
    pub number: usize,
    /// What was asked.
    pub body: &'a [u8],
    /// How many replies had been given when it was made.
    pub made_after: usize,
    /// Its index in the reply log, and the result, once answered.
    pub answer: Option<(usize, &'a [u8])>,
}

/// A world as a property sees it.
#[derive(Clone, Copy, Debug)]
pub struct WorldRef<'a> {
    layout: &'a Layout,
    bytes: *const u8,
}

impl<'a> WorldRef<'a> {
    /// # Safety
    ///
    /// `world` must hold a live run and one of its raw worlds, unchanged for `'a`.
    #[inline]
    pub unsafe fn from_raw(world: *const CmcWorld) -> Self {
        // SAFETY: the caller vouches for both pointers, and a run starts with its layout.
        unsafe {
            Self {
                layout: &*(*world).run.cast(),
                bytes: (*world).bytes,
            }
        }
    }

    #[inline]
    fn slice(self, at: usize, len: usize) -> &'a [u8] {
        // SAFETY: each caller keeps within a part that the layout describes.
        unsafe { slice::from_raw_parts(self.bytes.add(at), len) }
    }

    /// The configuration.
    #[inline]
    pub fn cfg(self) -> *const c_void {
        self.layout.cfg
    }

    /// The number of nodes.
    #[inline]
    pub fn nodes(self) -> usize {
        self.layout.nodes
    }

    /// Whether the world is a lone state with direct actions.
    #[inline]
    pub fn is_direct(self) -> bool {
        self.layout.direct
    }

    /// A node's state, if there is such a node.
    #[inline]
    pub fn node(self, node: usize) -> Option<&'a [u8]> {
        let size = self.layout.state_size;
        let bytes = (node < self.nodes()).then(|| self.slice(node * size, size))?;
        let Some(open) = self.layout.open_node else {
            return Some(bytes);
        };
        let (run, number) = (
            core::ptr::from_ref(self.layout).cast(),
            value_of_reply(bytes),
        );
        // SAFETY: a run starts with its layout, and keeps the node open while a property runs.
        Some(unsafe { slice::from_raw_parts(open(run, number), self.layout.open_size) })
    }

    /// How many requests a node has been given; 0 if there is no such node.
    #[inline]
    pub fn requests(self, node: usize) -> usize {
        if self.layout.direct || node >= self.nodes() {
            return 0;
        }
        self.slice(self.layout.requests_at + node, 1)[0].into()
    }

    /// Whether one of the sets of faults has a node.
    fn has_fault(self, set: usize, node: usize) -> bool {
        let is_kept = self.layout.faults_at != 0 && set <= self.nodes() && node < self.nodes();
        is_kept && self.slice(self.layout.faults_at + set, 1)[0] >> node & 1 != 0
    }

    /// Whether a node has stopped for good.
    pub fn is_down(self, node: usize) -> bool {
        self.has_fault(0, node)
    }

    /// Whether all that one node sends to another is lost for good.
    pub fn is_cut(self, from: usize, to: usize) -> bool {
        self.has_fault(from.saturating_add(1), to)
    }

    /// The bytes that the model's history keeps.
    #[inline]
    pub fn history(self) -> &'a [u8] {
        self.slice(self.layout.history_at, self.layout.history_size)
    }

    /// The length of the reply log.
    #[inline]
    pub fn reply_count(self) -> usize {
        if self.layout.direct {
            return 0;
        }
        self.slice(self.layout.replies_at, 1)[0].into()
    }

    /// A reply, if there are that many. The oldest has index 0.
    #[inline]
    pub fn reply(self, index: usize) -> Option<Reply<'a>> {
        (index < self.reply_count()).then(|| {
            let entry = self.slice(self.layout.replies_at + 1 + index * REPLY_SIZE, REPLY_SIZE);
            let (node, mut body) = (usize::from(entry[0] & !LONG_REPLY), &entry[1..]);
            if entry[0] & LONG_REPLY != 0 {
                let all = self.layout.long_bodies.load(Ordering::Acquire);
                // SAFETY: the engine put the body there before it wrote the entry.
                body = unsafe {
                    let len = all.add(value_of_reply(body) as usize).cast::<u32>();
                    slice::from_raw_parts(len.add(1).cast(), len.read_unaligned() as usize)
                };
            }
            Reply { node, body }
        })
    }

    /// Whether the core has a `request` hook, which turns the request log on.
    pub fn has_request_log(self) -> bool {
        !self.layout.request_bodies.is_null()
    }

    /// A request, if there is a request log and it has been made.
    pub fn request(self, node: usize, number: usize) -> Option<Request<'a>> {
        if !self.has_request_log() || number >= self.requests(node) {
            return None;
        }
        let slot = node * self.layout.clients + number;
        // SAFETY: the table has `clients` bodies per node, and lives as long as the run.
        let body = unsafe {
            let body = *self.layout.request_bodies.add(slot);
            slice::from_raw_parts(body.bytes, body.len)
        };
        let answered = self.slice(self.layout.answers_at, self.reply_count());
        let answer = answered.iter().enumerate().find_map(|(index, &request)| {
            let reply = self.reply(index)?;
            (reply.node == node && usize::from(request) == number).then_some((index, reply.body))
        });
        Some(Request {
            node,
            number,
            body,
            made_after: self.slice(self.layout.made_after_at + slot, 1)[0].into(),
            answer,
        })
    }

    /// The whole request log, by node and then by number.
    pub fn request_log(self) -> impl Iterator<Item = Request<'a>> {
        (0..self.nodes())
            .flat_map(move |node| (0..).map_while(move |number| self.request(node, number)))
    }
}
