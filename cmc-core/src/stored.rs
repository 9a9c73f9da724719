//! Keeping a value whose type cannot derive `Data`.

use core::fmt::{self, Debug};
use core::marker::PhantomData;

use crate::data::{Data, Derived, Reader, Sink};

/// A `T` from another crate, kept as a `Repr` that it converts to and from.
///
/// It holds only the `Repr`, in the product as in the checker. So whatever a conversion loses, the
/// checker sees it lost. Where `T` has no conversions, write them for a `Repr` of your own.
///
/// ```
/// use core::net::Ipv4Addr;
///
/// use cmc_core::{Data, Stored};
///
/// #[derive(Data, Debug)]
/// struct Peer {
///     address: Stored<Ipv4Addr, u32>,
/// }
///
/// let peer = Peer { address: Stored::new(Ipv4Addr::LOCALHOST) };
/// assert!(peer.address.get().is_loopback());
/// assert_eq!(format!("{peer:?}"), "Peer { address: 127.0.0.1 }");
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Stored<T, Repr>(Repr, PhantomData<fn() -> T>);

impl<T: Into<Repr>, Repr: Clone + Into<T>> Stored<T, Repr> {
    /// Converts a value, and keeps the result.
    pub fn new(value: T) -> Self {
        Self(value.into(), PhantomData)
    }

    /// The value, converted back.
    pub fn get(&self) -> T {
        self.0.clone().into()
    }
}

impl<T: Default + Into<Repr>, Repr: Clone + Into<T>> Default for Stored<T, Repr> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T: Debug + Into<Repr>, Repr: Clone + Into<T>> Debug for Stored<T, Repr> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(f)
    }
}

// The derive macro would ask `T` to be `Data`.
// SAFETY: the encoding is that of the only field with any bytes.
#[allow(unsafe_code)]
unsafe impl<T: Debug + Into<Repr>, Repr: Data + Clone + Into<T>> Derived for Stored<T, Repr> {}

impl<T: Debug + Into<Repr>, Repr: Data + Clone + Into<T>> Data for Stored<T, Repr> {
    const SIZE: usize = Repr::SIZE;
    const IS_FIXED: bool = Repr::IS_FIXED;

    #[inline]
    fn write(&self, bytes: &mut [u8]) {
        self.0.write(bytes);
    }

    #[inline]
    fn read(bytes: &[u8]) -> Option<Self> {
        Some(Self(Repr::read(bytes)?, PhantomData))
    }

    fn write_varying(&self, sink: &mut dyn Sink) {
        self.0.write_varying(sink);
    }

    fn read_varying(reader: &mut Reader<'_>) -> Option<Self> {
        Some(Self(reader.value()?, PhantomData))
    }
}
