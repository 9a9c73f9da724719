//! Notices properties that keep their working data in static variables.
//!
//! libcmc has one thread, so its models may. On several workers such a property would race with
//! itself, and could miss a violation. So some calls are watched, and if they often change the
//! static data of the program that holds them, the search starts again on one worker.

use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::Property;
use crate::model::Test;

/// In the long run, calls are skipped in proportion to the static data: one for this many bytes.
const BYTES_PER_CALL: usize = 64;
/// A call that changes something adds this to the score, and one that does not takes 1 away.
const CHANGE: u32 = 16;
/// Above what lazy binding and other threads cause.
const ALARM: u32 = 6 * CHANGE;
/// More static data than this is too much to watch, and so is taken to be written.
const MOST_BYTES: usize = 1 << 20;

/// The static data of the program or library that holds the properties.
pub struct Statics {
    addresses: Range<usize>,
    written: AtomicBool,
    /// Whether some search has had several workers.
    watched: AtomicBool,
}

struct Query {
    code: usize,
    data: Range<usize>,
}

unsafe extern "C" fn visit(object: *mut libc::dl_phdr_info, _: usize, query: *mut c_void) -> c_int {
    // SAFETY: the loader describes a loaded object, and `data_beside` passes a query.
    let (base, headers, query) = unsafe {
        let headers = std::slice::from_raw_parts((*object).dlpi_phdr, (*object).dlpi_phnum.into());
        (
            (*object).dlpi_addr as usize,
            headers,
            &mut *query.cast::<Query>(),
        )
    };
    let segments = |kind: u32, flags: u32| {
        let matching = headers
            .iter()
            .filter(move |header| header.p_type == kind && header.p_flags & flags == flags);
        matching.map(|header| {
            base + header.p_vaddr as usize..base + (header.p_vaddr + header.p_memsz) as usize
        })
    };
    if !segments(libc::PT_LOAD, libc::PF_X).any(|code| code.contains(&query.code)) {
        return 0;
    }
    let data = segments(libc::PT_LOAD, libc::PF_W)
        .next_back()
        .unwrap_or_default();
    let read_only_end = segments(libc::PT_GNU_RELRO, 0)
        .map(|segment| segment.end)
        .max()
        .unwrap_or(0);
    query.data = data.start.max(read_only_end).min(data.end)..data.end;
    1
}

/// The static data of the program or library that holds some code.
fn data_beside(code: usize) -> Range<usize> {
    let mut query = Query { code, data: 0..0 };
    // SAFETY: `visit` gets the query that it expects.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut query).cast()) };
    query.data
}

impl Statics {
    pub fn of(properties: &[Property]) -> Self {
        let address = |property: &Property| match property.test {
            Test::State(test) => test as usize,
            Test::Action(test) => test as usize,
        };
        // Not the engine's, which holds the ready-made properties, unless the model is there too.
        let (engine, homes) = (
            data_beside(Self::of as *const () as usize),
            properties.iter().map(address).map(data_beside),
        );
        let addresses = homes.max_by_key(|home| *home != engine).unwrap_or_default();
        Self {
            written: AtomicBool::new(addresses.len() > MOST_BYTES),
            watched: AtomicBool::new(false),
            addresses,
        }
    }

    pub fn start_watching(&self) {
        self.watched.store(true, Ordering::Relaxed);
    }

    /// Whether properties must be called from one thread only.
    pub fn are_written(&self) -> bool {
        self.written.load(Ordering::Relaxed)
    }

    fn digest(&self) -> u64 {
        let words = (self.addresses.start.next_multiple_of(8)..self.addresses.end & !7).step_by(8);
        words.fold(0, |sum: u64, address| {
            // SAFETY: the segment stays loaded. Others may write to it, which only costs a change.
            sum.rotate_left(1)
                ^ unsafe { std::ptr::with_exposed_provenance::<u64>(address).read_volatile() }
        })
    }
}

/// One worker's watch on what one property does to the [`Statics`].
#[derive(Clone, Default)]
pub(super) struct Watch {
    watched: usize,
    calls_to_skip: usize,
    before: u64,
    score: u32,
}

impl Watch {
    /// Whether [`Self::end`] is to follow the call.
    #[inline(always)]
    pub fn begin(&mut self, statics: &Statics) -> bool {
        if self.calls_to_skip != 0 {
            self.calls_to_skip -= 1;
            return false;
        }
        // Often at first.
        self.watched += 1;
        let period = (self.watched / 8).min(1000 + statics.addresses.len() / BYTES_PER_CALL);
        self.calls_to_skip = period;
        if statics.are_written() || !statics.watched.load(Ordering::Relaxed) {
            return false;
        }
        self.before = statics.digest();
        true
    }

    #[cold]
    pub fn end(&mut self, statics: &Statics) {
        self.score = if statics.digest() == self.before {
            self.score.saturating_sub(1)
        } else {
            self.score + CHANGE
        };
        if self.score >= ALARM {
            statics.written.store(true, Ordering::Relaxed);
        }
    }
}

#[cfg(test)]
mod tests {
    use cmc_sys::{CmcWhy, CmcWorld};

    use super::*;
    use crate::PropertyKind;

    type StateTest = unsafe extern "C" fn(*const CmcWorld, *mut CmcWhy) -> bool;

    extern "C" fn ready_made(_: *const CmcWorld, _: *mut CmcWhy) -> bool {
        true
    }

    #[test]
    fn the_models_library_is_watched_rather_than_the_engine() {
        // SAFETY: the name ends in a zero.
        let foreign = unsafe { libc::dlsym(libc::RTLD_NEXT, c"getpid".as_ptr()) };
        assert!(!foreign.is_null());
        // SAFETY: it is the address of a function, and is never called.
        let users = unsafe { std::mem::transmute::<*mut c_void, StateTest>(foreign) };
        let property = |test| Property {
            name: String::new(),
            kind: PropertyKind::Invariant,
            always: false,
            test: Test::State(test),
            position: 0,
        };
        let library = data_beside(foreign as usize);
        assert_ne!(library, data_beside(ready_made as *const () as usize));
        for tests in [[users, ready_made], [ready_made, users]] {
            assert_eq!(Statics::of(&tests.map(property)).addresses, library);
        }
    }
}
