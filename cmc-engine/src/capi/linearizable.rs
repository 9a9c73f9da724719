//! Linearizability for models in C, on the checker of `cmc-core`.

use std::ffi::{CStr, c_void};
use std::fmt;
use std::hash::{Hash, Hasher};
use std::panic::{self, AssertUnwindSafe};

use cmc_core::linearizability;
use cmc_core::{Map, MapOp, Register, RegisterOp, Sequential};
use cmc_sys::world::WorldRef;
use cmc_sys::{CmcSequential, CmcWhy, CmcWorld};

use super::cmc_fail;
use crate::guard::{self, Fault, Guard};

/// Unwinds out of the checker, with what the property is to be blamed for.
fn give_up(why: String) -> ! {
    panic::resume_unwind(Box::new(GaveUp(why)))
}

struct GaveUp(String);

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

/// A request's body, which the engine keeps for as long as the run.
#[derive(PartialEq)]
struct Body<'a>(&'a [u8]);

impl fmt::Debug for Body<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 16;
        let more = if self.0.len() > SHOWN { ".." } else { "" };
        write!(f, "{:02x?}{more}", &self.0[..self.0.len().min(SHOWN)])
    }
}

type Apply = unsafe extern "C" fn(*const c_void, *mut c_void, *const u8, u16) -> u32;

/// A `CmcSequential` in one of its states.
#[derive(Clone)]
struct Object<'a> {
    world: WorldRef<'a>,
    apply: Apply,
    /// In units that are aligned for any C type.
    state: Vec<u128>,
}

impl PartialEq for Object<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.state == other.state
    }
}

impl Eq for Object<'_> {}

impl Hash for Object<'_> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.state.hash(hasher);
    }
}

impl<'a> Sequential for Object<'a> {
    type Request = Body<'a>;
    type Reply = u32;

    fn apply(&mut self, Body(body): &Body<'a>) -> u32 {
        let state = self.state.as_mut_ptr().cast();
        let (cfg, mut reply) = (self.world.cfg(), 0);
        let apply = || {
            // SAFETY: the state has the size that the model stated, and the body is its own.
            reply = unsafe { (self.apply)(cfg, state, body.as_ptr(), body.len() as u16) };
        };
        if let Err(crash) = guard::call_within(apply) {
            give_up(format!("its sequential object {}", Fault::Crashed(crash)));
        }
        reply
    }
}

/// A body as a `CmcOp`, if it is one.
fn map_op(body: &[u8]) -> Option<MapOp> {
    let (words, _) = body.as_chunks();
    let [kind, key, value, expected] = words.first_chunk()?.map(u32::from_ne_bytes);
    let op = match kind {
        cmc_sys::CMC_OP_READ => RegisterOp::Read,
        cmc_sys::CMC_OP_WRITE => RegisterOp::Write(value),
        cmc_sys::CMC_OP_CAS => RegisterOp::Cas { expected, value },
        _ => return None,
    };
    Some(MapOp { key, op })
}

/// A mistake in the model is no evidence about the core, so it is not this property that fails.
fn misuse(message: &CStr) -> bool {
    // SAFETY: it is a C string.
    unsafe { cmc_fail(message.as_ptr()) };
    false
}

/// # Safety
///
/// `why` must be null or writable.
unsafe fn check<'a, S: Sequential<Reply = u32>>(
    world: WorldRef<'a>,
    object: impl FnOnce() -> S,
    request: impl Fn(&'a [u8]) -> Option<S::Request>,
    why: *mut CmcWhy,
) -> bool {
    if !world.has_request_log() {
        return misuse(c"linearizability needs the request log; give the core a `request` hook");
    }
    let judge = || {
        let Some(history) =
            linearizability::history(world, request, cmc_sys::world::value_of_reply)
        else {
            return misuse(
                c"a register or map needs each request to be a CmcOp with a CMC_OP_ kind",
            );
        };
        // SAFETY: the caller vouches for the pointer.
        unsafe {
            cmc_core::__private::judge(linearizability::check(&Timed(object()), history), why)
        }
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

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cmc_linearizable(
    world: *const CmcWorld,
    object: *const CmcSequential,
    why: *mut CmcWhy,
) -> bool {
    // SAFETY: the caller vouches for the pointers.
    unsafe {
        let Some(&CmcSequential {
            state_size,
            apply: Some(apply),
        }) = object.as_ref()
        else {
            return misuse(c"cmc_linearizable needs a CmcSequential with an `apply` function");
        };
        let world = WorldRef::from_raw(world);
        let object = || Object {
            world,
            apply,
            state: vec![0; state_size.div_ceil(size_of::<u128>())],
        };
        check(world, object, |body| Some(Body(body)), why)
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cmc_linearizable_register(
    world: *const CmcWorld,
    why: *mut CmcWhy,
) -> bool {
    let request = |body| Some(map_op(body)?.op);
    // SAFETY: the caller vouches for the pointers.
    unsafe { check(WorldRef::from_raw(world), || Register(0), request, why) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cmc_linearizable_map(world: *const CmcWorld, why: *mut CmcWhy) -> bool {
    // SAFETY: the caller vouches for the pointers.
    unsafe { check(WorldRef::from_raw(world), Map::default, map_op, why) }
}
