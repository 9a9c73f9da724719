//! Redirects a module's calls of `malloc` and its like, and of what a core may not use.
//!
//! The module's table of imports is rewritten while it runs. So it needs no special link, and the
//! same objects can be checked from `cargo cmc`, from a program of the user's and from a test.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::io::Write;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering};

use super::Module;
use crate::WORD;

unsafe extern "C" {
    fn cmc_heap_hook(name: *const c_char, real: &mut usize) -> usize;
}

/// What the engine does for the hooks.
#[derive(Clone, Copy)]
pub struct Host {
    /// Whether this thread is running the core, and not engine code that the core has called.
    pub is_in_core: fn() -> bool,
    /// Ends the call, with what it did and from where. Returns if it cannot.
    pub abandon: unsafe extern "C" fn(*const c_char, *const c_void),
}

/// `enum Mode` in `hooks.c`.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Outside,
    InC,
    InRust,
    Replaying,
}

/// Where a call's memory comes from. An error says what the core did.
pub trait Allocator {
    fn allocate(
        &mut self,
        size: usize,
        alignment: usize,
        caller: usize,
    ) -> Result<usize, &'static str>;
    fn size_of(&self, block: usize) -> Result<usize, &'static str>;
    fn free(&mut self, block: usize) -> Result<(), &'static str>;
}

pub struct Active {
    pub mode: Mode,
    pub host: Host,
    pub allocator: *mut dyn Allocator,
}

#[unsafe(link_section = "cmc_unswapped")]
static ACTIVE: AtomicPtr<Active> = AtomicPtr::new(null_mut());
/// The thread that is calling the core, or 0.
#[unsafe(link_section = "cmc_unswapped")]
static THREAD: AtomicUsize = AtomicUsize::new(0);

fn this_thread() -> usize {
    // SAFETY: no preconditions.
    unsafe { libc::pthread_self() as usize }
}

/// # Safety
///
/// `active` and its allocator must stay where they are, unused, until [`deactivate`].
pub unsafe fn activate(active: *mut Active) {
    ACTIVE.store(active, Ordering::Relaxed);
    THREAD.store(this_thread(), Ordering::Relaxed);
}

pub fn deactivate() {
    THREAD.store(0, Ordering::Relaxed);
}

fn active() -> Option<&'static Active> {
    // SAFETY: see `activate`.
    let active = (THREAD.load(Ordering::Relaxed) == this_thread())
        .then(|| unsafe { &*ACTIVE.load(Ordering::Relaxed) });
    active.filter(|it| (it.host.is_in_core)())
}

/// Ends the call by a jump, so the frames from here up to the core own nothing.
fn abandon(active: &Active, what: std::fmt::Arguments, caller: usize) {
    let mut text = [0u8; 256];
    let _ = (&mut text[..255]).write_fmt(what);
    // SAFETY: the text ends in a zero.
    unsafe { (active.host.abandon)(text.as_ptr().cast(), caller as *const _) };
}

/// The allocator's own tables come from the real heap.
fn with_allocator<T: Default>(
    caller: usize,
    work: impl FnOnce(&mut dyn Allocator) -> Result<T, &'static str>,
) -> T {
    let Some(active) = active() else {
        return T::default();
    };
    deactivate();
    // SAFETY: see `activate`.
    let result = work(unsafe { &mut *active.allocator });
    THREAD.store(this_thread(), Ordering::Relaxed);
    result
        .inspect_err(|what| abandon(active, format_args!("{what}"), caller))
        .unwrap_or_default()
}

#[unsafe(no_mangle)]
extern "C" fn cmc_heap_mode() -> Mode {
    active().map_or(Mode::Outside, |it| it.mode)
}

#[unsafe(no_mangle)]
extern "C" fn cmc_heap_allocate(size: usize, alignment: usize, caller: usize) -> usize {
    with_allocator(caller, |it| it.allocate(size, alignment, caller))
}

/// A block always moves, so that a pointer which is kept across a `realloc` is noticed.
#[unsafe(no_mangle)]
extern "C" fn cmc_heap_resize(block: usize, size: usize, caller: usize) -> usize {
    with_allocator(caller, |it| match (block, size) {
        (0, _) => it.allocate(size, 1, caller),
        (_, 0) => it.free(block).map(|()| 0),
        _ => {
            let (kept, moved) = (it.size_of(block)?.min(size), it.allocate(size, 1, caller)?);
            // SAFETY: both blocks are live, and have this many bytes.
            unsafe { (moved as *mut u8).copy_from_nonoverlapping(block as *const u8, kept) };
            it.free(block).map(|()| moved)
        }
    })
}

#[unsafe(no_mangle)]
extern "C" fn cmc_heap_free(block: usize, caller: usize) -> c_int {
    with_allocator(caller, |it| it.free(block).map(|()| 1))
}

#[unsafe(no_mangle)]
extern "C" fn cmc_heap_size(block: usize) -> usize {
    with_allocator(0, |it| if block == 0 { Ok(0) } else { it.size_of(block) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cmc_heap_refuse(function: *const c_char, why: *const c_char, caller: usize) {
    // SAFETY: `hooks.c` passes two literals.
    let [function, why] =
        [function, why].map(|it| unsafe { CStr::from_ptr(it) }.to_str().unwrap_or_default());
    if let Some(active) = active() {
        abandon(
            active,
            format_args!("called {function}, which {why},"),
            caller,
        );
    }
}

/// Points each of a module's pointers to a hooked function at its hook.
pub fn redirect(module: &Module) -> Result<(), String> {
    if !module.is_dynamic() {
        return Err(
            "a core with a heap cannot be checked in a statically linked program".to_owned(),
        );
    }
    let mut hooks = hashbrown::HashMap::new();
    let mut slots = Vec::new();
    for import in module.imports() {
        let mut real = 0;
        // SAFETY: it takes any name.
        let hook = unsafe { cmc_heap_hook(import.name.as_ptr(), &mut real) };
        if hook != 0 {
            hooks.insert(real, hook);
            slots.push((import.slot, hook));
        }
    }
    // The program may have copied such a pointer, as into a library's table of allocators.
    let own = super::statics::unswapped();
    for slot in module
        .writable()
        .into_iter()
        .flat_map(|it| (it.start.next_multiple_of(WORD)..it.end).step_by(WORD))
    {
        // SAFETY: the word is in a mapped page.
        let value = unsafe { (slot as *const usize).read_volatile() };
        slots.extend(
            hooks
                .get(&value)
                .filter(|_| !own.contains(&slot))
                .map(|&hook| (slot, hook)),
        );
    }
    // SAFETY: no preconditions.
    let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
    let (start, end) = (
        module.protected().start / page * page,
        module.protected().end / page * page,
    );
    // SAFETY: these are the pages that the loader protected, and each slot holds a function.
    unsafe {
        if libc::mprotect(
            start as *mut _,
            end - start,
            libc::PROT_READ | libc::PROT_WRITE,
        ) != 0
        {
            return Err(format!(
                "cannot redirect the core's malloc: {}",
                std::io::Error::last_os_error()
            ));
        }
        slots
            .into_iter()
            .for_each(|(slot, hook)| (slot as *mut usize).write_volatile(hook));
        libc::mprotect(start as *mut _, end - start, libc::PROT_READ);
    }
    Ok(())
}
