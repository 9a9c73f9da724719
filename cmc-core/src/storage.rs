//! How the checker keeps a node between steps: as its encoding, or in place on a heap.

#[cfg(any(feature = "alloc", feature = "model"))]
use alloc::boxed::Box;
use core::any::type_name;
use core::borrow::Borrow;
use core::ffi::c_void;
use core::{fmt, slice};

use crate::data::Field;
use crate::{Core, Data};

/// The layout of a node's bytes, which start with its durable part.
///
/// Each function needs `node` to point at such bytes, which `init` has filled in.
#[allow(clippy::missing_safety_doc, reason = "it is the same for all")]
#[diagnostic::on_unimplemented(message = "a heap core needs the `alloc` feature of cmc-core")]
pub trait Storage<C: Core> {
    /// Whether the bytes point into a heap.
    const IS_HEAP: bool;
    /// How many bytes there are.
    const SIZE: usize;
    /// How many of them are durable.
    const DURABLE_SIZE: usize;
    /// What a world holds for a node, in order.
    const FIELDS: &'static [&'static [Field]];

    /// The state as a property sees it.
    type State<'a>: Borrow<C>;
    /// The durable part as a property sees it.
    type Durable<'a>;

    /// Fills in the bytes.
    unsafe fn init(node: *mut c_void, durable: C::Durable, state: C);
    /// Reads the state.
    unsafe fn state<'a>(node: *const c_void) -> Self::State<'a>;
    /// Reads the durable part.
    unsafe fn durable<'a>(node: *const c_void) -> Self::Durable<'a>;
    /// Changes the state. After a crash its bytes are zeros, and `fresh` takes its place.
    unsafe fn change_state(
        node: *mut c_void,
        fresh: Option<C>,
        change: impl FnOnce(&mut C, &C::Durable),
    );
    /// Changes the durable part.
    unsafe fn change_durable(node: *mut c_void, change: impl FnOnce(&mut C::Durable));
    /// Writes the node with `Debug`, if it has that.
    unsafe fn describe(_node: *const c_void, _f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Ok(())
    }
}

/// The storage of a core that has no heap: the checker keeps each node as its encoding.
pub struct Flat;

impl<C: Core<Durable: Data> + Data> Storage<C> for Flat {
    const IS_HEAP: bool = false;
    const SIZE: usize = C::Durable::SIZE + C::SIZE;
    const DURABLE_SIZE: usize = C::Durable::SIZE;
    const FIELDS: &'static [&'static [Field]] = &[
        &[Field::of::<C::Durable>("durable")],
        match C::FIELDS {
            [first, ..] if !matches!(first.name.as_bytes(), b"0") => C::FIELDS,
            _ => &[Field::of::<C>("state")],
        },
    ];

    type State<'a> = C;
    type Durable<'a> = C::Durable;

    #[inline]
    unsafe fn init(node: *mut c_void, durable: C::Durable, state: C) {
        // SAFETY: the node has room for both.
        unsafe { store(&(durable, state), node) };
    }

    #[inline]
    unsafe fn state<'a>(node: *const c_void) -> Self::State<'a> {
        // SAFETY: the state follows the durable part.
        unsafe { load(node.byte_add(C::Durable::SIZE)) }
    }

    #[inline]
    unsafe fn durable<'a>(node: *const c_void) -> Self::Durable<'a> {
        // SAFETY: the durable part comes first.
        unsafe { load(node) }
    }

    #[inline]
    unsafe fn change_state(
        node: *mut c_void,
        fresh: Option<C>,
        change: impl FnOnce(&mut C, &C::Durable),
    ) {
        // SAFETY: the state follows the durable part.
        unsafe {
            let bytes = node.byte_add(C::Durable::SIZE);
            let mut state = fresh.unwrap_or_else(|| load(bytes));
            change(&mut state, &load(node));
            store(&state, bytes);
        }
    }

    #[inline]
    unsafe fn change_durable(node: *mut c_void, change: impl FnOnce(&mut C::Durable)) {
        // SAFETY: the durable part comes first.
        unsafe {
            let mut durable = load(node);
            change(&mut durable);
            store(&durable, node);
        }
    }

    unsafe fn describe(node: *const c_void, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: the node holds both.
        let (durable, state) = unsafe { load::<(C::Durable, C)>(node) };
        match C::Durable::SIZE {
            0 => write!(f, "{state:?}"),
            _ => write!(f, "{state:?}, durable: {durable:?}"),
        }
    }
}

/// The bytes of a heap core's node, from which the engine walks its heap. Zeros are `None`.
#[cfg(any(feature = "alloc", feature = "model"))]
#[repr(C)]
pub struct Root<C: Core> {
    durable: Option<Box<C::Durable>>,
    state: Option<Box<C>>,
}

/// Has no [`Storage`], so that the error names the feature that is missing.
#[cfg(not(any(feature = "alloc", feature = "model")))]
pub struct Root<C>(C);

#[cfg(any(feature = "alloc", feature = "model"))]
const STARTED: &str = "the engine calls `init` first, and restarts a node that crashes";

#[cfg(any(feature = "alloc", feature = "model"))]
impl<C: Core> Storage<C> for Root<C> {
    const IS_HEAP: bool = true;
    const SIZE: usize = size_of::<Self>();
    const DURABLE_SIZE: usize = core::mem::offset_of!(Self, state);
    // A world holds only the number of a heap.
    const FIELDS: &'static [&'static [Field]] = &[&[Field::of::<u32>("state")]];

    type State<'a> = &'a C;
    type Durable<'a> = &'a C::Durable;

    unsafe fn init(node: *mut c_void, durable: C::Durable, state: C) {
        let (durable, state) = (Some(Box::new(durable)), Some(Box::new(state)));
        // SAFETY: the node has room for a root, and is aligned for any type.
        unsafe { node.cast::<Self>().write(Self { durable, state }) };
    }

    unsafe fn state<'a>(node: *const c_void) -> Self::State<'a> {
        // SAFETY: the node is a root.
        let root = unsafe { &*node.cast::<Self>() };
        root.state.as_deref().expect(STARTED)
    }

    unsafe fn durable<'a>(node: *const c_void) -> Self::Durable<'a> {
        // SAFETY: the node is a root.
        let root = unsafe { &*node.cast::<Self>() };
        root.durable.as_deref().expect(STARTED)
    }

    unsafe fn change_state(
        node: *mut c_void,
        fresh: Option<C>,
        change: impl FnOnce(&mut C, &C::Durable),
    ) {
        // SAFETY: the node is a root.
        let Self { durable, state } = unsafe { &mut *node.cast() };
        if let Some(fresh) = fresh {
            *state = Some(Box::new(fresh));
        }
        let durable = durable.as_deref().expect(STARTED);
        change(state.as_deref_mut().expect(STARTED), durable);
    }

    unsafe fn change_durable(node: *mut c_void, change: impl FnOnce(&mut C::Durable)) {
        // SAFETY: a root starts with this field. The engine may give no more than that.
        let durable = unsafe { &mut *node.cast::<Option<Box<C::Durable>>>() };
        change(durable.as_deref_mut().expect(STARTED));
    }
}

/// Decodes what a core or its model encoded. A value of a fixed size may be followed by padding.
#[inline]
pub fn decode<T: Data>(bytes: &[u8]) -> T {
    let value = match T::IS_FIXED {
        true => T::read(&bytes[..T::SIZE]),
        false => T::decode(bytes),
    };
    value.unwrap_or_else(|| {
        panic!(
            "a `{}` cannot be decoded: it is nested too deeply, or a codec refuses its own bytes",
            type_name::<T>()
        )
    })
}

/// Decodes what [`store`] wrote.
///
/// # Safety
///
/// `T::SIZE` bytes at `from` must be readable. It may be null if there are none.
#[inline]
pub unsafe fn load<T: Data>(from: *const c_void) -> T {
    decode(match T::SIZE {
        0 => &[],
        // SAFETY: the caller vouches for the bytes.
        _ => unsafe { slice::from_raw_parts(from.cast(), T::SIZE) },
    })
}

/// Encodes a value of a fixed size.
///
/// # Safety
///
/// `T::SIZE` bytes at `to` must be writable.
#[inline]
pub unsafe fn store<T: Data>(value: &T, to: *mut c_void) {
    if T::SIZE > 0 {
        // SAFETY: the caller vouches for the bytes, which are initialised before they are borrowed.
        value.write(unsafe {
            to.write_bytes(0, T::SIZE);
            slice::from_raw_parts_mut(to.cast(), T::SIZE)
        });
    }
}
