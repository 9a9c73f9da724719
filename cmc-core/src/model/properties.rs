//! The callbacks that are given worlds: those of a `CmcProp`, and a model's history.

use core::fmt::Display;
use std::string::ToString;

use cmc_sys::{CmcAction, CmcWhy, CmcWorld};

use super::foreign::{conjure, guard};
use super::{Action, World};
use crate::storage::{load, store};
use crate::{Core, Data};

/// What a property returns: a `bool`, or a `Result` whose error says why it is false.
#[diagnostic::on_unimplemented(message = "a property returns `bool` or `Result<(), impl Display>`")]
pub trait Outcome {
    /// Whether the property is true, and if not, why.
    fn into_result(self) -> Result<(), impl Display>;
}

impl Outcome for bool {
    #[inline]
    fn into_result(self) -> Result<(), impl Display> {
        self.then_some(()).ok_or("")
    }
}

impl<E: Display> Outcome for Result<(), E> {
    #[inline]
    fn into_result(self) -> Result<(), impl Display> {
        self
    }
}

/// Writes as much of a reason as fits.
#[cold]
fn explain(why: &mut CmcWhy, reason: &dyn Display) {
    let mut reason = reason.to_string();
    if reason.len() >= why.msg.len() {
        let room = why.msg.len() - "...\0".len();
        let end = (0..=room).rfind(|&end| reason.is_char_boundary(end));
        reason.replace_range(end.unwrap_or(0).., "...");
    }
    for (slot, byte) in why.msg.iter_mut().zip(reason.bytes().chain([0])) {
        *slot = byte as _;
    }
}

/// An outcome as a property in C gives it.
///
/// # Safety
///
/// `why` must be null or writable.
#[inline]
pub unsafe fn judge(outcome: impl Outcome, why: *mut CmcWhy) -> bool {
    let result = outcome.into_result();
    // SAFETY: the caller vouches for the pointer.
    if let (Err(reason), Some(why)) = (&result, unsafe { why.as_mut() }) {
        explain(why, reason);
    }
    result.is_ok()
}

pub unsafe extern "C" fn of_state<C, F, R>(world: *const CmcWorld, why: *mut CmcWhy) -> bool
where
    C: Core,
    F: Fn(&World<C>) -> R + Copy + Sync + 'static,
    R: Outcome,
{
    // SAFETY: the engine passes a world of this core, and the model was given an `F`.
    guard(|| unsafe { judge(conjure::<F>()(&World::from_raw(world)), why) })
}

pub unsafe extern "C" fn of_action<C, F, R>(
    before: *const CmcWorld,
    action: CmcAction,
    after: *const CmcWorld,
    why: *mut CmcWhy,
) -> bool
where
    C: Core,
    F: Fn(&World<C>, &Action<C>, &World<C>) -> R + Copy + Sync + 'static,
    R: Outcome,
{
    // SAFETY: the engine passes worlds of this core, and the model was given an `F`.
    guard(|| unsafe {
        let (before, after) = (World::from_raw(before), World::from_raw(after));
        judge(conjure::<F>()(&before, &before.action(action), &after), why)
    })
}

pub unsafe extern "C" fn update_history<C, F, H>(
    before: *const CmcWorld,
    action: CmcAction,
    after: *const CmcWorld,
    bytes: *mut u8,
) where
    C: Core,
    F: Fn(&World<C>, &Action<C>, &World<C>, &mut H) + Copy + Sync + 'static,
    H: Data,
{
    // SAFETY: as for `of_action`, and the bytes hold an `H`.
    guard(|| unsafe {
        let (before, after) = (World::from_raw(before), World::from_raw(after));
        let mut history = load(bytes.cast());
        conjure::<F>()(&before, &before.action(action), &after, &mut history);
        store(&history, bytes.cast());
    });
}
