//! Keeping a value as the bytes that its own encoder gives.

use alloc::vec::Vec;
use core::any::type_name;
use core::fmt::{self, Debug};
use core::hash::{Hash, Hasher};
use core::marker::PhantomData;

use crate::collections::{read_bytes, varying, write_bytes};
use crate::data::{Data, Reader, Sink, derived};

/// An encoder and a decoder for a type of another crate.
pub trait Codec<T> {
    /// The bytes of a value.
    fn encode(value: &T) -> Vec<u8>;

    /// The value that some bytes hold, if any.
    fn decode(bytes: &[u8]) -> Option<T>;
}

/// A `T` from another crate, kept as the bytes that the [`Codec`] `C` gives it.
///
/// It holds only the bytes, in the product as in the checker. So whatever the codec loses, the
/// checker sees it lost. `Debug` shows the decoded value.
///
/// ```
/// use std::net::IpAddr;
///
/// use cmc_core::{Codec, Encoded};
///
/// struct Text;
///
/// impl Codec<IpAddr> for Text {
///     fn encode(address: &IpAddr) -> Vec<u8> {
///         address.to_string().into_bytes()
///     }
///
///     fn decode(bytes: &[u8]) -> Option<IpAddr> {
///         str::from_utf8(bytes).ok()?.parse().ok()
///     }
/// }
///
/// let address = Encoded::<IpAddr, Text>::new(&[10, 0, 0, 1].into());
/// assert!(address.get().is_ipv4());
/// assert_eq!(format!("{address:?}"), "10.0.0.1");
/// ```
pub struct Encoded<T, C>(Vec<u8>, PhantomData<fn(C) -> T>);

impl<T, C: Codec<T>> Encoded<T, C> {
    /// Encodes a value, and keeps the bytes.
    pub fn new(value: &T) -> Self {
        Self(C::encode(value), PhantomData)
    }

    /// The value, decoded.
    ///
    /// # Panics
    ///
    /// If the codec refuses the bytes that it gave.
    #[track_caller]
    pub fn get(&self) -> T {
        match C::decode(&self.0) {
            Some(value) => value,
            None => panic!(
                "a codec cannot decode the `{}` it encoded",
                type_name::<T>()
            ),
        }
    }

    /// What the codec gave.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }
}

impl<T, C: Codec<T>> From<T> for Encoded<T, C> {
    fn from(value: T) -> Self {
        Self::new(&value)
    }
}

impl<T: Debug, C: Codec<T>> Debug for Encoded<T, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(f)
    }
}

// Derived, these would ask the same of `T` and `C`.
impl<T, C> Clone for Encoded<T, C> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

impl<T, C> PartialEq for Encoded<T, C> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T, C> Eq for Encoded<T, C> {}

impl<T, C> Hash for Encoded<T, C> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.hash(hasher);
    }
}

varying!(
    {T: Debug, C: Codec<T>} Encoded<T, C>,
    |value, sink| write_bytes(&value.0, sink),
    |reader| {
        // Bytes from a network are refused here, so that `get` does not panic at them.
        let bytes = read_bytes(reader)?;
        C::decode(bytes).map(|_| Self(bytes.into(), PhantomData))
    }
);

/// A `T` that has serde's traits, kept as bytes. See [`Encoded`].
#[cfg(feature = "serde")]
pub type Serde<T> = Encoded<T, Postcard>;

/// The [`Codec`] of [`Serde`]. The format does not describe itself, so a type that flattens or
/// skips fields, or has untagged variants, needs another.
#[cfg(feature = "serde")]
pub struct Postcard;

#[cfg(feature = "serde")]
impl<T: serde::Serialize + serde::de::DeserializeOwned> Codec<T> for Postcard {
    fn encode(value: &T) -> Vec<u8> {
        postcard::to_allocvec(value)
            .unwrap_or_else(|error| panic!("cannot encode a `{}`: {error}", type_name::<T>()))
    }

    fn decode(bytes: &[u8]) -> Option<T> {
        let (value, rest) = postcard::take_from_bytes(bytes).ok()?;
        rest.is_empty().then_some(value)
    }
}
