//! Linearizability for models in C, on the checker of `cmc-core`.

use std::cell::RefCell;
use std::ffi::c_void;
use std::hash::{Hash, Hasher};
use std::panic::{self, AssertUnwindSafe};
use std::{fmt, ptr, slice};

use cmc_core::linearizability::{self, Operation};
use cmc_core::{Answer, Map, MapOf, MapOp, Register, RegisterOp, Sequential, ValueOp, ValueReply};
use cmc_sys::world::{WorldRef, value_of_reply};
use cmc_sys::{CMC_BYTES_LIMIT, CmcBytes, CmcMapOp, CmcSequential, CmcWhy, CmcWorld};

use crate::guard::{self, Fault, Guard};

/// Unwinds out of the checker. A mistake in the model is no evidence about the core, so it is
/// `cmc:engine` that fails, and not this property.
fn give_up(why: impl Into<String>) -> ! {
    panic::resume_unwind(Box::new(GaveUp(why.into())))
}

struct GaveUp(String);

/// Calls a function of the model's `CmcSequential`.
fn call<R: Default>(mut hook: impl FnMut() -> R) -> R {
    let mut result = R::default();
    if let Err(crash) = guard::call_within(|| result = hook()) {
        give_up(format!("its sequential object {}", Fault::Crashed(crash)));
    }
    result
}

/// An object that gives up once the property has used its time.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Timed<S>(S);

impl<S: Sequential> Sequential for Timed<S> {
    type Request = S::Request;
    type Reply = S::Reply;

    fn apply(&mut self, request: &S::Request) -> S::Reply {
        if guard::is_overdue() {
            let seconds = Guard::MODEL_SECONDS;
            give_up(format!(
                "no order of the requests was found in {seconds} seconds"
            ));
        }
        self.0.apply(request)
    }

    fn part(request: &S::Request) -> u64 {
        S::part(request)
    }
}

/// How many bytes of a key, value or reply a reason shows.
const SHOWN: usize = 16;

/// Bytes that are shown as text.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Text(Vec<u8>);

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (shown, rest) = self.0.split_at(self.0.len().min(SHOWN));
        write!(f, "\"{}\"", shown.escape_ascii())?;
        match rest.len() {
            0 => Ok(()),
            // Two that start alike must not look the same.
            _ => write!(f, "..#{:04x}", xxhash_rust::xxh3::xxh3_64(rest) as u16),
        }
    }
}

/// A request to a model's own object. The engine keeps its body for as long as the run.
#[derive(PartialEq)]
struct Request<'a> {
    body: &'a [u8],
    part: u64,
}

impl fmt::Debug for Request<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (shown, rest) = self.body.split_at(self.body.len().min(SHOWN));
        let more = if rest.is_empty() { "" } else { ".." };
        write!(f, "{shown:02x?}{more}")
    }
}

/// A model's own object in one of its states. `apply` performs a request on such a state.
#[derive(Clone)]
struct Object<'a, Reply> {
    apply: &'a dyn Fn(*mut c_void, &[u8]) -> Reply,
    /// In units that are aligned for any C type.
    state: Vec<u128>,
}

impl<Reply> PartialEq for Object<'_, Reply> {
    fn eq(&self, other: &Self) -> bool {
        self.state == other.state
    }
}

impl<Reply> Eq for Object<'_, Reply> {}

impl<Reply> Hash for Object<'_, Reply> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.state.hash(hasher);
    }
}

impl<'a, Reply: Clone + PartialEq + fmt::Debug> Sequential for Object<'a, Reply> {
    type Request = Request<'a>;
    type Reply = Reply;

    fn apply(&mut self, request: &Request<'a>) -> Reply {
        (self.apply)(self.state.as_mut_ptr().cast(), request.body)
    }

    fn part(request: &Request<'a>) -> u64 {
        request.part
    }
}

/// A reply as the number that `apply` and the objects of `CmcOp` give.
fn number(reply: &[u8]) -> u32 {
    if reply.len() > size_of::<u32>() {
        let len = reply.len();
        give_up(format!(
            "a reply has {len} bytes, so the CmcSequential needs `apply_bytes` or `map_op`"
        ));
    }
    value_of_reply(reply)
}

/// A body as a `CmcOp`.
fn numeric_op(body: &[u8]) -> MapOp {
    let words = body
        .as_chunks()
        .0
        .first_chunk()
        .copied()
        .unwrap_or_default();
    let [kind, key, value, expected] = words.map(u32::from_ne_bytes);
    let op = match kind {
        cmc_sys::CMC_OP_READ => RegisterOp::Read,
        cmc_sys::CMC_OP_WRITE => RegisterOp::Write(value),
        cmc_sys::CMC_OP_CAS => RegisterOp::Cas { expected, value },
        _ => give_up("a register or map needs each request to be a CmcOp with a CMC_OP_ kind"),
    };
    MapOp { key, op }
}

/// A request and its result, for the map of byte strings.
///
/// # Safety
///
/// The strings that its kind uses must be readable.
unsafe fn text_op(op: &CmcMapOp) -> (Text, ValueOp<Option<Text>>, ValueReply<Option<Text>>) {
    let text = |CmcBytes { bytes, len }| {
        if len > CMC_BYTES_LIMIT as usize || bytes.is_null() && len > 0 {
            give_up(format!(
                "`map_op` gave a string with the wrong length {len}"
            ));
        }
        (!bytes.is_null()).then(|| {
            let mut copy = vec![0; len];
            // SAFETY: the caller vouches for the bytes, and a wild pointer is caught.
            call(|| unsafe { ptr::copy_nonoverlapping(bytes.cast(), copy.as_mut_ptr(), len) });
            Text(copy)
        })
    };
    let key = text(op.key).unwrap_or_else(|| give_up("`map_op` gave no key"));
    let value = text(op.value);
    match op.kind {
        cmc_sys::CMC_OP_READ => (key, ValueOp::Read, ValueReply::Value(value)),
        cmc_sys::CMC_OP_WRITE => (key, ValueOp::Write(value), ValueReply::Written),
        cmc_sys::CMC_OP_CAS => {
            let expected = text(op.expected);
            let reply = match op.swapped {
                true => ValueReply::Written,
                false => ValueReply::Mismatch,
            };
            (key, ValueOp::Cas { expected, value }, reply)
        }
        kind => give_up(format!("`map_op` gave {kind}, which is no CMC_OP_ kind")),
    }
}

/// A world's request log, as a `CmcSequential` reads it. Only [`judge`] makes one, and its caller
/// vouches for the hooks.
#[derive(Clone, Copy)]
struct History<'a> {
    world: WorldRef<'a>,
    object: &'a CmcSequential,
}

impl<'a> History<'a> {
    fn operations(self) -> impl Iterator<Item = Operation<&'a [u8], Answer<&'a [u8]>>> {
        let answer = move |reply: &'a [u8]| {
            let Some(hook) = self.object.answer else {
                return Answer::Done(reply);
            };
            // SAFETY: the reply has that length.
            match call(|| unsafe { hook(self.world.cfg(), reply.as_ptr(), reply.len()) }) {
                cmc_sys::CMC_ANSWER_DONE => Answer::Done(reply),
                cmc_sys::CMC_ANSWER_REFUSED => Answer::Refused,
                cmc_sys::CMC_ANSWER_UNKNOWN => Answer::Unknown,
                other => give_up(format!("`answer` gave {other}, which is no CmcAnswer")),
            }
        };
        linearizability::history(self.world).map(move |op| op.map(|body| body, answer))
    }

    fn check<S: Sequential>(
        self,
        object: S,
        request: impl Fn(&'a [u8]) -> S::Request,
        reply: impl Fn(&'a [u8]) -> S::Reply,
    ) -> Result<(), String> {
        let history = (self.operations()).map(|op| op.map(&request, |it| it.map(&reply)));
        linearizability::check_answers(&Timed(object), history.collect())
    }

    fn check_own<Reply: Clone + PartialEq + fmt::Debug>(
        self,
        apply: &dyn Fn(*mut c_void, &[u8]) -> Reply,
        reply: impl Fn(&[u8]) -> Reply,
    ) -> Result<(), String> {
        let request = |body| {
            let part = |hook: unsafe extern "C" fn(_, _, _) -> _| {
                // SAFETY: the body has that length.
                call(|| unsafe { hook(self.world.cfg(), <[u8]>::as_ptr(body), body.len()) })
            };
            let part = self.object.part.map_or(0, part);
            Request { body, part }
        };
        let state = vec![0; self.object.state_size.div_ceil(size_of::<u128>())];
        self.check(Object { apply, state }, request, reply)
    }

    fn check_texts(self, read: impl Fn(&[u8], Option<&[u8]>) -> CmcMapOp) -> Result<(), String> {
        let history = self.operations().map(|op| {
            let result = match op.answer {
                Some((_, Answer::Done(reply))) => Some(reply),
                _ => None,
            };
            // SAFETY: the model vouches for the strings.
            let (key, request, reply) = unsafe { text_op(&read(op.request, result)) };
            op.map(|_| (key, request), |answer| answer.map(|_| reply))
        });
        linearizability::check_answers(&Timed(MapOf::default()), history.collect())
    }

    fn verdict(self) -> Result<(), String> {
        let (cfg, object) = (self.world.cfg(), self.object);
        if object.part.is_some() && object.apply.is_none() && object.apply_bytes.is_none() {
            give_up("a CmcSequential has a `part` only with `apply` or `apply_bytes`");
        }
        match (
            object.apply,
            object.apply_bytes,
            object.map_op,
            object.ready_made,
        ) {
            (Some(apply), None, None, 0) => {
                let apply = |state, body: &[u8]| {
                    let len = body.len().try_into().unwrap_or_else(|_| {
                        give_up("a request of over 65,535 bytes needs `apply_bytes`")
                    });
                    // SAFETY: the state has the size that the model stated, and the body is its own.
                    call(|| unsafe { apply(cfg, state, body.as_ptr(), len) })
                };
                self.check_own(&apply, number)
            }
            (None, Some(apply), None, 0) => {
                let room = RefCell::new(Box::<[u8]>::new_uninit_slice(CMC_BYTES_LIMIT as usize));
                let apply = |state, body: &[u8]| {
                    let mut room = room.borrow_mut();
                    let to = room.as_mut_ptr().cast();
                    // SAFETY: as above, and there is room for any reply.
                    let len = call(|| unsafe { apply(cfg, state, body.as_ptr(), body.len(), to) });
                    let reply = room.get(..len).unwrap_or_else(|| {
                        give_up(format!("`apply_bytes` gave the wrong length {len}"))
                    });
                    // SAFETY: the model has written as many bytes as it says.
                    Text(unsafe { slice::from_raw_parts(reply.as_ptr().cast(), len) }.to_vec())
                };
                self.check_own(&apply, |reply| Text(reply.to_vec()))
            }
            (None, None, Some(map_op), 0) => self.check_texts(|body, reply| {
                let (reply, len) = reply.map_or((ptr::null(), 0), |it| (it.as_ptr(), it.len()));
                let mut op = CmcMapOp::default();
                // SAFETY: the body and the reply have those lengths.
                call(|| unsafe { map_op(cfg, body.as_ptr(), body.len(), reply, len, &mut op) });
                op
            }),
            (None, None, None, cmc_sys::CMC_READY_REGISTER) => {
                self.check(Register(0), |body| numeric_op(body).op, number)
            }
            (None, None, None, cmc_sys::CMC_READY_MAP) => {
                self.check(Map::default(), numeric_op, number)
            }
            _ => give_up(
                "cmc_linearizable needs a CmcSequential with an `apply` function, \
                 or else just one of `apply_bytes`, `map_op` and `ready_made`",
            ),
        }
    }
}

/// # Safety
///
/// `world` must be live, the object's hooks sound, and `why` null or writable.
unsafe fn judge(world: *const CmcWorld, object: &CmcSequential, why: *mut CmcWhy) -> bool {
    // SAFETY: the caller vouches for the pointers.
    let judge = || unsafe {
        let world = WorldRef::from_raw(world);
        if !world.has_request_log() {
            give_up("linearizability needs the request log; give the core a `request` hook");
        }
        cmc_core::__private::judge(History { world, object }.verdict(), why)
    };
    guard::shielded(|| {
        panic::catch_unwind(AssertUnwindSafe(judge)).unwrap_or_else(|payload| {
            match payload.downcast::<GaveUp>() {
                Ok(gave_up) => guard::fail(|| gave_up.0),
                Err(payload) => panic::resume_unwind(payload),
            }
            false
        })
    })
}

fn ready_made(ready_made: cmc_sys::CmcReadyMade) -> CmcSequential {
    CmcSequential {
        ready_made,
        ..CmcSequential::default()
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cmc_linearizable(
    world: *const CmcWorld,
    object: *const CmcSequential,
    why: *mut CmcWhy,
) -> bool {
    // SAFETY: the caller vouches for the pointers.
    unsafe { judge(world, &object.as_ref().copied().unwrap_or_default(), why) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cmc_linearizable_register(
    world: *const CmcWorld,
    why: *mut CmcWhy,
) -> bool {
    // SAFETY: the caller vouches for the pointers.
    unsafe { judge(world, &ready_made(cmc_sys::CMC_READY_REGISTER), why) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cmc_linearizable_map(world: *const CmcWorld, why: *mut CmcWhy) -> bool {
    // SAFETY: the caller vouches for the pointers.
    unsafe { judge(world, &ready_made(cmc_sys::CMC_READY_MAP), why) }
}
