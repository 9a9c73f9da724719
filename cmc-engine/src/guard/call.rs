//! Turns a crash, a hang, an exit or a `cmc_fail` in users' code into a value.
//!
//! A fault ends a call by a jump, which drops nothing. So the engine's frames within a guard own
//! nothing, and engine code that users' code calls back is [`shielded`].

use std::cell::{Cell, RefCell};
use std::ffi::{c_char, c_int, c_void};
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ops::Range;

use super::fault::{Crash, Fault};
use super::turn::Turn;
use super::{recovery, stack};

type Body = unsafe extern "C" fn(*mut c_void);

unsafe extern "C" {
    fn cmc_guard_call(body: Body, data: *mut c_void, patience: c_int, out: *mut Crash) -> c_int;
    fn cmc_guard_call_on_junk(body: Body, data: *mut c_void, byte: c_int, bytes: usize) -> usize;
    fn cmc_guard_is_junk(from: usize, to: usize, byte: c_int) -> c_int;
    /// Ends the call that is running on this thread, if there is one.
    pub fn cmc_guard_abandon(what: *const c_char, caller: *const c_void);
    safe fn cmc_guard_shield(is_shielded: c_int) -> c_int;
    safe fn cmc_guard_is_in_call() -> c_int;
    safe fn cmc_guard_is_in_users_code() -> c_int;
    safe fn cmc_guard_is_overdue() -> c_int;
}

thread_local! {
    // Apart from the message, so that the usual case tests one byte.
    static FAILED: Cell<bool> = const { Cell::new(false) };
    // With no destructor, which a call that has a node's thread-locals in place would register.
    static MESSAGE: RefCell<ManuallyDrop<String>> = const { RefCell::new(ManuallyDrop::new(String::new())) };
    static CALLBACK: Cell<u32> = const { Cell::new(0) };
}

/// Makes the call under way on this thread fail once it returns. The first message stays.
pub fn fail(message: impl FnOnce() -> String) {
    if !FAILED.replace(true) {
        shielded(|| MESSAGE.set(ManuallyDrop::new(message())));
    }
}

#[inline]
pub fn has_failed() -> bool {
    FAILED.get()
}

/// Takes what [`fail`] was told.
#[inline]
pub fn reported() -> Result<(), Fault> {
    if FAILED.get() {
        FAILED.set(false);
        return Err(Fault::Reported(ManuallyDrop::into_inner(MESSAGE.take())));
    }
    Ok(())
}

/// Whether this thread is within a call into users' code.
pub fn is_in_call() -> bool {
    cmc_guard_is_in_call() != 0
}

/// Whether it is, and that code has not called back into the engine.
pub fn is_in_users_code() -> bool {
    cmc_guard_is_in_users_code() != 0
}

/// Runs engine code that owns something, on behalf of users' code. It is not interrupted when the
/// call runs out of time, so if it may take long it must ask [`is_overdue`].
pub fn shielded<R>(work: impl FnOnce() -> R) -> R {
    let was_shielded = cmc_guard_shield(1);
    let result = work();
    cmc_guard_shield(was_shielded);
    result
}

/// Whether the call under way has used up its time.
pub fn is_overdue() -> bool {
    cmc_guard_is_overdue() != 0
}

/// Says which of several callbacks under one guard runs next.
#[inline]
pub fn set_callback(position: usize) {
    CALLBACK.set(position as u32);
}

/// What [`set_callback`] was last told in the call that has just ended.
#[inline]
pub fn last_callback() -> usize {
    CALLBACK.get() as usize
}

unsafe extern "C" fn trampoline<F: FnMut()>(data: *mut c_void) {
    // SAFETY: each caller passes a pointer to an `F` that outlives the call.
    unsafe { (*data.cast::<F>())() }
}

/// Calls `body`, and returns whether it crashed, having then filled in `crash`.
#[inline]
fn crashes<F: FnMut()>(body: &mut F, seconds: c_int, crash: &mut MaybeUninit<Crash>) -> bool {
    let data = std::ptr::from_mut(body).cast();
    // SAFETY: the trampoline matches `data`, and the frames that a fault skips have no drops.
    unsafe { cmc_guard_call(trampoline::<F>, data, seconds, crash.as_mut_ptr()) != 0 }
}

/// The terms on which some of users' code runs.
#[derive(Clone, Copy)]
pub struct Guard {
    /// The CPU seconds after which a call counts as never returning.
    seconds: c_int,
    stack_bytes: usize,
    is_pure: bool,
    /// Whether a call that is cut short can leave a lock held or the heap damaged.
    can_damage: bool,
}

impl Guard {
    pub const MODEL_SECONDS: c_int = 5;

    /// For a core's callbacks.
    pub fn of_core(state_size: usize, is_pure: bool) -> Self {
        Self {
            seconds: 1,
            stack_bytes: stack::size_for(state_size),
            is_pure,
            can_damage: !is_pure,
        }
    }

    /// For a model's, which may allocate even if they are pure, and may have a search to do.
    pub fn of_model(state_size: usize, is_pure: bool) -> Self {
        Self {
            seconds: Self::MODEL_SECONDS,
            can_damage: true,
            ..Self::of_core(state_size, is_pure)
        }
    }

    pub fn stack_bytes(self) -> usize {
        self.stack_bytes
    }

    /// Spares many calls in a row the wait for a turn each.
    #[inline]
    pub fn take_turn(self) -> Turn {
        Turn::take(self.is_pure || recovery::is_recovering())
    }

    /// Runs `body`, which must own nothing and hold no lock.
    #[inline]
    pub fn call(self, body: impl FnMut()) -> Result<(), Fault> {
        if is_in_call() {
            return call_within(body).map_err(Fault::Crashed);
        } else if let Some(crash) = recovery::foreseen_crash() {
            CALLBACK.set(crash.callback);
            return Err(Fault::Crashed(crash));
        }
        let _turn = self.take_turn();
        let mut on_stack = stack::switching(self.stack_bytes, body);
        let mut crash = MaybeUninit::uninit();
        if !crashes(&mut on_stack, self.seconds, &mut crash) {
            return reported();
        }
        // SAFETY: the guard has filled it in.
        let crash = unsafe { crash.assume_init_mut() };
        crash.callback = CALLBACK.get();
        // Before anything allocates.
        recovery::note(crash, self.can_damage);
        reported()?;
        Err(Fault::Crashed(Box::new(*crash)))
    }
}

/// Calls back into users' code from code that is [`shielded`].
pub fn call_within(mut body: impl FnMut()) -> Result<(), Box<Crash>> {
    let mut crash = MaybeUninit::uninit();
    if !crashes(&mut body, Guard::MODEL_SECONDS, &mut crash) {
        return Ok(());
    }
    // SAFETY: the guard has filled it in.
    Err(Box::new(unsafe { crash.assume_init() }))
}

/// Runs `body` on a stack whose next `bytes` bytes all hold `byte`, and returns their lowest address.
#[inline]
pub fn on_junk<F: FnMut()>(byte: u8, bytes: usize, mut body: F) -> usize {
    // SAFETY: the trampoline matches the data.
    unsafe { cmc_guard_call_on_junk(trampoline::<F>, (&raw mut body).cast(), byte.into(), bytes) }
}

/// Puts junk under a series of calls from one frame. Most calls use little of the stack, so only the
/// first gets all of it filled, and the rest is looked at once, after the last.
pub struct JunkSeries {
    byte: u8,
    /// How much is filled for the first call, and for each later one.
    bytes: [usize; 2],
    /// The addresses that only the first call had filled.
    depths: Option<Range<usize>>,
}

impl JunkSeries {
    pub fn new(byte: u8, first_bytes: usize, later_bytes: usize) -> Self {
        Self {
            byte,
            bytes: [first_bytes, later_bytes],
            depths: None,
        }
    }

    #[inline(always)]
    pub fn call(&mut self, body: impl FnMut()) {
        let bytes = self.bytes[usize::from(self.depths.is_some())];
        let lowest = on_junk(self.byte, bytes, body);
        let depths = self.depths.get_or_insert(lowest..lowest);
        depths.end = depths.end.max(lowest);
    }

    /// Whether each call had as much junk as the first.
    #[inline(always)]
    pub fn was_enough(&self) -> bool {
        // SAFETY: the addresses are of this thread's stack.
        let is_junk =
            |it: &Range<usize>| unsafe { cmc_guard_is_junk(it.start, it.end, self.byte.into()) };
        self.depths.as_ref().is_none_or(|it| is_junk(it) != 0)
    }
}
